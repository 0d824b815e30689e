/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Root entries that count with any counter of a bulk. The kernel takes a counter's offset, but
 * libmlx5 passes one on only from its "direct rules" calls. In the root those make the same kernel
 * entries as the plain calls, and use no software steering.
 */

#include <errno.h>
#include <stdlib.h>

#include "steering.h"

struct counted_entry {
	struct mlx5dv_dr_rule *rule;
	size_t action_count; /* of those that the entry owns; its recipes' actions follow */
	struct mlx5dv_dr_action *actions[3 + MX_RECIPES];
};

static int
destroy_entry(void *handle)
{
	struct counted_entry *entry = handle;
	const int error = entry->rule != NULL ? mlx5dv_dr_rule_destroy(entry->rule) : 0;

	if (error != 0)
		return error;
	for (size_t i = 0; i < entry->action_count; i++)
		if (entry->actions[i] != NULL)
			mlx5dv_dr_action_destroy(entry->actions[i]);
	free(entry);
	return 0;
}

const struct mx_object_kind mx5_counted_entry = {destroy_entry, "a steering rule"};
MX_OBJECT_KIND(, mx5_counted_matcher, mlx5dv_dr_matcher_destroy, "a flow matcher");

/* Opening a domain also prepares software steering, which can fail, and then gates have to do. */
bool
mx5_counted_open(struct mx5_port *port, bool egress)
{
	struct mx5_counted *counted = &port->counted[egress];

	if (counted->is_tried)
		return counted->root != NULL;
	counted->is_tried = true;
	counted->domain = mlx5dv_dr_domain_create(port->base.adapter->context,
						  egress ? MLX5DV_DR_DOMAIN_TYPE_NIC_TX
							 : MLX5DV_DR_DOMAIN_TYPE_NIC_RX);
	if (counted->domain != NULL)
		counted->root = mlx5dv_dr_table_create(counted->domain, 0);
	return counted->root != NULL;
}

void
mx5_counted_close(struct mx5_port *port)
{
	for (size_t i = 0; i < RTE_DIM(port->counted); i++) {
		if (port->counted[i].root != NULL)
			mlx5dv_dr_table_destroy(port->counted[i].root);
		if (port->counted[i].domain != NULL)
			mlx5dv_dr_domain_destroy(port->counted[i].domain);
	}
}

static bool
create_actions(struct counted_entry *entry, const struct rte_flow *flow,
	       struct mlx5dv_devx_obj *tir)
{
	struct mlx5dv_dr_action **end = entry->actions;

	*end++ = mlx5dv_dr_action_create_flow_counter(flow->counter->bulk->handle,
						      mx_counter_offset(flow->counter));
	if (flow->rule.flow_tag != 0)
		*end++ = mlx5dv_dr_action_create_tag(flow->rule.flow_tag);
	if (!flow->rule.sends)
		*end++ = tir != NULL ? mlx5dv_dr_action_create_dest_devx_tir(tir)
				     : mlx5dv_dr_action_create_drop();
	entry->action_count = end - entry->actions;
	while (end > entry->actions)
		if (*--end == NULL)
			return false;
	return true;
}

void *
mx5_counted_create(struct mlx5dv_dr_matcher *matcher, struct mlx5dv_flow_match_parameters *value,
		   const struct rte_flow *flow, struct mlx5dv_devx_obj *tir)
{
	struct counted_entry *entry = calloc(1, sizeof(*entry));
	int error;

	if (entry == NULL)
		return NULL;
	if (create_actions(entry, flow, tir)) {
		size_t count = entry->action_count;

		for (unsigned int i = 0; i < MX_RECIPES; i++)
			if (flow->recipes[i] != NULL)
				entry->actions[count++] =
					((struct mx5_recipe *)flow->recipes[i])->counted_action;
		entry->rule = mlx5dv_dr_rule_create(matcher, value, count, entry->actions);
	}
	if (entry->rule != NULL)
		return entry;
	error = errno;
	destroy_entry(entry);
	errno = error;
	return NULL;
}
