/* SPDX-License-Identifier: BSD-3-Clause */

/* Frees packets that are chained, shared, or from several pools. */

#include "txq.h"

#define POOLS 4u
#define PER_POOL 64u

struct returns {
	struct rte_mempool *pool;
	unsigned int count;
	void *mbufs[PER_POOL];
};

static __rte_noinline void
flush(struct returns *returns)
{
	rte_mempool_put_bulk(returns->pool, returns->mbufs, returns->count);
	returns->count = 0;
}

/* Unlike rte_pktmbuf_free_bulk(), this keeps its bulk when pools take turns. */
void
mx_free_any(struct rte_mbuf **mbufs, uint32_t n)
{
	struct returns all[POOLS], *end = all;

	for (uint32_t i = 0; i < n; i++) {
		for (struct rte_mbuf *mbuf = mbufs[i], *next; mbuf != NULL; mbuf = next) {
			struct returns *returns = all;

			next = mbuf->next;
			if (rte_pktmbuf_prefree_seg(mbuf) == NULL)
				continue;
			while (returns < end && returns->pool != mbuf->pool)
				returns++;
			if (unlikely(returns == end)) {
				if (end == all + POOLS)
					flush(--returns);
				end = returns + 1;
				returns->pool = mbuf->pool;
				returns->count = 0;
			}
			if (unlikely(returns->count == PER_POOL))
				flush(returns);
			returns->mbufs[returns->count++] = mbuf;
		}
	}
	while (end > all)
		flush(--end);
}
