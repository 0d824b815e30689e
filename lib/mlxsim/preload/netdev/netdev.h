/* SPDX-License-Identifier: BSD-3-Clause */

/* The kernel interfaces that stand for the ports. An end is an index into the table of ports. */

#ifndef MLXSIM_PRELOAD_NETDEV_NETDEV_H
#define MLXSIM_PRELOAD_NETDEV_NETDEV_H

#include <net/if.h>

#include "device/core/front_end.h"
#include "setup/config.h"

/* An ioctl on the end's simN or peerN. These three need the model's lock. */
bool netdev_ask(unsigned int end, const char *prefix, unsigned long question,
		struct ifreq *request);
/* Returns 0 for an interface that has gone. */
unsigned int netdev_flags(unsigned int end, const char *prefix);
/* Closes the socket that netdev_ask() uses. */
void netdev_close(void);

/* Returns the end whose simN has this name, or -1. */
int netdev_find(const char *name);
/* Returns -EINVAL if a SIOCSIFMTU asks for more than the adapter's largest MTU, or else 0. */
int netdev_check_mtu(const struct ifreq *request);
/* Whether these bytes, just received from the socket, are rtnetlink's report of some links. */
bool netdev_is_link_report(int fd, const void *data, size_t length);
/* Gives each simN in such a report its adapter's largest MTU, in place of a veth's. */
void netdev_mend_link_report(void *data, int length);
/* Takes IFF_RUNNING away from simN, or gives it back. These two return 0 or a negative errno. */
int netdev_set_plugged(unsigned int end, bool plugged);
int netdev_remove(unsigned int end);

/* The read_port() and read_address() of struct front_end. Both need the model's lock. */
struct port_state netdev_read_port(unsigned int end);
bool netdev_read_address(unsigned int end, uint8_t *mac);

#endif
