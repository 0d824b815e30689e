/* SPDX-License-Identifier: BSD-3-Clause */

/* Linux's mlx5_ib: its uverbs methods, and where it sends the device's events. */

#include "family.h"

#include <rdma/mlx5-abi.h>
#include <rdma/mlx5_user_ioctl_cmds.h>

#include "methods.h"
#include "preload/uverbs/events.h"

static const struct method methods[] = {
	{MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_OTHER, devx_other},
	{MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_QUERY_EQN, devx_query_eqn},
	{MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_SUBSCRIBE_EVENT, subscription_create},
	{MLX5_IB_OBJECT_DEVX_ASYNC_EVENT_FD, MLX5_IB_METHOD_DEVX_ASYNC_EVENT_FD_ALLOC,
	 subscription_create_channel},
	{MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_CREATE, devx_create},
	{MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_MODIFY, devx_modify},
	{MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_QUERY, devx_query},
	{MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_ASYNC_QUERY, devx_query_async},
	{MLX5_IB_OBJECT_DEVX_ASYNC_CMD_FD, MLX5_IB_METHOD_DEVX_ASYNC_CMD_FD_ALLOC,
	 devx_create_reply_channel},
	{MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_DESTROY, uverbs_destroy},
	{MLX5_IB_OBJECT_DEVX_UMEM, MLX5_IB_METHOD_DEVX_UMEM_REG, devx_register_umem},
	{MLX5_IB_OBJECT_DEVX_UMEM, MLX5_IB_METHOD_DEVX_UMEM_DEREG, uverbs_destroy},
	{MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_ALLOC, uar_alloc},
	{MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_DESTROY, uar_destroy},
	{MLX5_IB_OBJECT_PP, MLX5_IB_METHOD_PP_OBJ_ALLOC, rate_alloc},
	{MLX5_IB_OBJECT_PP, MLX5_IB_METHOD_PP_OBJ_DESTROY, uverbs_destroy},
	{MLX5_IB_OBJECT_FLOW_MATCHER, MLX5_IB_METHOD_FLOW_MATCHER_CREATE, matcher_create},
	{MLX5_IB_OBJECT_FLOW_MATCHER, MLX5_IB_METHOD_FLOW_MATCHER_DESTROY, uverbs_destroy},
	{UVERBS_OBJECT_FLOW, MLX5_IB_METHOD_CREATE_FLOW, flow_create},
	{UVERBS_OBJECT_FLOW, MLX5_IB_METHOD_DESTROY_FLOW, uverbs_destroy},
	{UVERBS_OBJECT_FLOW_ACTION, MLX5_IB_METHOD_FLOW_ACTION_CREATE_MODIFY_HEADER,
	 action_create_rewrite},
	{UVERBS_OBJECT_FLOW_ACTION, MLX5_IB_METHOD_FLOW_ACTION_CREATE_PACKET_REFORMAT,
	 action_create_reformat},
	{UVERBS_OBJECT_FLOW_ACTION, UVERBS_METHOD_FLOW_ACTION_DESTROY, uverbs_destroy},
	{UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT, caps_query_context},
	{UVERBS_OBJECT_DEVICE, MLX5_IB_METHOD_QUERY_PORT, eswitch_query_port},
	{UVERBS_OBJECT_MR, UVERBS_METHOD_REG_DMABUF_MR, uverbs_reg_dmabuf_mr},
	{UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE, verbs_create_cq},
	{UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_DESTROY, verbs_destroy_cq},
	{UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_CREATE, verbs_create_srq},
	{UVERBS_OBJECT_WQ, UVERBS_METHOD_WQ_CREATE, verbs_create_wq},
	{UVERBS_OBJECT_QP, UVERBS_METHOD_QP_CREATE, verbs_create_qp},
	{0},
};

static const struct write_command commands[] = {
	{IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL, notifier_create_channel},
	{IB_USER_VERBS_CMD_MODIFY_QP, verbs_modify_qp},
	{IB_USER_VERBS_CMD_QUERY_QP, verbs_query_qp},
	{EXTENDED(IB_USER_VERBS_EX_CMD_MODIFY_WQ), verbs_modify_wq},
	{EXTENDED(IB_USER_VERBS_EX_CMD_CREATE_RWQ_IND_TBL), verbs_create_table},
	{EXTENDED(IB_USER_VERBS_EX_CMD_CREATE_FLOW), verbs_create_flow},
	{0},
};

static int
alloc_pd(struct verbs_command *command, uint32_t number)
{
	const struct mlx5_ib_alloc_pd_resp reply = {.pdn = number};

	buffer_write(command->provider_out, &reply, sizeof(reply));
	return 0;
}

static void
put_object(struct object *object)
{
	if (object->class == &uar_class)
		uar_unmap((struct uar *)object);
	subscriptions_end(object);
}

static void
pass_event_on(struct object *object, enum object_event event)
{
	struct object *verbs = object->composite;

	if (event != RAISED_ERROR || verbs == NULL)
		subscriptions_notify(object, event);
	else
		events_post(verbs, verbs->class->kind == KIND_WQ ? EVENT_WQ_FATAL : EVENT_QP_FATAL);
}

const struct ib_family mlx5_ib = {
	.methods = methods,
	.commands = commands,
	.get_context = caps_get_context,
	.query_device = caps_query_device,
	.alloc_pd = alloc_pd,
	.put_context = clock_close,
	.put_object = put_object,
	.event = pass_event_on,
};
