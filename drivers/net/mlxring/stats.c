/* SPDX-License-Identifier: BSD-3-Clause */

#include "port.h"
#include "rxq.h"
#include "txq.h"

/* The lock keeps a share group from going away meanwhile. */
static struct mx_counters
rx_totals(const struct mx_port *port, const struct mx_rxq *rxq)
{
	struct mx_counters totals;

	pthread_mutex_lock(&port->adapter->lock);
	totals = mx_rxq_counters(rxq);
	pthread_mutex_unlock(&port->adapter->lock);
	return totals;
}

/* Widens the device's 32-bit count. */
static void
update_missed(struct mx_port *port)
{
	uint32_t count;

	if (port->family->missed == NULL || port->family->missed(port, &count) < 0)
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
		count = mx_counters_sub(rx_totals(port, rxq), rxq->stats.origin);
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
		count = mx_counters_sub(txq->stats.total, txq->stats.origin);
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
			rxq->stats.origin = rx_totals(port, rxq);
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
