/* SPDX-License-Identifier: BSD-3-Clause */

/* What the firmware offers and demands. */

#include <errno.h>
#include <unistd.h>

#include <rte_cycles.h>

#include "hairpin.h"
#include "mlx5.h"
#include "prm_steering.h"

#define LOG_MAX_RING 15u
#define LOG_MAX_RSS_TABLE 9u
#define LOG_FEW_STRIDES 3
/* net_mlx5's value for firmware that does not report one. */
#define LOG_MIN_STRIDE_BUFFER 14u

/* The kernel maps the page of the free-running counter. The real time lies this far behind it. */
#define CLOCK_PAGE (5 << 8) /* MLX5_IB_MMAP_CORE_CLOCK, as libmlx5 encodes it */
#define REAL_TIME_OFFSET 0x40

/* The header bytes that each send WQE must inline, by the vport's inline mode. */
static const uint8_t inline_sizes[] = {0, MX5_L2_INLINE, MX5_L3_INLINE, MX5_L4_INLINE};

static int
query_page(const struct mx5_adapter *adapter, unsigned int page, rte_be32_t *out)
{
	rte_be32_t in[MX5_SHORT_WORDS] = {0};

	mx5_set(in, MX5_OPCODE, MX5_QUERY_HCA_CAP);
	mx5_set(in, MX5_OP_MOD, page);
	return mx5_query(&adapter->base, "read the capabilities", in, sizeof(in), out,
			 MX5_CAP_WORDS * sizeof(*out));
}

/* Reads a logarithmic limit, and returns the lower of it and 2 ^ ceiling. */
static uint16_t
limit(const rte_be32_t *page, mx5_field_t field, uint32_t ceiling)
{
	return 1u << RTE_MIN(mx5_get(page, field), ceiling);
}

static int
read_inline_mode(struct mx5_adapter *adapter, uint32_t demand)
{
	rte_be32_t in[MX5_SHORT_WORDS] = {0}, out[MX5_CONTEXT_WORDS];
	uint32_t mode = demand == MX5_CAP_INLINE_L2;

	if (demand == MX5_CAP_INLINE_ASK_VPORT) {
		int ret;

		mx5_set(in, MX5_OPCODE, MX5_QUERY_NIC_VPORT_CONTEXT);
		ret = mx5_query(&adapter->base, "read the inline mode", in, sizeof(in), out,
				sizeof(out));
		if (ret < 0)
			return ret;
		mode = mx5_get(out, MX5_VPORT_MIN_INLINE_MODE);
		adapter->caps.vport_inline_mode = mode;
	}
	if (mode >= RTE_DIM(inline_sizes))
		return MX_FAIL(
			ENOTSUP,
			"%s: the e-switch wants inner headers inlined; lower its inline-mode "
			"with devlink",
			adapter->base.name);
	adapter->caps.inline_size = inline_sizes[mode];
	return 0;
}

static struct mx_tx_tunnels
read_tx_tunnels(const rte_be32_t *ethernet)
{
	const bool offsets =
		mx5_get(ethernet, MX5_CAP_SWP) && mx5_get(ethernet, MX5_CAP_SWP_CHECKSUMS);

	return (struct mx_tx_tunnels){
		.parsed =
			(mx5_get(ethernet, MX5_CAP_VXLAN) ? RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO : 0) |
			(mx5_get(ethernet, MX5_CAP_GRE) ? RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO : 0) |
			(mx5_get(ethernet, MX5_CAP_GENEVE) ? RTE_ETH_TX_OFFLOAD_GENEVE_TNL_TSO : 0),
		.mpls = true, /* Linux offloads behind labels on every mlx5 adapter. */
		.offsets = offsets,
		.offsets_for_tso = offsets && mx5_get(ethernet, MX5_CAP_SWP_LSO),
	};
}

static void
read_offloads(struct mx5_adapter *adapter, const rte_be32_t *ethernet)
{
	struct mx_limits *limits = &adapter->base.limits;
	const uint32_t log_lso = mx5_get(ethernet, MX5_CAP_LOG_MAX_LSO);

	/* Where the adapter inserts no tag, the driver inlines the header with one. */
	limits->tx_offloads = RTE_ETH_TX_OFFLOAD_VLAN_INSERT;
	adapter->caps.wqe_vlan_insert = mx5_get(ethernet, MX5_CAP_WQE_VLAN_INSERT);
	limits->rx_offloads = RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT;
	if (mx5_get(ethernet, MX5_CAP_VLAN_STRIP))
		limits->rx_offloads |= RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
	if (mx5_get(ethernet, MX5_CAP_SCATTER_FCS))
		limits->rx_offloads |= RTE_ETH_RX_OFFLOAD_KEEP_CRC;
	limits->tunnels = mx5_get(ethernet, MX5_CAP_VXLAN) && mx5_get(ethernet, MX5_CAP_GRE);
	if (mx5_get(ethernet, MX5_CAP_CHECKSUMS))
		mx_limits_add_checksums(limits, log_lso != 0 ? 1u << log_lso : 0,
					read_tx_tunnels(ethernet));
	adapter->caps.software_parser = mx5_get(ethernet, MX5_CAP_SWP);
}

