/* SPDX-License-Identifier: BSD-3-Clause */

/* The forms in which a run's results are shown. */

#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include <stdio.h>

#include "footprint.h"

#define CAVEAT "CPU cost on a device model. It is not an adapter's packet rate."

struct report {
	struct result *results;
	unsigned int count;
	struct footprint footprint; /* empty if it was not asked for */
	unsigned int pairs;
	double load; /* the machine's, before the run */
};

void print_table(const struct report *report);
void print_json(const struct report *report);
void draw_chart(FILE *out, const struct report *report);

#endif
