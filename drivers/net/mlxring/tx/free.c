/* SPDX-License-Identifier: BSD-3-Clause */

/* Frees packets that are chained, shared, or from several pools. */

#include "txq.h"

#define POOLS 4u
#define PER_POOL 64u

struct returns {
	struct rte_mempool *pool;
	size_t count;
	void *mbufs[PER_POOL];
};

static __rte_noinline void
flush(struct returns *returns)
{
	if (returns->count > 0)
		rte_mempool_put_bulk(returns->pool, returns->mbufs, returns->count);
	returns->count = 0;
}

/* Finds a pool's list among those before *end, or makes one. */
static __rte_always_inline struct returns *
returns_of(struct rte_mempool *pool, struct returns *all, struct returns **end)
{
	struct returns *returns = all;

	while (returns < *end && returns->pool != pool)
		returns++;
	if (unlikely(returns == *end)) {
		if (returns == all + POOLS)
			flush(--returns);
		*end = returns + 1;
		returns->pool = pool;
		returns->count = 0;
	}
	return returns;
}

/* rte_pktmbuf_prefree_seg(), shortened for a direct mbuf with one owner. */
static __rte_always_inline bool
release(struct rte_mbuf *mbuf, const struct rte_mbuf *next)
{
	if (unlikely(rte_mbuf_refcnt_read(mbuf) != 1 || !RTE_MBUF_DIRECT(mbuf)))
		return rte_pktmbuf_prefree_seg(mbuf) != NULL;
	/* The last segment of a chain that was split can still have the old count. */
	if (next != NULL || unlikely(mbuf->nb_segs != 1)) {
		mbuf->next = NULL;
		mbuf->nb_segs = 1;
	}
	return true;
}

/* Unlike rte_pktmbuf_free_bulk(), this keeps its bulk when pools take turns. */
void
mx_free_any(struct rte_mbuf **mbufs, uint32_t n)
{
	struct returns all[POOLS], *end = all, *returns = returns_of(mbufs[0]->pool, all, &end);

	for (size_t i = 0; i < n; i++) {
		struct rte_mbuf *next = mbufs[i];

		do {
			struct rte_mbuf *mbuf = next;

			next = mbuf->next;
			if (!release(mbuf, next))
				continue;
			if (mbuf->pool != returns->pool)
				returns = returns_of(mbuf->pool, all, &end);
			returns->mbufs[returns->count] = mbuf;
			if (unlikely(++returns->count == PER_POOL))
				flush(returns);
		} while (next != NULL);
	}
	while (end > all)
		flush(--end);
}
