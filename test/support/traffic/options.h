/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef TRAFFIC_OPTIONS_H
#define TRAFFIC_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_PORTS 8
#define MAX_QUEUES 64
#define MAX_BURST 8192

/* As a burst size: a new one for each call. */
#define BURST_RANDOM 0

enum wire {
	WIRE_LOOP,
	WIRE_PAIR,
	WIRE_HALVES
};

struct options {
	const char *devices[MAX_PORTS];
	unsigned int ports;
	enum wire wire;
	bool real_cable;
	uint32_t count;
	uint32_t min_length;
	uint32_t max_length;
	uint32_t queues;
	uint32_t share; /* ports in each share group; 0 for private Rx queues */
	uint32_t rx_descriptors;
	uint32_t tx_descriptors;
	uint32_t rx_burst;
	uint32_t tx_burst;
	uint32_t segments;
	uint32_t restarts;
	uint32_t seed;
	bool fast_free;
	bool two_pools;
	bool rss;
};

/* Exits with status 2, after saying why, if the options are wrong. */
void options_parse(struct options *options, int argc, char **argv);

#endif
