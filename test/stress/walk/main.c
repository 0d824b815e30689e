/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A seeded random walk over the ethdev API, with traffic in flight. doc/internals/testing.md says
 * what it checks, and test_walk.py how it is run. The case's argument is the adapter's model.
 */

#include <stdlib.h>
#include <string.h>

#include <rte_mbuf_dyn.h>
#include <rte_memzone.h>

#include "support/cases.h"
#include "support/leak.h"
#include "walk.h"

/* A port is in one of these states. */
enum {
	ABSENT = 1 << 0,
	PROBED = 1 << 1,
	CONFIGURED = 1 << 2,
	STARTED = 1 << 3,
	STOPPED = PROBED | CONFIGURED,
	HAS_QUEUES = CONFIGURED | STARTED,
	PRESENT = STOPPED | STARTED,
	ANY_STATE = ABSENT | PRESENT,
};

struct step {
	const char *name;
	void (*take)(struct port *port);
	unsigned int states;
	unsigned int weight;
	bool drops; /* It may drop waiting frames, so the slow extended statistics are read after.
		     */
};

struct walk walk;

/* Brings all traffic to an end, after which every count has to be exact. */
static void
step_settle(struct port *unused __rte_unused)
{
	cable_step();
	FOR_EACH_PORT(port) {
		for (uint16_t i = 0; i < QUEUES; i++) {
			if (port->rxqs[i].running)
				rxq_drain(port, i);
			txq_revive(port, i);
		}
	}
}

#define STEP(name, states, weight, drops)                 \
	{                                                 \
#name, step_##name, states, weight, drops \
	}

static const struct step steps[] = {
	STEP(inject, STARTED, 2400, false),
	STEP(inject, STOPPED, 300, false),
	STEP(poll, STARTED, 2000, false),
	STEP(send, STARTED, 1500, false),
	STEP(forward, STARTED, 300, false),
	STEP(settle, ANY_STATE, 150, true),
	STEP(flood, STARTED, 30, false),
	STEP(stream, STARTED, 200, false),
	STEP(rx_error, STARTED, 50, false),
	STEP(tx_error, STARTED, 50, false),
	STEP(probe, ABSENT, 800, true),
	STEP(configure, PROBED, 1500, false),
	STEP(configure, CONFIGURED, 700, false),
	STEP(start, CONFIGURED, 1500, true),
	STEP(start, PROBED, 50, false),
	STEP(stop, STARTED, 200, true),
	STEP(stop_stalled, STARTED, 8, true),
	STEP(close, STOPPED, 200, true),
	STEP(reset, STOPPED, 60, true),
	STEP(change_fec, PRESENT, 10, false),
	STEP(read_module, PRESENT, 10, false),
	STEP(set_mtu, HAS_QUEUES, 150, false),
	STEP(set_up_queue, HAS_QUEUES, 150, true),
	STEP(switch_rx_queue, STARTED, 300, true),
	STEP(switch_tx_queue, STARTED, 300, false),
	STEP(set_rate, HAS_QUEUES, 100, false),
	STEP(query_queues, HAS_QUEUES, 300, false),
	STEP(clean_up, STARTED, 15, false),
	STEP(change_mode, PRESENT, 300, false),
	STEP(change_addresses, PRESENT, 300, false),
	STEP(change_vlans, HAS_QUEUES, 400, false),
	STEP(change_rss, HAS_QUEUES, 200, false),
	STEP(change_rules, PRESENT, 400, false),
	STEP(bind_or_unbind, STARTED, 400, false),
	STEP(reset_stats, PRESENT, 30, false),
	STEP(renew_pool, ANY_STATE, 40, false),
	STEP(map_or_unmap, PRESENT, 100, false),
	STEP(secondary, ANY_STATE, 6, false),
	STEP(look, PRESENT, 60, false),
};

