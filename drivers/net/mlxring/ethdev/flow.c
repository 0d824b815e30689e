/* SPDX-License-Identifier: BSD-3-Clause */

/* The operations of rte_flow. Each holds the adapter's lock, so any thread may call them. */

#include <errno.h>

#include <rte_alarm.h>
#include <rte_cycles.h>
#include <rte_flow_driver.h>

#include "ethdev.h"
#include "flow/dump.h"
#include "flow/parse.h"

#define AGE_PERIOD_US US_PER_S
#define AGE_RETRY_US 1000

static int
fail(struct rte_flow_error *error, int code, const char *message)
{
	return rte_flow_error_set(error, code, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL, message);
}

/* For the result of a call that has logged the cause of any failure. */
static int
report(struct rte_flow_error *error, int result, const char *message)
{
	return result < 0 ? fail(error, -result, message) : result;
}

static int
check_flow(struct rte_eth_dev *dev, const struct rte_flow *flow, struct rte_flow_error *error)
{
	if (mx_lookup_holds(&mx_steering_of(dev)->flow_index, flow))
		return 0;
	return rte_flow_error_set(error, ENOENT, RTE_FLOW_ERROR_TYPE_HANDLE, flow,
				  "the port has no such rule");
}

/*
 * A validation is more lenient on a port that does not run, as rte_flow allows. DPDK's bonding
 * driver validates its rule before it has configured the port, and again before it destroys the
 * rule that the port has kept over a stop.
 */
static int
translate(struct rte_eth_dev *dev, const struct rte_flow_attr *attr,
	  const struct rte_flow_item *pattern, const struct rte_flow_action *actions,
	  bool validates, struct mx_request *request, struct rte_flow_error *error)
{
	const struct rte_eth_dev_data *data = dev->data;
	const struct mx_steering *steering = mx_steering_of(dev);
	const struct mx_port *port = steering->port;
	const struct mx_flow_scope scope = {
		steering, &port->limits,
		validates && !data->dev_configured ? port->limits.rx_queues : data->nb_rx_queues,
		mx_tag_index};
	const int ret = mx_flow_parse(&scope, attr, pattern, actions, request, error);
	const char *why;

	if (ret < 0)
		return ret;
	why = mx_rule_conflict(steering, request, validates && !data->dev_started);
	return why != NULL ? fail(error, EEXIST, why) : 0;
}

static int
flow_validate(struct rte_eth_dev *dev, const struct rte_flow_attr *attr,
	      const struct rte_flow_item pattern[], const struct rte_flow_action actions[],
	      struct rte_flow_error *error)
{
	struct mx_request request;

	return MX_LOCKED(dev, translate(dev, attr, pattern, actions, true, &request, error));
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
	const bool follow = adding || eth->steering.flow_index.count > 0;

	if (follow == eth->rx.follows_flows)
		return;
	eth->rx.follows_flows = follow;
	for (uint16_t i = 0; i < dev->data->nb_rx_queues; i++) {
		struct mx_rxq *rxq = dev->data->rx_queues[i];

		if (rxq != NULL && rxq->running)
			mx_rxq_choose_path(rxq);
	}
}

/* The event comes once, and again only after the application has asked for the aged rules. */
static void
look_for_aged_rules(void *arg)
{
	struct rte_eth_dev *dev = arg;
	struct mx_ethdev *eth = mx_ethdev_of(dev);
	const struct mx_counter_pool *counters = &eth->steering.counters;
	uint64_t pause;
	bool tells;

	if (pthread_mutex_trylock(&eth->port.adapter->lock) != 0) {
		rte_eal_alarm_set(AGE_RETRY_US, look_for_aged_rules, dev);
		return;
	}
	tells = !eth->port.adapter->failed && mx_counters_age(&eth->steering) &&
		!eth->aging.has_told;
	eth->aging.has_told |= tells;
	pause = counters->round_start != 0 && !eth->port.adapter->failed ? AGE_RETRY_US
									 : AGE_PERIOD_US;
	eth->aging.is_watched = !LIST_EMPTY(&counters->aging) &&
				rte_eal_alarm_set(pause, look_for_aged_rules, dev) == 0;
	mx_unlock(dev);
	/* A callback may close the port, so this comes last. */
	if (tells)
		rte_eth_dev_callback_process(dev, RTE_ETH_EVENT_FLOW_AGED, NULL);
}

