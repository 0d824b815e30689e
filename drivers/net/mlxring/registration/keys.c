/* SPDX-License-Identifier: BSD-3-Clause */

/* Fills a queue's cache of keys from the table, which only the primary process can read. */

#include "mr.h"
#include "multiprocess/ipc.h"
#include "rx/strides.h"

static void
cache(struct mx_keys *keys, const struct mx_key *key)
{
	keys->cached[keys->next_victim++ % MX_CACHED_KEYS] = *key;
	keys->current = *key;
}

void
mx_keys_init(struct mx_keys *keys, struct mx_mr_table *table)
{
	*keys = (struct mx_keys){.table = table, .table_generation = mx_mr_generation(table)};
}

bool
mx_keys_load_pool(struct mx_keys *keys, const struct rte_mempool *pool)
{
	struct mx_key found[MX_CACHED_KEYS];
	unsigned int count;

	mx_keys_refresh(keys);
	count = mx_mr_pool_keys(keys->table, pool, found);
	for (unsigned int i = 0; i < count; i++)
		cache(keys, &found[i]);
	return count == 1 && pool->populated_size == pool->size;
}

/* NULL for an external buffer of the application's. */
static struct rte_mempool *
owner(const struct rte_mbuf *mbuf)
{
	if (RTE_MBUF_CLONED(mbuf))
		return rte_mbuf_from_indirect((struct rte_mbuf *)mbuf)->pool;
	return RTE_MBUF_HAS_EXTBUF(mbuf) && !mx_pool_is_pinned(mbuf->pool)
		       ? mx_strides_pool_of(mbuf)
		       : mbuf->pool;
}

bool
mx_keys_load(struct mx_keys *keys, const struct rte_mbuf *mbuf, uintptr_t addr, size_t length)
{
	const struct mx_packet_data data = {addr, length, owner(mbuf), mbuf->buf_addr,
					    mbuf->buf_len};
	struct mx_key found;

	for (const struct mx_key *key = keys->cached; key < keys->cached + MX_CACHED_KEYS; key++) {
		if (addr >= key->base && addr + length <= key->base + key->size) {
			keys->current = *key;
			return true;
		}
	}
	if (!(mx_is_primary() ? mx_mr_key : mx_secondary_key)(keys->table, &data, &found))
		return false;
	cache(keys, &found);
	return true;
}
