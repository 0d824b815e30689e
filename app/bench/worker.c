/* SPDX-License-Identifier: BSD-3-Clause */

/* The measured program: io forwarding through both drivers, on a stepped model. */

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include <valgrind/callgrind.h>

#include <rte_cycles.h>
#include <rte_eal.h>
#include <rte_string_fns.h>

#include "lane.h"

/* Each is many laps of the rings, so that every refill and completion is averaged in. */
#define WARM_UP_PACKETS 4096
#define TIMED_PACKETS 8192
#define COUNTED_PACKETS 16384

/* Callgrind collects inside these two, and nowhere else. Global, so that they keep their names. */
uint16_t counted_rx_burst(uint16_t port, struct rte_mbuf **mbufs, uint16_t count);
uint16_t counted_tx_burst(uint16_t port, struct rte_mbuf **mbufs, uint16_t count);

__rte_noinline uint16_t
counted_rx_burst(uint16_t port, struct rte_mbuf **mbufs, uint16_t count)
{
	return rte_eth_rx_burst(port, 0, mbufs, count);
}

__rte_noinline uint16_t
counted_tx_burst(uint16_t port, struct rte_mbuf **mbufs, uint16_t count)
{
	return rte_eth_tx_burst(port, 0, mbufs, count);
}

/* Forwards at least that many packets, and returns how many. DIRECTIONS counts neither call. */
static uint64_t
forward(struct lane *lane, unsigned int packets, enum direction counted)
{
	const uint64_t before = lane->forwarded;
	struct rte_mbuf *mbufs[MAX_BURST];

	while (lane->forwarded - before < packets) {
		uint16_t received, sent;

		lane->model->step();
		received = counted == RX ? counted_rx_burst(lane->port, mbufs, lane->poll_size)
					 : rte_eth_rx_burst(lane->port, 0, mbufs, lane->poll_size);
		sent = counted == TX ? counted_tx_burst(lane->port, mbufs, received)
				     : rte_eth_tx_burst(lane->port, 0, mbufs, received);
		lane_account(lane, received, sent);
	}
	return lane->forwarded - before;
}

static void
count_instructions(struct lane *lanes, struct count *count)
{
	CALLGRIND_START_INSTRUMENTATION;
	for (enum side side = 0; side < SIDES; side++) {
		for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
			count->packets[side][direction] =
				forward(&lanes[side], COUNTED_PACKETS, direction);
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

/* A third, empty interval measures what reading the clock adds to the other two. */
static void
time_block(struct lane *lane, double ticks[DIRECTIONS])
{
	const uint64_t before = lane->forwarded;
	struct rte_mbuf *mbufs[MAX_BURST];
	int64_t rx = 0, tx = 0, empty = 0;

	while (lane->forwarded - before < TIMED_PACKETS) {
		int64_t start, polled, passed_on;
		uint16_t received, sent;

		lane->model->step();
		start = fenced_tsc();
		received = rte_eth_rx_burst(lane->port, 0, mbufs, lane->poll_size);
		polled = fenced_tsc();
		sent = rte_eth_tx_burst(lane->port, 0, mbufs, received);
		passed_on = fenced_tsc();
		empty += fenced_tsc() - passed_on;
		rx += polled - start;
		tx += passed_on - polled;
		lane_account(lane, received, sent);
	}
	ticks[RX] = (double)(rx - empty) / (lane->forwarded - before);
	ticks[TX] = (double)(tx - empty) / (lane->forwarded - before);
}

static struct device_work
work_per_packet(const struct mlxsim_counters *before, const struct mlxsim_counters *after)
{
	const double packets = after->rx_frames - before->rx_frames;

	return (struct device_work){
		.dma_reads = (after->dma_reads - before->dma_reads) / packets,
		.dma_read_bytes = (after->dma_read_bytes - before->dma_read_bytes) / packets,
		.dma_write_bytes = (after->dma_write_bytes - before->dma_write_bytes) / packets,
		.doorbells = (after->doorbells - before->doorbells) / packets,
		.compressed = (after->rx_compressed - before->rx_compressed) / packets,
	};
}

static void
time_pairs(struct lane *lanes, unsigned int pairs, struct timing *timing)
{
	struct mlxsim_counters before[SIDES];

	for (enum side side = 0; side < SIDES; side++)
		before[side] = lane_counters(&lanes[side]);
	/* The sides take turns to go first, so that a drift in the machine's speed favours neither.
	 */
	for (unsigned int pair = 0; pair < pairs; pair++) {
		for (unsigned int turn = 0; turn < SIDES; turn++) {
			const enum side side = (pair + turn) % SIDES;

			time_block(&lanes[side], timing->ticks[pair][side]);
		}
	}
	for (enum side side = 0; side < SIDES; side++) {
		const struct mlxsim_counters after = lane_counters(&lanes[side]);

		timing->device[side] = work_per_packet(&before[side], &after);
		timing->packets[side] = lanes[side].forwarded;
		rte_strlcpy(timing->drivers[side], lanes[side].driver,
			    sizeof(timing->drivers[side]));
	}
}

static void
save(const char *path, const void *data, size_t size)
{
	FILE *file = fopen(path, "wb");

	if (file == NULL || fwrite(data, size, 1, file) != 1 || fclose(file) != 0)
		err(EXIT_FAILURE, "cannot write %s", path);
}

int
main(int argc, char **argv)
{
	static struct timing timing;
	const int eal_args = argc > 1 ? rte_eal_init(argc, argv) : 0;
	const struct bench_case *bench_case = NULL;
	struct lane lanes[SIDES];
	struct count count;
	unsigned long pairs = 0;

	if (eal_args < 0)
		errx(EXIT_FAILURE, "EAL did not start: %s", rte_strerror(rte_errno));
	argv += eal_args;
	if (argc - eal_args == 4) {
		bench_case = bench_case_find(argv[1]);
		pairs = strtoul(argv[2], NULL, 10);
	}
	/* The arguments are CASE PAIRS FILE, where 0 pairs asks for the instruction count. */
	if (bench_case == NULL || pairs > MAX_PAIRS)
		errx(2, "this program is a part of mlxring-bench; run that instead");

	for (enum side side = 0; side < SIDES; side++) {
		lane_open(&lanes[side], bench_case, side);
		forward(&lanes[side], WARM_UP_PACKETS, DIRECTIONS);
	}
	if (pairs > 0) {
		time_pairs(lanes, pairs, &timing);
		save(argv[3], &timing, sizeof(timing));
	} else {
		count_instructions(lanes, &count);
		save(argv[3], &count, sizeof(count));
	}
	for (enum side side = 0; side < SIDES; side++)
		lane_close(&lanes[side]);
	rte_eal_cleanup();
	return EXIT_SUCCESS;
}
