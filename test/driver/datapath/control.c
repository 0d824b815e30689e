/* SPDX-License-Identifier: BSD-3-Clause */

/* Filters, link, statistics and the life of a port. */

#include <errno.h>

#include <rte_dev.h>

#include "support/fixture.h"

static bool
accepts(const struct fixture *fixture, const char *address)
{
	struct frame frame = fixture_frame(fixture, 0, 64);
	struct rte_mbuf *mbufs[4];
	uint16_t n;

	if (address != NULL)
		CHECK_EQ(rte_ether_unformat_addr(address, &frame.dst), 0);
	inject(fixture, &frame);
	n = rte_eth_rx_burst(fixture->port, 0, mbufs, RTE_DIM(mbufs));
	CHECK(n <= 1);
	rte_pktmbuf_free_bulk(mbufs, n);
	return n == 1;
}

static void
check_filters(const struct fixture *fixture, bool multicast, bool foreign)
{
	CHECK(accepts(fixture, NULL));
	CHECK(accepts(fixture, "ff:ff:ff:ff:ff:ff"));
	CHECK_EQ(accepts(fixture, "33:33:ff:00:00:01"), multicast || !is_mlx4(fixture));
	CHECK_EQ(accepts(fixture, "01:00:5e:00:00:01"), multicast);
	CHECK_EQ(accepts(fixture, "02:00:00:00:00:99"), foreign);
}

CASE(filters_follow_the_modes)
{
	struct fixture fixture = fixture_probe(0, "", new_pool(512));

	fixture.config.rss_types = PORT_RSS_TYPES;
	fixture_run(&fixture);
	check_filters(&fixture, false, false);
	CHECK_EQ(rte_eth_promiscuous_enable(fixture.port), 0);
	check_filters(&fixture, true, true);
	CHECK_EQ(rte_eth_allmulticast_enable(fixture.port), 0);
	CHECK_EQ(rte_eth_promiscuous_disable(fixture.port), 0);
	check_filters(&fixture, true, false);
	CHECK_EQ(port_stop(fixture.port), 0);
	CHECK_EQ(port_start(fixture.port), 0);
	check_filters(&fixture, true, false);
	CHECK_EQ(rte_eth_allmulticast_disable(fixture.port), 0);
	check_filters(&fixture, false, false);
	CHECK_EQ(port_stop(fixture.port), 0);
	CHECK_EQ(rte_eth_promiscuous_enable(fixture.port), 0);
	CHECK_EQ(port_start(fixture.port), 0);
	check_filters(&fixture, true, true);
	fixture_finish(&fixture);
}

CASE(link_follows_the_netdev)
{
	struct fixture fixture = fixture_start(new_pool(512));
	struct rte_eth_link link;

	CHECK_EQ(rte_eth_dev_set_link_down(fixture.port), 0);
	CHECK_EQ(rte_eth_link_get_nowait(fixture.port, &link), 0);
	CHECK_EQ(link.link_status, RTE_ETH_LINK_DOWN);
	CHECK_EQ(rte_eth_dev_set_link_up(fixture.port), 0);
	CHECK_EQ(rte_eth_link_get(fixture.port, &link), 0);
	CHECK_EQ(link.link_status, RTE_ETH_LINK_UP);
	CHECK(link.link_speed == RTE_ETH_SPEED_NUM_40G ||
	      link.link_speed == RTE_ETH_SPEED_NUM_100G);
	circulate(&fixture, fixture.config.pool, 3);
	fixture_finish(&fixture);
}

CASE(statistics_count_misses_and_reset)
{
	struct fixture fixture = fixture_start(new_pool(512));
	struct frame frame = fixture_frame(&fixture, 0, 100);
	struct rte_eth_stats stats;

	for (int i = 0; i < DESCS + 5; i++)
		inject(&fixture, &frame);
	for (int i = 0; i < DESCS; i++)
		rte_pktmbuf_free(expect_frame(&fixture, &frame));
	stats = stats_of(&fixture);
	CHECK(stats.ipackets == DESCS && stats.ibytes == DESCS * 100);
	check_missed(&fixture, 5);
	CHECK_EQ(rte_eth_stats_reset(fixture.port), 0);
	circulate(&fixture, fixture.config.pool, 2);
	stats = stats_of(&fixture);
	CHECK(stats.ipackets == 2 && stats.ibytes == 129 && stats.imissed == 0);
	CHECK(stats.opackets == 2 && stats.obytes == 129);
	fixture_finish(&fixture);
}

