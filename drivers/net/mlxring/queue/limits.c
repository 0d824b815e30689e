/* SPDX-License-Identifier: BSD-3-Clause */

/* The limits and offloads of queues, as rte_eth_dev_info_get() gives them. */

#include "port/port.h"
#include "tx/plan.h"

#define DEFAULT_DESCS 256
#define BEST_BURST 32

/* An inlined header takes the place of data segments. */
static uint16_t
tx_segments(const struct mx_port *port)
{
	const uint64_t offloads = port->data->dev_conf.txmode.offloads;

	if ((offloads & MX_TX_TSO) != 0)
		return port->limits.tx_segments - mx_segs_for(MX_MAX_TSO_HEADER + RTE_VLAN_HLEN);
	return port->limits.tx_segments - ((offloads & RTE_ETH_TX_OFFLOAD_VLAN_INSERT) != 0);
}

void
mx_queues_info(const struct mx_port *port, struct rte_eth_dev_info *info)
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
	info->tx_queue_offload_capa |= limits->attaches ? 0 : RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	info->tx_offload_capa = info->tx_queue_offload_capa;
	if ((limits->rx_offloads & RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT) != 0)
		info->rx_seg_capa = (struct rte_eth_rxseg_capa){
			.multi_pools = 1, .offset_allowed = 1, .max_nseg = MX_MAX_SPLIT};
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
