/* SPDX-License-Identifier: BSD-3-Clause */

/* Packets with a time, and queues with a rate. The clock moves only when the walk lets it. */

#include <unistd.h>

#include <rte_cycles.h>

#include "walk.h"

/* No time or rate that the walk chooses holds a WQE back for longer. */
#define LONGEST_HOLD_NS 1000000
#define LEAST_MBPS 5000

static uint64_t
read_clock(const struct port *port)
{
	uint64_t now;

	CHECK_EQ(rte_eth_read_clock(port->id, &now), 0);
	return now;
}

/* Takes the place of DPDK's, so that time passes while the driver waits for a queue to drain. */
void
rte_delay_us_sleep(unsigned int us)
{
	pacing_let_time_pass();
	model_step();
	usleep(us);
}

void
pacing_let_time_pass(void)
{
	if (!walk.can_wait)
		return;
	do
		model_get()->advance_clock(LONGEST_HOLD_NS);
	while (model_step() > 0);
}

void
pacing_choose_time(const struct port *port, struct order *order)
{
	if (has(port->config.tx_offloads, RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP) && !one_in(3))
		order->time = read_clock(port) + roll(0, LONGEST_HOLD_NS) - LONGEST_HOLD_NS / 4;
}

void
pacing_check(const struct port *port, const struct departure *departure)
{
	if (departure->time == 0)
		return;
	EXPECT(read_clock(port) >= departure->time, "%s has left before its time",
	       packet_text(&departure->packet));
	tally("packets sent at their time");
}

void
step_set_rate(struct port *port)
{
	const uint16_t queue = roll(0, port->config.tx_queues - 1);
	const uint32_t mbps = one_in(3) ? 0 : LEAST_MBPS * roll(1, 3);
	struct rte_eth_link link;

	if (!walk.can_wait)
		return;
	CHECK_EQ(rte_eth_link_get_nowait(port->id, &link), 0);
	call_begin(ANY_COMMAND, "rte_eth_set_queue_rate_limit(%c, %u, %u)", port->name, queue,
		   mbps);
	if (call_end(rte_eth_set_queue_rate_limit(port->id, queue, mbps),
		     !port->txqs[queue].set_up || mbps > link.link_speed))
		tally("rates set");
}
