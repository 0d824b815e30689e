/* SPDX-License-Identifier: BSD-3-Clause */

/* The bytes of a new ring, in the caller's memory or in a heap's. */

#include <errno.h>
#include <string.h>

#include <rte_common.h>

#include "geometry.h"
#include "mlxring_srq.h"
#include "poison.h"

/* A merely zeroed CQ would read as a full lap of completions. */
#define MLX4_CQE_EMPTY 0x80 /* owned by the device */
#define MLX5_CQE_EMPTY 0xf0 /* the invalid opcode */
#define MLX4_CQE_FIELDS 32

#define MLX4_WQE_NOT_READY 0x80 /* in byte 0, on the first lap */
#define MLX4_WQE_SIZE_BYTE 7

static void
format_cq(const struct mlxring_geometry *geometry, uint8_t *slots)
{
	uint8_t empty = geometry->family == MLXRING_MLX4 ? MLX4_CQE_EMPTY : MLX5_CQE_EMPTY;
	const bool padded = geometry->family == MLXRING_MLX4 && geometry->stride > 64;
	const size_t status = (padded ? MLX4_CQE_FIELDS : geometry->stride) - 1;

	for (size_t i = 0; i < geometry->count; i++)
		slots[i * geometry->stride + status] = empty;
}

/* The device reads ahead, and must find no block that looks valid. */
static void
format_mlx4_sq(const struct mlxring_geometry *geometry, uint8_t *wqe)
{
	for (uint32_t i = 0; i < geometry->count; i++, wqe += geometry->stride) {
		wqe[0] = MLX4_WQE_NOT_READY;
		wqe[MLX4_WQE_SIZE_BYTE] = geometry->stride / SCATTER_ENTRY;
		for (uint32_t block = SEND_BLOCK; block < geometry->stride; block += SEND_BLOCK)
			memset(&wqe[block], 0xff, sizeof(uint32_t));
	}
}

static void
format_srq(const struct mlxring_geometry *geometry, uint8_t *slots)
{
	for (size_t i = 0; i < geometry->count; i++) {
		struct mlxring_srq_wqe *wqe = (void *)&slots[i * geometry->stride];

		if (geometry->family == MLXRING_MLX4) {
			wqe->next = rte_cpu_to_be_16((i + 1) % geometry->count);
			for (uint32_t sge = 0; sge < geometry->stride / SCATTER_ENTRY - 1; sge++)
				wqe->sges[sge].lkey = RTE_BE32(MLXRING_INVALID_LKEY);
		} else if (i + 1 != geometry->main_count && i + 1 != geometry->count) {
			wqe->next = rte_cpu_to_be_16(i + 1);
		}
	}
}

/* Writes what a zeroed ring still lacks. */
static void
format(const struct mlxring_geometry *geometry, void *slots)
{
	if (geometry->kind == MLXRING_CQ)
		format_cq(geometry, slots);
	else if (geometry->kind == MLXRING_SRQ && geometry->main_count > 0)
		format_srq(geometry, slots);
	else if (geometry->kind == MLXRING_SQ && geometry->family == MLXRING_MLX4)
		format_mlx4_sq(geometry, slots);
}

static int
clear(void *addr, size_t size, size_t needed)
{
	if (addr == NULL || size < needed || !rte_is_aligned(addr, MLXRING_PIECE_SIZE))
		return -EINVAL;
	memset(addr, 0, needed);
	return 0;
}

int
mlxring_ring_init(const struct mlxring_geometry *geometry, void *addr, size_t size)
{
	if (!geometry_is_consistent(geometry) || clear(addr, size, geometry->size) < 0)
		return -EINVAL;
	format(geometry, addr);
	return 0;
}

int
mlxring_qp_init(const struct mlxring_qp_geometry *geometry, void *addr, size_t size)
{
	struct mlxring_qp_geometry layout;

	if (geometry == NULL ||
	    mlxring_qp_geometry(&geometry->sq, geometry->rq.count > 0 ? &geometry->rq : NULL,
				&layout) < 0 ||
	    layout.sq_offset != geometry->sq_offset || clear(addr, size, layout.size) < 0)
		return -EINVAL;
	format(&layout.sq, RTE_PTR_ADD(addr, layout.sq_offset));
	return 0;
}

int
mlxring_ring_create(struct mlxring_heap *heap, const struct mlxring_geometry *geometry, int socket,
		    struct mlxring_ring *ring)
{
	struct mlxring_buf slots, record;
	int ret;

	if (!geometry_is_consistent(geometry) || ring == NULL)
		return -EINVAL;
	ret = mlxring_alloc_kind(heap, geometry->kind, geometry->size, MLXRING_PIECE_SIZE, socket,
				 &slots);
	if (ret < 0)
		return ret;
	/* A whole cache line, so that queues on different cores never share one. */
	ret = mlxring_alloc_kind(heap, MLXRING_DOORBELL, RTE_CACHE_LINE_SIZE, 0, socket, &record);
	if (ret < 0) {
		mlxring_free(heap, &slots);
		return ret;
	}
	format(geometry, slots.addr);
	POISON(RTE_PTR_ADD(slots.addr, ring_bytes(geometry)), slots.size - ring_bytes(geometry));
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
