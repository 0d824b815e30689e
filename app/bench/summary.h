/* SPDX-License-Identifier: BSD-3-Clause */

/* A case's figures, and how they stand against its targets. What was not measured is NAN. */

#ifndef BENCH_SUMMARY_H
#define BENCH_SUMMARY_H

#include "bench.h"

/* A third column, beside the two directions. */
#define TOTAL DIRECTIONS
#define COLUMNS (TOTAL + 1)

extern const char *const side_names[SIDES];

struct cost {
	double sides[SIDES][COLUMNS];
	double ratio[COLUMNS]; /* for ticks, the median of the pairs' ratios */
	double quartiles[2]; /* of the pairs' total ratio; ticks only */
	double target; /* for the total ratio */
	bool met;
};

struct summary {
	struct cost instructions;
	struct cost ticks[PLACEMENTS]; /* medians */
	const char *device_excess; /* what we need more of than the stock driver, or NULL */
	const char *difference; /* in what the sides were not alike, or NULL */
};

struct summary summarise(const struct result *result);

bool device_figure_exceeds(double ours, double stock);

static inline const char *
verdict(bool met)
{
	return met ? "met" : "NOT MET";
}

#endif
