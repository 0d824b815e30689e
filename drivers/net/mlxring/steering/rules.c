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

/* The kernel merges equal device rules, and each would get a copy of the frame. */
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
conflict(const struct mx_port *port, const struct mx_rule *rule, const struct mx_rss *rss,
	 const struct rte_flow *other)
{
	const struct mx_rule *winner = rule->priority < other->rule.priority ? rule : &other->rule;

	if (!mx_match_overlaps(&rule->match, &other->rule.match))
		return NULL;
	if (rule->priority == other->rule.priority)
		return shares_a_part(rule, rss, other)
			       ? "a rule of this priority already takes these frames; destroy it, "
				 "or use another priority"
			       : NULL;
	if (!port->family->steering->is_demoted(&winner->match))
		return NULL;
	if (mx_is_filter(rule) || mx_is_filter(&other->rule))
		return "the kernel would rank a flow rule for multicast, or on ConnectX-3 for any "
		       "address, no higher than the port's own filter for the same frames; "
		       "isolate the port, or change the rule or the filter";
	return "the kernel ignores the priority of a rule for multicast, or on ConnectX-3 for any "
	       "address; keep it from overlapping a rule that it should beat";
}

const char *
mx_rule_conflict(const struct mx_port *port, const struct mx_rule *rule, const struct mx_rss *rss)
{
	const struct rte_flow *other;
	const char *why = NULL;

	for (other = LIST_FIRST(&port->steering.flows); other != NULL && why == NULL;
	     other = LIST_NEXT(other, link))
		why = conflict(port, rule, rss, other);
	/* Filters all lead to one target, so their order does not matter. */
	if (mx_is_filter(rule) || !port->family->steering->is_demoted(&rule->match))
		return why;
	for (other = LIST_FIRST(&port->steering.filters); other != NULL && why == NULL;
	     other = LIST_NEXT(other, link))
		why = conflict(port, rule, rss, other);
	return why;
}

int
mx_rule_add(struct mx_port *port, const struct mx_rule *rule, const struct mx_rss *rss,
	    struct rte_flow **added)
{
	struct mx_steering *steering = &port->steering;
	struct rte_flow *flow = calloc(1, port->family->steering->flow_size);
	int ret;

	if (flow == NULL)
		return MX_FAIL(ENOMEM, "out of memory");
	flow->rule = *rule;
	flow->target = mx_own_target(port);
	if (mx_is_filter(rule)) {
		LIST_INSERT_HEAD(&steering->filters, flow, link);
		ret = 0;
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
