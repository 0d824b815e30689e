/* SPDX-License-Identifier: BSD-3-Clause */

/* Adds and removes the application's flow rules, together with any filters that they need. */

#include "rules.h"

/* Whether the rule has a say in which addresses the port borrows from the kernel's interface. */
static bool
affects_filters(const struct mx_steering *steering, const struct mx_rule *rule)
{
	const struct mx_steering_ops *ops = steering->ops;

	return ops->borrows && ops->rank(steering, &rule->match) != MX_RANK_NORMAL;
}

int
mx_flow_add(struct mx_steering *steering, const struct mx_rule *rule, const struct mx_rss *rss,
	    struct rte_flow **flow)
{
	int ret;

	mx_rules_settle(steering);
	ret = mx_rule_add(steering, rule, rss, flow);
	if (ret == 0 && affects_filters(steering, rule)) {
		ret = mx_filters_follow(steering);
		if (ret < 0)
			mx_rule_retire(steering, *flow);
	}
	if (ret < 0)
		mx_rules_settle(steering);
	return ret;
}

int
mx_flows_remove(struct mx_steering *steering, struct rte_flow *first, const struct rte_flow *end)
{
	struct rte_flow *flow, *next;
	bool filters_change = false;
	int ret = 0;

	for (flow = first; ret == 0 && flow != end; flow = LIST_NEXT(flow, link)) {
		ret = mx_rule_withdraw(steering, flow);
		filters_change |= affects_filters(steering, &flow->rule);
	}
	if (ret == 0 && filters_change)
		ret = mx_filters_follow(steering);
	for (flow = first; ret == 0 && flow != end; flow = next) {
		next = LIST_NEXT(flow, link);
		mx_rule_retire(steering, flow);
	}
	if (ret < 0)
		mx_rules_restore(steering);
	else
		mx_rules_settle(steering);
	return ret;
}
