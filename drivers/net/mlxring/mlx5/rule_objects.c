/* SPDX-License-Identifier: BSD-3-Clause */

/* What entries name besides their destinations: recipes and counters. Also VXLAN ports. */

#include <errno.h>

#include "steering.h"

#define EDIT_WORDS 2

MX_OBJECT_KIND(, mx5_devx_object, mlx5dv_devx_obj_destroy, "an object of steering");
MX_OBJECT_KIND(static, action_kind, ibv_destroy_flow_action, "a flow action");
MX_OBJECT_KIND(static, counted_action_kind, mlx5dv_dr_action_destroy, "a flow action");

/* The firmware's number for each enum mx_word. */
/* clang-format off */
static const uint8_t edit_fields[MX_WORDS] = {
	[MX_WORD_SRC_MAC] = 0x02, 0x01,
	[MX_WORD_DST_MAC] = 0x05, 0x04,
	[MX_WORD_DSCP] = 0x06,
	[MX_WORD_TCP_SRC] = 0x08, [MX_WORD_TCP_DST] = 0x09,
	[MX_WORD_TTL] = 0x0a,
	[MX_WORD_UDP_SRC] = 0x0b, [MX_WORD_UDP_DST] = 0x0c,
	[MX_WORD_SRC_IPV6] = 0x10, 0x0f, 0x0e, 0x0d,
	[MX_WORD_DST_IPV6] = 0x14, 0x13, 0x12, 0x11,
	[MX_WORD_SRC_IPV4] = 0x15, [MX_WORD_DST_IPV4] = 0x16,
	[MX_WORD_VLAN_ID] = 0x17,
	[MX_WORD_HOP_LIMIT] = 0x47,
	[MX_WORD_REGISTER] = 0x58, 0x57, 0x56, 0x55, 0x54, 0x53,
};

static const struct {
	enum mlx5dv_flow_action_packet_reformat_type for_kernel;
	uint8_t for_firmware;
} reformats[MX_ABILITIES] = {
	[MX_CAN_REMOVE_L2_TUNNEL] = {MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TUNNEL_TO_L2, 0},
	[MX_CAN_REMOVE_L3_TUNNEL] = {MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L3_TUNNEL_TO_L2,
				     MX5_REMOVE_L3_TUNNEL},
	[MX_CAN_ADD_L2_TUNNEL] = {MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TO_L2_TUNNEL,
				  MX5_ADD_L2_TUNNEL},
	[MX_CAN_ADD_L3_TUNNEL] = {MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TO_L3_TUNNEL,
				  MX5_ADD_L3_TUNNEL},
};
/* clang-format on */

void
mx5_dispose(struct mx_steering *steering, struct mx5_object *object)
{
	mx_dispose(steering, &mx5_devx_object, object->handle);
	object->handle = NULL;
}

/* The firmware's form of an edit is as long as the driver's. */
static void
put_edits(rte_be32_t *to, const struct mx_steps *steps)
{
	static_assert(sizeof(struct mx_edit) == EDIT_WORDS * sizeof(*to), "so one size serves");

	for (size_t i = 0; i < steps->size / sizeof(struct mx_edit); i++, to += EDIT_WORDS) {
		const struct mx_edit *edit = &steps->edits[i];

		mx5_set(to, MX5_EDIT_OPERATION,
			edit->operation == MX_SET ? MX5_EDIT_SET : MX5_EDIT_ADD);
		mx5_set(to, MX5_EDIT_FIELD, edit_fields[edit->word]);
		mx5_set(to, MX5_EDIT_VALUE, edit->value);
		if (edit->operation == MX_SET) {
			mx5_set(to, MX5_EDIT_OFFSET, edit->offset);
			mx5_set(to, MX5_EDIT_WIDTH, edit->width);
		}
	}
}

static struct ibv_flow_action *
create_action(const struct mx_port *port, const struct mx_steps *steps, void *data)
{
	struct ibv_context *context = port->adapter->context;
	const enum mlx5dv_flow_table_type type =
		steps->egress ? MLX5DV_FLOW_TABLE_TYPE_NIC_TX : MLX5DV_FLOW_TABLE_TYPE_NIC_RX;

	if (steps->kind == MX_CAN_REWRITE)
		return mlx5dv_create_flow_action_modify_header(context, steps->size, data, type);
	return mlx5dv_create_flow_action_packet_reformat(context, steps->size, data,
							 reformats[steps->kind].for_kernel, type);
}

static struct mlx5dv_dr_action *
create_counted_action(struct mx_port *port, const struct mx_steps *steps, void *data)
{
	struct mlx5dv_dr_domain *domain = mx5_port(port)->counted[steps->egress].domain;
	const uint32_t flags = MLX5DV_DR_ACTION_FLAGS_ROOT_LEVEL;

	if (steps->kind == MX_CAN_REWRITE)
		return mlx5dv_dr_action_create_modify_header(domain, flags, steps->size, data);
	return mlx5dv_dr_action_create_packet_reformat(
		domain, flags, reformats[steps->kind].for_kernel, steps->size, data);
}

