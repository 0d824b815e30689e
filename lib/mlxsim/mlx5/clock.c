/* SPDX-License-Identifier: BSD-3-Clause */

/* The free-running clock, which stamps CQEs and shows in a page that libmlx5 maps. */

#include "clock.h"

#include <endian.h>
#include <errno.h>
#include <rdma/mlx5-abi.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine.h"
#include "rules.h"

#define NS_PER_MS 1000000
/* libmlx5 puts a command in the second byte of the page number. */
#define CLOCK_PAGE (MLX5_IB_MMAP_CORE_CLOCK << 8)

/* No two readings are equal. */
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

uint32_t
clock_offer(const struct nic *nic)
{
	return nic->config->no_clock ? 0 : MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_CORE_CLOCK_OFFSET;
}

int
clock_open(struct context *context)
{
	void *page = context_map(context, CLOCK_PAGE + 1, CLOCK_PAGE, 1);

	if (page == NULL)
		return refuse(errno, "cannot map the clock page");
	context->family_state = page;
	clock_stamp(context);
	return 0;
}

void
clock_close(struct context *context)
{
	if (context->family_state != NULL)
		munmap(context->family_state, getpagesize());
	context->family_state = NULL;
}
