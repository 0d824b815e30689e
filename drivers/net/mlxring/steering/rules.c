/* SPDX-License-Identifier: BSD-3-Clause */

/* Keeps a port's rules and targets, and gives them device objects while it is started. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "compat.h"
#include "log.h"
#include "port/port.h"
#include "rules.h"

struct mx_target *
mx_own_target(struct mx_port *port)
{
	return RTE_PTR_ADD(port, port->family->steering->own_target);
}

int
mx_destroyed(const struct mx_port *port, int error, const char *what)
{
	if (error == 0 || mx_adapter_is_gone(port->adapter))
		return 0;
	errno = error;
	return mx_verbs_failed(port->adapter->name, "destroy %s", what);
}

static int
first_error(int earlier, int later)
{
	return earlier < 0 ? earlier : later;
}

static int
target_destroy(struct mx_port *port, struct mx_target *target)
{
	target->complete = false;
	return port->family->steering->target_destroy(port, target);
}

static int
target_create(struct mx_port *port, struct mx_target *target)
{
	int ret;

	if (target->complete)
		return 0;
	/* An earlier failure may have left some of its objects. */
	ret = target_destroy(port, target);
	if (ret == 0)
		ret = port->family->steering->target_create(port, target);
	target->complete = ret == 0;
	return ret;
}

/* Returns NULL if memory has run out. */
static struct mx_target *
find_target(struct mx_port *port, const struct mx_rss *rss)
{
	struct mx_target *target;

	if (rss == NULL)
		return mx_own_target(port);
	LIST_FOREACH(target, &port->steering.targets, link)
		if (memcmp(&target->rss, rss, sizeof(*rss)) == 0)
			return target;
	target = calloc(1, port->family->steering->target_size);
	if (target != NULL) {
		target->rss = *rss;
		LIST_INSERT_HEAD(&port->steering.targets, target, link);
	}
	return target;
}

static uint16_t
last_queue(const struct mx_target *target)
{
	uint16_t last = 0;

	for (uint32_t i = 0; i < target->rss.table_size; i++)
		last = RTE_MAX(last, target->rss.table[i]);
	return last;
}

/*
 * A new configuration may lack the queue of a kept rule. Refusing it would make ethdev release
 * every queue, and DPDK's bonding driver destroys its old rule only afterwards.
 */
static bool
is_suspended(const struct mx_port *port, const struct rte_flow *flow)
{
	return !mx_is_filter(&flow->rule) && last_queue(flow->target) >= port->data->nb_rx_queues;
}

int
mx_rule_enforce(struct mx_port *port, struct rte_flow *flow)
{
	int ret;

	if (!port->steering.active || flow->force == MX_IN_FORCE || is_suspended(port, flow))
		return 0;
	ret = target_create(port, flow->target);
	if (ret < 0)
		return ret;
	ret = port->family->steering->flow_create(port, flow);
	flow->force = ret == 0 ? MX_IN_FORCE : MX_PARTLY_IN_FORCE;
	return ret;
}

static int
enforce_all(struct mx_port *port, const struct mx_rules *rules)
{
	struct rte_flow *flow;
	int ret = 0;

	LIST_FOREACH(flow, rules, link)
		ret = ret < 0 ? ret : mx_rule_enforce(port, flow);
	return ret;
}

int
mx_rule_withdraw(struct mx_port *port, struct rte_flow *flow)
{
	const int ret = port->family->steering->flow_withdraw(port, flow);

	flow->force = ret == 0 ? MX_NOT_IN_FORCE : MX_PARTLY_IN_FORCE;
	return ret;
}

static int
flow_destroy(struct mx_port *port, struct rte_flow *flow)
{
	const struct mx_steering_ops *ops = port->family->steering;
	const int ret = mx_rule_withdraw(port, flow);

	return ret < 0 || ops->flow_destroy == NULL ? ret : ops->flow_destroy(port, flow);
}

void
mx_rule_retire(struct mx_port *port, struct rte_flow *flow)
{
	LIST_REMOVE(flow, link);
	LIST_INSERT_HEAD(&port->steering.retired, flow, link);
	if (!mx_is_filter(&flow->rule) && LIST_EMPTY(&port->steering.flows))
		mx_queues_follow_flows(port, false);
}

/* Frees the retired rules and the unused targets, but for those whose objects stay. */
static int
reap(struct mx_port *port)
{
	struct mx_target *target, *next_target;
	struct rte_flow *flow, *next_flow;
	int ret = 0;

	for (flow = LIST_FIRST(&port->steering.retired); flow != NULL; flow = next_flow) {
		const int result = flow_destroy(port, flow);

		next_flow = LIST_NEXT(flow, link);
		ret = first_error(ret, result);
		if (result < 0)
			continue;
		flow->target->users--;
		LIST_REMOVE(flow, link);
		free(flow);
	}
	for (target = LIST_FIRST(&port->steering.targets); target != NULL; target = next_target) {
		const int result = target->users == 0 ? target_destroy(port, target) : 0;

		next_target = LIST_NEXT(target, link);
		ret = first_error(ret, result);
		if (result < 0 || target->users > 0)
			continue;
		LIST_REMOVE(target, link);
		free(target);
	}
	return ret;
}

void
mx_rules_restore(struct mx_port *port)
{
	struct mx_steering *steering = &port->steering;
	const int ret = enforce_all(port, &steering->flows);

	steering->torn = first_error(ret, enforce_all(port, &steering->filters)) < 0;
	if (steering->torn)
		MX_LOG(ERR,
		       "%s: the adapter also refuses to take back the rules that it had given up; "
		       "repeat the call, or restart the port",
		       port->data->name);
}

