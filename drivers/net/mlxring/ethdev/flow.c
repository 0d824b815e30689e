/* SPDX-License-Identifier: BSD-3-Clause */

/* The operations of rte_flow. ethdev runs one at a time. */

#include <errno.h>

#include <rte_flow_driver.h>

#include "ethdev.h"
#include "flow/parse.h"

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
translate(struct rte_eth_dev *dev, const struct rte_flow_attr *attr,
	  const struct rte_flow_item *pattern, const struct rte_flow_action *actions,
	  bool validates, struct mx_rule *rule, struct mx_rss *rss, struct rte_flow_error *error)
{
	const struct rte_eth_dev_data *data = dev->data;
	const struct mx_steering *steering = mx_steering_of(dev);
	const struct mx_port *port = steering->port;
	const struct mx_flow_scope scope = {
		steering->ops, &port->limits,
		validates && !data->dev_configured ? port->limits.rx_queues : data->nb_rx_queues};
	const int ret = mx_flow_parse(&scope, attr, pattern, actions, rule, rss, error);
	const char *why;

	if (ret < 0)
		return ret;
	why = MX_LOCKED(dev,
			mx_rule_conflict(steering, rule, rss, validates && !data->dev_started));
	return why != NULL ? fail(error, EEXIST, why) : 0;
}

static int
flow_validate(struct rte_eth_dev *dev, const struct rte_flow_attr *attr,
	      const struct rte_flow_item pattern[], const struct rte_flow_action actions[],
	      struct rte_flow_error *error)
{
	struct mx_rule rule;
	struct mx_rss rss;

	return translate(dev, attr, pattern, actions, true, &rule, &rss, error);
}

/*
 * While the port has flow rules, Rx must read each packet's flow tag. A rule can also have its own
 * RSS, so Rx sets the RSS flag whenever the CQE has a hash, and not by the port's RSS types. Both
 * cost a little, so they start with the first rule.
 */
static void
follow_flows(struct rte_eth_dev *dev, bool adding)
{
	struct mx_ethdev *eth = mx_ethdev_of(dev);
	const bool follow = adding || !LIST_EMPTY(&eth->steering.root.rules);

	if (follow == eth->rx.follows_flows)
		return;
	eth->rx.follows_flows = follow;
	for (uint16_t i = 0; i < dev->data->nb_rx_queues; i++) {
		struct mx_rxq *rxq = dev->data->rx_queues[i];

		if (rxq != NULL && rxq->running)
			mx_rxq_choose_path(rxq);
	}
}

static struct rte_flow *
flow_create(struct rte_eth_dev *dev, const struct rte_flow_attr *attr,
	    const struct rte_flow_item pattern[], const struct rte_flow_action actions[],
	    struct rte_flow_error *error)
{
	struct rte_flow *flow = NULL;
	struct mx_rule rule;
	struct mx_rss rss;
	int ret;

	if (translate(dev, attr, pattern, actions, false, &rule, &rss, error) < 0)
		return NULL;
	mx_lock(dev);
	follow_flows(dev, true);
	ret = mx_flow_add(mx_steering_of(dev), &rule, &rss, &flow);
	follow_flows(dev, false);
	mx_unlock(dev);
	if (ret == 0)
		return flow;
	fail(error, -ret, "the rule could not be put in force; the log says why");
	return NULL;
}

static int
remove_range(struct rte_eth_dev *dev, struct rte_flow *first, const struct rte_flow *end,
	     struct rte_flow_error *error)
{
	int ret;

	mx_lock(dev);
	ret = mx_flows_remove(mx_steering_of(dev), first, end);
	follow_flows(dev, false);
	mx_unlock(dev);
	return ret < 0 ? fail(error, -ret, "the adapter refuses to give up a rule; try again") : 0;
}

static int
flow_destroy(struct rte_eth_dev *dev, struct rte_flow *flow, struct rte_flow_error *error)
{
	const struct rte_flow *known;

	LIST_FOREACH(known, &mx_steering_of(dev)->root.rules, link)
		if (known == flow)
			return remove_range(dev, flow, LIST_NEXT(flow, link), error);
	return rte_flow_error_set(error, ENOENT, RTE_FLOW_ERROR_TYPE_HANDLE, flow,
				  "the port has no such rule");
}

static int
flow_flush(struct rte_eth_dev *dev, struct rte_flow_error *error)
{
	return remove_range(dev, LIST_FIRST(&mx_steering_of(dev)->root.rules), NULL, error);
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
