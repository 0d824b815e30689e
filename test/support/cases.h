/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * C test programs, one process per case: PROGRAM EAL-OPTION... -- CASE [ARGUMENT]. pytest finds the
 * cases by their CASE() lines.
 */

#ifndef SUPPORT_CASES_H
#define SUPPORT_CASES_H

#include <rte_common.h>

#include "check.h"

/* The optional word after the case's name, or "". */
extern const char *case_argument;

void case_register(const char *name, void (*function)(void));

#define CASE(name)                                 \
	static void case_##name(void);             \
	RTE_INIT(register_##name)                  \
	{                                          \
		case_register(#name, case_##name); \
	}                                          \
	static void case_##name(void)

#endif
