/* SPDX-License-Identifier: BSD-3-Clause */

/* Keeps a port's rules and targets, and gives them device objects while it is started. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "rules.h"

int
mx_target_destroy(struct mx_steering *steering, struct mx_target *target)
{
	target->complete = false;
	return steering->ops->target_destroy(steering, target);
}

int
mx_target_create(struct mx_steering *steering, struct mx_target *target)
{
	int ret;

	if (target->complete)
		return 0;
	/* An earlier failure may have left some of its objects. */
	ret = mx_target_destroy(steering, target);
	if (ret == 0)
		ret = steering->ops->target_create(steering, target);
	target->complete = ret == 0;
	return ret;
}

/* Returns NULL if memory has run out. */
static struct mx_target *
find_target(struct mx_steering *steering, const struct mx_rss *rss)
{
	struct mx_target *target;

	if (rss == NULL)
		return steering->own;
	LIST_FOREACH(target, &steering->targets, link)
		if (memcmp(&target->rss, rss, sizeof(*rss)) == 0)
			return target;
	target = calloc(1, steering->ops->target_size);
	if (target != NULL) {
		target->rss = *rss;
		LIST_INSERT_HEAD(&steering->targets, target, link);
	}
	return target;
}

uint16_t
mx_target_last_queue(const struct mx_target *target)
{
	uint16_t last = 0;

	for (uint32_t i = 0; i < target->rss.table_size; i++)
		last = RTE_MAX(last, target->rss.table[i]);
	return last;
}

/*
 * A flow rule is kept over a stop, and the next configuration may lack one of its queues. The rule
 * is then suspended. The configuration cannot be refused instead: ethdev would release every queue,
 * and DPDK's bonding driver destroys its old rule only after it has configured the port.
 */
bool
mx_rule_is_suspended(const struct mx_steering *steering, const struct rte_flow *flow)
{
	return !mx_is_filter(&flow->rule) &&
	       mx_target_last_queue(flow->target) >= steering->port->data->nb_rx_queues;
}

bool
mx_rule_is_ordered_by_mask(const struct mx_steering *steering, const struct rte_flow *flow)
{
	return steering->ops->orders_masks &&
	       steering->ops->rank(steering, &flow->rule.match) == MX_RANK_GROUP;
}

int
mx_rule_enforce(struct mx_steering *steering, struct rte_flow *flow)
{
	int ret;

	if (!steering->active || flow->force == MX_IN_FORCE || mx_rule_is_suspended(steering, flow))
		return 0;
	ret = mx_target_create(steering, flow->target);
	if (ret < 0)
		return ret;
	ret = steering->ops->flow_create(steering, flow);
	flow->force = ret == 0 ? MX_IN_FORCE : MX_PARTLY_IN_FORCE;
	return ret;
}

int
mx_rules_enforce(struct mx_steering *steering, const struct mx_rules *rules)
{
	struct rte_flow *flow;
	int ret = 0;

	LIST_FOREACH(flow, rules, link)
		ret = ret < 0 ? ret : mx_rule_enforce(steering, flow);
	return ret;
}

int
mx_rule_withdraw(struct mx_steering *steering, struct rte_flow *flow)
{
	const int ret = steering->ops->flow_withdraw(steering, flow);

	flow->force = ret == 0 ? MX_NOT_IN_FORCE : MX_PARTLY_IN_FORCE;
	return ret;
}

int
mx_rule_destroy(struct mx_steering *steering, struct rte_flow *flow)
{
	const struct mx_steering_ops *ops = steering->ops;
	const int ret = mx_rule_withdraw(steering, flow);

	return ret < 0 || ops->flow_destroy == NULL ? ret : ops->flow_destroy(steering, flow);
}

void
mx_rule_retire(struct mx_steering *steering, struct rte_flow *flow)
{
	LIST_REMOVE(flow, link);
	LIST_INSERT_HEAD(&steering->retired, flow, link);
}

