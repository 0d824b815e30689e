/* SPDX-License-Identifier: BSD-3-Clause */

/* Registration of packet memory. The model fails the run on a wrong or stale key. */

#include <stdlib.h>

#include <rte_malloc.h>

#include "support/fixture.h"

static void
restart(const struct fixture *fixture)
{
	CHECK_EQ(port_stop(fixture->port), 0);
	CHECK_EQ(port_start(fixture->port), 0);
}

CASE(a_pool_first_seen_on_tx_lasts_until_it_is_freed)
{
	struct fixture fixture = fixture_start(new_pool(512));
	const unsigned int regions = count_regions(MLXSIM_MR);

	for (int round = 0; round < 4; round++) {
		struct rte_mempool *pool = new_pool(4096);

		circulate(&fixture, pool, 5000);
		CHECK(count_regions(MLXSIM_MR) > regions);
		flush_tx(&fixture);
		check_pool_whole(pool);
		rte_mempool_free(pool);
		CHECK_EQ(count_regions(MLXSIM_MR), regions);
	}
	CHECK_EQ(stats_of(&fixture).oerrors, 0);
	fixture_finish(&fixture);
}

/* Pools take turns and come in runs. A new pool often has the address of the one just freed. */
CASE(many_pools_each_get_their_own_key_and_mbufs)
{
	struct fixture fixture = fixture_start(new_pool(512));
	struct rte_mempool *pools[9];
	uint64_t rng = 1;

	for (size_t i = 0; i < RTE_DIM(pools); i++)
		pools[i] = new_pool(2 * DESCS);
	for (size_t i = 0; i < RTE_DIM(pools); i++) {
		for (int run = 0; run < 200; run++)
			circulate(&fixture, pools[rng_range(&rng, 0, RTE_DIM(pools) - 1)],
				  rng_range(&rng, 1, 3));
		flush_tx(&fixture);
		for (size_t each = 0; each < RTE_DIM(pools); each++)
			check_pool_whole(pools[each]);
		rte_mempool_free(pools[i]);
		pools[i] = new_pool(2 * DESCS);
	}
	for (size_t i = 0; i < RTE_DIM(pools); i++)
		rte_mempool_free(pools[i]);
	CHECK_EQ(stats_of(&fixture).oerrors, 0);
	fixture_finish(&fixture);
}

static void
count_free(void *addr __rte_unused, void *freed)
{
	++*(int *)freed;
}

static struct rte_mbuf *
external_mbuf(struct rte_mempool *pool, const struct frame *frame, void *buffer, int *freed)
{
	static struct rte_mbuf_ext_shared_info infos[16];
	static unsigned int next;
	struct rte_mbuf_ext_shared_info *info = &infos[next++ % RTE_DIM(infos)];
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(pool);

	CHECK(mbuf != NULL && buffer != NULL);
	*info = (struct rte_mbuf_ext_shared_info){count_free, freed, 1};
	rte_pktmbuf_attach_extbuf(mbuf, buffer, RTE_BAD_IOVA, frame->length, info);
	frame_build(frame, rte_pktmbuf_append(mbuf, frame->length));
	return mbuf;
}

CASE(heap_memory_is_deregistered_when_eal_frees_it)
{
	struct fixture fixture = fixture_start(new_pool(512));
	const unsigned int regions = count_regions(MLXSIM_MR);
	struct frame frame = fixture_frame(&fixture, 0, 1000);
	uintptr_t previous = 0;

	for (int round = 0; round < 3; round++) {
		char *block = rte_malloc(NULL, 4 * RTE_PGSIZE_2M, RTE_PGSIZE_2M);
		/* Inside one page, then over its end, then inside the next. */
		const int offsets[] = {-5000, -500, 5000};
		int freed = 0;

		CHECK(previous == 0 || (uintptr_t)block == previous);
		previous = (uintptr_t)block;
		for (size_t i = 0; i < RTE_DIM(offsets); i++)
			round_trip(&fixture, &frame,
				   external_mbuf(fixture.config.pool, &frame,
						 block + 2 * RTE_PGSIZE_2M + offsets[i], &freed));
		CHECK(count_regions(MLXSIM_MR) > regions);
		flush_tx(&fixture);
		CHECK_EQ(freed, RTE_DIM(offsets));
		rte_free(block);
		CHECK_EQ(count_regions(MLXSIM_MR), regions);
	}
	fixture_finish(&fixture);
}

CASE(unknown_memory_is_dropped_and_blocks_nothing)
{
	struct fixture fixture = fixture_start(new_pool(512));
	struct frame frame = fixture_frame(&fixture, 0, 100);
	static char buffer[100];
	int freed = 0;

	for (int i = 0; i < 10; i++) {
		struct rte_mbuf *mbuf = external_mbuf(fixture.config.pool, &frame, buffer, &freed);

		CHECK_EQ(rte_eth_tx_burst(fixture.port, 0, &mbuf, 1), 1);
		circulate(&fixture, fixture.config.pool, 1);
	}
	CHECK(freed == 10 && stats_of(&fixture).oerrors == 10 && stats_of(&fixture).opackets == 10);
	fixture_finish(&fixture);
}

CASE(a_clone_registers_its_original)
{
	struct rte_mempool *originals = new_pool(8);
	struct fixture fixture = fixture_start(new_pool(512));
	struct frame frame = fixture_frame(&fixture, 0, 300);
	struct rte_mbuf *original = frame_to_mbuf(&frame, originals);

	for (int i = 0; i < 100; i++)
		round_trip(&fixture, &frame, rte_pktmbuf_clone(original, fixture.config.pool));
	restart(&fixture);
	CHECK_EQ(rte_mbuf_refcnt_read(original), 1);
	fixture_finish(&fixture);
}

