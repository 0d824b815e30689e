/* SPDX-License-Identifier: BSD-3-Clause */

#include <string.h>

#include "memory/mr.h"
#include "totals.h"

const char *const mx_total_names[MX_TOTALS] = {
	[MX_TOTAL_SEGMENTS] = "segments",
	[MX_TOTAL_PAGE_SIZE] = "page_size",
	[MX_TOTAL_SOCKET_MASK] = "socket_mask",
	[MX_TOTAL_CHUNKS] = "chunks",
	[MX_TOTAL_USED_CHUNKS] = "used_chunks",
	[MX_TOTAL_RINGS] = "rings",
	[MX_TOTAL_DOORBELLS] = "doorbells",
	[MX_TOTAL_RESERVED_BYTES] = "reserved_bytes",
	[MX_TOTAL_USED_BYTES] = "used_bytes",
	[MX_TOTAL_FALLBACKS] = "fallbacks",
	[MX_TOTAL_RING_REGISTRATIONS] = "ring_registrations",
	[MX_TOTAL_PACKET_REGISTRATIONS] = "packet_registrations",
	[MX_TOTAL_PACKET_BYTES] = "packet_registered_bytes",
};

static void
count_ring_memory(void *arg, const struct mlxring_segment_info *segment,
		  const struct mlxring_buf_info *buf)
{
	uint64_t *totals = arg, *page_size = &totals[MX_TOTAL_PAGE_SIZE];

	if (buf != NULL) {
		totals[buf->kind == MLXRING_DOORBELL ? MX_TOTAL_DOORBELLS : MX_TOTAL_RINGS]++;
		return;
	}
	totals[MX_TOTAL_SEGMENTS]++;
	totals[MX_TOTAL_CHUNKS] += segment->chunks;
	totals[MX_TOTAL_USED_CHUNKS] += segment->used_chunks;
	totals[MX_TOTAL_RESERVED_BYTES] += segment->size;
	totals[MX_TOTAL_USED_BYTES] += segment->used_bytes;
	if (segment->page_size != 0 && (*page_size == 0 || segment->page_size < *page_size))
		*page_size = segment->page_size;
	if (segment->socket >= 0 && segment->socket < 64)
		totals[MX_TOTAL_SOCKET_MASK] |= RTE_BIT64(segment->socket);
}

static void
count_region(void *arg, const struct ibv_mr *mr, const struct rte_mempool *pool __rte_unused)
{
	uint64_t *totals = arg;

	totals[MX_TOTAL_PACKET_REGISTRATIONS]++;
	totals[MX_TOTAL_PACKET_BYTES] += mr->length;
}

void
mx_totals_read(struct mx_adapter *adapter, uint64_t totals[MX_TOTALS])
{
	struct mlxring_heap_stats stats = {0};

	memset(totals, 0, MX_TOTALS * sizeof(*totals));
	pthread_mutex_lock(&adapter->lock);
	mlxring_heap_walk(adapter->heap, count_ring_memory, totals);
	mlxring_heap_stats(adapter->heap, &stats);
	mx_mr_walk(adapter->mrs, count_region, totals);
	pthread_mutex_unlock(&adapter->lock);
	totals[MX_TOTAL_FALLBACKS] = stats.fallbacks;
	if (adapter->family->register_segment != NULL)
		totals[MX_TOTAL_RING_REGISTRATIONS] = totals[MX_TOTAL_SEGMENTS];
}