void
mx_rules_settle(struct mx_port *port)
{
	reap(port);
	if (port->steering.torn)
		mx_rules_restore(port);
	if (port->steering.rss_torn)
		mx_rss_restore(port);
}

/* The kernel would merge the two rules, and deliver their frames twice. */
static bool
meets_a_retired_rule(const struct mx_port *port, const struct mx_rule *rule)
{
	const struct rte_flow *old;

	LIST_FOREACH(old, &port->steering.retired, link)
		if (old->force != MX_NOT_IN_FORCE && old->rule.priority == rule->priority &&
		    mx_match_overlaps(&old->rule.match, &rule->match))
			return true;
	return false;
}

int
mx_rule_add(struct mx_port *port, const struct mx_rule *rule, const struct mx_rss *rss,
	    struct rte_flow **added)
{
	struct mx_steering *steering = &port->steering;
	struct mx_target *target;
	struct rte_flow *flow;
	int ret;

	if (meets_a_retired_rule(port, rule))
		return MX_FAIL(
			EBUSY,
			"%s: the adapter refuses to give up an old rule for the same frames; "
			"repeat the call, or restart the port",
			port->data->name);
	target = find_target(port, rss);
	flow = target != NULL ? calloc(1, port->family->steering->flow_size) : NULL;
	if (flow == NULL)
		return MX_FAIL(ENOMEM, "out of memory");
	flow->rule = *rule;
	flow->target = target;
	target->users++;
	if (!mx_is_filter(rule) && LIST_EMPTY(&steering->flows))
		mx_queues_follow_flows(port, true);
	LIST_INSERT_HEAD(mx_is_filter(rule) ? &steering->filters : &steering->flows, flow, link);
	ret = mx_rule_enforce(port, flow);
	if (ret < 0)
		mx_rule_retire(port, flow);
	else
		*added = flow;
	return ret;
}

int
mx_steer_start(struct mx_port *port)
{
	struct mx_steering *steering = &port->steering;
	const struct rte_flow *flow;
	/* What an earlier stop had to leave names the queues of that time. */
	int ret = mx_steer_stop(port);

	if (ret < 0 || port->data->nb_rx_queues == 0)
		return ret;
	LIST_FOREACH(flow, &steering->flows, link)
		if (is_suspended(port, flow))
			MX_LOG(WARNING,
			       "%s: a flow rule is suspended while the port has no Rx queue %u; "
			       "destroy the rule, or configure the queue",
			       port->data->name, last_queue(flow->target));
	steering->active = true;
	mx_own_target(port)->rss = port->rss;
	ret = target_create(port, mx_own_target(port));
	/* Filters come last, and go first, so that they never get what a flow rule should. */
	if (ret == 0)
		ret = enforce_all(port, &steering->flows);
	if (ret == 0)
		ret = mx_filters_start(port);
	if (ret < 0)
		mx_steer_stop(port);
	return ret;
}

int
mx_steer_stop(struct mx_port *port)
{
	struct mx_steering *steering = &port->steering;
	struct mx_target *target;
	struct rte_flow *flow;
	int ret = reap(port);

	steering->active = steering->torn = steering->rss_torn = false;
	mx_interface_stop(port);
	mx_vf_stop(port);
	LIST_FOREACH(flow, &steering->filters, link)
		ret = first_error(ret, flow_destroy(port, flow));
	LIST_FOREACH(flow, &steering->flows, link)
		ret = first_error(ret, flow_destroy(port, flow));
	/* A rule that has stayed still uses its target. */
	if (ret < 0)
		return ret;
	LIST_FOREACH(target, &steering->targets, link)
		ret = first_error(ret, target_destroy(port, target));
	return first_error(ret, target_destroy(port, mx_own_target(port)));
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

int
mx_steer_close(struct mx_port *port)
{
	int ret;

	pthread_mutex_lock(&port->adapter->lock);
	mx_filters_clear(port);
	while (!LIST_EMPTY(&port->steering.flows))
		mx_rule_retire(port, LIST_FIRST(&port->steering.flows));
	ret = mx_steer_stop(port);
	pthread_mutex_unlock(&port->adapter->lock);
	return ret;
}

void
mx_steer_abandon(struct mx_port *port)
{
	const struct mx_steering_ops *ops = port->family->steering;
	struct mx_target *target;
	struct rte_flow *flow;

	while ((flow = LIST_FIRST(&port->steering.retired)) != NULL) {
		LIST_REMOVE(flow, link);
		free(flow);
	}
	while ((target = LIST_FIRST(&port->steering.targets)) != NULL) {
		LIST_REMOVE(target, link);
		free(target);
	}
	if (ops->abandon != NULL)
		ops->abandon(port);
}

void
mx_steer_info(const struct mx_port *port, struct rte_eth_dev_info *info)
{
	info->max_mac_addrs = MX_MAX_MAC_ADDRS;
	info->dev_capa |= RTE_ETH_DEV_CAPA_FLOW_RULE_KEEP;
	info->rx_offload_capa |= RTE_ETH_RX_OFFLOAD_VLAN_FILTER;
	info->rx_offload_capa |= port->limits.rss_types != 0 ? RTE_ETH_RX_OFFLOAD_RSS_HASH : 0;
	mx_offer_toeplitz(info);
	info->hash_key_size = MX_RSS_KEY_SIZE;
	info->flow_type_rss_offloads = port->limits.rss_types;
	info->reta_size = port->rss.table_size != 0 ? port->rss.table_size : port->limits.rss_table;
}