CASE(a_failed_start_can_be_retried)
{
	struct rte_mempool *small = new_pool(2 * DESCS + 10), *large = new_pool(512);
	struct fixture fixture = fixture_probe(0, "", small);

	fixture.config.queues = 3;
	CHECK_EQ(port_configure(fixture.port, &fixture.config), 0);
	CHECK_EQ(rte_eth_dev_start(fixture.port), -ENOMEM);
	check_pool_whole(small);
	CHECK_EQ(leak_since(&fixture.baseline).memzones, 0);
	fixture.config.pool = large;
	fixture_run(&fixture);
	circulate(&fixture, large, 200);
	fixture_finish(&fixture);
}

CASE(the_mtu_must_fit_the_mbufs)
{
	struct fixture fixture = fixture_start(new_pool(512));
	const uint16_t most = RTE_MBUF_DEFAULT_DATAROOM - RTE_ETHER_HDR_LEN - RTE_VLAN_HLEN;
	struct frame frame = fixture_frame(&fixture, 0, RTE_MBUF_DEFAULT_DATAROOM);

	CHECK_EQ(rte_eth_dev_set_mtu(fixture.port, most + 1), -EINVAL);
	CHECK_EQ(rte_eth_dev_set_mtu(fixture.port, most), 0);
	round_trip(&fixture, &frame, frame_to_mbuf(&frame, fixture.config.pool));
	fixture_finish(&fixture);
}

CASE(every_ring_size_works)
{
	struct fixture fixture = fixture_probe(0, "", new_pool(34000));
	struct rte_eth_dev_info info;

	CHECK_EQ(rte_eth_dev_info_get(fixture.port, &info), 0);
	const uint16_t sizes[] = {0, 1, 63, 1000, UINT16_MAX};

	for (size_t i = 0; i < RTE_DIM(sizes); i++) {
		fixture.config.rx_descriptors = RTE_MIN(sizes[i], info.rx_desc_lim.nb_max);
		fixture.config.tx_descriptors = RTE_MIN(sizes[i], info.tx_desc_lim.nb_max);
		CHECK_EQ(port_stop(fixture.port), 0);
		fixture_run(&fixture);
		circulate(&fixture, fixture.config.pool, 200);
	}
	fixture_finish(&fixture);
}

CASE(a_port_may_only_send)
{
	struct fixture fixture = fixture_probe(0, "", new_pool(512));
	struct frame frame = fixture_frame(&fixture, 0, 64);
	struct rte_mbuf *mbuf = frame_to_mbuf(&frame, fixture.config.pool);
	const struct rte_eth_conf conf = {0};
	struct mlxsim_counters counters;

	CHECK_EQ(rte_eth_dev_configure(fixture.port, 0, 1, &conf), 0);
	CHECK_EQ(rte_eth_dev_start(fixture.port), -EINVAL);
	CHECK_EQ(rte_eth_tx_queue_setup(fixture.port, 0, DESCS, SOCKET_ID_ANY, NULL), 0);
	CHECK_EQ(port_start(fixture.port), 0);
	CHECK_EQ(rte_eth_promiscuous_enable(fixture.port), 0);
	CHECK_EQ(rte_eth_tx_burst(fixture.port, 0, &mbuf, 1), 1);
	model_step();
	CHECK_EQ(model_get()->counters(0, &counters), 0);
	CHECK_EQ(counters.tx_frames, 1);
	fixture_finish(&fixture);
}

CASE(a_running_port_can_be_removed_and_probed_again)
{
	struct rte_mempool *pool = new_pool(512);

	for (int round = 0; round < 5; round++) {
		struct fixture fixture = fixture_start(pool);
		struct rte_eth_dev_info info;

		circulate(&fixture, pool, 10);
		CHECK_EQ(rte_eth_dev_info_get(fixture.port, &info), 0);
		CHECK_EQ(rte_dev_remove(info.device), 0);
		CHECK_EQ(rte_eth_dev_count_avail(), 0);
		CHECK_EQ(leak_since(&fixture.baseline).device_objects, 0);
		CHECK_EQ(leak_since(&fixture.baseline).heap_bytes, 0);
		check_pool_whole(pool);
	}
}
