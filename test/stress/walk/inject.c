/* SPDX-License-Identifier: BSD-3-Clause */

/* Frames from the cable. The adapter's own counters must agree with the oracle on each batch. */

#include "walk.h"

#define FLOOD 150

/* What became of the frames of one pass. */
struct outcome {
	uint64_t received, failed, missed;
};

static struct outcome
totals(void)
{
	struct mlxsim_fault_counters faults;
	struct mlxsim_counters counters;

	CHECK_EQ(model_get()->counters(0, &counters), 0);
	CHECK_EQ(model_get()->fault_counters(0, &faults), 0);
	return (struct outcome){counters.rx_frames, faults.rx_failed, counters.rx_no_buffer};
}

static struct outcome
deliver(void)
{
	const struct outcome before = totals();
	struct outcome after;

	cable_step();
	after = totals();
	return (struct outcome){after.received - before.received, after.failed - before.failed,
				after.missed - before.missed};
}

static void
put_on_cable(const struct packet *packet)
{
	uint8_t bytes[PACKET_MAX_LEN];

	CHECK_EQ(model_get()->inject(0, bytes, packet_frame(packet, 0, bytes)), 0);
	tally("frames injected");
}

static void
announce(const struct packet *packet, const struct route *route)
{
	const struct arrival *first = route->arrivals;

	if (route->copies == 0)
		note("%s comes, for nobody", packet_text(packet));
	else
		note("%s comes, for %c%u%s", packet_text(packet), first->port->name, first->queue,
		     route->copies > 1 ? " and the other port" : "");
}

static uint16_t
random_length(const struct port *port)
{
	const unsigned int full = port->config.mtu + RTE_ETHER_HDR_LEN;
	const unsigned int edges[] = {full, full, 512, 2048 - RTE_PKTMBUF_HEADROOM, 2048};

	if (one_in(40))
		return roll(full, MAX_MTU + 100);
	if (one_in(4))
		return RTE_MIN(full, PICK(edges) + 4 - roll(0, 12));
	return roll(RTE_ETHER_MIN_LEN, one_in(3) ? full : 200);
}

static struct packet
random_packet(const struct port *port)
{
	struct rte_ether_addr dst = {{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}};
	const unsigned int kind = roll(0, 9);
	const uint16_t length = random_length(port);

	if (kind < 4)
		dst = unicast_address(port, port->own_address);
	else if (kind < 8)
		dst = unicast_address(port, roll(0, ADDRESSES - 1));
	else if (kind < 9)
		dst = group_address(roll(0, GROUPS - 1));
	return packet_new(&dst, length, one_in(2) ? NO_VLAN : PICK(vlan_ids));
}

static struct rxq *
rxq_of(const struct arrival *arrival)
{
	return &arrival->port->rxqs[arrival->queue];
}

/* A neighbour's larger MTU lets in frames that this port need not have room for. */
static bool
exceeds_mtu(const struct arrival *arrival)
{
	return arrival->packet.length > arrival->port->config.mtu + RTE_ETHER_HDR_LEN;
}

static bool
is_certain(const struct route *route)
{
	for (const struct arrival *at = route->arrivals; at < route->arrivals + route->copies; at++)
		if (exceeds_mtu(at) || rxq_of(at)->suspect)
			return false;
	/* Two copies in one ring have no order. */
	return route->copies < 2 ||
	       rxq_of(&route->arrivals[0])->ring != rxq_of(&route->arrivals[1])->ring;
}

/*
 * Each member of a shared ring has its own LRO session, which holds a segment until the pass ends.
 * The other member's frames complete meanwhile, but the oracle keeps a ring in order of arrival.
 */
static bool
may_be_overtaken(const struct route *route)
{
	for (const struct arrival *at = route->arrivals; at < route->arrivals + route->copies; at++)
		if (at->may_merge && rxq_of(at)->ring->users > 1)
			return true;
	return false;
}

static bool
has_room(struct route *route)
{
	for (unsigned int i = 0; i < route->copies; i++)
		if (!ring_measure(&route->arrivals[i]))
			return false;
	return true;
}

