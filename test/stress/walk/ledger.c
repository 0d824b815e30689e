/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Compares the driver's counters with the oracle's. They must be equal, but for packets that are
 * still in flight, which may be counted already or not yet.
 */

#include <inttypes.h>

#include <rte_version.h>

#include "walk.h"

static const char *const names[COUNTERS] = {
	"ipackets",	 "ibytes",	  "imissed",	   "ierrors",
	"opackets",	 "obytes",	  "oerrors",	   "rx_stop_dropped_packets",
	"q_ipackets[0]", "q_ipackets[1]", "q_ipackets[2]", "q_ipackets[3]",
};

static uint64_t before_clearing[COUNTERS];

static void
read_counters(const struct port *port, uint64_t values[COUNTERS], bool with_xstats)
{
	struct rte_eth_stats stats;
	uint64_t id;

	expect_equal(rte_eth_stats_get(port->id, &stats), 0, "rte_eth_stats_get()");
	expect_equal(stats.rx_nombuf, 0, "rx_nombuf");
	values[IPACKETS] = stats.ipackets;
	values[IBYTES] = stats.ibytes;
	values[IMISSED] = stats.imissed;
	values[IERRORS] = stats.ierrors;
	values[OPACKETS] = stats.opackets;
	values[OBYTES] = stats.obytes;
	values[OERRORS] = stats.oerrors;
	values[STOP_DROPPED] = 0;
#if RTE_VERSION < RTE_VERSION_NUM(25, 11, 0, 0)
	for (unsigned int i = 0; i < QUEUES; i++)
		values[QUEUE_IPACKETS + i] = stats.q_ipackets[i];
#else
	for (unsigned int i = 0; i < QUEUES; i++) {
		char name[RTE_ETH_XSTATS_NAME_SIZE];

		snprintf(name, sizeof(name), "rx_q%u_packets", i);
		values[QUEUE_IPACKETS + i] = 0;
		if (rte_eth_xstats_get_id_by_name(port->id, name, &id) == 0)
			rte_eth_xstats_get_by_id(port->id, &id, &values[QUEUE_IPACKETS + i], 1);
	}
#endif
	if (with_xstats) {
		CHECK_EQ(rte_eth_xstats_get_id_by_name(port->id, names[STOP_DROPPED], &id), 0);
		CHECK_EQ(rte_eth_xstats_get_by_id(port->id, &id, &values[STOP_DROPPED], 1), 1);
	}
}

static struct losses
in_flight(const struct port *port)
{
	struct losses sum = {0};

	for (const struct txq *txq = port->txqs; txq < port->txqs + QUEUES; txq++) {
		sum.packets += txq->unnoticed.packets + (txq->head - txq->tail);
		sum.frames += txq->unnoticed.frames;
		sum.bytes += txq->unnoticed.bytes;
		for (unsigned int at = txq->tail; at != txq->head; at++) {
			sum.frames += packet_frames(&txq->departures[at % BACKLOG].packet);
			sum.bytes += packet_cable_bytes(&txq->departures[at % BACKLOG].packet);
		}
	}
	return sum;
}

static void
expect_within(const struct port *port, const char *name, int64_t excess, uint64_t slack)
{
	EXPECT(excess >= 0 && (uint64_t)excess <= slack,
	       "port %c's %s is off by %+" PRId64 ", with %" PRIu64 " undecided", port->name, name,
	       excess, slack);
}

void
ledger_count_received(const struct arrival *arrival, uint32_t length)
{
	uint64_t *counts = arrival->port->counts;

	counts[IPACKETS]++;
	counts[QUEUE_IPACKETS + arrival->queue]++;
	counts[IBYTES] += length;
}

void
ledger_check(struct port *port, bool with_xstats)
{
	const unsigned int undecided = rings_undecided(port);
	const struct losses flying = in_flight(port);
	const uint64_t slack[COUNTERS] = {
		[IERRORS] = undecided + port->failed_at_stop,
		[STOP_DROPPED] = undecided + port->failed_at_stop,
		[OPACKETS] = flying.frames,
		[OBYTES] = flying.bytes,
		[OERRORS] = flying.packets,
	};
	uint64_t excess[COUNTERS];

	read_counters(port, excess, with_xstats);
	for (unsigned int i = 0; i < COUNTERS; i++) {
		excess[i] += port->cleared[i] - port->counts[i];
		if (i != STOP_DROPPED || with_xstats)
			expect_within(port, names[i], excess[i], slack[i]);
	}
	if (!with_xstats)
		return;
	expect_within(port, "sum of ierrors and rx_stop_dropped_packets",
		      excess[IERRORS] + excess[STOP_DROPPED] - port->failed_at_stop, undecided);
	if (undecided == 0) {
		port->counts[IERRORS] += excess[IERRORS];
		port->counts[STOP_DROPPED] += excess[STOP_DROPPED];
		port->failed_at_stop = 0;
	}
}

void
ledger_before_clearing(struct port *port)
{
	read_counters(port, before_clearing, false);
}

void
ledger_after_clearing(struct port *port)
{
	uint64_t after[COUNTERS];

	read_counters(port, after, false);
	for (unsigned int i = 0; i < COUNTERS; i++) {
		EXPECT(after[i] <= before_clearing[i], "port %c's %s has grown", port->name,
		       names[i]);
		port->cleared[i] += before_clearing[i] - after[i];
	}
}

void
step_reset_stats(struct port *port)
{
	uint64_t after[COUNTERS];

	/* Nothing says on which side of a reset a packet counts that is lost after it. */
	cable_step();
	for (uint16_t i = 0; i < port->config.tx_queues; i++)
		txq_revive(port, i);
	ledger_before_clearing(port);
	call_begin(ANY_COMMAND, "rte_eth_stats_reset(%c)", port->name);
	if (!call_end(rte_eth_stats_reset(port->id), false))
		return;
	ledger_after_clearing(port);
	read_counters(port, after, false);
	for (unsigned int i = 0; i < COUNTERS; i++)
		expect_equal(after[i], 0, names[i]);
}
