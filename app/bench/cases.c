/* SPDX-License-Identifier: BSD-3-Clause */

#include <string.h>

#include "bench.h"

#define STRIDING "mprq_en=1,rxqs_min_mprq=1"

static const struct bench_case cases[] = {
	{.name = "plain",
	 .summary = "64 bytes, burst 32, fast free, no compression",
	 .fast_free = true,
	 .headline = true,
	 .target = 0.45},
	{.name = "compressed",
	 .summary = "64 bytes, burst 32, fast free, fully compressed CQEs",
	 .compress = "full",
	 .fast_free = true,
	 .headline = true,
	 .target = 0.50},
	{.name = "no-fast-free",
	 .summary = "64 bytes, burst 32, no fast free, no compression",
	 .headline = true,
	 .target = 0.50},
	{.name = "shared",
	 .summary = "as plain, on a shared cyclic Rx ring",
	 .fast_free = true,
	 .shared = true,
	 .headline = true,
	 .target = 0.35},
	/* net_mlx4 does not offer fast free, so neither side has it. */
	{.name = "mlx4",
	 .summary = "ConnectX-3, 64 bytes, burst 32, no fast free",
	 .nic = "cx3",
	 .headline = true,
	 .target = 0.35},
	{.name = "burst-1",
	 .summary = "64 bytes, burst 1, fast free, no compression",
	 .burst = 1,
	 .fast_free = true},
	{.name = "burst-4", .summary = "as plain, burst 4", .burst = 4, .fast_free = true},
	{.name = "burst-64", .summary = "as plain, burst 64", .burst = 64, .fast_free = true},
	{.name = "empty",
	 .summary = "a poll that finds nothing; the figures are per call",
	 .idle = true,
	 .fast_free = true},
	{.name = "1500", .summary = "as plain, 1500 bytes", .length = 1500, .fast_free = true},
	{.name = "9000",
	 .summary = "as plain, 9000 bytes in one mbuf",
	 .length = 9000,
	 .fast_free = true},
	/* net_mlx5 ignores fast free on a port that sends chains or has a striding RQ. */
	{.name = "9000-scattered",
	 .summary = "9000 bytes in five mbufs, no fast free",
	 .length = 9000,
	 .descriptors = 1024,
	 .scatter = true},
	{.name = "mixed",
	 .summary = "as plain, with plain CQEs among compressed blocks",
	 .compress = "mixed",
	 .ragged = true,
	 .fast_free = true},
	{.name = "checksums",
	 .summary = "as plain, IPv4 and UDP checksums checked and filled in",
	 .fast_free = true,
	 .checksums = true},
	{.name = "vlan",
	 .summary = "as plain, a tag stripped and inserted",
	 .fast_free = true,
	 .vlan = true},
	{.name = "tso",
	 .summary = "1500 bytes of TCP, four frames to a large send, checksums, no fast free",
	 .length = 1500,
	 .checksums = true,
	 .tso = true},
	/* net_mlx5 has no Tx function for all of these unless it inlines. */
	{.name = "all-offloads",
	 .summary = "as tso, with a tag stripped and inserted, and inlining on",
	 .devargs = "txqs_min_inline=0",
	 .length = 1500,
	 .checksums = true,
	 .vlan = true,
	 .tso = true},
	{.name = "two-pools",
	 .summary = "two Rx queues with a pool each, sent alternately, no fast free",
	 .pools = 2},
	{.name = "queues-8",
	 .summary = "as plain, 8 queue pairs, frames inlined",
	 .queues = 8,
	 .fast_free = true},
	{.name = "queues-64",
	 .summary = "as plain, 64 queue pairs, frames inlined",
	 .queues = 64,
	 .fast_free = true},
	{.name = "cx4lx",
	 .summary = "as plain, on ConnectX-4 Lx: headers inlined, no enhanced MPW",
	 .nic = "cx4lx",
	 .fast_free = true},
	{.name = "no-avx2",
	 .summary = "as plain, with vectors of at most 128 bits",
	 .eal_option = "--force-max-simd-bitwidth=128",
	 .fast_free = true},
	{.name = "mprq",
	 .summary = "striding RQ, 64 bytes copied out, no fast free",
	 .devargs = STRIDING},
	{.name = "mprq-compressed",
	 .summary = "as mprq, fully compressed CQEs",
	 .compress = "full",
	 .devargs = STRIDING},
	{.name = "mprq-1500",
	 .summary = "striding RQ, 1500 bytes attached in place, no fast free",
	 .devargs = STRIDING,
	 .length = 1500},
	{.name = "shared-list",
	 .summary = "as plain, on a shared linked list; stock on its shared cyclic ring",
	 .our_devargs = "srq=list",
	 .fast_free = true,
	 .shared = true},
	{.name = "mlx4-burst-1", .summary = "as mlx4, burst 1", .nic = "cx3", .burst = 1},
	{.name = "mlx4-empty",
	 .summary = "as mlx4, a poll that finds nothing; the figures are per call",
	 .nic = "cx3",
	 .idle = true},
	{.name = "mlx4-checksums",
	 .summary = "as mlx4, IPv4 and UDP checksums checked and filled in",
	 .nic = "cx3",
	 .checksums = true},
	{.name = "mlx4-no-avx2",
	 .summary = "as mlx4, with vectors of at most 128 bits",
	 .nic = "cx3",
	 .eal_option = "--force-max-simd-bitwidth=128"},
	{.name = "mlx4-list",
	 .summary = "as mlx4, without RSS, on a shared linked list; stock on a private ring",
	 .nic = "cx3",
	 .our_devargs = "srq=list",
	 .shared = true,
	 .stock_private = true,
	 .no_rss = true},
};

const unsigned int bench_case_count = sizeof(cases) / sizeof(cases[0]);

struct bench_case
bench_case_with_defaults(struct bench_case bench_case)
{
	bench_case.nic = bench_case.nic ?: "cx5";
	bench_case.compress = bench_case.compress ?: "off";
	bench_case.length = bench_case.length ?: 64;
	bench_case.burst = bench_case.burst ?: 32;
	bench_case.queues = bench_case.queues ?: 1;
	bench_case.pools = bench_case.pools ?: 1;
	bench_case.descriptors = bench_case.descriptors ?: 256;
	bench_case.target = bench_case.target ?: 1;
	return bench_case;
}

struct bench_case
bench_case_at(unsigned int index)
{
	return bench_case_with_defaults(cases[index]);
}

int
bench_case_find(const char *name)
{
	for (unsigned int i = 0; i < bench_case_count; i++)
		if (strcmp(cases[i].name, name) == 0)
			return (int)i;
	return -1;
}
