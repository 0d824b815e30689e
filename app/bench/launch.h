/* SPDX-License-Identifier: BSD-3-Clause */

/* Runs one of the benchmark's workers on the model, in a scratch folder. */

#ifndef BENCH_LAUNCH_H
#define BENCH_LAUNCH_H

#include <limits.h>
#include <stdint.h>
#include <stdio.h>

#define MAX_WORDS 48

struct places {
	char mlxsim[PATH_MAX];
	char worker[PATH_MAX];
	char driver_folder[PATH_MAX];
	char scratch[PATH_MAX]; /* the worker's working folder */
	const char *eal_option; /* one more for the worker; places_open() sets none */
};

struct command {
	const char *words[MAX_WORDS + 1];
	unsigned int count;
};

/* The list ends with NULL. */
void command_append(struct command *command, ...);

/* Finds the programs and creates the scratch folder, or ends the process after saying why. */
void places_open(struct places *places, const char *worker);
void places_close(const struct places *places);

/*
 * Runs mlxsim with the words of model, which end with "--" and any tool to run the worker under.
 * The worker gets arguments and then a file to write to. Returns 0, or -1 after showing its log.
 */
int launch(const struct places *places, const struct command *model,
	   const struct command *arguments);

/* Reads what the worker wrote. Returns 0, or -1 after saying why. */
int read_output(const struct places *places, void *output, size_t size);

/* All of the above, for a worker that leaves nothing but its output. */
int run_worker(const char *worker, const struct command *model, const struct command *arguments,
	       void *output, size_t size);

/* Appends the words that run the worker under callgrind, which counts inside counted_*(). */
void command_append_callgrind(struct command *model);

/* The instructions in one of callgrind's dumps, which count from 1, or 0 after saying why. */
uint64_t read_dump(const struct places *places, unsigned int number);

#endif
