/* SPDX-License-Identifier: BSD-3-Clause */

/* One driver's port, on a looped cable, set up as a case says. */

#ifndef BENCH_LANE_H
#define BENCH_LANE_H

#include <rte_ethdev.h>

#include <mlxsim.h>

#include "bench.h"

#define RSS_KEY_SIZE 40

extern const uint8_t lane_rss_key[RSS_KEY_SIZE];

/* How far a lane's frames have come. */
struct traffic {
	uint64_t sent; /* frames, as the cable sees them */
	uint64_t received;
	unsigned int seed;
	uint8_t order[MAX_BURST]; /* the numbers of a burst's frames */
	uint16_t kept; /* frames in the line */
	struct rte_mbuf *line[MAX_BURST]; /* what the application has received, but not sent on */
};

/* In a case with marks, a frame's mark is its source port modulo this. */
#define MARKS 4

struct lane {
	const struct bench_case *bench_case;
	const struct mlxsim_control *model;
	enum side side;
	const char *driver;
	struct rte_device *device;
	uint16_t port;
	uint16_t rx_queues;
	uint16_t poll_size;
	struct rte_ether_addr mac;
	struct rte_mempool *pools[MAX_POOLS]; /* Rx queues take them in turn */
	struct rte_mempool *gpu_pool; /* NULL unless the case has one */
	struct rte_pktmbuf_extmem gpu_memory;
	struct traffic traffic;
	bool replayed; /* the model takes no part at present */
};

/* These end the process, after saying why, if anything is wrong. */

/* Probes the side's adapter. */
void lane_open(struct lane *lane, const struct bench_case *bench_case, enum side side);

void lane_create_pools(struct lane *lane);

/* Configures the port, sets its queues up and starts it. */
void lane_start(const struct lane *lane);

/* Also removes the device and frees the pools. */
void lane_close(struct lane *lane);

struct mlxsim_counters lane_counters(const struct lane *lane);

/* The memory that the lane's adapter can reach, which must be EAL's. Lasts until the next call. */
const struct mlxsim_region *lane_regions(const struct lane *lane, unsigned int *count);

/* ret is 0 or a negative errno. */
void lane_require(const struct lane *lane, const char *action, int ret);

#endif
