/* SPDX-License-Identifier: BSD-3-Clause */

#include "application.h"

#include <stdlib.h>
#include <string.h>

#include "frames.h"
#include "measure.h"

void
application_swap(struct rte_mbuf **mbufs, uint16_t count)
{
	for (unsigned int i = 0; i < count; i++) {
		struct rte_ether_hdr *header = rte_pktmbuf_mtod(mbufs[i], struct rte_ether_hdr *);
		struct rte_ether_addr destination;

		if (i + 1 < count)
			rte_prefetch0(rte_pktmbuf_mtod(mbufs[i + 1], void *));
		destination = header->dst_addr;
		header->dst_addr = header->src_addr;
		header->src_addr = destination;
	}
}

/* Both lanes draw the same numbers. */
static unsigned int
draw(struct lane *lane, unsigned int limit)
{
	return (unsigned int)rand_r(&lane->traffic.seed) % limit;
}

/* The far end sends the same frames again. A replay has their completions already. */
static void
drop(const struct lane *lane, struct rte_mbuf **mbufs, uint16_t count)
{
	for (unsigned int i = 0; i < count && !lane->replayed; i++)
		lane_require(lane, "have a frame sent to it",
			     lane->model->inject(lane->side, rte_pktmbuf_mtod(mbufs[i], void *),
						 mbufs[i]->data_len));
	rte_pktmbuf_free_bulk(mbufs, count);
}

/* The frames are for another address, so they do not come back. */
static uint16_t
generate(const struct lane *lane, struct rte_mbuf **mbufs)
{
	const struct bench_case *bench_case = lane->bench_case;
	const struct rte_ether_hdr header = {
		.dst_addr = {{0x06}},
		.src_addr = lane->mac,
		.ether_type = RTE_BE16(RTE_ETHER_TYPE_IPV4),
	};

	lane_require(lane, "get mbufs",
		     rte_pktmbuf_alloc_bulk(lane->pools[0], mbufs, bench_case->burst));
	for (unsigned int i = 0; i < bench_case->burst; i++)
		memcpy(rte_pktmbuf_append(mbufs[i], bench_case->length), &header, sizeof(header));
	return bench_case->burst;
}

/* In a fixed order, the processor would learn which length comes next. */
static void
shuffle(struct lane *lane, struct rte_mbuf **mbufs, uint16_t count)
{
	uint8_t *order = lane->traffic.order;

	for (unsigned int i = 1; i < count; i++) {
		const unsigned int other = draw(lane, i + 1);

		RTE_SWAP(mbufs[i], mbufs[other]);
		RTE_SWAP(order[i], order[other]);
	}
}

/* The frames join a line, and a random number leave from its front. The next poll finds those. */
static uint16_t
keep_some_back(struct lane *lane, struct rte_mbuf **mbufs, uint16_t count)
{
	struct traffic *traffic = &lane->traffic;
	const unsigned int waiting = traffic->kept + count;
	const unsigned int drawn = 1 + draw(lane, lane->bench_case->burst);
	const unsigned int leaving = RTE_MIN(drawn, waiting);

	memcpy(traffic->line + traffic->kept, mbufs, count * sizeof(struct rte_mbuf *));
	memcpy(mbufs, traffic->line, leaving * sizeof(struct rte_mbuf *));
	traffic->kept = waiting - leaving;
	memmove(traffic->line, traffic->line + leaving, traffic->kept * sizeof(struct rte_mbuf *));
	return leaving;
}

uint16_t
application_turn(struct lane *lane, struct rte_mbuf **mbufs, uint16_t count)
{
	const struct bench_case *bench_case = lane->bench_case;

	if (bench_case->rx_only) {
		drop(lane, mbufs, count);
		return 0;
	}
	if (bench_case->tx_only)
		count = generate(lane, mbufs);
	if (bench_case->macswap)
		application_swap(mbufs, count);
	if (bench_case->imix)
		shuffle(lane, mbufs, count);
	if (bench_case->random_bursts)
		count = keep_some_back(lane, mbufs, count);
	lane->traffic.sent += count;
	return frames_prepare(lane, mbufs, count);
}

void
application_finish(struct lane *lane)
{
	struct traffic *traffic = &lane->traffic;

	check_sent(lane, rte_eth_tx_burst(lane->port, 0, traffic->line, traffic->kept),
		   traffic->kept);
	traffic->sent += traffic->kept;
	traffic->kept = 0;
}
