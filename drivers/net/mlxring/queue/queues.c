/* SPDX-License-Identifier: BSD-3-Clause */

/* Starts and stops all the queues of a port. */

#include <ctype.h>
#include <errno.h>

#include <rte_malloc.h>

#include "log.h"
#include "port/port.h"

void *
mx_queue_alloc(const struct mx_port *port, size_t size, size_t tail_size, int socket)
{
	size_t total = RTE_CACHE_LINE_ROUNDUP(size) + tail_size;
	void *queue = rte_zmalloc_socket("mlxring_queue", total, RTE_CACHE_LINE_SIZE, socket);

	if (queue == NULL)
		MX_LOG(ERR,
		       "%s: no %zu bytes for a queue on socket %d; give it memory with "
		       "--socket-mem, or raise --socket-limit",
		       port->data->name, total, socket);
	return queue;
}

struct mx_rxq *
mx_port_rxq(const struct mx_port *port, uint16_t index)
{
	struct mx_rxq *rxq = port->data->rx_queues[index];

	if (rxq == NULL)
		LIST_FOREACH(rxq, &port->queues.released, released)
			if (rxq->index == index)
				break;
	return rxq;
}

void
mx_queues_follow_flows(struct mx_port *port, bool follow)
{
	pthread_mutex_lock(&port->adapter->lock);
	port->queues.follows_flows = follow;
	for (uint16_t i = 0; i < port->data->nb_rx_queues; i++) {
		struct mx_rxq *rxq = port->data->rx_queues[i];

		if (rxq != NULL && rxq->path != MX_RX_STOPPED)
			mx_rxq_choose_path(port, rxq);
	}
	pthread_mutex_unlock(&port->adapter->lock);
}

static int
not_set_up(const struct mx_port *port, char direction, uint16_t index)
{
	return MX_FAIL(EINVAL, "%s: %cx queue %u is not set up; call rte_eth_%cx_queue_setup()",
		       port->data->name, direction, index, tolower(direction));
}

static int
start_txq(struct mx_port *port, uint16_t index)
{
	struct mx_txq *txq = port->data->tx_queues[index];
	int ret = txq != NULL ? mx_txq_create(port, txq) : not_set_up(port, 'T', index);

	if (ret == 0 && !txq->deferred)
		mx_txq_run(port, txq);
	return ret;
}

static int
start_rxq(struct mx_port *port, uint16_t index)
{
	struct mx_rxq *rxq = port->data->rx_queues[index];
	int ret = rxq != NULL ? mx_rxq_create(port, rxq) : not_set_up(port, 'R', index);

	return ret == 0 && !rxq->deferred ? mx_rxq_run(port, rxq) : ret;
}

int
mx_queues_start(struct mx_port *port)
{
	int ret = 0;

	mx_fill_classes(port);
	for (uint16_t i = 0; ret == 0 && i < port->data->nb_tx_queues; i++)
		ret = start_txq(port, i);
	for (uint16_t i = 0; ret == 0 && i < port->data->nb_rx_queues; i++)
		ret = start_rxq(port, i);
	if (ret == 0)
		ret = mx_check_pools(port);
	if (ret == 0)
		ret = mx_interrupts_open(port);
	if (ret == 0)
		ret = mx_steer_start(port);
	if (ret < 0)
		mx_queues_stop(port);
	return ret;
}

void
mx_queues_stop(struct mx_port *port)
{
	struct mx_rxq *rxq;

	mx_steer_stop(port);
	mx_interrupts_close(port);
	for (uint16_t i = 0; i < port->data->nb_rx_queues; i++)
		mx_rxq_destroy(port, mx_port_rxq(port, i));
	for (uint16_t i = 0; i < port->data->nb_tx_queues; i++)
		mx_txq_destroy(port, port->data->tx_queues[i]);
	while ((rxq = LIST_FIRST(&port->queues.released)) != NULL) {
		LIST_REMOVE(rxq, released);
		mx_rxq_free(rxq);
	}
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