/* Like Linux, the driver uses the real-time clock wherever firmware has it turned on. */
static void
read_clock(struct mx5_adapter *adapter, const rte_be32_t *general)
{
	struct mlx5dv_context mapped = {.comp_mask = MLX5DV_CONTEXT_MASK_HCA_CORE_CLOCK};
	struct mx_limits *limits = &adapter->base.limits;
	struct mx_clock *clock = &limits->clock;
	struct mx5_caps *caps = &adapter->caps;

	caps->sq_real_time = mx5_get(general, MX5_CAP_SQ_TS_FORMAT) != 0;
	caps->rq_real_time = mx5_get(general, MX5_CAP_RQ_TS_FORMAT) != 0;
	clock->khz = caps->rq_real_time ? NS_PER_S / MS_PER_S : mx5_get(general, MX5_CAP_CLOCK_KHZ);
	clock->gap = caps->rq_real_time ? RTE_BIT64(32) - NS_PER_S : 0;
	limits->rx_offloads |= RTE_ETH_RX_OFFLOAD_TIMESTAMP;
	if (mx5_get(general, MX5_CAP_WAIT_ON_TIME) && caps->sq_real_time == caps->rq_real_time &&
	    clock->khz != 0)
		limits->tx_offloads |= RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP;
	if (mlx5dv_query_device(adapter->base.context, &mapped) != 0 || mapped.comp_mask == 0)
		return;
	adapter->base.clock =
		RTE_PTR_ADD(mapped.hca_core_clock, caps->rq_real_time ? REAL_TIME_OFFSET : 0);
	clock->page = (off_t)CLOCK_PAGE * getpagesize();
	clock->offset = (uintptr_t)adapter->base.clock % getpagesize();
}

static int
read_rate_limits(struct mx5_adapter *adapter, const rte_be32_t *general)
{
	struct mx_limits *limits = &adapter->base.limits;
	rte_be32_t qos[MX5_CAP_WORDS] = {0};
	const int ret =
		mx5_get(general, MX5_CAP_HAS_QOS) ? query_page(adapter, MX5_CAP_PAGE_QOS, qos) : 0;

	if (ret < 0 || !mx5_get(qos, MX5_CAP_PACING) || !mx5_get(qos, MX5_CAP_PACING_FOR_DEVX))
		return ret;
	limits->least_mbps =
		(RTE_MAX(mx5_get(qos, MX5_CAP_LEAST_KBPS), 1u) - 1) / MX5_KBPS_PER_MBPS + 1;
	limits->most_mbps = mx5_get(qos, MX5_CAP_MOST_KBPS) / MX5_KBPS_PER_MBPS;
	limits->bounds_bursts = mx5_get(qos, MX5_CAP_PACING_BURST);
	limits->takes_typical_size = mx5_get(qos, MX5_CAP_PACING_TYPICAL_SIZE);
	return 0;
}

static void
read_striding(struct mx5_adapter *adapter, const rte_be32_t *general, const rte_be32_t *second)
{
	const uint32_t log_buffer = mx5_get(second, MX5_CAP_LOG_MIN_STRIDE_BUFFER);
	struct mx_limits *limits = &adapter->base.limits;

	if (!mx5_get(general, MX5_CAP_STRIDING_RQ))
		return;
	limits->log_min_stride_buffer = log_buffer != 0 ? log_buffer : LOG_MIN_STRIDE_BUFFER;
	limits->log_min_strides =
		mx5_get(general, MX5_CAP_FEW_STRIDES) ? LOG_FEW_STRIDES : MX5_BASE_LOG_STRIDES;
}

/*
 * A CQ's entries are as long as DPDK's cache lines, as in net_mlx5. Like Linux, the driver has them
 * padded if the processor's lines really are that long, so that the adapter writes whole lines.
 */
static void
read_cqes(struct mx5_adapter *adapter, const rte_be32_t *general)
{
	struct mx_limits *limits = &adapter->base.limits;
	const bool wide = MX5_CQ_STRIDE > sizeof(struct mx5_cqe);

	if (!wide)
		adapter->caps.cq_entry_size = MX5_ENTRY_64;
	else if (mx5_get(general, MX5_CAP_CQE_128_PADDING) &&
		 sysconf(_SC_LEVEL1_DCACHE_LINESIZE) >= (long)MX5_CQ_STRIDE)
		adapter->caps.cq_entry_size = MX5_ENTRY_128_PADDED;
	else
		adapter->caps.cq_entry_size = MX5_ENTRY_128;
	limits->compresses =
		mx5_get(general, wide ? MX5_CAP_CQE_128_COMPRESSION : MX5_CAP_CQE_COMPRESSION);
	limits->enhanced_layout = mx5_get(general, MX5_CAP_ENHANCED_LAYOUT);
	limits->mini_formats = (mx5_get(general, MX5_CAP_MINI_FLOW_TAG) ? MX_MINI_MARK : 0) |
			       (mx5_get(general, MX5_CAP_MINI_HEADER_TYPES) ? MX_MINI_TYPE : 0);
}

