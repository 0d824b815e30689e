/* SPDX-License-Identifier: BSD-3-Clause */

#include "port/port.h"
#include "rx/rxq.h"
#include "tx/txq.h"

/* Widens the device's 32-bit count. */
uint64_t
mx_stats_missed(struct mx_port *port)
{
	uint32_t count;
	uint64_t total;

	pthread_mutex_lock(&port->adapter->lock);
	if (port->family->missed != NULL && port->family->missed(port, &count) == 0)
		port->missed += (uint32_t)(count - port->missed);
	total = port->missed;
	pthread_mutex_unlock(&port->adapter->lock);
	return total;
}

/* The lock keeps queues and share groups from going away meanwhile. */
int
mx_stats_read(struct rte_eth_dev *dev, struct mx_stats *stats)
{
	struct mx_port *port = mx_port_of(dev);

	pthread_mutex_lock(&port->adapter->lock);
	for (uint16_t i = 0; i < dev->data->nb_rx_queues; i++) {
		const struct mx_rxq *rxq = dev->data->rx_queues[i];
		struct mx_counters count;

		if (rxq == NULL)
			continue;
		count = mx_counters_sub(mx_rxq_counters(rxq), rxq->stats.origin);
		stats->port.ipackets += count.packets;
		stats->port.ibytes += count.bytes;
		stats->port.ierrors += count.errors;
		stats->port.rx_nombuf += count.no_mbuf;
		if (i < RTE_ETHDEV_QUEUE_STAT_CNTRS) {
			stats->queues.q_ipackets[i] = count.packets;
			stats->queues.q_ibytes[i] = count.bytes;
			stats->queues.q_errors[i] = count.errors;
		}
	}
	for (uint16_t i = 0; i < dev->data->nb_tx_queues; i++) {
		const struct mx_txq *txq = dev->data->tx_queues[i];
		struct mx_counters count;

		if (txq == NULL)
			continue;
		count = mx_counters_sub(txq->stats.total, txq->stats.origin);
		stats->port.opackets += count.packets;
		stats->port.obytes += count.bytes;
		stats->port.oerrors += count.errors;
		if (i < RTE_ETHDEV_QUEUE_STAT_CNTRS) {
			stats->queues.q_opackets[i] = count.packets;
			stats->queues.q_obytes[i] = count.bytes;
		}
	}
	stats->port.imissed = mx_stats_missed(port) - port->missed_origin;
	pthread_mutex_unlock(&port->adapter->lock);
	return 0;
}

int
mx_stats_reset(struct rte_eth_dev *dev)
{
	struct mx_port *port = mx_port_of(dev);

	pthread_mutex_lock(&port->adapter->lock);
	for (uint16_t i = 0; i < dev->data->nb_rx_queues; i++) {
		struct mx_rxq *rxq = dev->data->rx_queues[i];

		if (rxq != NULL)
			rxq->stats.origin = mx_rxq_counters(rxq);
	}
	for (uint16_t i = 0; i < dev->data->nb_tx_queues; i++) {
		struct mx_txq *txq = dev->data->tx_queues[i];

		if (txq != NULL)
			txq->stats.origin = txq->stats.total;
	}
	port->missed_origin = mx_stats_missed(port);
	pthread_mutex_unlock(&port->adapter->lock);
	return 0;
}
