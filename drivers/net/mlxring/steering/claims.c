/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Keeps a port's filters: the rules that the driver adds for its addresses, VLANs and modes. An
 * update has three steps. It claims each filter that it wants, which adds the missing ones. It
 * withdraws the unclaimed ones from the adapter. A sweep then makes the change final, or undoes it.
 */

#include <errno.h>
#include <search.h>
#include <string.h>

#include "rules.h"

const struct rte_ether_addr mx_all_ones = {{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}};

static int
compare_filters(const void *one, const void *other)
{
	const struct rte_flow *a = one, *b = other;

	if (a->target != b->target)
		return (uintptr_t)a->target < (uintptr_t)b->target ? -1 : 1;
	return memcmp(&a->rule.match, &b->rule.match, sizeof(a->rule.match));
}

/* Marks a filter as wanted, and adds it if it is missing. */
int
mx_filter_claim(struct mx_steering *steering, const struct mx_rule *rule, struct mx_target *target,
		enum mx_claim reason)
{
	const struct rte_flow key = {.rule = *rule, .target = target};
	struct rte_flow *const *found = tfind(&key, &steering->filter_tree, compare_filters);
	struct rte_flow *filter = found != NULL ? *found : NULL;
	int ret;

	if (reason == MX_NEEDED && (filter == NULL || filter->claim != MX_NEEDED)) {
		const char *why = mx_rule_conflict(steering, rule, NULL, false);

		if (why != NULL)
			return MX_FAIL(EEXIST, "%s: %s", steering->port->data->name, why);
	}
	if (filter != NULL) {
		filter->next_claim = RTE_MAX(filter->next_claim, reason);
		return mx_rule_enforce(steering, filter);
	}
	ret = mx_rule_add(steering, rule, target == steering->own ? NULL : &target->rss, &filter);
	if (ret < 0)
		return ret;
	filter->is_new = true;
	filter->next_claim = reason;
	if (tsearch(filter, &steering->filter_tree, compare_filters) == NULL)
		return MX_FAIL(ENOMEM, "out of memory");
	return 0;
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

static void
retire(struct mx_steering *steering, struct rte_flow *filter)
{
	tdelete(filter, &steering->filter_tree, compare_filters);
	mx_rule_retire(steering, filter);
}

/* Ends an update by retiring the unclaimed filters. With undo, it retires the new ones instead. */
void
mx_filters_sweep(struct mx_steering *steering, bool undo)
{
	struct rte_flow *filter, *next;

	for (filter = LIST_FIRST(&steering->filters); filter != NULL; filter = next) {
		const bool stays = undo ? !filter->is_new : filter->next_claim != MX_UNWANTED;

		next = LIST_NEXT(filter, link);
		if (!undo)
			filter->claim = filter->next_claim;
		filter->next_claim = MX_UNWANTED;
		filter->is_new = false;
		if (!stays)
			retire(steering, filter);
	}
}

/* Removes the unclaimed filters from the adapter, and updates a VF's e-switch to match. */
int
mx_filters_withdraw(struct mx_steering *steering)
{
	struct rte_flow *filter;
	int ret = 0;

	LIST_FOREACH(filter, &steering->filters, link)
		if (ret == 0 && filter->next_claim == MX_UNWANTED)
			ret = mx_rule_withdraw(steering, filter);
	if (ret == 0 && steering->active)
		ret = mx_vf_listen(steering);
	if (ret < 0)
		mx_rules_restore(steering);
	return ret;
}

/* If the adapter refuses to destroy a filter, each later change of steering tries again. */
void
mx_steer_forget_address(struct mx_steering *steering, const struct rte_ether_addr *addr)
{
	struct rte_flow *filter, *next;

	for (filter = LIST_FIRST(&steering->filters); filter != NULL; filter = next) {
		const struct mx_match *match = &filter->rule.match;

		next = LIST_NEXT(filter, link);
		if (rte_is_same_ether_addr(&match->value.outer.dst_mac, addr) &&
		    rte_is_broadcast_ether_addr(&match->mask.outer.dst_mac))
			retire(steering, filter);
	}
	mx_rules_settle(steering);
}
