/* SPDX-License-Identifier: BSD-3-Clause */

/* What the kernel and the heap say of a buffer. */

#ifndef UNIT_MAPS_H
#define UNIT_MAPS_H

#include <stdbool.h>

#include <mlxring.h>

struct mapping {
	bool exists;
	bool dont_fork;
	size_t page_size;
};

struct mapping mapping_of(const void *addr);

/* The memzone's name is left out. */
struct mlxring_segment_info segment_of(struct mlxring_heap *heap, const struct mlxring_buf *buf);

struct mlxring_heap *heap_with(struct mlxring_heap_config config);
struct mlxring_buf take_kind(struct mlxring_heap *heap, enum mlxring_kind kind, size_t size);

#endif
