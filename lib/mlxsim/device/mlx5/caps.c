/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What the adapter says about itself. A capability that is not set here is not modelled.
 *
 * ASSUMED: a ConnectX-4 Lx has the software parser, since net_mlx5 describes that for adapters
 * before ConnectX-5. It lacks Geneve, which net_mlx5's guide gives only from ConnectX-5 on.
 * max_geneve_opt_len is 0, and the limit of 14 words that net_mlx5 then applies to rules holds for
 * all parsing. No adapter finds IP-in-IP on send, since the sources do not say which ones do.
 */

#include "caps.h"

#include "clock.h"
#include "flow_caps.h"
#include "hairpin.h"
#include "lro.h"
#include "mailbox.h"
#include "null_key.h"
#include "pacing.h"

enum {
	PAGE_GENERAL = 0,
	PAGE_ETHERNET = 1,
	PAGE_FLOW_TABLE = 7,
	PAGE_GENERAL_2 = 0x20,
	PAGE_QOS = 12,
};

enum {
	GENERAL_HCA_CAP_2 = FIELD(0x20, 1),
	GENERAL_VHCA_ID = FIELD(0x30, 16),
	GENERAL_LOG_MAX_SRQ_SZ = FIELD(0x80, 8),
	GENERAL_LOG_MAX_QP_SZ = FIELD(0x88, 8),
	GENERAL_LOG_MAX_QP = FIELD(0x9b, 5),
	GENERAL_LOG_MAX_SRQ = FIELD(0xab, 5),
	GENERAL_LOG_MAX_CQ_SZ = FIELD(0xc8, 8),
	GENERAL_LOG_MAX_CQ = FIELD(0xdb, 5),
	GENERAL_LOG_MAX_EQ_SZ = FIELD(0xe0, 8),
	GENERAL_LOG_MAX_MKEY = FIELD(0xea, 6),
	GENERAL_LOG_MAX_EQ = FIELD(0xfc, 4),
	GENERAL_LOG_MAX_MRW_SZ = FIELD(0x109, 7),
	GENERAL_UMR_EXTENDED_TRANSLATION_OFFSET = FIELD(0x118, 1),
	GENERAL_END_PAD = FIELD(0x160, 1),
	GENERAL_VPORT_COUNTERS = FIELD(0x181, 1),
	GENERAL_MODIFY_RQ_COUNTER_SET_ID = FIELD(0x184, 1),
	GENERAL_MAX_QP_CNT = FIELD(0x186, 10),
	GENERAL_VPORT_GROUP_MANAGER = FIELD(0x1a0, 1),
	GENERAL_ETH_VIRT = FIELD(0x1a3, 1),
	GENERAL_NIC_FLOW_TABLE = FIELD(0x1a6, 1),
	GENERAL_MCAM_REG = FIELD(0x1a9, 1),
	GENERAL_PCAM_REG = FIELD(0x1aa, 1),
	GENERAL_PORT_TYPE = FIELD(0x1b6, 2),
	GENERAL_NUM_PORTS = FIELD(0x1b8, 8),
	GENERAL_LOG_MAX_MSG = FIELD(0x1c3, 5),
	GENERAL_CQE_VERSION = FIELD(0x1fc, 4),
	GENERAL_STRIDING_RQ = FIELD(0x201, 1),
	GENERAL_ETH_NET_OFFLOADS = FIELD(0x21c, 1),
	GENERAL_CQ_OI = FIELD(0x220, 1),
	GENERAL_CQ_MODERATION = FIELD(0x222, 1),
	GENERAL_UMR_PTR_RLKY = FIELD(0x230, 1),
	GENERAL_XRC = FIELD(0x23c, 1),
	GENERAL_LOG_PG_SZ = FIELD(0x258, 8),
	GENERAL_BF = FIELD(0x260, 1),
	GENERAL_LOG_BF_REG_SIZE = FIELD(0x26b, 5),
	GENERAL_NUM_LAG_PORTS = FIELD(0x27c, 4),
	GENERAL_MAX_WQE_SZ_SQ = FIELD(0x290, 16),
	GENERAL_MAX_WQE_SZ_RQ = FIELD(0x2b0, 16),
	GENERAL_LOG_MAX_TRANSPORT_DOMAIN = FIELD(0x323, 5),
	GENERAL_LOG_MAX_PD = FIELD(0x32b, 5),
	GENERAL_LOG_MAX_XRCD = FIELD(0x33b, 5),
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
	GENERAL_DISABLE_LOCAL_LB_UC = FIELD(0x3e1, 1),
	GENERAL_DISABLE_LOCAL_LB_MC = FIELD(0x3e2, 1),
	GENERAL_LOG_MAX_VLAN_LIST = FIELD(0x3eb, 5),
	GENERAL_LOG_MAX_CURRENT_MC_LIST = FIELD(0x3f3, 5),
	GENERAL_LOG_MAX_CURRENT_UC_LIST = FIELD(0x3fb, 5),
	GENERAL_LOG_MAX_UCTX = FIELD(0x463, 5),
	GENERAL_LOG_MAX_UMEM = FIELD(0x46b, 5),
	GENERAL_ENHANCED_CQE_COMPRESSION = FIELD(0x5b0, 1),
	GENERAL_MINI_CQE_RESP_L3_L4_TAG = FIELD(0x5b9, 1),
	GENERAL_MINI_CQE_RESP_FLOW_TAG = FIELD(0x5ba, 1),
	GENERAL_MINI_CQE_RESP_STRIDE_INDEX = FIELD(0x5bc, 1),
	GENERAL_CQE_128_ALWAYS = FIELD(0x5bd, 1),
	GENERAL_CQE_COMPRESSION_128 = FIELD(0x5be, 1),
	GENERAL_CQE_COMPRESSION = FIELD(0x5bf, 1),
	GENERAL_CQE_COMPRESSION_MAX_NUM = FIELD(0x5d0, 16),
	GENERAL_UCTX_CAP_RAW_TX = FIELD(0x6bf, 1),
	PORT_TYPE_INFINIBAND = 0,
	PORT_TYPE_ETHERNET = 1,

