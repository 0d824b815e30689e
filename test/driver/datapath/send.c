/* SPDX-License-Identifier: BSD-3-Clause */

/* Send with awkward packets and a stalled device. */

#include "support/fixture.h"

static struct fixture
start_with(uint64_t offloads)
{
	struct fixture fixture = fixture_probe(0, "", new_pool(1024));

	fixture.config.tx_offloads = offloads;
	fixture.config.rx_descriptors = 4 * DESCS;
	fixture_run(&fixture);
	return fixture;
}

static uint16_t
segment_limit(const struct fixture *fixture)
{
	struct rte_eth_dev_info info;

	CHECK_EQ(rte_eth_dev_info_get(fixture->port, &info), 0);
	return info.tx_desc_lim.nb_seg_max;
}

CASE(chains_of_every_length_leave_from_every_slot)
{
	struct fixture fixture =
		start_with(RTE_ETH_TX_OFFLOAD_MULTI_SEGS | RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE);
	struct rte_mempool *pool = fixture.config.pool;
	const uint16_t limit = segment_limit(&fixture);
	uint64_t rng = 1;

	for (unsigned int i = 0; i < 5000; i++) {
		struct frame frame = fixture_frame(&fixture, i, rng_range(&rng, 64, 1514));
		struct rte_mbuf *chain =
			frame_to_chain(&frame, pool, rng_range(&rng, 1, limit), &rng);

		/* Empty segments, first and last, take no room in the WQE. */
		if (i % 4 == 0) {
			struct rte_mbuf *first = rte_pktmbuf_alloc(pool);

			CHECK_EQ(rte_pktmbuf_chain(first, chain), 0);
			CHECK_EQ(rte_pktmbuf_chain(first, rte_pktmbuf_alloc(pool)), 0);
			chain = first;
		}
		round_trip(&fixture, &frame, chain);
	}
	fixture_finish(&fixture);
}

CASE(a_bad_packet_never_blocks_the_next)
{
	struct fixture fixture = start_with(RTE_ETH_TX_OFFLOAD_MULTI_SEGS);
	struct rte_mempool *pool = fixture.config.pool;
	struct frame frame = fixture_frame(&fixture, 0, 1500);
	uint64_t rng = 1;

	for (unsigned int round = 1; round <= 100; round++) {
		struct rte_mbuf *burst[] = {
			rte_pktmbuf_alloc(pool),
			frame_to_mbuf(&frame, pool),
			frame_to_mbuf(&frame, pool),
			frame_to_chain(&frame, pool, 100, &rng),
			frame_to_chain(&frame, pool, 3, &rng),
			frame_to_mbuf(&frame, pool),
		};

		CHECK_EQ(rte_pktmbuf_trim(burst[2], frame.length - RTE_ETHER_HDR_LEN + 1), 0);
		burst[4]->pkt_len++;
		CHECK_EQ(rte_eth_tx_burst(fixture.port, 0, burst, RTE_DIM(burst)), RTE_DIM(burst));
		model_step();
		rte_pktmbuf_free(expect_frame(&fixture, &frame));
		rte_pktmbuf_free(expect_frame(&fixture, &frame));
		expect_nothing(&fixture);
		CHECK_EQ(stats_of(&fixture).oerrors, 4 * round);
	}
	fixture_finish(&fixture);
}

CASE(a_stalled_queue_takes_its_size_and_no_more)
{
	struct fixture fixture = start_with(0);
	struct frame frame = fixture_frame(&fixture, 0, 64);

	for (unsigned int burst = 1; burst <= 2 * DESCS; burst += burst / 2 + 1) {
		struct rte_mbuf *mbufs[2 * DESCS];
		unsigned int accepted = 0, n;

		CHECK_EQ(port_stop(fixture.port), 0);
		CHECK_EQ(port_start(fixture.port), 0);
		do {
			for (unsigned int i = 0; i < burst; i++)
				mbufs[i] = frame_to_mbuf(&frame, fixture.config.pool);
			n = rte_eth_tx_burst(fixture.port, 0, mbufs, burst);
			rte_pktmbuf_free_bulk(&mbufs[n], burst - n);
			accepted += n;
		} while (n > 0);
		CHECK_EQ(accepted, DESCS);
		while (model_step() > 0)
			continue;
		while (accepted-- > 0)
			rte_pktmbuf_free(expect_frame(&fixture, &frame));
		circulate(&fixture, fixture.config.pool, 10);
	}
	fixture_finish(&fixture);
}

CASE(a_shared_mbuf_loses_one_reference_per_send)
{
	struct fixture fixture = start_with(0);
	struct frame frame = fixture_frame(&fixture, 0, 64);
	struct rte_mbuf *shared = frame_to_mbuf(&frame, fixture.config.pool);

	for (int i = 0; i < 200; i++) {
		rte_mbuf_refcnt_update(shared, 1);
		round_trip(&fixture, &frame, shared);
		circulate(&fixture, fixture.config.pool, i % 3);
	}
	CHECK_EQ(port_stop(fixture.port), 0);
	CHECK_EQ(rte_mbuf_refcnt_read(shared), 1);
	rte_pktmbuf_free(shared);
	fixture_finish(&fixture);
}

CASE(every_queue_sends_without_a_further_call)
{
	struct fixture fixture = fixture_probe(0, "", new_pool(1024));
	struct frame frame = fixture_frame(&fixture, 0, 100);
	uint64_t rng = 1;

	fixture.config.queues = 4;
	fixture_run(&fixture);
	for (unsigned int round = 0; round < 100; round++) {
		for (uint16_t queue = 0; queue < fixture.config.queues; queue++) {
			struct rte_mbuf *mbuf =
				frame_to_chain(&frame, fixture.config.pool, 1 + round % 2, &rng);

			CHECK_EQ(rte_eth_tx_burst(fixture.port, queue, &mbuf, 1), 1);
		}
		model_step();
		for (uint16_t queue = 0; queue < fixture.config.queues; queue++)
			rte_pktmbuf_free(expect_frame(&fixture, &frame));
	}
	fixture_finish(&fixture);
}
