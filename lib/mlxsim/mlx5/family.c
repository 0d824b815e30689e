/* SPDX-License-Identifier: BSD-3-Clause */

/* The mlx5 family, as the rest of the model sees it. */

#include <rdma/mlx5-abi.h>

#include "clock.h"
#include "eswitch.h"
#include "kernel.h"

static const struct method methods[] = {
	{MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_OTHER, devx_other},
	{MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_QUERY_EQN, devx_query_eqn},
	{MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_SUBSCRIBE_EVENT, subscription_create},
	{MLX5_IB_OBJECT_DEVX_ASYNC_EVENT_FD, MLX5_IB_METHOD_DEVX_ASYNC_EVENT_FD_ALLOC,
	 subscription_create_channel},
	{MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_CREATE, devx_create},
	{MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_MODIFY, devx_modify},
	{MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_QUERY, devx_query},
	{MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_DESTROY, uverbs_destroy},
	{MLX5_IB_OBJECT_DEVX_UMEM, MLX5_IB_METHOD_DEVX_UMEM_REG, devx_register_umem},
	{MLX5_IB_OBJECT_DEVX_UMEM, MLX5_IB_METHOD_DEVX_UMEM_DEREG, uverbs_destroy},
	{MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_ALLOC, uar_alloc},
	{MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_DESTROY, uar_destroy},
	{MLX5_IB_OBJECT_FLOW_MATCHER, MLX5_IB_METHOD_FLOW_MATCHER_CREATE, matcher_create},
	{MLX5_IB_OBJECT_FLOW_MATCHER, MLX5_IB_METHOD_FLOW_MATCHER_DESTROY, uverbs_destroy},
	{UVERBS_OBJECT_FLOW, MLX5_IB_METHOD_CREATE_FLOW, flow_create},
	{UVERBS_OBJECT_FLOW, MLX5_IB_METHOD_DESTROY_FLOW, uverbs_destroy},
	{UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT, caps_query_context},
	{UVERBS_OBJECT_DEVICE, MLX5_IB_METHOD_QUERY_PORT, eswitch_query_port},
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
alloc_pd(struct command *command, uint32_t number)
{
	const struct mlx5_ib_alloc_pd_resp reply = {.pdn = number};

	buffer_write(command->provider_out, &reply, sizeof(reply));
	return 0;
}

static void
transmit(struct nic *nic)
{
	struct uar *uar;
	struct sq *sq;

	OBJECT_FOREACH(uar, nic, &uar_class)
		uar_collect(uar);
	OBJECT_FOREACH(sq, nic, &sq_class)
		sq_run(sq);
}

/* ASSUMED: an RQ on an RMP announces its last WQE as a QP on an SRQ does, however it came to ERR.
 */
static void
announce_last_wqe(struct rq *rq)
{
	if (rq->rmp == NULL || rq->base.drained || rq->queue.state != STATE_ERROR)
		return;
	rq->base.drained = true;
	subscriptions_notify(&rq->base, EVENT_LAST_WQE);
}

static void
complete(struct nic *nic)
{
	struct rmp *rmp;
	struct rq *rq;

	OBJECT_FOREACH(rmp, nic, &rmp_class)
		srq_complete(&rmp->srq);
	OBJECT_FOREACH(rq, nic, &rq_class) {
		rq_flush(rq);
		cq_flush(rq->queue.cq);
		announce_last_wqe(rq);
	}
	clock_advance(nic);
}

static bool
is_queue(const struct object *object, enum side side)
{
	return object->class == (side == SIDE_RX ? &rq_class : &sq_class);
}

static bool
is_ready(const struct object *queue)
{
	return ((const struct queue *)queue)->state == STATE_READY;
}

const struct family mlx5_family = {
	.methods = methods,
	.commands = commands,
	.get_context = caps_get_context,
	.query_device = caps_query_device,
	.alloc_pd = alloc_pd,
	.put_context = clock_close,
	.put_object = subscriptions_end,
	.transmit = transmit,
	.receive = flow_receive,
	.complete = complete,
	.is_queue = is_queue,
	.is_ready = is_ready,
	.fail_queue = queue_fail,
};
