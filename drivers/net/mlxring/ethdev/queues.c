/* SPDX-License-Identifier: BSD-3-Clause */

/* Starts and stops all the queues of a port, and the steering that leads frames to them. */

#include <ctype.h>
#include <errno.h>

#include "hairpin.h"
#include "queues.h"

static int
not_set_up(const struct rte_eth_dev *dev, char direction, uint16_t index)
{
	return MX_FAIL(EINVAL, "%s: %cx queue %u is not set up; call rte_eth_%cx_queue_setup()",
		       dev->data->name, direction, index, tolower(direction));
}

static int
start_txq(struct rte_eth_dev *dev, uint16_t index)
{
	struct mx_txq *txq = dev->data->tx_queues[index];
	int ret;

	if (txq != NULL && txq->hairpin != NULL)
		return mx_hairpin_create(txq->hairpin);
	ret = txq != NULL ? mx_tx_queue_create(txq) : not_set_up(dev, 'T', index);
	if (ret == 0 && !txq->deferred)
		mx_txq_run(txq);
	return ret;
}

static int
start_rxq(struct rte_eth_dev *dev, uint16_t index)
{
	struct mx_rxq *rxq = dev->data->rx_queues[index];
	int ret;

	if (rxq != NULL && rxq->hairpin != NULL)
		return mx_hairpin_create(rxq->hairpin);
	ret = rxq != NULL ? mx_rxq_create(rxq) : not_set_up(dev, 'R', index);
	return ret == 0 && !rxq->deferred ? mx_rxq_start(rxq) : ret;
}

int
mx_queues_start(struct rte_eth_dev *dev)
{
	struct mx_ethdev *eth = mx_ethdev_of(dev);
	/* The adapter may have refused to destroy some of the last start's objects. */
	int ret = mx_queues_stop(dev);

	eth->queues.in_use = true;
	mx_mr_find_device_pools(eth->port.adapter->mrs);
	for (uint16_t i = 0; ret == 0 && i < dev->data->nb_tx_queues; i++)
		ret = start_txq(dev, i);
	for (uint16_t i = 0; ret == 0 && i < dev->data->nb_rx_queues; i++)
		ret = start_rxq(dev, i);
	if (ret == 0)
		ret = mx_pairs_start(dev);
	if (ret == 0)
		ret = mx_check_pools(&eth->port);
	if (ret == 0)
		ret = mx_interrupts_open(dev);
	if (ret == 0)
		ret = mx_steer_start(&eth->steering, dev->data->rx_queues);
	if (ret == 0) {
		mx_events_watch_queues(dev);
		return 0;
	}
	mx_report_shortage(&eth->rx);
	mx_queues_stop(dev);
	return ret;
}

int
mx_queues_stop(struct rte_eth_dev *dev)
{
	const struct rte_eth_dev_data *data = dev->data;
	struct mx_ethdev *eth = mx_ethdev_of(dev);
	unsigned int slept_us = 0;
	int ret;

	for (uint16_t i = 0; i < data->nb_tx_queues; i++)
		mx_txq_drain(data->tx_queues[i], &slept_us);
	ret = mx_steer_stop(&eth->steering);
	for (uint16_t i = 0; i < data->nb_rx_queues; i++)
		if (mx_rxq_await_merges(data->rx_queues[i]))
			break;
	mx_pairs_stop(dev);
	ret = mx_first_error(ret, mx_hairpins_destroy(dev));
	mx_interrupts_close(dev);
	for (uint16_t i = 0; i < data->nb_rx_queues; i++)
		if (data->rx_queues[i] != NULL)
			mx_rxq_destroy(data->rx_queues[i]);
	mx_rx_free_released(dev);
	ret = mx_first_error(ret, mx_rx_sweep(&eth->rx));
	for (uint16_t i = 0; i < data->nb_tx_queues; i++)
		ret = mx_first_error(ret, mx_txq_destroy(data->tx_queues[i]));
	ret = mx_first_error(ret, mx_tx_free_released(dev));
	eth->queues.in_use = ret < 0;
	return ret;
}

int
mx_queues_close(struct rte_eth_dev *dev)
{
	struct mx_ethdev *eth = mx_ethdev_of(dev);
	int ret = mx_steer_close(&eth->steering);

	mx_pairs_stop(dev);
	for (uint16_t i = 0; i < dev->data->nb_rx_queues; i++)
		mx_rx_queue_release(dev, i);
	for (uint16_t i = 0; i < dev->data->nb_tx_queues; i++)
		mx_tx_queue_release(dev, i);
	ret = mx_first_error(ret, mx_rx_sweep(&eth->rx));
	ret = mx_first_error(ret, mx_hairpins_close(dev));
	mx_rx_close(&eth->rx);
	ret = mx_first_error(ret, mx_tx_free_released(dev));
	mx_tx_leave_released(dev);
	return ret;
}
