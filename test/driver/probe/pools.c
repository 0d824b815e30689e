/* SPDX-License-Identifier: BSD-3-Clause */

/* Pools that are built by hand, and pools with nothing to spare. pytest checks the messages. */

#include <errno.h>
#include <stdio.h>

#include "support/fixture.h"

#define ELEMENT_SIZE (sizeof(struct rte_mbuf) + RTE_MBUF_DEFAULT_BUF_SIZE)

static struct rte_mempool *
empty_pool(unsigned int size, uint32_t flags)
{
	struct rte_pktmbuf_pool_private private = {.mbuf_data_room_size = RTE_MBUF_DEFAULT_BUF_SIZE,
						   .flags = flags};
	struct rte_mempool *pool = rte_mempool_create_empty(
		"built", size, ELEMENT_SIZE, 0, sizeof(private), 0, RTE_MEMPOOL_F_NO_IOVA_CONTIG);

	CHECK(pool != NULL);
	rte_pktmbuf_pool_init(pool, &private);
	return pool;
}

CASE(a_pool_from_three_memzones)
{
	struct rte_mempool *pool = empty_pool(300, 0);
	const size_t zone_size = 101 * (size_t)rte_mempool_calc_obj_size(ELEMENT_SIZE, 0, NULL);
	struct fixture fixture;

	/* Every second zone keeps the others apart. */
	for (int i = 0; i < 6; i++) {
		const char name[] = {'z', '0' + i, '\0'};
		const struct rte_memzone *zone = rte_memzone_reserve(name, zone_size, 0, 0);

		CHECK(zone != NULL);
		CHECK(i % 2 != 0 || rte_mempool_populate_iova(pool, zone->addr, RTE_BAD_IOVA,
							      zone->len, NULL, NULL) > 0);
	}
	CHECK_EQ(rte_mempool_obj_iter(pool, rte_pktmbuf_init, NULL), pool->size);
	fixture = fixture_start(pool);
	CHECK_EQ(count_regions(MLXSIM_MR), 3);
	circulate(&fixture, pool, 1000);
	fixture_finish(&fixture);
}

static unsigned int
count_nothing(const struct rte_mempool *pool __rte_unused)
{
	return 0;
}

CASE(a_pool_whose_driver_cannot_count)
{
	struct rte_mempool *pool = new_pool(512);
	struct rte_mempool_ops *ops = rte_mempool_get_ops(pool->ops_index);
	const rte_mempool_get_count count = ops->get_count;
	struct fixture fixture = fixture_probe(0, "", pool);

	fixture.config.tx_descriptors = 4 * DESCS;
	ops->get_count = count_nothing;
	fixture_run(&fixture);
	ops->get_count = count;
	circulate(&fixture, pool, 1000);
	fixture_finish(&fixture);
}

CASE(a_pool_flagged_as_pinned_with_ordinary_buffers)
{
	struct rte_mempool *pool = empty_pool(300, RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF);
	struct fixture fixture;

	CHECK_EQ(rte_mempool_populate_default(pool), pool->size);
	rte_mempool_obj_iter(pool, rte_pktmbuf_init, NULL);
	fixture = fixture_start(pool);
	for (unsigned int i = 0; i < 1000; i++) {
		const struct frame frame = fixture_frame(&fixture, i, 64 + i);
		struct rte_mbuf *mbuf = frame_to_mbuf(&frame, pool);

		CHECK(mbuf != NULL);
		/* DPDK 26.07 marks it as external, and then cannot free it. */
		mbuf->ol_flags = 0;
		round_trip(&fixture, &frame, mbuf);
	}
	fixture_finish(&fixture);
}

static struct fixture
configure(struct rte_mempool *pool, uint16_t rx_descriptors, uint16_t tx_descriptors)
{
	struct fixture fixture = fixture_probe(0, "", pool);

	fixture.config.rx_descriptors = rx_descriptors;
	fixture.config.tx_descriptors = tx_descriptors;
	CHECK_EQ(port_configure(fixture.port, &fixture.config), 0);
	return fixture;
}

/*
 * The worst case for a forwarder: frames come in floods, nothing leaves until Tx holds all that it
 * can take, and Tx is called only with packets. Each flood must still get some through.
 */
static void
check_forwarding_survives(const struct fixture *fixture)
{
	const struct frame frame = fixture_frame(fixture, 0, 64);
	uint8_t bytes[64];

	frame_build(&frame, bytes);
	for (int flood = 0; flood < 8; flood++) {
		unsigned int forwarded = 0;
		struct rte_mbuf *mbufs[32];
		uint16_t n;

		for (int i = 0; i < fixture->config.rx_descriptors; i++)
			CHECK_EQ(model_get()->inject(0, bytes, sizeof(bytes)), 0);
		model_step();
		while ((n = rte_eth_rx_burst(fixture->port, 0, mbufs, RTE_DIM(mbufs))) > 0) {
			const uint16_t sent = rte_eth_tx_burst(fixture->port, 0, mbufs, n);

			rte_pktmbuf_free_bulk(&mbufs[sent], n - sent);
			forwarded += sent;
		}
		CHECK(forwarded > 0);
		/* An idle poll. */
		expect_nothing(fixture);
	}
	fixture_finish(fixture);
}

CASE(a_pool_as_large_as_the_rx_ring_feeds_a_smaller_tx_ring)
{
	struct fixture fixture = configure(new_pool(256), 256, 128);

	CHECK_EQ(port_start(fixture.port), 0);
	check_forwarding_survives(&fixture);
}

CASE(a_pool_as_large_as_the_rx_ring_has_a_cache)
{
	struct fixture fixture = configure(
		rte_pktmbuf_pool_create("cached", 256, 170, 0, RTE_MBUF_DEFAULT_BUF_SIZE, 0), 256,
		128);

	CHECK_EQ(port_start(fixture.port), 0);
	check_forwarding_survives(&fixture);
}

CASE(a_pool_that_tx_could_swallow_is_refused)
{
	struct rte_mempool *exact = new_pool(256), *minimum = new_pool(257);
	struct fixture fixture = configure(exact, 256, 256);

	CHECK_EQ(rte_eth_dev_start(fixture.port), -ENOMEM);
	check_pool_whole(exact);
	fixture.config.pool = minimum;
	fixture_run(&fixture);
	check_forwarding_survives(&fixture);
}

CASE(a_pool_with_some_to_spare_gets_a_warning)
{
	struct fixture fixture = configure(new_pool(512), 256, 1024);

	CHECK_EQ(port_start(fixture.port), 0);
	circulate(&fixture, fixture.config.pool, 2000);
	fixture_finish(&fixture);
}
