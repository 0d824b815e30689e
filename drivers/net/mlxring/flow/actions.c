/* SPDX-License-Identifier: BSD-3-Clause */

/* The table of actions, and those that decide a frame's fate, mark it or count it. */

#include <netinet/in.h>
#include <string.h>

#include "parser.h"

static const char *
take_queues(struct mx_parser *parser, const uint16_t *queues, uint32_t count)
{
	const struct mx_flow_scope *scope = parser->scope;
	struct mx_rss *rss = &parser->request->rss;

	if (parser->rule->egress)
		return mx_invalid(parser, "a frame on egress cannot go to an Rx queue");
	if (queues == NULL || count == 0 || count > scope->limits->rss_table)
		return mx_invalid(parser,
				  "give from one queue to as many as the largest RSS table holds");
	rss->table_size = count;
	for (uint32_t i = 0; i < count; i++) {
		rss->table[i] = queues[i];
		if (queues[i] >= scope->queues)
			return mx_invalid(parser, "the port has no such Rx queue");
	}
	if (count > 1 && mx_rss_mixes_kinds(scope->steering, rss))
		return "a rule leads either to hairpin queues or to ordinary ones, not to both";
	return NULL;
}

static const char *
take_queue(struct mx_parser *parser, const struct rte_flow_action *action)
{
	return take_queues(parser, &((const struct rte_flow_action_queue *)action->conf)->index, 1);
}

static const char *
take_hash(struct mx_parser *parser, const struct rte_flow_action_rss *conf)
{
	struct mx_rss *rss = &parser->request->rss;
	uint64_t offered = parser->scope->limits->rss_types;

	rss->symmetric = conf->func == RTE_ETH_HASH_FUNCTION_SYMMETRIC_TOEPLITZ;
	if (conf->func != RTE_ETH_HASH_FUNCTION_DEFAULT &&
	    conf->func != RTE_ETH_HASH_FUNCTION_TOEPLITZ && !rss->symmetric)
		return "the hash functions are Toeplitz and symmetric Toeplitz";
	if (conf->level > (parser->inner ? 2 : 1))
		return "RSS level 2 needs a tunnel item, and there is no higher one";
	if (conf->key_len != 0 && conf->key_len != MX_RSS_KEY_SIZE)
		return mx_invalid(parser, "an RSS key has 40 bytes");
	rss->types = conf->types | ((conf->types & ~MX_RSS_ONE_SIDE) != 0 ? 0 : RTE_ETH_RSS_IP);
	if ((rss->types & RTE_ETH_RSS_ESP) != 0 && mx_can(parser->limits, MX_CAN_MATCH_ESP)) {
		if (parser->inner || mx_ip_protocol(&parser->rule->match, false) != IPPROTO_ESP)
			return "the RSS type ESP needs an esp item outside any tunnel";
		offered |= RTE_ETH_RSS_ESP;
	}
	if ((rss->types & ~offered) != 0)
		return "the port lacks one of these RSS types";
	if (rss->symmetric && (rss->types & MX_RSS_ONE_SIDE) != 0)
		return mx_invalid(parser, "a symmetric hash needs both source and destination");
	rss->inner = conf->level == 2;
	memcpy(rss->key, conf->key_len != 0 && conf->key != NULL ? conf->key : mx_default_rss_key,
	       sizeof(rss->key));
	return rss->symmetric ? mx_need(parser, MX_CAN_HASH_SYMMETRICALLY) : NULL;
}

static const char *
take_rss(struct mx_parser *parser, const struct rte_flow_action *action)
{
	const struct mx_steering_ops *family = parser->scope->steering->ops;
	const struct rte_flow_action_rss *conf = action->conf;
	const char *why = take_queues(parser, conf->queue, conf->queue_num);

	if (why == NULL)
		why = take_hash(parser, conf);
	if (why == NULL && family->rss_refusal != NULL)
		why = family->rss_refusal(&parser->rule->match, &parser->request->rss);
	return why;
}

static const char *
take_jump(struct mx_parser *parser, const struct rte_flow_action *action)
{
	const uint32_t group = ((const struct rte_flow_action_jump *)action->conf)->group;

	if (group <= parser->rule->group)
		return "a jump must lead to a higher group, so that no frame goes round in circles";
	if (group > parser->limits->last_group)
		return "this adapter has too few levels of tables for that group; use lower "
		       "numbers";
	parser->rule->next_group = group;
	return NULL;
}

