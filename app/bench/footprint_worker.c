/* SPDX-License-Identifier: BSD-3-Clause */

/* Starts a port of many queues with each driver in turn, and takes stock of what it holds. */

#include <inttypes.h>
#include <string.h>

#include <rte_malloc.h>

#include "lane.h"
#include "worker.h"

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

static unsigned int
count_umems(const struct lane *lane)
{
	unsigned int count, umems = 0;
	const struct mlxsim_region *regions = lane_regions(lane, &count);

	for (unsigned int i = 0; i < count; i++)
		umems += regions[i].kind == MLXSIM_UMEM;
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
		if ((accepted += taken) > 64 * lane->bench_case->descriptors)
			errx(EXIT_FAILURE, "%s takes packets without end", lane->driver);
	while (lane->model->step() > 0)
		continue;
	left = lane_counters(lane).tx_frames - before;
	if (left != accepted)
		errx(EXIT_FAILURE, "%s accepted %u packets, but %" PRIu64 " left", lane->driver,
		     accepted, left);
	return accepted;
}

/* The heap's figures are in bytes, and that of the queues is for all of them. */
static json_t *
take_stock(const struct bench_case *bench_case, enum side side)
{
	json_int_t before = heap_in_use(), probe_heap, queue_heap;
	unsigned int accepted_32, accepted_1, umems;
	struct lane lane;

	lane_open(&lane, bench_case, side);
	probe_heap = heap_in_use() - before;
	lane_create_pools(&lane);
	before = heap_in_use();
	lane_start(&lane);
	accepted_32 = fill_stalled_queue(&lane, 0, 32);
	accepted_1 = fill_stalled_queue(&lane, 1, 1);
	queue_heap = heap_in_use() - before;
	umems = count_umems(&lane);
	lane_close(&lane);
	return json_pack("{sI sI si si si}", "probe_heap", probe_heap, "queue_heap", queue_heap,
			 "umems", umems, "accepted_burst_32", accepted_32, "accepted_burst_1",
			 accepted_1);
}

/* The argument is the case. The result has an entry for each side. */
int
main(int argc, char **argv)
{
	const struct bench_case bench_case = bench_case_parse(worker_start(argc, argv, 1)[0]);
	json_t *result = json_array();

	for (enum side side = 0; side < SIDES; side++)
		json_array_append_new(result, take_stock(&bench_case, side));
	return worker_finish(result);
}
