/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Several ports of one adapter receive through one ring, and each frame goes back to its sender
 * from the port that received it. On a ConnectX-3, add srq=list to each port.
 *
 *	shared_rx --no-pci --vdev net_mlxring0,iface=eth2,mac=02:00:00:00:00:01 \
 *		--vdev net_mlxring1,iface=eth2,mac=02:00:00:00:00:02
 */

#include "ethdev_app.h"

#define SHARE_GROUP 1

static void
echo(struct rte_mbuf *mbuf)
{
	struct rte_ether_hdr *header = rte_pktmbuf_mtod(mbuf, struct rte_ether_hdr *);

	header->dst_addr = header->src_addr;
	rte_eth_macaddr_get(mbuf->port, &header->src_addr);
	app_send(mbuf->port, &mbuf, 1);
}

int
main(int argc, char **argv)
{
	struct rte_mbuf *mbufs[BURST];

	app_start(argc, argv, SHARE_GROUP, 0, false);
	while (app_running()) {
		/* Polling one member returns the packets of all. */
		const uint16_t n = rte_eth_rx_burst(0, 0, mbufs, BURST);

		for (uint16_t i = 0; i < n; i++)
			echo(mbufs[i]);
	}
	return app_finish();
}
