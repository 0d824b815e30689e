/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * An idle Tx queue can keep its last sent packets indefinitely, and the application cannot tell. If
 * the application frees their pool, the packets are freed first, and a stand-in mbuf takes their
 * slots.
 */

#include <rte_cycles.h>

#include "txq.h"

/* How long the adapter gets to read packets that it has not completed. */
#define GRACE_US 1000

static bool
depends_on(struct rte_mbuf *packet, struct rte_mempool *pool, bool own)
{
	for (struct rte_mbuf *mbuf = packet; mbuf != NULL; mbuf = mbuf->next) {
		if (mbuf->pool == pool ||
		    (RTE_MBUF_CLONED(mbuf) && rte_mbuf_from_indirect(mbuf)->pool == pool))
			return true;
		/* The shared info of another process's buffer can be private to that process. */
		if (RTE_MBUF_HAS_EXTBUF(mbuf) &&
		    (own || rte_mem_virt2memseg_list(mbuf->shinfo) != NULL) &&
		    mx_is_pinned_in(mbuf, pool))
			return true;
	}
	return false;
}

/* The stand-in has one more reference than slots, so freeing it never puts it in a pool. */
static void
replace(struct mx_txq *txq, struct rte_mbuf **slot, struct rte_mbuf *packet)
{
	struct rte_mbuf *stand_in = &txq->stand_in;

	if (stand_in->nb_segs == 0)
		*stand_in = (struct rte_mbuf){.refcnt = 1, .nb_segs = 1};
	txq->fast_free = false;
	if (txq->senders != NULL)
		mx_txq_return_buffers(txq, slot - txq->mbufs, 1);
	rte_mbuf_refcnt_update(stand_in, 1);
	__atomic_store_n(slot, stand_in, __ATOMIC_RELEASE);
	rte_pktmbuf_free(packet);
}

void
mx_txq_forget_pool(struct mx_txq *txq, struct rte_mempool *pool, bool *waited)
{
	const uint32_t head = __atomic_load_n(&txq->head.packets, __ATOMIC_ACQUIRE);

	for (uint32_t i = txq->tail.packets; (int32_t)(head - i) > 0; i++) {
		struct rte_mbuf **slot = &txq->mbufs[i & (txq->size - 1)], *packet = *slot;

		if (!depends_on(packet, pool, txq->senders == NULL))
			continue;
		/* Wait: the adapter may still be reading the packet, or a burst may yet free it. */
		if (!*waited)
			rte_delay_us_sleep(GRACE_US);
		*waited = true;
		if ((int32_t)(i - __atomic_load_n(&txq->tail.packets, __ATOMIC_ACQUIRE)) >= 0)
			replace(txq, slot, packet);
	}
}
