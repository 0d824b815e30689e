/* SPDX-License-Identifier: BSD-3-Clause */

/* The actions that put a frame into a tunnel, or take it out. */

#include <netinet/in.h>
#include <string.h>

#include "parser.h"

#define TAGGED_HEADER (RTE_ETHER_HDR_LEN + sizeof(struct rte_vlan_hdr))
/* As in net_mlx5, a header this long is a tunnel's, and a shorter one is only Ethernet's. */
#define SHORTEST_TUNNEL (RTE_ETHER_HDR_LEN + sizeof(struct rte_ipv4_hdr))
#define TOO_LONG "the header is longer than the adapter can add"

/* Two bytes of a header, or one, that get a value if the application has left them 0. */
struct blank {
	uint8_t at;
	uint8_t bytes[2];
};

/* The headers that the definition of a tunnel can have, in their order. */
static const struct header {
	enum rte_flow_item_type type;
	uint8_t rank; /* each header follows one of the rank below; tags share Ethernet's */
	uint8_t size;
	uint16_t number; /* what announces this header in the one before it */
	uint8_t next_at, next_size; /* where this header announces the next */
	struct blank blanks[2];
} headers[] = {
	{RTE_FLOW_ITEM_TYPE_ETH, 1, 14, 0, 12, 2, {{0}}},
	{RTE_FLOW_ITEM_TYPE_VLAN, 1, 4, RTE_ETHER_TYPE_VLAN, 2, 2, {{0}}},
	{RTE_FLOW_ITEM_TYPE_IPV4, 2, 20, RTE_ETHER_TYPE_IPV4, 9, 1, {{0, {0x45}}, {8, {64}}}},
	{RTE_FLOW_ITEM_TYPE_IPV6, 2, 40, RTE_ETHER_TYPE_IPV6, 6, 1, {{0, {0x60}}, {7, {255}}}},
	{RTE_FLOW_ITEM_TYPE_NVGRE, 3, 8, IPPROTO_GRE, 0, 0, {{0, {0x20}}, {2, {0x65, 0x58}}}},
	{RTE_FLOW_ITEM_TYPE_UDP, 3, 8, IPPROTO_UDP, 2, 2, {{0}}},
	{RTE_FLOW_ITEM_TYPE_VXLAN, 4, 8, RTE_VXLAN_DEFAULT_PORT, 0, 0, {{0, {0x08}}}},
};

static void
fill_if_blank(uint8_t *field, const uint8_t *value, size_t size)
{
	if (mx_is_filled(field, size, 0))
		memcpy(field, value, size);
}

static bool
may_follow(const struct header *header, const struct header *last)
{
	if (last == NULL)
		return header->type == RTE_FLOW_ITEM_TYPE_ETH;
	return last->next_size != 0 &&
	       last->rank + (header->type != RTE_FLOW_ITEM_TYPE_VLAN) == header->rank;
}

/* Appends one header of a definition. A field that is 0 gets its usual value, as in net_mlx5. */
static void
append(struct mx_steps *steps, const struct header *header, const struct header *last,
       const void *spec)
{
	const uint8_t number[] = {header->number >> 8, header->number};
	uint8_t *bytes = &steps->header[steps->size];

	memset(bytes, 0, header->size);
	if (spec != NULL)
		memcpy(bytes, spec, header->size);
	for (size_t i = 0; i < RTE_DIM(header->blanks); i++) {
		const struct blank *blank = &header->blanks[i];

		fill_if_blank(bytes + blank->at, blank->bytes,
			      strnlen((const char *)blank->bytes, 2));
	}
	if (last != NULL)
		fill_if_blank(bytes - last->size + last->next_at,
			      number + sizeof(number) - last->next_size, last->next_size);
	steps->size += header->size;
}

/*
 * The adapter fills in the lengths and IPv4's checksum, but leaves UDP's checksum as it is given.
 * No one value is right for all packets, so it becomes 0, which means none.
 */
static void
clear_udp_checksum(struct mx_steps *steps)
{
	const uint8_t *bytes = steps->header;
	size_t at = RTE_ETHER_HDR_LEN;
	unsigned int type = bytes[at - 2] << 8 | bytes[at - 1];

	while ((type == RTE_ETHER_TYPE_VLAN || type == RTE_ETHER_TYPE_QINQ) &&
	       (at += sizeof(struct rte_vlan_hdr)) <= steps->size)
		type = bytes[at - 2] << 8 | bytes[at - 1];
	if (at + sizeof(struct rte_ipv4_hdr) > steps->size)
		return;
	if (type == RTE_ETHER_TYPE_IPV4 &&
	    bytes[at + offsetof(struct rte_ipv4_hdr, next_proto_id)] == IPPROTO_UDP)
		at += (bytes[at] & RTE_IPV4_HDR_IHL_MASK) * RTE_IPV4_IHL_MULTIPLIER;
	else if (type == RTE_ETHER_TYPE_IPV6 &&
		 bytes[at + offsetof(struct rte_ipv6_hdr, proto)] == IPPROTO_UDP)
		at += sizeof(struct rte_ipv6_hdr);
	else
		return;
	if (at + sizeof(struct rte_udp_hdr) <= steps->size)
		memset(&steps->header[at + offsetof(struct rte_udp_hdr, dgram_cksum)], 0, 2);
}

