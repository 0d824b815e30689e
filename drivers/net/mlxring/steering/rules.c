/* SPDX-License-Identifier: BSD-3-Clause */

/* Keeps a port's rules and targets, and gives them device objects while it is started. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "log.h"
#include "port/port.h"
#include "rules.h"

struct mx_target *
mx_own_target(struct mx_port *port)
{
	return RTE_PTR_ADD(port, port->family->steering->own_target);
}

static void
target_put(struct mx_port *port, struct mx_target *target)
{
	if (target == mx_own_target(port) || --target->users > 0)
		return;
	port->family->steering->target_destroy(port, target);
	LIST_REMOVE(target, link);
	free(target);
}

static int
target_get(struct mx_port *port, const struct mx_rss *rss, struct mx_target **found)
{
	struct mx_target *target;
	int ret = 0;

	LIST_FOREACH(target, &port->steering.targets, link)
		if (memcmp(&target->rss, rss, sizeof(*rss)) == 0)
			break;
	if (target == NULL) {
		target = calloc(1, port->family->steering->target_size);
		if (target == NULL)
			return MX_FAIL(ENOMEM, "out of memory");
		target->rss = *rss;
		LIST_INSERT_HEAD(&port->steering.targets, target, link);
	}
	if (target->users++ == 0 && port->steering.active)
		ret = port->family->steering->target_create(port, target);
	if (ret < 0)
		target_put(port, target);
	else
		*found = target;
	return ret;
}

int
mx_rule_add(struct mx_port *port, const struct mx_rule *rule, const struct mx_rss *rss,
	    struct rte_flow **added)
{
	struct mx_steering *steering = &port->steering;
	struct rte_flow *flow = calloc(1, port->family->steering->flow_size);
	int ret = 0;

	if (flow == NULL)
		return MX_FAIL(ENOMEM, "out of memory");
	flow->rule = *rule;
	flow->target = mx_own_target(port);
	if (mx_is_filter(rule)) {
		LIST_INSERT_HEAD(&steering->filters, flow, link);
	} else {
		if (LIST_EMPTY(&steering->flows))
			mx_queues_follow_flows(port, true);
		LIST_INSERT_HEAD(&steering->flows, flow, link);
		ret = target_get(port, rss, &flow->target);
	}
	if (ret == 0 && steering->active)
		ret = port->family->steering->flow_create(port, flow);
	if (ret < 0)
		mx_rule_remove(port, flow);
	else
		*added = flow;
	return ret;
}

void
mx_rule_remove(struct mx_port *port, struct rte_flow *flow)
{
	port->family->steering->flow_destroy(flow);
	target_put(port, flow->target);
	LIST_REMOVE(flow, link);
	if (!mx_is_filter(&flow->rule) && LIST_EMPTY(&port->steering.flows))
		mx_queues_follow_flows(port, false);
	free(flow);
}

bool
mx_flows_remove(struct mx_port *port, const struct rte_flow *only)
{
	struct rte_flow *flow, *next;
	bool found = false;

	pthread_mutex_lock(&port->adapter->lock);
	for (flow = LIST_FIRST(&port->steering.flows); flow != NULL; flow = next) {
		next = flow == only ? NULL : LIST_NEXT(flow, link);
		if (only == NULL || flow == only) {
			mx_rule_remove(port, flow);
			found = true;
		}
	}
	pthread_mutex_unlock(&port->adapter->lock);
	return found;
}

int
mx_steer_start(struct mx_port *port)
{
	const struct mx_steering_ops *ops = port->family->steering;
	struct mx_steering *steering = &port->steering;
	struct mx_target *target = mx_own_target(port);
	struct rte_flow *flow;
	int ret;

	if (port->data->nb_rx_queues == 0)
		return 0;
	steering->active = true;
	target->rss = port->rss;
	ret = ops->target_create(port, target);
	LIST_FOREACH(target, &steering->targets, link)
		ret = ret < 0 ? ret : ops->target_create(port, target);
	/* Filters come last, and go first, so that they never get what a flow rule should. */
	LIST_FOREACH(flow, &steering->flows, link)
		ret = ret < 0 ? ret : ops->flow_create(port, flow);
	LIST_FOREACH(flow, &steering->filters, link)
		ret = ret < 0 ? ret : ops->flow_create(port, flow);
	if (ret == 0)
		ret = mx_steer_update(port);
	if (ret < 0)
		mx_steer_stop(port);
	return ret;
}

void
mx_steer_stop(struct mx_port *port)
{
	const struct mx_steering_ops *ops = port->family->steering;
	struct mx_steering *steering = &port->steering;
	struct mx_target *target;
	struct rte_flow *flow;

	LIST_FOREACH(flow, &steering->filters, link)
		ops->flow_destroy(flow);
	LIST_FOREACH(flow, &steering->flows, link)
		ops->flow_destroy(flow);
	LIST_FOREACH(target, &steering->targets, link)
		ops->target_destroy(port, target);
	ops->target_destroy(port, mx_own_target(port));
	mx_vf_stop(port);
	steering->active = false;
}

static int
retarget(struct mx_port *port, struct mx_target *target, uint16_t queue)
{
	for (uint32_t i = 0; i < target->rss.table_size; i++)
		if (target->rss.table[i] == queue)
			return port->family->steering->table_update(port, target);
	return 0;
}

int
mx_steer_retarget(struct mx_port *port, uint16_t queue)
{
	struct mx_target *target;
	int ret = retarget(port, mx_own_target(port), queue);

	LIST_FOREACH(target, &port->steering.targets, link)
		ret = ret < 0 ? ret : retarget(port, target, queue);
	return ret;
}

void
mx_steer_close(struct mx_port *port)
{
	mx_filters_clear(port);
	mx_flows_remove(port, NULL);
}

void
mx_steer_info(const struct mx_port *port, struct rte_eth_dev_info *info)
{
	info->max_mac_addrs = MX_MAX_MAC_ADDRS;
	info->dev_capa |= RTE_ETH_DEV_CAPA_FLOW_RULE_KEEP;
	info->rx_offload_capa |= RTE_ETH_RX_OFFLOAD_VLAN_FILTER;
	info->rx_offload_capa |= port->limits.rss_types != 0 ? RTE_ETH_RX_OFFLOAD_RSS_HASH : 0;
	info->hash_key_size = MX_RSS_KEY_SIZE;
	info->flow_type_rss_offloads = port->limits.rss_types;
	info->reta_size = port->rss.table_size != 0 ? port->rss.table_size : port->limits.rss_table;
}
