/* SPDX-License-Identifier: BSD-3-Clause */

/* Extents, which are ranges of addresses, and the extents that hold a mempool's buffers. */

#ifndef MX_EXTENTS_H
#define MX_EXTENTS_H

#include <stdbool.h>

#include <rte_mbuf.h>

struct extent {
	uintptr_t start;
	uintptr_t end;
};

static inline struct extent
extent_of(const void *addr, size_t size)
{
	return (struct extent){(uintptr_t)addr, (uintptr_t)addr + size};
}

/* One of a pool's mbufs, free or not. NULL if the pool holds something else. */
static inline const struct rte_mbuf *
mx_pool_sample(const struct rte_mempool *pool)
{
	const struct rte_mempool_objhdr *header = STAILQ_FIRST(&pool->elt_list);
	const struct rte_mbuf *mbuf;

	if (header == NULL || pool->elt_size < sizeof(*mbuf))
		return NULL;
	mbuf = (const struct rte_mbuf *)(header + 1);
	return mbuf->pool == pool ? mbuf : NULL;
}

/*
 * Some applications set the pinned flag on a pool of ordinary buffers, so an mbuf is checked too.
 */
static inline bool
mx_pool_is_pinned(struct rte_mempool *pool)
{
	const struct rte_mbuf *mbuf = mx_pool_sample(pool);

	return mbuf != NULL &&
	       (rte_pktmbuf_priv_flags(pool) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF) != 0 &&
	       mbuf->shinfo != NULL;
}

/*
 * Whether an mbuf's external buffer is one of this pool's pinned buffers, as a clone's is. DPDK
 * gives all pinned buffers the same callback, whose argument is the buffer's own mbuf.
 */
static inline bool
mx_is_pinned_in(const struct rte_mbuf *mbuf, struct rte_mempool *pool)
{
	return mx_pool_is_pinned(pool) &&
	       mbuf->shinfo->free_cb == mx_pool_sample(pool)->shinfo->free_cb &&
	       ((const struct rte_mbuf *)mbuf->shinfo->fcb_opaque)->pool == pool;
}

/* Whether an mbuf's buffer follows the mbuf itself, whatever its flags say. */
static __rte_always_inline bool
mx_has_own_buffer(const struct rte_mbuf *mbuf)
{
	return mbuf->buf_addr == RTE_PTR_ADD(mbuf + 1, mbuf->priv_size);
}

/* Addresses for which this gives different results cannot be registered together. */
typedef const void *mx_zone_fn(const void *arg, uintptr_t addr);

/*
 * Lists the extents of a pool's buffers, sorted, and merged within each zone. Returns their number,
 * or -ENOMEM. The caller frees *extents.
 */
int mx_pool_extents(struct rte_mempool *pool, mx_zone_fn *zone_of, const void *arg,
		    struct extent **extents);

#endif
