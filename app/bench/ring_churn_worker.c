/* SPDX-License-Identifier: BSD-3-Clause */

/* Times libmlxring in two heaps. The same number of rings changes in each, so caches fare alike. */

#include <err.h>
#include <stdlib.h>

#include <mlxring.h>
#include <rte_cycles.h>
#include <rte_memory.h>

#include "ring_churn.h"
#include "worker.h"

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

/* The argument is the file. */
int
main(int argc, char **argv)
{
	static struct rings rings[POPULATIONS];
	char **arguments = worker_start(argc, argv, 1);
	struct mlxring_heap_stats stats;
	struct churn churn;

	for (int p = 0; p < POPULATIONS; p++) {
		rings[p].count = population_rings(p);
		rings[p].items = calloc(rings[p].count, sizeof(*rings[p].items));
		if (rings[p].items == NULL || mlxring_heap_create(NULL, &rings[p].heap) < 0)
			errx(EXIT_FAILURE, "cannot create a heap");
		for (unsigned int i = 0; i < rings[p].count; i++)
			create(&rings[p], i);
		time_block(&rings[p]);
		mlxring_heap_stats(rings[p].heap, &stats);
		churn.segments[p] = stats.segments;
	}
	for (int pair = 0; pair < CHURN_PAIRS; pair++)
		for (int p = 0; p < POPULATIONS; p++)
			churn.nanoseconds[pair][p] = time_block(&rings[p]);
	return worker_finish(arguments[0], &churn, sizeof(churn));
}