	ETHERNET_CSUM_CAP = FIELD(0x00, 1),
	ETHERNET_VLAN_CAP = FIELD(0x01, 1),
	ETHERNET_WQE_VLAN_INSERT = FIELD(0x07, 1),
	ETHERNET_SELF_LB_EN_MODIFIABLE = FIELD(0x08, 1),
	ETHERNET_MAX_LSO_CAP = FIELD(0x0b, 5),
	ETHERNET_MULTI_PKT_SEND_WQE = FIELD(0x10, 2),
	ETHERNET_WQE_INLINE_MODE = FIELD(0x12, 2),
	ETHERNET_RSS_IND_TBL_CAP = FIELD(0x14, 4),
	ETHERNET_REG_UMR_SQ = FIELD(0x18, 1),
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
};

/*
 * What Linux's own drivers need. mlx5_ib does not load without XRC. There is no RoCE, so mlx5_ib
 * serves the port as raw Ethernet alone.
 */
static void
fill_for_kernel(uint8_t *page, const struct nic *nic)
{
	set(page, GENERAL_LOG_MAX_SRQ_SZ, LOG_MAX_WQ_SIZE);
	set(page, GENERAL_LOG_MAX_QP_SZ, LOG_MAX_WQ_SIZE);
	set(page, GENERAL_LOG_MAX_QP, LOG_MAX_QP);
	set(page, GENERAL_LOG_MAX_SRQ, LOG_MAX_RMP);
	set(page, GENERAL_LOG_MAX_EQ_SZ, LOG_MAX_EQ_SIZE);
	set(page, GENERAL_LOG_MAX_EQ, LOG_MAX_EQ);
	set(page, GENERAL_UMR_EXTENDED_TRANSLATION_OFFSET, 1);
	set(page, GENERAL_VPORT_COUNTERS, 1);
	set(page, GENERAL_MODIFY_RQ_COUNTER_SET_ID, 1);
	set(page, GENERAL_VPORT_GROUP_MANAGER, nic_is_pf(nic->config));
	set(page, GENERAL_MCAM_REG, 1);
	set(page, GENERAL_PCAM_REG, 1);
	set(page, GENERAL_DISABLE_LOCAL_LB_UC, 1);
	set(page, GENERAL_DISABLE_LOCAL_LB_MC, 1);
	set(page, GENERAL_LOG_MAX_MSG, 30);
	set(page, GENERAL_CQ_MODERATION, 1);
	set(page, GENERAL_UMR_PTR_RLKY, 1);
	set(page, GENERAL_XRC, 1);
	set(page, GENERAL_LOG_MAX_XRCD, LOG_MAX_XRC);
	set(page, GENERAL_LOG_MAX_VLAN_LIST, LOG_MAX_ADDRESS_LIST);
	set(page, GENERAL_LOG_MAX_CURRENT_MC_LIST, LOG_MAX_ADDRESS_LIST);
	set(page, GENERAL_LOG_MAX_CURRENT_UC_LIST, LOG_MAX_ADDRESS_LIST);
}

