/* SPDX-License-Identifier: BSD-3-Clause */

#include "check.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void
check_fail(const char *file, int line, const char *what, int64_t got, int64_t expected)
{
	fprintf(stderr, "%s:%d: %s is %" PRId64 ", not %" PRId64 "\n", file, line, what, got,
		expected);
	exit(EXIT_FAILURE);
}
