/* SPDX-License-Identifier: BSD-3-Clause */

/* Frees packets that are chained, shared, or from several pools. */

#include "txq.h"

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

static __rte_always_inline void
add(struct returns *returns, struct rte_mbuf *mbuf)
{
	returns->mbufs[returns->count] = mbuf;
	if (unlikely(++returns->count == PER_POOL))
		flush(returns);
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

/*
 * Unlike rte_pktmbuf_free_bulk(), this frees in bulk even when two pools alternate: it keeps a list
 * for each. An mbuf of any other pool goes back alone. If that pool is also the next other pool to
 * come, it takes over the second list.
 */
void
mx_free_any(struct rte_mbuf **mbufs, uint32_t n)
{
	const unsigned int lcore = rte_lcore_id();
	const struct rte_mempool *stray;
	struct returns first, second;

	stray = first.pool = second.pool = mbufs[0]->pool;
	first.count = second.count = 0;
	for (struct rte_mbuf **const end = mbufs + n; mbufs < end; mbufs++) {
		struct rte_mbuf *next = *mbufs;

		do {
			struct rte_mbuf *mbuf = next;
			struct rte_mempool *pool = mbuf->pool;

			next = mbuf->next;
			if (!release(mbuf, next))
				continue;
			if (pool == first.pool) {
				add(&first, mbuf);
			} else if (pool == second.pool) {
				add(&second, mbuf);
			} else if (pool == stray) {
				flush(&second);
				second.pool = pool;
				add(&second, mbuf);
			} else {
				stray = pool;
				rte_mempool_generic_put(pool, &(void *){mbuf}, 1,
							rte_mempool_default_cache(pool, lcore));
			}
		} while (next != NULL);
	}
	flush(&first);
	flush(&second);
}
