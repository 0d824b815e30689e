/* SPDX-License-Identifier: BSD-3-Clause */

/* The text of each generated part of the page. */

#ifndef BENCH_PAGE_PARTS_H
#define BENCH_PAGE_PARTS_H

#include "report.h"

/* These measure what the report lacks. They return 0, or -1 after saying why. */
int write_costs(FILE *out, struct report *report);
int write_device(FILE *out, struct report *report);
int write_footprint(FILE *out, struct report *report);
int write_mbufs(FILE *out, struct report *report);
int write_alloc(FILE *out, struct report *report);
int write_machine(FILE *out, struct report *report);

#endif
