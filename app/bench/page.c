/* SPDX-License-Identifier: BSD-3-Clause */

#include "page.h"

#include <err.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "build_facts.h"
#include "census.h"
#include "churn.h"
#include "summary.h"

#define MARK "<!-- mlxring-bench: "
#define MARK_END " -->\n"
#define SUFFIX ".md"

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

static int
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

static int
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

static int
write_footprint(FILE *out, struct report *report)
{
	if (report->footprint.count == 0 &&
	    measure_footprint(&report->footprint, report->pairs) < 0)
		return -1;
	print_footprint(out, &report->footprint);
	return 0;
}

static int
write_mbufs(FILE *out, __attribute__((unused)) struct report *report)
{
	return run_census(out, false);
}

static int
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

static int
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

static const struct part {
	const char *mark;
	int (*write)(FILE *out, struct report *report);
	bool verbatim;
} parts[] = {
	{MARK "costs" MARK_END, write_costs, false},
	{MARK "device" MARK_END, write_device, false},
	{MARK "footprint" MARK_END, write_footprint, true},
	{MARK "mbufs" MARK_END, write_mbufs, true},
	{MARK "alloc" MARK_END, write_alloc, true},
	{MARK "machine" MARK_END, write_machine, false},
};

static const struct part *
find_part(const char *line)
{
	for (size_t i = 0; i < sizeof(parts) / sizeof(parts[0]); i++)
		if (strcmp(line, parts[i].mark) == 0)
			return &parts[i];
	return NULL;
}

static int
write_part(FILE *out, const struct part *part, struct report *report)
{
	fputs(part->verbatim ? "```\n" : "\n", out);
	if (part->write(out, report) < 0)
		return -1;
	fputs(part->verbatim ? "```\n" : "\n", out);
	return 0;
}

/* Without a report, the parts come out empty. */
static int
copy_page(const char *path, FILE *in, FILE *out, struct report *report)
{
	const struct part *open_part = NULL;
	unsigned int number = 0, found = 0;
	char *line = NULL;
	size_t size = 0;
	int ret = 0;

	while (ret == 0 && getline(&line, &size, in) > 0) {
		const bool is_mark = strncmp(line, MARK, strlen(MARK)) == 0;

		number++;
		if (is_mark || open_part == NULL)
			fputs(line, out);
		if (!is_mark)
			continue;
		if (open_part != NULL && strcmp(line, MARK "end" MARK_END) == 0) {
			open_part = NULL;
			found++;
		} else if (open_part != NULL || (open_part = find_part(line)) == NULL) {
			warnx("%s:%u: this mark is unknown or out of turn; see doc/performance.md",
			      path, number);
			ret = -1;
		} else if (report != NULL) {
			ret = write_part(out, open_part, report);
		}
	}
	free(line);
	if (ret == 0 && (open_part != NULL || found == 0)) {
		warnx("%s lacks a line '" MARK "%s -->'; see doc/performance.md", path,
		      open_part != NULL ? "end" : "costs");
		ret = -1;
	}
	return ret;
}

/* Returns the new text, to be freed, or NULL after saying why. */
static char *
compose(const char *path, struct report *report)
{
	FILE *in = fopen(path, "r+e"), *out;
	char *text = NULL;
	size_t size;
	int ret;

	if (in == NULL) {
		warn("cannot rewrite %s", path);
		return NULL;
	}
	out = open_memstream(&text, &size);
	if (out == NULL)
		err(EXIT_FAILURE, "cannot hold the page");
	ret = copy_page(path, in, out, report);
	fclose(in);
	if (fclose(out) != 0)
		err(EXIT_FAILURE, "cannot hold the page");
	if (ret == 0)
		return text;
	free(text);
	return NULL;
}

int
page_check(const char *path)
{
	const char *suffix = strrchr(path, '.');
	char *text;

	if (suffix == NULL || strcmp(suffix, SUFFIX) != 0) {
		warnx("--page takes a " SUFFIX " file, not '%s'", path);
		return -1;
	}
	text = compose(path, NULL);
	if (text == NULL)
		return -1;
	free(text);
	return 0;
}

static FILE *
create(const char *path)
{
	FILE *file = fopen(path, "w");

	if (file == NULL)
		err(EXIT_FAILURE, "cannot write %s", path);
	return file;
}

static void
finish(FILE *file, const char *path)
{
	if (ferror(file) || fclose(file) != 0)
		err(EXIT_FAILURE, "cannot write %s", path);
}

int
page_update(const char *path, struct report *report)
{
	char *text = compose(path, report), chart[PATH_MAX + 1];
	FILE *file;

	if (text == NULL)
		return -1;
	snprintf(chart, sizeof(chart), "%.*s.svg", (int)(strlen(path) - strlen(SUFFIX)), path);
	file = create(chart);
	draw_chart(file, report);
	finish(file, chart);
	file = create(path);
	fputs(text, file);
	finish(file, path);
	free(text);
	return 0;
}
