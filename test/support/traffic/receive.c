/* SPDX-License-Identifier: BSD-3-Clause */

#include <inttypes.h>
#include <stdarg.h>

#include "support/rng.h"
#include "traffic.h"

#define MIN_WIRE_LEN (RTE_ETHER_MIN_LEN - RTE_ETHER_CRC_LEN)

/* No test frame earns these flags, so they show an ol_flags field that Rx did not write. */
#define STALE_FLAGS (RTE_MBUF_F_RX_VLAN | RTE_MBUF_F_RX_FDIR | RTE_MBUF_F_RX_IEEE1588_PTP)

struct arrival {
	const struct port *polled;
	uint16_t queue;
	const struct rte_mbuf *mbuf;
	/* NULL until the frame is identified. */
	const struct frame *frame;
	struct stream *stream;
};

static void print_fault(const struct arrival *arrival, const char *format, ...)
	__rte_format_printf(2, 3);

static void
print_fault(const struct arrival *arrival, const char *format, ...)
{
	const struct frame *frame = arrival->frame;
	va_list args;

	fprintf(stderr, "port %u queue %u: ", arrival->polled->id, arrival->queue);
	if (frame != NULL)
		fprintf(stderr, "frame %u (%s, %u bytes): ", frame->seq,
			frame_kind_name(frame->kind), frame->length);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
}

#define FAULT(arrival, ...) (print_fault(arrival, __VA_ARGS__), -1)

static int
identify(struct run *run, struct arrival *arrival)
{
	struct stream *stream;
	struct sent_frame *slot;
	uint8_t sender;
	uint32_t seq;

	if (!frame_identify(arrival->mbuf, &sender, &seq))
		return FAULT(arrival, "%u bytes that are no test frame", arrival->mbuf->data_len);
	if (sender >= run->options.ports)
		return FAULT(arrival, "frame %u names sender %u, which is no port", seq, sender);
	stream = &run->ports[sender].stream;
	slot = &stream->history[seq % HISTORY];
	if (stream->receiver->rings != arrival->polled->rings || slot->frame.length == 0 ||
	    slot->frame.seq != seq)
		return FAULT(arrival, "frame %u of sender %u is not due here; is --wire right?",
			     seq, sender);
	arrival->frame = &slot->frame;
	arrival->stream = stream;
	if (!slot->awaited)
		return FAULT(arrival, "arrived twice");
	slot->awaited = false;
	return 0;
}

static int
check_bytes(const struct arrival *arrival, bool real_cable)
{
	const struct rte_mbuf *mbuf = arrival->mbuf;
	const struct frame *frame = arrival->frame;
	/* A real MAC pads short frames on their way to the cable. */
	const bool padded =
		real_cable && frame->length < MIN_WIRE_LEN && mbuf->pkt_len == MIN_WIRE_LEN;
	const uint32_t length = RTE_MAX(frame->length, arrival->stream->shortest);
	int offset;

	if (mbuf->nb_segs != 1 || mbuf->next != NULL)
		return FAULT(arrival, "came as a chain of %u segments", mbuf->nb_segs);
	if (mbuf->data_len != mbuf->pkt_len || (mbuf->pkt_len != length && !padded))
		return FAULT(arrival, "pkt_len is %u and data_len %u", mbuf->pkt_len,
			     mbuf->data_len);
	offset = frame_compare(frame, mbuf);
	if (offset >= 0)
		return FAULT(arrival, "byte %d is wrong", offset);
	return 0;
}

static int
check_fields(const struct arrival *arrival)
{
	const struct rte_mbuf *mbuf = arrival->mbuf;
	const uint32_t type = frame_packet_type(arrival->frame);
	const uint16_t receiver = arrival->stream->receiver->id;

	if (mbuf->port != receiver)
		return FAULT(arrival, "mbuf port is %u, not %u", mbuf->port, receiver);
	if (mbuf->packet_type != type)
		return FAULT(arrival, "packet type is %#x, not %#x", mbuf->packet_type, type);
	if (mbuf->data_off != RTE_PKTMBUF_HEADROOM || rte_mbuf_refcnt_read(mbuf) != 1)
		return FAULT(arrival, "data_off is %u and refcnt %u", mbuf->data_off,
			     rte_mbuf_refcnt_read(mbuf));
	if (mbuf->ol_flags & STALE_FLAGS)
		return FAULT(arrival, "stale flags in %#" PRIx64, mbuf->ol_flags);
	return 0;
}

