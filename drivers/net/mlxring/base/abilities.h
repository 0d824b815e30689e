/* SPDX-License-Identifier: BSD-3-Clause */

/* What an adapter's flow rules can do, beyond matching the basic headers and choosing queues. */

#ifndef MX_BASE_ABILITIES_H
#define MX_BASE_ABILITIES_H

#include <stdbool.h>
#include <stdint.h>

enum mx_ability {
	MX_CAN_ALWAYS, /* for the rows of tables that need nothing */
	MX_CAN_MATCH_VXLAN_AND_GRE,
	MX_CAN_MATCH_GRE_KEY,
	MX_CAN_MATCH_IP_IN_IP,
	MX_CAN_MATCH_SECOND_VLAN,
	MX_CAN_MATCH_TTL,
	MX_CAN_MATCH_ICMP,
	MX_CAN_MATCH_ICMP6,
	MX_CAN_MATCH_ESP,
	MX_CAN_MATCH_GENEVE,
	MX_CAN_MATCH_VXLAN_GPE,
	MX_CAN_MATCH_GTP,
	MX_CAN_MATCH_MPLS_OVER_GRE,
	MX_CAN_MATCH_MPLS_OVER_UDP,
	/* The driver can make tables of its own, which groups and gates need. */
	MX_CAN_JUMP,
	MX_CAN_MARK,
	MX_CAN_COUNT,
	MX_CAN_HASH_SYMMETRICALLY,
	MX_CAN_REWRITE,
	MX_CAN_POP_VLAN,
	MX_CAN_PUSH_VLAN,
	MX_CAN_REMOVE_L2_TUNNEL,
	MX_CAN_REMOVE_L3_TUNNEL,
	MX_CAN_JUMP_AFTER_DECAP,
	MX_CAN_ADD_L2_TUNNEL,
	MX_CAN_ADD_L3_TUNNEL,
	MX_ABILITIES
};

/* Registers carry values from one group to the next. An adapter that has few has the last ones. */
#define MX_TAGS 5
#define MX_MARK_REGISTER MX_TAGS
#define MX_TAG_REGISTER(tag) (MX_TAGS - 1 - (tag))

/* The limits of the rules of one direction. */
struct mx_rule_limits {
	uint32_t abilities; /* a bit for each enum mx_ability */
	uint32_t last_group;
	uint16_t header_bytes; /* the longest header that a rule can add */
	uint8_t edits; /* the most steps of one rule's rewrite */
	uint8_t registers; /* a bit for each that rules can both write and match */
};

static inline bool
mx_can(const struct mx_rule_limits *limits, enum mx_ability ability)
{
	return ability == MX_CAN_ALWAYS || (limits->abilities >> ability & 1) != 0;
}

#endif
