/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds rules that the kernel would merge, or put in the wrong order. */

#include <string.h>

#include "rules.h"

/*
 * Whether two rules would have a device rule with the same match, once each is split by hash class.
 * The kernel merges such device rules, and both targets would get a copy of the frame.
 */
static bool
shares_a_part(const struct mx_rule *rule, const struct mx_rss *rss, const struct rte_flow *other)
{
	const struct mx_rss *other_rss = &other->target->rss;
	struct mx_match ours[MX_HASH_CLASSES], theirs[MX_HASH_CLASSES];
	const unsigned int our_classes = mx_match_split(&rule->match, rss->types, rss->inner, ours);
	const unsigned int their_classes =
		mx_match_split(&other->rule.match, other_rss->types, other_rss->inner, theirs);

	for (unsigned int i = 0; i < MX_HASH_CLASSES; i++)
		for (unsigned int j = 0; j < MX_HASH_CLASSES; j++)
			if ((our_classes >> i & their_classes >> j & 1) != 0 &&
			    memcmp(&ours[i], &theirs[j], sizeof(ours[i])) == 0)
				return true;
	return false;
}

static const char *
conflict(const struct mx_steering *steering, const struct mx_rule *rule, const struct mx_rss *rss,
	 const struct rte_flow *other)
{
	const struct mx_steering_ops *ops = steering->ops;
	const bool wins = rule->priority < other->rule.priority;
	const struct mx_rule *winner = wins ? rule : &other->rule;
	const struct mx_rule *loser = wins ? &other->rule : rule;

	if (!mx_match_overlaps(&rule->match, &other->rule.match))
		return NULL;
	if (rule->priority == other->rule.priority)
		return shares_a_part(rule, rss, other)
			       ? "a rule of this priority already takes these frames; destroy it, "
				 "or use another priority"
			       : NULL;
	if (ops->rank(steering, &winner->match) == MX_RANK_NORMAL ||
	    ops->rank(steering, &winner->match) < ops->rank(steering, &loser->match))
		return NULL;
	if (mx_is_filter(rule) || mx_is_filter(&other->rule))
		return "the kernel would rank a flow rule for multicast, or on ConnectX-3 for any "
		       "address, no higher than the port's own filter for the same frames; "
		       "isolate the port, or change the rule or the filter";
	return "the kernel ignores the priority of a rule for multicast, or on ConnectX-3 for any "
	       "address; keep it from overlapping a rule that it should beat";
}

static bool
is_twin(const struct mx_rule *a, const struct mx_rule *b)
{
	return a->priority == b->priority && memcmp(&a->match, &b->match, sizeof(a->match)) == 0;
}

const char *
mx_rule_conflict(const struct mx_steering *steering, const struct mx_rule *rule,
		 const struct mx_rss *rss, bool may_replace)
{
	const struct rte_flow *other;
	const char *why = NULL;

	LIST_FOREACH(other, &steering->root.rules, link)
		if (why == NULL && !(may_replace && is_twin(rule, &other->rule)))
			why = conflict(steering, rule, rss, other);
	/* The filters that a port needs all lead to one target, so their order does not matter. */
	if (mx_is_filter(rule) || steering->ops->rank(steering, &rule->match) == MX_RANK_NORMAL)
		return why;
	LIST_FOREACH(other, &steering->filters, link)
		if (why == NULL && other->claim == MX_NEEDED)
			why = conflict(steering, rule, rss, other);
	return why;
}
