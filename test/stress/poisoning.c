/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdbool.h>

#include <mlxring.h>
#include <rte_memory.h>
#include <sanitizer/asan_interface.h>

#include "support/cases.h"

static bool
is_poisoned(const void *addr, size_t offset)
{
	return __asan_address_is_poisoned(RTE_PTR_ADD(addr, offset));
}

CASE(free_memory_and_slack_are_poisoned)
{
	struct mlxring_geometry geometry;
	struct mlxring_ring small, freed;
	struct mlxring_heap *heap;
	void *slots;

	CHECK_EQ(mlxring_heap_create(NULL, &heap), 0);
	CHECK_EQ(mlxring_rq_geometry(MLXRING_MLX5, 16, 1, &geometry), 0);
	CHECK_EQ(mlxring_ring_create(heap, &geometry, SOCKET_ID_ANY, &small), 0);
	CHECK(!is_poisoned(small.slots.addr, 16 * geometry.stride - 1));
	CHECK(is_poisoned(small.slots.addr, 16 * geometry.stride));
	CHECK(is_poisoned(small.record.addr, small.record.size));
	CHECK(is_poisoned(small.slots.addr, MLXRING_CHUNK_SIZE));
	CHECK_EQ(mlxring_ring_create(heap, &geometry, SOCKET_ID_ANY, &freed), 0);
	slots = freed.slots.addr;
	CHECK(!is_poisoned(slots, 0));
	CHECK_EQ(mlxring_ring_destroy(heap, &freed), 0);
	CHECK(is_poisoned(slots, 0));
	/* The segment goes back to EAL with its last buffer. */
	CHECK_EQ(mlxring_ring_destroy(heap, &small), 0);
	CHECK(!is_poisoned(slots, 0));
	CHECK_EQ(mlxring_heap_destroy(heap), 0);
}
