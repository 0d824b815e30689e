/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_io.h>
#include <rte_per_lcore.h>

#include "clock.h"

/* An estimate allows for an adapter's clock that runs fast by one part in so many. */
#define DRIFT 16

const volatile void *mx_clocks[RTE_MAX_ETHPORTS];

struct reading {
	uint64_t time;
	uint64_t cycles; /* of EAL's timer, just before the reading */
};

/* Each thread has its own, so that senders share no cache line. */
static RTE_DEFINE_PER_LCORE(struct reading, last_readings)[RTE_MAX_ETHPORTS];

/* Shipping drivers read the counter in halves, and again if the upper half has moved meanwhile. */
static uint64_t
read_counter(const volatile rte_be32_t *halves)
{
	rte_be32_t high, low;

	do {
		high = rte_read32(&halves[0]);
		low = rte_read32(&halves[1]);
	} while (high != rte_read32(&halves[0]));
	return (uint64_t)rte_be_to_cpu_32(high) << 32 | rte_be_to_cpu_32(low);
}

uint64_t
mx_clock_read(const struct mx_port *port)
{
	struct reading *last = &RTE_PER_LCORE(last_readings)[port->data->port_id];
	const volatile void *clock = mx_clocks[port->data->port_id];
	const uint32_t gap = port->limits.clock.gap;

	last->cycles = rte_get_timer_cycles();
	/* ASSUMED: one load gives both halves of the same real time, as net_mlx5 takes it to. */
	last->time = gap != 0 ? mx_time_from_adapter(rte_be_to_cpu_64(rte_read64(clock)), gap)
			      : read_counter(clock);
	return last->time;
}

/* A reading counts for a millisecond, since PTP can set the clock at any time. */
struct mx_now
mx_clock_estimate(const struct mx_port *port)
{
	const struct reading *last = &RTE_PER_LCORE(last_readings)[port->data->port_id];
	const uint64_t cycles = rte_get_timer_cycles() - last->cycles;
	const uint64_t cycles_per_ms = rte_get_timer_hz() / MS_PER_S;
	const uint64_t ticks = cycles * port->limits.clock.khz / cycles_per_ms;

	if (cycles >= cycles_per_ms)
		return (struct mx_now){0, UINT64_MAX};
	return (struct mx_now){last->time, last->time + ticks + ticks / DRIFT + 1};
}
