/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A table of equal buffers of which none straddles a chunk, laid out like PSM's eager buffers.
 * A table never changes, so any thread may read it.
 */

#ifndef MLXRING_TABLE_H
#define MLXRING_TABLE_H

#include "mlxring.h"

#ifdef __cplusplus
extern "C" {
#endif

struct mlxring_table_layout {
	uint32_t count;
	uint32_t buffer_size;
	uint32_t chunk_size;
	uint32_t per_chunk;
	uint64_t size; /* from the start of the first buffer to the end of the last */
};

/*
 * Arithmetic only, so the size has no limit. -EINVAL unless count > 0, chunk_size is a power of two
 * up to MLXRING_MAX_SIZE, and 0 < buffer_size <= chunk_size.
 */
int mlxring_table_layout(uint32_t count, size_t buffer_size, size_t chunk_size,
			 struct mlxring_table_layout *layout);

/* index < layout->count. */
static inline uint64_t
mlxring_table_offset(const struct mlxring_table_layout *layout, uint32_t index)
{
	return (uint64_t)(index / layout->per_chunk) * layout->chunk_size +
	       (uint64_t)(index % layout->per_chunk) * layout->buffer_size;
}

struct mlxring_table {
	struct mlxring_table_layout layout;
	void *base; /* buffer 0, aligned to the table's chunk size */
	struct mlxring_buf memory; /* starts before base if chunk_size exceeds MLXRING_CHUNK_SIZE */
};

/*
 * Takes zeroed memory of kind MLXRING_OTHER, in one segment and so under one registration.
 * Fails as mlxring_table_layout() and mlxring_alloc() do.
 */
int mlxring_table_create(struct mlxring_heap *heap, uint32_t count, size_t buffer_size,
			 size_t chunk_size, int socket, struct mlxring_table *table);

/* Clears *table. Fails as mlxring_free() does. */
int mlxring_table_destroy(struct mlxring_heap *heap, struct mlxring_table *table);

/* Returns NULL past the last buffer. */
static inline void *
mlxring_table_addr(const struct mlxring_table *table, uint32_t index)
{
	if (index >= table->layout.count)
		return NULL;
	return (char *)table->base + mlxring_table_offset(&table->layout, index);
}

/* Finds the buffer that holds the byte at addr. -ENOENT: outside, or in a chunk's unused tail. */
int mlxring_table_index(const struct mlxring_table *table, const void *addr, uint32_t *index);

#ifdef __cplusplus
}
#endif

#endif
