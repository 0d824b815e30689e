/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdlib.h>

#include "extents.h"

#define SMALLEST_PAGE 4096u

struct extents {
	struct extent *items;
	unsigned int count;
	unsigned int capacity;
};

static void
collect(struct extents *extents, const void *addr, size_t length)
{
	if (extents->count < extents->capacity)
		extents->items[extents->count++] = extent_of(addr, length);
}

static void
collect_chunk(struct rte_mempool *pool __rte_unused, void *arg, struct rte_mempool_memhdr *chunk,
	      unsigned int index __rte_unused)
{
	collect(arg, chunk->addr, chunk->len);
}

static void
collect_buffer(struct rte_mempool *pool __rte_unused, void *arg, void *object,
	       unsigned int index __rte_unused)
{
	const struct rte_mbuf *mbuf = object;

	collect(arg, mbuf->buf_addr, mbuf->buf_len);
}

static int
compare_extents(const void *a, const void *b)
{
	const struct extent *left = a, *right = b;

	return (left->start > right->start) - (left->start < right->start);
}

int
mx_pool_extents(struct rte_mempool *pool, mx_zone_fn *zone_of, const void *arg,
		struct extent **extents)
{
	/* Pinned buffers lie outside the pool's chunks. A gap of less than a page is merged. */
	const bool pinned = mx_pool_is_pinned(pool);
	const size_t padding = pinned ? SMALLEST_PAGE - 1 : 0;
	struct extents all = {.capacity = pinned ? pool->populated_size : pool->nb_mem_chunks};
	int count = 0;

	*extents = all.items = calloc(all.capacity + 1, sizeof(*all.items));
	if (all.items == NULL)
		return -ENOMEM;
	if (pinned)
		rte_mempool_obj_iter(pool, collect_buffer, &all);
	else
		rte_mempool_mem_iter(pool, collect_chunk, &all);
	qsort(all.items, all.count, sizeof(*all.items), compare_extents);
	for (unsigned int i = 0; i < all.count;) {
		struct extent merged = all.items[i++];
		const void *const zone = zone_of(arg, merged.start);

		for (; i < all.count && all.items[i].start <= merged.end + padding &&
		       zone_of(arg, all.items[i].start) == zone;
		     i++)
			merged.end = RTE_MAX(merged.end, all.items[i].end);
		all.items[count++] = merged;
	}
	return count;
}
