/* SPDX-License-Identifier: BSD-3-Clause */

/* Operations that reach the queues of every port of an adapter, or of every adapter. */

#include "memory/stride_pool.h"
#include "queues.h"

typedef void txq_fn(struct mx_txq *txq, void *arg);

/* Visits every port's Tx queues that have device objects. The caller holds the adapter's lock. */
static void
walk_txqs(struct mx_adapter *adapter, txq_fn *visit, void *arg)
{
	struct mx_port *port;
	struct mx_txq *txq;

	LIST_FOREACH(port, &adapter->probed, link) {
		const struct mx_queues *queues = &mx_ethdev_of(mx_dev_of(port))->queues;

		for (uint16_t i = 0; queues->in_use && i < port->data->nb_tx_queues; i++) {
			txq = port->data->tx_queues[i];
			if (txq != NULL && txq->created)
				visit(txq, arg);
		}
		LIST_FOREACH(txq, &queues->released_tx, released)
			visit(txq, arg);
	}
}

static void
end_fast_free(struct mx_txq *txq, void *arg __rte_unused)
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
	if (mx_strides_anywhere())
		mx_adapter_walk(end_adapters_fast_free, NULL);
}

static void
check_txq(struct mx_txq *txq, void *result)
{
	*(int *)result = mx_first_error(*(int *)result, mx_txq_check(txq));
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
forget_pool(struct mx_txq *txq, void *arg)
{
	struct pool_event *event = arg;

	mx_txq_forget_pool(txq, event->pool, &event->waited);
}

void
mx_queues_on_pool_event(enum rte_mempool_event event, struct rte_mempool *pool, void *arg)
{
	struct mx_adapter *adapter = arg;

	/*
	 * Only a pool with mbufs still in use matters. Testing that first keeps a burst that frees
	 * a stride pool from waiting for the lock.
	 */
	if (event != RTE_MEMPOOL_EVENT_DESTROY || mx_pool_sample(pool) == NULL ||
	    rte_mempool_full(pool))
		return;
	pthread_mutex_lock(&adapter->lock);
	walk_txqs(adapter, forget_pool, &(struct pool_event){.pool = pool});
	mx_rings_forget_pool(adapter, pool);
	pthread_mutex_unlock(&adapter->lock);
}
