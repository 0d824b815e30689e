/* SPDX-License-Identifier: BSD-3-Clause */

/* Operations that reach the queues of every port of an adapter, or of every adapter. */

#include "memory/device_memory.h"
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

/* visit points to a txq_fn, which gets no argument. */
static void
lock_and_walk_txqs(struct mx_adapter *adapter, void *visit)
{
	pthread_mutex_lock(&adapter->lock);
	walk_txqs(adapter, *(txq_fn **)visit, NULL);
	pthread_mutex_unlock(&adapter->lock);
}

static void
end_fast_free(struct mx_txq *txq, void *arg __rte_unused)
{
	txq->fast_free = false;
}

void
mx_queues_end_fast_free(void)
{
	if (mx_strides_anywhere())
		mx_adapter_walk(lock_and_walk_txqs, &(txq_fn *){end_fast_free});
}

static void
make_wary(struct mx_txq *txq, void *arg __rte_unused)
{
	mx_txq_make_wary(txq);
}

/*
 * A packet may leave through any adapter, and not only through the one that has its memory mapped.
 */
void
mx_queues_heed_device_memory(void)
{
	if (mx_have_device_memory())
		mx_adapter_walk(lock_and_walk_txqs, &(txq_fn *){make_wary});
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

	/* The pool gets its buffers only after this event, so they might be device memory. */
	if (event == RTE_MEMPOOL_EVENT_READY &&
	    pool->private_data_size >= sizeof(struct rte_pktmbuf_pool_private) &&
	    (rte_pktmbuf_priv_flags(pool) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF) != 0)
		lock_and_walk_txqs(adapter, &(txq_fn *){make_wary});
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
