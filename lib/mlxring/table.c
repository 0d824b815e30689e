/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <inttypes.h>

#include <rte_bitops.h>
#include <rte_common.h>

#include "log.h"
#include "mlxring_table.h"

int
mlxring_table_layout(uint32_t count, size_t buffer_size, size_t chunk_size,
		     struct mlxring_table_layout *layout)
{
	if (layout == NULL)
		return -EINVAL;
	if (chunk_size > MLXRING_MAX_SIZE || !rte_is_power_of_2(chunk_size)) {
		LOG(ERR, "a table cannot have chunks of %zu bytes; give a power of two up to %zu",
		    chunk_size, MLXRING_MAX_SIZE);
		return -EINVAL;
	}
	if (count == 0 || buffer_size == 0 || buffer_size > chunk_size) {
		LOG(ERR,
		    "a table cannot have %u buffers of %zu bytes; give at least one, of 1 to %zu "
		    "bytes (the chunk size)",
		    count, buffer_size, chunk_size);
		return -EINVAL;
	}
	*layout = (struct mlxring_table_layout){
		.count = count,
		.buffer_size = buffer_size,
		.chunk_size = chunk_size,
		.per_chunk = chunk_size / buffer_size,
	};
	layout->size = mlxring_table_offset(layout, count - 1) + buffer_size;
	return 0;
}

int
mlxring_table_create(struct mlxring_heap *heap, uint32_t count, size_t buffer_size,
		     size_t chunk_size, int socket, struct mlxring_table *table)
{
	/*
	 * The heap aligns to at most MLXRING_CHUNK_SIZE. For more, allocate extra and align inside.
	 */
	const size_t align = RTE_MIN(chunk_size, (size_t)MLXRING_CHUNK_SIZE);
	struct mlxring_table created;
	uint64_t size;
	int ret;

	if (table == NULL)
		return -EINVAL;
	ret = mlxring_table_layout(count, buffer_size, chunk_size, &created.layout);
	if (ret < 0)
		return ret;
	size = created.layout.size + chunk_size - align;
	if (size > MLXRING_MAX_SIZE) {
		LOG(ERR,
		    "a table of %u buffers of %zu bytes needs %" PRIu64 " bytes, and the limit is "
		    "%zu; use several tables",
		    count, buffer_size, size, MLXRING_MAX_SIZE);
		return -E2BIG;
	}
	ret = mlxring_alloc(heap, size, align, socket, &created.memory);
	if (ret < 0)
		return ret;
	mlxring_set_owner(heap, &created.memory, "buffer table");
	created.base = RTE_PTR_ALIGN_CEIL(created.memory.addr, chunk_size);
	*table = created;
	return 0;
}

int
mlxring_table_destroy(struct mlxring_heap *heap, struct mlxring_table *table)
{
	int ret;

	if (table == NULL)
		return -EINVAL;
	ret = mlxring_free(heap, &table->memory);
	/* The memory is freed even if a hook fails, and the cleared handle shows that. */
	if (table->memory.addr == NULL)
		*table = (struct mlxring_table){0};
	return ret;
}

int
mlxring_table_index(const struct mlxring_table *table, const void *addr, uint32_t *index)
{
	uint64_t offset, in_chunk;

	if (table == NULL || index == NULL)
		return -EINVAL;
	/* An address below the base wraps to an offset beyond the end. */
	offset = (uintptr_t)addr - (uintptr_t)table->base;
	if (offset >= table->layout.size)
		return -ENOENT;
	in_chunk = offset % table->layout.chunk_size / table->layout.buffer_size;
	if (in_chunk >= table->layout.per_chunk)
		return -ENOENT;
	*index = offset / table->layout.chunk_size * table->layout.per_chunk + in_chunk;
	return 0;
}