/* A queue that a fault has stopped must come back if it is polled. */
static void
inject_alone(struct arrival *arrival, bool may_fail)
{
	struct rxq *rxq = rxq_of(arrival);
	struct outcome outcome;

	for (unsigned int round = 0;; round++) {
		put_on_cable(&arrival->packet);
		outcome = deliver();
		if (outcome.received + outcome.failed > 0 || !rxq->suspect)
			break;
		if (round > 0)
			be_patient(round, "an Rx queue to recover");
		else
			tally("Rx queues found in error");
		rxq_drain(arrival->port, arrival->queue);
	}
	expect_equal(outcome.received + outcome.failed, 1,
		     "the number of frames that reached a ring");
	EXPECT(outcome.failed == 0 || may_fail, "the ring had no room for a frame within the MTU");
	rxq->suspect = false;
	arrival->failed = outcome.failed > 0;
	ring_add(arrival);
}

static void
expect_received(unsigned int copies)
{
	const struct outcome outcome = deliver();

	expect_equal(outcome.failed, 0, "the number of frames that were too long for their ring");
	expect_equal(outcome.missed, 0, "the number of frames that met an empty ring");
	expect_equal(outcome.received, copies, "the number of frames that reached a ring");
}

void
step_inject(struct port *port)
{
	unsigned int copies = 0;

	for (unsigned int left = roll(1, one_in(4) ? 24 : 6); left > 0; left--) {
		const struct packet packet = random_packet(port);
		struct route route;

		if (!route_find(&packet, &route) || !has_room(&route))
			continue;
		if (route.turns != NULL) {
			expect_received(copies);
			copies = 0;
			hairpin_inject(route.turns, &packet);
		} else if (is_certain(&route)) {
			announce(&packet, &route);
			put_on_cable(&packet);
			for (unsigned int i = 0; i < route.copies; i++)
				ring_add(&route.arrivals[i]);
			copies += route.copies;
			if (may_be_overtaken(&route)) {
				expect_received(copies);
				copies = 0;
			}
		} else if (route.copies == 1) {
			expect_received(copies);
			copies = 0;
			announce(&packet, &route);
			inject_alone(route.arrivals, exceeds_mtu(route.arrivals));
		}
	}
	expect_received(copies);
}

/* Returns false if a random frame does not simply go to one queue. */
static bool
find_plain_route(struct port *port, struct route *route)
{
	const struct packet packet = random_packet(port);

	if (!route_find(&packet, route) || route->copies != 1 || !is_certain(route) ||
	    !has_room(route))
		return false;
	announce(&packet, route);
	return true;
}

void
step_flood(struct port *port)
{
	struct rte_eth_stats stats;
	struct outcome outcome;
	struct arrival *arrival;
	struct route route;

	if (!find_plain_route(port, &route))
		return;
	arrival = route.arrivals;
	for (unsigned int i = 0; i < FLOOD; i++)
		put_on_cable(&arrival->packet);
	outcome = deliver();
	note("    %u times, of which %u found room", FLOOD, (unsigned int)outcome.received);
	EXPECT(outcome.received > 0, "no frame found room");
	expect_equal(outcome.received + outcome.missed, FLOOD, "received plus missed");
	for (unsigned int i = 0; i < outcome.received; i++)
		ring_add(arrival);
	CHECK_EQ(rte_eth_stats_get(arrival->port->id, &stats), 0);
	if (!walk.mlx4 && (!arrival->port->may_lack_imissed || stats.imissed > 0))
		arrival->port->counts[IMISSED] += outcome.missed;
	tally("floods");
}

void
step_rx_error(struct port *port)
{
	struct route route;

	if (one_in(2)) {
		fault_add("rx-queue-error");
		cable_step();
		FOR_EACH_PORT(each)
			for (unsigned int i = 0; i < QUEUES; i++)
				each->rxqs[i].suspect = true;
	} else if (find_plain_route(port, &route)) {
		fault_add("rx-error");
		inject_alone(route.arrivals, true);
		rxq_of(route.arrivals)->suspect = true;
	}
	model_get()->clear_faults();
}
