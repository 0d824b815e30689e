/* SPDX-License-Identifier: BSD-3-Clause */

/* Says why a rule asks for more than the adapter can do. */

#include "parser.h"

#define PROFILE(n) "; a ConnectX-5 needs FLEX_PARSER_PROFILE_ENABLE=" #n " from mlxconfig"
#define ON_INGRESS "; a ConnectX-5 or later does so on ingress"
#define ON_EGRESS "; a ConnectX-5 or later does so on egress, also behind a hairpin queue"

static const char *const lacks[MX_ABILITIES] = {
	[MX_CAN_MATCH_VXLAN_AND_GRE] = "this adapter's rules cannot match VXLAN or GRE",
	[MX_CAN_MATCH_GRE_KEY] = "this adapter cannot match the key of GRE",
	[MX_CAN_MATCH_IP_IN_IP] = "this adapter does not find IP directly inside IP",
	[MX_CAN_MATCH_SECOND_VLAN] = "this adapter cannot match a second VLAN tag",
	[MX_CAN_MATCH_TTL] = "this adapter cannot match a TTL or hop limit",
	[MX_CAN_MATCH_ICMP] = "this adapter cannot match the fields of ICMP" PROFILE(2),
	[MX_CAN_MATCH_ICMP6] = "this adapter cannot match the fields of ICMPv6" PROFILE(2),
	[MX_CAN_MATCH_ESP] = "this adapter cannot match the SPI of ESP",
	[MX_CAN_MATCH_GENEVE] = "this adapter cannot match Geneve" PROFILE(0),
	[MX_CAN_MATCH_VXLAN_GPE] = "this adapter cannot match VXLAN-GPE" PROFILE(0),
	[MX_CAN_MATCH_GTP] = "this adapter cannot match GTP" PROFILE(3),
	[MX_CAN_MATCH_MPLS_OVER_GRE] = "this adapter cannot match MPLS in GRE" PROFILE(1),
	[MX_CAN_MATCH_MPLS_OVER_UDP] = "this adapter cannot match MPLS in UDP" PROFILE(1),
	[MX_CAN_JUMP] = "this adapter has only group 0",
	[MX_CAN_MARK] = "only ConnectX-4 and later can mark or flag a packet, and only on ingress",
	[MX_CAN_COUNT] = "this adapter has no flow counters, which count and age need",
	[MX_CAN_HASH_SYMMETRICALLY] = "this adapter has no symmetric hash",
	[MX_CAN_REWRITE] = "this adapter cannot rewrite headers",
	[MX_CAN_POP_VLAN] = "this adapter cannot pop a VLAN tag here" ON_INGRESS,
	[MX_CAN_PUSH_VLAN] = "this adapter cannot push a VLAN tag here" ON_EGRESS,
	[MX_CAN_REMOVE_L2_TUNNEL] = "this adapter cannot remove a tunnel here" ON_INGRESS,
	[MX_CAN_REMOVE_L3_TUNNEL] = "this adapter cannot remove an IP tunnel here" ON_INGRESS,
	[MX_CAN_JUMP_AFTER_DECAP] = "this firmware cannot jump in a rule that adds or removes a "
				    "tunnel; do that in the last group, or update the firmware",
	[MX_CAN_ADD_L2_TUNNEL] = "this adapter cannot add a tunnel here" ON_EGRESS,
	[MX_CAN_ADD_L3_TUNNEL] = "this adapter cannot add an IP tunnel here" ON_EGRESS,
};

const char *
mx_lack_of(const struct mx_parser *parser, enum mx_ability ability)
{
	const bool removes =
		ability == MX_CAN_REMOVE_L2_TUNNEL || ability == MX_CAN_REMOVE_L3_TUNNEL;

	if (removes && !parser->rule->egress && parser->scope->limits->crc_bars_decap)
		return "decap_en=0 has given up removing tunnels, so that this adapter can keep "
		       "the CRC";
	return lacks[ability];
}

const char *
mx_need_register(struct mx_parser *parser, unsigned int index)
{
	return (parser->limits->registers & RTE_BIT32(index)) != 0
		       ? NULL
		       : "this adapter has no register to keep that tag or mark in";
}

const char *
mx_need_tag(struct mx_parser *parser, uint32_t index)
{
	return index < MX_TAGS ? mx_need_register(parser, MX_TAG_REGISTER(index))
			       : mx_invalid(parser, "the indexes of tags end at 4");
}

const char *
mx_enter_stage(struct mx_parser *parser, enum mx_stage stage)
{
	if (stage < parser->stage || (stage == parser->stage && stage != MX_STAGE_REWRITE))
		return "the adapter changes a frame in this order, and all but rewrites only once: "
		       "decap, VLAN pop, rewrites, VLAN push, encap; use a jump for more";
	parser->stage = stage;
	return NULL;
}
