/* SPDX-License-Identifier: BSD-3-Clause */

/* Runs a case, and collects what the worker and callgrind wrote. */

#include <err.h>

#include "bench.h"
#include "launch.h"

/* With 0 pairs, the worker counts instructions under callgrind instead of reading the TSC. */
static int
launch_case(struct places *places, const struct bench_case *bench_case, unsigned int pairs)
{
	struct command model = {0}, arguments = {0};
	char pairs_text[16];

	places_open(places, "mlxring-bench-worker");
	places->eal_option = bench_case->eal_option;
	snprintf(pairs_text, sizeof(pairs_text), "%u", pairs);
	command_append(&model, "--nic", bench_case->nic, "--nic", bench_case->nic, "--compress",
		       bench_case->compress, "--", NULL);
	if (pairs == 0)
		command_append_callgrind(&model);
	command_append(&arguments, bench_case->name, pairs_text, NULL);
	if (launch(places, &model, &arguments) == 0)
		return 0;
	warnx("case %s failed%s; the cause is above", bench_case->name,
	      pairs == 0 ? " under valgrind" : "");
	return -1;
}

static int
read_counts(const struct places *places, struct result *result)
{
	unsigned int dump = 1;
	struct count count;

	if (read_output(places, &count, sizeof(count)) < 0)
		return -1;
	for (enum side side = 0; side < SIDES; side++) {
		for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
			double instructions;

			if (count.packets[side][direction] == 0)
				continue;
			instructions = read_dump(places, dump++);
			if (instructions == 0)
				return -1;
			result->instructions[side][direction] =
				instructions / count.packets[side][direction];
		}
	}
	return 0;
}

int
count_case(struct result *result)
{
	struct places places;
	int ret = launch_case(&places, &result->bench_case, 0);

	if (ret == 0)
		ret = read_counts(&places, result);
	places_close(&places);
	return ret;
}

int
time_case(struct result *result)
{
	struct places places;
	int ret = launch_case(&places, &result->bench_case, result->pairs);

	if (ret == 0)
		ret = read_output(&places, &result->timing, sizeof(result->timing));
	places_close(&places);
	return ret;
}
