/* SPDX-License-Identifier: BSD-3-Clause */

/* The heap's public calls: checks, the lock and handles. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <rte_string_fns.h>

#include "first_fit.h"
#include "log.h"
#include "poison.h"
#include "policy.h"

#define DEFAULT_DMA_HEAP "/dev/dma_heap/system"

RTE_LOG_REGISTER(mlxring_logtype, lib.mlxring, NOTICE);

static struct mlxring_buf
hand_out(struct mlxring_heap *heap, enum mlxring_kind kind, struct place place)
{
	/* Shared by all heaps, so that one heap's handle is never valid in another. */
	static uint64_t last_ticket;
	struct segment *segment = place.area->segment;

	place_run(place)->ticket = __atomic_add_fetch(&last_ticket, 1, __ATOMIC_RELAXED);
	place_run(place)->kind = kind;
	segment->used_bytes += place_size(place);
	heap->stats.used_bytes += place_size(place);
	heap->stats.buffers++;
	UNPOISON(place_addr(place), place_size(place));
	return (struct mlxring_buf){
		.addr = place_addr(place),
		.size = place_size(place),
		.offset = place_addr(place) - segment->addr,
		.cookie = segment->cookie,
		.ticket = place_run(place)->ticket,
		.memory = segment->memory,
	};
}

int
mlxring_alloc_kind(struct mlxring_heap *heap, enum mlxring_kind kind, size_t size, size_t align,
		   int socket, struct mlxring_buf *buf)
{
	const struct request request = {
		.kind = kind, .size = size, .align = align, .socket = socket};
	struct place place;
	int ret;

	if (heap == NULL || buf == NULL || kind >= MLXRING_KINDS || size == 0 ||
	    socket < SOCKET_ID_ANY || align > MLXRING_CHUNK_SIZE || (align & (align - 1)) != 0)
		return -EINVAL;
	if (size > MLXRING_MAX_SIZE)
		return -E2BIG;
	pthread_mutex_lock(&heap->lock);
	ret = take_by_policy(heap, request, &place);
	if (ret == 0)
		*buf = hand_out(heap, kind, place);
	pthread_mutex_unlock(&heap->lock);
	if (ret == 0)
		memset(buf->addr, 0, buf->size);
	return ret;
}

int
mlxring_alloc(struct mlxring_heap *heap, size_t size, size_t align, int socket,
	      struct mlxring_buf *buf)
{
	return mlxring_alloc_kind(heap, MLXRING_OTHER, size, align, socket, buf);
}

/* The handle may be stale, so its address is only looked up, and never dereferenced. */
static bool
find_live(struct mlxring_heap *heap, const struct mlxring_buf *buf, struct place *place)
{
	return buf != NULL && area_find(heap, buf->addr, place) &&
	       place_run(*place)->ticket == buf->ticket &&
	       place->area->segment->memory == buf->memory;
}

static int
take_back(struct mlxring_heap *heap, struct place place)
{
	place.area->segment->used_bytes -= place_size(place);
	heap->stats.used_bytes -= place_size(place);
	heap->stats.buffers--;
	POISON(place_addr(place), place_size(place));
	return area_give_back(heap, place);
}

int
mlxring_free(struct mlxring_heap *heap, struct mlxring_buf *buf)
{
	struct place place;
	int ret = -EINVAL;

	if (heap == NULL)
		return -EINVAL;
	pthread_mutex_lock(&heap->lock);
	if (find_live(heap, buf, &place)) {
		*buf = (struct mlxring_buf){0};
		ret = take_back(heap, place);
	}
	pthread_mutex_unlock(&heap->lock);
	return ret;
}

int
mlxring_free_addr(struct mlxring_heap *heap, void *addr)
{
	struct place place;
	int ret;

	if (heap == NULL)
		return -EINVAL;
	pthread_mutex_lock(&heap->lock);
	ret = area_find(heap, addr, &place) ? take_back(heap, place) : -EINVAL;
	pthread_mutex_unlock(&heap->lock);
	return ret;
}

int
mlxring_set_owner(struct mlxring_heap *heap, const struct mlxring_buf *buf, const char *owner)
{
	struct place place;
	bool live;

	if (heap == NULL || owner == NULL)
		return -EINVAL;
	pthread_mutex_lock(&heap->lock);
	live = find_live(heap, buf, &place);
	if (live)
		rte_strscpy(place_run(place)->owner, owner, MLXRING_OWNER_SIZE);
	pthread_mutex_unlock(&heap->lock);
	return live ? 0 : -EINVAL;
}

int
mlxring_heap_stats(struct mlxring_heap *heap, struct mlxring_heap_stats *stats)
{
	if (heap == NULL || stats == NULL)
		return -EINVAL;
	pthread_mutex_lock(&heap->lock);
	*stats = heap->stats;
	pthread_mutex_unlock(&heap->lock);
	return 0;
}

int
mlxring_heap_create(const struct mlxring_heap_config *config, struct mlxring_heap **heap)
{
	struct mlxring_heap_config resolved =
		config != NULL ? *config : (struct mlxring_heap_config){0};
	const char *dma_heap = resolved.dma_heap != NULL ? resolved.dma_heap : DEFAULT_DMA_HEAP;
	const size_t path_size = strlen(dma_heap) + 1;
	struct mlxring_heap *created;

	if (heap == NULL || policy_resolve(&resolved) < 0)
		return -EINVAL;
	if (resolved.segment_chunks > MLXRING_MAX_SIZE / MLXRING_CHUNK_SIZE)
		return -E2BIG;
	created = calloc(1, sizeof(*created) + path_size);
	if (created == NULL)
		return -ENOMEM;
	pthread_mutex_init(&created->lock, NULL);
	created->config = resolved;
	created->config.dma_heap = memcpy(created + 1, dma_heap, path_size);
	TAILQ_INIT(&created->segments);
	*heap = created;
	return 0;
}

int
mlxring_heap_destroy(struct mlxring_heap *heap)
{
	struct segment *segment;
	struct pool *pool;
	int ret;

	if (heap == NULL)
		return -EINVAL;
	pthread_mutex_lock(&heap->lock);
	ret = heap->stats.buffers > 0 ? -EBUSY : 0;
	/* What is left are empty segments whose deregistration failed before. */
	while (ret == 0 && (segment = TAILQ_FIRST(&heap->segments)) != NULL)
		ret = area_drop(heap, segment->area);
	pthread_mutex_unlock(&heap->lock);
	if (ret < 0)
		return ret;
	while ((pool = SLIST_FIRST(&heap->pools)) != NULL) {
		SLIST_REMOVE_HEAD(&heap->pools, link);
		free(pool);
	}
	pthread_mutex_destroy(&heap->lock);
	free(heap);
	return 0;
}
