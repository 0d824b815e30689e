/* SPDX-License-Identifier: BSD-3-Clause */

/* What the application does between Rx and Tx. Anything wrong ends the process. */

#ifndef BENCH_APPLICATION_H
#define BENCH_APPLICATION_H

#include "lane.h"

/* Swaps each frame's Ethernet addresses, as testpmd's macswap does. */
void application_swap(struct rte_mbuf **mbufs, uint16_t count);

/* Takes the frames of a turn, and leaves the packets to send in their place. Returns how many. */
uint16_t application_turn(struct lane *lane, struct rte_mbuf **mbufs, uint16_t count);

/* Sends the frames that the application has kept back. */
void application_finish(struct lane *lane);

#endif
