/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow_action.h"

#include <errno.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>

#include "flow_tables.h"
#include "methods.h"

static void
release_action(struct object *object)
{
	const struct flow_action *action = (const struct flow_action *)object;
	uint8_t in[HEADER_SIZE] = {0};

	if (action->id == 0)
		return;
	set(in, FLOW_OBJECT_ID, action->id);
	kernel_flow_command(object->nic,
			    action->action == ACTION_REWRITE ? DEALLOC_MODIFY_HEADER_CONTEXT
							     : DEALLOC_PACKET_REFORMAT_CONTEXT,
			    in, sizeof(in), NULL);
}

static struct object_class action_class = {
	.name = "flow action",
	.kind = KIND_FLOW_ACTION,
	.size = sizeof(struct flow_action),
	.first_number = 0x900000,
	.limit = 1 << 24,
	.release = release_action,
};

/* A decap has no mailbox. */
static int
create_action(struct request *request, uint16_t handle_id, unsigned int kind, uint8_t *in,
	      size_t length)
{
	const enum opcode opcode = kind == ACTION_REWRITE ? ALLOC_MODIFY_HEADER_CONTEXT
							  : ALLOC_PACKET_REFORMAT_CONTEXT;
	struct flow_action *action = object_create(request->context, &action_class);
	int ret = 0;

	if (action == NULL)
		return -ENOMEM;
	action->action = kind;
	if (in != NULL)
		ret = kernel_flow_command(action->base.nic, opcode, in, length, &action->id);
	if (ret < 0)
		object_destroy(&action->base);
	else
		attr_reply_handle(request, handle_id, action->base.handle);
	return ret;
}

int
action_create_rewrite(struct request *request)
{
	const struct buffer steps =
		attr_input(request, MLX5_IB_ATTR_CREATE_MODIFY_HEADER_ACTIONS_PRM);
	const uint64_t type = attr_number(request, MLX5_IB_ATTR_CREATE_MODIFY_HEADER_FT_TYPE);
	uint8_t in[HEADER_SIZE + MAX_REWRITE_STEPS * STEP_SIZE] = {0};

	if (!can_edit_frames(request->context->nic->config))
		return refuse(EOPNOTSUPP, "this adapter modifies no headers");
	if (steps.length == 0 || steps.length % STEP_SIZE != 0)
		return refuse(EINVAL, "header modifications of %zu bytes", steps.length);
	if (type > MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_TX || steps.length > sizeof(in) - HEADER_SIZE)
		return refuse(EOPNOTSUPP, "%zu header modifications for tables of type %" PRIu64,
			      steps.length / STEP_SIZE, type);
	set(in, REWRITE_TABLE_TYPE,
	    type == MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_RX ? TABLE_RX : TABLE_TX);
	set(in, REWRITE_STEP_COUNT, steps.length / STEP_SIZE);
	buffer_read(steps, in + HEADER_SIZE, steps.length);
	return create_action(request, MLX5_IB_ATTR_CREATE_MODIFY_HEADER_HANDLE, ACTION_REWRITE, in,
			     HEADER_SIZE + steps.length);
}

int
action_create_reformat(struct request *request)
{
	static const struct {
		uint64_t table;
		enum reformat_type type;
	} types[] = {
		[MLX5_IB_UAPI_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TUNNEL_TO_L2] =
			{MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_RX, 0},
		[MLX5_IB_UAPI_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TO_L2_TUNNEL] =
			{MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_TX, REFORMAT_L2_TO_L2_TUNNEL},
		[MLX5_IB_UAPI_FLOW_ACTION_PACKET_REFORMAT_TYPE_L3_TUNNEL_TO_L2] =
			{MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_RX, REFORMAT_L3_TUNNEL_TO_L2},
		[MLX5_IB_UAPI_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TO_L3_TUNNEL] =
			{MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_TX, REFORMAT_L2_TO_L3_TUNNEL},
	};
	const uint16_t handle_id = MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_HANDLE;
	const struct buffer header =
		attr_input(request, MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_DATA_BUF);
	const uint64_t type = attr_number(request, MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_TYPE);
	uint8_t in[REFORMAT_MAILBOX_SIZE + MAX_REFORMAT_SIZE] = {0};

	if (!can_edit_frames(request->context->nic->config) || type >= ARRAY_SIZE(types) ||
	    types[type].table != attr_number(request, MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_FT_TYPE))
		return refuse(EOPNOTSUPP, "a reformat of type %" PRIu64 " for these tables", type);
	if (type == MLX5_IB_UAPI_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TUNNEL_TO_L2)
		return create_action(request, handle_id, ACTION_DECAP, NULL, 0);
	if (header.length > MAX_REFORMAT_SIZE)
		return refuse(EINVAL, "a reformat with a header of %zu bytes", header.length);
	set(in, REFORMAT_TYPE, types[type].type);
	set(in, REFORMAT_SIZE, header.length);
	buffer_read(header, in + REFORMAT_DATA_START, header.length);
	return create_action(request, handle_id, ACTION_REFORMAT, in, sizeof(in));
}
