/* SPDX-License-Identifier: BSD-3-Clause */

/* The heap against a naive first fit, which knows only one flag per unit. */

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <mlxring.h>
#include <rte_memory.h>

#include "support/cases.h"
#include "support/rng.h"

#define STEPS 100000
#define LIVE 96
#define MAX_UNITS 192

struct row {
	char *base;
	unsigned int units;
	bool used[MAX_UNITS];
};

/* Rows in the order in which they are tried. */
static struct row rows[LIVE + 1];
static unsigned int row_count;

static bool
is_clear(const struct row *row, unsigned int first, unsigned int n)
{
	for (unsigned int i = first; i < first + n; i++)
		if (i >= row->units || row->used[i])
			return false;
	return true;
}

static void
expect_placement(const struct mlxring_buf *buf, size_t unit, unsigned int n, unsigned int new_units)
{
	struct row *row;

	for (row = rows; row < rows + row_count; row++) {
		for (unsigned int first = 0; first < row->units; first++) {
			if (is_clear(row, first, n)) {
				CHECK_EQ(buf->addr, row->base + first * unit);
				memset(&row->used[first], true, n);
				return;
			}
		}
	}
	/* A new row is used from its start, and goes first unless it is full or of pieces. */
	for (row = rows; row < rows + row_count; row++)
		CHECK((size_t)((char *)buf->addr - row->base) >= row->units * unit);
	if (n < new_units && unit != MLXRING_PIECE_SIZE) {
		memmove(&rows[1], &rows[0], row_count * sizeof(*rows));
		row = rows;
	}
	row_count++;
	*row = (struct row){.base = buf->addr, .units = new_units};
	memset(row->used, true, n);
}

static void
forget(const struct mlxring_buf *buf, size_t unit)
{
	struct row *row = rows;

	while ((size_t)((char *)buf->addr - row->base) >= row->units * unit)
		row++;
	memset(&row->used[((char *)buf->addr - row->base) / unit], false, buf->size / unit);
	if (is_clear(row, 0, row->units))
		memmove(row, row + 1, (rows + --row_count - row) * sizeof(*row));
}

static unsigned int
pick_chunks(uint64_t *rng)
{
	static const unsigned int edges[] = {62, 63, 64, 65, 127, 128, 129};

	if (rng_range(rng, 0, 63) == 0)
		return edges[rng_range(rng, 0, RTE_DIM(edges) - 1)];
	return rng_range(rng, 1, 9);
}

/* page_units is 0 for chunks, whose rows are segments. */
static void
compare(size_t unit, unsigned int page_units)
{
	uint64_t rng = strtoull(case_argument, NULL, 0);
	struct mlxring_buf live[LIVE] = {0};
	struct mlxring_heap_stats stats;
	struct mlxring_heap *heap;
	size_t used = 0;

	CHECK_EQ(mlxring_heap_create(NULL, &heap), 0);
	for (unsigned int step = 0; step < STEPS + LIVE; step++) {
		struct mlxring_buf *buf =
			&live[step < STEPS ? rng_range(&rng, 0, LIVE - 1) : step - STEPS];

		if (buf->addr != NULL) {
			struct mlxring_buf stale = *buf;

			forget(buf, unit);
			used -= buf->size;
			CHECK_EQ(mlxring_free(heap, buf), 0);
			CHECK_EQ(mlxring_free(heap, &stale), -EINVAL);
		} else if (step < STEPS) {
			unsigned int n = page_units == 0 ? pick_chunks(&rng)
							 : rng_range(&rng, 1, page_units - 1);
			size_t size = n * unit - rng_range(&rng, 0, unit - 1);

			CHECK_EQ(mlxring_alloc(heap, size, unit, SOCKET_ID_ANY, buf), 0);
			CHECK_EQ(buf->size, n * unit);
			expect_placement(buf, unit, n,
					 page_units != 0 ? page_units : n / 64 * 64 + 63);
			used += buf->size;
		}
		CHECK_EQ(mlxring_heap_stats(heap, &stats), 0);
		CHECK_EQ(stats.used_bytes, used);
		if (page_units == 0)
			CHECK_EQ(stats.segments, row_count);
	}
	CHECK_EQ(stats.reserved_bytes, 0);
	CHECK_EQ(mlxring_heap_destroy(heap), 0);
}

CASE(chunks_follow_first_fit)
{
	compare(MLXRING_CHUNK_SIZE, 0);
}

CASE(pieces_follow_first_fit)
{
	compare(MLXRING_PIECE_SIZE, MLXRING_CHUNK_SIZE / MLXRING_PIECE_SIZE);
}

CASE(records_follow_first_fit)
{
	compare(MLXRING_RECORD_SIZE, MLXRING_PIECE_SIZE / MLXRING_RECORD_SIZE);
}
