/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds rules that the adapter would merge. */

#include <string.h>

#include "rules.h"

/* Each duplicate has a place of its own in the order of its group, and makes that group slower. */
#define MAX_DUPLICATES 32

/* The classes under which a rule is indexed. One of them has the whole match as its part. */
static unsigned int
keys_of(const struct mx_rule *rule, struct mx_split split)
{
	const bool is_cut_at_fragments =
		!rte_is_power_of_2(split.classes) && mx_ip_protocol(&rule->match, split.inner) >= 0;

	return split.classes | (is_cut_at_fragments ? RTE_BIT32(MX_ANY_CLASS) : 0);
}

unsigned int
mx_parts_count(const struct mx_request *request)
{
	return __builtin_popcount(keys_of(&request->rule, request->split));
}

void
mx_parts_add(struct mx_steering *steering, struct rte_flow *flow, const struct mx_request *request)
{
	MX_CLASS_FOREACH(class, keys_of(&flow->rule, flow->split)) {
		struct mx_part *part = &flow->parts[flow->part_count++];

		*part = (struct mx_part){.flow = flow, .class = class};
		mx_lookup_add(&steering->part_index, &part->node, request->hashes[class]);
	}
}

void
mx_parts_remove(struct mx_steering *steering, struct rte_flow *flow)
{
	while (flow->part_count > 0)
		mx_lookup_remove(&steering->part_index, &flow->parts[--flow->part_count].node);
}

static bool
is_twin(const struct mx_rule *a, const struct mx_rule *b)
{
	return a->priority == b->priority && memcmp(&a->match, &b->match, sizeof(a->match)) == 0;
}

static bool
is_same_part(const struct mx_part *part, const struct mx_rule *rule, const struct mx_match *match)
{
	const struct mx_rule *other = &part->flow->rule;
	struct mx_match room;

	return other->group == rule->group && other->egress == rule->egress &&
	       other->priority == rule->priority &&
	       memcmp(mx_match_part(&other->match, part->flow->split, part->class, &room), match,
		      sizeof(room)) == 0;
}

/*
 * Counts the rules that would have the same device rule as this one, for the class that has most.
 * It also puts the request behind them all in seniority.
 */
static unsigned int
count_duplicates(const struct mx_steering *steering, struct mx_request *request, bool may_replace)
{
	const struct mx_rule *rule = &request->rule;
	const uint64_t seed =
		mx_hash_step(rule->egress, (uint64_t)rule->group << 32 | rule->priority);
	unsigned int most = 0;

	request->seniority = 0;
	MX_CLASS_FOREACH(class, keys_of(rule, request->split)) {
		struct mx_match room;
		const struct mx_match *match =
			mx_match_part(&rule->match, request->split, class, &room);
		const struct mx_part *part;
		unsigned int count = 0;

		request->hashes[class] = mx_fields_hash(seed, &match->value);
		MX_LOOKUP_FOREACH(part, &steering->part_index, request->hashes[class]) {
			if (!is_same_part(part, rule, match) ||
			    (may_replace && is_twin(rule, &part->flow->rule)))
				continue;
			request->seniority = RTE_MAX(request->seniority, part->flow->seniority + 1);
			count++;
		}
		most = RTE_MAX(most, count);
	}
	return most;
}

const char *
mx_rule_conflict(const struct mx_steering *steering, struct mx_request *request, bool may_replace)
{
	const struct mx_rule *rule = &request->rule;
	unsigned int duplicates;

	request->split = mx_match_split(
		&rule->match, steering->ops->splits ? request->rss.types : 0, rule->hashes_inner);
	duplicates = count_duplicates(steering, request, may_replace);
	/* The kernel would merge duplicates, and both targets would get a copy of each frame. */
	if (duplicates > 0 && (rule->group == 0 || !steering->port->args.allow_duplicate_pattern))
		return "a rule of this priority already takes these frames; destroy it, or use "
		       "another priority";
	if (duplicates >= MAX_DUPLICATES)
		return "32 rules of this priority already take these frames; destroy one";
	return mx_rule_misorder(steering, rule);
}
