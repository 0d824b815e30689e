/* SPDX-License-Identifier: BSD-3-Clause */

#include "util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

uint64_t
now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

void *
must_realloc(void *old, size_t size)
{
	void *memory = realloc(old, size);

	if (memory == NULL) {
		dprintf(STDERR_FILENO, "mlxsim: out of memory\n");
		abort();
	}
	return memory;
}

void *
must_zalloc(size_t size)
{
	return memset(must_realloc(NULL, size), 0, size);
}