static int
watch_ages(struct rte_eth_dev *dev)
{
	struct mx_aging *aging = &mx_ethdev_of(dev)->aging;
	const int ret =
		aging->is_watched ? 0 : rte_eal_alarm_set(AGE_PERIOD_US, look_for_aged_rules, dev);

	aging->is_watched = ret == 0;
	return ret < 0 ? MX_FAIL(-ret, "%s: cannot set the alarm that ages rules", dev->data->name)
		       : 0;
}

void
mx_aging_close(struct rte_eth_dev *dev)
{
	rte_eal_alarm_cancel(look_for_aged_rules, dev);
}

static struct rte_flow *
add(struct rte_eth_dev *dev, const struct mx_request *request, struct rte_flow_error *error)
{
	struct rte_flow *flow = NULL;
	int ret = request->timeout != 0 ? watch_ages(dev) : 0;

	follow_flows(dev, true);
	if (ret == 0)
		ret = mx_flow_add(mx_steering_of(dev), request, &flow);
	follow_flows(dev, false);
	report(error, ret,
	       ret == -ENOSPC ? "the adapter has no room for the rule; destroy some others"
			      : "the rule could not be put in force; the log says why");
	return flow;
}

static struct rte_flow *
flow_create(struct rte_eth_dev *dev, const struct rte_flow_attr *attr,
	    const struct rte_flow_item pattern[], const struct rte_flow_action actions[],
	    struct rte_flow_error *error)
{
	struct mx_request request;

	return MX_LOCKED(dev, translate(dev, attr, pattern, actions, false, &request, error) == 0
				      ? add(dev, &request, error)
				      : NULL);
}

static int
removed(struct rte_eth_dev *dev, int result, struct rte_flow_error *error)
{
	follow_flows(dev, false);
	return report(error, result, "the adapter refuses to give up a rule; try again");
}

static int
flow_destroy(struct rte_eth_dev *dev, struct rte_flow *flow, struct rte_flow_error *error)
{
	return MX_LOCKED(dev,
			 check_flow(dev, flow, error)
				 ?: removed(dev, mx_flow_remove(mx_steering_of(dev), flow), error));
}

static int
flow_flush(struct rte_eth_dev *dev, struct rte_flow_error *error)
{
	return MX_LOCKED(dev, removed(dev, mx_flows_flush(mx_steering_of(dev)), error));
}

static int
flow_isolate(struct rte_eth_dev *dev, int set, struct rte_flow_error *error)
{
	return report(error, mx_filters_isolate(dev, set != 0),
		      "the port's filters could not change; the log says why");
}

#define UNREADABLE "the counter could not be read; the log says why"

static int
query_count(struct rte_eth_dev *dev, struct mx_counter *counter,
	    struct rte_flow_query_count *answer, struct rte_flow_error *error)
{
	struct mx_counts counts;
	int ret;

	if (answer == NULL)
		return fail(error, EINVAL, "the query has no place for its answer");
	ret = mx_counter_read(mx_steering_of(dev), counter, answer->reset, &counts);
	if (ret < 0)
		return fail(error, -ret, UNREADABLE);
	answer->hits_set = answer->bytes_set = 1;
	answer->hits = counts.packets;
	answer->bytes = counts.bytes;
	return 0;
}

static int
query_age(struct rte_eth_dev *dev, struct mx_counter *counter, struct rte_flow_query_age *answer,
	  struct rte_flow_error *error)
{
	struct rte_flow_query_count unused = {0};
	const int ret = query_count(dev, counter, answer != NULL ? &unused : NULL, error);

	if (ret == 0 && answer != NULL)
		*answer = (struct rte_flow_query_age){
			.aged = counter->is_aged,
			.sec_since_last_hit_valid = !counter->is_aged,
			.sec_since_last_hit =
				(rte_get_timer_cycles() - counter->last_hit) / rte_get_timer_hz()};
	return ret;
}

static int
query(struct rte_eth_dev *dev, struct mx_counter *counter, const struct rte_flow_action *action,
      void *answer, struct rte_flow_error *error)
{
	while (action != NULL && action->type == RTE_FLOW_ACTION_TYPE_VOID)
		action++;
	if (action != NULL && counter != NULL && action->type == RTE_FLOW_ACTION_TYPE_COUNT)
		return query_count(dev, counter, answer, error);
	if (action != NULL && counter != NULL && action->type == RTE_FLOW_ACTION_TYPE_AGE &&
	    counter->timeout != 0)
		return query_age(dev, counter, answer, error);
	return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ACTION, action,
				  "only a count or an age that the rule has can be queried");
}

