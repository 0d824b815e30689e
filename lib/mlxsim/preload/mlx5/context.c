/* SPDX-License-Identifier: BSD-3-Clause */

/* What mlx5_ib tells a program about its context, the device and the ports. */

#include <errno.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/mlx5-abi.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device/memory/dma.h"
#include "device/mlx5/clock.h"
#include "device/mlx5/flow_caps.h"
#include "device/mlx5/pacing.h"
#include "methods.h"

/* libmlx5 puts a command in the second byte of the page number. */
#define CLOCK_PAGE (MLX5_IB_MMAP_CORE_CLOCK << 8)

#define VPORT_UPLINK 0xffff

/*
 * The bit with which a new context offers its clock page. Linux clears it with pages above 4 KiB.
 */
static uint32_t
clock_offer(const struct nic *nic)
{
	return nic->config->no_clock ? 0 : MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_CORE_CLOCK_OFFSET;
}

static int
clock_open(struct context *context)
{
	void *page = context_map(context, CLOCK_PAGE + 1, CLOCK_PAGE, 1);

	if (page == NULL)
		return refuse(errno, "cannot map the clock page");
	context->family_state = page;
	clock_stamp(context, STAMP_FREE_RUNNING);
	return 0;
}

void
clock_close(struct context *context)
{
	if (context->family_state != NULL)
		munmap(context->family_state, getpagesize());
	context->family_state = NULL;
}

static uint32_t
reply_length(const struct verbs_command *command, size_t full)
{
	return command->provider_out.length < full ? command->provider_out.length : full;
}

static void
describe_context(const struct verbs_command *command)
{
	const bool inline_l2 = command->context->nic->config->inline_l2;
	const bool null_key = has_null_key(command->context->nic->config);
	const struct mlx5_ib_alloc_ucontext_resp reply = {
		.qp_tab_size = MAX_QPS,
		.bf_reg_size = 1 << LOG_BLUEFLAME_SIZE,
		.cache_line_size = 64,
		.max_sq_desc_sz = MAX_SEND_WQE_SIZE,
		.max_rq_desc_sz = 1 << LOG_MAX_RQ_STRIDE,
		.max_send_wqebb = 1 << LOG_MAX_WQ_SIZE,
		.max_recv_wr = 1 << LOG_MAX_WQ_SIZE,
		.max_srq_recv_wr = 1 << LOG_MAX_WQ_SIZE,
		.num_ports = nic_verbs_ports(command->context->nic->config),
		.comp_mask = clock_offer(command->context->nic) |
			     (null_key ? MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_DUMP_FILL_MKEY : 0),
		.dump_fill_mkey = null_key ? NULL_KEY : 0,
		.response_length = reply_length(command, sizeof(reply)),
		.cqe_version = node_of(command->context)->cqe_version,
		.cmds_supp_uhw = MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE,
		.eth_min_inline = inline_l2 ? MLX5_USER_INLINE_MODE_L2 : MLX5_USER_INLINE_MODE_NONE,
		.log_uar_size = LOG_ADAPTER_PAGE,
		.num_uars_per_page = 1,
	};

	buffer_write(command->provider_out, &reply, sizeof(reply));
}

int
caps_get_context(struct verbs_command *command)
{
	struct mlx5_ib_alloc_ucontext_req_v2 in;

	buffer_read(command->provider_in, &in, sizeof(in));
	if (!(in.lib_caps & MLX5_LIB_CAP_DYN_UAR))
		return refuse(EOPNOTSUPP, "a libmlx5 without dynamic UARs is not modelled");
	node_of(command->context)->devx = in.flags & MLX5_IB_ALLOC_UCTX_DEVX;
	node_of(command->context)->cqe_version = in.max_cqe_version > 0;
	describe_context(command);
	return clock_open(command->context);
}

int
caps_query_context(struct request *request)
{
	if (!request->context->ready)
		return refuse(EINVAL, "QUERY_CONTEXT before GET_CONTEXT");
	reply_core_support(request, UVERBS_ATTR_QUERY_CONTEXT_NUM_COMP_VECTORS,
			   UVERBS_ATTR_QUERY_CONTEXT_CORE_SUPPORT);
	describe_context(&(struct verbs_command){
		.context = request->context,
		.provider_out = attr_output(request, MLX5_IB_ATTR_QUERY_CONTEXT_RESP_UCTX),
	});
	return 0;
}

