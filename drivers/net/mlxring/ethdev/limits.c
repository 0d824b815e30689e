/* SPDX-License-Identifier: BSD-3-Clause */

/* A port's limits and offloads, as rte_eth_dev_info_get() gives them. */

#include "queues.h"
#include "tx/plan.h"

#define DEFAULT_DESCS 256
#define BEST_BURST 32

const uint32_t mx_packet_types[] = {
	RTE_PTYPE_L2_ETHER,
	RTE_PTYPE_L3_IPV4_EXT_UNKNOWN,
	RTE_PTYPE_L3_IPV6_EXT_UNKNOWN,
	RTE_PTYPE_L4_NONFRAG,
	RTE_PTYPE_L4_FRAG,
	RTE_PTYPE_L4_TCP,
	RTE_PTYPE_L4_UDP,
	RTE_PTYPE_INNER_L3_IPV4_EXT_UNKNOWN,
	RTE_PTYPE_INNER_L3_IPV6_EXT_UNKNOWN,
	RTE_PTYPE_INNER_L4_NONFRAG,
	RTE_PTYPE_INNER_L4_FRAG,
	RTE_PTYPE_INNER_L4_TCP,
	RTE_PTYPE_INNER_L4_UDP,
	RTE_PTYPE_UNKNOWN,
};

/* An inlined header takes the place of data segments. */
static uint16_t
tx_segments(const struct mx_port *port)
{
	const uint64_t offloads = port->data->dev_conf.txmode.offloads;

	if ((offloads & MX_TX_TSO) != 0)
		return port->limits.tx_segments - mx_segs_for(MX_MAX_TSO_HEADER + RTE_VLAN_HLEN);
	return port->limits.tx_segments - ((offloads & RTE_ETH_TX_OFFLOAD_VLAN_INSERT) != 0);
}

static void
describe_queues(const struct mx_port *port, struct rte_eth_dev_info *info)
{
	const struct mx_limits *limits = &port->limits;
	const struct rte_eth_dev_portconf preferred = {
		.burst_size = BEST_BURST, .ring_size = DEFAULT_DESCS, .nb_queues = 1};

	info->min_rx_bufsize = RTE_ETHER_MIN_LEN;
	info->max_rx_queues = RTE_MIN(limits->rx_queues, RTE_MAX_QUEUES_PER_PORT);
	info->max_tx_queues = RTE_MIN(limits->tx_queues, RTE_MAX_QUEUES_PER_PORT);
	info->dev_capa |= limits->can_share ? RTE_ETH_DEV_CAPA_RXQ_SHARE : 0;
	info->dev_capa |= RTE_ETH_DEV_CAPA_RUNTIME_TX_QUEUE_SETUP;
	info->dev_capa |= limits->replaces_queues ? RTE_ETH_DEV_CAPA_RUNTIME_RX_QUEUE_SETUP : 0;
	info->rx_queue_offload_capa = RTE_ETH_RX_OFFLOAD_SCATTER | limits->rx_offloads;
	info->rx_offload_capa |= info->rx_queue_offload_capa;
	info->tx_queue_offload_capa = RTE_ETH_TX_OFFLOAD_MULTI_SEGS | limits->tx_offloads;
	info->tx_queue_offload_capa |= limits->striding ? 0 : RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	info->tx_offload_capa = info->tx_queue_offload_capa;
	if ((limits->rx_offloads & RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT) != 0)
		info->rx_seg_capa = (struct rte_eth_rxseg_capa){
			.multi_pools = 1, .offset_allowed = 1, .max_nseg = MX_MAX_SPLIT};
	if ((limits->rx_offloads & RTE_ETH_RX_OFFLOAD_TCP_LRO) != 0)
		info->max_lro_pkt_size = MX_MAX_LRO_SIZE;
	mx_offer_selective_rx(info, limits->null_key != 0);
	info->rx_desc_lim.nb_max = limits->rx_descs;
	/* A list's link takes the place of one segment. */
	info->rx_desc_lim.nb_seg_max = limits->rx_segments - (port->args.srq == MX_RING_LIST);
	info->rx_desc_lim.nb_mtu_seg_max = info->rx_desc_lim.nb_seg_max;
	info->tx_desc_lim.nb_max = limits->tx_descs;
	info->tx_desc_lim.nb_seg_max = tx_segments(port);
	info->tx_desc_lim.nb_mtu_seg_max = tx_segments(port);
	info->default_rxconf.rx_drop_en = 1;
	info->default_rxportconf = preferred;
	info->default_txportconf = preferred;
}

static void
describe_steering(const struct mx_port *port, const struct mx_rss *rss,
		  struct rte_eth_dev_info *info)
{
	info->max_mac_addrs = MX_MAX_MAC_ADDRS;
	info->dev_capa |= RTE_ETH_DEV_CAPA_FLOW_RULE_KEEP;
	if (mx_can(&port->limits.rules[0], MX_CAN_COUNT))
		info->dev_capa |= RTE_ETH_DEV_CAPA_FLOW_SHARED_OBJECT_KEEP;
	info->rx_offload_capa |= RTE_ETH_RX_OFFLOAD_VLAN_FILTER;
	info->rx_offload_capa |= port->limits.rss_types != 0 ? RTE_ETH_RX_OFFLOAD_RSS_HASH : 0;
	mx_offer_hash(info, RTE_ETH_HASH_FUNCTION_TOEPLITZ);
	if (mx_can(&port->limits.rules[0], MX_CAN_HASH_SYMMETRICALLY))
		mx_offer_hash(info, RTE_ETH_HASH_FUNCTION_SYMMETRIC_TOEPLITZ);
	info->hash_key_size = MX_RSS_KEY_SIZE;
	info->flow_type_rss_offloads = port->limits.rss_types;
	info->reta_size = rss->table_size != 0 ? rss->table_size : port->limits.rss_table;
}

int
mx_port_info(struct rte_eth_dev *dev, struct rte_eth_dev_info *info)
{
	const struct mx_port *port = mx_port_of(dev);
	const struct mx_limits *limits = &port->limits;

	info->if_index = port->ifindex;
	info->speed_capa = mx_speed_flags(&port->shared.modes);
	info->min_mtu = RTE_ETHER_MIN_MTU;
	info->max_mtu = limits->mtu;
	info->max_rx_pktlen = limits->mtu + RTE_ETHER_HDR_LEN + RTE_ETHER_CRC_LEN;
	info->switch_info.name = port->shared.adapter_name;
	info->switch_info.domain_id = port->shared.domain;
	/*
	 * Like net_mlx5, report no number in the switch. VPP would add one to the interface's name.
	 */
	info->switch_info.port_id = UINT16_MAX;
	describe_queues(port, info);
	describe_steering(port, &mx_steering_of(dev)->rss, info);
	return 0;
}
