/* SPDX-License-Identifier: BSD-3-Clause */

/* The report as a table for the terminal. */

#include "report.h"

#include <math.h>

#include "summary.h"

static void
print_cells(const double values[COLUMNS], int decimals)
{
	for (unsigned int column = 0; column < COLUMNS; column++) {
		if (isfinite(values[column]))
			printf(" %6.*f", decimals, values[column]);
		else
			printf(" %6s", "-");
	}
	fputs("  ", stdout);
}

static void
print_tick_verdict(const struct cost *ticks, const char *core)
{
	if (isnan(ticks->ratio[TOTAL]))
		printf("  ticks, model on %s core: not measured, since there is none\n", core);
	else
		printf("  ticks, model on %s core: quartiles %.2f to %.2f; at most %.2f: %s\n",
		       core, ticks->quartiles[0], ticks->quartiles[1], ticks->target,
		       verdict(ticks->met));
}

static void
print_verdicts(const struct summary *summary)
{
	if (!isnan(summary->instructions.ratio[TOTAL]))
		printf("  target: at most %.2f of stock's instructions: %s\n",
		       summary->instructions.target, verdict(summary->instructions.met));
	print_tick_verdict(&summary->ticks[SAME_CORE], "the same");
	print_tick_verdict(&summary->ticks[OTHER_CORE], "another");
	printf("  device work: none above stock's: %s", verdict(summary->device_excess == NULL));
	if (summary->device_excess != NULL)
		printf(" (%s)", summary->device_excess);
	putchar('\n');
	if (summary->difference != NULL)
		printf("  NOT COMPARABLE: the sides differ in %s\n", summary->difference);
}

static void
print_case(const struct result *result)
{
	const struct summary summary = summarise(result);

	printf("\n%s: %s\n", result->bench_case.name, result->bench_case.summary);
	for (enum side side = 0; side < SIDES; side++) {
		const struct device_work *device = &result->timing.sides[side].device;

		printf("  %-8s", side_names[side]);
		print_cells(summary.instructions.sides[side], 1);
		for (enum placement at = 0; at < PLACEMENTS; at++)
			print_cells(summary.ticks[at].sides[side], 1);
		printf("%7.2f%8.1f%9.1f%11.3f\n", device->dma_reads, device->dma_read_bytes,
		       device->dma_write_bytes, device->doorbells);
	}
	printf("  %-8s", "ratio");
	print_cells(summary.instructions.ratio, 2);
	for (enum placement at = 0; at < PLACEMENTS; at++)
		print_cells(summary.ticks[at].ratio, 2);
	putchar('\n');
	print_verdicts(&summary);
}

static void
print_cases(const struct report *report)
{
	puts("Per packet      instructions     TSC ticks, same core  TSC ticks, other core      DMA"
	     "    DMA bytes\n"
	     "               Rx     Tx  total       Rx     Tx  total       Rx     Tx  total    "
	     "reads"
	     "    read  written  doorbells");
	for (unsigned int i = 0; i < report->count; i++)
		print_case(&report->results[i]);
	printf("\n%s\n", CAVEAT);
}

void
print_table(const struct report *report)
{
	if (report->count > 0)
		print_cases(report);
	if (report->count > 0 && report->footprint.count > 0)
		putchar('\n');
	if (report->footprint.count > 0)
		print_footprint(stdout, &report->footprint);
}
