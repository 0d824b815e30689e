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

static int
translate(const struct mx_port *port, const struct rte_flow_attr *attr,
	  const struct rte_flow_item *pattern, const struct rte_flow_action *actions,
	  struct mx_rule *rule, struct mx_rss *rss, struct rte_flow_error *error)
{
	const struct mx_flow_scope scope = {port->family->steering, &port->limits,
					    port->data->nb_rx_queues};
	const int ret = mx_flow_parse(&scope, attr, pattern, actions, rule, rss, error);
	const char *why = ret == 0 ? mx_rule_conflict(port, rule, rss) : NULL;

	return why != NULL ? fail(error, EEXIST, why) : ret;
}

static int
flow_validate(struct rte_eth_dev *dev, const struct rte_flow_attr *attr,
	      const struct rte_flow_item pattern[], const struct rte_flow_action actions[],
	      struct rte_flow_error *error)
{
	struct mx_rule rule;
	struct mx_rss rss;

	return translate(mx_port_of(dev), attr, pattern, actions, &rule, &rss, error);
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

	if (translate(port, attr, pattern, actions, &rule, &rss, error) < 0)
		return NULL;
	pthread_mutex_lock(&port->adapter->lock);
	ret = mx_rule_add(port, &rule, &rss, &flow);
	pthread_mutex_unlock(&port->adapter->lock);
	if (ret < 0)
		fail(error, -ret, "the rule could not be put in force; the log says why");
	return flow;
}

static int
flow_destroy(struct rte_eth_dev *dev, struct rte_flow *flow, struct rte_flow_error *error)
{
	if (flow != NULL && mx_flows_remove(mx_port_of(dev), flow))
		return 0;
	return rte_flow_error_set(error, ENOENT, RTE_FLOW_ERROR_TYPE_HANDLE, flow,
				  "the port has no such rule");
}

static int
flow_flush(struct rte_eth_dev *dev, struct rte_flow_error *error __rte_unused)
{
	mx_flows_remove(mx_port_of(dev), NULL);
	return 0;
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
