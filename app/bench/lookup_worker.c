/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The measured program of the key look-up cases: both drivers send from many places in turn. Only
 * Tx is measured. The frames come back over the looped cable, and each is checked.
 */

#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>

#include <valgrind/callgrind.h>

#include "measure.h"
#include "other_core.h"
#include "places.h"
#include "primary.h"
#include "worker.h"

#define MIN_BLOCK 8192U

/* IEEE 802 keeps it for experiments. */
#define ETHER_TYPE 0x88b5

struct frame {
	struct rte_ether_hdr ether;
	uint64_t number;
} __attribute__((packed, aligned(2)));

/* What a Tx call is measured by. */
enum meter {
	TICKS,
	CALLGRIND, /* the reading is how often the thread slept, which callgrind cannot see */
};

static struct places *places;
static bool in_secondary;
static uint64_t rx_flags[SIDES];

/* A block visits every place. */
static unsigned int
block_packets(const struct bench_case *bench_case)
{
	return RTE_ALIGN_CEIL(RTE_MAX(MIN_BLOCK, bench_case->places), bench_case->burst);
}

static struct frame
frame_of(const struct lane *lane, uint64_t number)
{
	return (struct frame){
		.ether = {.dst_addr = lane->mac,
			  .src_addr = {{0x06}},
			  .ether_type = RTE_BE16(ETHER_TYPE)},
		.number = number,
	};
}

static void
build_burst(const struct lane *lane, struct rte_mbuf **mbufs)
{
	const struct bench_case *bench_case = lane->bench_case;

	for (unsigned int i = 0; i < bench_case->burst; i++) {
		const struct frame frame = frame_of(lane, lane->traffic.sent + i);

		mbufs[i] = places_take(places, frame.number % bench_case->places);
		memcpy(rte_pktmbuf_append(mbufs[i], bench_case->length), &frame, sizeof(frame));
	}
}

/* Returns the frames' offload flags. */
static uint64_t
check_burst(const struct lane *lane)
{
	const struct bench_case *bench_case = lane->bench_case;
	struct rte_mbuf *mbufs[MAX_BURST];
	const uint16_t count = rte_eth_rx_burst(lane->port, 0, mbufs, lane->poll_size);
	uint64_t flags = 0;

	if (count != bench_case->burst)
		errx(EXIT_FAILURE, "%s received %u frames, not %u", lane->driver, count,
		     bench_case->burst);
	for (unsigned int i = 0; i < count; i++) {
		const struct frame frame = frame_of(lane, lane->traffic.sent + i);

		if (mbufs[i]->pkt_len != bench_case->length ||
		    memcmp(rte_pktmbuf_mtod(mbufs[i], void *), &frame, sizeof(frame)) != 0)
			errx(EXIT_FAILURE, "%s damaged or reordered frame %" PRIu64, lane->driver,
			     lane->traffic.sent + i);
		flags |= mbufs[i]->ol_flags;
	}
	rte_pktmbuf_free_bulk(mbufs, count);
	return flags;
}

static long
sleeps_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

/* Returns the meter's reading. */
static int64_t
send_burst(const struct lane *lane, struct rte_mbuf **mbufs, enum meter meter)
{
	const uint16_t count = lane->bench_case->burst;
	int64_t start, reading;
	uint16_t sent;

	if (meter == CALLGRIND) {
		start = sleeps_so_far();
		sent = counted_tx_burst(lane->port, 0, mbufs, count);
		reading = sleeps_so_far() - start;
	} else {
		start = fenced_tsc();
		sent = rte_eth_tx_burst(lane->port, 0, mbufs, count);
		reading = ticks_since(start);
	}
	check_sent(lane, sent, count);
	return reading;
}

/* Returns the meter's reading for each packet. */
static double
send_block(struct lane *lane, step_function *step, enum meter meter)
{
	const unsigned int packets = block_packets(lane->bench_case);
	struct rte_mbuf *mbufs[MAX_BURST];
	int64_t total = 0;

	for (unsigned int done = 0; done < packets; done += lane->bench_case->burst) {
		build_burst(lane, mbufs);
		total += send_burst(lane, mbufs, meter);
		step();
		rx_flags[lane->side] |= check_burst(lane);
		lane->traffic.sent += lane->bench_case->burst;
	}
	return (double)total / packets;
}

