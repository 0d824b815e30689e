/* SPDX-License-Identifier: BSD-3-Clause */

/* An SVG of every case's ratios: a row for each case, and a panel for each kind of cost. */

#include <math.h>

#include "report.h"
#include "summary.h"

#define PANELS (1 + PLACEMENTS)

/* In pixels. */
enum {
	MARGIN = 16,
	NAMES_WIDTH = 140,
	TOP = 104,
	BOTTOM = 34,
	ROW = 20,
	BAR = 12,
	STOCK_BAR = 170, /* the length of a ratio of 1 */
	LONGEST_BAR = 190,
	PANEL_WIDTH = 240,
	WIDTH = NAMES_WIDTH + PANELS * PANEL_WIDTH,
};

/* The chart brings its own background, so it is legible also where the theme is not passed on. */
static const char style[] =
	"text{font:12px "
	"sans-serif;fill:#1f2328}.title{font-size:15px}.title,.bold{font-weight:bold}"
	".note{fill:#59636e}.paper{fill:#fff}.stripe{fill:#f2f4f7}.met{fill:#4c8fdb}"
	".missed{fill:#e8833a}.mark{stroke:#1f2328;fill:none}.stock{stroke:#8c959f}"
	"@media(prefers-color-scheme:dark){text{fill:#e6edf3}.note{fill:#9198a1}"
	".paper{fill:#0d1117}.stripe{fill:#181e26}.mark{stroke:#e6edf3}}";

static double
bar_length(double ratio)
{
	return fmin(fmax(ratio, 0) * STOCK_BAR, LONGEST_BAR);
}

static void
draw_text(FILE *out, double x, double y, const char *class, const char *anchor, const char *text)
{
	fprintf(out, "<text x='%.1f' y='%.1f' class='%s' text-anchor='%s'>%s</text>\n", x, y, class,
		anchor, text);
}

static void
draw_box(FILE *out, double x, double y, double width, double height, const char *class)
{
	fprintf(out, "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' class='%s'/>\n", x, y,
		width, height, class);
}

static void
draw_target(FILE *out, double x, double middle)
{
	fprintf(out, "<path d='M%.1f %.1fv%d' class='mark' stroke-width='2'/>\n", x,
		middle - BAR / 2.0 - 2, BAR + 4);
}

static void
draw_spread(FILE *out, double from, double to, double middle)
{
	fprintf(out, "<path d='M%.1f %.1fH%.1f' class='mark'/>\n", from, middle, to);
}

static void
draw_cost(FILE *out, double left, double middle, const struct cost *cost)
{
	const double ratio = cost->ratio[TOTAL];
	char figure[16];

	if (isnan(ratio)) {
		draw_text(out, left, middle + 4, "note", "start", "not measured");
		return;
	}
	draw_box(out, left, middle - BAR / 2.0, bar_length(ratio), BAR,
		 cost->met ? "met" : "missed");
	draw_spread(out, left + bar_length(cost->quartiles[0]),
		    left + bar_length(cost->quartiles[1]), middle);
	if (cost->target < 1)
		draw_target(out, left + bar_length(cost->target), middle);
	snprintf(figure, sizeof(figure), "%.2f", ratio);
	draw_text(out, left + LONGEST_BAR + 4, middle + 4, cost->met ? "" : "bold", "start",
		  figure);
}

static void
draw_row(FILE *out, unsigned int row, const struct result *result)
{
	const struct summary summary = summarise(result);
	const double top = TOP + row * ROW, middle = top + ROW / 2.0;

	if (row % 2 == 0)
		draw_box(out, MARGIN / 2.0, top, WIDTH - MARGIN, ROW, "stripe");
	draw_text(out, MARGIN, middle + 4, result->bench_case.headline ? "bold" : "", "start",
		  result->bench_case.name);
	draw_cost(out, NAMES_WIDTH, middle, &summary.instructions);
	for (enum placement at = 0; at < PLACEMENTS; at++)
		draw_cost(out, NAMES_WIDTH + (1 + at) * PANEL_WIDTH, middle, &summary.ticks[at]);
}

static void
draw_heading(FILE *out)
{
	const double middle = 54, base = middle + 4;

	draw_text(out, MARGIN, 30, "title", "start",
		  "Cost per packet of net_mlxring over the stock driver's (shorter is better)");
	draw_box(out, MARGIN, middle - BAR / 2.0, 20, BAR, "met");
	draw_text(out, MARGIN + 26, base, "note", "start", "within its target");
	draw_box(out, MARGIN + 150, middle - BAR / 2.0, 20, BAR, "missed");
	draw_text(out, MARGIN + 176, base, "note", "start", "beyond it");
	draw_target(out, MARGIN + 270, middle);
	draw_text(out, MARGIN + 278, base, "note", "start", "target, if below stock");
	draw_spread(out, MARGIN + 440, MARGIN + 460, middle);
	draw_text(out, MARGIN + 466, base, "note", "start", "quartiles of the timed pairs");
}

static void
draw_axes(FILE *out, unsigned int rows)
{
	static const char *const titles[PANELS] = {"Instructions", "Ticks, model on the same core",
						   "Ticks, model on another core"};

	for (unsigned int panel = 0; panel < PANELS; panel++) {
		const double left = NAMES_WIDTH + panel * PANEL_WIDTH;

		draw_text(out, left, TOP - 22, "bold", "start", titles[panel]);
		draw_text(out, left, TOP - 5, "note", "middle", "0");
		draw_text(out, left + STOCK_BAR / 2.0, TOP - 5, "note", "middle", "0.5");
		draw_text(out, left + STOCK_BAR, TOP - 5, "note", "middle", "stock");
		fprintf(out, "<path d='M%.1f %dv%u' class='stock'/>\n", left + STOCK_BAR, TOP,
			rows * ROW);
	}
}

void
draw_chart(FILE *out, const struct report *report)
{
	const unsigned int height = TOP + report->count * ROW + BOTTOM;

	fprintf(out,
		"<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%u' viewBox='0 0 %d "
		"%u'>\n"
		"<style>%s</style>\n",
		WIDTH, height, WIDTH, height, style);
	draw_box(out, 0, 0, WIDTH, height, "paper");
	draw_heading(out);
	for (unsigned int row = 0; row < report->count; row++)
		draw_row(out, row, &report->results[row]);
	draw_axes(out, report->count);
	draw_text(out, MARGIN, height - 12, "note", "start", CAVEAT);
	fputs("</svg>\n", out);
}