static int
flow_query(struct rte_eth_dev *dev, struct rte_flow *flow, const struct rte_flow_action *action,
	   void *answer, struct rte_flow_error *error)
{
	return MX_LOCKED(dev, check_flow(dev, flow, error)
				      ?: query(dev, flow->counter, action, answer, error));
}

static int
list_aged(struct rte_eth_dev *dev, void **contexts, uint32_t room)
{
	const struct mx_counter_pool *pool = &mx_steering_of(dev)->counters;
	const struct mx_counter *counter = LIST_FIRST(&pool->aged);
	uint32_t count = 0;

	mx_ethdev_of(dev)->aging.has_told = false;
	for (; counter != NULL && count < room; counter = LIST_NEXT(counter, link))
		contexts[count++] = counter->context;
	return room == 0 ? pool->aged_count : count;
}

static int
get_aged_flows(struct rte_eth_dev *dev, void **contexts, uint32_t room,
	       struct rte_flow_error *error)
{
	if (room > 0 && contexts == NULL)
		return fail(error, EINVAL, "give an array for the contexts, or 0 as its size");
	return MX_LOCKED(dev, list_aged(dev, contexts, room));
}

static int
flow_dump(struct rte_eth_dev *dev, struct rte_flow *flow, FILE *file, struct rte_flow_error *error)
{
	if (file == NULL)
		return fail(error, EINVAL, "give a file to write to");
	return MX_LOCKED(dev,
			 (flow != NULL ? check_flow(dev, flow, error) : 0)
				 ?: report(error, mx_flow_dump(mx_steering_of(dev), flow, file),
					   "the dump is incomplete; the log says why"));
}

static struct rte_flow_action_handle *
handle_create(struct rte_eth_dev *dev, const struct rte_flow_indir_action_conf *conf,
	      const struct rte_flow_action *action, struct rte_flow_error *error)
{
	const struct mx_rule_limits *limits =
		&mx_port_of(dev)->limits.rules[conf != NULL && conf->egress];
	struct mx_counter *counter = NULL;

	if (action == NULL || action->type != RTE_FLOW_ACTION_TYPE_COUNT)
		rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ACTION, action,
				   "only count can be an indirect action");
	else if (!mx_can(limits, MX_CAN_COUNT) || (conf != NULL && conf->transfer))
		rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ACTION, action,
				   "the port has no flow counters for this direction");
	else
		report(error, MX_LOCKED(dev, mx_counter_share(mx_steering_of(dev), &counter)),
		       "no counter could be allocated; the log says why");
	return (struct rte_flow_action_handle *)counter;
}

static int
check_handle(struct rte_eth_dev *dev, const void *handle, struct rte_flow_error *error)
{
	if (mx_lookup_holds(&mx_steering_of(dev)->counters.shared, handle))
		return 0;
	return rte_flow_error_set(error, ENOENT, RTE_FLOW_ERROR_TYPE_HANDLE, handle,
				  "the port has no such indirect action");
}

static int
release(struct rte_eth_dev *dev, struct mx_counter *counter, struct rte_flow_error *error)
{
	if (counter->users > 1)
		return fail(error, EBUSY, "a rule still uses the action; destroy the rule first");
	mx_counter_unshare(mx_steering_of(dev), counter);
	return 0;
}

static int
handle_destroy(struct rte_eth_dev *dev, struct rte_flow_action_handle *handle,
	       struct rte_flow_error *error)
{
	return MX_LOCKED(dev, check_handle(dev, handle, error)
				      ?: release(dev, (struct mx_counter *)handle, error));
}

static int
handle_query(struct rte_eth_dev *dev, const struct rte_flow_action_handle *handle, void *answer,
	     struct rte_flow_error *error)
{
	struct mx_counter *counter = (struct mx_counter *)(uintptr_t)handle;

	return MX_LOCKED(dev, check_handle(dev, handle, error)
				      ?: query_count(dev, counter, answer, error));
}

int
mx_flow_ops(struct rte_eth_dev *dev __rte_unused, const struct rte_flow_ops **ops)
{
	static const struct rte_flow_ops flow_ops = {
		.validate = flow_validate,
		.create = flow_create,
		.destroy = flow_destroy,
		.flush = flow_flush,
		.query = flow_query,
		.isolate = flow_isolate,
		.dev_dump = flow_dump,
		.get_aged_flows = get_aged_flows,
		.action_handle_create = handle_create,
		.action_handle_destroy = handle_destroy,
		.action_handle_query = handle_query,
	};

	*ops = &flow_ops;
	return 0;
}
