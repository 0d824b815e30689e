/* SPDX-License-Identifier: BSD-3-Clause */

/* What only rtnetlink can do with an interface. These return 0 or a negative errno, unlogged. */

#ifndef MX_BASE_NETLINK_H
#define MX_BASE_NETLINK_H

#include <stdint.h>

int mx_netlink_max_mtu(unsigned int ifindex, uint16_t *mtu);
/* Makes an interface for one VLAN of another interface, and leaves it down. */
int mx_netlink_add_vlan(unsigned int parent, uint16_t id, const char *name);
int mx_netlink_delete(const char *name);

#endif
