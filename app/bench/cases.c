/* SPDX-License-Identifier: BSD-3-Clause */

#include <string.h>

#include "bench.h"

const struct bench_case bench_cases[] = {
	{
		.name = "plain",
		.summary = "64 bytes, burst 32, fast free, no compression",
		.nic = "cx5",
		.compress = "off",
		.length = 64,
		.burst = 32,
		.fast_free = true,
		.target = 0.60,
	},
	{
		.name = "compressed",
		.summary = "64 bytes, burst 32, fast free, fully compressed CQEs",
		.nic = "cx5",
		.compress = "full",
		.length = 64,
		.burst = 32,
		.fast_free = true,
		.target = 1,
	},
	{
		.name = "no-fast-free",
		.summary = "64 bytes, burst 32, no fast free, no compression",
		.nic = "cx5",
		.compress = "off",
		.length = 64,
		.burst = 32,
		.target = 1,
	},
	{
		.name = "burst-1",
		.summary = "64 bytes, burst 1, fast free, no compression",
		.nic = "cx5",
		.compress = "off",
		.length = 64,
		.burst = 1,
		.fast_free = true,
		.target = 1,
	},
};

const unsigned int bench_case_count = sizeof(bench_cases) / sizeof(bench_cases[0]);

const struct bench_case *
bench_case_find(const char *name)
{
	for (unsigned int i = 0; i < bench_case_count; i++)
		if (strcmp(bench_cases[i].name, name) == 0)
			return &bench_cases[i];
	return NULL;
}
