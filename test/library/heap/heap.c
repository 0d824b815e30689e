/* SPDX-License-Identifier: BSD-3-Clause */

/* The heap's contract: refusals, hooks, cost and threads. */

#include <errno.h>
#include <pthread.h>
#include <string.h>

#include <mlxring.h>
#include <rte_malloc.h>
#include <rte_memzone.h>

#include "support/bytes.h"
#include "support/cases.h"
#include "support/leak.h"
#include "support/rng.h"

#define SEGMENT_SIZE ((size_t)MLXRING_SEGMENT_CHUNKS * MLXRING_CHUNK_SIZE)

static struct {
	int live;
	int register_result;
	int deregister_result;
} device;

static int
register_segment(void *arg, void *addr, size_t size, void **cookie)
{
	CHECK(arg == &device && size >= SEGMENT_SIZE);
	device.live += device.register_result == 0;
	*cookie = addr;
	return device.register_result;
}

static int
deregister_segment(void *arg, void *cookie)
{
	CHECK(arg == &device && cookie != NULL);
	device.live -= device.deregister_result == 0;
	return device.deregister_result;
}

static struct mlxring_heap *
new_heap(void)
{
	const struct mlxring_heap_config config = {.register_segment = register_segment,
						   .deregister_segment = deregister_segment,
						   .arg = &device};
	struct mlxring_heap *heap;

	CHECK_EQ(mlxring_heap_create(&config, &heap), 0);
	return heap;
}

static struct mlxring_buf
take(struct mlxring_heap *heap, size_t size)
{
	struct mlxring_buf buf;

	CHECK_EQ(mlxring_alloc(heap, size, 0, 0, &buf), 0);
	CHECK_EQ(buf.addr, (char *)buf.cookie + buf.offset);
	return buf;
}

CASE(bad_requests_are_refused)
{
	struct mlxring_heap *heap = new_heap();
	struct mlxring_buf buf = {0};

	CHECK_EQ(mlxring_alloc(heap, 0, 0, 0, &buf), -EINVAL);
	CHECK_EQ(mlxring_alloc(heap, MLXRING_MAX_SIZE + 1, 0, 0, &buf), -E2BIG);
	CHECK_EQ(mlxring_alloc(heap, (size_t)1 << 47, 0, 0, &buf), -E2BIG);
	CHECK_EQ(mlxring_alloc(heap, SIZE_MAX, 0, 0, &buf), -E2BIG);
	CHECK_EQ(mlxring_alloc(heap, 64, 48, 0, &buf), -EINVAL);
	CHECK_EQ(mlxring_alloc(heap, 64, 2 * MLXRING_CHUNK_SIZE, 0, &buf), -EINVAL);
	CHECK_EQ(mlxring_alloc(heap, 64, 0, -2, &buf), -EINVAL);
	CHECK_EQ(mlxring_alloc(NULL, 64, 0, 0, &buf), -EINVAL);
	CHECK_EQ(mlxring_alloc(heap, 64, 0, 0, NULL), -EINVAL);
	CHECK(mlxring_alloc(heap, 64, 0, 1000, &buf) < 0);
	CHECK(buf.addr == NULL && device.live == 0);
	CHECK_EQ(mlxring_heap_destroy(heap), 0);
}

CASE(only_a_live_handle_frees)
{
	struct mlxring_heap *heap = new_heap(), *other = new_heap();
	struct mlxring_buf anchor = take(heap, 64);

	for (size_t size = 64; size <= MLXRING_CHUNK_SIZE; size *= 8) {
		struct mlxring_buf first = take(heap, size), stale = first, second, shifted;

		CHECK_EQ(mlxring_free(heap, &first), 0);
		CHECK_EQ(mlxring_free(heap, &first), -EINVAL);
		second = take(heap, size);
		CHECK_EQ(second.addr, stale.addr);
		CHECK_EQ(mlxring_free(heap, &stale), -EINVAL);
		shifted = second;
		shifted.addr = (char *)second.addr + 8;
		CHECK_EQ(mlxring_free(heap, &shifted), -EINVAL);
		CHECK_EQ(mlxring_free(other, &second), -EINVAL);
		CHECK_EQ(mlxring_free(heap, &second), 0);
	}
	CHECK_EQ(mlxring_heap_destroy(heap), -EBUSY);
	CHECK_EQ(mlxring_free(heap, &anchor), 0);
	CHECK_EQ(mlxring_heap_destroy(heap), 0);
	CHECK_EQ(mlxring_heap_destroy(other), 0);
}

CASE(small_buffers_share_one_chunk)
{
	struct mlxring_heap *heap = new_heap();

	for (size_t i = 0; i < 64; i++)
		CHECK_EQ(take(heap, 8).offset, i * MLXRING_RECORD_SIZE);
	CHECK_EQ(take(heap, 4096).offset, 4096);
	CHECK_EQ(take(heap, 16384).offset, 8192);
	CHECK_EQ(take(heap, 8).offset, 24576);
	CHECK_EQ(take(heap, MLXRING_CHUNK_SIZE).offset, MLXRING_CHUNK_SIZE);
	CHECK_EQ(device.live, 1);
}

