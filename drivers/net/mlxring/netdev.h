/* SPDX-License-Identifier: BSD-3-Clause */

/* The kernel keeps a network interface for each port, and owns link state, MTU and address. */

#ifndef MX_NETDEV_H
#define MX_NETDEV_H

#include <stdbool.h>

#include <rte_ethdev.h>

/* The interface is named by index, which survives a rename. Failures are logged. */
int mx_netdev_mac(unsigned int ifindex, struct rte_ether_addr *mac);
int mx_netdev_link(unsigned int ifindex, struct rte_eth_link *link);
int mx_netdev_mtu(unsigned int ifindex, uint16_t *mtu);

/* These need CAP_NET_ADMIN, unless nothing changes. */
int mx_netdev_set_mtu(unsigned int ifindex, uint16_t mtu);
int mx_netdev_set_up(unsigned int ifindex, bool up);

#endif