CASE(an_mbuf_may_point_outside_its_pool_without_saying_so)
{
	struct fixture fixture = fixture_start(new_pool(512));
	struct frame frame = fixture_frame(&fixture, 0, 300);
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(fixture.config.pool);
	void *own = mbuf->buf_addr, *buffer = rte_malloc(NULL, mbuf->buf_len, 0);

	mbuf->buf_addr = buffer;
	frame_build(&frame, rte_pktmbuf_append(mbuf, frame.length));
	rte_mbuf_refcnt_update(mbuf, 1);
	round_trip(&fixture, &frame, mbuf);
	restart(&fixture);
	mbuf->buf_addr = own;
	rte_pktmbuf_free(mbuf);
	rte_free(buffer);
	fixture_finish(&fixture);
}

CASE(the_tail_of_a_split_chain_goes_back_clean)
{
	struct fixture fixture = fixture_start(new_pool(512));
	struct frame frame = fixture_frame(&fixture, 0, 300);
	struct rte_mbuf *head = frame_to_mbuf(&frame, fixture.config.pool);
	struct rte_mbuf *tail = rte_pktmbuf_alloc(fixture.config.pool);

	CHECK_EQ(rte_pktmbuf_chain(head, tail), 0);
	tail->nb_segs = 2;
	round_trip(&fixture, &frame, head);
	CHECK_EQ(port_stop(fixture.port), 0);
	CHECK_EQ(tail->nb_segs, 1);
	fixture_run(&fixture);
	fixture_finish(&fixture);
}

/* The buffers lie in memory that EAL does not know, so only their pool can get them registered. */
CASE(a_clone_of_a_pinned_mbuf_is_sent_and_does_not_outlive_its_pool)
{
	const size_t size = 8 * 4096;
	const struct rte_pktmbuf_extmem area = {
		.buf_ptr = aligned_alloc(4096, size), .buf_len = size, .elt_size = 4096};
	struct fixture fixture = fixture_start(new_pool(512));
	struct rte_mempool *pool = rte_pktmbuf_pool_create_extbuf(
		"pinned", 8, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, 0, &area, 1);
	struct frame frame = fixture_frame(&fixture, 0, 300);
	struct rte_mbuf *original = frame_to_mbuf(&frame, pool);
	const struct rte_memzone *reuse;
	unsigned int in_use;

	round_trip(&fixture, &frame, rte_pktmbuf_clone(original, fixture.config.pool));
	rte_pktmbuf_free(original);
	in_use = rte_mempool_in_use_count(fixture.config.pool);
	rte_mempool_free(pool);
	CHECK_EQ(count_regions(MLXSIM_MR), 1);
	CHECK_EQ(rte_mempool_in_use_count(fixture.config.pool), in_use - 1);
	reuse = rte_memzone_reserve("reuse", 65536, 0, 0);
	memset(reuse->addr, UINT8_MAX, reuse->len);
	restart(&fixture);
	rte_memzone_free(reuse);
	free(area.buf_ptr);
	fixture_finish(&fixture);
}

CASE(a_pinned_external_pool_works_both_ways)
{
	struct rte_pktmbuf_extmem areas[2];
	struct rte_mempool *pool;
	struct fixture fixture;
	struct frame frame;
	struct rte_mbuf *mbuf;

	for (size_t i = 0; i < RTE_DIM(areas); i++) {
		areas[i] = (struct rte_pktmbuf_extmem){.buf_len = 128 * 2304, .elt_size = 2304};
		areas[i].buf_ptr = rte_malloc(NULL, areas[i].buf_len + 65536, 0);
		CHECK(areas[i].buf_ptr != NULL);
	}
	pool = rte_pktmbuf_pool_create_extbuf("pinned", 256, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, 0,
					      areas, RTE_DIM(areas));
	CHECK(pool != NULL);
	fixture = fixture_start(pool);
	CHECK_EQ(count_regions(MLXSIM_MR), RTE_DIM(areas));
	circulate(&fixture, pool, 2000);
	frame = fixture_frame(&fixture, 0, 64);
	inject(&fixture, &frame);
	mbuf = expect_frame(&fixture, &frame);
	CHECK(RTE_MBUF_HAS_EXTBUF(mbuf));
	rte_pktmbuf_free(mbuf);
	fixture_finish(&fixture);
}

CASE(a_pool_in_twenty_pieces_works)
{
	const unsigned int pieces = 20, piece_size = 40000;
	struct rte_mempool *pool = rte_mempool_create_empty(
		"pieces", 16 * pieces, sizeof(struct rte_mbuf) + RTE_MBUF_DEFAULT_BUF_SIZE, 0,
		sizeof(struct rte_pktmbuf_pool_private), 0, RTE_MEMPOOL_F_NO_IOVA_CONTIG);
	struct fixture fixture;

	CHECK(pool != NULL);
	rte_pktmbuf_pool_init(pool, NULL);
	while (pool->populated_size < pool->size)
		CHECK(rte_mempool_populate_iova(pool, aligned_alloc(4096, 65536), RTE_BAD_IOVA,
						piece_size, NULL, NULL) > 0);
	rte_mempool_obj_iter(pool, rte_pktmbuf_init, NULL);
	fixture = fixture_start(pool);
	CHECK_EQ(count_regions(MLXSIM_MR), pool->nb_mem_chunks);
	CHECK(pool->nb_mem_chunks >= pieces);
	circulate(&fixture, pool, 3000);
	fixture_finish(&fixture);
}