CASE(a_refused_segment_leaves_nothing)
{
	const struct leak_counts baseline = leak_baseline();
	struct mlxring_heap *heap = new_heap();
	struct mlxring_buf buf;

	device.register_result = -EPERM;
	CHECK_EQ(mlxring_alloc(heap, 64, 0, 0, &buf), -EPERM);
	CHECK_EQ(leak_since(&baseline).memzones, 0);
	device.register_result = 0;
	buf = take(heap, 64);
	CHECK_EQ(leak_since(&baseline).memzones, 1);
	CHECK_EQ(mlxring_free(heap, &buf), 0);
	CHECK(leak_since(&baseline).memzones == 0 && device.live == 0);
}

CASE(a_segment_that_stays_registered_is_kept)
{
	const struct leak_counts baseline = leak_baseline();
	struct mlxring_heap *heap = new_heap();
	struct mlxring_buf buf = take(heap, 64);

	device.deregister_result = -EIO;
	CHECK_EQ(mlxring_free(heap, &buf), -EIO);
	CHECK_EQ(mlxring_heap_destroy(heap), -EIO);
	buf = take(heap, 64);
	CHECK(leak_since(&baseline).memzones == 1 && device.live == 1);
	CHECK_EQ(mlxring_free(heap, &buf), -EIO);
	device.deregister_result = 0;
	CHECK_EQ(mlxring_heap_destroy(heap), 0);
	CHECK(leak_since(&baseline).memzones == 0 && device.live == 0);
}

CASE(a_taken_memzone_name_is_skipped)
{
	CHECK(rte_memzone_reserve("mlxring_seg_0", 64, 0, 0) != NULL);
	CHECK_EQ(take(new_heap(), 64).cookie, rte_memzone_lookup("mlxring_seg_1")->addr);
}

static size_t
eal_heap_size(void)
{
	struct rte_malloc_socket_stats stats;

	CHECK_EQ(rte_malloc_get_socket_stats(0, &stats), 0);
	return stats.heap_totalsz_bytes;
}

CASE(usual_segment_costs_one_hugepage)
{
	struct mlxring_heap *heap = new_heap();
	const size_t before = eal_heap_size();

	for (size_t i = 1; i <= 16; i++) {
		const struct mlxring_buf buf = take(heap, SEGMENT_SIZE);
		const struct rte_memseg *page = rte_mem_virt2memseg(buf.addr, NULL);

		CHECK_EQ(page->hugepage_sz, RTE_PGSIZE_2M);
		CHECK_EQ(rte_mem_virt2memseg((char *)buf.addr + buf.size - 1, NULL), page);
		CHECK_EQ(eal_heap_size() - before, i * RTE_PGSIZE_2M);
	}
	take(heap, RTE_PGSIZE_2M);
	CHECK_EQ(eal_heap_size() - before, 18 * RTE_PGSIZE_2M);
}

CASE(exhaustion_is_reported_and_recoverable)
{
	struct mlxring_heap *heap = new_heap();
	struct mlxring_buf first = take(heap, SEGMENT_SIZE), buf;
	int ret = 0;

	for (int i = 0; i < 8 && ret == 0; i++)
		ret = mlxring_alloc(heap, SEGMENT_SIZE, 0, 0, &buf);
	CHECK_EQ(ret, -ENOMEM);
	CHECK_EQ(mlxring_free(heap, &first), 0);
	take(heap, SEGMENT_SIZE);
}

/* Two buffers that overlapped would spoil each other's bytes. */
static void *
churn(void *heap)
{
	static unsigned int threads;
	const unsigned int id = __atomic_fetch_add(&threads, 1, __ATOMIC_RELAXED);
	struct mlxring_buf live[32] = {0};
	uint64_t rng = id;

	for (unsigned int step = 0; step < 20000 + RTE_DIM(live); step++) {
		unsigned int i =
			step < 20000 ? rng_range(&rng, 0, RTE_DIM(live) - 1) : step - 20000;
		uint8_t mark = 1 + id * RTE_DIM(live) + i;

		if (live[i].addr != NULL) {
			CHECK(is_filled(live[i].addr, 0, live[i].size, mark));
			CHECK_EQ(mlxring_free(heap, &live[i]), 0);
		} else if (step < 20000) {
			size_t align = (size_t)1 << rng_range(&rng, 0, 15);
			size_t size = rng_range(&rng, 1, 1u << rng_range(&rng, 0, 17));

			CHECK_EQ(mlxring_alloc(heap, size, align, 0, &live[i]), 0);
			CHECK(live[i].size >= size && (uintptr_t)live[i].addr % align == 0);
			CHECK(is_filled(live[i].addr, 0, live[i].size, 0));
			memset(live[i].addr, mark, live[i].size);
		}
	}
	return NULL;
}

CASE(threads_get_zeroed_aligned_disjoint_buffers)
{
	struct mlxring_heap *heap = new_heap();
	pthread_t threads[4];

	for (size_t i = 0; i < RTE_DIM(threads); i++)
		CHECK_EQ(pthread_create(&threads[i], NULL, churn, heap), 0);
	for (size_t i = 0; i < RTE_DIM(threads); i++)
		CHECK_EQ(pthread_join(threads[i], NULL), 0);
	CHECK_EQ(device.live, 0);
	CHECK_EQ(mlxring_heap_destroy(heap), 0);
}
