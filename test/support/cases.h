/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * C test programs, one process per case: PROGRAM EAL-OPTION... -- CASE [ARGUMENT]. pytest finds the
 * cases by their CASE() lines.
 */

#ifndef SUPPORT_CASES_H
#define SUPPORT_CASES_H

#include <stdint.h>

#include <rte_common.h>

/* The optional word after the case's name, or "". */
extern const char *case_argument;

void case_register(const char *name, void (*function)(void));
__rte_noreturn void case_fail(const char *file, int line, const char *what, int64_t got,
			      int64_t expected);

#define CASE(name)                                 \
	static void case_##name(void);             \
	RTE_INIT(register_##name)                  \
	{                                          \
		case_register(#name, case_##name); \
	}                                          \
	static void case_##name(void)

#define CHECK_EQ(got, expected)                                                 \
	do {                                                                    \
		int64_t got_ = (int64_t)(got), expected_ = (int64_t)(expected); \
		if (got_ != expected_)                                          \
			case_fail(__FILE__, __LINE__, #got, got_, expected_);   \
	} while (0)

#define CHECK(condition) ((condition) ? (void)0 : case_fail(__FILE__, __LINE__, #condition, 0, 1))

#endif
