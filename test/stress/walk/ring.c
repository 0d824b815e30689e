/* SPDX-License-Identifier: BSD-3-Clause */

/* The oracle's Rx rings: how much the manual says that they hold, and what waits in them. */

#include <stdlib.h>

#include "walk.h"

#define FOR_EACH_ARRIVAL(each, ring)                                              \
	for (struct arrival * (each) = &(ring)->arrivals[(ring)->tail % BACKLOG]; \
	     (each) != &(ring)->arrivals[(ring)->head % BACKLOG];                 \
	     (each) = &(ring)->arrivals[((each) - (ring)->arrivals + 1) % BACKLOG])

/* With LRO, the first segment must hold this much. */
#define LRO_HEADERS 122

static struct ring rings[PORTS * QUEUES];

uint64_t
rxq_offloads(const struct port *port, const struct rxq_setup *setup)
{
	return port->config.rx_offloads | setup->offloads;
}

static unsigned int
crc_length(const struct port *port, const struct rxq_setup *setup)
{
	return has(rxq_offloads(port, setup), RTE_ETH_RX_OFFLOAD_KEEP_CRC) ? RTE_ETHER_CRC_LEN : 0;
}

static unsigned int
room_for(const struct port *port, const struct rxq_setup *setup, uint16_t mtu)
{
	return mtu + RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN + crc_length(port, setup);
}

static bool
merges(const struct port *port, const struct rxq_setup *setup)
{
	return has(rxq_offloads(port, setup), RTE_ETH_RX_OFFLOAD_TCP_LRO);
}

static unsigned int
longest_packet(const struct port *port, const struct rxq_setup *setup)
{
	const unsigned int merged = merges(port, setup) ? port->config.max_lro : 0;

	return RTE_MAX(room_for(port, setup, port->config.mtu), merged);
}

static void
plan(const struct port *port, const struct rxq_setup *setup, struct ring *ring)
{
	const unsigned int whole = rte_pktmbuf_data_room_size(walk.pools[setup->pool]);
	const bool scatters = has(rxq_offloads(port, setup), RTE_ETH_RX_OFFLOAD_SCATTER);
	unsigned int segments = setup->split != 0 && !setup->discards ? 2 : 1;

	ring->shared = setup->in_group || (walk.mlx4 && port->devargs.list);
	ring->strides = port->devargs.strides && !ring->shared && setup->split == 0 &&
			!pool_is_pinned(setup->pool) && setup->descs > 1 << LOG_STRIDES;
	if (ring->strides) {
		ring->room = (1 << (LOG_STRIDES + LOG_STRIDE_SIZE)) - RTE_PKTMBUF_HEADROOM;
		ring->descs_per_frame = 1;
		ring->sure_slots = setup->descs - (1 << LOG_STRIDES);
		return;
	}
	ring->room = setup->split != 0 ? setup->split + whole : whole - RTE_PKTMBUF_HEADROOM;
	if (setup->discards)
		ring->room = UINT16_MAX;
	for (; scatters && ring->room < longest_packet(port, setup); segments++)
		ring->room += whole;
	ring->descs_per_frame = rte_align32pow2(segments);
	ring->sure_slots = setup->descs / ring->descs_per_frame / 2;
}

static bool
members_agree(const struct port *a, const struct rxq_setup *ours, const struct rxq_setup *theirs)
{
	const struct port *b = neighbour(a);

	return ours->pool == theirs->pool && ours->descs == theirs->descs &&
	       !has(rxq_offloads(a, ours) ^ rxq_offloads(b, theirs), ~RTE_ETH_RX_OFFLOAD_VLAN) &&
	       a->devargs.list == b->devargs.list &&
	       a->devargs.compression == b->devargs.compression &&
	       a->config.interrupts == b->config.interrupts && a->rss.types == b->rss.types &&
	       a->config.mtu == b->config.mtu &&
	       (!merges(a, ours) || a->config.max_lro == b->config.max_lro);
}

/* If this is false, the driver may refuse the queue. If it does not, the queue has to work. */
bool
ring_is_possible(const struct port *port, uint16_t queue, const struct rxq_setup *setup)
{
	const struct rxq *peer = &neighbour(port)->rxqs[queue];
	static struct ring ring;

	plan(port, setup, &ring);
	if (setup->in_group && peer->set_up && peer->setup.in_group &&
	    (!members_agree(port, setup, &peer->setup) ||
	     (peer->ring != NULL ? peer->ring->room != ring.room : peer->has_been_changed)))
		return false;
	if (setup->discards && merges(port, setup))
		return false;
	if ((setup->pool == POOL_GPU || setup->discards) && crc_length(port, setup) != 0)
		return false;
	if (merges(port, setup) &&
	    (crc_length(port, setup) != 0 || (setup->split != 0 && setup->split < LRO_HEADERS)))
		return false;
	return ring.sure_slots > 0 && ring.room >= longest_packet(port, setup);
}

bool
ring_holds(const struct port *port, const struct rxq *rxq, uint16_t mtu)
{
	return rxq->ring->room >= room_for(port, &rxq->setup, mtu);
}