int
caps_query_device(struct verbs_command *command)
{
	const struct nic_config *config = command->context->nic->config;
	struct ib_uverbs_ex_query_device_resp *core = command->out.data;
	struct mlx5_ib_query_device_resp reply = {
		.response_length = reply_length(command, sizeof(reply)),
		.rss_caps.rx_hash_function = MLX5_RX_HASH_FUNC_TOEPLITZ,
		.rss_caps.rx_hash_fields_mask =
			MLX5_RX_HASH_SRC_IPV4 | MLX5_RX_HASH_DST_IPV4 | MLX5_RX_HASH_SRC_IPV6 |
			MLX5_RX_HASH_DST_IPV6 | MLX5_RX_HASH_SRC_PORT_TCP |
			MLX5_RX_HASH_DST_PORT_TCP | MLX5_RX_HASH_SRC_PORT_UDP |
			MLX5_RX_HASH_DST_PORT_UDP | MLX5_RX_HASH_INNER,
		.tso_caps = {1 << LOG_MAX_LSO, 1 << IB_UVERBS_QPT_RAW_PACKET},
		.striding_rq_caps = {LOG_MIN_STRIDE_BYTES, LOG_MAX_STRIDE_BYTES,
				     log_min_stride_count(config), LOG_MAX_STRIDE_COUNT,
				     1 << IB_UVERBS_QPT_RAW_PACKET},
		.tunnel_offloads_caps =
			MLX5_IB_TUNNELED_OFFLOADS_VXLAN | MLX5_IB_TUNNELED_OFFLOADS_GRE,
	};

	/* net_mlx5 takes its limits for DevX queues from those of the Verbs objects. */
	core->base.max_qp = MAX_QPS;
	core->base.max_qp_wr = 1 << LOG_MAX_WQ_SIZE;
	core->base.max_sge = (1 << LOG_MAX_RQ_STRIDE) / SEGMENT_SIZE - 2;
	core->base.max_cq = 1 << LOG_MAX_CQ;
	core->base.max_cqe = (1 << LOG_MAX_CQ_SIZE) - 1;
	core->base.max_srq = 1 << LOG_MAX_RMP;
	core->base.max_srq_wr = (1 << LOG_MAX_WQ_SIZE) - 1;
	core->base.max_srq_sge = MAX_SRQ_SEGMENTS;
	core->max_wq_type_rq = 1 << LOG_MAX_RQ;
	core->rss_caps.supported_qpts = 1 << IB_UVERBS_QPT_RAW_PACKET;
	core->rss_caps.max_rwq_indirection_tables = 1 << LOG_MAX_RQT;
	core->rss_caps.max_rwq_indirection_table_size = 1 << LOG_MAX_RQT_SIZE;
	core->base.device_cap_flags |= IB_UVERBS_DEVICE_RAW_IP_CSUM;
	core->device_cap_flags_ex = core->base.device_cap_flags | IB_UVERBS_DEVICE_RAW_SCATTER_FCS |
				    IB_UVERBS_DEVICE_PCI_WRITE_END_PADDING;
	core->raw_packet_caps = IB_UVERBS_RAW_PACKET_CAP_CVLAN_STRIPPING |
				IB_UVERBS_RAW_PACKET_CAP_SCATTER_FCS |
				IB_UVERBS_RAW_PACKET_CAP_IP_CSUM;
	core->hca_core_clock = clock_khz(config);
	core->timestamp_mask = INT64_MAX;
	if (max_rate_kbps(config) != 0)
		reply.packet_pacing_caps = (struct mlx5_packet_pacing_caps){
			.qp_rate_limit_min = MIN_RATE_KBPS,
			.qp_rate_limit_max = max_rate_kbps(config),
			.supported_qpts = 1 << IB_UVERBS_QPT_RAW_PACKET,
			.cap_flags = MLX5_IB_PP_SUPPORT_BURST};
	if (config->compression) {
		reply.cqe_comp_caps.max_num = MAX_MINI_CQES;
		reply.cqe_comp_caps.supported_format = MLX5_IB_CQE_RES_FORMAT_HASH |
						       MLX5_IB_CQE_RES_FORMAT_CSUM |
						       MLX5_IB_CQE_RES_FORMAT_CSUM_STRIDX;
	}
	if (has_later_compression(config))
		reply.flags |= MLX5_IB_QUERY_DEV_RESP_FLAGS_CQE_128B_COMP;
	if (can_pad_cqes(config))
		reply.flags |= MLX5_IB_QUERY_DEV_RESP_FLAGS_CQE_128B_PAD;
	if (config->geneve)
		reply.tunnel_offloads_caps |= MLX5_IB_TUNNELED_OFFLOADS_GENEVE;
	if (flex_protocols(config) & FLEX_MPLS_OVER_UDP)
		reply.tunnel_offloads_caps |=
			MLX5_IB_TUNNELED_OFFLOADS_MPLS_GRE | MLX5_IB_TUNNELED_OFFLOADS_MPLS_UDP;
	if (config->swp)
		reply.sw_parsing_caps = (struct mlx5_ib_sw_parsing_caps){
			MLX5_IB_SW_PARSING | MLX5_IB_SW_PARSING_CSUM | MLX5_IB_SW_PARSING_LSO,
			1 << IB_UVERBS_QPT_RAW_PACKET};
	if (config->empw)
		reply.mlx5_ib_support_multi_pkt_send_wqes =
			MLX5_IB_ALLOW_MPW | MLX5_IB_SUPPORT_EMPW;
	buffer_write(command->provider_out, &reply, sizeof(reply));
	return 0;
}

/* As in Linux's hw/mlx5/std_types.c. Outside switchdev mode the reply has no flag set. */
int
eswitch_query_port(struct request *request)
{
	const uint64_t port = attr_number(request, MLX5_IB_ATTR_QUERY_PORT_PORT_NUM);
	const struct nic *nic = request->context->nic;
	struct mlx5_ib_uapi_query_port reply = {0};

	if (!request->context->ready || !nic_has_verbs_port(nic, port))
		return refuse(EINVAL, "mlx5's QUERY_PORT of a port that the context lacks");
	if (nic->config->switchdev) {
		/* mlx5_esw_vports_init() numbers the uplink last. */
		if (port != nic_verbs_ports(nic->config))
			return refuse(EOPNOTSUPP, "a verbs port whose vport has no representor");
		reply.flags =
			MLX5_IB_UAPI_QUERY_PORT_VPORT | MLX5_IB_UAPI_QUERY_PORT_ESW_OWNER_VHCA_ID;
		reply.vport = VPORT_UPLINK;
		reply.esw_owner_vhca_id = nic->index;
	}
	attr_reply(request, MLX5_IB_ATTR_QUERY_PORT, &reply, sizeof(reply));
	return 0;
}
