/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdio.h>

#include "bench.h"
#include "launch.h"
#include "ring_churn.h"

/* Ten times the rings may cost this many times as much. */
#define TARGET 1.5

static void
print_churn(FILE *out, const struct churn *churn, bool json)
{
	double times[POPULATIONS][CHURN_PAIRS], ratios[CHURN_PAIRS], ratio;

	for (int pair = 0; pair < CHURN_PAIRS; pair++) {
		for (int p = 0; p < POPULATIONS; p++)
			times[p][pair] = churn->nanoseconds[pair][p];
		ratios[pair] = times[MANY][pair] / times[FEW][pair];
	}
	ratio = quartile(ratios, CHURN_PAIRS, 2);
	fprintf(out, json ? "{\"populations\": ["
			  : "live rings   segments   ns to destroy and create one\n");
	for (int p = 0; p < POPULATIONS; p++) {
		const double median = quartile(times[p], CHURN_PAIRS, 2);

		if (json)
			fprintf(out, "%s{\"rings\": %u, \"segments\": %lu, \"nanoseconds\": %.0f}",
				p > 0 ? ", " : "", population_rings(p), churn->segments[p], median);
		else
			fprintf(out, "%10u %10lu %10.0f\n", population_rings(p), churn->segments[p],
				median);
	}
	if (json)
		fprintf(out, "], \"ratio\": %.3f, \"target\": %.2f}\n", ratio, TARGET);
	else
		fprintf(out, "ratio %.2f (quartiles %.2f to %.2f); target: at most %.2f: %s\n",
			ratio, quartile(ratios, CHURN_PAIRS, 1), quartile(ratios, CHURN_PAIRS, 3),
			TARGET, ratio <= TARGET ? "met" : "missed");
}

int
run_churn(FILE *out, bool json)
{
	struct command model = {0}, arguments = {0};
	struct churn churn;
	int ret;

	command_append(&model, "--", NULL);
	ret = run_worker("mlxring-bench-churn", &model, &arguments, &churn, sizeof(churn));
	if (ret == 0)
		print_churn(out, &churn, json);
	return ret;
}
