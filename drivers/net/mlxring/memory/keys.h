/* SPDX-License-Identifier: BSD-3-Clause */

/* How a burst finds the key for some packet data. */

#ifndef MX_KEYS_H
#define MX_KEYS_H

#include "mr.h"

/* A queue's view of the registered memory. */
struct mx_keys {
	const uint32_t *table_generation;
	uint32_t generation;
	uint32_t adapter;
	struct mx_key current; /* the one that was used last */
	struct mx_mr_table *table; /* in the primary process's memory */
};

/* The payload of MX_ASK_KEY. MX_ASK_DROP_POOL uses it too, but only data.pool. */
struct mx_key_request {
	struct mx_mr_table *table;
	struct mx_packet_data data;
	struct mx_key key;
};

void mx_keys_init(struct mx_keys *keys, struct mx_mr_table *table);
/* Makes a key of a held pool current. Returns true if that key covers all of the pool. */
bool mx_keys_load_pool(struct mx_keys *keys, const struct rte_mempool *pool);
/* Makes the key for this data current. Returns false if the data is not registered yet. */
bool mx_keys_search(struct mx_keys *keys, uintptr_t addr, size_t length);
/* Registers the mbuf's data at addr, and makes its key current. */
bool mx_keys_load(struct mx_keys *keys, const struct rte_mbuf *mbuf, uintptr_t addr, size_t length);

/* Call once per burst: forgets the current key if any has been withdrawn since. */
static __rte_always_inline void
mx_keys_refresh(struct mx_keys *keys)
{
	uint32_t generation = __atomic_load_n(keys->table_generation, __ATOMIC_ACQUIRE);

	if (likely(generation == keys->generation))
		return;
	keys->generation = generation;
	keys->current = (struct mx_key){0};
}

/* Like mx_keys_search(), but first tries the current key and that of the mbuf's pool. */
static __rte_always_inline bool
mx_keys_have(struct mx_keys *keys, const struct rte_mbuf *mbuf, uintptr_t addr, size_t length)
{
	return likely(mx_key_spans(&keys->current, addr)) ||
	       likely(mx_index_guess(&mx_indexes[keys->adapter][MX_INDEX_POOLS], mbuf->pool, addr,
				     &keys->current)) ||
	       mx_keys_search(keys, addr, length);
}

/* Makes the key for the mbuf's data at addr current. Returns false if there can be none. */
static __rte_always_inline bool
mx_keys_find(struct mx_keys *keys, const struct rte_mbuf *mbuf, uintptr_t addr, size_t length)
{
	return mx_keys_have(keys, mbuf, addr, length) || mx_keys_load(keys, mbuf, addr, length);
}

#endif
