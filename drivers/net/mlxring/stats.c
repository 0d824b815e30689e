/* SPDX-License-Identifier: BSD-3-Clause */

#include "port.h"
#include "rxq.h"
#include "txq.h"

static struct mx_counters
since_reset(const struct mx_queue_stats *stats)
{
	return (struct mx_counters){
		.packets = stats->total.packets - stats->origin.packets,
		.bytes = stats->total.bytes - stats->origin.bytes,
		.errors = stats->total.errors - stats->origin.errors,
		.no_mbuf = stats->total.no_mbuf - stats->origin.no_mbuf,
	};
}

/* Widens the device's 32-bit count. */
static void
update_missed(struct mx_port *port)
{
	uint32_t count;

	if (port->family->missed(port, &count) < 0)
		return;
	port->missed += count - port->missed_seen;
	port->missed_seen = count;
}

int
mx_stats_get(struct rte_eth_dev *dev, struct rte_eth_stats *stats)
{
	struct mx_port *port = mx_port_of(dev);

	for (uint16_t i = 0; i < dev->data->nb_rx_queues; i++) {
		const struct mx_rxq *rxq = dev->data->rx_queues[i];
		struct mx_counters count;

		if (rxq == NULL)
			continue;
		count = since_reset(&rxq->stats);
		stats->ipackets += count.packets;
		stats->ibytes += count.bytes;
		stats->ierrors += count.errors;
		stats->rx_nombuf += count.no_mbuf;
		if (i < RTE_ETHDEV_QUEUE_STAT_CNTRS) {
			stats->q_ipackets[i] = count.packets;
			stats->q_ibytes[i] = count.bytes;
			stats->q_errors[i] = count.errors;
		}
	}
	for (uint16_t i = 0; i < dev->data->nb_tx_queues; i++) {
		const struct mx_txq *txq = dev->data->tx_queues[i];
		struct mx_counters count;

		if (txq == NULL)
			continue;
		count = since_reset(&txq->stats);
		stats->opackets += count.packets;
		stats->obytes += count.bytes;
		stats->oerrors += count.errors;
		if (i < RTE_ETHDEV_QUEUE_STAT_CNTRS) {
			stats->q_opackets[i] = count.packets;
			stats->q_obytes[i] = count.bytes;
		}
	}
	update_missed(port);
	stats->imissed = port->missed;
	return 0;
}

int
mx_stats_reset(struct rte_eth_dev *dev)
{
	struct mx_port *port = mx_port_of(dev);

	for (uint16_t i = 0; i < dev->data->nb_rx_queues; i++) {
		struct mx_rxq *rxq = dev->data->rx_queues[i];

		if (rxq != NULL)
			rxq->stats.origin = rxq->stats.total;
	}
	for (uint16_t i = 0; i < dev->data->nb_tx_queues; i++) {
		struct mx_txq *txq = dev->data->tx_queues[i];

		if (txq != NULL)
			txq->stats.origin = txq->stats.total;
	}
	update_missed(port);
	port->missed = 0;
	return 0;
}