int
mx_rules_reap(struct mx_steering *steering)
{
	struct mx_target *target, *next_target;
	struct rte_flow *flow, *next_flow;
	int ret = 0;

	for (flow = LIST_FIRST(&steering->retired); flow != NULL; flow = next_flow) {
		const int result = mx_rule_destroy(steering, flow);

		next_flow = LIST_NEXT(flow, link);
		ret = mx_first_error(ret, result);
		if (result < 0)
			continue;
		flow->target->users--;
		LIST_REMOVE(flow, link);
		free(flow);
	}
	for (target = LIST_FIRST(&steering->targets); target != NULL; target = next_target) {
		const int result = target->users == 0 ? mx_target_destroy(steering, target) : 0;

		next_target = LIST_NEXT(target, link);
		ret = mx_first_error(ret, result);
		if (result < 0 || target->users > 0)
			continue;
		LIST_REMOVE(target, link);
		free(target);
	}
	return ret;
}

/* The missing masks of a half-withdrawn rule could come back ahead of its narrower ones. */
static void
finish_withdrawing(struct mx_steering *steering, const struct mx_rules *rules)
{
	struct rte_flow *flow;

	LIST_FOREACH(flow, rules, link)
		if (flow->force == MX_PARTLY_IN_FORCE && mx_rule_is_ordered_by_mask(steering, flow))
			mx_rule_withdraw(steering, flow);
}

void
mx_rules_restore(struct mx_steering *steering)
{
	int ret;

	finish_withdrawing(steering, &steering->root.rules);
	finish_withdrawing(steering, &steering->filters);
	ret = mx_rules_enforce(steering, &steering->root.rules);
	steering->torn = mx_first_error(ret, mx_rules_enforce(steering, &steering->filters)) < 0;
	if (steering->torn)
		MX_LOG(ERR,
		       "%s: the adapter also refuses to take back the rules that it had given up; "
		       "repeat the call, or restart the port",
		       steering->port->data->name);
}

void
mx_rss_restore(struct mx_steering *steering)
{
	const struct mx_steering_ops *ops = steering->ops;
	struct mx_target *target = steering->own;

	target->rss = steering->rss;
	steering->rss_torn =
		ops->hash_update(steering, target) < 0 || ops->table_update(steering, target) < 0;
	if (steering->rss_torn)
		MX_LOG(ERR,
		       "%s: the adapter also refuses to take back the old RSS settings; repeat the "
		       "call, or restart the port",
		       steering->port->data->name);
}

void
mx_rules_settle(struct mx_steering *steering)
{
	mx_rules_reap(steering);
	if (steering->torn)
		mx_rules_restore(steering);
	if (steering->rss_torn)
		mx_rss_restore(steering);
}

/*
 * Whether a removed rule that the adapter still applies overlaps this one. The kernel would merge
 * the two, and deliver their frames twice.
 */
static bool
meets_a_retired_rule(const struct mx_steering *steering, const struct mx_rule *rule)
{
	const struct rte_flow *old;

	LIST_FOREACH(old, &steering->retired, link)
		if (old->force != MX_NOT_IN_FORCE && old->rule.priority == rule->priority &&
		    mx_match_overlaps(&old->rule.match, &rule->match))
			return true;
	return false;
}

int
mx_rule_add(struct mx_steering *steering, const struct mx_rule *rule, const struct mx_rss *rss,
	    struct rte_flow **added)
{
	struct mx_target *target;
	struct rte_flow *flow;
	int ret;

	if (meets_a_retired_rule(steering, rule))
		return MX_FAIL(
			EBUSY,
			"%s: the adapter refuses to give up an old rule for the same frames; "
			"repeat the call, or restart the port",
			steering->port->data->name);
	target = find_target(steering, rss);
	flow = target != NULL ? calloc(1, steering->ops->flow_size) : NULL;
	if (flow == NULL)
		return MX_FAIL(ENOMEM, "out of memory");
	flow->rule = *rule;
	flow->target = target;
	target->users++;
	LIST_INSERT_HEAD(mx_is_filter(rule) ? &steering->filters : &steering->root.rules, flow,
			 link);
	ret = mx_rule_enforce(steering, flow);
	if (ret < 0)
		mx_rule_retire(steering, flow);
	else
		*added = flow;
	return ret;
}