static int
check_rss(const struct arrival *arrival, struct totals *totals)
{
	const struct port *port = arrival->stream->receiver;
	const struct rte_mbuf *mbuf = arrival->mbuf;
	const bool flagged = mbuf->ol_flags & RTE_MBUF_F_RX_RSS_HASH;
	uint32_t hash = 0;
	/* A frame that is not hashed may come with a hash of 0, or with none. */
	const bool hashed = frame_rss_hash(arrival->frame, port->rss_types, port->rss_key, &hash);
	const uint32_t expected = port->big_endian_hash ? rte_cpu_to_be_32(hash) : hash;

	if (!flagged && hash != 0)
		return FAULT(arrival, "has no RSS hash");
	if (flagged && mbuf->hash.rss != expected)
		return FAULT(arrival, "RSS hash is %#x, not %#x", mbuf->hash.rss, expected);
	totals->hashes_checked += hashed;
	if (hashed && port->reta_size != 0) {
		const uint16_t queue = port->reta[hash % port->reta_size];

		if (arrival->queue != queue)
			return FAULT(arrival, "hash %#x belongs to queue %u", hash, queue);
		totals->queues_checked++;
	}
	return 0;
}

static int
check_order(const struct arrival *arrival)
{
	const struct frame *frame = arrival->frame;
	struct flow *flow = &arrival->stream->flows[frame->flow];

	if (flow->seen && flow->rx_queue != arrival->queue)
		return FAULT(arrival, "its flow came on queue %u before", flow->rx_queue);
	if (flow->seen && (int32_t)(frame->seq - flow->last_seq) < 0)
		return FAULT(arrival, "came after frame %u of the same flow", flow->last_seq);
	*flow = (struct flow){.seen = true, .rx_queue = arrival->queue, .last_seq = frame->seq};
	return 0;
}

static int
check_frame(struct run *run, const struct port *port, uint16_t queue, const struct rte_mbuf *mbuf)
{
	struct arrival arrival = {.polled = port, .queue = queue, .mbuf = mbuf};
	struct totals *totals = &run->totals;

	if (identify(run, &arrival) < 0 || check_bytes(&arrival, run->options.real_cable) < 0 ||
	    check_fields(&arrival) < 0 || check_order(&arrival) < 0 ||
	    (run->options.rss && check_rss(&arrival, totals) < 0))
		return -1;
	totals->received++;
	totals->bytes += mbuf->pkt_len;
	totals->padding += mbuf->pkt_len - arrival.frame->length;
	totals->padded += mbuf->pkt_len != arrival.frame->length;
	totals->kinds[arrival.frame->kind]++;
	totals->lengths[arrival.frame->length] = true;
	totals->through_other_member += arrival.stream->receiver != port;
	arrival.stream->receiver->queue_frames[queue]++;
	return 0;
}

/* A test frame that is damaged enough to pass for a stray is missed, which is a fault too. */
static bool
is_stray(const struct run *run, const struct rte_mbuf *mbuf)
{
	const struct rte_ether_hdr *header = rte_pktmbuf_mtod(mbuf, const struct rte_ether_hdr *);
	const struct sent_frame *slot;
	uint8_t sender;
	uint32_t seq;

	if (!frame_identify(mbuf, &sender, &seq) || !rte_is_unicast_ether_addr(&header->dst_addr))
		return true;
	if (sender >= run->options.ports)
		return true;
	/* A host's own address can have the form of a test frame's. */
	slot = &run->ports[sender].stream.history[seq % HISTORY];
	return slot->frame.length == 0 || slot->frame.seq != seq;
}

/* The next frame in this mbuf must not pass on the strength of this one's fields. */
static void
spoil_and_free(struct rte_mbuf *mbuf)
{
	mbuf->port = RTE_MBUF_PORT_INVALID;
	mbuf->packet_type = UINT32_MAX;
	mbuf->hash.rss = UINT32_MAX;
	mbuf->ol_flags = (mbuf->ol_flags & RTE_MBUF_F_EXTERNAL) | STALE_FLAGS;
	rte_pktmbuf_free(mbuf);
}

int
receive_burst(struct run *run, struct port *port, uint16_t queue)
{
	static struct rte_mbuf *mbufs[MAX_BURST + 1];
	struct rte_mbuf guard;
	uint16_t asked = run->options.rx_burst, count, strays = 0;

	if (asked == BURST_RANDOM)
		asked = rng_range(&run->rng, 1, 100);
	mbufs[asked] = &guard;
	count = rte_eth_rx_burst(port->id, queue, mbufs, asked);
	if (count > asked || mbufs[asked] != &guard) {
		fprintf(stderr, "port %u queue %u: Rx wrote past an array of %u\n", port->id, queue,
			asked);
		return -1;
	}
	mbufs[asked] = NULL;
	/* A driver may post new descriptors for one poll's frames as late as the next poll. */
	port->rings->in_flight -= port->rings->last_poll[queue];
	for (uint16_t i = 0; i < count; i++) {
		if (run->options.real_cable && is_stray(run, mbufs[i]))
			strays++;
		else if (check_frame(run, port, queue, mbufs[i]) < 0)
			return -1;
		spoil_and_free(mbufs[i]);
	}
	run->totals.strays += strays;
	port->rings->last_poll[queue] = count - strays;
	return count - strays;
}
