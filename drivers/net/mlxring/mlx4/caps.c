/* SPDX-License-Identifier: BSD-3-Clause */

/* What an adapter and a port can do. */

#include <errno.h>

#include "base/sysfs.h"
#include "mlx4.h"

#define CONNECTX3_VF 0x1004
#define CONNECTX3_PRO 0x1007
#define MAX_RING 32768

static void
read_offloads(struct mx4_adapter *adapter, const struct ibv_device_attr_ex *attr)
{
	struct mx_limits *limits = &adapter->base.limits;
	const bool tso = ibv_is_qpt_supported(attr->tso_caps.supported_qpts, IBV_QPT_RAW_PACKET);
	const bool pro = attr->orig_attr.vendor_part_id == CONNECTX3_PRO;

	limits->tunnels = adapter->vxlan_mode;
	if ((attr->raw_packet_caps & IBV_RAW_PACKET_CAP_SCATTER_FCS) != 0)
		limits->rx_offloads |= RTE_ETH_RX_OFFLOAD_KEEP_CRC;
	if ((attr->orig_attr.device_cap_flags & IBV_DEVICE_RAW_IP_CSUM) != 0)
		mx_limits_add_checksums(limits, tso ? attr->tso_caps.max_tso : 0,
					(struct mx_tx_tunnels){.parsed = pro ? MX_TX_TUNNEL_TSO : 0,
							       .only_ipv4 = true});
}

int
mx4_adapter_init(struct mx_adapter *base)
{
	struct mx4_adapter *adapter = (struct mx4_adapter *)base;
	struct ibv_device_attr_ex attr;
	const struct ibv_device_attr *caps = &attr.orig_attr;
	uint16_t descs, table;

	errno = ibv_query_device_ex(base->context, NULL, &attr);
	if (errno != 0)
		return mx_verbs_failed(base->name, "read the capabilities");
	if ((caps->device_cap_flags & IBV_DEVICE_MANAGED_FLOW_STEERING) == 0 ||
	    attr.rss_caps.max_rwq_indirection_table_size == 0)
		return MX_FAIL(ENOTSUP,
			       "%s: no flow steering or no RSS; load mlx4_core with "
			       "log_num_mgm_entry_size=-1",
			       base->name);
	adapter->vf = caps->vendor_part_id == CONNECTX3_VF;
	adapter->loops_back =
		adapter->vf || mx_device_number(base->context->device, "sriov_numvfs", 0) > 0;
	adapter->vxlan_mode = (attr.rss_caps.rx_hash_fields_mask & IBV_RX_HASH_INNER) != 0;
	descs = rte_align32prevpow2(RTE_MIN(RTE_MIN(caps->max_qp_wr, MAX_RING),
					    RTE_MIN(caps->max_cqe, caps->max_srq_wr) + 1));
	table = rte_align32prevpow2(
		RTE_MIN(attr.rss_caps.max_rwq_indirection_table_size, (uint32_t)MX_MAX_RSS_TABLE));
	base->limits = (struct mx_limits){
		.rx_queues = table,
		.tx_queues =
			RTE_MIN(RTE_MIN(caps->max_qp, caps->max_cq) / 2, RTE_MAX_QUEUES_PER_PORT),
		.rx_descs = descs,
		.tx_descs = descs,
		.tx_segments = RTE_MIN((uint32_t)caps->max_sge, MX4_MAX_WQE_SEGS - 1),
		.rx_segments = RTE_MIN((uint32_t)caps->max_sge, MX_MAX_RX_SEGMENTS),
		.rss_table = table,
		.echoes = adapter->loops_back,
		.rss_types = mx4_rss_types(attr.rss_caps.rx_hash_fields_mask),
	};
	read_offloads(adapter, &attr);
	return mx4_install_allocator(adapter);
}

int
mx4_port_init(struct mx_port *port)
{
	/*
	 * Linux creates no WQ on an adapter that cannot keep the FCS, even if nobody asks for it.
	 */
	if (port->args.srq == MX_RING_PRIVATE &&
	    (port->limits.rx_offloads & RTE_ETH_RX_OFFLOAD_KEEP_CRC) == 0)
		return MX_FAIL(
			ENOTSUP,
			"%s: the kernel gives Rx queues only to an adapter that can keep the "
			"FCS; update the firmware, or give srq=list",
			port->data->name);
	if (port->args.srq == MX_RING_PRIVATE)
		return 0;
	if (port->args.srq == MX_RING_CYCLIC)
		return MX_FAIL(ENOTSUP, "%s: ConnectX-3 has no cyclic shared ring; use srq=list",
			       port->data->name);
	if (mx4_adapter_of(port)->vxlan_mode)
		return MX_FAIL(
			ENOTSUP,
			"%s: in VXLAN offload mode the kernel detaches a raw QP from its SRQ; "
			"leave srq=list out",
			port->data->name);
	/* An SRQ does not combine with RSS, so nothing would reach a second queue. */
	port->limits.can_share = true;
	port->limits.always_shares = true;
	port->limits.rx_queues = 1;
	port->limits.rss_table = 1;
	port->limits.rss_types = 0;
	/* The kernel lets only a WQ keep the FCS. */
	port->limits.rx_offloads &= ~RTE_ETH_RX_OFFLOAD_KEEP_CRC;
	return 0;
}
