/* SPDX-License-Identifier: BSD-3-Clause */

/* The actions that change the fields of headers, the tags, and the VLAN tags. */

#include <limits.h>
#include <netinet/in.h>
#include <string.h>

#include "parser.h"

#define WORD_BITS 32u
#define VLAN_PRIORITY_SHIFT 13
#define LAST_VLAN_PRIORITY 7

enum header {
	ETHERNET,
	VLAN,
	IPV4,
	IPV6,
	TCP,
	UDP
};

/* An action that has several rows takes the first whose header the pattern has. */
static const struct field {
	enum rte_flow_field_id id;
	enum rte_flow_action_type action;
	enum header header;
	enum mx_word word;
	unsigned int bits;
} fields[] = {
#define FIELD(id, action) RTE_FLOW_FIELD_##id, RTE_FLOW_ACTION_TYPE_##action
	{FIELD(MAC_DST, SET_MAC_DST), ETHERNET, MX_WORD_DST_MAC, 48},
	{FIELD(MAC_SRC, SET_MAC_SRC), ETHERNET, MX_WORD_SRC_MAC, 48},
	{FIELD(VLAN_ID, OF_SET_VLAN_VID), VLAN, MX_WORD_VLAN_ID, 12},
	{FIELD(IPV4_DSCP, SET_IPV4_DSCP), IPV4, MX_WORD_DSCP, 6},
	{FIELD(IPV4_TTL, SET_TTL), IPV4, MX_WORD_TTL, 8},
	{FIELD(IPV4_SRC, SET_IPV4_SRC), IPV4, MX_WORD_SRC_IPV4, 32},
	{FIELD(IPV4_DST, SET_IPV4_DST), IPV4, MX_WORD_DST_IPV4, 32},
	{FIELD(IPV6_DSCP, SET_IPV6_DSCP), IPV6, MX_WORD_DSCP, 6},
	{FIELD(IPV6_HOPLIMIT, SET_TTL), IPV6, MX_WORD_HOP_LIMIT, 8},
	{FIELD(IPV6_SRC, SET_IPV6_SRC), IPV6, MX_WORD_SRC_IPV6, 128},
	{FIELD(IPV6_DST, SET_IPV6_DST), IPV6, MX_WORD_DST_IPV6, 128},
	{FIELD(TCP_PORT_SRC, SET_TP_SRC), TCP, MX_WORD_TCP_SRC, 16},
	{FIELD(TCP_PORT_DST, SET_TP_DST), TCP, MX_WORD_TCP_DST, 16},
	{FIELD(UDP_PORT_SRC, SET_TP_SRC), UDP, MX_WORD_UDP_SRC, 16},
	{FIELD(UDP_PORT_DST, SET_TP_DST), UDP, MX_WORD_UDP_DST, 16},
#undef FIELD
};

#define NO_HEADER "the pattern must have the header that the action changes"

/* The adapter changes the outermost headers, which after a decap are the pattern's inner ones. */
static bool
has_header(const struct mx_parser *parser, enum header header)
{
	const struct mx_match *match = &parser->rule->match;
	const bool inner = parser->decapsulates;

	switch (header) {
	case VLAN:
		return parser->has_vlan[inner] && !parser->rule->pops_vlan;
	case IPV4:
	case IPV6:
		return mx_ip_version(match, inner) == (header == IPV4 ? 4 : 6);
	case TCP:
	case UDP:
		return mx_ip_protocol(match, inner) == (header == TCP ? IPPROTO_TCP : IPPROTO_UDP);
	default:
		return true;
	}
}

static const char *
add_edit(struct mx_parser *parser, struct mx_edit edit)
{
	struct mx_steps *steps = &parser->request->steps[MX_REWRITE];
	const size_t count = steps->size / sizeof(edit);

	if (count >= parser->limits->edits)
		return "the rule changes more fields than the adapter can at once; use a jump";
	edit.value &= RTE_LEN2MASK(edit.width, uint32_t);
	steps->edits[count] = edit;
	steps->kind = MX_CAN_REWRITE;
	steps->egress = parser->rule->egress;
	steps->size += sizeof(edit);
	return NULL;
}

/* The 32 bits, or fewer, of a big-endian value that start this many bits above its lowest. */
static uint32_t
bits_at(const uint8_t *value, size_t size, unsigned int low)
{
	uint64_t window = 0;

	for (size_t i = 0; i <= sizeof(uint32_t) && low / CHAR_BIT + i < size; i++)
		window |= (uint64_t)value[size - 1 - low / CHAR_BIT - i] << i * CHAR_BIT;
	return window >> low % CHAR_BIT;
}

