/* SPDX-License-Identifier: BSD-3-Clause */

/* The slow ways to a key: searching the indexes, and having the primary register the memory. */

#include "keys.h"
#include "base/ipc.h"
#include "base/log.h"
#include "pool_walk.h"
#include "stride_pool.h"

struct pinned_search {
	const struct rte_mbuf *clone;
	struct rte_mempool *found;
};

static void
try_pool(struct rte_mempool *pool, void *arg)
{
	struct pinned_search *search = arg;

	if (mx_is_pinned_in(search->clone, pool))
		search->found = pool;
}

/* The pool that owns the mbuf's buffer. NULL for an external buffer of the application's. */
static struct rte_mempool *
owner(const struct rte_mbuf *mbuf)
{
	struct pinned_search search = {.clone = mbuf};

	if (RTE_MBUF_CLONED(mbuf))
		return rte_mbuf_from_indirect((struct rte_mbuf *)mbuf)->pool;
	if (!RTE_MBUF_HAS_EXTBUF(mbuf) || mx_pool_is_pinned(mbuf->pool))
		return mbuf->pool;
	search.found = mx_strides_pool_of(mbuf);
	if (search.found == NULL)
		mx_pool_walk(try_pool, &search);
	return search.found;
}

static bool
ask_primary(struct mx_mr_table *table, const struct mx_packet_data *data, struct mx_key *key)
{
	struct mx_message message = {.topic = MX_ASK_KEY};
	struct mx_key_request *request = MX_PAYLOAD(&message, struct mx_key_request);
	static _Atomic bool warned;

	/* An address outside EAL's memory means something else in the primary. */
	if (rte_mem_virt2memseg_list(data->buffer) == NULL) {
		if (!warned)
			MX_LOG(ERR,
			       "dropping packets whose buffer (%p) is private to this secondary "
			       "process; allocate it from EAL",
			       data->buffer);
		warned = true;
		return false;
	}
	*request = (struct mx_key_request){.table = table, .data = *data};
	if (mx_ipc_ask(&message, NULL) < 0)
		return false;
	*key = request->key;
	return true;
}

bool
mx_keys_search(struct mx_keys *keys, uintptr_t addr, size_t length)
{
	const struct mx_index *indexes = mx_indexes[keys->adapter];

	if (mx_index_find(&indexes[MX_INDEX_POOLS], addr, length, &keys->current) ||
	    mx_index_find(&indexes[MX_INDEX_PAGES], addr, length, &keys->current))
		return true;
	keys->current.span = 0;
	return false;
}

bool
mx_keys_load(struct mx_keys *keys, const struct rte_mbuf *mbuf, uintptr_t addr, size_t length)
{
	const struct mx_packet_data data = {addr, length, owner(mbuf), mbuf->buf_addr,
					    mbuf->buf_len};
	struct mx_key found;

	if (!(mx_is_primary() ? mx_mr_key : ask_primary)(keys->table, &data, &found))
		return false;
	keys->current = found;
	return true;
}

void
mx_keys_init(struct mx_keys *keys, struct mx_mr_table *table)
{
	*keys = (struct mx_keys){.table = table,
				 .table_generation = mx_mr_generation(table),
				 .adapter = mx_mr_adapter(table)};
}

bool
mx_keys_load_pool(struct mx_keys *keys, const struct rte_mempool *pool)
{
	mx_keys_refresh(keys);
	return mx_mr_pool_key(keys->table, pool, &keys->current) == 1 &&
	       pool->populated_size == pool->size;
}
