/* SPDX-License-Identifier: BSD-3-Clause */

/* What the adapter says about itself. A capability that is not set here is not modelled. */

#include "caps.h"

#include <errno.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/mlx5-abi.h>

#include "clock.h"
#include "firmware.h"

enum {
	PAGE_GENERAL = 0,
	PAGE_ETHERNET = 1,
	PAGE_FLOW_TABLE = 7,
};

enum {
	GENERAL_VHCA_ID = FIELD(0x30, 16),
	GENERAL_LOG_MAX_CQ_SZ = FIELD(0xc8, 8),
	GENERAL_LOG_MAX_CQ = FIELD(0xdb, 5),
	GENERAL_LOG_MAX_MKEY = FIELD(0xea, 6),
	GENERAL_LOG_MAX_MRW_SZ = FIELD(0x109, 7),
	GENERAL_MAX_QP_CNT = FIELD(0x186, 10),
	GENERAL_ETH_VIRT = FIELD(0x1a3, 1),
	GENERAL_NIC_FLOW_TABLE = FIELD(0x1a6, 1),
	GENERAL_PORT_TYPE = FIELD(0x1b6, 2),
	GENERAL_NUM_PORTS = FIELD(0x1b8, 8),
	GENERAL_CQE_VERSION = FIELD(0x1fc, 4),
	GENERAL_STRIDING_RQ = FIELD(0x201, 1),
	GENERAL_ETH_NET_OFFLOADS = FIELD(0x21c, 1),
	GENERAL_CQ_OI = FIELD(0x220, 1),
	GENERAL_LOG_PG_SZ = FIELD(0x258, 8),
	GENERAL_BF = FIELD(0x260, 1),
	GENERAL_LOG_BF_REG_SIZE = FIELD(0x26b, 5),
	GENERAL_NUM_LAG_PORTS = FIELD(0x27c, 4),
	GENERAL_MAX_WQE_SZ_SQ = FIELD(0x290, 16),
	GENERAL_MAX_WQE_SZ_RQ = FIELD(0x2b0, 16),
	GENERAL_LOG_MAX_TRANSPORT_DOMAIN = FIELD(0x323, 5),
	GENERAL_LOG_MAX_PD = FIELD(0x32b, 5),
	GENERAL_LOG_MAX_RQ = FIELD(0x363, 5),
	GENERAL_LOG_MAX_SQ = FIELD(0x36b, 5),
	GENERAL_LOG_MAX_TIR = FIELD(0x373, 5),
	GENERAL_LOG_MAX_TIS = FIELD(0x37b, 5),
	GENERAL_BASIC_CYCLIC_RCV_WQE = FIELD(0x380, 1),
	GENERAL_MEM_RQ_RMP = FIELD(0x382, 1),
	GENERAL_LOG_MAX_RMP = FIELD(0x383, 5),
	GENERAL_LOG_MAX_RQT = FIELD(0x38b, 5),
	GENERAL_LOG_MAX_RQT_SIZE = FIELD(0x393, 5),
	GENERAL_EXT_STRIDE_NUM_RANGE = FIELD(0x3a0, 1),
	GENERAL_LOG_MAX_STRIDE_SZ_RQ = FIELD(0x3a3, 5),
	GENERAL_LOG_MIN_STRIDE_SZ_RQ = FIELD(0x3ab, 5),
	GENERAL_LOG_MAX_STRIDE_SZ_SQ = FIELD(0x3b3, 5),
	GENERAL_LOG_MIN_STRIDE_SZ_SQ = FIELD(0x3bb, 5),
	GENERAL_LOG_MAX_WQ_SZ = FIELD(0x3db, 5),
	GENERAL_LOG_MAX_UCTX = FIELD(0x463, 5),
	GENERAL_LOG_MAX_UMEM = FIELD(0x46b, 5),
	GENERAL_DEVICE_FREQUENCY_MHZ = FIELD(0x4c0, 32),
	GENERAL_DEVICE_FREQUENCY_KHZ = FIELD(0x4e0, 32),
	GENERAL_MINI_CQE_RESP_STRIDE_INDEX = FIELD(0x5bc, 1),
	GENERAL_CQE_COMPRESSION = FIELD(0x5bf, 1),
	GENERAL_CQE_COMPRESSION_MAX_NUM = FIELD(0x5d0, 16),
	GENERAL_UCTX_CAP_RAW_TX = FIELD(0x6bf, 1),
	PORT_TYPE_ETHERNET = 1,

