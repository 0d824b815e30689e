/* SPDX-License-Identifier: BSD-3-Clause */

/* Starts several net_mlxring ports on one adapter, and counts the mbufs that leave their pool. */

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include <rte_dev.h>
#include <rte_eal.h>
#include <rte_ethdev.h>

#include <mlxsim.h>

#include "worker.h"

#define CENSUS_PORTS 8
#define CENSUS_DESCRIPTORS 1024
#define TX_DESCRIPTORS 64
#define BURST 32

/* Twice round every private ring. */
#define ROUNDS (2 * CENSUS_DESCRIPTORS / BURST)

/* Twice what the rings can hold, so that the pool's size does not limit the count. */
#define POOL_SIZE (2 * CENSUS_PORTS * CENSUS_DESCRIPTORS - 1)

static void
require(uint16_t port, const char *action, int ret)
{
	if (ret < 0)
		errx(EXIT_FAILURE, "port %u: cannot %s: %s", port, action, rte_strerror(-ret));
}

/* Ports are numbered in the order of their probes. */
static void
start_port(uint16_t port, const char *kind, struct rte_mempool *pool)
{
	const bool shared = strcmp(kind, "private") != 0;
	const struct rte_eth_conf conf = {0};
	const int socket = rte_socket_id();
	struct rte_eth_dev_info info;
	char device[128];

	snprintf(device, sizeof(device), "net_mlxring%u,mac=02:00:00:ff:5e:%02x%s%s", port, port,
		 shared ? ",srq=" : "", shared ? kind : "");
	require(port, "probe", rte_dev_probe(device));
	require(port, "read its defaults", rte_eth_dev_info_get(port, &info));
	info.default_rxconf.share_group = shared ? 1 : 0;
	require(port, "configure", rte_eth_dev_configure(port, 1, 1, &conf));
	require(port, "set up Rx",
		rte_eth_rx_queue_setup(port, 0, CENSUS_DESCRIPTORS, socket, &info.default_rxconf,
				       pool));
	require(port, "set up Tx", rte_eth_tx_queue_setup(port, 0, TX_DESCRIPTORS, socket, NULL));
	require(port, "start", rte_eth_dev_start(port));
}

/* The frames come from the cable, so no Tx ring holds an mbuf. */
static void
receive_burst(const struct mlxsim_control *model, uint16_t port)
{
	uint8_t frame[RTE_ETHER_MIN_LEN] = {0};
	struct rte_mbuf *mbufs[BURST];
	struct rte_ether_addr mac;

	require(port, "read its address", rte_eth_macaddr_get(port, &mac));
	memcpy(frame, &mac, sizeof(mac));
	for (unsigned int i = 0; i < BURST; i++)
		require(port, "be sent a frame", model->inject(0, frame, sizeof(frame)));
	model->step();
	if (rte_eth_rx_burst(port, 0, mbufs, BURST) != BURST)
		errx(EXIT_FAILURE, "port %u lost frames", port);
	for (unsigned int i = 0; i < BURST; i++)
		if (mbufs[i]->port != port)
			errx(EXIT_FAILURE, "a frame for port %u names port %u", port,
			     mbufs[i]->port);
	rte_pktmbuf_free_bulk(mbufs, BURST);
	/* A driver may refill as late as the next poll. */
	if (rte_eth_rx_burst(port, 0, mbufs, BURST) != 0)
		errx(EXIT_FAILURE, "port %u received more frames than it was sent", port);
}

static json_t *
take_census(const struct mlxsim_control *model, const char *kind)
{
	struct rte_mempool *pool = rte_pktmbuf_pool_create(
		"census", POOL_SIZE, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, rte_socket_id());
	unsigned int started, after_traffic, closed, mbuf_bytes;

	if (pool == NULL)
		errx(EXIT_FAILURE, "cannot create a pool: %s", rte_strerror(rte_errno));
	mbuf_bytes = pool->header_size + pool->elt_size + pool->trailer_size;
	for (uint16_t port = 0; port < CENSUS_PORTS; port++)
		start_port(port, kind, pool);
	started = rte_mempool_in_use_count(pool);
	for (unsigned int burst = 0; burst < ROUNDS * CENSUS_PORTS; burst++)
		receive_burst(model, burst % CENSUS_PORTS);
	after_traffic = rte_mempool_in_use_count(pool);
	for (uint16_t port = 0; port < CENSUS_PORTS; port++) {
		require(port, "stop", rte_eth_dev_stop(port));
		require(port, "close", rte_eth_dev_close(port));
	}
	closed = rte_mempool_in_use_count(pool);
	rte_mempool_free(pool);
	return json_pack("{si si s{si si si si}}", "ports", CENSUS_PORTS, "descriptors",
			 CENSUS_DESCRIPTORS, "counts", "started", started, "after_traffic",
			 after_traffic, "closed", closed, "mbuf_bytes", mbuf_bytes);
}

/* The argument is private, cyclic or list. */
int
main(int argc, char **argv)
{
	char **arguments = worker_start(argc, argv, 1);

	return worker_finish(take_census(mlxsim_attach(), arguments[0]));
}