static void
fill_cqes(uint8_t *page, const struct nic_config *config)
{
	set(page, GENERAL_CQE_COMPRESSION, config->compression);
	set(page, GENERAL_CQE_COMPRESSION_MAX_NUM, config->compression ? MAX_MINI_CQES : 0);
	set(page, GENERAL_MINI_CQE_RESP_STRIDE_INDEX, config->compression);
	set(page, GENERAL_MINI_CQE_RESP_FLOW_TAG, has_later_compression(config));
	set(page, GENERAL_MINI_CQE_RESP_L3_L4_TAG, has_later_compression(config));
	set(page, GENERAL_CQE_COMPRESSION_128, has_later_compression(config));
	set(page, GENERAL_ENHANCED_CQE_COMPRESSION, has_enhanced_compression(config));
	set(page, GENERAL_CQE_128_ALWAYS, can_pad_cqes(config));
}

static void
fill_general(uint8_t *page, const struct nic *nic)
{
	set(page, GENERAL_HCA_CAP_2, nic->config->model->generation >= 6);
	set(page, GENERAL_VHCA_ID, vhca_id(nic));
	set(page, GENERAL_LOG_MAX_CQ_SZ, LOG_MAX_CQ_SIZE);
	set(page, GENERAL_LOG_MAX_CQ, LOG_MAX_CQ);
	set(page, GENERAL_LOG_MAX_MKEY, __builtin_ctz(mr_class.limit));
	set(page, GENERAL_LOG_MAX_MRW_SZ, 64);
	set(page, GENERAL_END_PAD, 1);
	set(page, GENERAL_MAX_QP_CNT, MAX_COUNTERS);
	set(page, GENERAL_ETH_VIRT, 1);
	set(page, GENERAL_NIC_FLOW_TABLE, 1);
	set(page, GENERAL_PORT_TYPE,
	    nic_port_is_ib(nic->config, 1) ? PORT_TYPE_INFINIBAND : PORT_TYPE_ETHERNET);
	set(page, GENERAL_NUM_PORTS, 1);
	set(page, GENERAL_CQE_VERSION, 1);
	set(page, GENERAL_STRIDING_RQ, 1);
	set(page, GENERAL_ETH_NET_OFFLOADS, 1);
	set(page, GENERAL_CQ_OI, 1);
	set(page, GENERAL_LOG_PG_SZ, LOG_ADAPTER_PAGE);
	set(page, GENERAL_BF, 1);
	set(page, GENERAL_LOG_BF_REG_SIZE, LOG_BLUEFLAME_SIZE);
	/*
	 * This says that the function could be bonded, not that it is: Linux reads it before
	 * bonding.
	 */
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
	set(page, GENERAL_LOG_MAX_UCTX, LOG_MAX_UID);
	set(page, GENERAL_LOG_MAX_UMEM, LOG_MAX_UMEM);
	clock_caps(page, nic->config);
	pacing_caps_general(page, nic->config);
	fill_cqes(page, nic->config);
	set(page, GENERAL_UCTX_CAP_RAW_TX, 1);
}

static void
fill_ethernet(uint8_t *page, const struct nic_config *config)
{
	set(page, ETHERNET_CSUM_CAP, 1);
	set(page, ETHERNET_VLAN_CAP, 1);
	set(page, ETHERNET_WQE_VLAN_INSERT, can_insert_vlan(config));
	set(page, ETHERNET_SELF_LB_EN_MODIFIABLE, 1);
	set(page, ETHERNET_MAX_LSO_CAP, LOG_MAX_LSO);
	set(page, ETHERNET_REG_UMR_SQ, 1);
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
	/* net_mlx5 looks at the second capability only if Linux has passed on the first. */
	set(page, ETHERNET_MULTI_PKT_SEND_WQE, config->empw);
	set(page, ETHERNET_ENHANCED_MULTI_PKT_SEND_WQE, config->empw);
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
		flow_caps_general(page, nic->config);
		hairpin_caps(page, nic->config);
		null_key_caps(page, nic->config);
		fill_for_kernel(page, nic);
		break;
	case PAGE_GENERAL_2:
		hairpin_memory_caps(page, nic->config);
		break;
	case PAGE_ETHERNET:
		fill_ethernet(page, nic->config);
		flow_caps_ethernet(page, nic->config);
		lro_caps(page, nic->config);
		break;
	case PAGE_FLOW_TABLE:
		flow_caps_tables(page, nic->config);
		break;
	case PAGE_QOS:
		pacing_caps_qos(page, nic->config);
		break;
	default:
		break; /* A page of zeros advertises nothing. */
	}
	return true;
}
