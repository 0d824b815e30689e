/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Consecutive TCP segments, which LRO may merge. Where a merged packet ends depends on the ring, so
 * the step polls at once, and accepts any division of the stream that the manual allows.
 */

#include <string.h>

#include "walk.h"

#define MSS 1400
#define MOST_SEGMENTS 8
/* In a test frame's number, this gives TCP the flag ACK. SYN, the other, bars a merge. */
#define WITH_ACK 0x100

/* Returns false unless the stream goes to one working queue that surely has room for it. */
static bool
find_queue(const struct packet *stream, struct arrival *arrival)
{
	struct packet segment = *stream;
	struct route route;
	struct rxq *rxq;

	segment.length = frame_min_length(stream->frame.kind) + MSS;
	if (!route_find(&segment, &route) || route.copies != 1)
		return false;
	*arrival = route.arrivals[0];
	rxq = &arrival->port->rxqs[arrival->queue];
	if (rxq->suspect || rxq->setup.discards || arrival->port->config.mtu < RTE_ETHER_MTU ||
	    (rxq->ring->strides && rxq->ring->has_lent))
		return false;
	rxq_drain(arrival->port, arrival->queue);
	return ring_measure(arrival) &&
	       arrival->slots * packet_frames(stream) <= rxq->ring->sure_slots &&
	       !(rxq->ring->strides && rxq->ring->has_lent);
}

/* Checks a packet that starts with segment first, and returns how many segments it has. */
static unsigned int
check_part(struct packet stream, unsigned int first, const struct arrival *arrival,
	   const struct sighting *seen)
{
	const bool has_tag = stream.vlan != NO_VLAN && !arrival->stripped;
	const unsigned int headers = frame_min_length(stream.frame.kind) + has_tag * RTE_VLAN_HLEN;
	const struct rte_mbuf *mbuf = &seen->head;
	const unsigned int count = (mbuf->pkt_len - headers + MSS - 1) / MSS;
	uint8_t bytes[PACKET_MAX_LEN];

	EXPECT(count > 0 && first + count <= packet_frames(&stream), "a packet of %u bytes came",
	       mbuf->pkt_len);
	stream.vlan = has_tag ? stream.vlan : NO_VLAN;
	expect_equal(seen->chain_bytes, packet_merged(&stream, first, count, bytes), "the length");
	EXPECT(memcmp(seen->bytes, bytes, seen->chain_bytes) == 0, "the packet has wrong bytes");
	expect_equal(has(mbuf->ol_flags, RTE_MBUF_F_RX_LRO), count > 1, "the LRO flag");
	if (count > 1) {
		EXPECT(arrival->may_merge, "a queue of this table has no LRO");
		EXPECT(mbuf->pkt_len <= arrival->port->config.max_lro, "the packet is too long");
		expect_equal(mbuf->tso_segsz, MSS, "tso_segsz");
		tally("merged packets received");
	}
	return count;
}

void
step_stream(struct port *port)
{
	const struct rte_ether_addr dst = unicast_address(port, port->own_address);
	struct packet stream = packet_new(&dst, roll(2 * MSS, MOST_SEGMENTS * MSS),
					  one_in(2) ? NO_VLAN : PICK(vlan_ids));
	unsigned int segments = 0;
	struct arrival arrival;

	packet_make_tcp(&stream);
	stream.mss = MSS;
	stream.frame.seq |= WITH_ACK;
	if (!find_queue(&stream, &arrival))
		return;
	port = arrival.port;
	note("%s comes in segments, for %c%u", packet_text(&stream), port->name, arrival.queue);
	for (unsigned int i = 0; i < packet_frames(&stream); i++) {
		uint8_t bytes[PACKET_MAX_LEN];

		CHECK_EQ(model_get()->inject(0, bytes, packet_frame(&stream, i, bytes)), 0);
	}
	cable_step();
	errand->kind = RECEIVE;
	errand->port = port->id;
	errand->queue = arrival.queue;
	errand->count = BURST;
	errand_do(rxq_poller(&port->rxqs[arrival.queue]));
	for (const struct sighting *seen = errand->sightings;
	     seen < errand->sightings + errand->count; seen++) {
		segments += check_part(stream, segments, &arrival, seen);
		ledger_count_received(&arrival, seen->head.pkt_len);
		rte_pktmbuf_free(seen->kept);
	}
	expect_equal(segments, packet_frames(&stream), "the number of segments");
	/* The end of a striding WQE may part the first segment from the others. */
	EXPECT(errand->count < segments || segments < 3 || !arrival.may_merge,
	       "nothing was merged");
}
