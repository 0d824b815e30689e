/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <search.h>
#include <stdlib.h>

#include "bitmap.h"
#include "first_fit.h"

static const size_t unit_sizes[LEVELS] = {MLXRING_RECORD_SIZE, MLXRING_PIECE_SIZE,
					  MLXRING_CHUNK_SIZE};

/* Overlapping ranges compare equal. Segments never overlap, so an address finds its segment. */
static int
compare_segments(const void *a, const void *b)
{
	const struct segment *left = a, *right = b;

	if ((uintptr_t)left->addr + left->size <= (uintptr_t)right->addr)
		return -1;
	return (uintptr_t)right->addr + right->size <= (uintptr_t)left->addr;
}

static struct pool *
pool_for(struct mlxring_heap *heap, const struct segment *segment)
{
	struct pool *pool;

	SLIST_FOREACH(pool, &heap->pools, link)
		if (pool->memory == segment->memory && pool->socket == segment->socket)
			return pool;
	pool = calloc(1, sizeof(*pool));
	if (pool != NULL) {
		pool->memory = segment->memory;
		pool->socket = segment->socket;
		SLIST_INSERT_HEAD(&heap->pools, pool, link);
	}
	return pool;
}

static struct area *
area_new(struct mlxring_heap *heap, struct segment *segment, enum level level, size_t unit_size,
	 uint32_t units)
{
	size_t words = BITMAP_WORDS(units);
	struct pool *pool = pool_for(heap, segment);
	struct area *area;

	if (pool == NULL)
		return NULL;
	area = calloc(1, sizeof(*area) + words * sizeof(uint64_t) + units * sizeof(struct run));
	if (area == NULL)
		return NULL;
	/*
	 * An area's rank is its place in the search order. A new area goes to the front, as in
	 * rdma-core. A page of pieces goes to the back, or small rings would always take from the
	 * newest page and never fill the gaps in older ones.
	 */
	heap->ranks++;
	area->vacancy.rank = level == PIECES ? heap->ranks : -heap->ranks;
	area->pool = pool;
	area->level = level;
	area->segment = segment;
	area->unit_size = unit_size;
	area->units = units;
	area->runs = (struct run *)&area->map[words];
	return area;
}

static void
mark(struct place place, uint32_t units, bool used)
{
	struct area *area = place.area;

	bitmap_mark(area->map, place.index, units, used);
	area->used += used ? units : -units;
	*place_run(place) = (struct run){.units = used ? units : 0};
	/* An unshared segment is sized for its one buffer, so it is never offered for reuse. */
	if (area->parent != NULL || memory_is_shared(area->pool->memory))
		vacancy_set(&area->pool->vacant[area->level], &area->vacancy,
			    bitmap_longest_run(area->map, area->units));
}

int
area_drop(struct mlxring_heap *heap, struct area *area)
{
	struct segment *segment = area->segment;

	if (area->parent == NULL) {
		int ret = segment_release(&heap->config, segment);

		if (ret < 0)
			return ret;
		heap->stats.segments--;
		heap->stats.reserved_bytes -= segment->size;
		tdelete(segment, &heap->segments_by_address, compare_segments);
		TAILQ_REMOVE(&heap->segments, segment, link);
		free(segment);
	}
	vacancy_set(&area->pool->vacant[area->level], &area->vacancy, 0);
	free(area);
	return 0;
}

static struct place
place_in(struct area *area, const char *addr)
{
	return (struct place){area, (addr - area->base) / area->unit_size};
}

int
area_give_back(struct mlxring_heap *heap, struct place place)
{
	for (;;) {
		struct area *area = place.area;

		mark(place, place_run(place)->units, false);
		if (area->used > 0)
			return 0;
		if (area->parent == NULL)
			return area_drop(heap, area);
		place = place_in(area->parent, area->base);
		area_drop(heap, area);
	}
}

static bool
find_room(struct mlxring_heap *heap, const struct request *request, enum level level,
	  uint32_t units, struct place *place)
{
	const struct pool *pool;

	SLIST_FOREACH(pool, &heap->pools, link) {
		/* Memory from outside EAL may have no known socket, and then serves any. */
		if (pool->memory != request->memory ||
		    (request->socket != pool->socket && request->socket != SOCKET_ID_ANY &&
		     pool->socket != SOCKET_ID_ANY))
			continue;
		place->area = (struct area *)vacancy_first(pool->vacant[level], units);
		if (place->area != NULL) {
			place->index =
				bitmap_first_fit(place->area->map, place->area->units, units);
			return true;
		}
	}
	return false;
}

