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
	if (steering->own != NULL && steering->queues != NULL)
		return 0;
	free(steering->own);
	free(steering->queues);
	return MX_FAIL(ENOMEM, "out of memory");
}

int
mx_steer_start(struct mx_steering *steering, void *const *queues)
{
	struct rte_flow *flow;
	/* Objects that an earlier stop failed to destroy refer to old queues, so they must go. */
	int ret = mx_steer_stop(steering);

	if (ret < 0 || steering->port->data->nb_rx_queues == 0)
		return ret;
	LIST_FOREACH(flow, &steering->root.rules, link)
		if (mx_rule_is_suspended(steering, flow))
			MX_LOG(WARNING,
			       "%s: a flow rule is suspended while the port has no Rx queue %u; "
			       "destroy the rule, or configure the queue",
			       steering->port->data->name, mx_target_last_queue(flow->target));
	memcpy(steering->queues, queues, steering->port->data->nb_rx_queues * sizeof(*queues));
	steering->active = true;
	steering->own->rss = steering->rss;
	ret = mx_target_create(steering, steering->own);
	/*
	 * Filters are added after flow rules and removed before them, so they never take a flow
	 * rule's frames. The exception is a rule whose wide mask would get ahead of the filters'
	 * narrow ones. No filter may overlap such a rule.
	 */
	LIST_FOREACH(flow, &steering->root.rules, link)
		if (ret == 0 && !mx_rule_is_ordered_by_mask(steering, flow))
			ret = mx_rule_enforce(steering, flow);
	if (ret == 0)
		ret = mx_filters_start(steering);
	if (ret == 0)
		ret = mx_rules_enforce(steering, &steering->root.rules);
	if (ret < 0)
		mx_steer_stop(steering);
	return ret;
}

/*
 * Tries again to destroy what closed ports have left, since their rules may take this port's
 * frames. A failure is not this port's, so it is only logged.
 */
static void
sweep_leftovers(struct mx_port *port)
{
	struct mx_steering *left, *next;

	for (left = LIST_FIRST(&port->adapter->leftovers); left != NULL; left = next) {
		next = LIST_NEXT(left, link);
		left->port = port;
		if (mx_rules_reap(left) < 0 || mx_target_destroy(left, left->own) < 0)
			continue;
		LIST_REMOVE(left, link);
		free(left->own);
		free(left);
	}
}

int
mx_steer_stop(struct mx_steering *steering)
{
	struct mx_target *target;
	struct rte_flow *flow;
	int ret = mx_rules_reap(steering);

	sweep_leftovers(steering->port);
	steering->active = steering->torn = steering->rss_torn = false;
	mx_filters_stop(steering);
	mx_vf_stop(steering);
	LIST_FOREACH(flow, &steering->filters, link)
		ret = mx_first_error(ret, mx_rule_destroy(steering, flow));
	LIST_FOREACH(flow, &steering->root.rules, link)
		ret = mx_first_error(ret, mx_rule_destroy(steering, flow));
	/* A rule that could not be destroyed still uses its target. */
	if (ret < 0)
		return ret;
	LIST_FOREACH(target, &steering->targets, link)
		ret = mx_first_error(ret, mx_target_destroy(steering, target));
	return mx_first_error(ret, mx_target_destroy(steering, steering->own));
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

/* Frees the driver's records of the rules and targets that the adapter would not destroy. */
static void
abandon(struct mx_steering *steering)
{
	struct mx_target *target;
	struct rte_flow *flow;

	while ((flow = LIST_FIRST(&steering->retired)) != NULL) {
		LIST_REMOVE(flow, link);
		free(flow);
	}
	while ((target = LIST_FIRST(&steering->targets)) != NULL) {
		LIST_REMOVE(target, link);
		free(target);
	}
	if (steering->ops->abandon != NULL)
		steering->ops->abandon(steering->own);
	free(steering->own);
}

/* Moves the rules and targets that the adapter would not destroy to the adapter's leftovers. */
static bool
leave_behind(struct mx_steering *steering)
{
	struct mx_steering *left = malloc(sizeof(*left));
	struct mx_target *target;

	if (left == NULL)
		return false;
	*left = (struct mx_steering){.ops = steering->ops, .own = steering->own};
	while (!LIST_EMPTY(&steering->retired))
		mx_rule_retire(left, LIST_FIRST(&steering->retired));
	while ((target = LIST_FIRST(&steering->targets)) != NULL) {
		LIST_REMOVE(target, link);
		LIST_INSERT_HEAD(&left->targets, target, link);
	}
	LIST_INSERT_HEAD(&steering->port->adapter->leftovers, left, link);
	return true;
}

int
mx_steer_close(struct mx_steering *steering)
{
	struct mx_adapter *adapter = steering->port->adapter;
	struct mx_steering *left;
	int ret;

	mx_filters_sweep(steering, false);
	while (!LIST_EMPTY(&steering->root.rules))
		mx_rule_retire(steering, LIST_FIRST(&steering->root.rules));
	ret = mx_steer_stop(steering);
	if (ret == 0 || !leave_behind(steering))
		abandon(steering);
	free(steering->queues);
	while (LIST_EMPTY(&adapter->probed) && (left = LIST_FIRST(&adapter->leftovers)) != NULL) {
		LIST_REMOVE(left, link);
		abandon(left);
		free(left);
	}
	return ret;
}
