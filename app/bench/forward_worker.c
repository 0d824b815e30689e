/* SPDX-License-Identifier: BSD-3-Clause */

/* The measured program: io forwarding through both drivers, on a stepped model. */

#include <err.h>
#include <stdlib.h>

#include <valgrind/callgrind.h>

#include "frames.h"
#include "measure.h"
#include "other_core.h"
#include "worker.h"

/* An empty poll is too short to time alone. */
#define IDLE_POLLS 32

/* Many laps of a ring, so that every refill and completion is averaged in. */
static unsigned int
block_packets(const struct bench_case *bench_case)
{
	const bool slow_to_model = bench_case->burst < 32 || bench_case->length > 64;

	return slow_to_model ? 1024 : 8192;
}

/* A turn is the polls before one Tx call, and that call. */
static unsigned int
turn_polls(const struct bench_case *bench_case)
{
	return bench_case->idle ? IDLE_POLLS : bench_case->pools;
}

/* Returns what the turn counts for. Short bursts would make the sides incomparable. */
static unsigned int
account_for_polls(struct lane *lane, uint16_t received)
{
	const struct bench_case *bench_case = lane->bench_case;
	const unsigned int due = bench_case->idle ? 0 : bench_case->pools * bench_case->burst;

	if (bench_case->ragged ? received == 0 : received != due)
		errx(EXIT_FAILURE, "%s received %u frames, not %u", lane->driver, received, due);
	lane->sent += received;
	return bench_case->idle ? IDLE_POLLS : received;
}

static __rte_always_inline uint16_t
poll_turn(const struct lane *lane, uint16_t tx_queue, struct rte_mbuf **mbufs, bool counted)
{
	const unsigned int polls = turn_polls(lane->bench_case), pools = lane->bench_case->pools;
	const unsigned int stride = lane->bench_case->idle ? 0 : 1;
	uint16_t received = 0;

	/* An idle queue that returns frames must not overrun the array. */
	for (unsigned int i = 0; i < polls && received <= MAX_TURN - MAX_BURST; i++)
		received += (counted ? counted_rx_burst
				     : rte_eth_rx_burst)(lane->port, tx_queue * pools + i * stride,
							 mbufs + received, lane->poll_size);
	return received;
}

/* DIRECTIONS counts neither call. */
static unsigned int
forward_turn(struct lane *lane, uint16_t queue, enum direction counted)
{
	struct rte_mbuf *mbufs[MAX_TURN];
	uint16_t count = poll_turn(lane, queue, mbufs, counted == RX);
	const unsigned int packets = account_for_polls(lane, count);

	if (count > 0) {
		count = frames_prepare(lane, mbufs, count);
		check_sent(lane,
			   counted == TX ? counted_tx_burst(lane->port, queue, mbufs, count)
					 : rte_eth_tx_burst(lane->port, queue, mbufs, count),
			   count);
	}
	return packets;
}

/* Forwards at least that many packets, and returns how many. */
static uint64_t
forward(struct lane *lane, unsigned int packets, enum direction counted)
{
	uint64_t done = 0;

	while (done < packets) {
		lane->model->step();
		for (unsigned int queue = 0; queue < lane->bench_case->queues; queue++)
			done += forward_turn(lane, queue, counted);
	}
	return done;
}

static void
count_instructions(struct lane *lanes, json_t *result)
{
	const struct bench_case *bench_case = lanes->bench_case;

	CALLGRIND_START_INSTRUMENTATION;
	for (enum side side = 0; side < SIDES; side++) {
		for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
			if (direction == TX && bench_case->idle)
				continue;
			dump_count(result, side, direction,
				   forward(&lanes[side], 2 * block_packets(bench_case), direction));
		}
	}
	CALLGRIND_STOP_INSTRUMENTATION;
}

static unsigned int
time_turn(struct lane *lane, uint16_t queue, int64_t ticks[DIRECTIONS])
{
	struct rte_mbuf *mbufs[MAX_TURN];
	unsigned int packets;
	uint16_t count, sent;
	int64_t start;

	start = fenced_tsc();
	count = poll_turn(lane, queue, mbufs, false);
	ticks[RX] += ticks_since(start);
	packets = account_for_polls(lane, count);
	if (count > 0) {
		count = frames_prepare(lane, mbufs, count);
		start = fenced_tsc();
		sent = rte_eth_tx_burst(lane->port, queue, mbufs, count);
		ticks[TX] += ticks_since(start);
		check_sent(lane, sent, count);
	}
	return packets;
}

static void
time_block(struct lane *lane, step_function *step, double per_packet[DIRECTIONS])
{
	int64_t ticks[DIRECTIONS] = {0};
	unsigned int done = 0;

	while (done < block_packets(lane->bench_case)) {
		step();
		for (unsigned int queue = 0; queue < lane->bench_case->queues; queue++)
			done += time_turn(lane, queue, ticks);
	}
	for (enum direction direction = 0; direction < DIRECTIONS; direction++)
		per_packet[direction] = (double)ticks[direction] / done;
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
		packets += forward_turn(lane, turn % lane->bench_case->queues, DIRECTIONS);
		lane->model->step();
	}
	describe_lane(result, lane, &before, packets);
}

static void
take_timing(struct lane *lanes, unsigned int pairs, json_t *result)
{
	for (enum side side = 0; side < SIDES; side++)
		observe(&lanes[side], result);
	time_pairs(result, lanes, pairs, time_block, lanes->model->step);
	if (!other_core_start(lanes->model, PATIENCE_US * lanes->bench_case->queues))
		return;
	time_pairs(result, lanes, pairs, time_block, other_core_step);
	other_core_stop();
}

/* An idle lane carries frames before and after, to show that its empty polls are real ones. */
static void
begin(struct lane *lane, const struct bench_case *bench_case, enum side side)
{
	lane_open(lane, bench_case, side);
	lane_create_pools(lane);
	lane_start(lane);
	frames_launch(lane);
	if (bench_case->idle)
		frames_collect(lane);
	forward(lane, RTE_MAX(4096U, 2 * bench_case->descriptors * lane->rx_queues), DIRECTIONS);
}

static void
end(struct lane *lane, json_t *result)
{
	if (lane->bench_case->idle)
		frames_launch(lane);
	describe_traffic(result, lane, frames_collect(lane));
	lane_close(lane);
}

/* The arguments are the case and the number of pairs, where 0 asks for the instruction count. */
int
main(int argc, char **argv)
{
	struct bench_case bench_case;
	struct lane lanes[SIDES];
	unsigned long pairs;
	char **arguments;
	json_t *result;

	other_core_init();
	arguments = worker_start(argc, argv, 2);
	bench_case = bench_case_parse(arguments[0]);
	pairs = strtoul(arguments[1], NULL, 10);
	result = empty_result();

	for (enum side side = 0; side < SIDES; side++)
		begin(&lanes[side], &bench_case, side);
	if (pairs > 0)
		take_timing(lanes, pairs, result);
	else
		count_instructions(lanes, result);
	for (enum side side = 0; side < SIDES; side++)
		end(&lanes[side], result);
	return worker_finish(result);
}
