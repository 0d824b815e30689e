/* SPDX-License-Identifier: BSD-3-Clause */

/* The pattern items that the parser knows. Each is a row of a table. */

#ifndef MX_FLOW_ITEMS_H
#define MX_FLOW_ITEMS_H

#include "parser.h"

/* What an item is, and so what may follow it. */
enum {
	MX_AT_START = RTE_BIT32(0),
	MX_IS_ETH = RTE_BIT32(1),
	MX_IS_VLAN = RTE_BIT32(2),
	MX_IS_SECOND_VLAN = RTE_BIT32(3),
	MX_IS_IPV4 = RTE_BIT32(4),
	MX_IS_IPV6 = RTE_BIT32(5),
	MX_IS_EXTENSION = RTE_BIT32(6), /* of IPv6 */
	MX_IS_UDP = RTE_BIT32(7),
	MX_IS_GRE = RTE_BIT32(8),
	MX_IS_GRE_KEY = RTE_BIT32(9),
	MX_IS_FINAL = RTE_BIT32(10), /* no header follows */
	MX_CARRIES_ETH = RTE_BIT32(11),
	MX_CARRIES_IP = RTE_BIT32(12),
	MX_IS_TUNNEL = MX_CARRIES_ETH | MX_CARRIES_IP,
	MX_IS_IP = MX_IS_IPV4 | MX_IS_IPV6,
};

/* Room for any item. */
union mx_item {
	struct rte_flow_item_eth eth;
	struct rte_flow_item_vlan vlan;
	struct rte_flow_item_ipv4 ipv4;
	struct rte_flow_item_ipv6 ipv6;
	struct rte_flow_item_tag tag;
	struct rte_flow_item_mark mark;
	uint64_t words[6];
};
static_assert(sizeof(union mx_item) == 48, "the words cover every item");

/* Up to 8 bytes of an item that are copied into the match. */
struct mx_item_field {
	uint64_t bits; /* of the word at "from"; 0 ends a list */
	uint8_t from;
	uint8_t needs; /* an enum mx_ability, if the mask has any bit of the field */
	uint16_t to[2]; /* outside and inside a tunnel; the second is 0 if there is no such field */
};

struct mx_item_kind {
	enum rte_flow_item_type type;
	unsigned int is; /* 0 for an item that is no header, and may come anywhere */
	unsigned int follows;
	enum mx_ability needs;
	size_t size;
	const void *default_mask;
	/* Values that the item implies for the headers before it. 0 implies nothing. */
	uint16_t ether_type;
	uint16_t tunnel_type; /* the EtherType by which a tunnel announces the item */
	uint16_t udp_port;
	uint8_t protocol;
	uint8_t tunnel_protocol; /* the protocol by which an IP header announces this IP header */
	/* The functions are optional. This one runs even if the item has no spec. */
	const char *(*imply)(struct mx_parser *parser);
	/* For a tunnel: matches the field that says what it carries. */
	void (*announce)(struct mx_parser *parser, uint16_t ether_type);
	/* These two take what cannot simply be copied, and clear it in the mask. */
	void (*take_range)(struct mx_parser *parser, const union mx_item *spec,
			   const union mx_item *last, union mx_item *mask);
	const char *(*take_irregular)(struct mx_parser *parser, const union mx_item *spec,
				      union mx_item *mask);
	struct mx_item_field fields[8];
};

/* It ends with a row for RTE_FLOW_ITEM_TYPE_END. An item has a row for each place it can have. */
extern const struct mx_item_kind mx_item_kinds[];

static inline void
mx_narrow(struct mx_parser *parser, size_t offset, uint64_t value, uint64_t mask)
{
	if (!mx_match_narrow(&parser->rule->match, offset, value, mask))
		parser->is_empty = true;
}

/* Where a member of struct mx_layers is in the match, outside or inside the tunnel. */
#define MX_IN_LAYERS(parser, member) \
	(mx_layers_at((parser)->inner) + offsetof(struct mx_layers, member))

#endif
