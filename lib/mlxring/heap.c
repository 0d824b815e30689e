/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Lowest-index first fit at three levels. An area is a row of equal units under a bitmap: a
 * segment of chunks, or a slot page, which is one unit of the level above cut into smaller ones.
 */

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include <rte_common.h>

#include "bitmap.h"
#include "segment.h"

enum level {
	RECORDS,
	PIECES,
	CHUNKS,
	LEVELS,
};

static const size_t unit_size[LEVELS] = {MLXRING_RECORD_SIZE, MLXRING_PIECE_SIZE,
					 MLXRING_CHUNK_SIZE};

/* Kept at a run's first unit: either a caller's buffer or a slot page. */
struct run {
	uint64_t ticket;
	uint32_t units;
	struct area *page;
};

struct area {
	TAILQ_ENTRY(area) link;
	enum level level;
	struct area *parent; /* NULL for a segment */
	struct segment segment; /* a slot page has a copy of its segment's */
	char *base;
	uint32_t units;
	uint32_t used;
	struct run *runs;
	uint64_t map[];
};

TAILQ_HEAD(area_list, area);

struct mlxring_heap {
	pthread_mutex_t lock;
	struct mlxring_heap_config config;
	struct area_list areas[LEVELS];
	struct mlxring_heap_stats stats;
};

static struct area *
area_new(enum level level, const struct segment *segment, char *base, uint32_t units)
{
	size_t words = BITMAP_WORDS(units);
	struct area *area =
		calloc(1, sizeof(*area) + words * sizeof(uint64_t) + units * sizeof(struct run));

	if (area == NULL)
		return NULL;
	area->level = level;
	area->segment = *segment;
	area->base = base;
	area->units = units;
	area->runs = (struct run *)&area->map[words];
	return area;
}

static char *
unit_addr(const struct area *area, uint32_t index)
{
	return area->base + index * unit_size[area->level];
}

static uint32_t
unit_index(const struct area *area, const char *addr)
{
	return (addr - area->base) / unit_size[area->level];
}

static int
area_drop(struct mlxring_heap *heap, struct area *area)
{
	if (area->level == CHUNKS) {
		int ret = segment_release(&heap->config, &area->segment);

		if (ret < 0)
			return ret;
		heap->stats.segments--;
		heap->stats.reserved_bytes -= (size_t)area->units * MLXRING_CHUNK_SIZE;
	}
	TAILQ_REMOVE(&heap->areas[area->level], area, link);
	free(area);
	return 0;
}

/* Frees a run, and each area above it that this leaves empty. */
static int
give_back(struct mlxring_heap *heap, struct area *area, uint32_t index)
{
	for (;;) {
		struct area *parent = area->parent;
		struct run *run = &area->runs[index];

		bitmap_mark(area->map, index, run->units, false);
		area->used -= run->units;
		*run = (struct run){0};
		if (area->used > 0)
			return 0;
		if (parent == NULL)
			return area_drop(heap, area);
		index = unit_index(parent, area->base);
		area_drop(heap, area);
		area = parent;
	}
}

static struct area *
find_room(struct mlxring_heap *heap, enum level level, uint32_t units, int socket, uint32_t *index)
{
	struct area *area;

	TAILQ_FOREACH(area, &heap->areas[level], link) {
		if (area->units - area->used < units)
			continue;
		if (socket != SOCKET_ID_ANY && socket != area->segment.socket)
			continue;
		*index = bitmap_first_fit(area->map, area->units, units);
		if (*index < area->units)
			return area;
	}
	return NULL;
}

static int
add_segment(struct mlxring_heap *heap, uint32_t chunks, int socket, struct area **added)
{
	struct segment segment;
	struct area *area;
	int ret;

	ret = segment_reserve(&heap->config, chunks, socket, &segment);
	if (ret < 0)
		return ret;
	area = area_new(CHUNKS, &segment, segment.zone->addr, segment.chunks);
	if (area == NULL) {
		segment_release(&heap->config, &segment);
		return -ENOMEM;
	}
	/* As in rdma-core, a segment that starts out full goes to the back. */
	if (chunks < area->units)
		TAILQ_INSERT_HEAD(&heap->areas[CHUNKS], area, link);
	else
		TAILQ_INSERT_TAIL(&heap->areas[CHUNKS], area, link);
	heap->stats.segments++;
	heap->stats.reserved_bytes += (size_t)area->units * MLXRING_CHUNK_SIZE;
	*added = area;
	return 0;
}

