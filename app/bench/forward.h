/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The measured loop. In a round the device takes a step, and then each Tx queue has a turn: some
 * polls, the application's work and one Tx call. Anything wrong ends the process.
 */

#ifndef BENCH_FORWARD_H
#define BENCH_FORWARD_H

#include "measure.h"

/* What is measured. All zero measures nothing. Both cores of a pipeline write its cache line. */
struct meter {
	bool counted[DIRECTIONS]; /* by callgrind */
	bool timed;
	bool touches; /* the application swaps each frame's addresses, within the time of Rx */
	int64_t ticks[DIRECTIONS];
} __rte_cache_aligned;

/* Whether the case makes calls of that direction. */
bool forward_uses(const struct bench_case *bench_case, enum direction direction);

/* Whether the first frames keep coming back. */
static inline bool
forward_circulates(const struct bench_case *bench_case)
{
	return !bench_case->idle && !bench_case->tx_only;
}

/* Returns the number of packets that the turn counts for. */
unsigned int forward_turn(struct lane *lane, uint16_t queue, struct meter *meter);

/* Runs rounds until at least that many packets have moved, and returns how many did. */
unsigned int forward(struct lane *lane, step_function *step, unsigned int packets,
		     struct meter *meter);

#endif
