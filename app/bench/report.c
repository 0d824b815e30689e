/* SPDX-License-Identifier: BSD-3-Clause */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"

/* A third column, beside the two directions. */
#define TOTAL DIRECTIONS
#define COLUMNS (TOTAL + 1)

static const char *const side_names[SIDES] = {"stock", "mlxring"};
static const char *const column_names[COLUMNS] = {"rx", "tx", "total"};

static const char caveat[] = "CPU cost on a device model. It is not an adapter's packet rate.";

struct cost {
	double sides[SIDES][COLUMNS];
	double ratio[COLUMNS];
};

struct summary {
	struct cost instructions;
	struct cost ticks; /* medians; the ratio is that of each pair, not of the medians */
	double tick_quartiles[2]; /* of the pairs' total ratio */
	bool meets_target;
};

static double
column_of(const double values[DIRECTIONS], unsigned int column)
{
	return column == TOTAL ? values[RX] + values[TX] : values[column];
}

static int
compare_doubles(const void *a, const void *b)
{
	const double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

double
quartile(double *values, unsigned int count, unsigned int which)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return values[(count - 1) * which / 4];
}

static void
summarise_ticks(const struct result *result, unsigned int column, struct summary *summary)
{
	double sides[SIDES][MAX_PAIRS], ratios[MAX_PAIRS];
	const unsigned int pairs = result->pairs;

	for (unsigned int pair = 0; pair < pairs; pair++) {
		for (enum side side = 0; side < SIDES; side++)
			sides[side][pair] = column_of(result->timing.ticks[pair][side], column);
		ratios[pair] = sides[SIDE_OURS][pair] / sides[SIDE_STOCK][pair];
	}
	for (enum side side = 0; side < SIDES; side++)
		summary->ticks.sides[side][column] = quartile(sides[side], pairs, 2);
	summary->ticks.ratio[column] = quartile(ratios, pairs, 2);
	if (column == TOTAL) {
		summary->tick_quartiles[0] = quartile(ratios, pairs, 1);
		summary->tick_quartiles[1] = quartile(ratios, pairs, 3);
	}
}

static struct summary
summarise(const struct result *result)
{
	struct summary summary;
	struct cost *instructions = &summary.instructions;

	for (unsigned int column = 0; column < COLUMNS; column++) {
		for (enum side side = 0; side < SIDES; side++)
			instructions->sides[side][column] =
				column_of(result->instructions[side], column);
		instructions->ratio[column] = instructions->sides[SIDE_OURS][column] /
					      instructions->sides[SIDE_STOCK][column];
		summarise_ticks(result, column, &summary);
	}
	summary.meets_target = instructions->ratio[TOTAL] <= result->bench_case->target;
	return summary;
}

static void
print_cells(const double values[COLUMNS], int decimals)
{
	for (unsigned int column = 0; column < COLUMNS; column++)
		printf("%7.*f", decimals, values[column]);
	fputs("  ", stdout);
}

static void
print_case(const struct result *result)
{
	const struct summary summary = summarise(result);

	printf("\n%s: %s\n", result->bench_case->name, result->bench_case->summary);
	for (enum side side = 0; side < SIDES; side++) {
		const struct device_work *device = &result->timing.device[side];

		printf("  %-8s", side_names[side]);
		print_cells(summary.instructions.sides[side], 1);
		print_cells(summary.ticks.sides[side], 1);
		printf("%7.2f%8.1f%9.1f%11.3f\n", device->dma_reads, device->dma_read_bytes,
		       device->dma_write_bytes, device->doorbells);
	}
	printf("  %-8s", "ratio");
	print_cells(summary.instructions.ratio, 2);
	print_cells(summary.ticks.ratio, 2);
	printf(" (quartiles %.2f to %.2f)\n", summary.tick_quartiles[0], summary.tick_quartiles[1]);
	printf("  target: at most %.2f of stock's instructions: %s\n", result->bench_case->target,
	       summary.meets_target ? "met" : "NOT MET");
}

void
print_table(const struct result *results, unsigned int count)
{
	puts("Per packet      instructions           TSC ticks          DMA    DMA bytes\n"
	     "               Rx     Tx  total       Rx     Tx  total    reads    read  written"
	     "  doorbells");
	for (unsigned int i = 0; i < count; i++)
		print_case(&results[i]);
	printf("\n%s\n", caveat);
}

static void
print_json_columns(const char *name, const double values[COLUMNS])
{
	printf("\"%s\": {", name);
	for (unsigned int column = 0; column < COLUMNS; column++)
		printf("%s\"%s\": %.4f", column > 0 ? ", " : "", column_names[column],
		       values[column]);
	putchar('}');
}

static void
print_json_side(const struct result *result, const struct summary *summary, enum side side)
{
	const struct device_work *device = &result->timing.device[side];

	printf("   \"%s\": {\"driver\": \"%s\", \"packets\": %" PRIu64 ",\n    ", side_names[side],
	       result->timing.drivers[side], result->timing.packets[side]);
	print_json_columns("instructions", summary->instructions.sides[side]);
	fputs(",\n    ", stdout);
	print_json_columns("ticks", summary->ticks.sides[side]);
	printf(",\n    \"dma_reads\": %.4f, \"dma_read_bytes\": %.4f, \"dma_write_bytes\": %.4f,\n"
	       "    \"doorbells\": %.4f, \"compressed\": %.4f},\n",
	       device->dma_reads, device->dma_read_bytes, device->dma_write_bytes,
	       device->doorbells, device->compressed);
}

static void
print_json_case(const struct result *result)
{
	const struct summary summary = summarise(result);

	printf("  {\"name\": \"%s\", \"summary\": \"%s\", \"pairs\": %u,\n",
	       result->bench_case->name, result->bench_case->summary, result->pairs);
	for (enum side side = 0; side < SIDES; side++)
		print_json_side(result, &summary, side);
	fputs("   \"ratio\": {\n    ", stdout);
	print_json_columns("instructions", summary.instructions.ratio);
	fputs(",\n    ", stdout);
	print_json_columns("ticks", summary.ticks.ratio);
	printf(",\n    \"tick_quartiles\": [%.4f, %.4f]},\n", summary.tick_quartiles[0],
	       summary.tick_quartiles[1]);
	printf("   \"target\": %.2f, \"meets_target\": %s}", result->bench_case->target,
	       summary.meets_target ? "true" : "false");
}

void
print_json(const struct result *results, unsigned int count)
{
	printf("{\"note\": \"%s\",\n \"cases\": [\n", caveat);
	for (unsigned int i = 0; i < count; i++) {
		print_json_case(&results[i]);
		puts(i + 1 < count ? "," : "");
	}
	puts("]}");
}
