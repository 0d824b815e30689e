/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * An adapter's clock, which each process reads in a mapped page. Applications see it in ticks of a
 * free-running counter, or as nanoseconds since 1970.
 */

#ifndef MX_DEVICE_CLOCK_H
#define MX_DEVICE_CLOCK_H

#include <rte_cycles.h>

#include "port.h"

/* By port: its clock's register, where this process has mapped it. NULL if it cannot be read. */
extern const volatile void *mx_clocks[RTE_MAX_ETHPORTS];

/* Both take a clock's gap; see struct mx_clock. */
static __rte_always_inline uint64_t
mx_time_from_adapter(uint64_t value, uint64_t gap)
{
	return value - (value >> 32) * gap;
}

static __rte_always_inline uint64_t
mx_time_for_adapter(uint64_t time, uint64_t gap)
{
	return time + time / NS_PER_S * gap;
}

/* The clock reads no less than earliest, and no more than latest. */
struct mx_now {
	uint64_t earliest;
	uint64_t latest;
};

/* The port must have an entry in mx_clocks. This waits for a round trip to the adapter. */
uint64_t mx_clock_read(const struct mx_port *port);
/* What follows from this thread's last reading, without asking the adapter. */
struct mx_now mx_clock_estimate(const struct mx_port *port);

#endif
