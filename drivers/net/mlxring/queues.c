/* SPDX-License-Identifier: BSD-3-Clause */

#include <unistd.h>

#include <rte_string_fns.h>

#include "port.h"
#include "vector.h"

#define DEFAULT_DESCS 256
#define BEST_BURST 32

volatile void *mx_doorbells[RTE_MAX_ETHPORTS];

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
	info->tx_queue_offload_capa =
		RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE | RTE_ETH_TX_OFFLOAD_MULTI_SEGS;
	info->tx_offload_capa = info->tx_queue_offload_capa;
	info->rx_desc_lim.nb_max = limits->rx_descs;
	info->rx_desc_lim.nb_seg_max = 1;
	info->rx_desc_lim.nb_mtu_seg_max = 1;
	info->tx_desc_lim.nb_max = limits->tx_descs;
	info->tx_desc_lim.nb_seg_max = limits->tx_segments;
	info->tx_desc_lim.nb_mtu_seg_max = limits->tx_segments;
	info->default_rxconf.rx_drop_en = 1;
	info->default_rxportconf = preferred;
	info->default_txportconf = preferred;
}

void
mx_set_doorbell(struct mx_port *port, void *doorbell, off_t page)
{
	mx_doorbells[port->data->port_id] = doorbell;
	port->queues.doorbell_page = page;
	port->queues.doorbell_offset = (uintptr_t)doorbell % getpagesize();
}

struct mx_rxq *
mx_port_rxq(const struct mx_port *port, uint16_t index)
{
	return port->data->rx_queues[index];
}

void
mx_queues_follow_flows(struct mx_port *port __rte_unused, bool follow __rte_unused)
{
}

int
mx_queues_start(struct mx_port *port)
{
	int ret = 0;

	mx_fill_classes(port);
	for (uint16_t i = 0; ret == 0 && i < port->data->nb_tx_queues; i++)
		ret = mx_txq_start(port, i);
	for (uint16_t i = 0; ret == 0 && i < port->data->nb_rx_queues; i++)
		ret = mx_rxq_start(port, i);
	if (ret == 0)
		ret = mx_steer_start(port);
	if (ret < 0)
		mx_queues_stop(port);
	return ret;
}

void
mx_queues_stop(struct mx_port *port)
{
	mx_steer_stop(port);
	for (uint16_t i = 0; i < port->data->nb_rx_queues; i++)
		mx_rxq_stop(port, i);
	for (uint16_t i = 0; i < port->data->nb_tx_queues; i++)
		mx_txq_stop(port, i);
}

void
mx_queues_release(struct rte_eth_dev *dev)
{
	for (uint16_t i = 0; i < dev->data->nb_rx_queues; i++)
		mx_rxq_release(dev, i);
	for (uint16_t i = 0; i < dev->data->nb_tx_queues; i++)
		mx_txq_release(dev, i);
}

int
mx_queues_check_mtu(const struct mx_port *port, uint16_t mtu)
{
	int ret = 0;

	/* A stopped port may yet get other pools; start checks them. */
	for (uint16_t i = 0; ret == 0 && port->data->dev_started && i < port->data->nb_rx_queues;
	     i++)
		ret = mx_rxq_check_mtu(port, mx_port_rxq(port, i), mtu);
	return ret;
}

static bool
uses_vectors(const struct mx_port *port)
{
	return port->args.rx_vec_en && mx_vector_usable();
}

void
mx_queues_install(struct rte_eth_dev *dev, const struct mx_family *family)
{
	dev->rx_pkt_burst = rte_eth_pkt_burst_dummy;
	dev->tx_pkt_burst = rte_eth_pkt_burst_dummy;
	if (family == NULL)
		return;
	dev->rx_pkt_burst = uses_vectors(mx_port_of(dev)) ? family->rx_vector : family->rx_scalar;
	dev->tx_pkt_burst = family->tx_burst;
}

int
mx_rx_burst_mode(struct rte_eth_dev *dev, uint16_t queue __rte_unused,
		 struct rte_eth_burst_mode *mode)
{
	rte_strlcpy(mode->info, uses_vectors(mx_port_of(dev)) ? MX_VECTOR_NAME : "Scalar",
		    sizeof(mode->info));
	return 0;
}

int
mx_tx_burst_mode(struct rte_eth_dev *dev, uint16_t queue __rte_unused,
		 struct rte_eth_burst_mode *mode)
{
	rte_strlcpy(mode->info, mx_port_of(dev)->limits.multi_packet ? "Enhanced MPW" : "SEND",
		    sizeof(mode->info));
	return 0;
}
