/* SPDX-License-Identifier: BSD-3-Clause */

/* The start and end of a worker, which prints what it measured as JSON for mlxring-bench. */

#ifndef BENCH_WORKER_H
#define BENCH_WORKER_H

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <jansson.h>
#include <rte_eal.h>
#include <rte_errno.h>

#include <mlxsim.h>

static inline _Noreturn void
worker_refuse(void)
{
	errx(2, "this program is a part of mlxring-bench; run that instead");
}

/* Starts EAL. Returns the arguments that follow EAL's, of which there must be count or more. */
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
	if (argc - eal_args - 1 < count)
		worker_refuse();
	return argv + eal_args + 1;
}

/* Prints and frees the result, and returns the exit status. */
static inline int
worker_finish(json_t *result)
{
	if (json_dumpf(result, stdout, 0) != 0 || fflush(stdout) != 0)
		errx(EXIT_FAILURE, "cannot print the result");
	json_decref(result);
	rte_eal_cleanup();
	return EXIT_SUCCESS;
}

#endif
