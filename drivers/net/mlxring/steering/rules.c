/* SPDX-License-Identifier: BSD-3-Clause */

/* Keeps a port's rules, and gives them device objects while it is started. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "rules.h"

/*
 * A flow rule is kept over a stop, and the next configuration may lack one of its queues. The rule
 * is then suspended. The configuration cannot be refused instead: ethdev would release every queue,
 * and DPDK's bonding driver destroys its old rule only after it has configured the port.
 */
bool
mx_rule_is_suspended(const struct mx_steering *steering, const struct rte_flow *flow)
{
	return !flow->rule.egress &&
	       (flow->target->is_barred ||
		flow->target->last_queue >= steering->port->data->nb_rx_queues);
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
	flow->gated = mx_rule_needs_gate(steering, &flow->rule);
	flow->half_moved = false;
	ret = steering->ops->flow_create(steering, flow);
	flow->force = ret == 0 ? MX_IN_FORCE : MX_PARTLY_IN_FORCE;
	return ret;
}

int
mx_rules_enforce(struct mx_steering *steering, enum mx_list list)
{
	struct rte_flow *flow;
	int ret = 0;

	LIST_FOREACH(flow, &steering->lists[list], link)
		ret = ret < 0 ? ret : mx_rule_enforce(steering, flow);
	return ret;
}

/* A rule gets its new objects before it loses its old ones, so it acts whatever fails. */
static int
regate(struct mx_steering *steering, struct rte_flow *flow)
{
	const bool gated = mx_rule_needs_gate(steering, &flow->rule);
	int ret;

	if (flow->force != MX_IN_FORCE || (flow->gated == gated && !flow->half_moved))
		return 0;
	flow->gated = gated;
	ret = steering->ops->flow_create(steering, flow);
	flow->half_moved = ret < 0;
	return ret;
}

static int
regate_list(struct mx_steering *steering, enum mx_list list)
{
	struct rte_flow *flow;
	int ret = 0;

	LIST_FOREACH(flow, &steering->lists[list], link)
		ret = ret < 0 ? ret : regate(steering, flow);
	steering->gates_lag |= ret < 0;
	return ret;
}

int
mx_filters_regate(struct mx_adapter *adapter)
{
	struct mx_steering *steering;
	int ret = 0;

	LIST_FOREACH(steering, &adapter->steerings, link)
		ret = mx_first_error(ret, regate_list(steering, MX_LIST_FILTERS));
	return ret;
}

int
mx_rules_regate(struct mx_steering *steering)
{
	const int ret =
		regate_list(steering, MX_LIST_ROOT) ?: mx_filters_regate(steering->port->adapter);

	steering->gates_lag = ret < 0;
	return ret;
}

int
mx_rule_withdraw(struct mx_steering *steering, struct rte_flow *flow)
{
	int ret;

	if (flow->force == MX_NOT_IN_FORCE)
		return 0;
	ret = steering->ops->flow_withdraw(steering, flow);
	flow->force = ret == 0 ? MX_NOT_IN_FORCE : MX_PARTLY_IN_FORCE;
	return ret;
}

void
mx_rule_retire(struct mx_steering *steering, struct rte_flow *flow)
{
	mx_lookup_remove(mx_is_filter(&flow->rule) ? &steering->filter_index
						   : &steering->flow_index,
			 &flow->node);
	mx_parts_remove(steering, flow);
	mx_shelves_remove(steering, flow);
	if (flow->tally != NULL)
		*flow->tally -= __builtin_popcount(flow->split.classes);
	if (flow->counter != NULL)
		mx_counter_stop_aging(steering, flow->counter);
	LIST_REMOVE(flow, link);
	LIST_INSERT_HEAD(&steering->retired, flow, link);
}

int
mx_rules_reap(struct mx_steering *steering)
{
	struct rte_flow *flow, *next;
	int ret = 0;

	if (!STAILQ_EMPTY(&steering->remains))
		mx_remains_retry(steering);
	for (flow = LIST_FIRST(&steering->retired); flow != NULL; flow = next) {
		const int result = mx_rule_withdraw(steering, flow);

		next = LIST_NEXT(flow, link);
		ret = mx_first_error(ret, result);
		if (result < 0)
			continue;
		mx_target_put(steering, flow->target);
		for (unsigned int i = 0; i < MX_RECIPES; i++)
			mx_recipe_put(steering, flow->recipes[i]);
		mx_counter_put(steering, flow->counter);
		LIST_REMOVE(flow, link);
		free(flow);
	}
	return ret;
}

/*
 * On mlx5, Linux searches the parts of multicast filters by the places of their masks in one table,
 * and a new mask takes the first free place. So the missing masks of a half-withdrawn filter could
 * come back ahead of its narrower ones, and frames would get a coarser hash.
 */
static void
finish_withdrawing(struct mx_steering *steering)
{
	struct rte_flow *filter;

	LIST_FOREACH(filter, &steering->lists[MX_LIST_FILTERS], link)
		if (filter->force == MX_PARTLY_IN_FORCE &&
		    steering->ops->rank(steering, &filter->rule.match) == MX_RANK_GROUP)
			mx_rule_withdraw(steering, filter);
}

void
mx_rules_restore(struct mx_steering *steering)
{
	if (steering->ops->splits)
		finish_withdrawing(steering);
	mx_remains_retry(steering);
	steering->torn = false;
	for (enum mx_list list = 0; list < MX_LISTS; list++)
		steering->torn |= mx_rules_enforce(steering, list) < 0;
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
	if (steering->gates_lag)
		mx_rules_regate(steering);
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
		    old->rule.group == rule->group &&
		    mx_match_overlaps(&old->rule.match, &rule->match))
			return true;
	return false;
}

int
mx_rule_new(struct mx_steering *steering, const struct mx_rule *rule, enum mx_list list,
	    unsigned int parts, struct rte_flow **made)
{
	const size_t size = steering->ops->flow_size;
	struct rte_flow *flow;

	if (meets_a_retired_rule(steering, rule))
		return MX_FAIL(
			EBUSY,
			"%s: the adapter refuses to give up an old rule for the same frames; "
			"repeat the call, or restart the port",
			steering->port->data->name);
	flow = calloc(1, size + parts * sizeof(struct mx_part));
	if (flow == NULL)
		return MX_FAIL(ENOMEM, "out of memory");
	flow->rule = *rule;
	flow->parts = RTE_PTR_ADD(flow, size);
	LIST_INSERT_HEAD(&steering->lists[list], flow, link);
	mx_shelves_add(steering, flow, list);
	*made = flow;
	return 0;
}