/* Like those of TCP and UDP, the checksums of these protocols cover the IP addresses. */
static bool
breaks_a_checksum(const struct mx_parser *parser, const struct field *field)
{
	const int protocol = mx_ip_protocol(&parser->rule->match, parser->decapsulates);

	return (field->header == IPV4 || field->header == IPV6) && field->bits >= WORD_BITS &&
	       (protocol == IPPROTO_ICMPV6 || protocol == IPPROTO_DCCP ||
		protocol == IPPROTO_UDPLITE);
}

/* Changes the field's bits from low up to, but not including, high, to those of the value. */
static const char *
edit_field(struct mx_parser *parser, const struct field *field, enum mx_operation operation,
	   const uint8_t *value, unsigned int low, unsigned int high)
{
	const size_t size = (field->bits + CHAR_BIT - 1) / CHAR_BIT;
	/* The lowest word is the one that may be short. */
	unsigned int start = 0, end = (field->bits - 1) % WORD_BITS + 1;
	const char *why = has_header(parser, field->header)
				  ? mx_enter_stage(parser, MX_STAGE_REWRITE)
				  : mx_invalid(parser, NO_HEADER);

	if (why == NULL && breaks_a_checksum(parser, field))
		return "a new address would leave this protocol's checksum wrong; the adapter "
		       "adjusts only those of TCP and UDP";
	for (unsigned int word = field->word; why == NULL && start < high; word++) {
		const unsigned int first = RTE_MAX(low, start), last = RTE_MIN(high, end);

		if (first < last)
			why = add_edit(parser,
				       (struct mx_edit){operation, word, first - start,
							last - first, bits_at(value, size, first)});
		start = end;
		end += WORD_BITS;
	}
	return why;
}

/* The configuration of each of these actions is just the new value, as the header has it. */
const char *
mx_take_rewrite(struct mx_parser *parser, const struct rte_flow_action *action)
{
	static const uint8_t minus_one = UINT8_MAX;
	const bool decrements = action->type == RTE_FLOW_ACTION_TYPE_DEC_TTL;
	const enum rte_flow_action_type type =
		decrements ? RTE_FLOW_ACTION_TYPE_SET_TTL : action->type;
	const uint8_t *value = decrements ? &minus_one : action->conf;

	for (const struct field *field = fields; field < fields + RTE_DIM(fields); field++) {
		if (field->action != type || !has_header(parser, field->header))
			continue;
		if (field->bits % CHAR_BIT != 0 && value[0] >> field->bits % CHAR_BIT != 0)
			return mx_invalid(parser, "the value is too large for its field");
		return edit_field(parser, field, decrements ? MX_ADD : MX_SET, value, 0,
				  field->bits);
	}
	return mx_invalid(parser, NO_HEADER);
}

const char *
mx_set_register(struct mx_parser *parser, unsigned int index, uint32_t value, uint32_t mask)
{
	const char *why = NULL;

	/* An edit changes one run of bits. */
	while (why == NULL && mask != 0) {
		const unsigned int low = rte_bsf32(mask);
		const unsigned int width = rte_bsf64(~((uint64_t)mask >> low));

		why = add_edit(parser, (struct mx_edit){MX_SET, MX_WORD_REGISTER + index, low,
							width, value >> low});
		mask &= ~(RTE_LEN2MASK(width, uint32_t) << low);
	}
	return why;
}

const char *
mx_take_set_tag(struct mx_parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_action_set_tag *conf = action->conf;
	const char *why = mx_need_tag(parser, conf->index);

	if (why == NULL && conf->mask == 0)
		return mx_invalid(parser, "the mask has no bit to set");
	return why != NULL ? why
			   : mx_set_register(parser, MX_TAG_REGISTER(conf->index), conf->data,
					     conf->mask);
}

static bool
fits(const struct rte_flow_action_modify_field *conf, unsigned int bits)
{
	return conf->width != 0 && conf->width <= bits && conf->dst.offset <= bits - conf->width;
}

#define OUTSIDE "the width is 0, or reaches past the end of the field"

/* As in net_mlx5, a tag's value is in the processor's byte order, and its offset counts upwards. */
static const char *
modify_tag(struct mx_parser *parser, const struct rte_flow_action_modify_field *conf,
	   const void *source)
{
	const uint32_t index = parser->scope->tag_index(conf);
	const char *why = mx_need_tag(parser, index);
	uint32_t value;

	if (why != NULL)
		return why;
	if (conf->operation != RTE_FLOW_MODIFY_SET)
		return "the adapter adds to and subtracts from only a whole TTL or hop limit";
	if (!fits(conf, WORD_BITS))
		return mx_invalid(parser, OUTSIDE);
	memcpy(&value, source, sizeof(value));
	return mx_set_register(parser, MX_TAG_REGISTER(index), value,
			       RTE_LEN2MASK(conf->width, uint32_t) << conf->dst.offset);
}

