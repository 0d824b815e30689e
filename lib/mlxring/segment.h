/* SPDX-License-Identifier: BSD-3-Clause */

/* A segment is one stretch of memory, registered once with the heap's owner. */

#ifndef MLXRING_SEGMENT_H
#define MLXRING_SEGMENT_H

#include <stdbool.h>

#include <rte_memzone.h>

#include "fork_guard.h"
#include "mlxring.h"

struct request {
	enum mlxring_kind kind;
	enum mlxring_memory memory;
	size_t size;
	size_t align;
	int socket;
	/* Set on failure: the size of the segment wanted, and whether a hook refused it. */
	size_t segment_size;
	bool hook_failed;
};

struct segment {
	enum mlxring_memory memory;
	enum mlxring_kind kind; /* of the request that it was made for */
	uint64_t id;
	char *addr;
	size_t size;
	size_t page_size;
	int socket;
	unsigned int order;
	const struct rte_memzone *zone;
	int dmabuf;
	void *cookie;
	struct fork_guard guard;
	/* The fields below belong to the heap. */
	TAILQ_ENTRY(segment) link;
	struct area *area;
	size_t used_bytes;
};

static inline bool
memory_is_shared(enum mlxring_memory memory)
{
	return memory == MLXRING_MEMORY_EAL || memory == MLXRING_MEMORY_HUGE;
}

/*
 * segment.c. Reserves, protects and registers a segment with room for size bytes, and logs nothing.
 * -EAGAIN: a custom allocator declined. *segment must not move afterwards, since its guard is
 * listed.
 */
int segment_reserve(const struct mlxring_heap_config *config, struct request *request, size_t size,
		    struct segment *segment);
/* On failure the segment is still whole. */
int segment_release(const struct mlxring_heap_config *config, struct segment *segment);

/*
 * memory_source.c. These get and give back a segment's bare memory. The segment's memory, id and
 * size fields must be set.
 */
int source_get(const struct mlxring_heap_config *config, const struct request *request,
	       struct segment *segment);
void source_put(const struct mlxring_heap_config *config, struct segment *segment);

#endif
