/* SPDX-License-Identifier: BSD-3-Clause */

/* Packets in the application's own memory. The model fails the run on a stale key. */

#include <sys/mman.h>
#include <unistd.h>

#include <rte_dev.h>
#include <rte_malloc.h>

#include "support/fixture.h"

#define AREA_SIZE ((size_t)1 << 20)
#define ROUNDS 3

static struct rte_device *
device_of(const struct fixture *fixture)
{
	struct rte_eth_dev_info info;

	CHECK_EQ(rte_eth_dev_info_get(fixture->port, &info), 0);
	return info.device;
}

/* Fresh pages, at the address of the last ones unless that is NULL. */
static char *
area_open(const struct fixture *fixture, char *previous)
{
	const int flags =
		MAP_PRIVATE | MAP_ANONYMOUS | (previous != NULL ? MAP_FIXED_NOREPLACE : 0);
	char *area = mmap(previous, AREA_SIZE, PROT_READ | PROT_WRITE, flags, -1, 0);

	CHECK(area != MAP_FAILED && (previous == NULL || area == previous));
	CHECK_EQ(rte_extmem_register(area, AREA_SIZE, NULL, 0, getpagesize()), 0);
	CHECK_EQ(rte_dev_dma_map(device_of(fixture), area, (uintptr_t)area, AREA_SIZE), 0);
	return area;
}

static void
area_close(const struct fixture *fixture, char *area)
{
	CHECK_EQ(rte_dev_dma_unmap(device_of(fixture), area, (uintptr_t)area, AREA_SIZE), 0);
	CHECK_EQ(rte_extmem_unregister(area, AREA_SIZE), 0);
	CHECK_EQ(munmap(area, AREA_SIZE), 0);
}

static void
mark_free(void *addr __rte_unused, void *freed)
{
	*(bool *)freed = true;
}

static void
send_from(const struct fixture *fixture, char *buffer, const struct frame *frame)
{
	bool freed = false;
	struct rte_mbuf_ext_shared_info info = {mark_free, &freed, 1};
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(fixture->config.pool);

	CHECK(mbuf != NULL);
	rte_pktmbuf_attach_extbuf(mbuf, buffer, RTE_BAD_IOVA, frame->length, &info);
	frame_build(frame, rte_pktmbuf_append(mbuf, frame->length));
	round_trip(fixture, frame, mbuf);
	flush_tx(fixture);
	CHECK(freed);
}

CASE(external_buffers_mapped_again_at_one_address)
{
	struct fixture fixture = fixture_start(new_pool(512));
	const unsigned int regions = count_regions(MLXSIM_MR);
	const uint16_t length = 1400;
	/* The first bytes, over the end of a page, and the last bytes. */
	const size_t offsets[] = {0, AREA_SIZE / 2 - 700, AREA_SIZE - length};
	char *area = NULL;
	uint32_t seq = 0;

	for (int round = 0; round < ROUNDS; round++) {
		area = area_open(&fixture, area);
		for (size_t i = 0; i < RTE_DIM(offsets); i++) {
			const struct frame frame = fixture_frame(&fixture, seq++, length);

			send_from(&fixture, area + offsets[i], &frame);
		}
		CHECK_EQ(count_regions(MLXSIM_MR), regions + 1);
		area_close(&fixture, area);
		CHECK_EQ(count_regions(MLXSIM_MR), regions);
	}
	CHECK_EQ(stats_of(&fixture).oerrors, 0);
	fixture_finish(&fixture);
}

static struct rte_mempool *
pool_in(char *area)
{
	const unsigned int size = 256;
	struct rte_mempool *pool = rte_mempool_create_empty(
		"external", size, sizeof(struct rte_mbuf) + RTE_MBUF_DEFAULT_BUF_SIZE, 0,
		sizeof(struct rte_pktmbuf_pool_private), 0, RTE_MEMPOOL_F_NO_IOVA_CONTIG);

	CHECK(pool != NULL);
	rte_pktmbuf_pool_init(pool, NULL);
	CHECK_EQ(rte_mempool_populate_iova(pool, area, RTE_BAD_IOVA, AREA_SIZE, NULL, NULL), size);
	rte_mempool_obj_iter(pool, rte_pktmbuf_init, NULL);
	return pool;
}

CASE(a_tx_pool_mapped_again_at_one_address)
{
	struct fixture fixture = fixture_start(new_pool(512));
	const unsigned int regions = count_regions(MLXSIM_MR);
	char *area = NULL;

	for (int round = 0; round < ROUNDS; round++) {
		struct rte_mempool *pool;

		area = area_open(&fixture, area);
		pool = pool_in(area);
		circulate(&fixture, pool, 1000);
		flush_tx(&fixture);
		check_pool_whole(pool);
		rte_mempool_free(pool);
		area_close(&fixture, area);
		CHECK_EQ(count_regions(MLXSIM_MR), regions);
	}
	CHECK_EQ(stats_of(&fixture).oerrors, 0);
	fixture_finish(&fixture);
}

