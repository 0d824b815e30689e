/* SPDX-License-Identifier: BSD-3-Clause */

/* Times libmlxring in two heaps. The same number of rings changes in each, so caches fare alike. */

#include <err.h>
#include <stdlib.h>

#include <mlxring.h>
#include <rte_cycles.h>
#include <rte_memory.h>

#include "worker.h"

#define PAIRS 51
#define CHANGING 250
#define BATCH 25
#define BATCHES 40

struct rings {
	struct mlxring_heap *heap;
	struct mlxring_ring *items;
	unsigned int count;
};

static void
create(const struct rings *rings, unsigned int index)
{
	static const uint32_t wqes[] = {256, 512, 1024, 1024, 2048, 4096, 256};
	struct mlxring_geometry geometry;

	if (mlxring_rq_geometry(MLXRING_MLX5, wqes[index % RTE_DIM(wqes)], 1, &geometry) < 0 ||
	    mlxring_ring_create(rings->heap, &geometry, SOCKET_ID_ANY, &rings->items[index]) < 0)
		errx(EXIT_FAILURE, "cannot create ring %u of %u", index, rings->count);
}

/* Each batch leaves holes all over the heap, and fills them in the opposite order. */
static double
time_block(const struct rings *rings)
{
	const unsigned int spacing = rings->count / CHANGING, step = CHANGING / BATCH;
	const uint64_t start = rte_rdtsc_precise();

	for (unsigned int batch = 0; batch < BATCHES; batch++) {
		for (unsigned int i = 0; i < BATCH; i++)
			if (mlxring_ring_destroy(
				    rings->heap,
				    &rings->items[(i * step + batch % step) * spacing]) < 0)
				errx(EXIT_FAILURE, "cannot destroy a ring");
		for (unsigned int i = BATCH; i-- > 0;)
			create(rings, (i * step + batch % step) * spacing);
	}
	return 1e9 * (rte_rdtsc_precise() - start) / rte_get_tsc_hz() / (BATCHES * BATCH);
}

/* Returns the heap's entry in the result, with an empty list for the time of each block. */
static json_t *
populate(struct rings *rings)
{
	struct mlxring_heap_stats stats;

	rings->items = calloc(rings->count, sizeof(*rings->items));
	if (rings->items == NULL || mlxring_heap_create(NULL, &rings->heap) < 0)
		errx(EXIT_FAILURE, "cannot create a heap");
	for (unsigned int i = 0; i < rings->count; i++)
		create(rings, i);
	time_block(rings);
	mlxring_heap_stats(rings->heap, &stats);
	return json_pack("{si sI s[]}", "rings", rings->count, "segments",
			 (json_int_t)stats.segments, "nanoseconds");
}

int
main(int argc, char **argv)
{
	static struct rings rings[] = {{.count = 1000}, {.count = 10000}};
	json_t *result = json_array();

	worker_start(argc, argv, 0);
	for (size_t i = 0; i < RTE_DIM(rings); i++)
		json_array_append_new(result, populate(&rings[i]));
	for (int pair = 0; pair < PAIRS; pair++)
		for (size_t i = 0; i < RTE_DIM(rings); i++)
			json_array_append_new(
				json_object_get(json_array_get(result, i), "nanoseconds"),
				json_real(time_block(&rings[i])));
	return worker_finish(result);
}
