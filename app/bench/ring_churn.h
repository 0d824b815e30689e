/* SPDX-License-Identifier: BSD-3-Clause */

/* mlxring-bench --alloc: the time to replace a ring, among few and among many live ones. */

#ifndef BENCH_RING_CHURN_H
#define BENCH_RING_CHURN_H

#include <stdbool.h>
#include <stdio.h>

#define CHURN_PAIRS 51

enum population {
	FEW,
	MANY,
	POPULATIONS,
};

static inline unsigned int
population_rings(enum population population)
{
	return population == FEW ? 1000 : 10000;
}

/* What the worker writes. */
struct churn {
	double nanoseconds[CHURN_PAIRS][POPULATIONS]; /* for one destroy and one create */
	unsigned long segments[POPULATIONS];
};

/* Returns 0, or -1 after saying why. */
int run_churn(FILE *out, bool json);

#endif
