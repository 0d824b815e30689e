/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A port may have a hairpin Rx queue and a hairpin Tx queue, each after its ordinary ones. They are
 * each other's peers, or those of the neighbour's two.
 */

#include "walk.h"

static void
set_up_queue(const struct port *port, bool sends)
{
	const struct hairpin *own = &port->hairpin;
	const struct rte_eth_hairpin_conf conf = {
		.peer_count = 1,
		.tx_explicit = 1,
		.manual_bind = own->is_manual,
		.peers = {{own->peer->id, sends ? own->peer_rx : own->peer_tx}},
	};
	const uint16_t queue = sends ? port->config.tx_queues : port->config.rx_queues;

	call_begin(NO_COMMAND, "rte_eth_%cx_hairpin_queue_setup(%c, %u): peer %c%u%s",
		   sends ? 't' : 'r', port->name, queue, own->peer->name, conf.peers[0].queue,
		   own->is_manual ? ", manual" : "");
	call_end(sends ? rte_eth_tx_hairpin_queue_setup(port->id, queue, 0, &conf)
		       : rte_eth_rx_hairpin_queue_setup(port->id, queue, 0, &conf),
		 false);
}

void
hairpin_set_up(struct port *port)
{
	struct port *other = neighbour(port);
	struct port *peer = other->config.has_hairpin && !one_in(4) ? other : port;

	if (!port->config.has_hairpin)
		return;
	port->hairpin = (struct hairpin){.peer = peer,
					 .peer_rx = peer->config.rx_queues,
					 .peer_tx = peer->config.tx_queues,
					 .is_manual = peer != port || one_in(2)};
	set_up_queue(port, false);
	set_up_queue(port, true);
}

void
hairpin_started(struct port *port)
{
	port->hairpin.is_bound = port->config.has_hairpin && !port->hairpin.is_manual;
}

void
hairpin_stopped(struct port *port)
{
	FOR_EACH_PORT(each)
		each->hairpin.is_bound &= each != port && each->hairpin.peer != port;
}

bool
hairpin_takes(const struct port *port, const struct rss *target)
{
	for (unsigned int i = 0; i < target->size; i++)
		if (target->table[i] != port->config.rx_queues)
			return false;
	return port->config.has_hairpin && target->size > 0;
}

void
hairpin_inject(const struct port *port, const struct packet *packet)
{
	const struct port *sender = port->hairpin.peer;
	const bool leaves = sender->hairpin.is_bound && sender->hairpin.peer == port;
	const uint64_t before = walk.foreign_frames;
	uint8_t bytes[PACKET_MAX_LEN];

	note("%s comes, for %c's hairpin queue", packet_text(packet), port->name);
	CHECK_EQ(model_get()->inject(0, bytes, packet_frame(packet, 0, bytes)), 0);
	cable_step();
	expect_equal(walk.foreign_frames - before, 1 + leaves, "how often the cable had the frame");
	if (leaves)
		tally(sender == port ? "frames hairpinned in a port"
				     : "frames hairpinned between ports");
}

static bool
can_bind(const struct port *port)
{
	const struct port *peer = port->hairpin.peer;

	return peer->started && peer->config.has_hairpin && peer->hairpin.peer == port &&
	       port->hairpin.peer_rx == peer->config.rx_queues &&
	       peer->hairpin.peer_tx == port->config.tx_queues;
}

/* An unbind that has failed may have done a part of its work, so it is repeated. */
static void
unbind(struct port *port)
{
	enum hazard hazard = ANY_COMMAND;

	do {
		call_begin(hazard, "rte_eth_hairpin_unbind(%c)", port->name);
		hazard = NO_COMMAND;
	} while (!call_end(rte_eth_hairpin_unbind(port->id, RTE_MAX_ETHPORTS), false));
	port->hairpin.is_bound &= !port->hairpin.is_manual;
}

void
step_bind_or_unbind(struct port *port)
{
	if (!port->config.has_hairpin)
		return;
	if (one_in(5)) {
		unbind(port);
		return;
	}
	call_begin(ANY_COMMAND, "rte_eth_hairpin_bind(%c)", port->name);
	if (!call_end(rte_eth_hairpin_bind(port->id, RTE_MAX_ETHPORTS), !can_bind(port)))
		return;
	EXPECT(can_bind(port), "queues have been bound that are no pair");
	port->hairpin.is_bound = true;
}
