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
	/* The adapter may have refused to destroy some of the last start's objects. */
	int ret = mx_queues_stop(port);

	port->queues.in_use = true;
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

static void
keep_first(int *result, int ret)
{
	if (*result == 0)
		*result = ret;
}

int
mx_queues_stop(struct mx_port *port)
{
	unsigned int slept_us = 0;
	int ret;

	for (uint16_t i = 0; i < port->data->nb_tx_queues; i++)
		mx_txq_drain(port, port->data->tx_queues[i], &slept_us);
	ret = mx_steer_stop(port);
	mx_interrupts_close(port);
	for (uint16_t i = 0; i < port->data->nb_rx_queues; i++)
		keep_first(&ret, mx_rxq_destroy(port, port->data->rx_queues[i]));
	for (uint16_t i = 0; i < port->data->nb_tx_queues; i++)
		keep_first(&ret, mx_txq_destroy(port, port->data->tx_queues[i]));
	keep_first(&ret, mx_rxq_free_released(port));
	keep_first(&ret, mx_txq_free_released(port, false));
	keep_first(&ret, mx_share_sweep(port));
	port->queues.in_use = ret < 0;
	return ret;
}

int
mx_queues_close(struct rte_eth_dev *dev)
{
	struct mx_port *port = mx_port_of(dev);
	int ret;

	pthread_mutex_lock(&port->adapter->lock);
	ret = mx_steer_close(port);
	if (ret < 0)
		mx_steer_abandon(port);
	for (uint16_t i = 0; i < dev->data->nb_rx_queues; i++)
		mx_rxq_release(dev, i);
	for (uint16_t i = 0; i < dev->data->nb_tx_queues; i++)
		mx_txq_release(dev, i);
	keep_first(&ret, mx_rxq_free_released(port));
	mx_rxq_abandon_released(port);
	keep_first(&ret, mx_txq_free_released(port, true));
	keep_first(&ret, mx_share_sweep(port));
	mx_share_forget_port(port);
	pthread_mutex_unlock(&port->adapter->lock);
	return ret;
}

typedef void txq_fn(struct mx_port *port, struct mx_txq *txq, void *arg);

/* Visits the Tx queues of every port that have device objects. The caller holds the lock. */
static void
walk_txqs(struct mx_adapter *adapter, txq_fn *visit, void *arg)
{
	struct mx_port *port;
	struct mx_txq *txq;

	LIST_FOREACH(port, &adapter->probed, link) {
		for (uint16_t i = 0; port->queues.in_use && i < port->data->nb_tx_queues; i++) {
			txq = port->data->tx_queues[i];
			if (txq != NULL && txq->created)
				visit(port, txq, arg);
		}
		LIST_FOREACH(txq, &port->queues.released_tx, released)
			visit(port, txq, arg);
	}
}

static void
end_fast_free(struct mx_port *port __rte_unused, struct mx_txq *txq, void *arg __rte_unused)
{
	txq->fast_free = false;
}

static void
end_adapters_fast_free(struct mx_adapter *adapter, void *arg)
{
	pthread_mutex_lock(&adapter->lock);
	walk_txqs(adapter, end_fast_free, arg);
	pthread_mutex_unlock(&adapter->lock);
}

void
mx_queues_end_fast_free(void)
{
	mx_adapter_walk(end_adapters_fast_free, NULL);
}

static void
check_txq(struct mx_port *port, struct mx_txq *txq, void *result)
{
	keep_first(result, mx_txq_check(port, txq));
}

int
mx_queues_check(struct mx_adapter *adapter)
{
	int ret = 0;

	pthread_mutex_lock(&adapter->lock);
	if (!adapter->failed) {
		ret = mx_restart_silent_members(adapter);
		walk_txqs(adapter, check_txq, &ret);
	}
	pthread_mutex_unlock(&adapter->lock);
	return ret;
}

struct pool_event {
	struct rte_mempool *pool;
	bool waited;
};

static void
forget_pool(struct mx_port *port __rte_unused, struct mx_txq *txq, void *arg)
{
	struct pool_event *event = arg;

	mx_txq_forget_pool(txq, event->pool, &event->waited);
}

void
mx_queues_on_pool_event(enum rte_mempool_event event, struct rte_mempool *pool, void *arg)
{
	struct mx_adapter *adapter = arg;
	struct mx_port *port;
	struct mx_rxq *ring;

	/* A burst can free a pool of strides, and must not wait for the lock. */
	if (event != RTE_MEMPOOL_EVENT_DESTROY || mx_pool_sample(pool) == NULL ||
	    rte_mempool_full(pool))
		return;
	pthread_mutex_lock(&adapter->lock);
	walk_txqs(adapter, forget_pool, &(struct pool_event){.pool = pool});
	LIST_FOREACH(port, &adapter->probed, link) {
		for (uint16_t i = 0; port->queues.in_use && i < port->data->nb_rx_queues; i++)
			mx_rxq_forget_pool(port, port->data->rx_queues[i], pool);
		LIST_FOREACH(ring, &port->queues.released, released)
			mx_rxq_forget_pool(port, ring, pool);
	}
	LIST_FOREACH(ring, &adapter->groups, link)
		if (!LIST_EMPTY(&adapter->probed))
			mx_rxq_forget_pool(LIST_FIRST(&adapter->probed), ring, pool);
	pthread_mutex_unlock(&adapter->lock);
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
