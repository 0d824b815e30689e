/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What the parser's files share. The functions that return a string return NULL on success, and
 * otherwise the reason for refusing the rule.
 */

#ifndef MX_FLOW_PARSER_H
#define MX_FLOW_PARSER_H

#include <errno.h>

#include "parse.h"

/* The adapter changes a frame in this order, whatever the order of the actions. */
enum mx_stage {
	MX_ANY_STAGE,
	MX_STAGE_DECAP,
	MX_STAGE_POP,
	MX_STAGE_REWRITE,
	MX_STAGE_PUSH,
	MX_STAGE_ENCAP,
};

struct mx_parser {
	const struct mx_flow_scope *scope;
	const struct mx_rule_limits *limits; /* for the rule's direction */
	struct mx_request *request;
	struct mx_rule *rule; /* the request's */
	int code; /* the errno of a refusal: ENOTSUP, unless mx_invalid() has changed it */

	/* The pattern so far */
	const struct mx_item_kind *last; /* NULL at the start */
	bool inner; /* a tunnel has begun */
	bool is_bare; /* the tunnel holds no Ethernet header */
	bool is_empty; /* the items contradict each other */
	bool guesses_tag; /* MX_HAS_C_TAG stands for a VLAN tag whose type was not given */
	bool has_vlan[2]; /* the outer and the inner frame have a tag */

	/* The actions so far */
	enum mx_stage stage;
	bool has_fate;
	bool has_count;
	bool decapsulates;
	bool strips_raw_tunnel; /* a raw_decap on ingress, which a raw_encap may follow */
	bool strips_ethernet; /* a raw_decap on egress, which a raw_encap must follow */
};

static inline const char *
mx_invalid(struct mx_parser *parser, const char *message)
{
	parser->code = EINVAL;
	return message;
}

/* verdict.c */
const char *mx_lack_of(const struct mx_parser *parser, enum mx_ability ability);

static inline const char *
mx_need(const struct mx_parser *parser, enum mx_ability ability)
{
	return mx_can(parser->limits, ability) ? NULL : mx_lack_of(parser, ability);
}

const char *mx_need_register(struct mx_parser *parser, unsigned int index);
const char *mx_need_tag(struct mx_parser *parser, uint32_t index);
const char *mx_enter_stage(struct mx_parser *parser, enum mx_stage stage);

/* pattern.c, actions.c */
int mx_take_pattern(struct mx_parser *parser, const struct rte_flow_item *items,
		    struct rte_flow_error *error);
/* Narrows a pattern with a tunnel to those that hold Ethernet. Returns whether any is left. */
bool mx_require_inner_ethernet(struct mx_parser *parser);
int mx_take_actions(struct mx_parser *parser, const struct rte_flow_action *actions,
		    struct rte_flow_error *error);

/* Takes one action, which has a configuration if its row in actions.c says that it needs one. */
typedef const char *mx_take_fn(struct mx_parser *parser, const struct rte_flow_action *action);

/* rewrite.c */
mx_take_fn mx_take_rewrite, mx_take_modify_field, mx_take_set_tag, mx_take_set_vlan,
	mx_take_push_vlan, mx_take_pop_vlan;
/* Sets the bits of a register that the mask has. */
const char *mx_set_register(struct mx_parser *parser, unsigned int index, uint32_t value,
			    uint32_t mask);

/* encap.c */
mx_take_fn mx_take_decap, mx_take_encap, mx_take_raw_decap, mx_take_raw_encap;
/* At the end of the actions, checks that what leaves the rule is an Ethernet frame. */
const char *mx_check_reformat(struct mx_parser *parser);

#endif
