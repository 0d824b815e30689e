/* SPDX-License-Identifier: BSD-3-Clause */

#include "mbuf_census.h"

#include <err.h>

#include "launch.h"

static const struct rings {
	const char *name;
	const char *nic;
	const char *kind; /* for the worker */
} rings[] = {
	{"mlx5-private", "cx5", "private"}, {"mlx5-cyclic", "cx5", "cyclic"},
	{"mlx5-list", "cx5", "list"},	    {"mlx4-private", "cx3", "private"},
	{"mlx4-list", "cx3", "list"},
};

#define RING_KINDS (sizeof(rings) / sizeof(rings[0]))

static int
measure(const struct rings *which, struct census *census)
{
	struct command model = {0}, arguments = {0};

	command_append(&model, "--nic", which->nic, "--", NULL);
	command_append(&arguments, which->kind, NULL);
	if (run_worker("mlxring-bench-census", &model, &arguments, census, sizeof(*census)) == 0)
		return 0;
	warnx("counting the mbufs of %s failed; the cause is above", which->name);
	return -1;
}

static void
print_census_table(FILE *out, const struct census *results)
{
	fprintf(out,
		"mbufs that %d ports take from their pool, each with one Rx queue of %d "
		"descriptors\n"
		"\n"
		"Rx rings       started     MiB   after traffic   closed\n",
		CENSUS_PORTS, CENSUS_DESCRIPTORS);
	for (unsigned int i = 0; i < RING_KINDS; i++) {
		const struct census *census = &results[i];

		fprintf(out, "%-14s%8u%8.1f%16u%9u\n", rings[i].name, census->started,
			(double)census->started * census->mbuf_bytes / (1 << 20),
			census->after_traffic, census->closed);
	}
}

static void
print_census_json(FILE *out, const struct census *results)
{
	fprintf(out, "{\"ports\": %d, \"descriptors\": %d,\n \"rings\": [\n", CENSUS_PORTS,
		CENSUS_DESCRIPTORS);
	for (unsigned int i = 0; i < RING_KINDS; i++)
		fprintf(out,
			"  {\"name\": \"%s\", \"started\": %u, \"after_traffic\": %u, "
			"\"closed\": %u, \"mbuf_bytes\": %u}%s\n",
			rings[i].name, results[i].started, results[i].after_traffic,
			results[i].closed, results[i].mbuf_bytes, i + 1 < RING_KINDS ? "," : "");
	fputs("]}\n", out);
}

int
run_census(FILE *out, bool json)
{
	struct census results[RING_KINDS];

	for (unsigned int i = 0; i < RING_KINDS; i++)
		if (measure(&rings[i], &results[i]) < 0)
			return -1;
	if (json)
		print_census_json(out, results);
	else
		print_census_table(out, results);
	return 0;
}
