/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Rewrites the generated parts of a Markdown page. A part lies between the lines
 * "<!-- mlxring-bench: NAME -->" and "<!-- mlxring-bench: end -->".
 */

#ifndef BENCH_PAGE_H
#define BENCH_PAGE_H

#include "report.h"

/* These return 0, or -1 after saying why. */

/* Finds what would stop page_update(), before minutes are spent on measuring. */
int page_check(const char *path);

/* Also redraws the chart, which has the page's name with .svg. Measures what the report lacks. */
int page_update(const char *path, struct report *report);

#endif
