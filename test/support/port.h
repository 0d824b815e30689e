/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Brings ethdev ports up and down, whatever their driver. Each function returns 0 or a negative
 * errno, and says on stderr which call failed.
 */

#ifndef SUPPORT_PORT_H
#define SUPPORT_PORT_H

#include <stdint.h>

#include <rte_ethdev.h>

#define PORT_RSS_KEY_LEN 40
#define PORT_RSS_TYPES                                                                           \
	(RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_FRAG_IPV4 | RTE_ETH_RSS_NONFRAG_IPV4_OTHER |             \
	 RTE_ETH_RSS_NONFRAG_IPV4_UDP | RTE_ETH_RSS_NONFRAG_IPV4_TCP | RTE_ETH_RSS_IPV6 |        \
	 RTE_ETH_RSS_FRAG_IPV6 | RTE_ETH_RSS_NONFRAG_IPV6_OTHER | RTE_ETH_RSS_NONFRAG_IPV6_UDP | \
	 RTE_ETH_RSS_NONFRAG_IPV6_TCP)

/* No driver's default, so a driver that ignores the configured key gets every hash wrong. */
extern const uint8_t port_rss_key[PORT_RSS_KEY_LEN];

struct port_config {
	struct rte_mempool *pool;
	uint16_t queues; /* each way */
	uint16_t mtu; /* 0 for the default */
	uint16_t rx_descriptors;
	uint16_t tx_descriptors;
	uint64_t rx_offloads;
	uint64_t tx_offloads;
	uint64_t rss_types; /* hashed with port_rss_key; 0 turns RSS off */
	uint16_t share_group; /* Rx queue N is shared with the group's other queues N; 0 for none */
};

/* Probes a device, given as after -a or --vdev, and returns its first port in *port. */
int port_probe(const char *device, uint16_t *port);

/* Configures a stopped port and sets up its queues. */
int port_configure(uint16_t port, const struct port_config *config);

/* Starts the port and waits for its link. */
int port_start(uint16_t port);

int port_stop(uint16_t port);

/* The value of an extended statistic, which must exist. */
uint64_t port_xstat(uint16_t port, const char *name);

/* Closes a stopped port and removes its device, so that it can be probed again. */
int port_remove(uint16_t port);

#endif
