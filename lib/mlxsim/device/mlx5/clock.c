/* SPDX-License-Identifier: BSD-3-Clause */

/* The free-running clock, which stamps CQEs and shows in a page that libmlx5 maps. */

#include "clock.h"

#include <endian.h>

#define NS_PER_MS 1000000

/* Each reading is greater than the last. */
static uint64_t
read_ticks(void)
{
	static uint64_t last;
	const uint64_t now = now_ns();
	const uint64_t ticks =
		now / NS_PER_MS * CLOCK_KHZ + now % NS_PER_MS * CLOCK_KHZ / NS_PER_MS;

	last = ticks > last ? ticks : last + 1;
	return last;
}

uint64_t
clock_stamp(const struct context *context)
{
	const uint64_t ticks = read_ticks();

	if (context->family_state != NULL)
		__atomic_store_n((uint64_t *)context->family_state, htobe64(ticks),
				 __ATOMIC_RELAXED);
	return ticks;
}

void
clock_advance(const struct nic *nic)
{
	const struct context *context;

	LIST_FOREACH(context, &sim.contexts, link)
		if (context->nic == nic)
			clock_stamp(context);
}
