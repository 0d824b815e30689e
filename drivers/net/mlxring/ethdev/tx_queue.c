/* SPDX-License-Identifier: BSD-3-Clause */

/* The operations on one Tx queue. */

#include <errno.h>

#include "hairpin.h"
#include "memory/stride_pool.h"
#include "queues.h"

/* The index of a released queue that a closed port has left to this one. */
#define INHERITED UINT16_MAX

int
mx_tx_free_released(struct rte_eth_dev *dev)
{
	struct mx_ethdev *eth = mx_ethdev_of(dev);
	struct mx_txq *txq, *next;
	int result = 0;

	for (txq = LIST_FIRST(&eth->queues.released_tx); txq != NULL; txq = next) {
		const int ret = mx_txq_destroy(txq);

		next = LIST_NEXT(txq, released);
		if (txq->index != INHERITED)
			result = mx_first_error(result, ret);
		/* The port's statistics keep what the queue has counted. */
		eth->stats.former_tx = mx_counters_add(
			eth->stats.former_tx, mx_counters_sub(txq->stats.total, txq->stats.origin));
		txq->stats.origin = txq->stats.total;
		if (ret == 0) {
			LIST_REMOVE(txq, released);
			mx_txq_free(txq);
		}
	}
	return result;
}

void
mx_tx_leave_released(struct rte_eth_dev *dev)
{
	struct mx_port *heir = LIST_FIRST(&mx_port_of(dev)->adapter->probed);
	struct mx_txq *txq;

	while ((txq = LIST_FIRST(&mx_ethdev_of(dev)->queues.released_tx)) != NULL) {
		LIST_REMOVE(txq, released);
		if (heir == NULL) {
			mx_txq_free(txq);
			continue;
		}
		txq->port = heir;
		txq->index = INHERITED;
		LIST_INSERT_HEAD(&mx_ethdev_of(mx_dev_of(heir))->queues.released_tx, txq, released);
	}
}

static struct mx_txq *
take_back(struct rte_eth_dev *dev, uint16_t index)
{
	struct mx_txq *txq = mx_txq_of(dev, index);

	if (txq != NULL)
		LIST_REMOVE(txq, released);
	return txq;
}

/*
 * ethdev releases the old queue before it calls this. In a running port, the old queue is only
 * listed as released, so that it can be put back if the new one fails.
 */
int
mx_tx_queue_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descs, unsigned int socket,
		  const struct rte_eth_txconf *conf)
{
	struct mx_txq *txq = mx_txq_setup(mx_port_of(dev), index, descs, socket, conf);

	mx_lock(dev);
	dev->data->tx_queues[index] =
		txq == NULL && dev->data->dev_started ? take_back(dev, index) : txq;
	mx_tx_free_released(dev);
	mx_unlock(dev);
	return txq != NULL ? 0 : -ENOMEM;
}

void
mx_tx_queue_release(struct rte_eth_dev *dev, uint16_t index)
{
	struct mx_txq *txq = dev->data->tx_queues[index];

	mx_lock(dev);
	if (txq != NULL)
		mx_hairpin_release(dev, &txq->hairpin);
	dev->data->tx_queues[index] = NULL;
	if (txq != NULL)
		LIST_INSERT_HEAD(&mx_ethdev_of(dev)->queues.released_tx, txq, released);
	if (!dev->data->dev_started)
		mx_tx_free_released(dev);
	mx_unlock(dev);
}

/*
 * Fast free is off while any port strides. It would not detach the external buffers of that port's
 * mbufs, and an application that forwards them cannot know that they have any.
 */
int
mx_tx_queue_create(struct mx_txq *txq)
{
	const int ret = txq->lingers ? mx_txq_destroy(txq) : 0;

	return ret < 0 || txq->created ? ret : mx_txq_create(txq, !mx_strides_anywhere());
}

int
mx_tx_queue_start(struct rte_eth_dev *dev, uint16_t index)
{
	struct mx_txq *txq = dev->data->tx_queues[index];
	int ret;

	mx_lock(dev);
	mx_mr_find_device_pools(txq->port->adapter->mrs);
	ret = mx_tx_queue_create(txq);
	if (ret == 0)
		mx_txq_run(txq);
	mx_events_watch_queues(dev);
	mx_unlock(dev);
	return ret;
}

/* No other object refers to an SQ, so stopping the queue simply destroys it. */
int
mx_tx_queue_stop(struct rte_eth_dev *dev, uint16_t index)
{
	struct mx_txq *txq = dev->data->tx_queues[index];
	int ret;

	mx_lock(dev);
	mx_txq_drain(txq, &(unsigned int){0});
	ret = mx_txq_destroy(txq);
	mx_unlock(dev);
	return ret;
}

void
mx_tx_queue_info(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_txq_info *info)
{
	mx_txq_info(dev->data->tx_queues[index], info);
}
