/* SPDX-License-Identifier: BSD-3-Clause */

/* One driver's port, on a looped cable, with one burst of frames going round. */

#ifndef BENCH_LANE_H
#define BENCH_LANE_H

#include <rte_ethdev.h>

#include <mlxsim.h>

#include "bench.h"

struct lane {
	const struct bench_case *bench_case;
	const struct mlxsim_control *model;
	enum side side;
	const char *driver;
	uint16_t port;
	uint16_t poll_size;
	struct rte_ether_addr mac;
	struct rte_mempool *pool;
	uint64_t forwarded;
};

/* These end the process, after saying why, if anything is wrong. */

/* Probes and starts the side's port, and sends the first burst. */
void lane_open(struct lane *lane, const struct bench_case *bench_case, enum side side);

/* Checks the frames and the model's account of them, and closes the port. */
void lane_close(struct lane *lane);

struct mlxsim_counters lane_counters(const struct lane *lane);

/* Accounts for one poll and the Tx call after it. */
void lane_account(struct lane *lane, uint16_t received, uint16_t sent);

#endif