static int
add_segment(struct mlxring_heap *heap, struct request *request, size_t size, struct area **added)
{
	const bool shared = memory_is_shared(request->memory);
	const size_t unit_size = shared ? MLXRING_CHUNK_SIZE : size;
	struct segment *segment = malloc(sizeof(*segment));
	int ret;

	if (segment == NULL)
		return -ENOMEM;
	ret = segment_reserve(&heap->config, request, size, segment);
	if (ret < 0)
		goto free_segment;
	segment->area = area_new(heap, segment, CHUNKS, unit_size, segment->size / unit_size);
	if (segment->area == NULL ||
	    tsearch(segment, &heap->segments_by_address, compare_segments) == NULL) {
		ret = -ENOMEM;
		goto release_segment;
	}
	segment->area->base = segment->addr;
	/* As in rdma-core, a segment that starts out full goes to the back. */
	if (size == segment->size)
		segment->area->vacancy.rank = heap->ranks;
	TAILQ_INSERT_TAIL(&heap->segments, segment, link);
	heap->stats.segments++;
	heap->stats.reserved_bytes += segment->size;
	*added = segment->area;
	return 0;

release_segment:
	free(segment->area);
	/* If deregistering fails, the device may still reach the memory, so it is leaked. */
	if (segment_release(&heap->config, segment) < 0)
		fork_release(&segment->guard);
free_segment:
	free(segment);
	return ret;
}

static int take(struct mlxring_heap *heap, struct request *request, enum level level,
		uint32_t units, struct place *place);

static int
add_page(struct mlxring_heap *heap, struct request *request, enum level level, struct area **added)
{
	struct place slot;
	int ret = take(heap, request, level + 1, 1, &slot);

	if (ret < 0)
		return ret;
	*added = area_new(heap, slot.area->segment, level, unit_sizes[level],
			  unit_sizes[level + 1] / unit_sizes[level]);
	if (*added == NULL) {
		area_give_back(heap, slot);
		return -ENOMEM;
	}
	(*added)->parent = slot.area;
	(*added)->base = place_addr(slot);
	place_run(slot)->page = *added;
	return 0;
}

/* Takes a run from the first area with room, or else from a new one. */
static int
take(struct mlxring_heap *heap, struct request *request, enum level level, uint32_t units,
     struct place *place)
{
	const bool alone = level != RECORDS && !memory_is_shared(request->memory);

	if (alone || !find_room(heap, request, level, units, place)) {
		int ret = alone || level == CHUNKS
				  ? add_segment(heap, request, units * unit_sizes[level],
						&place->area)
				  : add_page(heap, request, level, &place->area);

		if (ret < 0)
			return ret;
		place->index = 0;
	}
	mark(*place, alone ? 1 : units, true);
	return 0;
}

static bool
is_too_fine(const struct request *request, enum level level)
{
	return request->align > unit_sizes[level] ||
	       RTE_ALIGN_CEIL(request->size, unit_sizes[level]) >= unit_sizes[level + 1];
}

int
area_take(struct mlxring_heap *heap, struct request *request, struct place *place)
{
	const enum level top = memory_is_shared(request->memory) ? CHUNKS : PIECES;
	/* A custom allocator chooses memory by kind, so its pages are shared only by doorbells. */
	enum level level =
		request->memory == MLXRING_MEMORY_CUSTOM && request->kind != MLXRING_DOORBELL
			? PIECES
			: RECORDS;

	while (level < top && is_too_fine(request, level))
		level++;
	return take(heap, request, level,
		    RTE_ALIGN_CEIL(request->size, unit_sizes[level]) / unit_sizes[level], place);
}

bool
area_find(struct mlxring_heap *heap, const void *addr, struct place *place)
{
	const struct segment key = {.addr = (char *)addr, .size = 1};
	struct segment **segment = tfind(&key, &heap->segments_by_address, compare_segments);

	if (segment == NULL || (uintptr_t)addr == UINTPTR_MAX)
		return false;
	*place = place_in((*segment)->area, addr);
	while (place_run(*place)->page != NULL)
		*place = place_in(place_run(*place)->page, addr);
	return place_run(*place)->ticket != 0 && place_addr(*place) == addr;
}
