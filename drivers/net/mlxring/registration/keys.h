/* SPDX-License-Identifier: BSD-3-Clause */

/* A queue's private view of the registered packet memory. */

#ifndef MX_KEYS_H
#define MX_KEYS_H

#include <stdbool.h>

#include <rte_byteorder.h>
#include <rte_mbuf.h>

#define MX_CACHED_KEYS 8

struct mx_key {
	uintptr_t base;
	/* Any mbuf data that starts within this many bytes of base also ends inside the range. */
	size_t span;
	size_t size;
	rte_be32_t lkey;
};

struct mx_keys {
	const uint32_t *table_generation;
	uint32_t generation;
	uint32_t next_victim;
	struct mx_key current;
	struct mx_key cached[MX_CACHED_KEYS];
	struct mx_mr_table *table; /* in the primary process's memory */
};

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

/* Some applications set the flag on a pool with ordinary buffers. */
static inline bool
mx_pool_is_pinned(struct rte_mempool *pool)
{
	const struct rte_mbuf *mbuf = mx_pool_sample(pool);

	return (rte_pktmbuf_priv_flags(pool) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF) != 0 &&
	       mbuf != NULL && mbuf->shinfo != NULL;
}

/* Makes the key for this data current, registering memory if need be. */
bool mx_keys_load(struct mx_keys *keys, const struct rte_mbuf *mbuf, uintptr_t addr, size_t length);

/* Call once per burst: forgets every key if one has been withdrawn since. */
static __rte_always_inline void
mx_keys_refresh(struct mx_keys *keys)
{
	uint32_t generation = __atomic_load_n(keys->table_generation, __ATOMIC_ACQUIRE);

	if (likely(generation == keys->generation))
		return;
	keys->generation = generation;
	keys->current = (struct mx_key){0};
	for (unsigned int i = 0; i < MX_CACHED_KEYS; i++)
		keys->cached[i] = keys->current;
}

/* Makes the cached key for mbuf data at addr current. Returns false if none is known to fit. */
static __rte_always_inline bool
mx_keys_switch(struct mx_keys *keys, uintptr_t addr)
{
	for (const struct mx_key *key = keys->cached; key < keys->cached + MX_CACHED_KEYS; key++) {
		if (addr - key->base < key->span) {
			keys->current = *key;
			return true;
		}
	}
	return false;
}

/* Makes the key for the mbuf's data at addr current. Returns false if there can be none. */
static __rte_always_inline bool
mx_keys_find(struct mx_keys *keys, const struct rte_mbuf *mbuf, uintptr_t addr, size_t length)
{
	return likely(addr - keys->current.base < keys->current.span) ||
	       mx_keys_switch(keys, addr) || mx_keys_load(keys, mbuf, addr, length);
}

#endif
