/* SPDX-License-Identifier: BSD-3-Clause */

/* Where libmlx5's hugepage mode puts CQs, against where our heap puts buffers of their sizes. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <infiniband/mlx5dv.h>

#include <rte_memory.h>

#include "provider.h"
#include "support/rng.h"

#define CQE_SIZE 64
#define PROVIDER_CHUNKS 64
#define MAX_LIVE 48
#define STEPS 2000

struct pair {
	struct ibv_cq *cq; /* NULL while the pair is not in use */
	uintptr_t their_segment;
	size_t their_offset;
	struct mlxring_buf ours;
};

/*
 * The provider's segments are System V mappings, so the kernel can say where they are. Returns
 * their total size, and the start of the one that holds addr.
 */
static size_t
scan_segments(uintptr_t addr, uintptr_t *segment)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	size_t total = 0;
	char line[512];

	CHECK(maps != NULL);
	while (fgets(line, sizeof(line), maps) != NULL) {
		uintptr_t start, end, offset;
		char *rest;

		if (strstr(line, " /SYSV") == NULL)
			continue;
		start = strtoull(line, &rest, 16);
		end = strtoull(rest + 1, &rest, 16);
		offset = strtoull(rest + strlen(" rw-s "), NULL, 16);
		total += end - start;
		if (addr >= start && addr < end)
			*segment = start - offset;
	}
	fclose(maps);
	return total;
}

static struct provider
open_huge(void)
{
	CHECK_EQ(setenv("MLX_CQ_ALLOC_TYPE", "HUGE", 1), 0);
	return provider_open();
}

static struct mlxring_heap *
create_heap(uint32_t segment_chunks)
{
	const struct mlxring_heap_config config = {.segment_chunks = segment_chunks};
	struct mlxring_heap *heap;

	CHECK_EQ(mlxring_heap_create(&config, &heap), 0);
	return heap;
}

static struct pair
create_pair(const struct provider *provider, struct mlxring_heap *heap, uint32_t entries,
	    size_t align)
{
	struct pair pair = {.cq = ibv_create_cq(provider->context, entries, NULL, NULL, 0)};
	struct mlx5dv_cq theirs = {0};
	struct mlx5dv_obj object = {.cq = {.in = pair.cq, .out = &theirs}};
	struct mlxring_geometry geometry;

	CHECK(pair.cq != NULL);
	CHECK_EQ(mlx5dv_init_obj(&object, MLX5DV_OBJ_CQ), 0);
	scan_segments((uintptr_t)theirs.buf, &pair.their_segment);
	CHECK(pair.their_segment != 0);
	pair.their_offset = (uintptr_t)theirs.buf - pair.their_segment;
	CHECK_EQ(mlxring_cq_geometry(MLXRING_MLX5, entries, CQE_SIZE, &geometry), 0);
	CHECK_EQ(mlxring_alloc(heap, geometry.size, align, SOCKET_ID_ANY, &pair.ours), 0);
	return pair;
}

static void
destroy_pair(struct mlxring_heap *heap, struct pair *pair)
{
	CHECK_EQ(ibv_destroy_cq(pair->cq), 0);
	CHECK_EQ(mlxring_free(heap, &pair->ours), 0);
	pair->cq = NULL;
}

static void
close_both(struct provider *provider, struct mlxring_heap *heap, struct pair *pairs,
	   unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		if (pairs[i].cq != NULL)
			destroy_pair(heap, &pairs[i]);
	CHECK_EQ(mlxring_heap_destroy(heap), 0);
	provider_close(provider);
}

static uintptr_t
our_segment(const struct pair *pair)
{
	return (uintptr_t)pair->ours.addr - pair->ours.offset;
}

/* Segments have no names, so two rings must share one on both sides or on neither. */
static void
check_same_place(const struct pair *pair, const struct pair *pairs)
{
	CHECK_EQ(pair->ours.offset, pair->their_offset);
	for (unsigned int i = 0; i < MAX_LIVE; i++)
		if (pairs[i].cq != NULL)
			CHECK_EQ(our_segment(&pairs[i]) == our_segment(pair),
				 pairs[i].their_segment == pair->their_segment);
}

