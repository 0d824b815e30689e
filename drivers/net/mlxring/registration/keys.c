/* SPDX-License-Identifier: BSD-3-Clause */

/* Has the table register what a burst found no key for. Only the primary process can do that. */

#include "mr.h"
#include "multiprocess/ipc.h"
#include "rx/strides.h"

struct mx_index mx_indexes[RTE_MAX_ETHPORTS][MX_INDEX_KINDS];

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

/* The pool whose buffer the mbuf should have. NULL for an external buffer of the application's. */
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
		rte_mempool_walk(try_pool, &search);
	return search.found;
}

bool
mx_keys_load(struct mx_keys *keys, const struct rte_mbuf *mbuf, uintptr_t addr, size_t length)
{
	const struct mx_packet_data data = {addr, length, owner(mbuf), mbuf->buf_addr,
					    mbuf->buf_len};
	struct mx_key found;

	if (!(mx_is_primary() ? mx_mr_key : mx_secondary_key)(keys->table, &data, &found))
		return false;
	keys->current = found;
	return true;
}
