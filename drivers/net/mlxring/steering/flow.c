/* SPDX-License-Identifier: BSD-3-Clause */

/* The operations of rte_flow. ethdev runs one at a time. */

#include <errno.h>

#include <rte_flow_driver.h>

#include "port/port.h"
#include "rules.h"

static int
fail(struct rte_flow_error *error, int code, const char *message)
{
	return rte_flow_error_set(error, code, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL, message);
}

/*
 * A validation is more lenient on a port that does not run, as rte_flow allows. DPDK's bonding
 * driver validates its rule before it has configured the port, and again before it destroys the
 * rule that the port has kept over a stop.
 */
static int
translate(const struct mx_port *port, const struct rte_flow_attr *attr,
	  const struct rte_flow_item *pattern, const struct rte_flow_action *actions,
	  bool validates, struct mx_rule *rule, struct mx_rss *rss, struct rte_flow_error *error)
{
	const struct rte_eth_dev_data *data = port->data;
	const struct mx_flow_scope scope = {
		port->family->steering, &port->limits,
		validates && !data->dev_configured ? port->limits.rx_queues : data->nb_rx_queues};
	const int ret = mx_flow_parse(&scope, attr, pattern, actions, rule, rss, error);
	const char *why;

	if (ret < 0)
		return ret;
	pthread_mutex_lock(&port->adapter->lock);
	why = mx_rule_conflict(port, rule, rss, validates && !data->dev_started);
	pthread_mutex_unlock(&port->adapter->lock);
	return why != NULL ? fail(error, EEXIST, why) : 0;
}

static int
flow_validate(struct rte_eth_dev *dev, const struct rte_flow_attr *attr,
	      const struct rte_flow_item pattern[], const struct rte_flow_action actions[],
	      struct rte_flow_error *error)
{
	struct mx_rule rule;
	struct mx_rss rss;

	return translate(mx_port_of(dev), attr, pattern, actions, true, &rule, &rss, error);
}

/* Whether the rule has a say in which addresses the port borrows from the kernel's interface. */
static bool
affects_filters(const struct mx_port *port, const struct mx_rule *rule)
{
	const struct mx_steering_ops *ops = port->family->steering;

	return ops->borrows && ops->rank(port, &rule->match) != MX_RANK_NORMAL;
}

static struct rte_flow *
flow_create(struct rte_eth_dev *dev, const struct rte_flow_attr *attr,
	    const struct rte_flow_item pattern[], const struct rte_flow_action actions[],
	    struct rte_flow_error *error)
{
	struct mx_port *port = mx_port_of(dev);
	struct rte_flow *flow = NULL;
	struct mx_rule rule;
	struct mx_rss rss;
	int ret;

	if (translate(port, attr, pattern, actions, false, &rule, &rss, error) < 0)
		return NULL;
	pthread_mutex_lock(&port->adapter->lock);
	mx_rules_settle(port);
	ret = mx_rule_add(port, &rule, &rss, &flow);
	if (ret == 0 && affects_filters(port, &rule)) {
		ret = mx_filters_follow(port);
		if (ret < 0)
			mx_rule_retire(port, flow);
	}
	if (ret < 0)
		mx_rules_settle(port);
	pthread_mutex_unlock(&port->adapter->lock);
	if (ret == 0)
		return flow;
	fail(error, -ret, "the rule could not be put in force; the log says why");
	return NULL;
}

/* Removes the rules from first up to end, which stays: all of them, or none. */
static int
remove_range(struct mx_port *port, struct rte_flow *first, const struct rte_flow *end,
	     struct rte_flow_error *error)
{
	struct rte_flow *flow, *next;
	bool filters_change = false;
	int ret = 0;

	pthread_mutex_lock(&port->adapter->lock);
	for (flow = first; ret == 0 && flow != end; flow = LIST_NEXT(flow, link)) {
		ret = mx_rule_withdraw(port, flow);
		filters_change |= affects_filters(port, &flow->rule);
	}
	if (ret == 0 && filters_change)
		ret = mx_filters_follow(port);
	for (flow = first; ret == 0 && flow != end; flow = next) {
		next = LIST_NEXT(flow, link);
		mx_rule_retire(port, flow);
	}
	if (ret < 0)
		mx_rules_restore(port);
	else
		mx_rules_settle(port);
	pthread_mutex_unlock(&port->adapter->lock);
	return ret < 0 ? fail(error, -ret, "the adapter refuses to give up a rule; try again") : 0;
}

static int
flow_destroy(struct rte_eth_dev *dev, struct rte_flow *flow, struct rte_flow_error *error)
{
	struct mx_port *port = mx_port_of(dev);
	const struct rte_flow *known;

	LIST_FOREACH(known, &port->steering.flows, link)
		if (known == flow)
			return remove_range(port, flow, LIST_NEXT(flow, link), error);
	return rte_flow_error_set(error, ENOENT, RTE_FLOW_ERROR_TYPE_HANDLE, flow,
				  "the port has no such rule");
}

static int
flow_flush(struct rte_eth_dev *dev, struct rte_flow_error *error)
{
	struct mx_port *port = mx_port_of(dev);

	return remove_range(port, LIST_FIRST(&port->steering.flows), NULL, error);
}

static int
flow_isolate(struct rte_eth_dev *dev, int set, struct rte_flow_error *error)
{
	const int ret = mx_filters_isolate(dev, set != 0);

	return ret < 0 ? fail(error, -ret, "the port's filters could not change; the log says why")
		       : 0;
}

int
mx_flow_ops(struct rte_eth_dev *dev __rte_unused, const struct rte_flow_ops **ops)
{
	static const struct rte_flow_ops flow_ops = {
		.validate = flow_validate,
		.create = flow_create,
		.destroy = flow_destroy,
		.flush = flow_flush,
		.isolate = flow_isolate,
	};

	*ops = &flow_ops;
	return 0;
}
