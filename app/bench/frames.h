/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The frames that go round a lane: one burst for each Rx queue. They stay the same for the whole
 * run, so damage on any lap is still there at the end. Anything wrong ends the process.
 */

#ifndef BENCH_FRAMES_H
#define BENCH_FRAMES_H

#include "lane.h"

/* What one Tx call takes: a burst from each pool's Rx queue. */
#define MAX_TURN (MAX_POOLS * MAX_BURST)

/* Builds the frames and sends them. */
void frames_launch(struct lane *lane);

/*
 * Makes frames ready for Tx: mixes the pools, joins large sends and asks for offloads. Returns the
 * number of packets to send.
 */
uint16_t frames_prepare(const struct lane *lane, struct rte_mbuf **mbufs, uint16_t count);

/* Takes the frames out, and checks them and the model's account. Returns their offload flags. */
uint64_t frames_collect(struct lane *lane);

#endif