static void
count_instructions(struct lane *lanes, json_t *result)
{
	CALLGRIND_START_INSTRUMENTATION;
	for (struct lane *lane = lanes; lane < lanes + SIDES; lane++) {
		describe(result, lane, "sleeps",
			 json_real(send_block(lane, lane->model->step, CALLGRIND)));
		dump_count(result, lane->side, TX, block_packets(lane->bench_case));
	}
	CALLGRIND_STOP_INSTRUMENTATION;
}

/* A secondary is also charged with what the primary's other threads did meanwhile. */
static void
time_block(struct lane *lane, step_function *step, double per_packet[DIRECTIONS])
{
	const double before = in_secondary ? primary_ticks() : 0;

	per_packet[RX] = 0;
	per_packet[TX] = send_block(lane, step, TICKS);
	if (in_secondary)
		per_packet[TX] += (primary_ticks() - before) / block_packets(lane->bench_case);
}

static void
take_timing(struct lane *lanes, unsigned int pairs, json_t *result)
{
	for (struct lane *lane = lanes; lane < lanes + SIDES; lane++) {
		const struct mlxsim_counters before = lane_counters(lane);

		send_block(lane, lane->model->step, TICKS);
		describe_lane(result, lane, &before, block_packets(lane->bench_case));
	}
	time_pairs(result, "same_core", lanes, pairs, time_block, lanes->model->step);
	if (in_secondary) {
		if (primary_move())
			time_pairs(result, "other_core", lanes, pairs, time_block,
				   lanes->model->step);
	} else if (other_core_start(lanes->model, PATIENCE_US)) {
		time_pairs(result, "other_core", lanes, pairs, time_block, other_core_step);
		other_core_stop();
	}
}

static json_t *
measure(struct lane *lanes, unsigned int pairs)
{
	json_t *result = empty_result();

	/* The first packet from a place may register it. */
	for (enum side side = 0; side < SIDES; side++)
		send_block(&lanes[side], lanes->model->step, TICKS);
	if (pairs > 0)
		take_timing(lanes, pairs, result);
	else
		count_instructions(lanes, result);
	for (enum side side = 0; side < SIDES; side++)
		describe_traffic(result, &lanes[side], rx_flags[side]);
	return result;
}

/*
 * The arguments are the case and the number of pairs, where 0 asks for the instruction count. Any
 * further ones are the command of a secondary process, which then measures and prints the result.
 */
int
main(int argc, char **argv)
{
	struct bench_case bench_case;
	struct lane lanes[SIDES];
	char **arguments, **secondary;
	json_t *result = NULL;
	unsigned long pairs;

	other_core_init();
	arguments = worker_start(argc, argv, 2);
	bench_case = bench_case_parse(arguments[0]);
	pairs = strtoul(arguments[1], NULL, 10);
	secondary = arguments[2] != NULL ? arguments + 2 : NULL;
	in_secondary = rte_eal_process_type() == RTE_PROC_SECONDARY;
	if (in_secondary) {
		places = primary_attach(lanes, &bench_case);
		return worker_finish(measure(lanes, pairs));
	}

	/* net_mlx5 registers the pools that exist when its port starts, and so never has to ask. */
	places = places_create(&bench_case, secondary != NULL);
	for (enum side side = 0; side < SIDES; side++) {
		lane_open(&lanes[side], &bench_case, side);
		lane_create_pools(&lanes[side]);
		lane_start(&lanes[side]);
	}
	if (secondary != NULL)
		primary_serve(lanes, places, secondary);
	else
		result = measure(lanes, pairs);
	for (enum side side = 0; side < SIDES; side++)
		lane_close(&lanes[side]);
	return result != NULL ? worker_finish(result) : rte_eal_cleanup();
}
