/* SPDX-License-Identifier: BSD-3-Clause */

/* The entries that the kernel keeps for a port, in the tables where every frame starts. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "steering.h"

/*
 * Linux has 16 levels of priority, and the lowest wins. Each rte_flow priority takes three: for
 * entries that name a protocol, only an IP version, or neither. The filters come last.
 */
#define LEVELS_PER_PRIORITY 3
#define LAST_LEVEL 15

/* What tells matchers apart, besides their masks. */
#define IS_EGRESS RTE_BIT32(8)
#define IS_GATE RTE_BIT32(9)
#define IS_COUNTED RTE_BIT32(10) /* see counted.c */

static_assert(offsetof(struct mx5_parameters, fields) ==
		      offsetof(struct mlx5dv_flow_match_parameters, match_buf),
	      "the fields follow the size");

MX_OBJECT_KIND(static, matcher_kind, mlx5dv_destroy_flow_matcher, "a flow matcher");

struct mx5_root_matcher {
	struct mx_node node;
	unsigned int users;
	uint32_t key; /* the level, and the bits above */
	void *handle;
	struct mx5_parameters mask;
};

static int
create_matcher(struct mx_steering *steering, struct mx5_root_matcher *matcher)
{
	const struct mx_adapter *adapter = steering->port->adapter;
	const bool egress = (matcher->key & IS_EGRESS) != 0;
	unsigned int sections = mx5_sections(&matcher->mask.fields);
	struct mlx5dv_flow_matcher_attr attr = {
		.type = IBV_FLOW_ATTR_NORMAL,
		.flags = egress ? IBV_FLOW_ATTR_FLAGS_EGRESS : 0,
		.priority = matcher->key % IS_EGRESS,
		.match_mask = (struct mlx5dv_flow_match_parameters *)&matcher->mask,
	};

	/*
	 * For a moment, a rule that gets or loses its gate has entries of both kinds. Linux would
	 * merge two with one mask, and deliver frames twice, so a gate names one section more.
	 * ASSUMED: a section whose mask is 0 takes every frame.
	 */
	if ((matcher->key & IS_GATE) != 0 &&
	    sections + 1 < RTE_BIT32(sizeof(matcher->mask.fields) / MX5_SECTION_SIZE))
		sections |= sections + 1;
	attr.match_criteria_enable = sections;
	matcher->mask.size =
		RTE_MAX(rte_fls_u32(sections), (uint32_t)MX5_BASIC_SECTIONS) * MX5_SECTION_SIZE;
	if ((matcher->key & IS_COUNTED) != 0)
		matcher->handle =
			mlx5dv_dr_matcher_create(mx5_port(steering->port)->counted[egress].root,
						 attr.priority, sections, attr.match_mask);
	else
		matcher->handle = mlx5dv_create_flow_matcher(adapter->context, &attr);
	return matcher->handle == NULL ? mx_verbs_failed(adapter->name, "create a flow matcher")
				       : 0;
}

static int
get_matcher(struct mx_steering *steering, uint32_t key, const struct mx_match_fields *mask,
	    struct mx5_root_matcher **found)
{
	struct mx_lookup *index = &mx5_port(steering->port)->root_matchers;
	const uint32_t hash = mx_fields_hash(mx_hash_step(0, key), mask);
	struct mx5_root_matcher *matcher;
	int ret;

	MX_LOOKUP_FOREACH(matcher, index, hash)
		if (matcher->key == key && memcmp(&matcher->mask.fields, mask, sizeof(*mask)) == 0)
			break;
	if (matcher == NULL) {
		matcher = malloc(sizeof(*matcher));
		if (matcher == NULL)
			return MX_FAIL(ENOMEM, "out of memory");
		*matcher = (struct mx5_root_matcher){.key = key, .mask.fields = *mask};
		ret = create_matcher(steering, matcher);
		if (ret < 0) {
			free(matcher);
			return ret;
		}
		mx_lookup_add(index, &matcher->node, hash);
	}
	matcher->users++;
	*found = matcher;
	return 0;
}

int
mx5_root_remove(struct mx_steering *steering, struct mx5_root_entry *entry)
{
	struct mx5_root_matcher *matcher = entry->matcher;
	const bool is_counted = (matcher->key & IS_COUNTED) != 0;
	const int ret = mx_remove(steering, is_counted ? &mx5_counted_entry : &mx_verbs_flow,
				  entry->handle);

	if (ret < 0)
		return ret;
	*entry = (struct mx5_root_entry){0};
	if (--matcher->users == 0) {
		mx_dispose(steering, is_counted ? &mx5_counted_matcher : &matcher_kind,
			   matcher->handle);
		mx_lookup_remove(&mx5_port(steering->port)->root_matchers, &matcher->node);
		free(matcher);
	}
	return 0;
}

/* Takes the result of creating an entry that has its matcher, or NULL and errno. */
static int
keep_entry(struct mx_steering *steering, struct mx5_root_entry *entry, void *handle)
{
	int ret;

	entry->handle = handle;
	if (handle != NULL)
		return 0;
	if (errno == ENOSPC)
		ret = MX_FAIL(ENOSPC,
			      "%s: the kernel's table for this priority is full; jump to a group, "
			      "which holds more rules",
			      steering->port->data->name);
	else
		ret = mx_verbs_failed(steering->port->adapter->name, "create a steering rule");
	mx5_root_remove(steering, entry);
	return ret;
}