int
mx5_recipe_for_root(struct mx_steering *steering, struct mx5_recipe *recipe, bool is_counted)
{
	struct mx_steps *steps = &recipe->base.steps;
	void *data = steps->size > 0 ? steps->header : NULL, *made;
	uint64_t edits[MX_MAX_EDITS] = {0};

	if (is_counted ? recipe->counted_action != NULL : recipe->action != NULL)
		return 0;
	if (steps->kind == MX_CAN_REWRITE) {
		put_edits((rte_be32_t *)edits, steps);
		data = edits;
	}
	if (is_counted)
		made = recipe->counted_action = create_counted_action(steering->port, steps, data);
	else
		made = recipe->action = create_action(steering->port, steps, data);
	return made != NULL
		       ? 0
		       : mx_verbs_failed(steering->port->adapter->name, "create a flow action");
}

/* The removal of a tunnel that holds an Ethernet frame is only a bit in the entry. */
int
mx5_recipe_for_tables(struct mx_steering *steering, struct mx5_recipe *recipe)
{
	const struct mx_steps *steps = &recipe->base.steps;
	const bool rewrites = steps->kind == MX_CAN_REWRITE;
	const size_t size =
		mx5_byte_of(rewrites ? MX5_MODIFY_HEADER_EDITS : MX5_REFORMAT_HEADER) + steps->size;
	rte_be32_t in[MX5_TABLE_WORDS + MX_MAX_HEADER / sizeof(rte_be32_t)] = {0};

	if (recipe->context.handle != NULL || steps->kind == MX_CAN_REMOVE_L2_TUNNEL)
		return 0;
	if (rewrites) {
		mx5_set(in, MX5_OPCODE, MX5_ALLOC_MODIFY_HEADER);
		mx5_set(in, MX5_MODIFY_HEADER_TABLE_TYPE, steps->egress);
		mx5_set(in, MX5_MODIFY_HEADER_COUNT, steps->size / sizeof(struct mx_edit));
		put_edits(RTE_PTR_ADD(in, mx5_byte_of(MX5_MODIFY_HEADER_EDITS)), steps);
	} else {
		mx5_set(in, MX5_OPCODE, MX5_ALLOC_REFORMAT);
		mx5_set(in, MX5_REFORMAT_TYPE, reformats[steps->kind].for_firmware);
		mx5_set(in, MX5_REFORMAT_SIZE, steps->size);
		mx5_set_bytes(in, MX5_REFORMAT_HEADER, steps->header, steps->size);
	}
	return mx5_create_numbered(steering->port->adapter,
				   rewrites ? "allocate a rewrite" : "allocate a tunnel header", in,
				   RTE_ALIGN(size, sizeof(*in)), MX5_WIDE_NUMBER, &recipe->context);
}

void
mx5_recipe_destroy(struct mx_steering *steering, struct mx_recipe *base)
{
	struct mx5_recipe *recipe = (struct mx5_recipe *)base;

	mx_dispose(steering, &action_kind, recipe->action);
	mx_dispose(steering, &counted_action_kind, recipe->counted_action);
	mx5_dispose(steering, &recipe->context);
}

int
mx5_bulk_create(struct mx_steering *steering, struct mx_bulk *bulk)
{
	rte_be32_t in[MX5_SHORT_WORDS] = {0};
	struct mx5_object object = {0};
	int ret;

	mx5_set(in, MX5_OPCODE, MX5_ALLOC_FLOW_COUNTER);
	mx5_set(in, MX5_COUNTER_BULK, bulk->size / MX5_COUNTER_BULK_UNIT);
	ret = mx5_create_numbered(steering->port->adapter, "allocate flow counters", in, sizeof(in),
				  MX5_WIDE_NUMBER, &object);
	bulk->handle = object.handle;
	bulk->first_id = object.number;
	return ret;
}

int
mx5_bulk_read(struct mx_steering *steering, const struct mx_bulk *bulk, struct mx_counts counts[])
{
	rte_be32_t in[MX5_QUERY_FLOW_COUNTER_WORDS] = {0};
	struct {
		rte_be32_t header[MX5_SHORT_WORDS];
		struct {
			rte_be64_t packets, bytes;
		} counts[MX_MAX_BULK];
	} out;
	int ret;

	mx5_set(in, MX5_OPCODE, MX5_QUERY_FLOW_COUNTER);
	mx5_set(in, MX5_QUERY_FIRST_COUNTER, bulk->first_id);
	mx5_set(in, MX5_QUERY_COUNTERS, bulk->size > 1 ? bulk->size : 0);
	ret = mx5_query_object(steering->port->adapter, "read flow counters", bulk->handle, in,
			       sizeof(in), out.header,
			       sizeof(out.header) + bulk->size * sizeof(*out.counts));
	for (uint32_t i = 0; ret == 0 && i < bulk->size; i++)
		counts[i] = (struct mx_counts){rte_be_to_cpu_64(out.counts[i].packets),
					       rte_be_to_cpu_64(out.counts[i].bytes)};
	return ret;
}

int
mx5_vxlan_port_create(struct mx_steering *steering, struct mx_vxlan_port *port)
{
	rte_be32_t in[MX5_SHORT_WORDS] = {0};
	struct mx5_object object;
	int ret;

	mx5_set(in, MX5_OPCODE, MX5_ADD_VXLAN_PORT);
	mx5_set(in, MX5_VXLAN_PORT, port->number);
	ret = mx5_create(steering->port->adapter, "add a VXLAN port", in, sizeof(in), &object);
	port->handle = object.handle;
	return ret;
}
