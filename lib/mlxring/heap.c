/* SPDX-License-Identifier: BSD-3-Clause */

/* The heap's public calls: checks, the lock, handles, and the fallback through a policy. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <rte_bitops.h>
#include <rte_string_fns.h>

#include "area.h"
#include "poison.h"
#include "policy.h"

#define DEFAULT_DMA_HEAP "/dev/dma_heap/system"

static void
note_fallback(struct mlxring_heap *heap, const struct request *failed, int error,
	      enum mlxring_memory got)
{
	uint64_t bit = RTE_BIT64(failed->kind * (MLXRING_MEMORY_DMABUF + 1) + got);

	heap->stats.fallbacks++;
	if ((heap->fallbacks_logged & bit) == 0)
		policy_log_fallback(failed, error, got);
	heap->fallbacks_logged |= bit;
}

static int
take_by_policy(struct mlxring_heap *heap, struct request request, struct place *place)
{
	enum mlxring_memory choices[MAX_CHOICES];
	const unsigned int count = policy_choices(&heap->config, request.kind, choices);
	struct request first_failed = request;
	int first_error = 0, ret = -EINVAL;

	for (unsigned int i = 0; i < count; i++) {
		request.memory = choices[i];
		ret = area_take(heap, &request, place);
		if (ret == 0 && first_error < 0)
			note_fallback(heap, &first_failed, first_error, request.memory);
		/* The hook has said why, and other memory would fare no better with the device. */
		if (ret == 0 || request.hook_failed)
			return ret;
		if (request.memory == MLXRING_MEMORY_CUSTOM) {
			if (ret != -EAGAIN)
				break;
		} else if (first_error == 0) {
			first_failed = request;
			first_error = ret;
		}
	}
	policy_log_failure(&heap->config, &request, ret);
	return ret;
}

static struct mlxring_buf
hand_out(struct mlxring_heap *heap, enum mlxring_kind kind, struct place place)
{
	/* Shared by all heaps, so that one heap's handle is never valid in another. */
	static uint64_t last_ticket;
	struct root *root = place.area->root;

	place_run(place)->ticket = __atomic_add_fetch(&last_ticket, 1, __ATOMIC_RELAXED);
	place_run(place)->kind = kind;
	root->used_bytes += place_size(place);
	heap->stats.used_bytes += place_size(place);
	heap->stats.buffers++;
	UNPOISON(place_addr(place), place_size(place));
	return (struct mlxring_buf){
		.addr = place_addr(place),
		.size = place_size(place),
		.offset = place_addr(place) - root->segment.addr,
		.cookie = root->segment.cookie,
		.ticket = place_run(place)->ticket,
		.memory = root->segment.memory,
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

/* A stale handle is never followed, only compared. */
static bool
find_live(struct mlxring_heap *heap, const struct mlxring_buf *buf, struct place *place)
{
	return buf != NULL && area_find(heap, buf->addr, place) &&
	       place_run(*place)->ticket == buf->ticket &&
	       place->area->root->segment.memory == buf->memory;
}

static int
take_back(struct mlxring_heap *heap, struct place place)
{
	place.area->root->used_bytes -= place_size(place);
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
	TAILQ_INIT(&created->roots);
	*heap = created;
	return 0;
}

int
mlxring_heap_destroy(struct mlxring_heap *heap)
{
	struct root *root, *next_root;
	struct pool *pool, *next_pool;
	int ret;

	if (heap == NULL)
		return -EINVAL;
	pthread_mutex_lock(&heap->lock);
	ret = heap->stats.buffers > 0 ? -EBUSY : 0;
	/* What is left are empty segments whose deregistration failed before. */
	for (root = TAILQ_FIRST(&heap->roots); ret == 0 && root != NULL; root = next_root) {
		next_root = TAILQ_NEXT(root, link);
		ret = area_drop(heap, root->area);
	}
	pthread_mutex_unlock(&heap->lock);
	if (ret < 0)
		return ret;
	for (pool = LIST_FIRST(&heap->pools); pool != NULL; pool = next_pool) {
		next_pool = LIST_NEXT(pool, link);
		free(pool);
	}
	pthread_mutex_destroy(&heap->lock);
	free(heap);
	return 0;
}