/* Mostly up to 16 chunks; now and then half a segment, a whole one, or a double one. */
static uint32_t
random_entries(uint64_t *rng)
{
	const uint32_t log =
		rng_next(rng) % 16 == 0 ? rng_range(rng, 14, 16) : rng_range(rng, 7, 13);

	return rng_range(rng, 1U << (log - 1), (1U << log) - 1);
}

/* The argument is the seed. */
CASE(random_placement)
{
	uint64_t rng = strtoull(case_argument, NULL, 10);
	struct provider provider = open_huge();
	struct mlxring_heap *heap = create_heap(PROVIDER_CHUNKS);
	struct pair pairs[MAX_LIVE] = {0};
	size_t most_segments = 0;

	for (unsigned int step = 0; step < STEPS; step++) {
		struct pair *pair = &pairs[rng_range(&rng, 0, MAX_LIVE - 1)];
		struct mlxring_heap_stats stats;
		uintptr_t none;

		provider_trace("step %u of seed %s", step, case_argument);
		if (pair->cq != NULL) {
			destroy_pair(heap, pair);
		} else {
			*pair = create_pair(&provider, heap, random_entries(&rng),
					    MLXRING_CHUNK_SIZE);
			check_same_place(pair, pairs);
		}
		CHECK_EQ(mlxring_heap_stats(heap, &stats), 0);
		CHECK_EQ(stats.reserved_bytes, scan_segments(0, &none));
		most_segments = RTE_MAX(most_segments, stats.segments);
	}
	/* With fewer, the order of the segments would go untested. */
	CHECK(most_segments >= 3);
	close_both(&provider, heap, pairs, MAX_LIVE);
}

/* Deliberate: eight rings of a page share one chunk here, and take one each there. */
CASE(small_rings_share_a_chunk)
{
	struct provider provider = open_huge();
	struct mlxring_heap *heap = create_heap(PROVIDER_CHUNKS);
	struct pair pairs[MLXRING_CHUNK_SIZE / MLXRING_PIECE_SIZE];

	for (size_t i = 0; i < RTE_DIM(pairs); i++) {
		provider_trace("small CQ %zu", i);
		pairs[i] = create_pair(&provider, heap, MLXRING_PIECE_SIZE / CQE_SIZE - 1,
				       MLXRING_PIECE_SIZE);
		CHECK_EQ(pairs[i].their_offset, i * MLXRING_CHUNK_SIZE);
		CHECK_EQ(pairs[i].ours.offset, i * MLXRING_PIECE_SIZE);
	}
	close_both(&provider, heap, pairs, RTE_DIM(pairs));
}

/* Deliberate: by default the 64th chunk is left to EAL, so its ring opens another segment. */
CASE(default_segment_is_a_chunk_short)
{
	struct provider provider = open_huge();
	struct mlxring_heap *heap = create_heap(0);
	struct pair pairs[PROVIDER_CHUNKS];

	for (size_t i = 0; i < RTE_DIM(pairs); i++) {
		const bool last = i == PROVIDER_CHUNKS - 1;

		provider_trace("one-chunk CQ %zu", i);
		pairs[i] = create_pair(&provider, heap, MLXRING_CHUNK_SIZE / CQE_SIZE - 1,
				       MLXRING_PIECE_SIZE);
		CHECK_EQ(pairs[i].their_segment, pairs[0].their_segment);
		CHECK_EQ(pairs[i].their_offset, i * MLXRING_CHUNK_SIZE);
		CHECK_EQ(our_segment(&pairs[i]) != our_segment(&pairs[0]), last);
		CHECK_EQ(pairs[i].ours.offset, last ? 0 : pairs[i].their_offset);
	}
	close_both(&provider, heap, pairs, RTE_DIM(pairs));
}
