/* SPDX-License-Identifier: BSD-3-Clause */

#include "fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct rte_mempool *
new_pool(unsigned int size)
{
	static unsigned int serial;
	char name[RTE_MEMPOOL_NAMESIZE];
	struct rte_mempool *pool;

	snprintf(name, sizeof(name), "pool%u", serial++);
	pool = rte_pktmbuf_pool_create(name, size, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, 0);
	CHECK(pool != NULL);
	return pool;
}

struct fixture
fixture_probe(unsigned int nic, const char *devargs, struct rte_mempool *pool)
{
	struct fixture fixture = {
		.nic = nic,
		.config = {.pool = pool,
			   .queues = 1,
			   .rx_descriptors = DESCS,
			   .tx_descriptors = DESCS},
		.baseline = leak_baseline(),
	};
	static unsigned int serial;
	char device[256];

	CHECK(model_is_stepped());
	snprintf(device, sizeof(device), "net_mlxring%u,pci=0000:5e:00.%u%s%s%s%s", serial++, nic,
		 devargs[0] != '\0' ? "," : "", devargs, case_argument[0] != '\0' ? "," : "",
		 case_argument);
	CHECK_EQ(port_probe(device, &fixture.port), 0);
	CHECK_EQ(rte_eth_macaddr_get(fixture.port, &fixture.mac), 0);
	return fixture;
}

void
fixture_run(const struct fixture *fixture)
{
	const uint16_t room =
		rte_pktmbuf_data_room_size(fixture->config.pool) - RTE_PKTMBUF_HEADROOM;
	struct port_config config = fixture->config;

	/* The interface keeps its own MTU, so frames that are too long for the mbufs can arrive. */
	if (room == RTE_ETHER_MTU + RTE_ETHER_HDR_LEN)
		config.mtu = RTE_ETHER_MTU - RTE_VLAN_HLEN;
	CHECK_EQ(port_configure(fixture->port, &config), 0);
	CHECK_EQ(port_start(fixture->port), 0);
}

struct fixture
fixture_start(struct rte_mempool *pool)
{
	struct fixture fixture = fixture_probe(0, "", pool);

	fixture_run(&fixture);
	return fixture;
}

void
check_pool_whole(struct rte_mempool *pool)
{
	struct pool_audit audit = leak_audit_pool(pool);

	CHECK_EQ(audit.missing, 0);
	CHECK_EQ(audit.duplicated, 0);
	CHECK_EQ(audit.dirty, 0);
}

void
fixture_finish(const struct fixture *fixture)
{
	struct leak_counts left;

	CHECK_EQ(port_stop(fixture->port), 0);
	CHECK_EQ(port_remove(fixture->port), 0);
	left = leak_since(&fixture->baseline);
	CHECK_EQ(left.device_objects, 0);
	CHECK_EQ(left.file_descriptors, 0);
	CHECK_EQ(left.memzones, 0);
	check_pool_whole(fixture->config.pool);
}

struct frame
fixture_frame(const struct fixture *fixture, uint32_t seq, uint16_t length)
{
	return (struct frame){.dst = fixture->mac,
			      .length = length,
			      .kind = FRAME_IPV4_UDP,
			      .flow = seq,
			      .seq = seq};
}

void
inject(const struct fixture *fixture, const struct frame *frame)
{
	uint8_t bytes[FRAME_MAX_LEN];

	frame_build(frame, bytes);
	CHECK_EQ(model_get()->inject(fixture->nic, bytes, frame->length), 0);
	model_step();
}

struct rte_mbuf *
expect_frame(const struct fixture *fixture, const struct frame *frame)
{
	struct rte_mbuf *mbuf;

	CHECK_EQ(rte_eth_rx_burst(fixture->port, 0, &mbuf, 1), 1);
	CHECK_EQ(mbuf->pkt_len, frame->length);
	CHECK_EQ(mbuf->port, fixture->port);
	CHECK_EQ(frame_compare(frame, mbuf), -1);
	return mbuf;
}

void
expect_nothing(const struct fixture *fixture)
{
	struct rte_mbuf *mbufs[DESCS];

	CHECK_EQ(rte_eth_rx_burst(fixture->port, 0, mbufs, DESCS), 0);
}

void
round_trip(const struct fixture *fixture, const struct frame *frame, struct rte_mbuf *mbuf)
{
	CHECK(mbuf != NULL);
	CHECK_EQ(rte_eth_tx_burst(fixture->port, 0, &mbuf, 1), 1);
	model_step();
	rte_pktmbuf_free(expect_frame(fixture, frame));
}

void
circulate(const struct fixture *fixture, struct rte_mempool *pool, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		struct frame frame = fixture_frame(fixture, i, 64 + i % 1400);

		round_trip(fixture, &frame, frame_to_mbuf(&frame, pool));
	}
}

void
flush_tx(const struct fixture *fixture)
{
	circulate(fixture, fixture->config.pool, DESCS);
}

bool
is_mlx4(const struct fixture *fixture)
{
	struct rte_eth_dev_info info;

	CHECK_EQ(rte_eth_dev_info_get(fixture->port, &info), 0);
	return strncmp(info.switch_info.name, "mlx4", 4) == 0;
}

void
check_missed(const struct fixture *fixture, uint64_t frames)
{
	struct mlxsim_counters counters;

	CHECK_EQ(model_get()->counters(fixture->nic, &counters), 0);
	CHECK_EQ(counters.rx_no_buffer, frames);
	/* Verbs offers no such counter on mlx4. */
	CHECK_EQ(stats_of(fixture).imissed, is_mlx4(fixture) ? 0 : frames);
}

uint8_t *
rx_cq(const struct fixture *fixture, size_t *entry_size)
{
	unsigned int count;
	struct mlxsim_region *regions = model_regions(&count), newest = {0};

	/* The model lists the newest first, and a port creates its Rx queues last. */
	for (unsigned int i = 0; i < count && newest.addr == NULL; i++)
		if (regions[i].kind == MLXSIM_CQ)
			newest = regions[i];
	free(regions);
	CHECK(newest.addr != NULL);
	*entry_size = newest.length / fixture->config.rx_descriptors;
	return newest.addr;
}

struct rte_eth_stats
stats_of(const struct fixture *fixture)
{
	struct rte_eth_stats stats;

	CHECK_EQ(rte_eth_stats_get(fixture->port, &stats), 0);
	return stats;
}

unsigned int
count_regions(enum mlxsim_region_kind kind)
{
	unsigned int count, matching = 0;
	struct mlxsim_region *regions = model_regions(&count);

	for (unsigned int i = 0; i < count; i++)
		matching += regions[i].kind == kind;
	free(regions);
	return matching;
}