static int
read_rules(struct mx5_adapter *adapter, const rte_be32_t *general, const rte_be32_t *ethernet)
{
	rte_be32_t tables[MX5_CAP_WORDS] = {0};
	int ret = 0;

	if (mx5_get(general, MX5_CAP_HAS_FLOW_TABLES))
		ret = query_page(adapter, MX5_CAP_PAGE_FLOW_TABLES, tables);
	mx5_read_rule_caps(adapter, general, ethernet, tables);
	return ret;
}

int
mx5_read_caps(struct mx5_adapter *adapter)
{
	rte_be32_t general[MX5_CAP_WORDS], second[MX5_CAP_WORDS] = {0}, ethernet[MX5_CAP_WORDS];
	struct mx_limits *limits = &adapter->base.limits;
	struct mx5_caps *caps = &adapter->caps;
	uint16_t cqs;
	int ret;

	ret = query_page(adapter, MX5_CAP_PAGE_GENERAL, general);
	if (ret < 0)
		return ret;
	if (mx5_get(general, MX5_CAP_ETH_NET_OFFLOADS) == 0)
		return MX_FAIL(ENOTSUP, "%s: no raw Ethernet queues; set the link type to Ethernet",
			       adapter->base.name);
	ret = query_page(adapter, MX5_CAP_PAGE_ETHERNET, ethernet);
	if (ret == 0)
		ret = read_inline_mode(adapter, mx5_get(ethernet, MX5_CAP_WQE_INLINE_MODE));
	if (ret == 0 && mx5_get(general, MX5_CAP_HAS_PAGE_2))
		ret = query_page(adapter, MX5_CAP_PAGE_GENERAL_2, second);
	if (ret == 0)
		ret = read_rate_limits(adapter, general);
	if (ret == 0)
		ret = read_rules(adapter, general, ethernet);
	if (ret < 0)
		return ret;

	/* Only version 1 completions carry the user index, which tells members apart. */
	caps->rmp =
		mx5_get(general, MX5_CAP_RQ_ON_RMP) && mx5_get(general, MX5_CAP_CQE_VERSION) > 0;
	caps->cyclic_rmp = caps->rmp && mx5_get(general, MX5_CAP_BARE_CYCLIC_WQES);
	caps->enhanced_mpw = mx5_get(ethernet, MX5_CAP_ENHANCED_MPW);
	caps->wqe_segs =
		RTE_MIN(mx5_get(general, MX5_CAP_MAX_WQE_SZ_SQ) / sizeof(struct mx_data_seg),
			MX5_MAX_WQE_SEGS);

	limits->rss_types = MX_RSS_TYPES | MX_RSS_ONE_SIDE;
	read_cqes(adapter, general);
	limits->pads = mx5_get(general, MX5_CAP_END_PADDING);
	limits->masks_addresses = true;
	limits->replaces_queues = true;
	limits->rx_segments =
		RTE_MIN(mx5_get(general, MX5_CAP_MAX_WQE_SZ_RQ) / sizeof(struct mx_data_seg),
			MX_MAX_RX_SEGMENTS);
	read_offloads(adapter, ethernet);
	mx5_read_lro_caps(adapter, ethernet);
	read_striding(adapter, general, second);
	mx5_read_hairpin_caps(adapter, general, second);
	read_clock(adapter, general);
	/* Every queue has a CQ of its own. */
	cqs = limit(general, MX5_CAP_LOG_MAX_CQ, LOG_MAX_RING) / 2;
	limits->rss_table = RTE_MIN(limit(general, MX5_CAP_LOG_MAX_RQT_SIZE, LOG_MAX_RSS_TABLE),
				    limit(ethernet, MX5_CAP_RSS_IND_TBL, LOG_MAX_RSS_TABLE));
	limits->rx_queues =
		RTE_MIN(limit(general, MX5_CAP_LOG_MAX_RQ, rte_log2_u32(cqs)), limits->rss_table);
	limits->tx_queues = limit(general, MX5_CAP_LOG_MAX_SQ, rte_log2_u32(cqs));
	limits->tx_descs = limit(general, MX5_CAP_LOG_MAX_WQ_SZ, LOG_MAX_RING);
	limits->rx_descs = limit(general, MX5_CAP_LOG_MAX_CQ_SZ, rte_log2_u32(limits->tx_descs));
	return 0;
}
