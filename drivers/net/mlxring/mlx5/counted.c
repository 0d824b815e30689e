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
	size_t action_count;
	struct mlx5dv_dr_action *actions[3];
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
mx5_counted_open(struct mx5_port *port)
{
	if (port->counted.is_tried)
		return port->counted.root != NULL;
	port->counted.is_tried = true;
	port->counted.domain =
		mlx5dv_dr_domain_create(port->base.adapter->context, MLX5DV_DR_DOMAIN_TYPE_NIC_RX);
	if (port->counted.domain != NULL)
		port->counted.root = mlx5dv_dr_table_create(port->counted.domain, 0);
	return port->counted.root != NULL;
}

void
mx5_counted_close(struct mx5_port *port)
{
	if (port->counted.root != NULL)
		mlx5dv_dr_table_destroy(port->counted.root);
	if (port->counted.domain != NULL)
		mlx5dv_dr_domain_destroy(port->counted.domain);
}

void *
mx5_counted_create(struct mlx5dv_dr_matcher *matcher, struct mlx5dv_flow_match_parameters *value,
		   const struct rte_flow *flow, struct mlx5dv_devx_obj *tir)
{
	struct counted_entry *entry = calloc(1, sizeof(*entry));
	struct mlx5dv_dr_action **end;
	int error;

	if (entry == NULL)
		return NULL;
	end = entry->actions;
	*end++ = mlx5dv_dr_action_create_flow_counter(flow->counter->bulk->handle,
						      mx_counter_offset(flow->counter));
	if (flow->rule.flow_tag != 0)
		*end++ = mlx5dv_dr_action_create_tag(flow->rule.flow_tag);
	*end++ = tir != NULL ? mlx5dv_dr_action_create_dest_devx_tir(tir)
			     : mlx5dv_dr_action_create_drop();
	entry->action_count = end - entry->actions;
	if (entry->actions[0] != NULL && entry->actions[1] != NULL && end[-1] != NULL)
		entry->rule =
			mlx5dv_dr_rule_create(matcher, value, entry->action_count, entry->actions);
	if (entry->rule != NULL)
		return entry;
	error = errno;
	destroy_entry(entry);
	errno = error;
	return NULL;
}