	ETHERNET_CSUM_CAP = FIELD(0x00, 1),
	ETHERNET_VLAN_CAP = FIELD(0x01, 1),
	ETHERNET_WQE_VLAN_INSERT = FIELD(0x07, 1),
	ETHERNET_MAX_LSO_CAP = FIELD(0x0b, 5),
	ETHERNET_WQE_INLINE_MODE = FIELD(0x12, 2),
	ETHERNET_RSS_IND_TBL_CAP = FIELD(0x14, 4),
	ETHERNET_SCATTER_FCS = FIELD(0x19, 1),
	ETHERNET_ENHANCED_MULTI_PKT_SEND_WQE = FIELD(0x1a, 1),
	ETHERNET_TUNNEL_STATELESS_GRE = FIELD(0x1e, 1),
	ETHERNET_TUNNEL_STATELESS_VXLAN = FIELD(0x1f, 1),
	ETHERNET_SWP = FIELD(0x20, 1),
	ETHERNET_SWP_CSUM = FIELD(0x21, 1),
	ETHERNET_SWP_LSO = FIELD(0x22, 1),
	ETHERNET_TUNNEL_STATELESS_GENEVE_TX = FIELD(0x24, 1),
	ETHERNET_TUNNEL_STATELESS_GENEVE_RX = FIELD(0x3f, 1),
	INLINE_SEE_VPORT = 1,
	INLINE_NOT_REQUIRED = 2,

	FLOW_RX_FT_SUPPORT = FIELD(0x200, 1),
	FLOW_RX_LOG_MAX_FT_SIZE = FIELD(0x222, 6),
	FLOW_RX_LOG_MAX_FLOW = FIELD(0x2b8, 8),
	FLOW_RX_DMAC_TO_IPV4_TTL = FIELD(0x300, 8),
	FLOW_RX_SIP_TO_VXLAN_VNI = FIELD(0x30c, 14),
	FLOW_RX_INNER_DMAC_TO_FIRST_VID = FIELD(0x320, 7),
	FLOW_RX_INNER_SIP_TO_TCP_FLAGS = FIELD(0x32c, 11),

	VPORT_MIN_WQE_INLINE_MODE = FIELD(0x05, 3),
	VPORT_NODE_GUID = FIELD(0x1c0, 64),
	VPORT_PERMANENT_ADDRESS = FIELD(0x7b0, 48),
	QUERY_VPORT_OTHER = FIELD(0x40, 1),
};

