/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Broadcasts 1,000 frames from port 0, evenly spaced. The program only keeps the queue filled, and
 * the adapter holds each frame until its time. That takes a ConnectX-7 or later:
 *
 *	paced_stream --no-pci --vdev net_mlxring0,iface=eth2
 */

#define ALLOW_EXPERIMENTAL_API /* for rte_eth_read_clock() */

#include <stdlib.h>

#include <rte_cycles.h>
#include <rte_mbuf_dyn.h>

#include "ethdev_app.h"

#define FRAMES 1000
/* In ticks of the adapter's clock, which are nanoseconds if that is a real-time clock */
#define GAP 200000
#define HEAD_START 10000000

struct frame {
	struct rte_ether_hdr header;
	rte_be64_t time; /* so that a receiver can see how punctual the frame was */
	uint8_t padding[38];
} __attribute__((packed, aligned(2)));

static int time_offset;
static uint64_t time_flag;

static uint64_t
now(void)
{
	uint64_t ticks;

	if (rte_eth_read_clock(0, &ticks) < 0)
		rte_exit(EXIT_FAILURE, "cannot read the adapter's clock\n");
	return ticks;
}

static void
send_at(struct rte_mempool *pool, uint64_t time)
{
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(pool);
	struct frame *frame;

	if (mbuf == NULL)
		rte_exit(EXIT_FAILURE, "no mbuf is left\n");
	frame = (struct frame *)rte_pktmbuf_append(mbuf, sizeof(*frame));
	*frame = (struct frame){.header = {.dst_addr = {{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}},
					   .ether_type = RTE_BE16(0x88b5)},
				.time = rte_cpu_to_be_64(time)};
	rte_eth_macaddr_get(0, &frame->header.src_addr);

	mbuf->ol_flags |= time_flag;
	*RTE_MBUF_DYNFIELD(mbuf, time_offset, rte_mbuf_timestamp_t *) = time;
	/* A full queue has work for a long while, so the program can sleep. */
	while (rte_eth_tx_burst(0, 0, &mbuf, 1) == 0 && app_running())
		rte_delay_us_sleep(1000);
}

int
main(int argc, char **argv)
{
	struct rte_mempool *pool;
	uint64_t time;

	app_start(argc, argv, 0, RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP, false);
	pool = rte_mempool_lookup("packets");
	if (rte_mbuf_dyn_tx_timestamp_register(&time_offset, &time_flag) < 0)
		rte_exit(EXIT_FAILURE, "mbufs have no room for a time\n");
	time = now() + HEAD_START;
	for (int i = 0; i < FRAMES && app_running(); i++, time += GAP)
		send_at(pool, time);
	/* A stop would drop the frames that have long to wait. */
	while (now() < time && app_running())
		rte_delay_us_sleep(1000);
	return app_finish();
}
