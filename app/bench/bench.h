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

/* The core on which the model does the device's work. */
enum placement {
	SAME_CORE,
	OTHER_CORE,
	PLACEMENTS,
};

#define MAX_BURST 64
#define MAX_POOLS 2
#define MAX_RX_QUEUES 64 /* of a case that forwards */

/* A member that is 0 or NULL takes the default that is named beside it. */
struct bench_case {
	const char *name;
	const char *summary;
	const char *nic; /* for mlxsim --nic; cx5 */
	const char *compress; /* for mlxsim --compress; off */
	const char *eal_option;
	const char *devargs; /* for both drivers */
	const char *our_devargs; /* for net_mlxring alone */
	unsigned int length; /* of a frame, without FCS or tag; 64 */
	unsigned int burst; /* frames that each poll finds; 32 */
	unsigned int queues; /* for Tx; 1 */
	unsigned int pools; /* each has an Rx queue for every Tx queue; 1 */
	unsigned int descriptors; /* 256 */
	bool idle; /* polls find nothing, and are counted in place of packets */
	bool ragged; /* a poll may leave part of the burst to the next one */
	bool fast_free;
	bool scatter; /* a long frame takes several mbufs, not a large one */
	bool checksums;
	bool vlan; /* tags are stripped and inserted */
	bool tso; /* the frames are TCP, and leave joined in large sends */
	bool shared; /* the Rx queue is the one member of a share group */
	bool stock_private; /* the stock driver cannot share, and keeps a private queue */
	bool no_rss; /* neither driver is asked for the hash */
	bool headline; /* its ticks have targets below 1 */
	double target; /* our instructions over the stock driver's, at most; 1 */
};

extern const unsigned int bench_case_count;

struct bench_case bench_case_at(unsigned int index);
struct bench_case bench_case_with_defaults(struct bench_case bench_case);

/* The index of the case, or -1 if there is none of that name. */
int bench_case_find(const char *name);

/* Pairs of timed blocks, one block for each side. */
#define MAX_PAIRS 1001

/* What the device did for one packet. */
struct device_work {
	double dma_reads;
	double dma_read_bytes;
	double dma_write_bytes;
	double doorbells;
	double compressed;
	double inlined;
};

/* What one side was seen to be and to do. */
struct conduct {
	char driver[32];
	char burst_modes[DIRECTIONS][1024]; /* empty if the driver does not tell */
	uint64_t packets;
	uint64_t rx_flags;
	struct device_work device;
};

/* The worker writes one of these to a file: a timing or a count, as its mode says. */
struct timing {
	double ticks[PLACEMENTS][MAX_PAIRS][SIDES][DIRECTIONS]; /* per packet */
	unsigned int placements; /* 1 if the process may use only one core */
	uint64_t tsc_hz;
	struct conduct sides[SIDES];
};

/* Callgrind's dumps come in the order of this array. An entry of 0 has none. */
struct count {
	uint64_t packets[SIDES][DIRECTIONS];
};

struct result {
	struct bench_case bench_case;
	unsigned int pairs;
	struct timing timing;
	double instructions[SIDES][DIRECTIONS]; /* per packet */
};

/* These fill in a result whose case and pairs are set. They return 0, or -1 after saying why. */
int time_case(struct result *result);
int count_case(struct result *result);

/* Sorts the values. The median is quartile 2. */
double quartile(double *values, unsigned int count, unsigned int which);

#endif
