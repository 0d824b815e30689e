/* SPDX-License-Identifier: BSD-3-Clause */

/* Polls, and compares each packet with the next one that the oracle has in that ring. */

#include <string.h>

#include "walk.h"

static void
check_bytes(const struct sighting *seen, const struct arrival *arrival)
{
	const struct rxq_setup *setup = &arrival->port->rxqs[arrival->queue].setup;
	uint8_t bytes[PACKET_MAX_LEN];
	const unsigned int whole = arrival->stripped ? packet_bytes(&arrival->packet, bytes)
						     : packet_frame(&arrival->packet, 0, bytes);
	const unsigned int length = setup->discards ? RTE_MIN(whole, setup->split) : whole;

	if (length < whole)
		tally("packets received in part");

	expect_equal(seen->head.pkt_len, length, "pkt_len");
	expect_equal(seen->chain_bytes, length, "the sum of data_len");
	expect_equal(seen->head.nb_segs, seen->chain_segments, "nb_segs");
	EXPECT(memcmp(seen->bytes, bytes, length) == 0, "the packet has wrong bytes");
}

static void
check_flags(const struct rte_mbuf *mbuf, const struct arrival *arrival, uint64_t offloads)
{
	const uint32_t layers = RTE_PTYPE_L3_MASK | RTE_PTYPE_L4_MASK;
	const struct packet *packet = &arrival->packet;
	const bool checks = has(offloads, RTE_ETH_RX_OFFLOAD_CHECKSUM);
	const uint64_t flags = mbuf->ol_flags;
	/* Mini CQEs of the formats above 1 have no hash. */
	const bool lacks_hash = !walk.mlx4 && arrival->port->devargs.compression % 0x80 > 1 &&
				!has(flags, RTE_MBUF_F_RX_RSS_HASH);

	expect_equal(mbuf->packet_type & layers, frame_packet_type(&packet->frame) & layers,
		     "the packet type");
	expect_equal(has(flags, RTE_MBUF_F_RX_VLAN_STRIPPED), arrival->stripped, "VLAN_STRIPPED");
	if (arrival->stripped)
		expect_equal(mbuf->vlan_tci, packet->vlan, "vlan_tci");
	if (!arrival->hash_is_stale && !lacks_hash)
		expect_equal(has(flags, RTE_MBUF_F_RX_RSS_HASH), arrival->hashed, "RSS_HASH");
	if (!arrival->hash_is_stale && !lacks_hash && arrival->hashed)
		expect_equal(mbuf->hash.rss, arrival->hash, "the hash");
	expect_equal(has(flags, RTE_MBUF_F_RX_FDIR_ID) ? mbuf->hash.fdir.hi : 0, arrival->mark,
		     "the mark");
	expect_equal(flags & RTE_MBUF_F_RX_L4_CKSUM_MASK,
		     checks && packet_protocol(packet) != 0 ? RTE_MBUF_F_RX_L4_CKSUM_GOOD : 0,
		     "the L4 checksum's flag");
}

static void
check_packet(const struct sighting *seen, const struct arrival *arrival)
{
	const struct rxq_setup *setup = &arrival->port->rxqs[arrival->queue].setup;
	const struct rte_mbuf *mbuf = &seen->head;

	expect_equal(mbuf->port, arrival->port->id, "the mbuf's port");
	expect_equal(pool_of(mbuf), setup->split != 0 ? POOL_SMALL : setup->pool,
		     "the mbuf's pool");
	check_bytes(seen, arrival);
	check_flags(mbuf, arrival, rxq_offloads(arrival->port, setup));
	if (setup->split != 0) {
		expect_equal(mbuf->data_len, RTE_MIN(mbuf->pkt_len, setup->split),
			     "the first part");
		tally(setup->pool == POOL_GPU ? "payloads received into device memory"
					      : "split packets received");
	} else if (mbuf->nb_segs > 1) {
		tally("scattered packets received");
	}
	if (RTE_MBUF_HAS_EXTBUF(mbuf) && !pool_is_pinned(setup->pool))
		tally("packets received in strides");
	tally("packets received");
}

static struct arrival
find_arrival(struct ring *ring, uint32_t number)
{
	for (unsigned int at = ring->tail; at != ring->head; at++) {
		const struct arrival *arrival = &ring->arrivals[at % BACKLOG];

		if (arrival->packet.frame.seq != number || arrival->failed || arrival->orphaned)
			continue;
		while (ring->tail != at)
			ring_skip_first(ring);
		return ring_take_first(ring);
	}
	fail("#%u was not due in this queue", number);
}

static void
judge(struct ring *ring, const struct sighting *seen)
{
	const struct arrival arrival = find_arrival(ring, packet_number(seen->bytes));

	note("    got %s", packet_text(&arrival.packet));
	check_packet(seen, &arrival);
	ledger_count_received(&arrival, seen->head.pkt_len);
	if (seen->kept != NULL)
		keep_or_free(seen->kept, &arrival, ring);
	else
		tally("packets received by the secondary");
}

static unsigned int
poll_queue(struct port *port, uint16_t queue, uint16_t burst, enum process process,
	   enum hazard hazard)
{
	struct rxq *rxq = &port->rxqs[queue], *peer = &neighbour(port)->rxqs[queue];

	errand->kind = RECEIVE;
	errand->port = port->id;
	errand->queue = queue;
	errand->count = burst;
	call_begin(hazard, "%c%u is polled for %u of %u%s", port->name, queue, burst,
		   rxq->ring->head - rxq->ring->tail,
		   process == SECONDARY ? " by the secondary" : "");
	errand_do(process);
	call_end(0, false);
	/* The command was part of a recovery, which may be that of the other member. */
	rxq->suspect |= call_was_struck();
	peer->suspect |= call_was_struck();
	EXPECT(errand->count <= (rxq->running ? burst : 0), "the poll gave %u", errand->count);
	for (unsigned int i = 0; i < errand->count; i++)
		judge(rxq->ring, &errand->sightings[i]);
	return errand->count;
}

/* The secondary has not mapped the primary's own memory. */
enum process
rxq_poller(const struct rxq *rxq)
{
	return rxq->setup.pool == POOL_MAPPED || rxq->setup.pool == POOL_GPU ? PRIMARY
									     : any_process();
}

void
rxq_drain(struct port *port, uint16_t queue)
{
	struct rxq *rxq = &port->rxqs[queue];
	struct ring *ring = rxq->ring;
	/* A poll that meets only errors, flushes or a stopped member's frames returns nothing. */
	unsigned int empty_polls = 1 + (ring->head - ring->tail) / BURST + (rxq->suspect ? 2 : 0);

	while (empty_polls > 0)
		empty_polls -= poll_queue(port, queue, BURST, PRIMARY, NO_COMMAND) == 0;
	while (ring->head != ring->tail)
		ring_skip_first(ring);
}

void
step_poll(struct port *port)
{
	for (uint16_t queue = 0; queue < port->config.rx_queues; queue++) {
		const struct rxq *rxq = &port->rxqs[queue];
		const uint16_t burst = roll(0, one_in(2) ? 4 : BURST);

		if (one_in(2))
			poll_queue(port, queue, burst, rxq_poller(rxq),
				   rxq->suspect ? ANY_COMMAND : NO_COMMAND);
	}
}
