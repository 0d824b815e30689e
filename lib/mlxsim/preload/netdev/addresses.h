/* SPDX-License-Identifier: BSD-3-Clause */

/* The addresses on simN, for which Linux's Ethernet driver would have rules of its own. */

#ifndef MLXSIM_PRELOAD_NETDEV_ADDRESSES_H
#define MLXSIM_PRELOAD_NETDEV_ADDRESSES_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Whether an address is the netdev's own, a further unicast address of it, or a multicast group
 * that it has joined. An end is an index into the table of ports. It needs the model's lock.
 */
bool netdev_has_address(unsigned int end, const uint8_t *mac);

#endif
