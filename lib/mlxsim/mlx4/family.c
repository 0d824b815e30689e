/* SPDX-License-Identifier: BSD-3-Clause */

/* The mlx4 family, as the rest of the model sees it. */

#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/mlx4-abi.h>

#include "queues.h"
#include "uverbs/events.h"

static const struct method methods[] = {
	{UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE, mlx4_cq_create},
	{UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_DESTROY, mlx4_cq_destroy},
	{UVERBS_OBJECT_QP, UVERBS_METHOD_QP_CREATE, mlx4_qp_create},
	{UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_CREATE, mlx4_srq_create},
	{UVERBS_OBJECT_WQ, UVERBS_METHOD_WQ_CREATE, mlx4_wq_create},
	{0},
};

static const struct write_command commands[] = {
	{IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL, notifier_create_channel},
	{IB_USER_VERBS_CMD_MODIFY_QP, mlx4_qp_modify},
	{IB_USER_VERBS_CMD_QUERY_QP, mlx4_qp_query},
	{EXTENDED(IB_USER_VERBS_EX_CMD_MODIFY_WQ), mlx4_wq_modify},
	{EXTENDED(IB_USER_VERBS_EX_CMD_CREATE_RWQ_IND_TBL), mlx4_table_create},
	{EXTENDED(IB_USER_VERBS_EX_CMD_CREATE_FLOW), mlx4_flow_create},
	{0},
};

static int
get_context(struct command *command)
{
	const struct nic_config *config = command->context->nic->config;
	const struct mlx4_ib_alloc_ucontext_resp reply = {
		.dev_caps = config->cqe_size > CQE_SIZE ? MLX4_USER_DEV_CAP_LARGE_CQE : 0,
		.qp_tab_size = QP_NUMBERS,
		.bf_reg_size = config->trap_doorbells ? 0 : BLUEFLAME_SIZE,
		.bf_regs_per_page = 4096 / BLUEFLAME_SIZE,
		.cqe_size = config->cqe_size,
	};

	buffer_write(command->provider_out, &reply, sizeof(reply));
	return mlx4_uar_open(command->context);
}

static int
query_device(struct command *command)
{
	const uint64_t inner = command->context->nic->config->vxlan ? MLX4_IB_RX_HASH_INNER : 0;
	struct ib_uverbs_ex_query_device_resp *core = command->out.data;
	const struct mlx4_uverbs_ex_query_device_resp reply = {
		.response_length = sizeof(reply),
		.rss_caps.rx_hash_function = MLX4_IB_RX_HASH_FUNC_TOEPLITZ,
		.rss_caps.rx_hash_fields_mask = (2 * MLX4_IB_RX_HASH_DST_PORT_UDP - 1) | inner,
		.tso_caps = {MAX_LSO_PAYLOAD, 1 << IB_UVERBS_QPT_RAW_PACKET},
	};

	core->base.device_cap_flags =
		IB_UVERBS_DEVICE_MANAGED_FLOW_STEERING | IB_UVERBS_DEVICE_RAW_IP_CSUM;
	core->device_cap_flags_ex = core->base.device_cap_flags;
	core->base.max_qp = MAX_QPS;
	core->base.max_qp_wr = MAX_QP_WR;
	core->base.max_sge = MAX_SEGMENTS;
	core->base.max_cq = mlx4_cq_class.limit;
	core->base.max_cqe = MAX_CQES;
	core->base.max_srq = mlx4_srq_class.limit;
	core->base.max_srq_wr = MAX_SRQ_WR;
	core->base.max_srq_sge = MAX_SRQ_SEGMENTS;
	if (command->context->nic->config->keep_fcs)
		core->raw_packet_caps = IB_UVERBS_RAW_PACKET_CAP_SCATTER_FCS;
	core->max_wq_type_rq = MAX_WQS;
	core->rss_caps.supported_qpts = 1 << IB_UVERBS_QPT_RAW_PACKET;
	core->rss_caps.max_rwq_indirection_tables = mlx4_table_class.limit;
	core->rss_caps.max_rwq_indirection_table_size = 1 << LOG_MAX_TABLE_SIZE;
	buffer_write(command->provider_out, &reply, sizeof(reply));
	return 0;
}

static int
alloc_pd(struct command *command, uint32_t number)
{
	const struct mlx4_ib_alloc_pd_resp reply = {.pdn = number};

	buffer_write(command->provider_out, &reply, sizeof(reply));
	return 0;
}

static void
transmit(struct nic *nic)
{
	struct context *context;
	struct qp *qp;

	LIST_FOREACH(context, &sim.contexts, link)
		if (context->nic == nic && context->ready)
			mlx4_uar_collect(context);
	OBJECT_FOREACH(qp, nic, &mlx4_qp_class)
		mlx4_sq_run(qp);
}

/* ASSUMED: a raw QP on an SRQ announces its last WQE as others do, however it came to ERR. */
static void
announce_last_wqe(struct qp *qp)
{
	if (qp->shared == NULL || qp->base.drained || adapter_state(qp) != QP_ERROR)
		return;
	qp->base.drained = true;
	events_post(&qp->base, EVENT_QP_LAST_WQE_REACHED);
}

static void
complete(struct nic *nic)
{
	struct object *object;
	struct qp *qp;

	LIST_FOREACH(object, &nic->objects, link) {
		if (object->class == &mlx4_srq_class)
			srq_complete(&((struct shared_ring *)object)->srq);
		else if (object->class == &mlx4_qp_class || object->class == &mlx4_wq_class)
			mlx4_rq_flush((struct qp *)object);
		else if (object->class == &mlx4_cq_class && sim.config.stepped)
			mlx4_arm_watch((struct cq *)object);
	}
	OBJECT_FOREACH(qp, nic, &mlx4_qp_class)
		announce_last_wqe(qp);
}

/* Every QP has both rings, so its use decides: whether it has been given buffers, or can send. */
static bool
is_queue(const struct object *object, enum side side)
{
	const struct qp *qp = (const struct qp *)object;

	if (object->class != &mlx4_qp_class)
		return object->class == &mlx4_wq_class && side == SIDE_RX;
	if (side == SIDE_TX)
		return qp->state == QP_RTS;
	return qp->shared != NULL || qp->rq.consumer > 0 ||
	       (!window_is_stale(&qp->record) && record_read(&qp->record, 0) != 0);
}

static bool
is_ready(const struct object *queue)
{
	const enum qp_state state = adapter_state((const struct qp *)queue);

	return state == QP_RTR || state == QP_RTS;
}

static void
fail_queue(struct object *queue)
{
	((struct qp *)queue)->failed = true;
	/* Linux only logs the event of a WQ (mlx4_ib_wq_event() in qp.c). */
	if (queue->class == &mlx4_qp_class)
		events_post(queue, EVENT_QP_FATAL);
}

const struct family mlx4_family = {
	.methods = methods,
	.commands = commands,
	.get_context = get_context,
	.query_device = query_device,
	.alloc_pd = alloc_pd,
	.put_context = mlx4_uar_close,
	.mapped = mlx4_trap_mapping,
	.transmit = transmit,
	.receive = mlx4_flow_receive,
	.complete = complete,
	.is_queue = is_queue,
	.is_ready = is_ready,
	.fail_queue = fail_queue,
};