static unsigned int
weight_of(const struct step *step, const struct port *port)
{
	const unsigned int state = port->started      ? STARTED
				   : port->configured ? CONFIGURED
				   : port->probed     ? PROBED
						      : ABSENT;

	return has(step->states, state) ? step->weight : 0;
}

static void
take(const struct step *step, struct port *port)
{
	history_next_step(step->name);
	step->take(port);
	/* The model also works while the driver sleeps. */
	cable_watch();
	cable_read_mtu();
	FOR_EACH_PORT(each) {
		if (!each->probed)
			continue;
		getters_check(each);
		ledger_check(each, step->drops);
	}
}

static void
take_random_step(void)
{
	struct port *port = &walk.ports[roll(0, PORTS - 1)];
	const struct step *step = steps;
	unsigned int total = 0, lot;

	for (size_t i = 0; i < RTE_DIM(steps); i++)
		total += weight_of(&steps[i], port);
	for (lot = roll(0, total - 1); lot >= weight_of(step, port); step++)
		lot -= weight_of(step, port);
	take(step, port);
}

static void
step_end(struct port *port)
{
	if (port->started) {
		port_halt(port, NO_COMMAND);
		ledger_check(port, true);
	}
	if (port->probed)
		step_close(port);
}

static void
end_and_check_leaks(const struct leak_counts *baseline)
{
	struct leak_counts left;

	take(&(struct step)STEP(settle, ANY_STATE, 0, true), NULL);
	FOR_EACH_PORT(port)
		take(&(struct step)STEP(end, ANY_STATE, 0, true), port);
	if (walk.has_secondary)
		secondary_leave();
	kept_free_all();
	expect_equal(errand->external_buffers[PRIMARY], 0, "the number of leaked external buffers");
	pools_close();
	left = leak_since(baseline);
	expect_equal(left.device_objects, 0, "the number of leaked device objects");
	expect_equal(left.memzones, 0, "the number of leaked memzones");
	expect_equal(left.file_descriptors, 0, "the number of leaked descriptors");
	expect_equal(left.heap_bytes, 0, "the number of bytes leaked in EAL's heap");
}

static uint64_t
setting(const char *name, uint64_t usual)
{
	const char *text = getenv(name);

	return text != NULL ? strtoull(text, NULL, 0) : usual;
}

CASE(walk)
{
	const struct rte_memzone *zone =
		rte_memzone_reserve(ERRAND_ZONE, sizeof(*errand), SOCKET_ID_ANY, 0);
	const uint64_t seed = setting("MLXRING_SEED", 1);
	struct leak_counts baseline;

	CHECK(zone != NULL && model_is_stepped());
	errand = memset(zone->addr, 0, sizeof(*errand));
	walk.mlx4 = strncmp(case_argument, "cx3", 3) == 0;
	/* A ConnectX-3 Pro is in VXLAN offload mode, and a ConnectX-4 Lx has only large strides. */
	walk.can_share = strcmp(case_argument, "cx3pro") != 0;
	walk.can_stride = !walk.mlx4 && strcmp(case_argument, "cx4lx") != 0;
	walk.can_wait = walk.has_cmis_module = strcmp(case_argument, "cx7") == 0;
	pacing_let_time_pass();
	/* This takes memory from EAL for good, so it comes before the count of what is in use. */
	CHECK_EQ(rte_mbuf_dyn_tx_timestamp_register(NULL, NULL), 0);
	/* Device memory makes every Tx queue wary, so half of the walks do without it. */
	walk.has_gpu = seed % 2 == 0;
	walk.inlines_l2 = strcmp(case_argument, "cx4lx") == 0;
	model_get()->set_seed(seed);
	history_start(seed);
	cable_open();
	baseline = leak_baseline();
	pools_open();
	for (uint64_t left = setting("MLXRING_STEPS", 10000); left > 0; left--)
		take_random_step();
	end_and_check_leaks(&baseline);
	history_finish();
}
