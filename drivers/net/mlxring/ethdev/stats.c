/* SPDX-License-Identifier: BSD-3-Clause */

/* A port's basic statistics, summed from the counters of its queues. */

#include "stats.h"
#include "queues.h"

/* Widens the device's 32-bit count. */
uint64_t
mx_stats_missed(struct rte_eth_dev *dev)
{
	struct mx_port *port = mx_port_of(dev);
	uint32_t count;
	uint64_t total;

	mx_lock(dev);
	if (port->adapter->family->missed != NULL &&
	    port->adapter->family->missed(port, &count) == 0)
		mx_ethdev_of(dev)->stats.missed +=
			(uint32_t)(count - mx_ethdev_of(dev)->stats.missed);
	total = mx_ethdev_of(dev)->stats.missed;
	mx_unlock(dev);
	return total;
}

static void
add_received(struct rte_eth_stats *stats, struct mx_counters count)
{
	stats->ipackets += count.packets;
	stats->ibytes += count.bytes;
	stats->ierrors += count.errors;
	stats->rx_nombuf += count.no_mbuf;
}

static void
add_sent(struct rte_eth_stats *stats, struct mx_counters count)
{
	stats->opackets += count.packets;
	stats->obytes += count.bytes;
	stats->oerrors += count.errors;
}

/* The lock keeps queues and share groups from going away meanwhile. */
int
mx_stats_read(struct rte_eth_dev *dev, struct mx_stats *stats)
{
	const struct mx_port_stats *own = &mx_ethdev_of(dev)->stats;

	mx_lock(dev);
	add_received(&stats->port, own->former_rx);
	add_sent(&stats->port, own->former_tx);
	for (uint16_t i = 0; i < dev->data->nb_rx_queues; i++) {
		const struct mx_rxq *rxq = mx_rxq_of(dev, i);
		struct mx_counters count;

		if (rxq == NULL)
			continue;
		count = mx_counters_sub(mx_rxq_counters(rxq), rxq->stats.origin);
		add_received(&stats->port, count);
		if (i < RTE_ETHDEV_QUEUE_STAT_CNTRS) {
			stats->queues.q_ipackets[i] = count.packets;
			stats->queues.q_ibytes[i] = count.bytes;
			stats->queues.q_errors[i] = count.errors;
		}
	}
	for (uint16_t i = 0; i < dev->data->nb_tx_queues; i++) {
		const struct mx_txq *txq = mx_txq_of(dev, i);
		struct mx_counters count;

		if (txq == NULL)
			continue;
		count = mx_counters_sub(txq->stats.total, txq->stats.origin);
		add_sent(&stats->port, count);
		if (i < RTE_ETHDEV_QUEUE_STAT_CNTRS) {
			stats->queues.q_opackets[i] = count.packets;
			stats->queues.q_obytes[i] = count.bytes;
		}
	}
	stats->port.imissed = mx_stats_missed(dev) - own->missed_origin;
	mx_unlock(dev);
	return 0;
}

int
mx_stats_reset(struct rte_eth_dev *dev)
{
	struct mx_port_stats *own = &mx_ethdev_of(dev)->stats;

	mx_lock(dev);
	for (uint16_t i = 0; i < dev->data->nb_rx_queues; i++) {
		struct mx_rxq *rxq = mx_rxq_of(dev, i);

		if (rxq != NULL)
			rxq->stats.origin = mx_rxq_counters(rxq);
	}
	for (uint16_t i = 0; i < dev->data->nb_tx_queues; i++) {
		struct mx_txq *txq = mx_txq_of(dev, i);

		if (txq != NULL)
			txq->stats.origin = txq->stats.total;
	}
	own->former_rx = own->former_tx = (struct mx_counters){0};
	own->missed_origin = mx_stats_missed(dev);
	mx_unlock(dev);
	return 0;
}
