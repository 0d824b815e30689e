/* SPDX-License-Identifier: BSD-3-Clause */

/* What many queues cost each driver: memory, room for unsent packets, and set-up. */

#ifndef BENCH_FOOTPRINT_H
#define BENCH_FOOTPRINT_H

#include <stdio.h>

#include "bench.h"

#define FOOTPRINT_PAIRS 64
#define FOOTPRINT_DESCRIPTORS 1024

enum stall_burst {
	STALL_BURST_32,
	STALL_BURST_1,
	STALL_BURSTS,
};

static inline unsigned int
stall_burst_size(enum stall_burst burst)
{
	return burst == STALL_BURST_32 ? 32 : 1;
}

/* mlxring-bench-footprint writes one for each side. */
struct holding {
	uint64_t probe_heap; /* bytes of EAL heap that probing took */
	uint64_t queue_heap; /* the same from configuring to starting, for all queues */
	unsigned int umems;
	unsigned int accepted[STALL_BURSTS]; /* packets, by a Tx queue of a stalled device */
};

/* The smallest port stands for the cost that does not depend on the queues. */
enum port_size {
	BASE_PORT,
	SMALL_PORT,
	LARGE_PORT,
	PORT_SIZES,
};

#define SETUP_DESCRIPTORS 256
#define MAX_SETUP_ROUNDS 15

/* Half of them are for Rx. The base is the least at which the drivers inline. */
static inline unsigned int
port_queues(enum port_size size)
{
	return size == BASE_PORT ? 16 : size == SMALL_PORT ? 64 : 640;
}

/* mlxring-bench-setup writes one for each side and size. */
struct setup {
	double microseconds[MAX_SETUP_ROUNDS]; /* of the thread's time, outside ioctl() */
	unsigned int ioctls;
};

#define MAX_MEASURES 32

/* One line of the report. A figure that was not measured, or a missing bound, is NAN. */
struct measure {
	const char *group;
	const char *key;
	const char *label;
	double sides[SIDES];
	int decimals;
	double at_least, at_most; /* for our figure */
};

struct footprint {
	struct measure measures[MAX_MEASURES];
	unsigned int count;
};

/* Times set-up in that many rounds, up to its limit. Returns 0, or -1 after saying why. */
int measure_footprint(struct footprint *footprint, unsigned int rounds);

bool measure_is_judged(const struct measure *measure);
bool measure_is_met(const struct measure *measure);

void print_footprint(FILE *out, const struct footprint *footprint);

#endif
