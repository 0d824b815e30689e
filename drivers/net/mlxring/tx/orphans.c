/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * An idle Tx queue keeps its last packets for any time, and the application cannot tell. When it
 * frees their pool, they are freed first, and a stand-in takes their slots.
 */

#include <rte_cycles.h>

#include "port/port.h"

static bool
depends_on(struct rte_mbuf *packet, const struct rte_mempool *pool)
{
	for (struct rte_mbuf *mbuf = packet; mbuf != NULL; mbuf = mbuf->next)
		if (mbuf->pool == pool ||
		    (RTE_MBUF_CLONED(mbuf) && rte_mbuf_from_indirect(mbuf)->pool == pool))
			return true;
	return false;
}

/* The stand-in has one reference more than it has slots, so that it goes to no pool. */
static void
replace(struct mx_txq *txq, struct rte_mbuf **slot, struct rte_mbuf *packet)
{
	struct rte_mbuf *stand_in = &txq->stand_in;

	if (stand_in->nb_segs == 0)
		*stand_in = (struct rte_mbuf){.refcnt = 1, .nb_segs = 1};
	txq->fast_free = false;
	rte_mbuf_refcnt_update(stand_in, 1);
	__atomic_store_n(slot, stand_in, __ATOMIC_RELEASE);
	rte_pktmbuf_free(packet);
}

static void
purge(struct mx_txq *txq, const struct rte_mempool *pool, bool *drained)
{
	const uint32_t head = __atomic_load_n(&txq->head.packets, __ATOMIC_ACQUIRE);

	for (uint32_t i = txq->tail.packets; (int32_t)(head - i) > 0; i++) {
		struct rte_mbuf **slot = &txq->mbufs[i & (txq->size - 1)], *packet = *slot;

		if (!depends_on(packet, pool))
			continue;
		/* The adapter may still be reading it, and a queue in use will free it itself. */
		if (!*drained)
			rte_delay_us_sleep(MX_TX_DRAIN_US);
		*drained = true;
		if ((int32_t)(i - __atomic_load_n(&txq->tail.packets, __ATOMIC_ACQUIRE)) >= 0)
			replace(txq, slot, packet);
	}
}

void
mx_tx_on_pool_event(enum rte_mempool_event event, struct rte_mempool *pool, void *arg)
{
	struct mx_adapter *adapter = arg;
	const struct mx_port *port;
	bool drained = false;

	/* A burst can free a pool of strides, and must not wait for the lock. */
	if (event != RTE_MEMPOOL_EVENT_DESTROY || mx_pool_sample(pool) == NULL ||
	    rte_mempool_full(pool))
		return;
	pthread_mutex_lock(&adapter->lock);
	LIST_FOREACH(port, &adapter->probed, link) {
		for (uint16_t i = 0; port->data->dev_started && i < port->data->nb_tx_queues; i++) {
			struct mx_txq *txq = port->data->tx_queues[i];

			if (txq != NULL && txq->created)
				purge(txq, pool, &drained);
		}
	}
	pthread_mutex_unlock(&adapter->lock);
}
