/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "device_memory.h"

static _Atomic bool met;

const struct mx_range *
mx_dmabuf_at(const struct mx_index *mappings, uintptr_t addr)
{
	for (const struct mx_range *range = mx_index_search(mappings, addr);
	     mx_key_covers(&range->best, addr, 1); range--)
		if (range->own.device && mx_key_covers(&range->own, addr, 1))
			return range;
	return NULL;
}

/*
 * A shared futex must lie in an ordinary page. So the kernel refuses, without reading them, both
 * the reserved addresses of a GPU's memory and a mapping of a device's BAR. This request moves no
 * waiter, and unlike process_vm_readv() it is one that every sandbox allows.
 */
static bool
is_device_address(const struct mx_index *mappings, uintptr_t addr)
{
	const uintptr_t word = RTE_ALIGN_FLOOR(addr, sizeof(uint32_t));

	return mx_dmabuf_at(mappings, addr) != NULL ||
	       (syscall(SYS_futex, word, FUTEX_REQUEUE, 0L, 0L, word, 0L) < 0 && errno == EFAULT);
}

bool
mx_is_device_memory(const struct mx_index *mappings, struct extent extent)
{
	const bool device =
		extent.start < extent.end && (is_device_address(mappings, extent.start) ||
					      is_device_address(mappings, extent.end - 1));

	if (device)
		met = true;
	return device;
}

static const void *
zone_of(const void *mappings, uintptr_t addr)
{
	return mx_dmabuf_at(mappings, addr);
}

int
mx_pool_pieces(const struct mx_index *mappings, struct rte_mempool *pool, struct extent **extents)
{
	return mx_pool_extents(pool, zone_of, mappings, extents);
}

bool
mx_pool_has_device_memory(const struct mx_index *mappings, struct rte_mempool *pool)
{
	struct extent *extents = NULL;
	/* Any other pool keeps its buffers between its mbufs, which the CPU writes. */
	const int count = mx_pool_is_pinned(pool) ? mx_pool_pieces(mappings, pool, &extents) : 0;
	bool device = count < 0;

	for (int i = 0; !device && i < count; i++)
		device = mx_is_device_memory(mappings, extents[i]);
	free(extents);
	return device;
}

bool
mx_have_device_memory(void)
{
	return met;
}
