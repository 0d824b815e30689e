/* SPDX-License-Identifier: BSD-3-Clause */

/* Adds and removes the application's flow rules, together with the filters and gates they need. */

#include <errno.h>

#include "rules.h"

/* Whether the rule has a say in which addresses the port borrows from the kernel's interface. */
static bool
affects_filters(const struct mx_steering *steering, const struct rte_flow *flow)
{
	return steering->ops->borrows && mx_rule_is_misranked(steering, &flow->rule);
}

static enum mx_list
list_for(const struct mx_steering *steering, const struct mx_rule *rule)
{
	if (rule->group != 0)
		return MX_LIST_GROUPS;
	return mx_rule_is_misranked(steering, rule) ? MX_LIST_MISRANKED : MX_LIST_ROOT;
}

/* ESXi takes only whole VLAN ids, so it cannot follow a rule that masks one. */
static int
tell_host(const struct mx_port *port, const struct mx_rule *rule)
{
	if (rule->egress || (rule->match.mask.outer.tci & MX_VLAN_ID_MASK) != MX_VLAN_ID_MASK)
		return 0;
	return mx_esxi_admit_vlan(&port->adapter->esxi, port->ifindex,
				  rte_be_to_cpu_16(rule->match.value.outer.tci & MX_VLAN_ID_MASK));
}

/* Gives a new rule its target, recipes and counter. */
static int
equip(struct mx_steering *steering, struct rte_flow *flow, const struct mx_request *request)
{
	int ret = 0;

	flow->target = mx_target_get(steering, &request->rss);
	if (flow->target == NULL)
		return MX_FAIL(ENOMEM, "out of memory");
	for (unsigned int i = 0; i < MX_RECIPES; i++) {
		if (request->steps[i].kind == 0)
			continue;
		flow->recipes[i] = mx_recipe_get(steering, &request->steps[i]);
		if (flow->recipes[i] == NULL)
			return MX_FAIL(ENOMEM, "out of memory");
	}
	flow->counter = request->shared_counter;
	if (flow->counter != NULL)
		flow->counter->users++;
	else if (request->counts)
		ret = mx_counter_get(steering, &flow->counter);
	if (ret == 0 && request->timeout != 0)
		mx_counter_start_aging(steering, flow->counter, request->timeout,
				       request->age_context != NULL ? request->age_context : flow);
	return ret;
}

/* A started port has the kernel's answer. A stopped one must not take more than a start can add. */
static int
take_room(struct mx_steering *steering, struct rte_flow *flow)
{
	const uint32_t room = steering->ops->root_room;

	flow->tally = &steering->root_parts[flow->rule.egress][flow->rule.priority];
	*flow->tally += __builtin_popcount(flow->split.classes);
	if (steering->active || *flow->tally <= room)
		return 0;
	return MX_FAIL(
		ENOSPC,
		"%s: the kernel's table for this priority holds %u entries; jump to a group, "
		"which holds more rules",
		steering->port->data->name, room);
}

/* Frees the retired rules. Once the root has no flow rule, the filters lose their gates. */
static void
tidy(struct mx_steering *steering)
{
	if (LIST_EMPTY(&steering->lists[MX_LIST_ROOT]) &&
	    LIST_EMPTY(&steering->lists[MX_LIST_MISRANKED]))
		steering->gates_lag |= mx_covers_clear(steering);
	mx_rules_settle(steering);
}

int
mx_flow_add(struct mx_steering *steering, const struct mx_request *request, struct rte_flow **added)
{
	const enum mx_list list = list_for(steering, &request->rule);
	struct rte_flow *flow;
	int ret;

	mx_rules_settle(steering);
	ret = tell_host(steering->port, &request->rule);
	if (ret < 0)
		return ret;
	ret = mx_rule_new(steering, &request->rule, list, mx_parts_count(request), &flow);
	if (ret < 0)
		return ret;
	flow->split = request->split;
	flow->seniority = request->seniority;
	flow->serial = ++steering->last_serial;
	mx_lookup_add(&steering->flow_index, &flow->node, mx_hash_address(flow));
	mx_parts_add(steering, flow, request);
	if (list == MX_LIST_ROOT && steering->ops->root_room != 0)
		ret = take_room(steering, flow);
	if (ret == 0)
		ret = equip(steering, flow, request);
	if (ret == 0 && list == MX_LIST_MISRANKED &&
	    (mx_covers_widen(steering, &flow->rule) || steering->gates_lag))
		ret = mx_rules_regate(steering);
	if (ret == 0)
		ret = mx_rule_enforce(steering, flow);
	if (ret == 0 && affects_filters(steering, flow))
		ret = mx_filters_follow(steering);
	if (ret == 0) {
		*added = flow;
		return 0;
	}
	mx_rule_retire(steering, flow);
	tidy(steering);
	return ret;
}

int
mx_flow_remove(struct mx_steering *steering, struct rte_flow *flow)
{
	int ret = mx_rule_withdraw(steering, flow);

	if (ret == 0 && affects_filters(steering, flow))
		ret = mx_filters_follow(steering);
	if (ret < 0) {
		mx_rules_restore(steering);
		return ret;
	}
	mx_rule_retire(steering, flow);
	tidy(steering);
	return 0;
}

/* The root goes first, so that no frame jumps to a group that is half empty. */
int
mx_flows_flush(struct mx_steering *steering)
{
	struct rte_flow *flow;
	int ret = 0;

	for (enum mx_list list = MX_LIST_FILTERS; list-- > 0;)
		LIST_FOREACH(flow, &steering->lists[list], link)
			ret = ret < 0 ? ret : mx_rule_withdraw(steering, flow);
	if (ret == 0 && steering->ops->borrows && !LIST_EMPTY(&steering->lists[MX_LIST_MISRANKED]))
		ret = mx_filters_follow(steering);
	if (ret < 0) {
		mx_rules_restore(steering);
		return ret;
	}
	for (enum mx_list list = 0; list < MX_LIST_FILTERS; list++)
		while ((flow = LIST_FIRST(&steering->lists[list])) != NULL)
			mx_rule_retire(steering, flow);
	tidy(steering);
	return 0;
}