/* Takes a run from the first area with room, or else from a new one. */
static int
take(struct mlxring_heap *heap, enum level level, uint32_t units, int socket, struct area **where,
     uint32_t *index)
{
	struct area *area = find_room(heap, level, units, socket, index);

	if (area == NULL && level == CHUNKS) {
		int ret = add_segment(heap, units, socket, &area);

		if (ret < 0)
			return ret;
		*index = 0;
	} else if (area == NULL) {
		struct area *parent;
		uint32_t slot;
		int ret = take(heap, level + 1, 1, socket, &parent, &slot);

		if (ret < 0)
			return ret;
		area = area_new(level, &parent->segment, unit_addr(parent, slot),
				unit_size[parent->level] / unit_size[level]);
		if (area == NULL) {
			give_back(heap, parent, slot);
			return -ENOMEM;
		}
		area->parent = parent;
		parent->runs[slot].page = area;
		TAILQ_INSERT_HEAD(&heap->areas[level], area, link);
		*index = 0;
	}
	bitmap_mark(area->map, *index, units, true);
	area->used += units;
	area->runs[*index].units = units;
	*where = area;
	return 0;
}

/* Finds the innermost area that holds addr. A stale handle is never followed, only compared. */
static struct area *
area_of(struct mlxring_heap *heap, const char *addr)
{
	struct area *area;

	TAILQ_FOREACH(area, &heap->areas[CHUNKS], link) {
		if ((uintptr_t)addr - (uintptr_t)area->base >= area->segment.zone->len)
			continue;
		while (area->runs[unit_index(area, addr)].page != NULL)
			area = area->runs[unit_index(area, addr)].page;
		return area;
	}
	return NULL;
}

int
mlxring_alloc(struct mlxring_heap *heap, size_t size, size_t align, int socket,
	      struct mlxring_buf *buf)
{
	/* Shared by all heaps, so that one heap's handle is never valid in another. */
	static uint64_t last_ticket;
	enum level level = RECORDS;
	struct area *area;
	uint32_t index;
	int ret;

	if (heap == NULL || buf == NULL || size == 0 || socket < SOCKET_ID_ANY ||
	    align > MLXRING_CHUNK_SIZE || (align & (align - 1)) != 0)
		return -EINVAL;
	if (size > MLXRING_MAX_SIZE)
		return -E2BIG;
	while (level < CHUNKS && (align > unit_size[level] ||
				  RTE_ALIGN_CEIL(size, unit_size[level]) >= unit_size[level + 1]))
		level++;
	size = RTE_ALIGN_CEIL(size, unit_size[level]);

	pthread_mutex_lock(&heap->lock);
	ret = take(heap, level, size / unit_size[level], socket, &area, &index);
	if (ret == 0) {
		*buf = (struct mlxring_buf){
			.addr = unit_addr(area, index),
			.size = size,
			.offset = RTE_PTR_DIFF(unit_addr(area, index), area->segment.zone->addr),
			.cookie = area->segment.cookie,
			.ticket = __atomic_add_fetch(&last_ticket, 1, __ATOMIC_RELAXED),
		};
		area->runs[index].ticket = buf->ticket;
		heap->stats.used_bytes += size;
	}
	pthread_mutex_unlock(&heap->lock);
	if (ret == 0)
		memset(buf->addr, 0, size);
	return ret;
}

int
mlxring_free(struct mlxring_heap *heap, struct mlxring_buf *buf)
{
	struct area *area;
	int ret = -EINVAL;

	if (heap == NULL || buf == NULL || buf->ticket == 0)
		return -EINVAL;
	pthread_mutex_lock(&heap->lock);
	area = area_of(heap, buf->addr);
	if (area != NULL) {
		uint32_t index = unit_index(area, buf->addr);
		const struct run *run = &area->runs[index];

		if (run->ticket == buf->ticket && unit_addr(area, index) == buf->addr) {
			heap->stats.used_bytes -= run->units * unit_size[area->level];
			*buf = (struct mlxring_buf){0};
			ret = give_back(heap, area, index);
		}
	}
	pthread_mutex_unlock(&heap->lock);
	return ret;
}

int
mlxring_heap_create(const struct mlxring_heap_config *config, struct mlxring_heap **heap)
{
	struct mlxring_heap *created;

	if (heap == NULL)
		return -EINVAL;
	if (config != NULL && config->segment_chunks > MLXRING_MAX_SIZE / MLXRING_CHUNK_SIZE)
		return -E2BIG;
	created = calloc(1, sizeof(*created));
	if (created == NULL)
		return -ENOMEM;
	pthread_mutex_init(&created->lock, NULL);
	if (config != NULL)
		created->config = *config;
	for (int level = 0; level < LEVELS; level++)
		TAILQ_INIT(&created->areas[level]);
	*heap = created;
	return 0;
}

int
mlxring_heap_destroy(struct mlxring_heap *heap)
{
	struct area *area, *next;
	int ret;

	if (heap == NULL)
		return -EINVAL;
	pthread_mutex_lock(&heap->lock);
	ret = heap->stats.used_bytes > 0 ? -EBUSY : 0;
	/* What is left are empty segments whose deregistration failed before. */
	for (area = TAILQ_FIRST(&heap->areas[CHUNKS]); ret == 0 && area != NULL; area = next) {
		next = TAILQ_NEXT(area, link);
		ret = area_drop(heap, area);
	}
	pthread_mutex_unlock(&heap->lock);
	if (ret < 0)
		return ret;
	pthread_mutex_destroy(&heap->lock);
	free(heap);
	return 0;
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
