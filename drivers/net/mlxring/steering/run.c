/* SPDX-License-Identifier: BSD-3-Clause */

/* Opens, starts, stops and closes a port's steering. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "rules.h"

int
mx_steer_open(struct mx_steering *steering, struct mx_port *port, const struct mx_steering_ops *ops)
{
	*steering = (struct mx_steering){
		.port = port,
		.ops = ops,
		.own = calloc(1, ops->target_size),
		.queues = calloc(RTE_MAX_QUEUES_PER_PORT, sizeof(*steering->queues)),
	};
	STAILQ_INIT(&steering->remains);
	if (steering->own != NULL && steering->queues != NULL && mx_shelves_open(steering) == 0)
		return 0;
	free(steering->own);
	free(steering->queues);
	return MX_FAIL(ENOMEM, "out of memory");
}

static void
warn_of_suspensions(const struct mx_steering *steering)
{
	const struct mx_target *target;

	LIST_FOREACH(target, &steering->targets, link)
		if (target->queue_count > 0 &&
		    target->last_queue >= steering->port->data->nb_rx_queues)
			MX_LOG(WARNING,
			       "%s: a flow rule is suspended while the port has no Rx queue %u; "
			       "destroy the rule, or configure the queue",
			       steering->port->data->name, target->last_queue);
}

int
mx_steer_start(struct mx_steering *steering, void *const *queues)
{
	const uint16_t queue_count = steering->port->data->nb_rx_queues;
	const struct rte_flow *flow;
	/* Objects that an earlier stop failed to destroy refer to old queues, so they must go. */
	int ret = mx_steer_stop(steering);

	if (ret == 0)
		ret = mx_targets_review(steering);
	if (ret < 0)
		return ret;
	warn_of_suspensions(steering);
	for (uint16_t i = 0; i < queue_count; i++)
		steering->queues[i] = queues[i];
	steering->active = true;
	LIST_INSERT_HEAD(&steering->port->adapter->steerings, steering, link);
	steering->own->rss = steering->rss;
	mx_covers_clear(steering);
	LIST_FOREACH(flow, &steering->lists[MX_LIST_MISRANKED], link)
		mx_covers_widen(steering, &flow->rule);
	if (mx_gates_filters(steering))
		ret = mx_filters_regate(steering->port->adapter);
	if (ret == 0 && !steering->own->is_barred)
		ret = mx_target_create(steering, steering->own);
	/* Filters come after flow rules and go before them, so they never take a rule's frames. */
	for (enum mx_list list = 0; ret == 0 && list < MX_LIST_FILTERS; list++)
		ret = mx_rules_enforce(steering, list);
	if (ret == 0)
		ret = mx_filters_start(steering);
	if ((ret == -ENOSPC || ret == -ENOMEM) && steering->flow_index.count > 0)
		MX_LOG(ERR,
		       "%s: the adapter has no room for all %u flow rules; destroy some, and "
		       "start the port again",
		       steering->port->data->name, steering->flow_index.count);
	if (ret < 0)
		mx_steer_stop(steering);
	return ret;
}

int
mx_steer_stop(struct mx_steering *steering)
{
	struct mx_target *target;
	struct rte_flow *flow;
	const bool was_active = steering->active;
	int ret = mx_rules_reap(steering);

	if (was_active)
		LIST_REMOVE(steering, link);
	/* The rules that closed ports have left may take this port's frames. */
	mx_leftovers_retry(steering->port->adapter);
	steering->active = steering->torn = steering->rss_torn = steering->gates_lag = false;
	mx_filters_stop(steering);
	mx_vf_stop(steering);
	for (enum mx_list list = MX_LISTS; list-- > 0;)
		LIST_FOREACH(flow, &steering->lists[list], link)
			ret = mx_first_error(ret, mx_rule_withdraw(steering, flow));
	if (was_active && mx_gates_filters(steering))
		mx_filters_regate(steering->port->adapter);
	/* A rule that could not be destroyed still uses its target. */
	if (ret < 0)
		return ret;
	LIST_FOREACH(target, &steering->targets, link)
		mx_target_destroy(steering, target);
	mx_target_destroy(steering, steering->own);
	return mx_remains_error(steering);
}

static int
retarget(struct mx_steering *steering, struct mx_target *target, uint16_t queue)
{
	for (uint32_t i = 0; i < target->rss.table_size; i++)
		if (target->rss.table[i] == queue)
			return steering->ops->table_update(steering, target);
	return 0;
}

int
mx_steer_retarget(struct mx_steering *steering, uint16_t index, void *queue)
{
	struct mx_target *target;
	int ret;

	steering->queues[index] = queue;
	ret = retarget(steering, steering->own, index);
	LIST_FOREACH(target, &steering->targets, link)
		ret = ret < 0 ? ret : retarget(steering, target, index);
	return ret;
}

/* Destroys all that the port's steering has gained since it was opened. */
static int
empty(struct mx_steering *steering)
{
	struct rte_flow *flow;
	int ret;

	steering->closing = true;
	for (enum mx_list list = 0; list < MX_LISTS; list++)
		while ((flow = LIST_FIRST(&steering->lists[list])) != NULL)
			mx_rule_retire(steering, flow);
	mx_steer_stop(steering);
	mx_counters_close(steering);
	mx_vxlan_ports_close(steering);
	ret = mx_remains_error(steering);
	mx_remains_bequeath(steering);
	return ret;
}

int
mx_steer_reset(struct mx_steering *steering)
{
	const int ret = empty(steering);

	*steering = (struct mx_steering){
		.port = steering->port,
		.ops = steering->ops,
		.own = memset(steering->own, 0, steering->ops->target_size),
		.queues = steering->queues,
		.shelves = steering->shelves,
	};
	STAILQ_INIT(&steering->remains);
	return ret;
}

int
mx_steer_close(struct mx_steering *steering)
{
	const int ret = empty(steering);

	free(steering->shelves);
	free(steering->own);
	free(steering->queues);
	return ret;
}
