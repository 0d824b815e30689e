/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Translates rte_flow's attributes, items and actions into a rule. The helpers that return a string
 * return NULL on success, and otherwise the reason for refusing the rule.
 */

#include <errno.h>
#include <netinet/in.h>
#include <string.h>

#include "parse.h"

#define IN_LAYERS(member) offsetof(struct mx_layers, member)
#define IN_FIELDS(member) offsetof(struct mx_match_fields, member)
#define FIELD(item, member, to)                                                   \
	{                                                                         \
		offsetof(struct rte_flow_item_##item, member),                    \
			RTE_SIZEOF_FIELD(struct rte_flow_item_##item, member), to \
	}
#define ITEM(name, item)                                                                \
	.type = RTE_FLOW_ITEM_TYPE_##name, .size = sizeof(struct rte_flow_item_##item), \
	.default_mask = &rte_flow_item_##item##_mask
#define IPV6_CLASS_SHIFT 20

/* What an item may follow. */
enum {
	START = 1,
	ETH = 2,
	VLAN = 4,
	IP = 8,
	TCP = 16,
	UDP = 32,
	TUNNEL = 64
};

/* Room for any item. */
union item {
	struct rte_flow_item_eth eth;
	struct rte_flow_item_vlan vlan;
	struct rte_flow_item_ipv4 ipv4;
	struct rte_flow_item_ipv6 ipv6;
	struct rte_flow_item_tcp tcp;
	uint8_t bytes[sizeof(struct rte_flow_item_ipv6)];
};

static const struct item_kind {
	enum rte_flow_item_type type;
	size_t size;
	const void *default_mask;
	unsigned int is;
	unsigned int follows;
	/* Values that the item implies for the headers before it. 0 implies nothing. */
	uint16_t ether_type;
	uint16_t dst_port;
	uint8_t protocol;
	struct {
		uint8_t from, size, to;
	} fields[6];
} kinds[] = {
	{ITEM(ETH, eth), .is = ETH, .follows = START | TUNNEL,
	 .fields = {FIELD(eth, dst, IN_LAYERS(dst_mac)), FIELD(eth, src, IN_LAYERS(src_mac)),
		    FIELD(eth, type, IN_LAYERS(type))}},
	{ITEM(VLAN, vlan), .is = VLAN, .follows = START | ETH,
	 .fields = {FIELD(vlan, tci, IN_LAYERS(tci)), FIELD(vlan, inner_type, IN_LAYERS(type))}},
	{ITEM(IPV4, ipv4), .is = IP, .follows = START | ETH | VLAN | TUNNEL,
	 .ether_type = RTE_ETHER_TYPE_IPV4,
	 .fields = {FIELD(ipv4, hdr.src_addr, IN_LAYERS(src_ip) + MX_IPV4_AT),
		    FIELD(ipv4, hdr.dst_addr, IN_LAYERS(dst_ip) + MX_IPV4_AT),
		    FIELD(ipv4, hdr.next_proto_id, IN_LAYERS(protocol)),
		    FIELD(ipv4, hdr.type_of_service, IN_LAYERS(tos)),
		    FIELD(ipv4, hdr.time_to_live, IN_LAYERS(ttl))}},
	{ITEM(IPV6, ipv6), .is = IP, .follows = START | ETH | VLAN | TUNNEL,
	 .ether_type = RTE_ETHER_TYPE_IPV6,
	 .fields = {FIELD(ipv6, hdr.src_addr, IN_LAYERS(src_ip)),
		    FIELD(ipv6, hdr.dst_addr, IN_LAYERS(dst_ip)),
		    FIELD(ipv6, hdr.proto, IN_LAYERS(protocol)),
		    FIELD(ipv6, hdr.hop_limits, IN_LAYERS(ttl))}},
	{ITEM(TCP, tcp), .is = TCP, .follows = IP, .protocol = IPPROTO_TCP,
	 .fields = {FIELD(tcp, hdr.src_port, IN_LAYERS(src_port)),
		    FIELD(tcp, hdr.dst_port, IN_LAYERS(dst_port)),
		    FIELD(tcp, hdr.tcp_flags, IN_LAYERS(tcp_flags))}},
	{ITEM(UDP, udp), .is = UDP, .follows = IP, .protocol = IPPROTO_UDP,
	 .fields = {FIELD(udp, hdr.src_port, IN_LAYERS(src_port)),
		    FIELD(udp, hdr.dst_port, IN_LAYERS(dst_port))}},
	{ITEM(VXLAN, vxlan), .is = TUNNEL, .follows = UDP, .dst_port = RTE_VXLAN_DEFAULT_PORT,
	 .fields = {FIELD(vxlan, vni, IN_FIELDS(vni))}},
	{ITEM(GRE, gre), .is = TUNNEL, .follows = IP, .protocol = IPPROTO_GRE,
	 .fields = {FIELD(gre, protocol, IN_FIELDS(gre_protocol))}},
};
static_assert(IN_FIELDS(outer) == 0, "a tunnel's fields are given from the outer layers");

struct parser {
	const struct mx_flow_scope *scope;
	struct mx_rule *rule;
	struct mx_rss *rss;
	const struct item_kind *last; /* NULL at the start */
	bool inner;
	bool is_empty; /* the items contradict each other */
	bool has_fate;
	int code; /* the errno of a refusal: ENOTSUP, unless invalid() has changed it */
};

static const char *
invalid(struct parser *parser, const char *message)
{
	parser->code = EINVAL;
	return message;
}

/* offset is in struct mx_layers: the outer ones, or after a tunnel item the inner ones. */
static void
narrow(struct parser *parser, size_t offset, const void *value, const void *mask, size_t size)
{
	parser->is_empty |= !mx_match_narrow(
		&parser->rule->match, mx_layers_at(parser->inner) + offset, value, mask, size);
}

static void
require_tag(struct parser *parser, uint8_t tagged)
{
	narrow(parser, IN_LAYERS(tagged), &tagged, NULL, sizeof(tagged));
}

static void
take_implied(struct parser *parser, const struct item_kind *kind)
{
	const rte_be16_t type = rte_cpu_to_be_16(kind->ether_type);
	const rte_be16_t port = rte_cpu_to_be_16(kind->dst_port);
	const rte_be16_t payload = type != 0 ? type : RTE_BE16(RTE_ETHER_TYPE_TEB);

	if (type != 0)
		narrow(parser, IN_LAYERS(type), &type, NULL, sizeof(type));
	if (port != 0)
		narrow(parser, IN_LAYERS(dst_port), &port, NULL, sizeof(port));
	if (kind->protocol != 0)
		narrow(parser, IN_LAYERS(protocol), &kind->protocol, NULL, sizeof(kind->protocol));
	if (kind->is == VLAN)
		require_tag(parser, 1);
	if (parser->last != NULL && parser->last->type == RTE_FLOW_ITEM_TYPE_GRE)
		parser->is_empty |= !mx_match_narrow(&parser->rule->match, IN_FIELDS(gre_protocol),
						     &payload, NULL, sizeof(payload));
}

static bool
admits_a_tag(rte_be16_t type, rte_be16_t mask)
{
	return mask != 0 && (((type ^ RTE_BE16(RTE_ETHER_TYPE_VLAN)) & mask) == 0 ||
			     ((type ^ RTE_BE16(RTE_ETHER_TYPE_QINQ)) & mask) == 0);
}

/*
 * Handles the fields that cannot simply be copied into the match, and clears them in mask. The
 * adapter matches only the EtherType after the VLAN tag, so type 0x8100 becomes "has a tag".
 */
static const char *
take_irregular(struct parser *parser, enum rte_flow_item_type type, const union item *spec,
	       union item *mask)
{
	if (type == RTE_FLOW_ITEM_TYPE_ETH) {
		if (mask->eth.has_vlan)
			require_tag(parser, spec->eth.has_vlan);
		mask->eth.has_vlan = 0;
		if (mask->eth.type == UINT16_MAX &&
		    spec->eth.type == RTE_BE16(RTE_ETHER_TYPE_VLAN)) {
			require_tag(parser, 1);
			mask->eth.type = 0;
		} else if (mask->eth.type != 0) {
			require_tag(parser, 0);
		}
		if (admits_a_tag(spec->eth.type, mask->eth.type))
			return "of VLAN types, only the whole of 0x8100 can be matched";
	} else if (type == RTE_FLOW_ITEM_TYPE_VLAN) {
		if (admits_a_tag(spec->vlan.inner_type, mask->vlan.inner_type))
			return "a second VLAN tag cannot be matched";
	} else if (type == RTE_FLOW_ITEM_TYPE_IPV6) {
		const uint8_t tos = rte_be_to_cpu_32(spec->ipv6.hdr.vtc_flow) >> IPV6_CLASS_SHIFT;
		const uint8_t bits = rte_be_to_cpu_32(mask->ipv6.hdr.vtc_flow) >> IPV6_CLASS_SHIFT;

		narrow(parser, IN_LAYERS(tos), &tos, &bits, sizeof(tos));
		mask->ipv6.hdr.vtc_flow &= ~RTE_BE32(UINT8_MAX << IPV6_CLASS_SHIFT);
	}
	return NULL;
}

/* rte_flow ignores a field of last that is 0, or equal to that of spec. */
static bool
spans(const uint8_t *spec, const uint8_t *last, const uint8_t *mask, size_t size)
{
	uint8_t given = 0, differs = 0;

	for (size_t i = 0; i < size; i++) {
		given |= last[i] & mask[i];
		differs |= (last[i] ^ spec[i]) & mask[i];
	}
	return given != 0 && differs != 0;
}

static bool
has_a_range(const struct item_kind *kind, const union item *spec, const uint8_t *last,
	    union item mask)
{
	for (size_t i = 0; i < RTE_DIM(kind->fields); i++) {
		const uint8_t from = kind->fields[i].from, size = kind->fields[i].size;

		if (spans(&spec->bytes[from], &last[from], &mask.bytes[from], size))
			return true;
		memset(&mask.bytes[from], 0, size);
	}
	/*
	 * Besides the listed fields, an item has at most one that can be matched, so one test does.
	 */
	return spans(spec->bytes, last, mask.bytes, kind->size);
}

static const char *
take_fields(struct parser *parser, const struct item_kind *kind, const struct rte_flow_item *item)
{
	union item spec = {0}, mask = {0};
	const char *why;

	if (item->spec == NULL)
		return item->mask == NULL && item->last == NULL
			       ? NULL
			       : invalid(parser, "a mask or a range needs a spec");
	memcpy(&spec, item->spec, kind->size);
	memcpy(&mask, item->mask != NULL ? item->mask : kind->default_mask, kind->size);
	if (item->last != NULL && has_a_range(kind, &spec, item->last, mask))
		return "ranges are not supported; use masks";
	why = take_irregular(parser, kind->type, &spec, &mask);
	for (size_t i = 0; i < RTE_DIM(kind->fields); i++) {
		const uint8_t from = kind->fields[i].from, size = kind->fields[i].size;

		narrow(parser, kind->fields[i].to, &spec.bytes[from], &mask.bytes[from], size);
		memset(&mask.bytes[from], 0, size);
	}
	if (why == NULL && !mx_is_filled(mask.bytes, kind->size, 0))
		why = "the mask has a field that cannot be matched";
	return why;
}

static const char *
take_item(struct parser *parser, const struct rte_flow_item *item)
{
	const struct mx_flow_scope *scope = parser->scope;
	const struct item_kind *kind = kinds;
	const char *why;

	while (kind->type != item->type)
		if (++kind == kinds + RTE_DIM(kinds))
			return "the items are eth, vlan, ipv4, ipv6, tcp, udp, vxlan and gre";
	if ((kind->follows & (parser->last != NULL ? parser->last->is : START)) == 0)
		return "the item cannot come here; the order is eth, one vlan, IP, then tcp or udp";
	if (kind->is == TUNNEL &&
	    (parser->inner || !scope->limits->tunnels || !scope->family->tunnels))
		return "this adapter's rules cannot match a tunnel, or one inside another";
	take_implied(parser, kind);
	why = take_fields(parser, kind, item);
	parser->last = kind;
	parser->inner |= kind->is == TUNNEL;
	if (why == NULL && parser->is_empty)
		return invalid(parser, "the item contradicts an earlier one, so no frame matches");
	return why;
}

static int
take_pattern(struct parser *parser, const struct rte_flow_item *item, struct rte_flow_error *error)
{
	const struct mx_steering_ops *family = parser->scope->family;
	const struct rte_flow_item *cause = NULL;
	const char *why = NULL;

	for (; item->type != RTE_FLOW_ITEM_TYPE_END; item++) {
		if (item->type == RTE_FLOW_ITEM_TYPE_VOID)
			continue;
		/*
		 * The family may refuse the pattern so far, yet accept it with a later item. So
		 * only the last verdict counts, and the error names the item at which the refusals
		 * began.
		 */
		cause = why == NULL ? item : cause;
		why = take_item(parser, item);
		if (why != NULL)
			return rte_flow_error_set(error, parser->code, RTE_FLOW_ERROR_TYPE_ITEM,
						  item, why);
		if (family->match_refusal != NULL)
			why = family->match_refusal(parser->rule, parser->scope->limits);
	}
	return why == NULL
		       ? 0
		       : rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM, cause, why);
}

static const char *
take_queues(struct parser *parser, const uint16_t *queues, uint32_t count)
{
	const struct mx_flow_scope *scope = parser->scope;
	struct mx_rss *rss = parser->rss;

	if (queues == NULL || count == 0 || count > scope->limits->rss_table)
		return invalid(parser,
			       "give from one queue to as many as the largest RSS table holds");
	rss->tunnel = parser->inner;
	rss->table_size = mx_rss_table_size(scope->limits, count);
	for (uint32_t i = 0; i < rss->table_size; i++) {
		rss->table[i] = queues[i % count];
		if (rss->table[i] >= scope->queues)
			return invalid(parser, "the port has no such Rx queue");
	}
	return NULL;
}

static const char *
take_rss(struct parser *parser, const struct rte_flow_action_rss *conf)
{
	const struct mx_flow_scope *scope = parser->scope;
	struct mx_rss *rss = parser->rss;
	const char *why = take_queues(parser, conf->queue, conf->queue_num);

	if (why != NULL)
		return why;
	if (conf->func != RTE_ETH_HASH_FUNCTION_DEFAULT &&
	    conf->func != RTE_ETH_HASH_FUNCTION_TOEPLITZ)
		return "the only hash function is Toeplitz";
	if (conf->level > (parser->inner ? 2 : 1))
		return "RSS level 2 needs a vxlan or gre item, and there is no higher one";
	if (conf->key_len != 0 && conf->key_len != MX_RSS_KEY_SIZE)
		return invalid(parser, "an RSS key has 40 bytes");
	rss->types = conf->types != 0 ? conf->types : RTE_ETH_RSS_IP;
	if ((rss->types & ~scope->limits->rss_types) != 0)
		return "the port lacks one of these RSS types";
	rss->inner = conf->level == 2;
	memcpy(rss->key, conf->key_len != 0 && conf->key != NULL ? conf->key : mx_default_rss_key,
	       sizeof(rss->key));
	return scope->family->rss_refusal != NULL
		       ? scope->family->rss_refusal(&parser->rule->match, rss)
		       : NULL;
}

static const char *
take_fate(struct parser *parser, const struct rte_flow_action *action)
{
	if (parser->has_fate)
		return invalid(parser, "a rule takes only one of queue, rss and drop");
	parser->has_fate = true;
	if (action->type == RTE_FLOW_ACTION_TYPE_DROP)
		return NULL;
	if (action->conf == NULL)
		return invalid(parser, "the action needs a configuration");
	if (action->type == RTE_FLOW_ACTION_TYPE_RSS)
		return take_rss(parser, action->conf);
	return take_queues(parser, &((const struct rte_flow_action_queue *)action->conf)->index, 1);
}

static const char *
take_mark(struct parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_action_mark *mark = action->conf;

	if (!parser->scope->family->marks)
		return "this adapter cannot mark or flag a packet";
	if (parser->rule->action_count != 0)
		return invalid(parser, "a rule takes only one mark or flag");
	if (action->type == RTE_FLOW_ACTION_TYPE_MARK && (mark == NULL || mark->id > MX_MAX_MARK))
		return invalid(parser, "a mark needs an id of at most 0xfffffd");
	parser->rule->actions[parser->rule->action_count++] = (struct mx_action){
		MX_ACTION_MARK,
		action->type == RTE_FLOW_ACTION_TYPE_MARK ? mark->id + 1 : MX_FLOW_TAG_FLAG};
	return NULL;
}

static const char *
take_action(struct parser *parser, const struct rte_flow_action *action)
{
	switch (action->type) {
	case RTE_FLOW_ACTION_TYPE_VOID:
		return NULL;
	case RTE_FLOW_ACTION_TYPE_QUEUE:
	case RTE_FLOW_ACTION_TYPE_RSS:
	case RTE_FLOW_ACTION_TYPE_DROP:
		return take_fate(parser, action);
	case RTE_FLOW_ACTION_TYPE_MARK:
	case RTE_FLOW_ACTION_TYPE_FLAG:
		return take_mark(parser, action);
	case RTE_FLOW_ACTION_TYPE_END:
		return parser->has_fate
			       ? NULL
			       : invalid(parser, "a rule needs one of queue, rss and drop");
	default:
		return "the actions are queue, rss, drop, mark and flag";
	}
}

static int
check_attributes(const struct mx_flow_scope *scope, const struct rte_flow_attr *attr,
		 struct rte_flow_error *error)
{
	const struct {
		bool is_wrong;
		enum rte_flow_error_type type;
		const char *message;
	} checks[] = {
		{attr->group != 0, RTE_FLOW_ERROR_TYPE_ATTR_GROUP, "there is only group 0"},
		{attr->priority >= scope->family->priorities, RTE_FLOW_ERROR_TYPE_ATTR_PRIORITY,
		 "priorities end at 3, or on ConnectX-3 at 4094"},
		{attr->egress, RTE_FLOW_ERROR_TYPE_ATTR_EGRESS, "egress is not supported"},
		{attr->transfer, RTE_FLOW_ERROR_TYPE_ATTR_TRANSFER, "transfer is not supported"},
		{!attr->ingress, RTE_FLOW_ERROR_TYPE_ATTR_INGRESS, "a rule must be for ingress"},
		{scope->queues == 0, RTE_FLOW_ERROR_TYPE_ATTR_INGRESS,
		 "configure the port with an Rx queue first"},
	};

	for (size_t i = 0; i < RTE_DIM(checks); i++)
		if (checks[i].is_wrong)
			return rte_flow_error_set(error, ENOTSUP, checks[i].type, attr,
						  checks[i].message);
	return 0;
}

int
mx_flow_parse(const struct mx_flow_scope *scope, const struct rte_flow_attr *attr,
	      const struct rte_flow_item *pattern, const struct rte_flow_action *actions,
	      struct mx_rule *rule, struct mx_rss *rss, struct rte_flow_error *error)
{
	struct parser parser = {.scope = scope, .rule = rule, .rss = rss, .code = ENOTSUP};
	int ret;

	if (attr == NULL || pattern == NULL || actions == NULL)
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL,
					  "a rule needs attributes, a pattern and actions");
	*rule = (struct mx_rule){.priority = attr->priority};
	*rss = (struct mx_rss){0};
	ret = check_attributes(scope, attr, error);
	if (ret == 0)
		ret = take_pattern(&parser, pattern, error);
	for (const struct rte_flow_action *action = actions; ret == 0; action++) {
		const char *why = take_action(&parser, action);

		if (why == NULL && rule->action_count != 0 && parser.has_fate &&
		    rss->table_size == 0)
			why = invalid(&parser, "a dropped packet cannot be marked");
		if (why != NULL)
			return rte_flow_error_set(error, parser.code, RTE_FLOW_ERROR_TYPE_ACTION,
						  action, why);
		if (action->type == RTE_FLOW_ACTION_TYPE_END)
			break;
	}
	return ret;
}
