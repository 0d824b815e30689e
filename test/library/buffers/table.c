/* SPDX-License-Identifier: BSD-3-Clause */

/* The buffer table. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <mlxring_table.h>
#include <rte_memory.h>

#include "support/cases.h"
#include "support/rng.h"

#define CHUNK MLXRING_CHUNK_SIZE

static struct mlxring_heap *
new_heap(void)
{
	struct mlxring_heap *heap;

	CHECK_EQ(mlxring_heap_create(NULL, &heap), 0);
	return heap;
}

CASE(table_has_the_offsets_of_psm)
{
	const uint64_t offsets[] = {0, 9000, 18000, 32768, 41768};
	struct mlxring_table_layout layout;

	CHECK_EQ(mlxring_table_layout(RTE_DIM(offsets), 9000, 32768, &layout), 0);
	for (uint32_t i = 0; i < RTE_DIM(offsets); i++)
		CHECK_EQ(mlxring_table_offset(&layout, i), offsets[i]);
	CHECK_EQ(layout.size, 50768);
}

CASE(table_refuses_buffers_that_fit_no_chunk)
{
	const size_t bad[][3] = {
		{1, 0, CHUNK},
		{1, CHUNK + 1, CHUNK},
		{0, 64, CHUNK},
		{1, 64, 0},
		{1, 64, 3000},
		{1, SIZE_MAX, CHUNK},
		{1, ((size_t)1 << 32) + 64, CHUNK},
		{1, 64, ((size_t)1 << 32) + CHUNK},
		{1, 64, 2 * MLXRING_MAX_SIZE},
	};
	struct mlxring_heap *heap = new_heap();
	struct mlxring_table table = {0};

	for (size_t i = 0; i < RTE_DIM(bad); i++)
		CHECK_EQ(mlxring_table_create(heap, bad[i][0], bad[i][1], bad[i][2], 0, &table),
			 -EINVAL);
	CHECK_EQ(mlxring_table_create(NULL, 1, 64, CHUNK, 0, &table), -EINVAL);
	CHECK_EQ(mlxring_table_create(heap, 1, 64, CHUNK, 0, NULL), -EINVAL);
	CHECK(table.base == NULL && table.layout.count == 0);
	CHECK_EQ(mlxring_heap_destroy(heap), 0);
}

CASE(table_sizes_do_not_wrap)
{
	struct mlxring_heap *heap = new_heap();
	struct mlxring_table_layout layout;
	struct mlxring_table table;

	CHECK_EQ(mlxring_table_layout(UINT32_MAX, 9000, CHUNK, &layout), 0);
	CHECK_EQ(mlxring_table_offset(&layout, 3 * 131072 + 1), (UINT64_C(1) << 32) + 9000);
	CHECK_EQ(layout.size, (uint64_t)(UINT32_MAX / 3 - 1) * CHUNK + 27000);
	CHECK_EQ(mlxring_table_create(heap, UINT32_MAX, 1, CHUNK, 0, &table), -E2BIG);
	CHECK_EQ(mlxring_table_create(heap, UINT32_MAX, 9000, CHUNK, 0, &table), -E2BIG);
	/* In 32 bits this would be one chunk. */
	CHECK_EQ(mlxring_table_create(heap, 131073, CHUNK, CHUNK, 0, &table), -E2BIG);
	CHECK_EQ(mlxring_heap_destroy(heap), 0);
}

CASE(table_is_destroyed_once)
{
	struct mlxring_heap *heap = new_heap();
	struct mlxring_table table, stale;
	uint32_t index;

	CHECK_EQ(mlxring_table_create(heap, 8, 9000, CHUNK, 0, &table), 0);
	stale = table;
	CHECK_EQ(mlxring_heap_destroy(heap), -EBUSY);
	CHECK_EQ(mlxring_table_destroy(heap, &table), 0);
	CHECK(mlxring_table_addr(&table, 0) == NULL);
	CHECK_EQ(mlxring_table_index(&table, stale.base, &index), -ENOENT);
	CHECK_EQ(mlxring_table_destroy(heap, &table), -EINVAL);
	CHECK_EQ(mlxring_table_create(heap, 8, 9000, CHUNK, 0, &table), 0);
	CHECK_EQ(mlxring_table_destroy(heap, &stale), -EINVAL);
	CHECK_EQ(mlxring_table_destroy(heap, &table), 0);
	CHECK_EQ(mlxring_heap_destroy(heap), 0);
}

/* Returns the index, or the error. */
static int64_t
index_of(const struct mlxring_table *table, uintptr_t addr)
{
	uint32_t index;
	int ret = mlxring_table_index(table, (void *)addr, &index);

	return ret < 0 ? ret : (int64_t)index;
}

/* The model packs buffers one after another, and skips ahead where one would cross a chunk. */
static void
check_against_packing(const struct mlxring_table *table, uint32_t count, size_t size, size_t chunk)
{
	uintptr_t next = (uintptr_t)table->base;
	char *buffer;

	CHECK(next % chunk == 0 && next >= (uintptr_t)table->memory.addr);
	CHECK_EQ(index_of(table, next - 1), -ENOENT);
	for (uint32_t i = 0; i < count; i++) {
		if (next / chunk != (next + size - 1) / chunk) {
			CHECK_EQ(index_of(table, next), -ENOENT);
			next += chunk - next % chunk;
			CHECK_EQ(index_of(table, next - 1), -ENOENT);
		}
		buffer = mlxring_table_addr(table, i);
		CHECK(buffer != NULL);
		CHECK_EQ(buffer, next);
		CHECK_EQ(index_of(table, next), i);
		CHECK_EQ(index_of(table, next + size - 1), i);
		CHECK_EQ(buffer[0], 0);
		memset(buffer, 0xa5, size);
		next += size;
	}
	CHECK_EQ(next - (uintptr_t)table->base, table->layout.size);
	CHECK(next <= (uintptr_t)table->memory.addr + table->memory.size);
	CHECK_EQ(index_of(table, next), -ENOENT);
	CHECK(mlxring_table_addr(table, count) == NULL);
}

/* The argument is the seed. */
CASE(random_tables)
{
	uint64_t rng = strtoull(case_argument, NULL, 10);
	struct mlxring_heap *heap = new_heap();

	for (int round = 0; round < 500; round++) {
		const uint32_t log = rng_range(&rng, 0, 18), chunk = 1u << log;
		const uint32_t size = rng_range(&rng, 1, 1u << rng_range(&rng, 0, log));
		const uint32_t count = rng_range(&rng, 1, RTE_MIN(5 * (chunk / size), 3000u));
		struct mlxring_table table;

		CHECK_EQ(mlxring_table_create(heap, count, size, chunk, SOCKET_ID_ANY, &table), 0);
		check_against_packing(&table, count, size, chunk);
		CHECK_EQ(mlxring_table_destroy(heap, &table), 0);
	}
	CHECK_EQ(mlxring_heap_destroy(heap), 0);
}
