/* SPDX-License-Identifier: BSD-3-Clause */

/* Pools, and EAL's heap. */

#include <rte_malloc.h>

#include "puppet.h"
#include "support/leak.h"

struct rte_mempool *
get_pool(const json_t *object)
{
	struct rte_mempool *pool = rte_mempool_lookup(get_text(object, "pool", "default"));

	RTE_VERIFY(pool != NULL);
	return pool;
}

/* room excludes the headroom. Without a cache, every count is exact. */
COMMAND(make_pool)
{
	const struct rte_mempool *pool = rte_pktmbuf_pool_create(
		get_text(request, "pool", "default"), get_number(request, "size", 4095), 0, 0,
		RTE_PKTMBUF_HEADROOM + get_number(request, "room", RTE_MBUF_DEFAULT_DATAROOM),
		SOCKET_ID_ANY);

	return json_integer(pool != NULL ? 0 : -rte_errno);
}

CALL(mbufs_in_use, rte_mempool_in_use_count(get_pool(request)))

COMMAND(free_pool)
{
	rte_mempool_free(get_pool(request));
	return json_integer(0);
}

/* Takes all but "leave" mbufs out of a pool, or gives them back if that key is absent. */
COMMAND(hoard)
{
	static struct rte_mbuf *hoard;
	struct rte_mempool *pool = get_pool(request);
	const int64_t leave = get_number(request, "leave", -1);

	if (leave < 0) {
		rte_pktmbuf_free(hoard);
		hoard = NULL;
	}
	while (leave >= 0 && rte_mempool_avail_count(pool) > leave) {
		struct rte_mbuf *mbuf = rte_pktmbuf_alloc(pool);

		mbuf->next = hoard;
		hoard = mbuf;
	}
	return json_integer(0);
}

CALL(descriptors, leak_baseline().file_descriptors)

/* The bytes allocated in EAL's heaps. */
COMMAND(heap_in_use)
{
	struct rte_malloc_socket_stats stats;
	size_t bytes = 0;

	for (unsigned int i = 0; i < rte_socket_count(); i++)
		if (rte_malloc_get_socket_stats(rte_socket_id_by_idx(i), &stats) == 0)
			bytes += stats.heap_allocsz_bytes;
	return json_integer(bytes);
}
