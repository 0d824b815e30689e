/* SPDX-License-Identifier: BSD-3-Clause */

#include "page_parts.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "build_facts.h"
#include "mbuf_census.h"
#include "ring_churn.h"
#include "summary.h"

static void
print_figure(FILE *out, double value, int decimals, bool met)
{
	if (isnan(value))
		fputs(" -", out);
	else
		fprintf(out, met ? " %.*f" : " **%.*f**", decimals, value);
}

static void
print_cost(FILE *out, const struct cost *cost, bool timed)
{
	print_figure(out, cost->sides[SIDE_OURS][TOTAL], 0, true);
	fputs(" /", out);
	print_figure(out, cost->sides[SIDE_STOCK][TOTAL], 0, true);
	fputs(" |", out);
	print_figure(out, cost->ratio[TOTAL], 2, cost->met);
	if (timed && !isnan(cost->ratio[TOTAL]))
		fprintf(out, " (%.2f-%.2f)", cost->quartiles[0], cost->quartiles[1]);
	fputs(" |", out);
}

int
write_costs(FILE *out, struct report *report)
{
	fputs("| Case | Target | Instructions | Ratio | Ticks, same core | Ratio "
	      "| Ticks, other core | Ratio |\n|---|--:|--:|--:|--:|--:|--:|--:|\n",
	      out);
	for (unsigned int i = 0; i < report->count; i++) {
		const struct summary summary = summarise(&report->results[i]);

		fprintf(out, "| `%s` | %.2f |", report->results[i].bench_case.name,
			summary.instructions.target);
		print_cost(out, &summary.instructions, false);
		for (enum placement at = 0; at < PLACEMENTS; at++)
			print_cost(out, &summary.ticks[at], true);
		fputc('\n', out);
	}
	return 0;
}

static void
print_both(FILE *out, double ours, double stock, int decimals)
{
	print_figure(out, ours, decimals, !device_figure_exceeds(ours, stock));
	fprintf(out, " / %.*f |", decimals, stock);
}

int
write_device(FILE *out, struct report *report)
{
	fputs("| Case | What it is | DMA reads | Bytes read | Bytes written | Doorbells |\n"
	      "|---|---|--:|--:|--:|--:|\n",
	      out);
	for (unsigned int i = 0; i < report->count; i++) {
		const struct result *result = &report->results[i];
		const struct device_work *ours = &result->timing.sides[SIDE_OURS].device;
		const struct device_work *stock = &result->timing.sides[SIDE_STOCK].device;
		const char *difference = summarise(result).difference;

		fprintf(out, "| `%s` | %s", result->bench_case.name, result->bench_case.summary);
		if (difference != NULL)
			fprintf(out, "; **not comparable: the sides differ in %s**", difference);
		fputs(" |", out);
		print_both(out, ours->dma_reads, stock->dma_reads, 2);
		print_both(out, ours->dma_read_bytes, stock->dma_read_bytes, 1);
		print_both(out, ours->dma_write_bytes, stock->dma_write_bytes, 1);
		print_both(out, ours->doorbells, stock->doorbells, 3);
		fputc('\n', out);
	}
	return 0;
}

int
write_footprint(FILE *out, struct report *report)
{
	if (report->footprint.count == 0 &&
	    measure_footprint(&report->footprint, report->pairs) < 0)
		return -1;
	print_footprint(out, &report->footprint);
	return 0;
}

int
write_mbufs(FILE *out, __attribute__((unused)) struct report *report)
{
	return run_census(out, false);
}

int
write_alloc(FILE *out, __attribute__((unused)) struct report *report)
{
	return run_churn(out, false);
}

/* The first processor's value for a key of /proc/cpuinfo. */
static void
print_cpu_fact(FILE *out, const char *key)
{
	FILE *file = fopen("/proc/cpuinfo", "r");
	char line[256], name[64], value[128];
	bool found = false;

	while (file != NULL && !found && fgets(line, sizeof(line), file) != NULL)
		found = sscanf(line, "%63[^\t:] : %127[^\n]", name, value) == 2 &&
			strcmp(name, key) == 0;
	fputs(found ? value : "unknown", out);
	if (file != NULL)
		fclose(file);
}

int
write_machine(FILE *out, struct report *report)
{
	fputs("| | |\n|---|---|\n| Processor | ", out);
	print_cpu_fact(out, "model name");
	fputs(", family ", out);
	print_cpu_fact(out, "cpu family");
	fputs(", model ", out);
	print_cpu_fact(out, "model");
	fprintf(out, "; %ld logical cores; TSC at %.2f GHz |\n", sysconf(_SC_NPROCESSORS_ONLN),
		report->results->timing.tsc_hz / 1e9);
	fprintf(out, "| Load average before the run | %.1f |\n", report->load);
	fprintf(out, "| Timed pairs of blocks | %u |\n", report->pairs);
	fputs("| Software | DPDK " BUILD_DPDK ", " BUILD_COMPILER " |\n"
	      "| net_mlxring's flags | `" BUILD_FLAGS "` |\n",
	      out);
	return 0;
}
