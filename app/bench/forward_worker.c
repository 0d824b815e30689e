/* SPDX-License-Identifier: BSD-3-Clause */

/* The measured program: io forwarding through both drivers, on a stepped model. */

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include <valgrind/callgrind.h>

#include <rte_cycles.h>
#include <rte_string_fns.h>

#include "frames.h"
#include "other_core.h"
#include "worker.h"

/* An empty poll is too short to time alone. */
#define IDLE_POLLS 32

/* Far more than the model needs for a step, for each queue that has a burst of long frames. */
#define PATIENCE_US 300

typedef unsigned int step_function(void);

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

static void
check_sent(const struct lane *lane, uint16_t sent, uint16_t offered)
{
	if (sent != offered)
		errx(EXIT_FAILURE, "%s sent %u packets of %u", lane->driver, sent, offered);
}

/* Callgrind collects inside these two, and nowhere else. Global, so that they keep their names. */
uint16_t counted_rx_burst(uint16_t port, uint16_t queue, struct rte_mbuf **mbufs, uint16_t count);
uint16_t counted_tx_burst(uint16_t port, uint16_t queue, struct rte_mbuf **mbufs, uint16_t count);

__rte_noinline uint16_t
counted_rx_burst(uint16_t port, uint16_t queue, struct rte_mbuf **mbufs, uint16_t count)
{
	return rte_eth_rx_burst(port, queue, mbufs, count);
}

__rte_noinline uint16_t
counted_tx_burst(uint16_t port, uint16_t queue, struct rte_mbuf **mbufs, uint16_t count)
{
	return rte_eth_tx_burst(port, queue, mbufs, count);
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
count_instructions(struct lane *lanes, struct count *count)
{
	const struct bench_case *bench_case = lanes->bench_case;

	CALLGRIND_START_INSTRUMENTATION;
	for (enum side side = 0; side < SIDES; side++) {
		for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
			if (direction == TX && bench_case->idle)
				continue;
			count->packets[side][direction] =
				forward(&lanes[side], 2 * block_packets(bench_case), direction);
			CALLGRIND_DUMP_STATS;
		}
	}
	CALLGRIND_STOP_INSTRUMENTATION;
}

/* The fences keep the model's stores out of an interval, and the driver's inside it. */
static inline int64_t
fenced_tsc(void)
{
	int64_t now;

	rte_mb();
	now = rte_rdtsc();
	rte_rmb();
	return now;
}

/* An empty interval after each call measures what reading the clock adds to it. */
static inline int64_t
ticks_since(int64_t start)
{
	const int64_t end = fenced_tsc();

	return end - start - (fenced_tsc() - end);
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

/* The sides take turns to go first, so that a drift in the machine's speed favours neither. */
static void
time_pairs(struct lane *lanes, unsigned int pairs, step_function *step,
	   double ticks[][SIDES][DIRECTIONS])
{
	for (unsigned int pair = 0; pair < pairs; pair++) {
		for (unsigned int turn = 0; turn < SIDES; turn++) {
			const enum side side = (pair + turn) % SIDES;

			time_block(&lanes[side], step, ticks[pair][side]);
		}
	}
}

/* The model steps after each turn, or several queues' doorbells would overwrite each other. */
static struct device_work
observe_device(struct lane *lane)
{
	struct mlxsim_counters before, after;
	double packets = 0;

	lane->model->step();
	before = lane_counters(lane);
	for (unsigned int turn = 0; packets < 2 * block_packets(lane->bench_case); turn++) {
		packets += forward_turn(lane, turn % lane->bench_case->queues, DIRECTIONS);
		lane->model->step();
	}
	after = lane_counters(lane);
	return (struct device_work){
		.dma_reads = (after.dma_reads - before.dma_reads) / packets,
		.dma_read_bytes = (after.dma_read_bytes - before.dma_read_bytes) / packets,
		.dma_write_bytes = (after.dma_write_bytes - before.dma_write_bytes) / packets,
		.doorbells = (after.doorbells - before.doorbells) / packets,
		.compressed = (after.rx_compressed - before.rx_compressed) / packets,
		.inlined = (after.tx_inlined - before.tx_inlined) / packets,
	};
}

static void
observe(struct lane *lane, struct conduct *conduct)
{
	struct rte_eth_burst_mode mode;

	conduct->device = observe_device(lane);
	rte_strlcpy(conduct->driver, lane->driver, sizeof(conduct->driver));
	if (rte_eth_rx_burst_mode_get(lane->port, 0, &mode) == 0)
		rte_strlcpy(conduct->burst_modes[RX], mode.info, sizeof(conduct->burst_modes[RX]));
	if (rte_eth_tx_burst_mode_get(lane->port, 0, &mode) == 0)
		rte_strlcpy(conduct->burst_modes[TX], mode.info, sizeof(conduct->burst_modes[TX]));
}

static void
take_timing(struct lane *lanes, unsigned int pairs, struct timing *timing)
{
	for (enum side side = 0; side < SIDES; side++)
		observe(&lanes[side], &timing->sides[side]);
	timing->tsc_hz = rte_get_tsc_hz();
	timing->placements = 1;
	time_pairs(lanes, pairs, lanes->model->step, timing->ticks[SAME_CORE]);
	if (!other_core_start(lanes->model, PATIENCE_US * lanes->bench_case->queues))
		return;
	timing->placements = PLACEMENTS;
	time_pairs(lanes, pairs, other_core_step, timing->ticks[OTHER_CORE]);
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
end(struct lane *lane, struct conduct *conduct)
{
	if (lane->bench_case->idle)
		frames_launch(lane);
	conduct->rx_flags = frames_collect(lane);
	conduct->packets = lane->sent;
	lane_close(lane);
}

/* The arguments are CASE PAIRS FILE, where 0 pairs asks for the instruction count. */
int
main(int argc, char **argv)
{
	static struct timing timing;
	struct bench_case bench_case;
	struct lane lanes[SIDES];
	struct count count = {0};
	unsigned long pairs;
	char **arguments;
	int index;

	other_core_init();
	arguments = worker_start(argc, argv, 3);
	index = bench_case_find(arguments[0]);
	pairs = strtoul(arguments[1], NULL, 10);
	if (index < 0 || pairs > MAX_PAIRS)
		worker_refuse();
	bench_case = bench_case_at(index);

	for (enum side side = 0; side < SIDES; side++)
		begin(&lanes[side], &bench_case, side);
	if (pairs > 0)
		take_timing(lanes, pairs, &timing);
	else
		count_instructions(lanes, &count);
	for (enum side side = 0; side < SIDES; side++)
		end(&lanes[side], &timing.sides[side]);
	return pairs > 0 ? worker_finish(arguments[2], &timing, sizeof(timing))
			 : worker_finish(arguments[2], &count, sizeof(count));
}