static const char *
take_mark(struct mx_parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_action_mark *mark = action->conf;
	const bool is_flag = action->type == RTE_FLOW_ACTION_TYPE_FLAG;

	if (parser->rule->flow_tag != 0)
		return mx_invalid(parser, "a rule takes only one mark or flag");
	if (!is_flag && mark->id > MX_MAX_MARK)
		return mx_invalid(parser, "a mark needs an id of at most 0xfffffd");
	parser->rule->flow_tag = is_flag ? MX_FLOW_TAG_FLAG : mark->id + 1;
	return NULL;
}

#define ONE_COUNTER "a rule has one counter, which is either indirect or its own for count and age"

static const char *
take_count(struct mx_parser *parser, const struct rte_flow_action *action __rte_unused)
{
	if (parser->has_count)
		return ONE_COUNTER;
	parser->has_count = parser->request->counts = true;
	return NULL;
}

static const char *
take_age(struct mx_parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_action_age *age = action->conf;
	struct mx_request *request = parser->request;

	if (age->timeout == 0 || request->timeout != 0)
		return mx_invalid(parser, "a rule takes one timeout, of at least a second");
	request->counts = true;
	request->timeout = age->timeout;
	request->age_context = age->context;
	return request->shared_counter != NULL ? ONE_COUNTER : NULL;
}

static const char *
take_indirect(struct mx_parser *parser, const struct rte_flow_action *action)
{
	if (!mx_lookup_holds(&parser->scope->steering->counters.shared, action->conf))
		return mx_invalid(parser, "the port has no such indirect action");
	if (parser->has_count || parser->request->counts)
		return ONE_COUNTER;
	parser->has_count = true;
	parser->request->shared_counter = (struct mx_counter *)(uintptr_t)action->conf;
	return NULL;
}

enum {
	HAS_CONF = 1,
	IS_FATE = 2,
};

#define ACTION(name, ...) [RTE_FLOW_ACTION_TYPE_##name] = {true, __VA_ARGS__}

static const struct action_kind {
	bool is_known;
	uint8_t traits;
	enum mx_ability needs;
	mx_take_fn *take;
} kinds[] = {
	ACTION(VOID, 0, MX_CAN_ALWAYS, NULL),
	ACTION(DROP, IS_FATE, MX_CAN_ALWAYS, NULL),
	ACTION(QUEUE, IS_FATE | HAS_CONF, MX_CAN_ALWAYS, take_queue),
	ACTION(RSS, IS_FATE | HAS_CONF, MX_CAN_ALWAYS, take_rss),
	ACTION(JUMP, IS_FATE | HAS_CONF, MX_CAN_JUMP, take_jump),
	ACTION(MARK, HAS_CONF, MX_CAN_MARK, take_mark),
	ACTION(FLAG, 0, MX_CAN_MARK, take_mark),
	ACTION(COUNT, 0, MX_CAN_COUNT, take_count),
	ACTION(AGE, HAS_CONF, MX_CAN_COUNT, take_age),
	ACTION(INDIRECT, HAS_CONF, MX_CAN_COUNT, take_indirect),
	ACTION(SET_TAG, HAS_CONF, MX_CAN_REWRITE, mx_take_set_tag),
	ACTION(SET_MAC_SRC, HAS_CONF, MX_CAN_REWRITE, mx_take_rewrite),
	ACTION(SET_MAC_DST, HAS_CONF, MX_CAN_REWRITE, mx_take_rewrite),
	ACTION(SET_IPV4_SRC, HAS_CONF, MX_CAN_REWRITE, mx_take_rewrite),
	ACTION(SET_IPV4_DST, HAS_CONF, MX_CAN_REWRITE, mx_take_rewrite),
	ACTION(SET_IPV4_DSCP, HAS_CONF, MX_CAN_REWRITE, mx_take_rewrite),
	ACTION(SET_IPV6_SRC, HAS_CONF, MX_CAN_REWRITE, mx_take_rewrite),
	ACTION(SET_IPV6_DST, HAS_CONF, MX_CAN_REWRITE, mx_take_rewrite),
	ACTION(SET_IPV6_DSCP, HAS_CONF, MX_CAN_REWRITE, mx_take_rewrite),
	ACTION(SET_TP_SRC, HAS_CONF, MX_CAN_REWRITE, mx_take_rewrite),
	ACTION(SET_TP_DST, HAS_CONF, MX_CAN_REWRITE, mx_take_rewrite),
	ACTION(SET_TTL, HAS_CONF, MX_CAN_REWRITE, mx_take_rewrite),
	ACTION(DEC_TTL, 0, MX_CAN_REWRITE, mx_take_rewrite),
	ACTION(MODIFY_FIELD, HAS_CONF, MX_CAN_REWRITE, mx_take_modify_field),
	ACTION(OF_POP_VLAN, 0, MX_CAN_POP_VLAN, mx_take_pop_vlan),
	ACTION(OF_PUSH_VLAN, HAS_CONF, MX_CAN_PUSH_VLAN, mx_take_push_vlan),
	ACTION(OF_SET_VLAN_VID, HAS_CONF, MX_CAN_ALWAYS, mx_take_set_vlan),
	ACTION(OF_SET_VLAN_PCP, HAS_CONF, MX_CAN_ALWAYS, mx_take_set_vlan),
	ACTION(VXLAN_DECAP, 0, MX_CAN_REMOVE_L2_TUNNEL, mx_take_decap),
	ACTION(NVGRE_DECAP, 0, MX_CAN_REMOVE_L2_TUNNEL, mx_take_decap),
	ACTION(VXLAN_ENCAP, HAS_CONF, MX_CAN_ADD_L2_TUNNEL, mx_take_encap),
	ACTION(NVGRE_ENCAP, HAS_CONF, MX_CAN_ADD_L2_TUNNEL, mx_take_encap),
	ACTION(RAW_DECAP, 0, MX_CAN_ALWAYS, mx_take_raw_decap),
	ACTION(RAW_ENCAP, HAS_CONF, MX_CAN_ALWAYS, mx_take_raw_encap),
};

