/* SPDX-License-Identifier: BSD-3-Clause */

/* Decides whether a rule's entries go into the kernel's tables or the driver's own. */

#include <errno.h>
#include <stdlib.h>

#include "steering.h"

/* The broadest class goes first, so that the frames of the others keep their hashes till last. */
static int
leave_the_root(struct mx_steering *steering, struct mx5_flow *flow)
{
	int ret = 0;

	for (unsigned int i = MX_HASH_CLASSES; ret == 0 && i-- > 0;)
		if (flow->in_root[i].matcher != NULL)
			ret = mx5_root_remove(steering, &flow->in_root[i]);
	return ret;
}

static int
remove_entries(struct mx_steering *steering, struct mx5_flow *flow)
{
	int ret = 0;

	for (unsigned int i = MX_HASH_CLASSES; ret == 0 && i-- > 0;)
		if (flow->in_table[i] != NULL)
			ret = mx5_entry_remove(steering, flow, i);
	return ret;
}

static int
leave_catch_all(struct mx_steering *steering, struct mx5_flow *filter)
{
	struct mx5_port *port = mx5_port(steering->port);
	const int ret = port->catch_all_users == 1 ? remove_entries(steering, port->catch_all) : 0;

	if (ret < 0)
		return ret;
	filter->uses_catch_all = false;
	if (--port->catch_all_users == 0) {
		free(port->catch_all);
		port->catch_all = NULL;
	}
	return 0;
}

static int
leave_the_table(struct mx_steering *steering, struct mx5_flow *flow)
{
	const int ret = flow->gate.matcher != NULL ? mx5_root_remove(steering, &flow->gate) : 0;

	if (ret < 0)
		return ret;
	return flow->uses_catch_all ? leave_catch_all(steering, flow)
				    : remove_entries(steering, flow);
}

/*
 * A frame that has come through a gate, and that no flow rule takes, belongs to a filter. All
 * filters lead to one target, so in the table a single rule for all frames stands for them.
 */
static int
join_catch_all(struct mx_steering *steering, struct mx5_flow *filter)
{
	struct mx5_port *port = mx5_port(steering->port);

	if (port->catch_all == NULL) {
		port->catch_all = calloc(1, sizeof(*port->catch_all));
		if (port->catch_all == NULL)
			return MX_FAIL(ENOMEM, "out of memory");
		port->catch_all->base.rule.priority = MX_PRIORITY_FILTER;
		port->catch_all->base.target = filter->base.target;
		port->catch_all->base.split = filter->base.split;
	}
	port->catch_all_users += !filter->uses_catch_all;
	filter->uses_catch_all = true;
	return 0;
}

static int
add_entries(struct mx_steering *steering, struct mx5_flow *flow, bool in_root)
{
	int ret = 0;

	for (unsigned int i = 0; ret == 0 && i < MX_RECIPES; i++) {
		struct mx5_recipe *recipe = (struct mx5_recipe *)flow->base.recipes[i];

		if (recipe != NULL)
			ret = in_root ? mx5_recipe_for_root(steering, recipe,
							    mx5_needs_an_offset(&flow->base))
				      : mx5_recipe_for_tables(steering, recipe);
	}
	/*
	 * Linux keeps all multicast entries in one table, whatever their priority, and gives each
	 * new mask the first free place. ASSUMED: the earlier place wins, so the narrowest class
	 * goes first.
	 */
	MX_CLASS_FOREACH(class, flow->base.split.classes) {
		if (ret == 0)
			ret = mx5_tir_create(steering, flow->base.target, class);
		if (ret == 0)
			ret = in_root ? mx5_root_add(steering, flow, class)
				      : mx5_entry_add(steering, flow, class);
	}
	return ret;
}

static int
flow_create(struct mx_steering *steering, struct rte_flow *base)
{
	struct mx5_flow *flow = (struct mx5_flow *)base;
	const struct mx_rule *rule = &base->rule;
	/* A rule that asks for more than the kernel's entries can do gets a gate too. */
	const bool in_root = rule->group == 0 && !base->gated && mx5_root_can(steering, base);
	struct mx5_flow *holder = flow; /* of the entries */
	int ret = 0;

	if (rule->next_group != 0 && flow->next == NULL)
		ret = mx5_table_get(steering, rule->egress, rule->next_group, &flow->next);
	if (mx_is_filter(rule) && !in_root) {
		ret = join_catch_all(steering, flow);
		holder = mx5_port(steering->port)->catch_all;
	}
	if (ret == 0)
		ret = add_entries(steering, holder, in_root);
	if (ret < 0 || rule->group != 0)
		return ret;
	if (in_root)
		return leave_the_table(steering, flow);
	ret = mx5_root_add_gate(
		steering, flow,
		holder->in_table[rte_bsf32(base->split.classes)]->span->matcher->table);
	return ret < 0 ? ret : leave_the_root(steering, flow);
}

static int
flow_withdraw(struct mx_steering *steering, struct rte_flow *base)
{
	struct mx5_flow *flow = (struct mx5_flow *)base;
	int ret = leave_the_root(steering, flow);

	if (ret == 0)
		ret = leave_the_table(steering, flow);
	if (ret == 0 && flow->next != NULL) {
		mx5_table_put(steering, flow->next);
		flow->next = NULL;
	}
	return ret;
}

/* Follows Linux's raw_fs_is_multicast(), which tests an IPv4 mask as if it were an address. */
static enum mx_rank
rank(const struct mx_steering *steering __rte_unused, const struct mx_match *match)
{
	if (rte_is_multicast_ether_addr(&match->value.outer.dst_mac) ||
	    (match->value.outer.dst_ip[MX_IPV4_AT] >> 4 == 0xe &&
	     match->mask.outer.dst_ip[MX_IPV4_AT] >> 4 == 0xe))
		return MX_RANK_GROUP;
	return MX_RANK_NORMAL;
}

const struct mx_steering_ops mx5_steering_ops = {
	.flow_size = sizeof(struct mx5_flow),
	.target_size = sizeof(struct mx5_target),
	.recipe_size = sizeof(struct mx5_recipe),
	.priorities = MX_ROOT_PRIORITIES,
	.root_room = 1 << 16, /* Linux's MLX5_FS_MAX_ENTRIES */
	.splits = true,
	.untagged = true,
	.rank = rank,
	.target_create = mx5_target_create,
	.target_destroy = mx5_target_destroy,
	.table_update = mx5_table_update,
	.hash_update = mx5_hash_update,
	.flow_create = flow_create,
	.flow_withdraw = flow_withdraw,
	.recipe_destroy = mx5_recipe_destroy,
	.bulk_create = mx5_bulk_create,
	.bulk_read = mx5_bulk_read,
	.vxlan_port_create = mx5_vxlan_port_create,
	.handle_kind = &mx5_devx_object,
};
