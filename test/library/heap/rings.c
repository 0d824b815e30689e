/* SPDX-License-Identifier: BSD-3-Clause */

/* Ring geometry and first state. */

#include <errno.h>
#include <string.h>

#include <mlxring.h>
#include <rte_memory.h>

#include "support/cases.h"

static struct mlxring_geometry geometry;

#define CHECK_SHAPE(call, slots, slot_size, bytes)    \
	do {                                          \
		CHECK_EQ(call, 0);                    \
		CHECK_EQ(geometry.count, slots);      \
		CHECK_EQ(geometry.stride, slot_size); \
		CHECK_EQ(geometry.size, bytes);       \
	} while (0)

CASE(mlx5_geometry)
{
	CHECK_SHAPE(mlxring_cq_geometry(MLXRING_MLX5, 1, 64, &geometry), 2, 64, 4096);
	CHECK_SHAPE(mlxring_cq_geometry(MLXRING_MLX5, 1023, 64, &geometry), 1024, 64, 65536);
	CHECK_SHAPE(mlxring_cq_geometry(MLXRING_MLX5, 1024, 128, &geometry), 2048, 128, 262144);
	CHECK_SHAPE(mlxring_cq_geometry(MLXRING_MLX5, 0x3fffff, 128, &geometry), 1 << 22, 128,
		    1 << 29);
	CHECK_SHAPE(mlxring_sq_geometry(MLXRING_MLX5, 1024, 48, &geometry), 1024, 64, 65536);
	CHECK_SHAPE(mlxring_sq_geometry(MLXRING_MLX5, 100, 129, &geometry), 512, 64, 32768);
	CHECK_SHAPE(mlxring_rq_geometry(MLXRING_MLX5, 1, 1, &geometry), 4, 16, 4096);
	CHECK_SHAPE(mlxring_rq_geometry(MLXRING_MLX5, 1000, 3, &geometry), 1024, 64, 65536);
}

CASE(impossible_geometry_is_refused)
{
	CHECK_EQ(mlxring_cq_geometry(MLXRING_MLX5, 0, 64, &geometry), -EINVAL);
	CHECK_EQ(mlxring_cq_geometry(MLXRING_MLX5, 8, 32, &geometry), -EINVAL);
	CHECK_EQ(mlxring_cq_geometry(MLXRING_MLX5, 0x400000, 64, &geometry), -E2BIG);
	CHECK_EQ(mlxring_cq_geometry(MLXRING_MLX5, UINT32_MAX, 64, &geometry), -E2BIG);
	CHECK_EQ(mlxring_cq_geometry((enum mlxring_family)0, 8, 64, &geometry), -EINVAL);
	CHECK_EQ(mlxring_sq_geometry(MLXRING_MLX5, 0, 64, &geometry), -EINVAL);
	CHECK_EQ(mlxring_sq_geometry(MLXRING_MLX5, 8, 0, &geometry), -EINVAL);
	CHECK_EQ(mlxring_sq_geometry(MLXRING_MLX5, 8, 1009, &geometry), -E2BIG);
	CHECK_EQ(mlxring_sq_geometry(MLXRING_MLX5, 1u << 31, 128, &geometry), -E2BIG);
	CHECK_EQ(mlxring_rq_geometry(MLXRING_MLX5, 0, 1, &geometry), -EINVAL);
	CHECK_EQ(mlxring_rq_geometry(MLXRING_MLX5, 8, 0, &geometry), -EINVAL);
	CHECK_EQ(mlxring_rq_geometry(MLXRING_MLX5, 8, 1u << 28, &geometry), -E2BIG);
	CHECK_EQ(mlxring_rq_geometry(MLXRING_MLX5, 65535, 1, &geometry), -E2BIG);
	CHECK_EQ(geometry.count, 0);
}

static void
check_new_ring(const uint8_t *bytes)
{
	for (size_t i = 0; i < geometry.size; i++) {
		bool ends_cqe = geometry.kind == MLXRING_CQ && (i + 1) % geometry.stride == 0 &&
				i < geometry.count * geometry.stride;

		CHECK_EQ(bytes[i], ends_cqe ? 0xf0 : 0);
	}
}

/* Both ways to make a ring, over memory that held something else. */
static void
check_builders(struct mlxring_heap *heap)
{
	struct mlxring_ring ring;

	for (int round = 0; round < 2; round++) {
		CHECK_EQ(mlxring_ring_create(heap, &geometry, SOCKET_ID_ANY, &ring), 0);
		check_new_ring(ring.slots.addr);
		CHECK_EQ(*(uint64_t *)ring.record.addr, 0);
		memset(ring.slots.addr, 0xa5, ring.slots.size);
		CHECK_EQ(mlxring_ring_init(&geometry, ring.slots.addr, ring.slots.size), 0);
		check_new_ring(ring.slots.addr);
		memset(ring.slots.addr, 0xa5, ring.slots.size);
		memset(ring.record.addr, 0xa5, ring.record.size);
		CHECK_EQ(mlxring_ring_destroy(heap, &ring), 0);
		CHECK_EQ(mlxring_ring_destroy(heap, &ring), -EINVAL);
	}
}