static bool
drops(const struct mx_parser *parser)
{
	return parser->has_fate && parser->request->rss.table_size == 0 &&
	       parser->rule->next_group == 0;
}

static const char *
take_action(struct mx_parser *parser, const struct rte_flow_action *action)
{
	const struct action_kind *kind;
	const char *why;

	if ((size_t)action->type >= RTE_DIM(kinds) || !kinds[action->type].is_known)
		return "the driver does not have this kind of action";
	kind = &kinds[action->type];
	why = mx_need(parser, kind->needs);
	if (why != NULL)
		return why;
	if ((kind->traits & IS_FATE) != 0 && parser->has_fate)
		return mx_invalid(parser, "a rule takes only one of queue, rss, jump and drop");
	if ((kind->traits & HAS_CONF) != 0 && action->conf == NULL)
		return mx_invalid(parser, "the action needs a configuration");
	parser->has_fate |= (kind->traits & IS_FATE) != 0;
	why = kind->take != NULL ? kind->take(parser, action) : NULL;
	if (why == NULL && drops(parser) &&
	    (parser->rule->flow_tag != 0 || parser->stage != MX_ANY_STAGE ||
	     parser->request->steps[MX_REWRITE].size != 0))
		return mx_invalid(parser, "a dropped packet cannot be marked or changed");
	if (why == NULL && parser->request->steps[MX_REFORMAT].kind != 0 &&
	    parser->rule->next_group != 0)
		return mx_need(parser, MX_CAN_JUMP_AFTER_DECAP);
	if (why == NULL && parser->decapsulates && parser->request->rss.inner)
		return mx_invalid(parser,
				  "once its tunnel is removed, a packet has no RSS level 2");
	return why;
}

/* No rule can match the flow tag, so the mark also goes into a register for the later groups. */
static const char *
pass_mark_on(struct mx_parser *parser)
{
	const struct mx_rule *rule = parser->rule;

	if (rule->next_group == 0 || rule->flow_tag == 0 || rule->flow_tag == MX_FLOW_TAG_FLAG ||
	    mx_need_register(parser, MX_MARK_REGISTER) != NULL)
		return NULL;
	return mx_set_register(parser, MX_MARK_REGISTER, MX_MARKED | (rule->flow_tag - 1),
			       UINT32_MAX);
}

static const char *
take_end(struct mx_parser *parser)
{
	struct mx_rss *rss = &parser->request->rss;
	struct mx_rule *rule = parser->rule;
	const char *why = mx_check_reformat(parser);

	if (!parser->has_fate && !rule->egress)
		return mx_invalid(parser, "an ingress rule needs one of queue, rss, jump and drop");
	rule->sends = !parser->has_fate;
	rule->hashes_inner = rss->inner || parser->decapsulates;
	rss->tunnel = rss->table_size != 0 && parser->inner && !parser->decapsulates;
	return why != NULL ? why : pass_mark_on(parser);
}

int
mx_take_actions(struct mx_parser *parser, const struct rte_flow_action *action,
		struct rte_flow_error *error)
{
	for (;; action++) {
		const bool is_end = action->type == RTE_FLOW_ACTION_TYPE_END;
		const char *why = is_end ? take_end(parser) : take_action(parser, action);

		if (why != NULL)
			return rte_flow_error_set(error, parser->code, RTE_FLOW_ERROR_TYPE_ACTION,
						  action, why);
		if (is_end)
			return 0;
	}
}
