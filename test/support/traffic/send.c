/* SPDX-License-Identifier: BSD-3-Clause */

#include <string.h>

#include "support/rng.h"
#include "traffic.h"

/* Longer than a compressed CQE block that fills one Rx burst. */
#define MAX_RUN 80

/* Kinds come in runs, because an adapter compresses only the CQEs of similar frames. */
static struct frame
next_frame(struct run *run, struct port *port, uint16_t queue)
{
	const struct options *options = &run->options;
	const uint32_t lengths = options->max_length - options->min_length + 1;
	struct stream *stream = &port->stream;
	struct frame frame = {
		.dst = stream->receiver->mac,
		.length = options->min_length + stream->next_seq % lengths,
		.seq = stream->next_seq++,
		.seed = options->seed,
		.sender = port - run->ports,
	};

	if (stream->run_left == 0) {
		stream->kind = rng_range(&run->rng, 0, FRAME_KINDS - 1);
		stream->run_left = rng_range(&run->rng, 1, rng_next(&run->rng) & 1 ? MAX_RUN : 4);
	}
	stream->run_left--;
	frame.kind = frame.length >= frame_min_length(stream->kind) ? stream->kind : FRAME_NON_IP;
	frame.flow = queue * FLOWS_PER_QUEUE + frame.kind * FLOWS_PER_KIND +
		     rng_range(&run->rng, 0, FLOWS_PER_KIND - 1);
	return frame;
}

static int
build_frame(struct run *run, struct port *port, uint16_t queue)
{
	struct stream *stream = &port->stream;
	struct backlog *backlog = &stream->backlogs[queue];
	const struct frame frame = next_frame(run, port, queue);
	struct sent_frame *slot = &stream->history[frame.seq % HISTORY];
	struct rte_mempool *pool = run->pools[rng_range(&run->rng, 0, run->options.two_pools)];
	const unsigned int segments = rng_range(&run->rng, 1, run->options.segments);
	struct rte_mbuf *mbuf;

	if (slot->awaited) {
		fprintf(stderr, "port %u: frame %u (%s, %u bytes) never arrived\n", port->id,
			slot->frame.seq, frame_kind_name(slot->frame.kind), slot->frame.length);
		return -1;
	}
	mbuf = frame_to_chain(&frame, pool, segments, &run->rng);
	if (mbuf == NULL) {
		fprintf(stderr, "pool %s is empty: the driver holds more mbufs than its rings do\n",
			pool->name);
		return -1;
	}
	*slot = (struct sent_frame){.frame = frame, .awaited = true};
	backlog->mbufs[backlog->count++] = mbuf;
	stream->to_build--;
	stream->receiver->rings->in_flight++;
	return 0;
}

/*
 * Every frame in flight may land in one Rx queue, and a driver may leave part of that ring empty
 * until a bulk refill. Half a ring is safe. A burst waits for room instead of shrinking.
 */
static int
build_burst(struct run *run, struct port *port, uint16_t queue)
{
	const uint32_t window = run->options.rx_descriptors / 2;
	struct stream *stream = &port->stream;
	uint32_t count;

	if (stream->next_burst == 0) {
		stream->next_burst = run->options.tx_burst;
		if (stream->next_burst == BURST_RANDOM)
			stream->next_burst = rng_range(&run->rng, 1, RTE_MIN(window, 100U));
	}
	count = RTE_MIN(stream->next_burst, stream->to_build);
	if (stream->receiver->rings->in_flight + count > window)
		return 0;
	stream->next_burst = 0;
	while (count-- > 0)
		if (build_frame(run, port, queue) < 0)
			return -1;
	return 0;
}

int
send_burst(struct run *run, struct port *port)
{
	struct stream *stream = &port->stream;
	const uint16_t queue = rng_range(&run->rng, 0, run->options.queues - 1);
	struct backlog *backlog = &stream->backlogs[queue];
	uint16_t sent;

	if (backlog->count == 0 && build_burst(run, port, queue) < 0)
		return -1;
	if (backlog->count == 0)
		return 0;
	sent = rte_eth_tx_burst(port->id, queue, backlog->mbufs, backlog->count);
	if (sent > backlog->count) {
		fprintf(stderr, "port %u: Tx took %u of %u frames\n", port->id, sent,
			backlog->count);
		return -1;
	}
	backlog->count -= sent;
	memmove(backlog->mbufs, backlog->mbufs + sent, backlog->count * sizeof(struct rte_mbuf *));
	run->totals.sent += sent;
	run->totals.short_tx_bursts += backlog->count > 0;
	return sent;
}
