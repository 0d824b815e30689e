/* SPDX-License-Identifier: BSD-3-Clause */

/* What a heap holds. */

#include <errno.h>

#include "area.h"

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

static void
visit_area(struct area *area, const struct mlxring_segment_info *segment, mlxring_walk_fn *visit,
	   void *arg)
{
	for (struct place place = {area, 0}; place.index < area->units; place.index++) {
		const struct run *run = place_run(place);

		if (run->page != NULL) {
			visit_area(run->page, segment, visit, arg);
		} else if (run->ticket != 0) {
			const struct mlxring_buf_info buf = {
				.addr = place_addr(place),
				.size = place_size(place),
				.offset = RTE_PTR_DIFF(place_addr(place), segment->addr),
				.kind = run->kind,
				.owner = run->owner,
			};

			visit(arg, segment, &buf);
		}
	}
}

int
mlxring_heap_walk(struct mlxring_heap *heap, mlxring_walk_fn *visit, void *arg)
{
	const struct root *root;

	if (heap == NULL || visit == NULL)
		return -EINVAL;
	pthread_mutex_lock(&heap->lock);
	TAILQ_FOREACH(root, &heap->roots, link) {
		const struct segment *segment = &root->segment;
		const bool shared = memory_is_shared(segment->memory);
		const struct mlxring_segment_info info = {
			.id = segment->id,
			.memzone = segment->zone != NULL ? segment->zone->name : NULL,
			.addr = segment->addr,
			.size = segment->size,
			.page_size = segment->page_size,
			.socket = segment->socket,
			.memory = segment->memory,
			.order = segment->order,
			.chunks = shared ? root->area->units : 0,
			.used_chunks = shared ? root->area->used : 0,
			.used_bytes = root->used_bytes,
		};

		visit(arg, &info, NULL);
		visit_area(root->area, &info, visit, arg);
	}
	pthread_mutex_unlock(&heap->lock);
	return 0;
}
