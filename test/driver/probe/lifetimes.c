/* SPDX-License-Identifier: BSD-3-Clause */

/* Ports and pools that go while others stay. */

#include "support/fixture.h"

/* Too few to ask for a completion, so they stay with the Tx queue. */
#define FORWARDED 10

struct pair {
	struct fixture a, b;
};

static struct pair
start_pair(uint64_t tx_offloads)
{
	struct pair pair;

	pair.b = fixture_probe(1, "", new_pool(512));
	pair.b.config.tx_offloads = tx_offloads;
	fixture_run(&pair.b);
	pair.a = fixture_start(new_pool(512));
	CHECK_EQ(rte_eth_promiscuous_enable(pair.a.port), 0);
	return pair;
}

static struct rte_mbuf *
as_it_is(struct rte_mbuf *mbuf, struct rte_mempool *pool __rte_unused)
{
	return mbuf;
}

static struct rte_mbuf *
as_a_clone(struct rte_mbuf *mbuf, struct rte_mempool *pool)
{
	struct rte_mbuf *clone = rte_pktmbuf_clone(mbuf, pool);

	rte_pktmbuf_free(mbuf);
	return clone;
}

static struct rte_mbuf *
behind_a_header(struct rte_mbuf *mbuf, struct rte_mempool *pool)
{
	struct rte_mbuf *header = rte_pktmbuf_copy(mbuf, pool, 0, 20);

	rte_pktmbuf_adj(mbuf, 20);
	CHECK_EQ(rte_pktmbuf_chain(header, mbuf), 0);
	return header;
}

/* wrap may add mbufs of B's pool. */
static void
forward(const struct pair *pair, struct rte_mbuf *(*wrap)(struct rte_mbuf *, struct rte_mempool *))
{
	for (int i = 0; i < FORWARDED; i++) {
		const struct frame frame = fixture_frame(&pair->b, i, 1000);

		inject(&pair->a, &frame);
		round_trip(&pair->b, &frame,
			   wrap(expect_frame(&pair->a, &frame), pair->b.config.pool));
	}
	CHECK(rte_mempool_in_use_count(pair->a.config.pool) >= FORWARDED);
}

/* EAL unmaps or zeroes the memory, so any later use of the pool crashes. */
static void
close_a_and_free_its_pool(const struct pair *pair)
{
	CHECK_EQ(port_stop(pair->a.port), 0);
	CHECK_EQ(port_remove(pair->a.port), 0);
	rte_mempool_free(pair->a.config.pool);
}

CASE(a_pool_is_freed_after_both_ports_have_stopped)
{
	const struct pair pair = start_pair(0);

	forward(&pair, as_it_is);
	CHECK_EQ(port_stop(pair.b.port), 0);
	close_a_and_free_its_pool(&pair);
	CHECK_EQ(port_start(pair.b.port), 0);
	circulate(&pair.b, pair.b.config.pool, 3 * DESCS);
	fixture_finish(&pair.b);
}

CASE(a_pool_is_freed_before_the_port_that_sent_from_it_stops)
{
	const struct pair pair = start_pair(RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE);

	forward(&pair, as_it_is);
	close_a_and_free_its_pool(&pair);
	fixture_finish(&pair.b);
}

CASE(a_pool_is_freed_and_the_port_that_sent_from_it_goes_on)
{
	const struct pair pair = start_pair(RTE_ETH_TX_OFFLOAD_MULTI_SEGS);

	circulate(&pair.b, pair.b.config.pool, 1);
	forward(&pair, as_it_is);
	close_a_and_free_its_pool(&pair);
	circulate(&pair.b, pair.b.config.pool, 3 * DESCS);
	CHECK_EQ(stats_of(&pair.b).oerrors, 0);
	fixture_finish(&pair.b);
}

CASE(a_pool_is_freed_while_clones_and_chains_refer_to_it)
{
	const struct pair pair = start_pair(RTE_ETH_TX_OFFLOAD_MULTI_SEGS);

	forward(&pair, as_a_clone);
	forward(&pair, behind_a_header);
	close_a_and_free_its_pool(&pair);
	circulate(&pair.b, pair.b.config.pool, 3 * DESCS);
	fixture_finish(&pair.b);
}

CASE(a_port_is_removed_and_probed_100_times)
{
	struct rte_mempool *pool = new_pool(512);
	const struct leak_counts baseline = leak_baseline();

	for (int round = 0; round < 100; round++) {
		struct fixture fixture = fixture_start(pool);

		CHECK_EQ(fixture.port, 0);
		circulate(&fixture, pool, 3);
		fixture_finish(&fixture);
	}
	CHECK_EQ(leak_since(&baseline).heap_bytes, 0);
}

CASE(queues_on_any_socket)
{
	struct fixture fixture = fixture_probe(0, "", new_pool(512));

	CHECK_EQ(port_configure(fixture.port, &fixture.config), 0);
	CHECK_EQ(rte_eth_rx_queue_setup(fixture.port, 0, DESCS, SOCKET_ID_ANY, NULL,
					fixture.config.pool),
		 0);
	CHECK_EQ(rte_eth_tx_queue_setup(fixture.port, 0, DESCS, SOCKET_ID_ANY, NULL), 0);
	CHECK_EQ(port_start(fixture.port), 0);
	circulate(&fixture, fixture.config.pool, 3 * DESCS);
	fixture_finish(&fixture);
}
