/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * mlxring-bench starts mlxring-bench-worker twice for each case: once to read the TSC, and once
 * under callgrind. The worker drives both drivers in one process, each on an adapter of its own.
 */

#ifndef BENCH_H
#define BENCH_H

#include <stdbool.h>
#include <stdint.h>

/* Also the number of the side's adapter. */
enum side {
	SIDE_STOCK,
	SIDE_OURS,
	SIDES,
};

enum direction {
	RX,
	TX,
	DIRECTIONS,
};

#define MAX_BURST 64

struct bench_case {
	const char *name;
	const char *summary;
	const char *nic; /* for mlxsim --nic */
	const char *compress; /* for mlxsim --compress */
	const char *devargs; /* for both drivers; may be NULL */
	const char *our_devargs; /* for net_mlxring alone; may be NULL */
	unsigned int length; /* of a frame, without FCS */
	unsigned int burst; /* frames that each poll finds */
	bool fast_free;
	bool shared; /* the Rx queue is the one member of a share group */
	bool stock_private; /* the stock driver cannot share, and keeps a private queue */
	bool no_rss; /* neither driver is asked for the hash */
	double target; /* our instructions over the stock driver's, at most */
};

extern const struct bench_case bench_cases[];
extern const unsigned int bench_case_count;

/* NULL if there is none of that name. */
const struct bench_case *bench_case_find(const char *name);

/* Pairs of timed blocks, one block for each side. */
#define MAX_PAIRS 1001

/* What the device did for one packet. */
struct device_work {
	double dma_reads;
	double dma_read_bytes;
	double dma_write_bytes;
	double doorbells;
	double compressed;
};

/* The worker writes one of these to a file: a timing or a count, as its mode says. */
struct timing {
	char drivers[SIDES][32];
	double ticks[MAX_PAIRS][SIDES][DIRECTIONS]; /* per packet */
	struct device_work device[SIDES];
	uint64_t packets[SIDES];
};

/* Callgrind's dumps, numbered from 1, come in the order of this array. */
struct count {
	uint64_t packets[SIDES][DIRECTIONS];
};

struct result {
	const struct bench_case *bench_case;
	unsigned int pairs;
	struct timing timing;
	double instructions[SIDES][DIRECTIONS]; /* per packet */
};

/* Returns 0, or -1 after saying why. */
int run_case(const struct bench_case *bench_case, unsigned int pairs, struct result *result);

/* Sorts the values. The median is quartile 2. */
double quartile(double *values, unsigned int count, unsigned int which);

void print_table(const struct result *results, unsigned int count);
void print_json(const struct result *results, unsigned int count);

#endif