static const char *
begin(struct mx_parser *parser, enum mx_ability kind, enum mx_stage stage)
{
	struct mx_steps *steps = &parser->request->steps[MX_REFORMAT];
	const char *why = mx_need(parser, kind);

	if (why == NULL && steps->kind != 0)
		return "a rule adds or removes only one tunnel; use a jump for more";
	steps->kind = kind;
	steps->egress = parser->rule->egress;
	return why != NULL ? why : mx_enter_stage(parser, stage);
}

/* The configurations of vxlan_encap and nvgre_encap have the same layout. */
const char *
mx_take_encap(struct mx_parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_item *item =
		((const struct rte_flow_action_vxlan_encap *)action->conf)->definition;
	const bool is_vxlan = action->type == RTE_FLOW_ACTION_TYPE_VXLAN_ENCAP;
	struct mx_steps *steps = &parser->request->steps[MX_REFORMAT];
	const char *why = begin(parser, MX_CAN_ADD_L2_TUNNEL, MX_STAGE_ENCAP);
	const struct header *last = NULL;

	if (why != NULL)
		return why;
	for (; item != NULL && item->type != RTE_FLOW_ITEM_TYPE_END; item++) {
		const struct header *header = headers;

		if (item->type == RTE_FLOW_ITEM_TYPE_VOID)
			continue;
		while (header < headers + RTE_DIM(headers) && header->type != item->type)
			header++;
		if (header == headers + RTE_DIM(headers) || !may_follow(header, last))
			break;
		if (steps->size + header->size > parser->limits->header_bytes)
			return TOO_LONG;
		append(steps, header, last, item->spec);
		last = header;
	}
	if (last == NULL || item->type != RTE_FLOW_ITEM_TYPE_END ||
	    last->type != (is_vxlan ? RTE_FLOW_ITEM_TYPE_VXLAN : RTE_FLOW_ITEM_TYPE_NVGRE))
		return mx_invalid(parser, "a tunnel's definition is eth, any vlan, ipv4 or ipv6, "
					  "and then udp and vxlan, or nvgre");
	clear_udp_checksum(steps);
	return NULL;
}

/* The adapter removes whichever tunnel it has found, so the pattern must make sure of one. */
static const char *
remove_tunnel(struct mx_parser *parser)
{
	const char *why = begin(parser, MX_CAN_REMOVE_L2_TUNNEL, MX_STAGE_DECAP);

	parser->decapsulates = true;
	if (why == NULL && !parser->inner)
		return mx_invalid(parser,
				  "the pattern must have the tunnel that the action removes");
	return why;
}

const char *
mx_take_decap(struct mx_parser *parser, const struct rte_flow_action *action __rte_unused)
{
	return remove_tunnel(parser);
}

const char *
mx_take_raw_decap(struct mx_parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_action_raw_decap *conf = action->conf;
	const size_t size = conf != NULL ? conf->size : 0;

	parser->strips_raw_tunnel = size == 0 || size >= SHORTEST_TUNNEL;
	if (parser->strips_raw_tunnel)
		return remove_tunnel(parser);
	parser->strips_ethernet = true;
	return begin(parser, MX_CAN_ADD_L3_TUNNEL, MX_STAGE_ENCAP);
}

/* After a raw_decap, the two actions together are one step of the adapter. */
const char *
mx_take_raw_encap(struct mx_parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_action_raw_encap *conf = action->conf;
	struct mx_steps *steps = &parser->request->steps[MX_REFORMAT];
	const char *why = NULL;

	if (conf->data == NULL || conf->size == 0)
		return mx_invalid(parser, "the action has no header to add");
	if (conf->preserve != NULL && !mx_is_filled(conf->preserve, conf->size, 0))
		return "the adapter decides which bits of the header it fills in; give no preserve "
		       "mask";
	if (parser->strips_raw_tunnel && parser->stage == MX_STAGE_DECAP && steps->size == 0) {
		steps->kind = MX_CAN_REMOVE_L3_TUNNEL;
		why = conf->size == RTE_ETHER_HDR_LEN || conf->size == TAGGED_HEADER
			      ? mx_need(parser, MX_CAN_REMOVE_L3_TUNNEL)
			      : "after removing a tunnel, the adapter can add only an Ethernet "
				"header";
	} else if (conf->size < SHORTEST_TUNNEL) {
		why = "the adapter adds a header this short only in place of a tunnel that "
		      "raw_decap has removed";
	} else if (!parser->strips_ethernet) {
		why = begin(parser, MX_CAN_ADD_L2_TUNNEL, MX_STAGE_ENCAP);
	}
	if (why != NULL || conf->size > parser->limits->header_bytes)
		return why != NULL ? why : TOO_LONG;
	parser->strips_ethernet = false;
	steps->size = conf->size;
	memcpy(steps->header, conf->data, conf->size);
	clear_udp_checksum(steps);
	return NULL;
}

const char *
mx_check_reformat(struct mx_parser *parser)
{
	const enum mx_ability kind = parser->request->steps[MX_REFORMAT].kind;

	if (parser->strips_ethernet ||
	    (kind == MX_CAN_REMOVE_L2_TUNNEL && !mx_require_inner_ethernet(parser)))
		return mx_invalid(
			parser, "the packet would have no Ethernet header; add one with raw_encap");
	return NULL;
}
