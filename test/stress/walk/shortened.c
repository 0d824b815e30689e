/* SPDX-License-Identifier: BSD-3-Clause */

/* Faults that the walk has found, each cut down to a few calls. The argument is devargs. */

#include <stdio.h>
#include <sys/mman.h>

#include <rte_dev.h>

#include "support/cases.h"
#include "support/frame.h"
#include "support/model.h"
#include "support/port.h"

#define FRAMES 5

static struct rte_mempool *pool;

static struct frame
frame_for(uint16_t port)
{
	struct frame frame = {.length = RTE_ETHER_MIN_LEN, .kind = FRAME_IPV4_UDP};

	CHECK_EQ(rte_eth_macaddr_get(port, &frame.dst), 0);
	return frame;
}

static uint16_t
open_port(unsigned int number, uint16_t group)
{
	struct port_config config = {
		.queues = 1, .rx_descriptors = 64, .tx_descriptors = 64, .share_group = group};
	char device[128];
	uint16_t port;

	if (pool == NULL)
		pool = rte_pktmbuf_pool_create("pool", 512, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, 0);
	config.pool = pool;
	snprintf(device, sizeof(device), "net_mlxring%u,mac=02:00:00:00:01:%02x,%s", number, number,
		 case_argument);
	CHECK_EQ(port_probe(device, &port), 0);
	CHECK_EQ(port_configure(port, &config), 0);
	CHECK_EQ(port_start(port), 0);
	return port;
}

static void
close_port(uint16_t port)
{
	CHECK_EQ(port_stop(port), 0);
	CHECK_EQ(port_remove(port), 0);
}

static void
inject(uint16_t port)
{
	const struct frame frame = frame_for(port);
	uint8_t bytes[RTE_ETHER_MIN_LEN];

	frame_build(&frame, bytes);
	for (int i = 0; i < FRAMES; i++)
		CHECK_EQ(model_get()->inject(0, bytes, sizeof(bytes)), 0);
	model_step();
}

static unsigned int
receive(uint16_t port)
{
	struct rte_mbuf *mbufs[4 * FRAMES];
	const unsigned int count = rte_eth_rx_burst(port, 0, mbufs, RTE_DIM(mbufs));

	rte_pktmbuf_free_bulk(mbufs, count);
	return count;
}

static void
fail_command(const char *class, int at)
{
	char spec[64];

	snprintf(spec, sizeof(spec), "command,only=%s,errno=ETIMEDOUT,at=%d", class, at);
	CHECK_EQ(model_get()->fault(spec), 0);
}

CASE(a_new_port_does_not_inherit_the_drops_of_a_closed_member)
{
	const uint16_t stayer = open_port(0, 1), leaver = open_port(1, 1);
	uint64_t id, dropped;

	inject(leaver);
	close_port(leaver);
	CHECK_EQ(open_port(1, 1), leaver);
	CHECK_EQ(receive(stayer), 0);
	CHECK_EQ(rte_eth_xstats_get_id_by_name(leaver, "rx_stop_dropped_packets", &id), 0);
	CHECK_EQ(rte_eth_xstats_get_by_id(leaver, &id, &dropped, 1), 1);
	CHECK_EQ(dropped, 0);
	close_port(leaver);
	close_port(stayer);
}

CASE(a_member_starts_after_a_start_that_failed_halfway)
{
	const uint16_t port = open_port(0, 1);

	for (int at = 1; at <= 2; at++) {
		CHECK_EQ(rte_eth_dev_rx_queue_stop(port, 0), 0);
		fail_command("modify", at);
		rte_eth_dev_rx_queue_start(port, 0);
		model_get()->clear_faults();
		CHECK_EQ(rte_eth_dev_rx_queue_start(port, 0), 0);
		inject(port);
		CHECK_EQ(receive(port), FRAMES);
	}
	close_port(port);
}

CASE(a_member_stops_or_goes_on_receiving_if_a_command_fails)
{
	const uint16_t port = open_port(0, 1);

	for (int at = 1; at <= 2; at++) {
		int ret;

		fail_command("modify", at);
		ret = rte_eth_dev_rx_queue_stop(port, 0);
		model_get()->clear_faults();
		if (ret == 0)
			CHECK_EQ(rte_eth_dev_rx_queue_start(port, 0), 0);
		inject(port);
		CHECK_EQ(receive(port), FRAMES);
	}
	close_port(port);
}

CASE(a_refused_query_does_not_count_sent_packets_as_lost)
{
	const uint16_t port = open_port(0, 1);
	const struct frame frame = frame_for(port);
	struct rte_eth_stats stats;

	for (int at = 1; at <= 4; at++) {
		struct rte_mbuf *mbuf = frame_to_mbuf(&frame, pool);

		CHECK_EQ(rte_eth_tx_burst(port, 0, &mbuf, 1), 1);
		model_step();
		CHECK_EQ(model_get()->fault("tx-queue-error"), 0);
		model_step();
		fail_command("query", at);
		CHECK_EQ(rte_eth_dev_tx_queue_stop(port, 0), 0);
		model_get()->clear_faults();
		CHECK_EQ(rte_eth_stats_get(port, &stats), 0);
		CHECK_EQ(stats.opackets, at);
		CHECK_EQ(stats.oerrors, 0);
		CHECK_EQ(rte_eth_dev_tx_queue_start(port, 0), 0);
	}
	close_port(port);
}

CASE(memory_that_is_mapped_again_keeps_its_key_when_its_receiver_stops)
{
	const size_t size = (size_t)512 * RTE_MBUF_DEFAULT_BUF_SIZE;
	void *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const struct rte_pktmbuf_extmem memory = {area, RTE_BAD_IOVA, size,
						  RTE_MBUF_DEFAULT_BUF_SIZE};
	const uint16_t sender = open_port(0, 0);
	const struct frame frame = frame_for(sender);
	struct rte_eth_dev_info info;
	struct rte_mbuf *mbuf;
	uint16_t receiver;

	CHECK_EQ(rte_extmem_register(area, size, NULL, 0, RTE_PGSIZE_4K), 0);
	pool = rte_pktmbuf_pool_create_extbuf("mapped", 512, 0, 0, memory.elt_size, 0, &memory, 1);
	receiver = open_port(1, 0);
	CHECK_EQ(rte_eth_dev_info_get(sender, &info), 0);
	CHECK_EQ(rte_dev_dma_map(info.device, area, (uintptr_t)area, size), 0);
	CHECK_EQ(rte_dev_dma_unmap(info.device, area, (uintptr_t)area, size), 0);
	CHECK_EQ(rte_dev_dma_map(info.device, area, (uintptr_t)area, size), 0);
	/* The stall keeps the packet in its queue during the stop. */
	CHECK_EQ(model_get()->fault("stall"), 0);
	model_step();
	mbuf = frame_to_mbuf(&frame, pool);
	CHECK_EQ(rte_eth_tx_burst(sender, 0, &mbuf, 1), 1);
	close_port(receiver);
	model_get()->clear_faults();
	model_step();
	CHECK_EQ(receive(sender), 1);
	close_port(sender);
}