CASE(an_rx_pool_mapped_again_at_one_address)
{
	struct rte_mempool *own = new_pool(512);
	struct fixture fixture = fixture_probe(0, "", own);
	char *area = NULL;

	for (int round = 0; round < ROUNDS; round++) {
		area = area_open(&fixture, area);
		fixture.config.pool = pool_in(area);
		fixture_run(&fixture);
		circulate(&fixture, fixture.config.pool, 1000);
		CHECK_EQ(port_stop(fixture.port), 0);
		check_pool_whole(fixture.config.pool);
		rte_mempool_free(fixture.config.pool);
		area_close(&fixture, area);
		CHECK_EQ(count_regions(MLXSIM_MR), 0);
	}
	fixture.config.pool = own;
	fixture_run(&fixture);
	fixture_finish(&fixture);
}

CASE(unmapping_leaves_a_neighbours_rx_pool_alone)
{
	struct fixture fixture = fixture_probe(0, "", new_pool(512)), neighbour = fixture;
	struct rte_mempool *own = fixture.config.pool;
	char *area;

	CHECK_EQ(port_probe("net_mlxring9,pci=0000:5e:00.0,mac=02:00:00:00:09:09", &neighbour.port),
		 0);
	area = area_open(&neighbour, NULL);
	fixture.config.pool = pool_in(area);
	fixture_run(&fixture);
	CHECK_EQ(rte_dev_dma_unmap(device_of(&neighbour), area, (uintptr_t)area, AREA_SIZE), 0);
	circulate(&fixture, fixture.config.pool, 1000);
	CHECK_EQ(port_stop(fixture.port), 0);
	CHECK_EQ(count_regions(MLXSIM_MR), 0);
	rte_mempool_free(fixture.config.pool);
	CHECK_EQ(port_remove(neighbour.port), 0);
	fixture.config.pool = own;
	fixture_run(&fixture);
	fixture_finish(&fixture);
}

/* Without hugepages EAL tells nobody of the heap's end, so only a mapping can be relied on. */
CASE(an_external_heap_is_added_again_at_one_address)
{
	struct fixture fixture = fixture_start(new_pool(512));
	const struct frame frame = fixture_frame(&fixture, 0, 1400);
	const bool maps = !rte_eal_has_hugepages();
	char *area = NULL;

	CHECK_EQ(rte_malloc_heap_create("outside"), 0);
	for (int round = 0; round < ROUNDS; round++) {
		char *buffer;

		area = mmap(area, AREA_SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | (area != NULL ? MAP_FIXED : 0), -1, 0);
		CHECK_EQ(rte_malloc_heap_memory_add("outside", area, AREA_SIZE, NULL, 0,
						    getpagesize()),
			 0);
		buffer = rte_malloc_socket(NULL, frame.length, 0,
					   rte_malloc_heap_get_socket("outside"));
		if (maps) {
			struct rte_mbuf *mbuf = frame_to_mbuf(&frame, fixture.config.pool);
			struct rte_mbuf_ext_shared_info info = {.refcnt = 2};

			rte_pktmbuf_attach_extbuf(mbuf, buffer, RTE_BAD_IOVA, frame.length, &info);
			mbuf->data_len = frame.length;
			CHECK_EQ(rte_eth_tx_burst(fixture.port, 0, &mbuf, 1), 1);
			CHECK_EQ(stats_of(&fixture).oerrors, round + 1);
			CHECK_EQ(rte_dev_dma_map(device_of(&fixture), area, 0, AREA_SIZE), 0);
		}
		send_from(&fixture, buffer, &frame);
		CHECK(!maps || rte_dev_dma_unmap(device_of(&fixture), area, 0, AREA_SIZE) == 0);
		rte_free(buffer);
		CHECK_EQ(rte_malloc_heap_memory_remove("outside", area, AREA_SIZE), 0);
	}
	CHECK_EQ(rte_malloc_heap_destroy("outside"), 0);
	fixture_finish(&fixture);
}

/* Mappings overlap at random, and come and go. Every buffer in one must be sent. */
CASE(buffers_in_many_overlapping_mappings)
{
	struct fixture fixture = fixture_start(new_pool(512));
	const struct frame frame = fixture_frame(&fixture, 0, 200);
	const size_t page = getpagesize(), pages = AREA_SIZE / page;
	char *area = area_open(&fixture, NULL);
	uint64_t rng = 1;

	CHECK_EQ(rte_dev_dma_unmap(device_of(&fixture), area, 0, AREA_SIZE), 0);
	for (int round = 0; round < ROUNDS; round++) {
		char *buffers[100];

		for (size_t i = 0; i < RTE_DIM(buffers); i++) {
			const size_t size = rng_range(&rng, 1, 8) * page;
			char *start = area + rng_range(&rng, 0, pages - 8) * page;

			CHECK_EQ(rte_dev_dma_map(device_of(&fixture), start, 0, size), 0);
			buffers[i] = start + rng_range(&rng, 0, size - frame.length);
			send_from(&fixture, buffers[i], &frame);
			send_from(&fixture, buffers[rng_range(&rng, 0, i)], &frame);
		}
		CHECK_EQ(rte_dev_dma_unmap(device_of(&fixture), area, 0, AREA_SIZE), 0);
		CHECK_EQ(count_regions(MLXSIM_MR), 1);
	}
	CHECK_EQ(rte_extmem_unregister(area, AREA_SIZE), 0);
	fixture_finish(&fixture);
}
