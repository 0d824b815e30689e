/* SPDX-License-Identifier: BSD-3-Clause */

#include "footprint.h"

#include <assert.h>
#include <err.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "launch.h"
#include "summary.h"

#define MAX_UMEMS 16

/* A stalled Tx queue must accept this share of its descriptors. */
#define MIN_ACCEPTED 0.9

/* Set-up counts as linear while a queue among many costs at most this many times one among few. */
#define MAX_GROWTH 1.5

static const struct layout {
	const char *name;
	const char *nic;
	const char *devargs;
	double heap_target; /* our heap over the stock driver's, at most */
} layouts[] = {
	{"mlx5", "cx5", "", 0.5},
	{"mlx5-no-inline", "cx5", "txqs_min_inline=128", 1},
	{"mlx4", "cx3", "", 1},
};

static struct measure *
add(struct footprint *footprint, const char *group, const char *key, const char *label,
    double stock, double ours)
{
	struct measure *measure = &footprint->measures[footprint->count];

	assert(footprint->count < MAX_MEASURES);
	footprint->count++;
	*measure = (struct measure){.group = group,
				    .key = key,
				    .label = label,
				    .sides = {stock, ours},
				    .at_least = NAN,
				    .at_most = NAN};
	return measure;
}

static int
run(const char *worker, const char *nic, const char *argument, void *output, size_t size)
{
	struct command model = {0}, arguments = {0};

	command_append(&model, "--nic", nic, "--nic", nic, "--", NULL);
	command_append(&arguments, argument, NULL);
	if (run_worker(worker, &model, &arguments, output, size) == 0)
		return 0;
	warnx("measuring the footprint failed; the cause is above");
	return -1;
}

static int
measure_layout(struct footprint *footprint, const struct layout *layout)
{
	static const char *const stall_names[STALL_BURSTS][2] = {
		[STALL_BURST_32] = {"accepted_burst_32", "packets a stalled queue takes, burst 32"},
		[STALL_BURST_1] = {"accepted_burst_1", "packets a stalled queue takes, burst 1"},
	};
	const double per_pair = 1024.0 * FOOTPRINT_PAIRS;
	struct holding sides[SIDES];
	const struct holding *stock = &sides[SIDE_STOCK], *ours = &sides[SIDE_OURS];
	struct measure *heap;

	if (run("mlxring-bench-footprint", layout->nic, layout->devargs, sides, sizeof(sides)) < 0)
		return -1;
	add(footprint, layout->name, "probe_kib", "EAL heap for the probe, KiB",
	    stock->probe_heap / 1024.0, ours->probe_heap / 1024.0);
	heap = add(footprint, layout->name, "pair_kib", "EAL heap per queue pair, KiB",
		   stock->queue_heap / per_pair, ours->queue_heap / per_pair);
	heap->decimals = 1;
	heap->at_most = layout->heap_target * heap->sides[SIDE_STOCK];
	add(footprint, layout->name, "umems", "umems", stock->umems, ours->umems)->at_most =
		MAX_UMEMS;
	for (enum stall_burst burst = 0; burst < STALL_BURSTS; burst++)
		add(footprint, layout->name, stall_names[burst][0], stall_names[burst][1],
		    stock->accepted[burst], ours->accepted[burst])
			->at_least = ceil(MIN_ACCEPTED * FOOTPRINT_DESCRIPTORS);
	return 0;
}

/* Without the base port's cost, which would make few queues look dear and so hide growth. */
static double
per_queue(const double totals[PORT_SIZES], enum port_size size)
{
	return (totals[size] - totals[BASE_PORT]) / (port_queues(size) - port_queues(BASE_PORT));
}

static void
add_growth(struct footprint *footprint, const char *group, double totals[SIDES][PORT_SIZES])
{
	const double *stock = totals[SIDE_STOCK], *ours = totals[SIDE_OURS];
	struct measure *large;

	add(footprint, group, "base", "a port with 16 queues", stock[BASE_PORT], ours[BASE_PORT]);
	add(footprint, group, "per_queue_64", "each further queue, up to 64",
	    per_queue(stock, SMALL_PORT), per_queue(ours, SMALL_PORT))
		->decimals = 1;
	large = add(footprint, group, "per_queue_640", "each further queue, up to 640",
		    per_queue(stock, LARGE_PORT), per_queue(ours, LARGE_PORT));
	large->decimals = 1;
	large->at_most = MAX_GROWTH * per_queue(ours, SMALL_PORT);
}

static int
time_setup(struct footprint *footprint, unsigned int rounds)
{
	double times[SIDES][PORT_SIZES], ioctls[SIDES][PORT_SIZES];
	struct setup setups[SIDES][PORT_SIZES];
	char text[16];

	snprintf(text, sizeof(text), "%u", rounds);
	if (run("mlxring-bench-setup", "cx5", text, setups, sizeof(setups)) < 0)
		return -1;
	for (enum side side = 0; side < SIDES; side++) {
		for (enum port_size size = 0; size < PORT_SIZES; size++) {
			times[side][size] = quartile(setups[side][size].microseconds, rounds, 2);
			ioctls[side][size] = setups[side][size].ioctls;
		}
	}
	add_growth(footprint, "setup-microseconds", times);
	add_growth(footprint, "setup-ioctls", ioctls);
	return 0;
}

int
measure_footprint(struct footprint *footprint, unsigned int rounds)
{
	warnx("measuring the footprint");
	footprint->count = 0;
	for (size_t i = 0; i < sizeof(layouts) / sizeof(layouts[0]); i++)
		if (measure_layout(footprint, &layouts[i]) < 0)
			return -1;
	return time_setup(footprint, MIN(rounds, MAX_SETUP_ROUNDS));
}

bool
measure_is_judged(const struct measure *measure)
{
	return !isnan(measure->at_least) || !isnan(measure->at_most);
}

bool
measure_is_met(const struct measure *measure)
{
	const double ours = measure->sides[SIDE_OURS];

	return !(ours < measure->at_least || ours > measure->at_most);
}

void
print_footprint(FILE *out, const struct footprint *footprint)
{
	const char *group = "";

	fprintf(out,
		"Footprint of %d queue pairs of %d descriptors, and set-up on mlx5\n\n%52s%10s\n",
		FOOTPRINT_PAIRS, FOOTPRINT_DESCRIPTORS, side_names[SIDE_STOCK],
		side_names[SIDE_OURS]);
	for (unsigned int i = 0; i < footprint->count; i++) {
		const struct measure *measure = &footprint->measures[i];
		const bool upper = isnan(measure->at_least);

		if (strcmp(group, measure->group) != 0)
			fprintf(out, "%s\n", measure->group);
		group = measure->group;
		fprintf(out, "  %-40s%10.*f%10.*f", measure->label, measure->decimals,
			measure->sides[SIDE_STOCK], measure->decimals, measure->sides[SIDE_OURS]);
		if (measure_is_judged(measure))
			fprintf(out, "   at %s %.*f: %s", upper ? "most" : "least",
				measure->decimals, upper ? measure->at_most : measure->at_least,
				verdict(measure_is_met(measure)));
		fputc('\n', out);
	}
}