CASE(rings_start_clean)
{
	struct mlxring_heap *heap;
	struct mlxring_buf anchor;

	CHECK_EQ(mlxring_heap_create(NULL, &heap), 0);
	CHECK_EQ(mlxring_alloc(heap, 1, 0, SOCKET_ID_ANY, &anchor), 0);
	for (uint32_t n = 3; n < 3000; n *= 5) {
		CHECK_EQ(mlxring_cq_geometry(MLXRING_MLX5, n, 64, &geometry), 0);
		check_builders(heap);
		CHECK_EQ(mlxring_cq_geometry(MLXRING_MLX5, n, 128, &geometry), 0);
		check_builders(heap);
		CHECK_EQ(mlxring_sq_geometry(MLXRING_MLX5, n, 64, &geometry), 0);
		check_builders(heap);
		CHECK_EQ(mlxring_rq_geometry(MLXRING_MLX5, n, 2, &geometry), 0);
		check_builders(heap);
	}
}

CASE(bad_ring_memory_is_refused)
{
	static uint8_t memory[3 * 4096] __rte_aligned(4096);

	CHECK_EQ(mlxring_cq_geometry(MLXRING_MLX5, 127, 64, &geometry), 0);
	CHECK_EQ(mlxring_ring_init(&geometry, memory + 64, 8192), -EINVAL);
	CHECK_EQ(mlxring_ring_init(&geometry, memory, 8191), -EINVAL);
	CHECK_EQ(mlxring_ring_init(&geometry, NULL, 8192), -EINVAL);
	geometry.count = 100;
	CHECK_EQ(mlxring_ring_init(&geometry, memory, 8192), -EINVAL);
	geometry.count = 1 << 26;
	CHECK_EQ(mlxring_ring_init(&geometry, memory, 8192), -EINVAL);
	/* Links modulo a count that is no power of two would reach only part of a list. */
	CHECK_EQ(mlxring_srq_geometry(MLXRING_MLX4, 200, 1, 0, &geometry), 0);
	geometry.count = geometry.main_count = 200;
	CHECK_EQ(mlxring_ring_init(&geometry, memory, 8192), -EINVAL);
	CHECK_EQ(memory[63], 0);
}

CASE(srq_geometry)
{
	CHECK_SHAPE(mlxring_srq_geometry(MLXRING_MLX5, 100, 2, 32767, &geometry), 256, 64, 16384);
	CHECK(geometry.main_count == 128 && geometry.capacity == 127 && geometry.sges == 3);
	CHECK_SHAPE(mlxring_srq_geometry(MLXRING_MLX5, 100, 2, 200, &geometry), 128, 64, 8192);
	CHECK_SHAPE(mlxring_srq_geometry(MLXRING_MLX4, 65535, 1, UINT32_MAX, &geometry), 65536, 32,
		    1 << 21);
	CHECK_EQ(mlxring_srq_geometry(MLXRING_MLX4, 65536, 1, 0, &geometry), -E2BIG);
	CHECK_EQ(mlxring_srq_geometry(MLXRING_MLX5, UINT32_MAX, 1, UINT32_MAX, &geometry), -E2BIG);
	CHECK_EQ(mlxring_srq_geometry(MLXRING_MLX4, 8, 65, 0, &geometry), -E2BIG);
	CHECK_EQ(mlxring_srq_geometry(MLXRING_MLX5, 0, 1, 32767, &geometry), -EINVAL);
	CHECK_EQ(mlxring_srq_geometry(MLXRING_MLX5, 8, 0, 32767, &geometry), -EINVAL);
}

CASE(mlx4_geometry)
{
	struct mlxring_qp_geometry qp;
	struct mlxring_geometry rq;

	CHECK_SHAPE(mlxring_cq_geometry(MLXRING_MLX4, 64, 32, &geometry), 128, 32, 4096);
	CHECK_SHAPE(mlxring_cq_geometry(MLXRING_MLX4, 64, 256, &geometry), 128, 256, 32768);
	CHECK_EQ(mlxring_cq_geometry(MLXRING_MLX4, 64, 96, &geometry), -EINVAL);
	CHECK_EQ(mlxring_cq_geometry(MLXRING_MLX4, 64, 512, &geometry), -EINVAL);
	CHECK_SHAPE(mlxring_sq_geometry(MLXRING_MLX4, 992, 48, &geometry), 2048, 64, 131072);
	CHECK_SHAPE(mlxring_sq_geometry(MLXRING_MLX4, 991, 48, &geometry), 1024, 64, 65536);
	CHECK_EQ(geometry.capacity, 991);
	/* On a tie the SQ comes first. */
	CHECK_EQ(mlxring_rq_geometry(MLXRING_MLX4, 16, 4, &rq), 0);
	CHECK_EQ(mlxring_qp_geometry(&geometry, &rq, &qp), 0);
	CHECK(qp.sq_offset == 0 && qp.rq_offset == 65536 && qp.size == 69632);
	CHECK_EQ(mlxring_rq_geometry(MLXRING_MLX4, 16, 5, &rq), 0);
	CHECK_EQ(mlxring_qp_geometry(&geometry, &rq, &qp), 0);
	CHECK(qp.sq_offset == 2048 && qp.rq_offset == 0);
	CHECK_EQ(mlxring_qp_geometry(&geometry, NULL, &qp), 0);
	CHECK(qp.rq.count == 0 && qp.size == 65536);
	CHECK_EQ(mlxring_qp_geometry(&rq, &geometry, &qp), -EINVAL);
	CHECK_EQ(mlxring_qp_geometry(NULL, NULL, &qp), -EINVAL);
}
