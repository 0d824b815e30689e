/* SPDX-License-Identifier: BSD-3-Clause */

/* Runs a case, and collects what the worker and callgrind wrote. */

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"
#include "launch.h"

/* With 0 pairs, the worker counts instructions under callgrind instead of reading the TSC. */
static int
run_worker(const struct places *places, const struct bench_case *bench_case, unsigned int pairs)
{
	struct command model = {0}, arguments = {0};
	char pairs_text[16];

	snprintf(pairs_text, sizeof(pairs_text), "%u", pairs);
	command_append(&model, "--nic", bench_case->nic, "--nic", bench_case->nic, "--compress",
		       bench_case->compress, "--", NULL);
	if (pairs == 0)
		command_append(&model, "valgrind", "--tool=callgrind", "--instr-atstart=no",
			       "--collect-atstart=no", "--toggle-collect=counted_?x_burst",
			       "--callgrind-out-file=callgrind", NULL);
	command_append(&arguments, bench_case->name, pairs_text, NULL);
	if (launch(places, &model, &arguments) == 0)
		return 0;
	warnx("case %s failed%s; the cause is above", bench_case->name,
	      pairs == 0 ? " under valgrind" : "");
	return -1;
}

/* Returns the instructions in one of callgrind's dumps, or 0. */
static uint64_t
read_dump(const struct places *places, unsigned int number)
{
	static const char key[] = "totals: ";
	uint64_t instructions = 0;
	char name[32], *line = NULL;
	size_t size = 0;
	FILE *dump;

	snprintf(name, sizeof(name), "callgrind.%u", number);
	dump = open_scratch(places, name);
	if (dump == NULL)
		return 0;
	while (getline(&line, &size, dump) > 0)
		if (strncmp(line, key, strlen(key)) == 0)
			instructions = strtoull(line + strlen(key), NULL, 10);
	free(line);
	fclose(dump);
	return instructions;
}

static int
count_instructions(const struct places *places, struct result *result)
{
	unsigned int dump = 1;
	struct count count;

	if (run_worker(places, result->bench_case, 0) < 0 ||
	    read_output(places, &count, sizeof(count)) < 0)
		return -1;
	for (enum side side = 0; side < SIDES; side++) {
		for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
			const double instructions = read_dump(places, dump++);

			if (instructions == 0) {
				warnx("callgrind counted nothing; the worker must not be stripped");
				return -1;
			}
			result->instructions[side][direction] =
				instructions / count.packets[side][direction];
		}
	}
	return 0;
}

int
run_case(const struct bench_case *bench_case, unsigned int pairs, struct result *result)
{
	struct places places;
	int ret;

	result->bench_case = bench_case;
	result->pairs = pairs;
	places_open(&places, "mlxring-bench-worker");
	ret = run_worker(&places, bench_case, pairs);
	if (ret == 0)
		ret = read_output(&places, &result->timing, sizeof(result->timing));
	if (ret == 0)
		ret = count_instructions(&places, result);
	places_close(&places);
	return ret;
}
