/* SPDX-License-Identifier: BSD-3-Clause */

/* Traffic that goes on while other commands run. */

#include <pthread.h>
#include <sched.h>

#include "puppet.h"

#define BURST 16

static struct {
	pthread_t thread;
	_Atomic bool running;
	_Atomic uint64_t received;
	struct rte_mempool *pool;
	uint16_t sender, polled, length;
	uint8_t frame[RTE_ETHER_MAX_LEN];
} flood;

static void *
run_flood(void *arg __rte_unused)
{
	struct rte_mbuf *mbufs[BURST];
	uint16_t n;

	while (flood.running) {
		RTE_VERIFY(rte_pktmbuf_alloc_bulk(flood.pool, mbufs, BURST) == 0);
		for (unsigned int i = 0; i < BURST; i++)
			memcpy(rte_pktmbuf_append(mbufs[i], flood.length), flood.frame,
			       flood.length);
		n = rte_eth_tx_burst(flood.sender, 0, mbufs, BURST);
		rte_pktmbuf_free_bulk(&mbufs[n], BURST - n);
		n = rte_eth_rx_burst(flood.polled, 0, mbufs, BURST);
		rte_pktmbuf_free_bulk(mbufs, n);
		flood.received += n;
		if (n == 0)
			sched_yield();
	}
	return NULL;
}

/* A thread sends "frame" from the port, and empties port "polled". Leave both queues 0 to it. */
COMMAND(flood)
{
	flood.length =
		from_hex(json_object_get(request, "frame"), flood.frame, sizeof(flood.frame));
	flood.pool = get_pool(request);
	flood.sender = port;
	flood.polled = get_number(request, "polled", 0);
	flood.running = true;
	return json_integer(-pthread_create(&flood.thread, NULL, run_flood, NULL));
}

CALL(flooded, flood.received)

COMMAND(end_flood)
{
	flood.running = false;
	return json_integer(-pthread_join(flood.thread, NULL));
}
