/* SPDX-License-Identifier: BSD-3-Clause */

#include "census.h"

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
	struct places places;
	int ret;

	command_append(&model, "--nic", which->nic, "--", NULL);
	command_append(&arguments, which->kind, NULL);
	places_open(&places, "mlxring-bench-census");
	ret = launch(&places, &model, &arguments);
	if (ret == 0)
		ret = read_output(&places, census, sizeof(*census));
	else
		warnx("counting the mbufs of %s failed; the cause is above", which->name);
	places_close(&places);
	return ret;
}

static void
print_census_table(const struct census *results)
{
	printf("mbufs that %d ports take from their pool, each with one Rx queue of %d "
	       "descriptors\n"
	       "\n"
	       "Rx rings       started     MiB   after traffic   closed\n",
	       CENSUS_PORTS, CENSUS_DESCRIPTORS);
	for (unsigned int i = 0; i < RING_KINDS; i++) {
		const struct census *census = &results[i];

		printf("%-14s%8u%8.1f%16u%9u\n", rings[i].name, census->started,
		       (double)census->started * census->mbuf_bytes / (1 << 20),
		       census->after_traffic, census->closed);
	}
}

static void
print_census_json(const struct census *results)
{
	printf("{\"ports\": %d, \"descriptors\": %d,\n \"rings\": [\n", CENSUS_PORTS,
	       CENSUS_DESCRIPTORS);
	for (unsigned int i = 0; i < RING_KINDS; i++)
		printf("  {\"name\": \"%s\", \"started\": %u, \"after_traffic\": %u, "
		       "\"closed\": %u, \"mbuf_bytes\": %u}%s\n",
		       rings[i].name, results[i].started, results[i].after_traffic,
		       results[i].closed, results[i].mbuf_bytes, i + 1 < RING_KINDS ? "," : "");
	puts("]}");
}

int
run_census(bool json)
{
	struct census results[RING_KINDS];

	for (unsigned int i = 0; i < RING_KINDS; i++)
		if (measure(&rings[i], &results[i]) < 0)
			return -1;
	if (json)
		print_census_json(results);
	else
		print_census_table(results);
	return 0;
}