/* As in net_mlx5, the offset counts from the first bit of the field on the cable. */
static const char *
modify_header(struct mx_parser *parser, const struct rte_flow_action_modify_field *conf,
	      const struct field *field, const uint8_t *value)
{
	const unsigned int high = field->bits - conf->dst.offset;
	uint8_t addend;

	if (conf->dst.level > 1)
		return "the adapter changes only the outermost headers";
	if (!fits(conf, field->bits))
		return mx_invalid(parser, OUTSIDE);
	if (conf->operation == RTE_FLOW_MODIFY_SET)
		return edit_field(parser, field, MX_SET, value, high - conf->width, high);
	if (field->action != RTE_FLOW_ACTION_TYPE_SET_TTL || conf->width != field->bits ||
	    conf->operation > RTE_FLOW_MODIFY_SUB)
		return "the adapter adds to and subtracts from only a whole TTL or hop limit";
	addend = conf->operation == RTE_FLOW_MODIFY_ADD ? *value : -*value;
	return edit_field(parser, field, MX_ADD, &addend, 0, field->bits);
}

const char *
mx_take_modify_field(struct mx_parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_action_modify_field *conf = action->conf;
	const void *value =
		conf->src.field == RTE_FLOW_FIELD_VALUE ? conf->src.value : conf->src.pvalue;

	if (conf->src.field != RTE_FLOW_FIELD_VALUE && conf->src.field != RTE_FLOW_FIELD_POINTER)
		return "the driver does not copy from field to field; give a value or a pointer";
	if (value == NULL)
		return mx_invalid(parser, "the pointer to the value is NULL");
	if (conf->dst.field == RTE_FLOW_FIELD_TAG)
		return modify_tag(parser, conf, value);
	for (const struct field *field = fields; field < fields + RTE_DIM(fields); field++)
		if (field->id == conf->dst.field)
			return modify_header(parser, conf, field, value);
	return "the driver changes only addresses, ports, the VLAN id, DSCP, TTL, hop limit and "
	       "tags";
}

const char *
mx_take_pop_vlan(struct mx_parser *parser, const struct rte_flow_action *action __rte_unused)
{
	const char *why = mx_enter_stage(parser, MX_STAGE_POP);

	if (why == NULL && !has_header(parser, VLAN))
		return mx_invalid(parser, NO_HEADER);
	parser->rule->pops_vlan = true;
	return why;
}

/* As in net_mlx5, the new tag starts with the id and priority that the pattern's tag has, or 0. */
const char *
mx_take_push_vlan(struct mx_parser *parser, const struct rte_flow_action *action)
{
	const rte_be16_t type =
		((const struct rte_flow_action_of_push_vlan *)action->conf)->ethertype;
	struct mx_rule *rule = parser->rule;

	if (type != RTE_BE16(RTE_ETHER_TYPE_VLAN) && type != RTE_BE16(RTE_ETHER_TYPE_QINQ))
		return mx_invalid(parser, "a VLAN tag has the type 0x8100 or 0x88a8");
	rule->pushed_type = type;
	rule->pushed_tci = mx_layers_of(&rule->match.value, parser->decapsulates)->tci;
	return mx_enter_stage(parser, MX_STAGE_PUSH);
}

const char *
mx_take_set_vlan(struct mx_parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_action_of_set_vlan_vid *id = action->conf;
	const struct rte_flow_action_of_set_vlan_pcp *priority = action->conf;
	const bool sets_id = action->type == RTE_FLOW_ACTION_TYPE_OF_SET_VLAN_VID;
	rte_be16_t *tci = &parser->rule->pushed_tci;
	const char *why;

	if (parser->stage != MX_STAGE_PUSH) {
		why = sets_id ? mx_need(parser, MX_CAN_REWRITE)
			      : "the adapter sets the priority only of a tag that the rule has "
				"pushed";
		return why != NULL ? why : mx_take_rewrite(parser, action);
	}
	if (sets_id ? (id->vlan_vid & ~MX_VLAN_ID_MASK) != 0
		    : priority->vlan_pcp > LAST_VLAN_PRIORITY)
		return mx_invalid(parser, "the value is too large for its field");
	if (sets_id)
		*tci = (*tci & ~MX_VLAN_ID_MASK) | id->vlan_vid;
	else
		*tci = (*tci & ~RTE_BE16(LAST_VLAN_PRIORITY << VLAN_PRIORITY_SHIFT)) |
		       rte_cpu_to_be_16(priority->vlan_pcp << VLAN_PRIORITY_SHIFT);
	return NULL;
}
