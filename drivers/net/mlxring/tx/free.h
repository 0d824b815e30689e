/* SPDX-License-Identifier: BSD-3-Clause */

/* Gives sent packets back to their pools. */

#ifndef MX_TX_FREE_H
#define MX_TX_FREE_H

#ifdef MX_BUILD_AVX2
#include "avx2.h"
#else
#include "scalar.h"
#endif

/* The 16 bytes of an mbuf that begin with data_off, and hold its counts and flags. */
union mx_mbuf_state {
	uint64_t all __attribute__((vector_size(16)));
	struct {
		uint16_t data_off, refcnt, nb_segs, port;
		uint64_t ol_flags;
	};
};
#define MX_IN_STATE(field)                       \
	(offsetof(union mx_mbuf_state, field) == \
	 offsetof(struct rte_mbuf, field) - offsetof(struct rte_mbuf, data_off))
static_assert(MX_IN_STATE(refcnt) && MX_IN_STATE(nb_segs) && MX_IN_STATE(ol_flags),
	      "as in an mbuf");

/* Frees sent packets of any kind. */
void MX_TX_NAME(mx_free_any)(struct rte_mbuf **mbufs, uint32_t n);

/* Whether n sent mbufs can all go back to this pool as they are. */
static __rte_always_inline bool
mx_mbufs_are_plain(struct rte_mbuf *const *mbufs, size_t n, const struct rte_mempool *pool)
{
	union mx_mbuf_state any = {0};

#pragma GCC unroll 4
	for (size_t i = 0; i < n; i++) {
		if (mbufs[i]->pool != pool)
			return false;
		any.all |= ((const union mx_mbuf_state *)&mbufs[i]->data_off)->all;
	}
	/* refcnt and nb_segs are never 0, so the OR of all is 1 only if each is 1. */
	return (any.refcnt | any.nb_segs) <= 1 && RTE_MBUF_DIRECT(&any);
}

static __rte_always_inline void
mx_free_some(const struct mx_txq *txq, struct rte_mbuf **mbufs, uint32_t n)
{
	struct rte_mempool *const pool = mbufs[0]->pool;
	/* If not all are plain, the first few tend to show it. */
	const uint32_t few = n < 8 ? 1 : 4;

	/* Fast free promises one pool and a reference count of 1. */
	if (likely(txq->fast_free || (mx_mbufs_are_plain(mbufs, few, pool) &&
				      mx_mbufs_are_plain(mbufs + few, n - few, pool))))
		rte_mempool_put_bulk(pool, (void **)mbufs, n);
	else
		MX_TX_NAME(mx_free_any)(mbufs, n);
}

/* mx_free_some() as a function */
void MX_TX_NAME(mx_free_run)(const struct mx_txq *txq, struct rte_mbuf **mbufs, uint32_t n);

/* The usual count is a constant here, so that the mempool's copy of the pointers needs no loop. */
static __rte_always_inline void
mx_free_sent(const struct mx_txq *txq, struct rte_mbuf **mbufs, uint32_t n)
{
	if (n == MX_TX_SIGNAL_PACKETS)
		mx_free_some(txq, mbufs, MX_TX_SIGNAL_PACKETS);
	else
		MX_TX_NAME(mx_free_run)(txq, mbufs, n);
}

#endif