static void
fill_general(uint8_t *page, const struct nic *nic)
{
	set(page, GENERAL_VHCA_ID, nic->index);
	set(page, GENERAL_LOG_MAX_CQ_SZ, LOG_MAX_CQ_SIZE);
	set(page, GENERAL_LOG_MAX_CQ, LOG_MAX_CQ);
	set(page, GENERAL_LOG_MAX_MKEY, __builtin_ctz(mr_class.limit));
	set(page, GENERAL_LOG_MAX_MRW_SZ, 64);
	set(page, GENERAL_MAX_QP_CNT, MAX_COUNTERS);
	set(page, GENERAL_ETH_VIRT, 1);
	set(page, GENERAL_NIC_FLOW_TABLE, 1);
	set(page, GENERAL_PORT_TYPE, PORT_TYPE_ETHERNET);
	set(page, GENERAL_NUM_PORTS, 1);
	set(page, GENERAL_CQE_VERSION, 1);
	set(page, GENERAL_STRIDING_RQ, 1);
	set(page, GENERAL_ETH_NET_OFFLOADS, 1);
	set(page, GENERAL_CQ_OI, 1);
	set(page, GENERAL_LOG_PG_SZ, LOG_ADAPTER_PAGE);
	set(page, GENERAL_BF, 1);
	set(page, GENERAL_LOG_BF_REG_SIZE, LOG_BLUEFLAME_SIZE);
	/* Linux reads this before it forms a bond, so it does not show that there is one. */
	set(page, GENERAL_NUM_LAG_PORTS, nic_is_pf(nic->config) ? 2 : 0);
	set(page, GENERAL_MAX_WQE_SZ_SQ, MAX_SEND_WQE_SIZE);
	set(page, GENERAL_MAX_WQE_SZ_RQ, 1 << LOG_MAX_RQ_STRIDE);
	set(page, GENERAL_LOG_MAX_TRANSPORT_DOMAIN, LOG_MAX_DOMAIN);
	set(page, GENERAL_LOG_MAX_PD, __builtin_ctz(pd_class.limit));
	set(page, GENERAL_LOG_MAX_RQ, LOG_MAX_RQ);
	set(page, GENERAL_LOG_MAX_SQ, LOG_MAX_SQ);
	set(page, GENERAL_LOG_MAX_TIR, LOG_MAX_TIR);
	set(page, GENERAL_LOG_MAX_TIS, LOG_MAX_TIS);
	set(page, GENERAL_BASIC_CYCLIC_RCV_WQE, can_share_rings(nic->config));
	set(page, GENERAL_MEM_RQ_RMP, can_share_rings(nic->config));
	set(page, GENERAL_LOG_MAX_RMP, LOG_MAX_RMP);
	set(page, GENERAL_LOG_MAX_RQT, LOG_MAX_RQT);
	set(page, GENERAL_LOG_MAX_RQT_SIZE, LOG_MAX_RQT_SIZE);
	set(page, GENERAL_EXT_STRIDE_NUM_RANGE,
	    log_min_stride_count(nic->config) < LOG_BASE_STRIDE_COUNT);
	set(page, GENERAL_LOG_MAX_STRIDE_SZ_RQ, LOG_MAX_RQ_STRIDE);
	set(page, GENERAL_LOG_MIN_STRIDE_SZ_RQ, LOG_MIN_RQ_STRIDE);
	set(page, GENERAL_LOG_MAX_STRIDE_SZ_SQ, LOG_BLOCK_SIZE);
	set(page, GENERAL_LOG_MIN_STRIDE_SZ_SQ, LOG_BLOCK_SIZE);
	set(page, GENERAL_LOG_MAX_WQ_SZ, LOG_MAX_WQ_SIZE);
	set(page, GENERAL_LOG_MAX_UCTX, 16);
	set(page, GENERAL_LOG_MAX_UMEM, LOG_MAX_UMEM);
	set(page, GENERAL_DEVICE_FREQUENCY_MHZ, CLOCK_KHZ / 1000);
	set(page, GENERAL_DEVICE_FREQUENCY_KHZ, CLOCK_KHZ);
	set(page, GENERAL_MINI_CQE_RESP_STRIDE_INDEX, nic->config->compression);
	set(page, GENERAL_CQE_COMPRESSION, nic->config->compression);
	set(page, GENERAL_CQE_COMPRESSION_MAX_NUM, nic->config->compression ? MAX_MINI_CQES : 0);
	set(page, GENERAL_UCTX_CAP_RAW_TX, 1);
}

static void
fill_ethernet(uint8_t *page, const struct nic_config *config)
{
	set(page, ETHERNET_CSUM_CAP, 1);
	set(page, ETHERNET_VLAN_CAP, 1);
	set(page, ETHERNET_WQE_VLAN_INSERT, can_insert_vlan(config));
	set(page, ETHERNET_MAX_LSO_CAP, LOG_MAX_LSO);
	set(page, ETHERNET_SCATTER_FCS, 1);
	set(page, ETHERNET_TUNNEL_STATELESS_GRE, 1);
	set(page, ETHERNET_TUNNEL_STATELESS_VXLAN, 1);
	set(page, ETHERNET_SWP, config->swp);
	set(page, ETHERNET_SWP_CSUM, config->swp);
	set(page, ETHERNET_SWP_LSO, config->swp);
	set(page, ETHERNET_TUNNEL_STATELESS_GENEVE_TX, config->geneve);
	set(page, ETHERNET_TUNNEL_STATELESS_GENEVE_RX, config->geneve);
	set(page, ETHERNET_WQE_INLINE_MODE,
	    config->inline_l2 ? INLINE_SEE_VPORT : INLINE_NOT_REQUIRED);
	set(page, ETHERNET_RSS_IND_TBL_CAP, LOG_MAX_RQT_SIZE);
	set(page, ETHERNET_ENHANCED_MULTI_PKT_SEND_WQE, config->empw);
}

static void
fill_flow_table(uint8_t *page)
{
	set(page, FLOW_RX_FT_SUPPORT, 1);
	set(page, FLOW_RX_LOG_MAX_FT_SIZE, LOG_MAX_FLOW);
	set(page, FLOW_RX_LOG_MAX_FLOW, LOG_MAX_FLOW);
	set(page, FLOW_RX_DMAC_TO_IPV4_TTL, UINT64_MAX);
	set(page, FLOW_RX_SIP_TO_VXLAN_VNI, UINT64_MAX);
	set(page, FLOW_RX_INNER_DMAC_TO_FIRST_VID, UINT64_MAX);
	set(page, FLOW_RX_INNER_SIP_TO_TCP_FLAGS, UINT64_MAX);
}

