/* SPDX-License-Identifier: BSD-3-Clause */

#include "eswitch.h"

#include "device/wire/wire.h"

/* In the reply to QUERY_LAG, whose context begins inside the header. */
enum {
	LAG_STATE = FIELD(0x5d, 3),
	LAG_TX_REMAP_AFFINITY_2 = FIELD(0x74, 4),
	LAG_TX_REMAP_AFFINITY_1 = FIELD(0x7c, 4),
};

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
	return sq->nic->config->switchdev && sq->composite == NULL ? WIRE_NO_PORT : 1;
}