void
ring_join(struct port *port, uint16_t queue)
{
	const struct rxq *peer = &neighbour(port)->rxqs[queue];
	struct rxq *rxq = &port->rxqs[queue];
	struct ring *ring = rings;

	if (rxq->setup.in_group && peer->ring != NULL && peer->setup.in_group) {
		ring = peer->ring;
		tally("share groups of two");
	} else {
		while (ring->users > 0)
			ring++;
		plan(port, &rxq->setup, ring);
		ring->has_lent = false;
	}
	ring->users++;
	rxq->ring = ring;
	rxq->suspect = false;
}

struct arrival
ring_take_first(struct ring *ring)
{
	const struct arrival arrival = ring->arrivals[ring->tail++ % BACKLOG];

	ring->used_slots -= arrival.slots;
	return arrival;
}

bool
ring_may_skip(const struct ring *ring, const struct arrival *arrival)
{
	return arrival->failed || arrival->orphaned || arrival->at_risk ||
	       (arrival->needs_attaching && ring->has_lent);
}

/* A poll has passed over the frame. */
void
ring_skip_first(struct ring *ring)
{
	const struct arrival arrival = ring_take_first(ring);

	EXPECT(ring_may_skip(ring, &arrival), "%s never came out of port %c's Rx queue %u",
	       packet_text(&arrival.packet), arrival.port->name, arrival.queue);
	if (arrival.port == NULL)
		return;
	if (arrival.failed && arrival.orphaned)
		arrival.port->failed_at_stop++;
	else
		arrival.port->counts[arrival.orphaned ? STOP_DROPPED : IERRORS]++;
}

static void
orphan(struct ring *ring, struct arrival *arrival)
{
	/* A poll that returned nothing may have counted such a frame already. */
	arrival->failed |= arrival->needs_attaching && ring->has_lent;
	arrival->orphaned = true;
	tally("frames that waited at a stop");
}

void
ring_drop_waiting(struct ring *ring)
{
	if (ring->head != ring->tail)
		note("    %u frames were waiting in a ring", ring->head - ring->tail);
	while (ring->head != ring->tail) {
		orphan(ring, &ring->arrivals[ring->tail % BACKLOG]);
		ring_skip_first(ring);
	}
}

void
ring_risk_waiting(struct ring *ring)
{
	FOR_EACH_ARRIVAL(arrival, ring)
		arrival->at_risk = true;
}

void
ring_leave(struct port *port, uint16_t queue)
{
	struct ring *ring = port->rxqs[queue].ring;

	port->rxqs[queue].ring = NULL;
	port->rxqs[queue].running = false;
	if (--ring->users == 0)
		ring_drop_waiting(ring);
	FOR_EACH_ARRIVAL(arrival, ring)
		if (arrival->port == port)
			orphan(ring, arrival);
}

bool
ring_measure(struct arrival *arrival)
{
	const struct rxq *rxq = &arrival->port->rxqs[arrival->queue];
	const unsigned int length =
		packet_cable_bytes(&arrival->packet) + crc_length(arrival->port, &rxq->setup);
	const unsigned int mbuf_room =
		rte_pktmbuf_data_room_size(walk.pools[rxq->setup.pool]) - RTE_PKTMBUF_HEADROOM;

	/* A filler can waste nearly as many strides as the frame after it takes. */
	arrival->slots = rxq->ring->strides ? 2 * (length >> LOG_STRIDE_SIZE) + 1 : 1;
	arrival->needs_attaching =
		rxq->ring->strides && length > mbuf_room &&
		!has(rxq_offloads(arrival->port, &rxq->setup), RTE_ETH_RX_OFFLOAD_SCATTER);
	return rxq->ring->used_slots + arrival->slots <= rxq->ring->sure_slots;
}

void
ring_add(const struct arrival *arrival)
{
	struct ring *ring = arrival->port->rxqs[arrival->queue].ring;

	CHECK(ring->head - ring->tail < BACKLOG - 1);
	ring->arrivals[ring->head++ % BACKLOG] = *arrival;
	ring->used_slots += arrival->slots;
}

void
rings_forget(const struct port *port)
{
	for (struct ring *ring = rings; ring < rings + RTE_DIM(rings); ring++)
		FOR_EACH_ARRIVAL(arrival, ring)
			if (arrival->port == port)
				arrival->port = NULL;
}

void
rings_outdate_hashes(const struct port *port)
{
	for (struct ring *ring = rings; ring < rings + RTE_DIM(rings); ring++)
		FOR_EACH_ARRIVAL(arrival, ring)
			arrival->hash_is_stale |= arrival->port == port;
}

unsigned int
rings_undecided(const struct port *port)
{
	unsigned int count = 0;

	for (struct ring *ring = rings; ring < rings + RTE_DIM(rings); ring++)
		FOR_EACH_ARRIVAL(arrival, ring)
			count += arrival->port == port && ring_may_skip(ring, arrival);
	return count;
}
