/* SPDX-License-Identifier: BSD-3-Clause */

/* The operations on one Rx queue. */

#include <errno.h>

#include "hairpin.h"
#include "queues.h"

/* The port's statistics keep what the queue has counted. */
static void
free_queue(struct rte_eth_dev *dev, struct mx_rxq *rxq)
{
	struct mx_counters *former = &mx_ethdev_of(dev)->stats.former_rx;

	mx_rxq_destroy(rxq);
	*former = mx_counters_add(*former, mx_counters_sub(rxq->stats.total, rxq->stats.origin));
	mx_rxq_free(rxq);
}

/* In a running port, the new queue takes the old one's place in the steering tables. */
static int
replace(struct rte_eth_dev *dev, struct mx_rxq *old, struct mx_rxq *rxq)
{
	struct mx_steering *steering = mx_steering_of(dev);
	int ret;

	if (rxq->settings.interrupts || rxq->share_group != 0 || old->share_group != 0)
		return MX_FAIL(EBUSY,
			       "%s: Rx queue %u is shared or has interrupts; stop the port to set "
			       "it up again",
			       dev->data->name, rxq->index);
	ret = mx_rxq_create(rxq);
	if (ret < 0)
		return ret;
	ret = mx_steer_retarget(steering, rxq->index, rxq);
	/* Some tables may already point to the new queue, so point them back. */
	if (ret < 0)
		mx_steer_retarget(steering, old->index, old);
	return ret;
}

/*
 * ethdev releases the old queue before it calls this. In a running port, the old queue is only
 * listed as released, so that it can be put back if the new one fails.
 */
int
mx_rx_queue_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descs, unsigned int socket,
		  const struct rte_eth_rxconf *conf, struct rte_mempool *pool)
{
	struct mx_rx *rx = &mx_ethdev_of(dev)->rx;
	struct mx_rxq *old, *rxq = NULL;
	int ret;

	mx_lock(dev);
	old = mx_rxq_of(dev, index);
	if (old != NULL)
		LIST_REMOVE(old, released);
	ret = mx_rxq_setup(rx, index, descs, socket, conf, pool, &rxq);
	if (ret == 0 && old != NULL) {
		ret = replace(dev, old, rxq);
		free_queue(dev, ret < 0 ? rxq : old);
		mx_rx_sweep(rx);
	}
	dev->data->rx_queues[index] = ret < 0 ? old : rxq;
	mx_unlock(dev);
	/* Only in a running port does a queue get its ring, and so its stride buffers, here. */
	if (dev->data->dev_started)
		mx_queues_end_fast_free();
	return ret;
}

void
mx_rx_queue_release(struct rte_eth_dev *dev, uint16_t index)
{
	struct mx_rxq *rxq = dev->data->rx_queues[index];

	mx_lock(dev);
	if (rxq != NULL)
		mx_hairpin_release(dev, &rxq->hairpin);
	dev->data->rx_queues[index] = NULL;
	if (rxq != NULL && mx_rxq_has_ring(rxq))
		LIST_INSERT_HEAD(&mx_ethdev_of(dev)->queues.released_rx, rxq, released);
	else if (rxq != NULL)
		free_queue(dev, rxq);
	mx_unlock(dev);
}

void
mx_rx_free_released(struct rte_eth_dev *dev)
{
	struct mx_rxq *rxq;

	while ((rxq = LIST_FIRST(&mx_ethdev_of(dev)->queues.released_rx)) != NULL) {
		LIST_REMOVE(rxq, released);
		free_queue(dev, rxq);
	}
}

int
mx_rx_queue_start(struct rte_eth_dev *dev, uint16_t index)
{
	const int ret = MX_LOCKED(dev, mx_rxq_start(dev->data->rx_queues[index]));

	mx_report_shortage(&mx_ethdev_of(dev)->rx);
	return ret;
}

int
mx_rx_queue_stop(struct rte_eth_dev *dev, uint16_t index)
{
	return MX_LOCKED(dev, mx_rxq_stop(dev->data->rx_queues[index]));
}

void
mx_rx_queue_info(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_rxq_info *info)
{
	mx_rxq_info(dev->data->rx_queues[index], info);
}