bool
query_hca_cap(struct mailbox *mailbox)
{
	const struct nic *nic = mailbox->context->nic;
	uint8_t *page = mailbox->out + HEADER_SIZE;

	/* The low bit chooses between current and maximal values, which are the same here. */
	switch (get(mailbox->in, IN_OP_MOD) >> 1) {
	case PAGE_GENERAL:
		fill_general(page, nic);
		break;
	case PAGE_ETHERNET:
		fill_ethernet(page, nic->config);
		break;
	case PAGE_FLOW_TABLE:
		fill_flow_table(page);
		break;
	default:
		break; /* A page of zeros advertises nothing. */
	}
	return true;
}

bool
query_vport_context(struct mailbox *mailbox)
{
	const struct nic *nic = mailbox->context->nic;
	uint8_t *vport = mailbox->out + HEADER_SIZE;

	if (get(mailbox->in, QUERY_VPORT_OTHER))
		return mailbox_break(mailbox, RULE_UNADVERTISED, "querying another vport");
	set(vport, VPORT_MIN_WQE_INLINE_MODE,
	    nic->config->inline_l2 ? INLINE_MODE_L2 : INLINE_MODE_NONE);
	set(vport, VPORT_NODE_GUID, nic_guid(nic->index));
	port_mac((struct port_config){nic->index, 1}, field_at(vport, VPORT_PERMANENT_ADDRESS));
	return true;
}

static uint32_t
reply_length(const struct command *command, size_t full)
{
	return command->provider_out.length < full ? command->provider_out.length : full;
}

static void
describe_context(const struct command *command)
{
	const bool inline_l2 = command->context->nic->config->inline_l2;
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
		.comp_mask = clock_offer(command->context->nic),
		.response_length = reply_length(command, sizeof(reply)),
		.cqe_version = command->context->cqe_version,
		.cmds_supp_uhw = MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE,
		.eth_min_inline = inline_l2 ? MLX5_USER_INLINE_MODE_L2 : MLX5_USER_INLINE_MODE_NONE,
		.log_uar_size = LOG_ADAPTER_PAGE,
		.num_uars_per_page = 1,
	};

	buffer_write(command->provider_out, &reply, sizeof(reply));
}

int
caps_get_context(struct command *command)
{
	struct mlx5_ib_alloc_ucontext_req_v2 in;

	buffer_read(command->provider_in, &in, sizeof(in));
	if (!(in.lib_caps & MLX5_LIB_CAP_DYN_UAR))
		return refuse(EOPNOTSUPP, "a libmlx5 without dynamic UARs is not modelled");
	command->context->devx = in.flags & MLX5_IB_ALLOC_UCTX_DEVX;
	command->context->cqe_version = in.max_cqe_version > 0;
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
	describe_context(&(struct command){
		.context = request->context,
		.provider_out = attr_output(request, MLX5_IB_ATTR_QUERY_CONTEXT_RESP_UCTX),
	});
	return 0;
}

int
caps_query_device(struct command *command)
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
	core->device_cap_flags_ex = core->base.device_cap_flags | IB_UVERBS_DEVICE_RAW_SCATTER_FCS;
	core->raw_packet_caps = IB_UVERBS_RAW_PACKET_CAP_CVLAN_STRIPPING |
				IB_UVERBS_RAW_PACKET_CAP_SCATTER_FCS |
				IB_UVERBS_RAW_PACKET_CAP_IP_CSUM;
	core->hca_core_clock = CLOCK_KHZ;
	core->timestamp_mask = INT64_MAX;
	if (config->compression) {
		reply.cqe_comp_caps.max_num = MAX_MINI_CQES;
		reply.cqe_comp_caps.supported_format =
			MLX5_IB_CQE_RES_FORMAT_HASH | MLX5_IB_CQE_RES_FORMAT_CSUM_STRIDX;
	}
	if (config->geneve)
		reply.tunnel_offloads_caps |= MLX5_IB_TUNNELED_OFFLOADS_GENEVE;
	if (config->swp)
		reply.sw_parsing_caps = (struct mlx5_ib_sw_parsing_caps){
			MLX5_IB_SW_PARSING | MLX5_IB_SW_PARSING_CSUM | MLX5_IB_SW_PARSING_LSO,
			1 << IB_UVERBS_QPT_RAW_PACKET};
	/* net_mlx5 looks at the second flag only if the first is set. */
	if (config->empw)
		reply.mlx5_ib_support_multi_pkt_send_wqes =
			MLX5_IB_ALLOW_MPW | MLX5_IB_SUPPORT_EMPW;
	buffer_write(command->provider_out, &reply, sizeof(reply));
	return 0;
}
