/* SPDX-License-Identifier: BSD-3-Clause */

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "ethdev_app.h"

#define DESCS 512
#define POOL_CACHE 128

static volatile sig_atomic_t interrupted;

static void
on_signal(int number __rte_unused)
{
	interrupted = 1;
}

static void
check(int ret, uint16_t port, const char *action)
{
	if (ret < 0)
		rte_exit(EXIT_FAILURE, "port %u: cannot %s: %s\n", port, action,
			 rte_strerror(-ret));
}

static void
start_port(uint16_t port, struct rte_mempool *pool, uint16_t share_group, uint64_t tx_offloads)
{
	const struct rte_eth_rxconf rx = {.share_group = share_group};
	const struct rte_eth_conf conf = {.txmode.offloads = tx_offloads};
	const unsigned int socket = rte_socket_id();

	check(rte_eth_dev_configure(port, 1, 1, &conf), port, "configure");
	check(rte_eth_rx_queue_setup(port, 0, DESCS, socket, &rx, pool), port, "set up Rx");
	check(rte_eth_tx_queue_setup(port, 0, DESCS, socket, NULL), port, "set up Tx");
	check(rte_eth_dev_start(port), port, "start");
}

void
app_start(int argc, char **argv, uint16_t share_group, uint64_t tx_offloads, bool promiscuous)
{
	struct rte_mempool *pool;
	unsigned int ports, rings;
	uint16_t port;

	signal(SIGINT, on_signal);
	signal(SIGTERM, on_signal);
	if (rte_eal_init(argc, argv) < 0)
		rte_exit(EXIT_FAILURE, "cannot start EAL: %s\n", rte_strerror(rte_errno));
	ports = rte_eth_dev_count_avail();
	if (ports == 0)
		rte_exit(EXIT_FAILURE, "no port; give --no-pci --vdev net_mlxring0,iface=NAME\n");
	/* Each port has a Tx ring. It also has an Rx ring, unless all share one. */
	rings = ports + (share_group != 0 ? 1 : ports);
	pool = rte_pktmbuf_pool_create("packets", rings * DESCS + 2 * POOL_CACHE + BURST,
				       POOL_CACHE, 0, RTE_MBUF_DEFAULT_BUF_SIZE, rte_socket_id());
	if (pool == NULL)
		rte_exit(EXIT_FAILURE, "cannot create mbufs: %s\n", rte_strerror(rte_errno));
	RTE_ETH_FOREACH_DEV(port) {
		start_port(port, pool, share_group, tx_offloads);
		if (promiscuous)
			check(rte_eth_promiscuous_enable(port), port, "accept every address");
	}
	printf("%u ports hold %u mbufs\n", ports, rte_mempool_in_use_count(pool));
}

bool
app_running(void)
{
	return !interrupted;
}

void
app_send(uint16_t port, struct rte_mbuf **mbufs, uint16_t n)
{
	const uint16_t sent = rte_eth_tx_burst(port, 0, mbufs, n);

	rte_pktmbuf_free_bulk(&mbufs[sent], n - sent);
}

int
app_finish(void)
{
	struct rte_eth_stats stats;
	uint16_t port;

	RTE_ETH_FOREACH_DEV(port) {
		check(rte_eth_dev_stop(port), port, "stop");
		check(rte_eth_stats_get(port, &stats), port, "read statistics");
		printf("port %u: received %" PRIu64 " packets, %" PRIu64 " bytes; sent %" PRIu64
		       " packets, %" PRIu64 " bytes\n",
		       port, stats.ipackets, stats.ibytes, stats.opackets, stats.obytes);
		check(rte_eth_dev_close(port), port, "close");
	}
	return rte_eal_cleanup() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
