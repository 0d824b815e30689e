/* SPDX-License-Identifier: BSD-3-Clause */

/* The kernel keeps a network interface for each port, and owns link state, MTU and address. */

#ifndef MX_NETDEV_H
#define MX_NETDEV_H

#include <linux/ethtool.h>
#include <stdbool.h>

#include <rte_ethdev.h>

#include "link_modes.h"

/* The interface is named by index, which survives a rename. Failures are logged. */
int mx_netdev_mac(unsigned int ifindex, struct rte_ether_addr *mac);
/* modes gets those that the port supports, if the kernel tells. */
int mx_netdev_link(unsigned int ifindex, struct rte_eth_link *link, struct mx_link_modes *modes);
int mx_netdev_mtu(unsigned int ifindex, uint16_t *mtu);
int mx_netdev_max_mtu(unsigned int ifindex, uint16_t *mtu);

/* action completes "cannot ..."; with NULL a failure is not logged. */
int mx_netdev_ethtool(unsigned int ifindex, void *command, const char *action);

/* A name of ETH_GSTRING_LEN characters has no terminator. */
typedef void mx_counter_fn(void *arg, const char *name, uint64_t value);

/* Visits the counters that ethtool -S shows, or none if they cannot be read. */
void mx_netdev_counters(unsigned int ifindex, mx_counter_fn *visit, void *arg);

/* These need CAP_NET_ADMIN, unless nothing changes. */
int mx_netdev_set_mtu(unsigned int ifindex, uint16_t mtu);
int mx_netdev_set_up(unsigned int ifindex, bool up);

#endif
