/* SPDX-License-Identifier: BSD-3-Clause */

/* An adapter that fails while it carries traffic. */

#include <stdlib.h>

#include <rte_cycles.h>
#include <sanitizer/allocator_interface.h>

#include "rig.h"

#define SOAK_RATE 10000
#define SOAK_ROUNDS 2000

static void
fail_at_each_slot(const char *fault)
{
	static const char *const syndromes[] = {"length", "operation", "protection", "flushed"};

	for (unsigned int i = 0; i < RTE_DIM(syndromes) * DESCS; i++) {
		const uint64_t injected = rig_fault_counters().injected;
		const unsigned int slot = i % DESCS;

		/* A restart makes the next WQE and the next CQE the first of their rings. */
		rig_stop();
		CHECK_EQ(rig_start(), 0);
		rig_pass(slot - slot % 4);
		rig_fault("%s,syndrome=%s,at=%u", fault, syndromes[i / DESCS], slot % 4 + 1);
		/* One at a time, so that each has a WQE of its own; but all in one pass. */
		for (int packet = 0; packet < 8; packet++)
			CHECK_EQ(rig_send(1), 1);
		rig_step();
		/* Short bursts leave flushes in the CQ for the recovery to pass over. */
		CHECK(rig_poll(slot % 8 + 1) + rig_poll(1) + rig_drain() >= slot % 4);
		rig_await_service();
		CHECK(rig_fault_counters().injected > injected);
		model_get()->clear_faults();
		rig_balance_after_faults();
		rig_pass(DESCS + 1);
		rig_balance();
	}
}

CASE(each_rx_error_at_each_slot)
{
	rig_init();
	rig_open();
	fail_at_each_slot("rx-error");
	fail_at_each_slot("rx-error,count=2");
	if (!is_mlx4(&rig.ports[0]))
		fail_at_each_slot("rx-error,count=2,compressed");
	rig_close();
}

CASE(each_tx_error_at_each_slot)
{
	rig_init();
	rig_open();
	fail_at_each_slot("tx-error");
	fail_at_each_slot("tx-error,count=2");
	rig_close();
}

CASE(oversize_frames_reset_nothing)
{
	uint64_t commands;

	rig_init();
	rig_open();
	commands = rig_fault_counters().commands;
	for (int i = 0; i < 10000; i++) {
		rig_inject_one(RIG_MAX_LENGTH + 1);
		rig_inject(i % 3);
		CHECK_EQ(rig_drain(), i % 3);
	}
	CHECK_EQ(rig_fault_counters().commands, commands);
	CHECK_EQ(stats_of(&rig.ports[0]).ierrors +
			 (rig.count > 1 ? stats_of(&rig.ports[1]).ierrors : 0),
		 10000);
	rig_balance();
	rig_close();
}

CASE(each_adapter_is_removed_in_a_burst)
{
	struct mlxsim_counters counters;

	rig_init();
	for (; model_get()->counters(rig.nic, &counters) == 0; rig.nic++) {
		rig_open();
		rig_pass(rig_random(0, 2 * DESCS));
		rig_balance();
		rig_fault("remove,nic=%u,on=frame,at=%u", rig.nic, rig_random(1, 16));
		CHECK_EQ(rig_send(24), 24);
		CHECK(rig_drain() < 24);
		for (int i = 0; i < 8; i++) {
			rig_send(24);
			CHECK_EQ(rig_drain(), 0);
		}
		CHECK(rte_eth_dev_is_removed(rig.ports[0].port));
		rig_close();
	}
}

static void
soak_once(void)
{
	static const char *const faults[] = {"rx-error",
					     "rx-error,syndrome=length",
					     "tx-error",
					     "rx-queue-error,on=frame",
					     "tx-queue-error,on=frame",
					     "delay,passes=3",
					     "stall,on=frame,passes=5",
					     "link-flap,on=frame,passes=5",
					     "command,spare-destroys"};

	for (size_t i = 0; i < RTE_DIM(faults); i++)
		rig_fault("%s,rate=%u", faults[i], SOAK_RATE);
	if (!is_mlx4(&rig.ports[0]))
		rig_fault("rx-error,compressed,rate=%u", SOAK_RATE);
	for (unsigned int round = 0; round < SOAK_ROUNDS; round++) {
		rig_send_awkward(rig_random(0, 8));
		rig_inject(rig_random(0, 32));
		rig_step();
		rig_poll(rig_random(1, DESCS));
		if (rig_random(0, 199) == 0)
			rig_starve(rig_random(0, 3));
		else if (rig_random(0, 9) == 0)
			rig_feed();
	}
	model_get()->clear_faults();
	rig_feed();
	rig_await_service();
	rig_balance_after_faults();
}

/* Lasts a second for each unit of scale. Memory in use must not grow after the first quarter. */
CASE(soak)
{
	const uint64_t start = rte_get_timer_cycles(), length = rig_scaled(rte_get_timer_hz());
	struct leak_counts settled, grown;
	size_t allocated;

	rig_init();
	rig_open();
	do {
		soak_once();
		settled = leak_baseline();
		allocated = __sanitizer_get_current_allocated_bytes();
	} while (rte_get_timer_cycles() - start < length / 4);
	do {
		soak_once();
		grown = leak_since(&settled);
		CHECK(grown.heap_bytes <= 0 && grown.device_objects == 0 && grown.memzones == 0);
		/* The model's own queues of frames may still find a new peak. */
		CHECK(__sanitizer_get_current_allocated_bytes() < allocated + 256 * 1024);
	} while (rte_get_timer_cycles() - start < length);
	CHECK(rig_fault_counters().injected > 0);
	rig_close();
}
