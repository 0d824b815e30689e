/* SPDX-License-Identifier: BSD-3-Clause */

/* How many mbufs a set of ports takes from its pool, with private and with shared Rx rings. */

#ifndef BENCH_MBUF_CENSUS_H
#define BENCH_MBUF_CENSUS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define CENSUS_PORTS 8
#define CENSUS_DESCRIPTORS 1024

/* What mlxring-bench-census writes. The first three are mbufs out of the pool. */
struct census {
	uint32_t started;
	uint32_t after_traffic;
	uint32_t closed;
	uint32_t mbuf_bytes; /* of the pool's memory, for each */
};

/* Measures each kind of ring and prints the result. Returns 0, or -1 after saying why. */
int run_census(FILE *out, bool json);

#endif
