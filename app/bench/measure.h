/* SPDX-License-Identifier: BSD-3-Clause */

/* How the workers of the cases count and time bursts, and the result that they print. */

#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <jansson.h>
#include <rte_cycles.h>

#include "lane.h"

typedef unsigned int step_function(void);

/* Moves a block of packets, and gives the ticks that each took. */
typedef void block_function(struct lane *lane, step_function *step, double per_packet[DIRECTIONS]);

/* Callgrind collects inside these two, and nowhere else. */
uint16_t counted_rx_burst(uint16_t port, uint16_t queue, struct rte_mbuf **mbufs, uint16_t count);
uint16_t counted_tx_burst(uint16_t port, uint16_t queue, struct rte_mbuf **mbufs, uint16_t count);

/* The fences keep the model's stores out of an interval, and the driver's inside it. */
static inline int64_t
fenced_tsc(void)
{
	int64_t now;

	rte_mb();
	now = rte_rdtsc();
	rte_rmb();
	return now;
}

/* An empty interval after each call measures what reading the clock adds to it. */
static inline int64_t
ticks_since(int64_t start)
{
	const int64_t end = fenced_tsc();

	return end - start - (fenced_tsc() - end);
}

/* Ends the process unless Tx took the whole burst. */
void check_sent(const struct lane *lane, uint16_t sent, uint16_t offered);

/* The functions below add to this object, and mlxring_bench/costs.py reads it. */
json_t *empty_result(void);

/* Sets one figure of a side, and takes the value over. */
void describe(json_t *result, const struct lane *lane, const char *key, json_t *value);

/* Adds the driver's names, and the device's work for each packet since the counters were read. */
void describe_lane(json_t *result, const struct lane *lane, const struct mlxsim_counters *before,
		   double packets);

/* Adds the number of packets of the whole run, and the offload flags that Rx gave them. */
void describe_traffic(json_t *result, const struct lane *lane, uint64_t rx_flags);

/* Makes callgrind write what it has counted to its next file, and adds what that file is about. */
void dump_count(json_t *result, enum side side, enum direction direction, uint64_t packets);

/* Adds a series of pairs. A pair is one block for each side. */
void time_pairs(json_t *result, const char *name, struct lane *lanes, unsigned int pairs,
		block_function *time_block, step_function *step);

#endif
