/* SPDX-License-Identifier: BSD-3-Clause */

/* Starts a port of many queues with each driver in turn, and takes stock of what it holds. */

#include <inttypes.h>
#include <string.h>

#include <rte_malloc.h>

#include "footprint.h"
#include "lane.h"
#include "worker.h"

#define MAX_REGIONS 4096

static uint64_t
heap_in_use(void)
{
	struct rte_malloc_socket_stats stats;
	uint64_t bytes = 0;

	for (unsigned int i = 0; i < rte_socket_count(); i++)
		if (rte_malloc_get_socket_stats(rte_socket_id_by_idx(i), &stats) == 0)
			bytes += stats.heap_allocsz_bytes;
	return bytes;
}

/* A ring outside EAL's memory would be missing from the heap's figure. */
static unsigned int
count_umems(const struct lane *lane)
{
	static struct mlxsim_region regions[MAX_REGIONS];
	const unsigned int count = lane->model->regions(regions, MAX_REGIONS);
	unsigned int umems = 0;

	RTE_VERIFY(count <= MAX_REGIONS);
	for (unsigned int i = 0; i < count; i++) {
		if (regions[i].nic != lane->side)
			continue;
		if (rte_mem_virt2memseg_list(regions[i].addr) == NULL)
			errx(EXIT_FAILURE, "%s has %zu bytes of rings outside EAL's memory",
			     lane->driver, regions[i].length);
		umems += regions[i].kind == MLXSIM_UMEM;
	}
	return umems;
}

static uint16_t
offer(const struct lane *lane, uint16_t queue, uint16_t burst)
{
	const unsigned int length = lane->bench_case->length;
	struct rte_mbuf *mbufs[MAX_BURST];
	uint16_t taken;

	lane_require(lane, "get mbufs", rte_pktmbuf_alloc_bulk(lane->pools[0], mbufs, burst));
	for (unsigned int i = 0; i < burst; i++)
		memset(rte_pktmbuf_append(mbufs[i], length), 0, length);
	taken = rte_eth_tx_burst(lane->port, queue, mbufs, burst);
	rte_pktmbuf_free_bulk(mbufs + taken, burst - taken);
	return taken;
}

/* A packet counts only if it leaves once the device goes on, with no further call. */
static unsigned int
fill_stalled_queue(const struct lane *lane, uint16_t queue, uint16_t burst)
{
	const uint64_t before = lane_counters(lane).tx_frames;
	unsigned int accepted = 0;
	uint64_t left;

	for (uint16_t taken; (taken = offer(lane, queue, burst)) > 0;)
		if ((accepted += taken) > 64 * FOOTPRINT_DESCRIPTORS)
			errx(EXIT_FAILURE, "%s takes packets without end", lane->driver);
	while (lane->model->step() > 0)
		continue;
	left = lane_counters(lane).tx_frames - before;
	if (left != accepted)
		errx(EXIT_FAILURE, "%s accepted %u packets, but %" PRIu64 " left", lane->driver,
		     accepted, left);
	return accepted;
}

static struct holding
take_stock(const struct bench_case *bench_case, enum side side)
{
	uint64_t before = heap_in_use();
	struct holding holding;
	struct lane lane;

	lane_open(&lane, bench_case, side);
	holding.probe_heap = heap_in_use() - before;
	lane_create_pools(&lane);
	before = heap_in_use();
	lane_start(&lane);
	for (enum stall_burst burst = 0; burst < STALL_BURSTS; burst++)
		holding.accepted[burst] = fill_stalled_queue(&lane, burst, stall_burst_size(burst));
	holding.queue_heap = heap_in_use() - before;
	holding.umems = count_umems(&lane);
	lane_close(&lane);
	return holding;
}

/* The arguments are the devargs, which may be empty, and the file. */
int
main(int argc, char **argv)
{
	char **arguments = worker_start(argc, argv, 2);
	const struct bench_case bench_case = bench_case_with_defaults((struct bench_case){
		.devargs = arguments[0][0] != '\0' ? arguments[0] : NULL,
		.queues = FOOTPRINT_PAIRS,
		.descriptors = FOOTPRINT_DESCRIPTORS,
	});
	struct holding holdings[SIDES];

	for (enum side side = 0; side < SIDES; side++)
		holdings[side] = take_stock(&bench_case, side);
	return worker_finish(arguments[1], holdings, sizeof(holdings));
}
