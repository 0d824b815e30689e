/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A case, as its worker sees it. mlxring-bench starts the worker twice: once to read the TSC, and
 * once under callgrind. The worker drives both drivers, each on an adapter of its own.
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
#define MAX_POOLS 2
#define MAX_RX_QUEUES 64 /* of a case that forwards */

/* mlxring_bench/cases.py has the cases, and describes these members. */
struct bench_case {
	const char *devargs[SIDES];
	unsigned int length;
	unsigned int mtu;
	unsigned int burst;
	unsigned int queues;
	unsigned int pools;
	unsigned int descriptors;
	unsigned int places;
	unsigned int timed;
	unsigned int split;
	bool gpu;
	bool external;
	bool idle;
	bool ragged;
	bool imix;
	bool random_bursts;
	bool rx_only;
	bool tx_only;
	bool macswap;
	bool pipeline;
	bool fast_free;
	bool scatter;
	bool rx_checksums;
	bool timestamps;
	bool checksums;
	bool vlan;
	bool tso;
	bool lro;
	bool shared;
	bool stock_private;
	bool no_rss;
	bool marks;
	bool mixed_types;
	bool enhanced;
};

/* Such a case also sends with TSO. */
static inline bool
bench_case_is_tcp(const struct bench_case *bench_case)
{
	return bench_case->tso || bench_case->lro;
}

/* Takes a JSON object that has every member. Ends the process if the text is anything else. */
struct bench_case bench_case_parse(const char *text);

#endif
