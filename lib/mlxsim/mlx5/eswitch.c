/* SPDX-License-Identifier: BSD-3-Clause */

#include "eswitch.h"

#include <errno.h>
#include <rdma/mlx5_user_ioctl_verbs.h>

#include "kernel.h"
#include "wire/wire.h"

#define VPORT_UPLINK 0xffff

/* In the reply to QUERY_LAG, whose context begins inside the header. */
enum {
	LAG_STATE = FIELD(0x5d, 3),
	LAG_TX_REMAP_AFFINITY_2 = FIELD(0x74, 4),
	LAG_TX_REMAP_AFFINITY_1 = FIELD(0x7c, 4),
};

/* As in Linux's hw/mlx5/std_types.c. Outside switchdev mode the reply has no flag set. */
int
eswitch_query_port(struct request *request)
{
	const uint64_t port = attr_number(request, MLX5_IB_ATTR_QUERY_PORT_PORT_NUM);
	const struct nic *nic = request->context->nic;
	struct mlx5_ib_uapi_query_port reply = {0};

	if (!request->context->ready || !nic_has_verbs_port(nic, port))
		return refuse(EINVAL, "mlx5's QUERY_PORT of a port that the context lacks");
	if (nic->config->switchdev) {
		/* mlx5_esw_vports_init() numbers the uplink last. */
		if (port != nic_verbs_ports(nic->config))
			return refuse(EOPNOTSUPP, "a verbs port whose vport has no representor");
		reply.flags =
			MLX5_IB_UAPI_QUERY_PORT_VPORT | MLX5_IB_UAPI_QUERY_PORT_ESW_OWNER_VHCA_ID;
		reply.vport = VPORT_UPLINK;
		reply.esw_owner_vhca_id = nic->index;
	}
	attr_reply(request, MLX5_IB_ATTR_QUERY_PORT, &reply, sizeof(reply));
	return 0;
}

/* ASSUMED: the state of a bond is 1. libmlx5 only compares it with 0. */
bool
eswitch_query_lag(struct mailbox *mailbox)
{
	const struct nic_config *config = mailbox->context->nic->config;

	if (!nic_is_pf(config))
		return mailbox_break(mailbox, RULE_UNADVERTISED, "QUERY_LAG without LAG ports");
	if (config->bond) {
		set(mailbox->out, LAG_STATE, 1);
		set(mailbox->out, LAG_TX_REMAP_AFFINITY_1, 1);
		set(mailbox->out, LAG_TX_REMAP_AFFINITY_2, 2);
	}
	return true;
}

/*
 * In switchdev mode an SQ reaches the uplink only through a rule of its own in the e-switch. Linux
 * adds one for a verbs SQ (create_flow_rule_vport_sq()), and none for a DevX SQ.
 */
unsigned int
eswitch_exit(const struct object *sq)
{
	return sq->nic->config->switchdev && composite_of(sq) == NULL ? WIRE_NO_PORT : 1;
}
