/* SPDX-License-Identifier: BSD-3-Clause */

/* The operations on a port's queues. */

#ifndef MX_ETHDEV_QUEUES_H
#define MX_ETHDEV_QUEUES_H

#include "ethdev.h"

/* queues.c. The caller holds the adapter's lock. */
/* Creates the queues, and the steering to them. */
int mx_queues_start(struct rte_eth_dev *dev);
/*
 * Even after a failure every queue has stopped. A later start, stop or close tries again to destroy
 * the objects that remain.
 */
int mx_queues_stop(struct rte_eth_dev *dev);
int mx_queues_close(struct rte_eth_dev *dev);

/* rx_queue.c and tx_queue.c: ethdev's operations on one queue, and what queues.c needs of them. */
int mx_rx_queue_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descs, unsigned int socket,
		      const struct rte_eth_rxconf *conf, struct rte_mempool *pool);
void mx_rx_queue_release(struct rte_eth_dev *dev, uint16_t index);
int mx_rx_queue_start(struct rte_eth_dev *dev, uint16_t index);
int mx_rx_queue_stop(struct rte_eth_dev *dev, uint16_t index);
void mx_rx_queue_info(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_rxq_info *info);
void mx_rx_free_released(struct rte_eth_dev *dev);
int mx_tx_queue_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descs, unsigned int socket,
		      const struct rte_eth_txconf *conf);
void mx_tx_queue_release(struct rte_eth_dev *dev, uint16_t index);
int mx_tx_queue_start(struct rte_eth_dev *dev, uint16_t index);
int mx_tx_queue_stop(struct rte_eth_dev *dev, uint16_t index);
void mx_tx_queue_info(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_txq_info *info);
/* Frees the released Tx queues. One that the adapter refuses to destroy stays for another try. */
int mx_tx_free_released(struct rte_eth_dev *dev);
/* At close: leaves the further tries to another port of the adapter, if there is one. */
void mx_tx_leave_released(struct rte_eth_dev *dev);
/* Gives a Tx queue its device objects, if it has none. */
int mx_tx_queue_create(struct mx_txq *txq);

/* neighbours.c: operations that reach the queues of every port. */
/*
 * Turns fast free off in every Tx queue of the process if any ring strides. That ring's mbufs can
 * have external buffers, which fast free would not detach. Call after creating an Rx ring and
 * before it can be polled, with no adapter's lock held.
 */
void mx_queues_end_fast_free(void);
/* Makes every Tx queue wary, if there is device memory. The caller holds no adapter's lock. */
void mx_queues_heed_device_memory(void);
/* After an error event, finds and recovers the queues that have failed without a completion. */
int mx_queues_check(struct mx_adapter *adapter);
/* A mempool callback; arg is the adapter. */
void mx_queues_on_pool_event(enum rte_mempool_event event, struct rte_mempool *pool, void *arg);

/* limits.c and dispatch.c. These read only what every process shares. */
int mx_port_info(struct rte_eth_dev *dev, struct rte_eth_dev_info *info);
extern const uint32_t mx_packet_types[];
/* Sets the fast-path functions of a started port; with a NULL family, those of a stopped one. */
void mx_queues_install(struct rte_eth_dev *dev, const struct mx_family *family);
int mx_rx_burst_mode(struct rte_eth_dev *dev, uint16_t queue, struct rte_eth_burst_mode *mode);
int mx_tx_burst_mode(struct rte_eth_dev *dev, uint16_t queue, struct rte_eth_burst_mode *mode);

/* interrupts.c. Call mx_interrupts_close() even if the open has failed. */
int mx_interrupts_open(struct rte_eth_dev *dev);
void mx_interrupts_close(struct rte_eth_dev *dev);
int mx_rx_interrupt_on(struct rte_eth_dev *dev, uint16_t queue);
int mx_rx_interrupt_off(struct rte_eth_dev *dev, uint16_t queue);

/* pool_budget.c */
/* After the rings are filled: warns of a pool that could run dry for good, or refuses it. */
int mx_check_pools(const struct mx_port *port);
/* After a failed start: logs the shortage of mbufs, if that was the cause. */
void mx_report_shortage(struct mx_rx *rx);

/* The Rx queue at this index, even if ethdev has released it and has not set up a new one. */
static inline struct mx_rxq *
mx_rxq_of(const struct rte_eth_dev *dev, uint16_t index)
{
	struct mx_rxq *rxq = dev->data->rx_queues[index];

	if (rxq == NULL)
		LIST_FOREACH(rxq, &mx_ethdev_of(dev)->queues.released_rx, released)
			if (rxq->index == index)
				break;
	return rxq;
}

/* The same for Tx. Of several released queues with one index, the newest is first in the list. */
static inline struct mx_txq *
mx_txq_of(const struct rte_eth_dev *dev, uint16_t index)
{
	struct mx_txq *txq = dev->data->tx_queues[index];

	if (txq == NULL)
		LIST_FOREACH(txq, &mx_ethdev_of(dev)->queues.released_tx, released)
			if (txq->index == index)
				break;
	return txq;
}

#endif
