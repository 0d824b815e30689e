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
	{
		.name = "shared",
		.summary = "as plain, on a shared cyclic Rx ring",
		.nic = "cx5",
		.compress = "off",
		.length = 64,
		.burst = 32,
		.fast_free = true,
		.shared = true,
		.target = 1,
	},
	{
		.name = "shared-list",
		.summary = "as plain, on a shared linked list; stock on its shared cyclic ring",
		.nic = "cx5",
		.compress = "off",
		.our_devargs = "srq=list",
		.length = 64,
		.burst = 32,
		.fast_free = true,
		.shared = true,
		.target = 1,
	},
	/* net_mlx4 does not offer fast free, so neither side has it. */
	{
		.name = "mlx4",
		.summary = "ConnectX-3, 64 bytes, burst 32, no fast free",
		.nic = "cx3",
		.compress = "off",
		.length = 64,
		.burst = 32,
		.target = 1,
	},
	{
		.name = "mlx4-list",
		.summary = "as mlx4, without RSS, on a shared linked list; stock on a private ring",
		.nic = "cx3",
		.compress = "off",
		.our_devargs = "srq=list",
		.length = 64,
		.burst = 32,
		.shared = true,
		.stock_private = true,
		.no_rss = true,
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
