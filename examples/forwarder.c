/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Forwards frames unchanged between ports 0 and 1, 2 and 3, and so on, until it is interrupted.
 * A port without a partner sends them back. The driver is linked in, so it needs no -d:
 *
 *	forwarder --no-pci --vdev net_mlxring0,iface=eth2 --vdev net_mlxring1,iface=eth3
 */

#include "ethdev_app.h"

int
main(int argc, char **argv)
{
	struct rte_mbuf *mbufs[BURST];
	uint16_t ports;

	app_start(argc, argv, 0, 0, true);
	ports = rte_eth_dev_count_avail();
	while (app_running()) {
		for (uint16_t port = 0; port < ports; port++) {
			const uint16_t n = rte_eth_rx_burst(port, 0, mbufs, BURST);

			app_send((port ^ 1) < ports ? port ^ 1 : port, mbufs, n);
		}
	}
	return app_finish();
}
