/* SPDX-License-Identifier: BSD-3-Clause */

/* A worker's side of launch(). */

#ifndef BENCH_WORKER_H
#define BENCH_WORKER_H

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <rte_eal.h>
#include <rte_errno.h>

#include <mlxsim.h>

static inline _Noreturn void
worker_refuse(void)
{
	errx(2, "this program is a part of mlxring-bench; run that instead");
}

/* Starts EAL. Returns the count arguments that follow EAL's, of which the last names the output. */
static inline char **
worker_start(int argc, char **argv, int count)
{
	const struct mlxsim_control *model = mlxsim_attach();
	int eal_args;

	if (model == NULL || !model->is_stepped())
		worker_refuse();
	eal_args = rte_eal_init(argc, argv);
	if (eal_args < 0)
		errx(EXIT_FAILURE, "EAL did not start: %s", rte_strerror(rte_errno));
	if (argc - eal_args - 1 != count)
		worker_refuse();
	return argv + eal_args + 1;
}

/* Hands the result to read_output(), and returns the exit status. */
static inline int
worker_finish(const char *path, const void *result, size_t size)
{
	FILE *file = fopen(path, "wb");

	if (file == NULL || fwrite(result, size, 1, file) != 1 || fclose(file) != 0)
		err(EXIT_FAILURE, "cannot write %s", path);
	rte_eal_cleanup();
	return EXIT_SUCCESS;
}

#endif
