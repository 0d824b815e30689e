/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * On an adapter without gates, finds rules that the kernel would put in the wrong order. So that a
 * rule is not compared with all others, each also lies on a "shelf" that its address selects.
 */

#include <errno.h>
#include <stdlib.h>

#include "rules.h"

#define LAST_SHELF 4096u

static const char *
misorder(const struct mx_steering *steering, const struct mx_rule *rule,
	 const struct rte_flow *flow)
{
	const struct mx_steering_ops *ops = steering->ops;
	const struct mx_rule *other = &flow->rule;
	const struct mx_rule *winner = rule->priority < other->priority ? rule : other;
	const struct mx_rule *loser = winner == rule ? other : rule;

	if (rule->priority == other->priority ||
	    (mx_is_filter(other) && flow->claim != MX_NEEDED) ||
	    !mx_match_overlaps(&rule->match, &other->match) ||
	    ops->rank(steering, &winner->match) == MX_RANK_NORMAL ||
	    ops->rank(steering, &winner->match) < ops->rank(steering, &loser->match))
		return NULL;
	if (mx_is_filter(loser))
		return "the kernel would rank a flow rule for multicast, or on ConnectX-3 for any "
		       "address, no higher than the port's own filter for the same frames; "
		       "isolate the port, or change the rule or the filter";
	return "the kernel ignores the priority of a rule for multicast, or on ConnectX-3 for any "
	       "address; keep it from overlapping a rule that it should beat";
}

/* The rules with one whole destination MAC lie on one shelf. The last shelf has all the others. */
static unsigned int
shelf_of(const struct mx_rule *rule)
{
	const struct mx_match *match = &rule->match;
	const uint64_t address =
		mx_word_at(&match->value.outer.dst_mac, 0) & MX_BYTES_MASK(RTE_ETHER_ADDR_LEN);

	return rte_is_broadcast_ether_addr(&match->mask.outer.dst_mac)
		       ? (uint32_t)mx_hash_step(0, address) % LAST_SHELF
		       : LAST_SHELF;
}

int
mx_shelves_open(struct mx_steering *steering)
{
	if (mx_can(&steering->port->limits.rules[0], MX_CAN_JUMP))
		return 0;
	steering->shelves = calloc(LAST_SHELF + 1, sizeof(*steering->shelves));
	return steering->shelves != NULL ? 0 : -ENOMEM;
}

void
mx_shelves_add(struct mx_steering *steering, struct rte_flow *flow, enum mx_list list)
{
	if (steering->shelves != NULL)
		LIST_INSERT_HEAD(&steering->shelves[shelf_of(&flow->rule)][list], flow, shelf_link);
}

void
mx_shelves_remove(struct mx_steering *steering, struct rte_flow *flow)
{
	if (steering->shelves != NULL)
		LIST_REMOVE(flow, shelf_link);
}

/*
 * Two rules can be in the wrong order only if one of them is misranked, and if they do not have
 * different addresses.
 */
const char *
mx_rule_misorder(const struct mx_steering *steering, const struct mx_rule *rule)
{
	const struct rte_flow *other;
	const char *why = NULL;
	unsigned int shelf;
	enum mx_list last;

	if (steering->shelves == NULL)
		return NULL;
	shelf = shelf_of(rule);
	last = mx_rule_is_misranked(steering, rule) ? MX_LIST_FILTERS : MX_LIST_MISRANKED;
	for (enum mx_list list = MX_LIST_MISRANKED; list <= last; list++) {
		if (shelf == LAST_SHELF) {
			LIST_FOREACH(other, &steering->lists[list], link)
				why = why ?: misorder(steering, rule, other);
			continue;
		}
		LIST_FOREACH(other, &steering->shelves[shelf][list], shelf_link)
			why = why ?: misorder(steering, rule, other);
		LIST_FOREACH(other, &steering->shelves[LAST_SHELF][list], shelf_link)
			why = why ?: misorder(steering, rule, other);
	}
	return why;
}
