/* SPDX-License-Identifier: BSD-3-Clause */

#include "summary.h"

#include <math.h>
#include <stdlib.h>

/* Where a block ends in a cycle of completions can move a figure per packet by this share. */
#define DEVICE_TOLERANCE 0.001

/* The shares of inlined frames, or of compressed CQEs, count as equal within this. */
#define SHARE_TOLERANCE 0.02

const char *const side_names[SIDES] = {"stock", "mlxring"};

static const double headline_tick_targets[PLACEMENTS] = {[SAME_CORE] = 0.65, [OTHER_CORE] = 0.85};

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

static double
column_of(const double values[DIRECTIONS], unsigned int column)
{
	return column == TOTAL ? values[RX] + values[TX] : values[column];
}

/* With no pairs, every figure is NAN. */
static struct cost
cost_of(const double (*values)[SIDES][DIRECTIONS], unsigned int pairs, double target)
{
	double sides[SIDES][MAX_PAIRS] = {{NAN}, {NAN}}, ratios[MAX_PAIRS] = {NAN};
	const unsigned int count = pairs ?: 1;
	struct cost cost = {.target = target};

	for (unsigned int column = 0; column < COLUMNS; column++) {
		for (unsigned int pair = 0; pair < pairs; pair++) {
			for (enum side side = 0; side < SIDES; side++)
				sides[side][pair] = column_of(values[pair][side], column);
			ratios[pair] = sides[SIDE_OURS][pair] / sides[SIDE_STOCK][pair];
		}
		for (enum side side = 0; side < SIDES; side++)
			cost.sides[side][column] = quartile(sides[side], count, 2);
		cost.ratio[column] = quartile(ratios, count, 2);
	}
	/* The total was the last column. */
	cost.quartiles[0] = quartile(ratios, count, 1);
	cost.quartiles[1] = quartile(ratios, count, 3);
	cost.met = cost.ratio[TOTAL] <= target;
	return cost;
}

bool
device_figure_exceeds(double ours, double stock)
{
	return ours > stock * (1 + DEVICE_TOLERANCE);
}

static const char *
device_excess(const struct device_work *ours, const struct device_work *stock)
{
	if (device_figure_exceeds(ours->dma_reads, stock->dma_reads))
		return "DMA reads";
	if (device_figure_exceeds(ours->dma_read_bytes, stock->dma_read_bytes))
		return "bytes read";
	if (device_figure_exceeds(ours->dma_write_bytes, stock->dma_write_bytes))
		return "bytes written";
	return device_figure_exceeds(ours->doorbells, stock->doorbells) ? "doorbells" : NULL;
}

/* The worker has already checked each side's frames and mbuf fields against the case. */
static const char *
difference(const struct conduct *ours, const struct conduct *stock)
{
	if (fabs(ours->device.inlined - stock->device.inlined) > SHARE_TOLERANCE)
		return "inlining";
	if (fabs(ours->device.compressed - stock->device.compressed) > SHARE_TOLERANCE)
		return "compression";
	return NULL;
}

struct summary
summarise(const struct result *result)
{
	const struct bench_case *bench_case = &result->bench_case;
	const struct timing *timing = &result->timing;
	const struct conduct *ours = &timing->sides[SIDE_OURS], *stock = &timing->sides[SIDE_STOCK];
	const bool counted = result->instructions[SIDE_STOCK][RX] > 0;
	struct summary summary = {
		.instructions = cost_of(&result->instructions, counted ? 1 : 0, bench_case->target),
		.device_excess = device_excess(&ours->device, &stock->device),
		.difference = difference(ours, stock),
	};

	for (enum placement at = 0; at < PLACEMENTS; at++)
		summary.ticks[at] =
			cost_of(timing->ticks[at], at < timing->placements ? result->pairs : 0,
				bench_case->headline ? headline_tick_targets[at] : 1);
	return summary;
}