static struct mlx5dv_flow_match_parameters *
value_for(const struct mx5_root_entry *entry, struct mx5_part *part)
{
	part->value.size = entry->matcher->mask.size;
	return (struct mlx5dv_flow_match_parameters *)&part->value;
}

static uint32_t
key_of(const struct mx_rule *rule)
{
	return RTE_MIN(rule->priority, (uint32_t)MX_ROOT_PRIORITIES) * LEVELS_PER_PRIORITY |
	       (rule->egress ? IS_EGRESS : 0);
}

/* The plain calls can name only the first counter of a bulk. */
bool
mx5_needs_an_offset(const struct rte_flow *flow)
{
	return flow->counter != NULL && mx_counter_offset(flow->counter) != 0;
}

bool
mx5_root_can(struct mx_steering *steering, const struct rte_flow *flow)
{
	const struct mx_rule *rule = &flow->rule;

	if (rule->pops_vlan || rule->pushed_type != 0)
		return false;
	/* The calls of counted.c cannot lead to a table that they have not made. */
	return !mx5_needs_an_offset(flow) ||
	       (rule->next_group == 0 && mx5_counted_open(mx5_port(steering->port), rule->egress));
}

static struct mlx5dv_flow_action_attr
devx_action(enum mlx5dv_flow_action_type type, struct mlx5dv_devx_obj *object)
{
	return (struct mlx5dv_flow_action_attr){.type = type, .obj = object};
}

static struct ibv_flow *
create_plain(struct mlx5dv_flow_matcher *matcher, struct mlx5dv_flow_match_parameters *value,
	     const struct rte_flow *flow, struct mlx5dv_devx_obj *to)
{
	struct mlx5dv_flow_action_attr actions[3 + MX_RECIPES], *end = actions;

	if (!flow->rule.sends)
		*end++ = devx_action(
			to != NULL ? MLX5DV_FLOW_ACTION_DEST_DEVX : MLX5DV_FLOW_ACTION_DROP, to);
	if (flow->rule.flow_tag != 0)
		*end++ = (struct mlx5dv_flow_action_attr){.type = MLX5DV_FLOW_ACTION_TAG,
							  .tag_value = flow->rule.flow_tag};
	if (flow->counter != NULL)
		*end++ = devx_action(MLX5DV_FLOW_ACTION_COUNTERS_DEVX, flow->counter->bulk->handle);
	for (unsigned int i = 0; i < MX_RECIPES; i++)
		if (flow->recipes[i] != NULL)
			*end++ = (struct mlx5dv_flow_action_attr){
				.type = MLX5DV_FLOW_ACTION_IBV_FLOW_ACTION,
				.action = ((struct mx5_recipe *)flow->recipes[i])->action};
	return mlx5dv_create_flow(matcher, value, end - actions, actions);
}

/*
 * A promiscuous filter ranks one level below the other filters, so that it does not take frames
 * that are addressed to another port. One level is enough, since every filter has an entry for
 * every hash class.
 */
int
mx5_root_add(struct mx_steering *steering, struct mx5_flow *flow, unsigned int class)
{
	const struct rte_flow *base = &flow->base;
	struct mlx5dv_devx_obj *to =
		flow->next != NULL ? flow->next->door.handle : mx5_tir_of(flow, class)->handle;
	struct mx5_root_entry *entry = &flow->in_root[class];
	const bool is_counted = mx5_needs_an_offset(base);
	struct mlx5dv_flow_match_parameters *value;
	struct mx5_part part;
	uint32_t key;
	int ret;

	if (entry->handle != NULL)
		return 0;
	mx5_encode(base, class, &part);
	key = key_of(&base->rule) + part.breadth + (base->rule.priority == MX_PRIORITY_PROMISCUOUS);
	ret = get_matcher(steering, key | (is_counted ? IS_COUNTED : 0), &part.mask.fields,
			  &entry->matcher);
	if (ret < 0)
		return ret;
	value = value_for(entry, &part);
	return keep_entry(steering, entry,
			  is_counted ? mx5_counted_create(entry->matcher->handle, value, base, to)
				     : create_plain(entry->matcher->handle, value, base, to));
}

/* One gate serves all classes, so it must beat, or lose to, each class of another port's filter. */
int
mx5_root_add_gate(struct mx_steering *steering, struct mx5_flow *flow,
		  const struct mx5_table *table)
{
	const struct mx_rule *rule = &flow->base.rule;
	struct mlx5dv_flow_action_attr jump =
		devx_action(MLX5DV_FLOW_ACTION_DEST_DEVX, table->door.handle);
	const uint32_t key = rule->priority == MX_PRIORITY_PROMISCUOUS ? LAST_LEVEL : key_of(rule);
	struct mx5_root_entry *gate = &flow->gate;
	struct mx5_part part;
	int ret;

	if (gate->handle != NULL)
		return 0;
	mx5_encode(&flow->base, MX_ANY_CLASS, &part);
	ret = get_matcher(steering, key | IS_GATE, &part.mask.fields, &gate->matcher);
	if (ret < 0)
		return ret;
	return keep_entry(
		steering, gate,
		mlx5dv_create_flow(gate->matcher->handle, value_for(gate, &part), 1, &jump));
}
