/* SPDX-License-Identifier: BSD-3-Clause */

/* Linux's mlx4_ib: its uverbs methods, its contexts, and where it sends the device's events. */

#include "family.h"

#include <errno.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/mlx4-abi.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "methods.h"
#include "preload/uverbs/events.h"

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
open_uar(struct context *context)
{
	void *pages = context_map(context, UAR_PAGES, 0, UAR_PAGES);
	struct mlx4_context *own;

	if (pages == NULL)
		return refuse(errno, "cannot map a UAR");
	own = must_zalloc(sizeof(*own));
	own->uar.pages = pages;
	context->family_state = own;
	return 0;
}

static void
close_uar(struct context *context)
{
	struct mlx4_context *own = context->family_state;

	munmap(own->uar.pages, UAR_PAGES * getpagesize());
	free(own);
}

static int
get_context(struct verbs_command *command)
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
	return open_uar(command->context);
}

static int
query_device(struct verbs_command *command)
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
alloc_pd(struct verbs_command *command, uint32_t number)
{
	const struct mlx4_ib_alloc_pd_resp reply = {.pdn = number};

	buffer_write(command->provider_out, &reply, sizeof(reply));
	return 0;
}

static void
put_object(struct object *object)
{
	if (object->class == &mlx4_wq_class)
		mlx4_wq_put(object);
	else if (object->class == &mlx4_rss_class)
		mlx4_rss_put(object);
}

static void
pass_event_on(struct object *object, enum object_event event)
{
	/* Linux only logs the event of a WQ (mlx4_ib_wq_event() in qp.c). */
	if (object->class == &mlx4_qp_class)
		events_post(object,
			    event == RAISED_ERROR ? EVENT_QP_FATAL : EVENT_QP_LAST_WQE_REACHED);
}

const struct ib_family mlx4_ib = {
	.methods = methods,
	.commands = commands,
	.get_context = get_context,
	.query_device = query_device,
	.alloc_pd = alloc_pd,
	.put_context = close_uar,
	.put_object = put_object,
	.event = pass_event_on,
	.mapped = mlx4_trap_mapping,
};
