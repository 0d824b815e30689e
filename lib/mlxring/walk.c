/* SPDX-License-Identifier: BSD-3-Clause */

/* Lists a heap's segments and buffers. */

#include <errno.h>

#include "first_fit.h"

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
	const struct segment *segment;

	if (heap == NULL || visit == NULL)
		return -EINVAL;
	pthread_mutex_lock(&heap->lock);
	TAILQ_FOREACH(segment, &heap->segments, link) {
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
			.chunks = shared ? segment->area->units : 0,
			.used_chunks = shared ? segment->area->used : 0,
			.used_bytes = segment->used_bytes,
		};

		visit(arg, &info, NULL);
		visit_area(segment->area, &info, visit, arg);
	}
	pthread_mutex_unlock(&heap->lock);
	return 0;
}
