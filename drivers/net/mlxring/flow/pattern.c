/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns a pattern into a match, as the table of items says. */

#include <string.h>

#include "items.h"

#define NESTED "the adapter does not find a tunnel inside another"

/* Finds the item's row for this place in the pattern. */
static const char *
find_kind(const struct mx_parser *parser, enum rte_flow_item_type type,
	  const struct mx_item_kind **found)
{
	const unsigned int place = parser->last != NULL ? parser->last->is : MX_AT_START;
	const char *why = "the driver cannot match this kind of item";

	for (const struct mx_item_kind *kind = mx_item_kinds; kind->type != RTE_FLOW_ITEM_TYPE_END;
	     kind++) {
		if (kind->type != type)
			continue;
		why = "the adapter does not find this header after the one before it";
		if (kind->is != 0 && (kind->follows & place) == 0)
			continue;
		*found = kind;
		if (parser->inner && (kind->is & MX_IS_TUNNEL) != 0 && (place & MX_IS_TUNNEL) == 0)
			return NESTED;
		return mx_need(parser, kind->needs);
	}
	return why;
}

/* An IP header that directly follows another is the first header of a tunnel. */
static const char *
enter_ip_tunnel(struct mx_parser *parser, const struct mx_item_kind *kind)
{
	if (parser->inner)
		return NESTED;
	mx_narrow(parser, MX_IN_LAYERS(parser, protocol), kind->tunnel_protocol, UINT8_MAX);
	parser->inner = parser->is_bare = true;
	return mx_need(parser, MX_CAN_MATCH_IP_IN_IP);
}

static const char *
take_implied(struct mx_parser *parser, const struct mx_item_kind *kind)
{
	const struct mx_item_kind *last = parser->last;

	if (kind->ether_type != 0)
		mx_narrow(parser, MX_IN_LAYERS(parser, type), rte_cpu_to_be_16(kind->ether_type),
			  UINT16_MAX);
	if (kind->protocol != 0)
		mx_narrow(parser, MX_IN_LAYERS(parser, protocol), kind->protocol, UINT8_MAX);
	if (kind->udp_port != 0 &&
	    !mx_match_narrow(&parser->rule->match, MX_IN_LAYERS(parser, udp.dst),
			     rte_cpu_to_be_16(kind->udp_port), UINT16_MAX))
		return "the adapter finds this tunnel only on its usual UDP port";
	if (kind->tunnel_type != 0 && last != NULL && last->announce != NULL)
		last->announce(parser, kind->tunnel_type);
	return kind->imply != NULL ? kind->imply(parser) : NULL;
}

/* rte_flow ignores a field of last that is 0, or equal to that of spec. */
static bool
spans(const union mx_item *spec, const union mx_item *last, size_t offset, uint64_t bits)
{
	const uint64_t end = mx_word_at(last, offset) & bits;

	return end != 0 && end != (mx_word_at(spec, offset) & bits);
}

static bool
has_a_range(const struct mx_item_kind *kind, const union mx_item *spec, const union mx_item *last,
	    union mx_item mask)
{
	for (const struct mx_item_field *field = kind->fields; field->bits != 0; field++) {
		const uint64_t word = mx_word_at(&mask, field->from);

		if (spans(spec, last, field->from, word & field->bits))
			return true;
		mx_set_word_at(&mask, field->from, word & ~field->bits);
	}
	/* The fields that have no row count as one in each word. */
	for (size_t i = 0; i < RTE_DIM(mask.words); i++)
		if (spans(spec, last, i * sizeof(*mask.words), mask.words[i]))
			return true;
	return false;
}

static const char *
take_range(struct mx_parser *parser, const struct mx_item_kind *kind, const union mx_item *spec,
	   const void *given, union mx_item *mask)
{
	union mx_item last = {.words = {0}};

	memcpy(&last, given, kind->size);
	if (kind->take_range != NULL)
		kind->take_range(parser, spec, &last, mask);
	return has_a_range(kind, spec, &last, *mask) ? "the adapter matches no ranges; use masks"
						     : NULL;
}

