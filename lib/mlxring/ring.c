/* SPDX-License-Identifier: BSD-3-Clause */

/* The bytes of a new ring. */

#include <errno.h>
#include <stdbool.h>
#include <string.h>

#include <rte_common.h>

#include "mlxring.h"

/* The invalid opcode. A merely zeroed CQ would read as a full lap of completions. */
#define MLX5_CQE_EMPTY 0xf0

static bool
is_consistent(const struct mlxring_geometry *geometry)
{
	return geometry != NULL && geometry->family == MLXRING_MLX5 &&
	       geometry->kind <= MLXRING_RQ && rte_is_power_of_2(geometry->count) &&
	       rte_is_power_of_2(geometry->stride) &&
	       (uint64_t)geometry->count * geometry->stride <= geometry->size;
}

/* Writes what a zeroed ring still lacks. */
static void
format(const struct mlxring_geometry *geometry, uint8_t *slots)
{
	if (geometry->kind != MLXRING_CQ)
		return;
	for (size_t i = 1; i <= geometry->count; i++)
		slots[i * geometry->stride - 1] = MLX5_CQE_EMPTY;
}

int
mlxring_ring_init(const struct mlxring_geometry *geometry, void *addr, size_t size)
{
	if (!is_consistent(geometry) || addr == NULL || size < geometry->size ||
	    !rte_is_aligned(addr, MLXRING_PIECE_SIZE))
		return -EINVAL;
	memset(addr, 0, geometry->size);
	format(geometry, addr);
	return 0;
}

int
mlxring_ring_create(struct mlxring_heap *heap, const struct mlxring_geometry *geometry, int socket,
		    struct mlxring_ring *ring)
{
	struct mlxring_buf slots, record;
	int ret;

	if (!is_consistent(geometry) || ring == NULL)
		return -EINVAL;
	ret = mlxring_alloc(heap, geometry->size, MLXRING_PIECE_SIZE, socket, &slots);
	if (ret < 0)
		return ret;
	/* A whole cache line, so that queues on different cores never share one. */
	ret = mlxring_alloc(heap, RTE_CACHE_LINE_SIZE, 0, socket, &record);
	if (ret < 0) {
		mlxring_free(heap, &slots);
		return ret;
	}
	format(geometry, slots.addr);
	*ring = (struct mlxring_ring){.geometry = *geometry, .slots = slots, .record = record};
	return 0;
}

int
mlxring_ring_destroy(struct mlxring_heap *heap, struct mlxring_ring *ring)
{
	int record_ret, slots_ret;

	if (ring == NULL)
		return -EINVAL;
	record_ret = mlxring_free(heap, &ring->record);
	slots_ret = mlxring_free(heap, &ring->slots);
	return record_ret < 0 ? record_ret : slots_ret;
}
