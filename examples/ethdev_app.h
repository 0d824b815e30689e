/* SPDX-License-Identifier: BSD-3-Clause */

/* What the ethdev examples have in common. A failure ends the program with a message. */

#ifndef ETHDEV_APP_H
#define ETHDEV_APP_H

#include <stdbool.h>

#include <rte_ethdev.h>

#define BURST 32

/* Starts EAL, and every port with one queue each way. share_group 0 gives each its own Rx ring. */
void app_start(int argc, char **argv, uint16_t share_group, uint64_t tx_offloads, bool promiscuous);
/* False after SIGINT or SIGTERM. */
bool app_running(void);
/* Frees what the queue does not take. */
void app_send(uint16_t port, struct rte_mbuf **mbufs, uint16_t n);
/* Prints each port's counts, and closes it. Returns the exit status. */
int app_finish(void);

#endif
