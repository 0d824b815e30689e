/* SPDX-License-Identifier: BSD-3-Clause */

/* The measured program: forwarding through both drivers, on a stepped model or in replay. */

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include <valgrind/callgrind.h>

#include "application.h"
#include "forward.h"
#include "frames.h"
#include "other_core.h"
#include "replay.h"
#include "worker.h"

/* Every replay has the same random choices. They must be too many for a processor to learn. */
#define RANDOM_REPLAY_PACKETS 32768U

/* Many laps of a ring, so that every refill and completion is averaged in. */
static unsigned int
block_packets(const struct bench_case *bench_case)
{
	const bool slow_to_model =
		bench_case->burst < 32 || bench_case->length > 64 || bench_case->imix;

	return slow_to_model ? 1024 : 8192;
}

static unsigned int
lap_packets(const struct lane *lane)
{
	return lane->bench_case->descriptors * lane->rx_queues;
}

static void
count_instructions(struct lane *lanes, json_t *result)
{
	const struct bench_case *bench_case = lanes->bench_case;

	CALLGRIND_START_INSTRUMENTATION;
	for (struct lane *lane = lanes; lane < lanes + SIDES; lane++) {
		for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
			struct meter meter = {.counted = {direction == RX, direction == TX}};

			if (forward_uses(bench_case, direction))
				dump_count(result, lane->side, direction,
					   forward(lane, lane->model->step,
						   2 * block_packets(bench_case), &meter));
		}
	}
	CALLGRIND_STOP_INSTRUMENTATION;
}

static void
time_packets(struct lane *lane, step_function *step, unsigned int packets,
	     double per_packet[DIRECTIONS])
{
	const bool has_host_headers = !lane->bench_case->gpu || lane->bench_case->split != 0;
	struct meter meter = {.timed = true,
			      .touches = step == replay_cold_step && has_host_headers};
	const unsigned int done = forward(lane, step, packets, &meter);

	for (enum direction direction = 0; direction < DIRECTIONS; direction++)
		per_packet[direction] = (double)meter.ticks[direction] / done;
}

static void
time_block(struct lane *lane, step_function *step, double per_packet[DIRECTIONS])
{
	time_packets(lane, step, block_packets(lane->bench_case), per_packet);
}

/*
 * Putting a lane back disturbs the caches, so the first lap is not timed. Every replay starts at
 * the same place in the rings, so a part of a lap would always favour one driver.
 */
static void
time_replayed_block(struct lane *lane, step_function *step, double per_packet[DIRECTIONS])
{
	const struct bench_case *bench_case = lane->bench_case;
	const bool random = bench_case->imix || bench_case->random_bursts;
	const unsigned int packets = random ? RANDOM_REPLAY_PACKETS : block_packets(bench_case);

	forward(lane, step, lap_packets(lane), &(struct meter){0});
	time_packets(lane, step, RTE_MAX(packets, 2 * lap_packets(lane)), per_packet);
}

/* The model steps after each turn, or several queues' doorbells would overwrite each other. */
static void
observe(struct lane *lane, json_t *result)
{
	struct mlxsim_counters before;
	double packets = 0;

	lane->model->step();
	before = lane_counters(lane);
	for (unsigned int turn = 0; packets < 2 * block_packets(lane->bench_case); turn++) {
		packets += forward_turn(lane, turn % lane->bench_case->queues, &(struct meter){0});
		lane->model->step();
	}
	describe_lane(result, lane, &before, packets);
}

static bool
is_among(const char *word, char **words)
{
	while (*words != NULL && strcmp(*words, word) != 0)
		words++;
	return *words != NULL;
}

static void
take_timing(struct lane *lanes, unsigned int pairs, char **series, json_t *result)
{
	for (enum side side = 0; side < SIDES; side++)
		observe(&lanes[side], result);
	if (is_among("replay", series)) {
		replay_record(lanes, time_replayed_block);
		time_pairs(result, "replay", lanes, pairs, replay_block, replay_step);
		if (is_among("cold", series))
			time_pairs(result, "cold", lanes, pairs, replay_block, replay_cold_step);
		replay_finish();
	}
	if (is_among("same_core", series))
		time_pairs(result, "same_core", lanes, pairs, time_block, lanes->model->step);
	if (is_among("other_core", series) && other_core_find() >= 0)
		time_pairs(result, "other_core", lanes, pairs, time_block, other_core_step);
}

/* Every lane carries frames before and after, to show that its queues are real ones. */
static void
begin(struct lane *lane, const struct bench_case *bench_case, enum side side)
{
	lane_open(lane, bench_case, side);
	lane_create_pools(lane);
	lane_start(lane);
	frames_launch(lane);
	if (!forward_circulates(bench_case))
		frames_collect(lane);
	forward(lane, lane->model->step, RTE_MAX(4096U, 2 * lap_packets(lane)), &(struct meter){0});
}

static void
end(struct lane *lane, json_t *result)
{
	application_finish(lane);
	if (!forward_circulates(lane->bench_case))
		frames_launch(lane);
	describe_traffic(result, lane, frames_collect(lane));
	lane_close(lane);
}

/*
 * The arguments are the case, the number of pairs and the series to time. 0 pairs asks for the
 * instruction count instead.
 */
int
main(int argc, char **argv)
{
	struct bench_case bench_case;
	struct lane lanes[SIDES];
	unsigned long pairs;
	bool second_core;
	char **arguments;
	json_t *result;

	other_core_init();
	arguments = worker_start(argc, argv, 2);
	bench_case = bench_case_parse(arguments[0]);
	pairs = strtoul(arguments[1], NULL, 10);
	result = empty_result();
	/* Valgrind runs one thread at a time, so under it nothing comes of spinning. */
	second_core =
		other_core_start(mlxsim_attach(), pairs > 0 ? PATIENCE_US * bench_case.queues : 0);
	if (bench_case.pipeline && !second_core)
		errx(EXIT_FAILURE, "a pipeline needs two cores, not two threads of one core");

	for (enum side side = 0; side < SIDES; side++)
		begin(&lanes[side], &bench_case, side);
	if (pairs > 0)
		take_timing(lanes, pairs, arguments + 2, result);
	else
		count_instructions(lanes, result);
	for (enum side side = 0; side < SIDES; side++)
		end(&lanes[side], result);
	if (second_core)
		other_core_stop();
	return worker_finish(result);
}
