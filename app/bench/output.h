/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef BENCH_OUTPUT_H
#define BENCH_OUTPUT_H

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

/* How a worker hands its result to read_output(). */
static inline void
write_output(const char *path, const void *data, size_t size)
{
	FILE *file = fopen(path, "wb");

	if (file == NULL || fwrite(data, size, 1, file) != 1 || fclose(file) != 0)
		err(EXIT_FAILURE, "cannot write %s", path);
}

#endif
