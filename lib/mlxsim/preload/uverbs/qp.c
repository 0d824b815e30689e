/* SPDX-License-Identifier: BSD-3-Clause */

#include "qp.h"

#include <errno.h>

#include "device/core/rules.h"

#define TO(state) (1U << (state))

enum {
	ATTRIBUTE_STATE = 1 << 0,
	ATTRIBUTE_PORT = 1 << 5,
};

/* From qp_state_table in Linux's drivers/infiniband/core/verbs.c. */
static const unsigned int next_states[] = {
	[QP_RESET] = TO(QP_RESET) | TO(QP_INIT),
	[QP_INIT] = TO(QP_RESET) | TO(QP_ERROR) | TO(QP_INIT) | TO(QP_RTR),
	[QP_RTR] = TO(QP_RESET) | TO(QP_ERROR) | TO(QP_RTS),
	[QP_RTS] = TO(QP_RESET) | TO(QP_ERROR) | TO(QP_RTS) | TO(QP_SQD),
	[QP_SQD] = 0,
	[QP_SQE] = 0,
	[QP_ERROR] = TO(QP_RESET) | TO(QP_ERROR),
};

int
qp_read_change(const struct ib_uverbs_modify_qp *in, const struct object *qp, enum qp_state present,
	       struct qp_change *change)
{
	const unsigned int next = in->attr_mask & ATTRIBUTE_STATE ? in->qp_state : present;
	const bool needs_port = present == QP_RESET && next == QP_INIT;

	if (next > QP_ERROR)
		return refuse(EINVAL, "MODIFY_QP to state %u", next);
	if (!(next_states[present] & TO(next))) {
		rule_broken(RULE_ILLEGAL_STATE, qp, "a change from %s to %s",
			    qp_state_name(present), qp_state_name(next));
		return -EINVAL;
	}
	if ((in->attr_mask & ~ATTRIBUTE_STATE) != (needs_port ? ATTRIBUTE_PORT : 0))
		return refuse(EINVAL, "MODIFY_QP from %s to %s with attributes %#x",
			      qp_state_name(present), qp_state_name(next), in->attr_mask);
	if (needs_port && !nic_has_verbs_port(qp->nic, in->port_num))
		return refuse(EINVAL, "MODIFY_QP to port %u, which the adapter lacks",
			      in->port_num);
	if (needs_port && nic_port_is_ib(qp->nic->config, in->port_num))
		return refuse(EINVAL, "MODIFY_QP of a raw-packet QP to InfiniBand port %u",
			      in->port_num);
	if (next == QP_SQD)
		return refuse(EOPNOTSUPP, "draining a send queue is not modelled");
	*change = (struct qp_change){next, needs_port ? in->port_num : 0};
	return 0;
}
