/* SPDX-License-Identifier: BSD-3-Clause */

/* A segment is one memzone of whole chunks, registered once with the heap's owner. */

#ifndef MLXRING_SEGMENT_H
#define MLXRING_SEGMENT_H

#include <rte_memzone.h>

#include "mlxring.h"

struct segment {
	const struct rte_memzone *zone;
	void *cookie;
	uint32_t chunks;
	int socket;
};

/* Reserves and registers a segment of at least this many chunks. */
int segment_reserve(const struct mlxring_heap_config *config, uint32_t chunks, int socket,
		    struct segment *segment);

/* On failure the segment is still whole. */
int segment_release(const struct mlxring_heap_config *config, struct segment *segment);

#endif
