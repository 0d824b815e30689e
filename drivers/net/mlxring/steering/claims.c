/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Keeps a port's filters: the rules that the driver adds for its addresses, VLANs and modes. An
 * update has four steps. It puts the filters that it might not want under review. It claims each
 * filter that it wants, which adds the missing ones. It withdraws the unclaimed ones from the
 * adapter. A sweep then makes the change final, or undoes it.
 */

#include <errno.h>
#include <string.h>

#include "rules.h"

const struct rte_ether_addr mx_all_ones = {{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}};

static uint32_t
hash_of(const struct mx_rule *rule)
{
	return mx_hash(0, &rule->match.value.outer, sizeof(rule->match.value.outer));
}

static struct rte_flow *
find(const struct mx_steering *steering, const struct mx_rule *rule, const struct mx_target *target)
{
	const uint32_t hash = hash_of(rule);
	struct rte_flow *filter;

	MX_LOOKUP_FOREACH(filter, &steering->filter_index, hash)
		if (filter->target == target &&
		    memcmp(&filter->rule.match, &rule->match, sizeof(rule->match)) == 0)
			break;
	return filter;
}

static void
review(struct mx_steering *steering, struct rte_flow *filter)
{
	if (filter == NULL || filter->is_reviewed)
		return;
	filter->is_reviewed = true;
	SLIST_INSERT_HEAD(&steering->reviewed, filter, review_link);
}

void
mx_filter_review(struct mx_steering *steering, const struct mx_rule *rule)
{
	review(steering, find(steering, rule, steering->own));
}

void
mx_filters_review_all(struct mx_steering *steering)
{
	struct rte_flow *filter;

	LIST_FOREACH(filter, &steering->lists[MX_LIST_FILTERS], link)
		review(steering, filter);
}

static int
add(struct mx_steering *steering, const struct mx_rule *rule, struct mx_target *target,
    struct rte_flow **added)
{
	const int ret = mx_rule_new(steering, rule, MX_LIST_FILTERS, 0, added);
	struct rte_flow *filter = *added;

	if (ret < 0)
		return ret;
	/* Filters get every class, so that a change of RSS types changes only the target. */
	filter->split =
		mx_match_split(&rule->match, steering->ops->splits ? MX_RSS_TYPES : 0, false);
	filter->is_new = true;
	filter->target = target;
	target->users++;
	mx_lookup_add(&steering->filter_index, &filter->node, hash_of(rule));
	return 0;
}

/* Marks a filter as wanted, and adds it if it is missing. */
int
mx_filter_claim(struct mx_steering *steering, const struct mx_rule *rule, struct mx_target *target,
		enum mx_claim reason)
{
	struct rte_flow *filter = find(steering, rule, target);
	int ret;

	if (reason == MX_NEEDED && (filter == NULL || filter->claim != MX_NEEDED)) {
		const char *why = mx_rule_misorder(steering, rule);

		if (why != NULL)
			return MX_FAIL(EEXIST, "%s: %s", steering->port->data->name, why);
	}
	ret = filter == NULL ? add(steering, rule, target, &filter) : 0;
	if (ret < 0)
		return ret;
	review(steering, filter);
	filter->next_claim = RTE_MAX(filter->next_claim, reason);
	return mx_rule_enforce(steering, filter);
}

struct mx_rule
mx_filter_for(const struct rte_ether_addr *addr, const struct rte_ether_addr *mask)
{
	return (struct mx_rule){
		.match = {.value.outer.dst_mac = *addr, .mask.outer.dst_mac = *mask},
		.priority =
			rte_is_zero_ether_addr(addr) ? MX_PRIORITY_PROMISCUOUS : MX_PRIORITY_FILTER,
	};
}

int
mx_filter_borrow(struct mx_steering *steering, const struct rte_ether_addr *addr,
		 struct mx_target *target)
{
	const struct mx_rule rule = mx_filter_for(addr, &mx_all_ones);

	return mx_filter_claim(steering, &rule, target, MX_BORROWED);
}

/* Retires the unclaimed filters. With undo, it retires the new ones instead. */
static void
sweep(struct mx_steering *steering, bool undo)
{
	struct rte_flow *filter;

	SLIST_FOREACH(filter, &steering->reviewed, review_link) {
		const bool stays = undo ? !filter->is_new : filter->next_claim != MX_UNWANTED;

		if (!undo)
			filter->claim = filter->next_claim;
		filter->next_claim = MX_UNWANTED;
		filter->is_new = filter->is_reviewed = false;
		if (!stays)
			mx_rule_retire(steering, filter);
	}
	SLIST_INIT(&steering->reviewed);
}

/* Removes the unclaimed filters from the adapter, and updates a VF's e-switch to match. */
static int
withdraw_unclaimed(struct mx_steering *steering)
{
	struct rte_flow *filter;
	int ret = 0;

	SLIST_FOREACH(filter, &steering->reviewed, review_link)
		if (ret == 0 && filter->next_claim == MX_UNWANTED)
			ret = mx_rule_withdraw(steering, filter);
	if (ret == 0 && steering->active && steering->port->data->nb_rx_queues > 0)
		ret = mx_vf_listen(steering);
	if (ret < 0)
		mx_rules_restore(steering);
	return ret;
}

int
mx_filters_conclude(struct mx_steering *steering, int result)
{
	const int ret = result < 0 ? result : withdraw_unclaimed(steering);

	sweep(steering, ret < 0);
	return ret;
}

/* If the adapter refuses to destroy a filter, each later change of steering tries again. */
void
mx_steer_forget_address(struct mx_steering *steering, const struct rte_ether_addr *addr)
{
	struct rte_flow *filter, *next;

	for (filter = LIST_FIRST(&steering->lists[MX_LIST_FILTERS]); filter != NULL;
	     filter = next) {
		const struct mx_match *match = &filter->rule.match;

		next = LIST_NEXT(filter, link);
		if (rte_is_same_ether_addr(&match->value.outer.dst_mac, addr) &&
		    rte_is_broadcast_ether_addr(&match->mask.outer.dst_mac))
			mx_rule_retire(steering, filter);
	}
	mx_rules_settle(steering);
}
