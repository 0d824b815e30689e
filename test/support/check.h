/* SPDX-License-Identifier: BSD-3-Clause */

/* Assertions that end the program with the place and the values. */

#ifndef SUPPORT_CHECK_H
#define SUPPORT_CHECK_H

#include <stdint.h>

#include <rte_common.h>

__rte_noreturn void check_fail(const char *file, int line, const char *what, int64_t got,
			       int64_t expected);

#define CHECK_EQ(got, expected)                                                 \
	do {                                                                    \
		int64_t got_ = (int64_t)(got), expected_ = (int64_t)(expected); \
		if (got_ != expected_)                                          \
			check_fail(__FILE__, __LINE__, #got, got_, expected_);  \
	} while (0)

#define CHECK(condition) ((condition) ? (void)0 : check_fail(__FILE__, __LINE__, #condition, 0, 1))

#endif