/* Copies a field into the match, and clears it in the mask. */
static const char *
take_field(struct mx_parser *parser, const struct mx_item_field *field, const union mx_item *spec,
	   union mx_item *mask)
{
	const uint64_t word = mx_word_at(mask, field->from);
	size_t to;

	if ((word & field->bits) == 0)
		return NULL;
	to = field->to[parser->inner];
	if (parser->inner && to == 0)
		return "the adapter matches the fields of this header only outside a tunnel";
	mx_narrow(parser, to, mx_word_at(spec, field->from), word & field->bits);
	mx_set_word_at(mask, field->from, word & ~field->bits);
	return mx_need(parser, field->needs);
}

static const char *
take_fields(struct mx_parser *parser, const struct mx_item_kind *kind,
	    const struct rte_flow_item *item)
{
	union mx_item spec = {.words = {0}}, mask = {.words = {0}};
	const char *why = NULL;
	uint64_t rest = 0;

	if (item->spec == NULL)
		return item->mask == NULL && item->last == NULL
			       ? NULL
			       : mx_invalid(parser, "a mask or a range needs a spec");
	memcpy(&spec, item->spec, kind->size);
	memcpy(&mask, item->mask != NULL ? item->mask : kind->default_mask, kind->size);
	if (item->last != NULL)
		why = take_range(parser, kind, &spec, item->last, &mask);
	if (why == NULL && kind->take_irregular != NULL)
		why = kind->take_irregular(parser, &spec, &mask);
	for (const struct mx_item_field *field = kind->fields; why == NULL && field->bits != 0;
	     field++)
		why = take_field(parser, field, &spec, &mask);
#pragma GCC unroll 6
	for (size_t i = 0; i < RTE_DIM(mask.words); i++)
		rest |= mask.words[i];
	return why == NULL && rest != 0 ? "the mask has a field that the adapter cannot match"
					: why;
}

static void
move_past(struct mx_parser *parser, const struct mx_item_kind *kind)
{
	const unsigned int place = parser->last != NULL ? parser->last->is : 0;

	if (kind->is == 0)
		return;
	parser->is_bare |= (kind->is & MX_IS_TUNNEL) == MX_CARRIES_IP ||
			   ((place & MX_CARRIES_IP) != 0 && kind->ether_type != 0);
	if ((kind->is & MX_IS_TUNNEL) != 0) {
		parser->inner = true;
		parser->guesses_tag = false;
	}
	parser->last = kind;
}

static const char *
take_item(struct mx_parser *parser, const struct rte_flow_item *item)
{
	const struct mx_item_kind *kind = NULL;
	const char *why = find_kind(parser, item->type, &kind);

	if (why == NULL && parser->last != NULL && (parser->last->is & MX_IS_IP) != 0 &&
	    (kind->is & MX_IS_IP) != 0)
		why = enter_ip_tunnel(parser, kind);
	if (why == NULL)
		why = take_implied(parser, kind);
	if (why == NULL)
		why = take_fields(parser, kind, item);
	if (why != NULL)
		return why;
	move_past(parser, kind);
	return parser->is_empty
		       ? mx_invalid(parser,
				    "the item contradicts an earlier one, so no frame matches")
		       : NULL;
}

bool
mx_require_inner_ethernet(struct mx_parser *parser)
{
	if (!parser->is_bare && parser->last->announce != NULL)
		parser->last->announce(parser, RTE_ETHER_TYPE_TEB);
	return !parser->is_bare && !parser->is_empty;
}

int
mx_take_pattern(struct mx_parser *parser, const struct rte_flow_item *item,
		struct rte_flow_error *error)
{
	const struct mx_steering_ops *family = parser->scope->steering->ops;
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
