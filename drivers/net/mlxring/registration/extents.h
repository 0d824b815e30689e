/* SPDX-License-Identifier: BSD-3-Clause */

/* Runs of addresses, and those that hold a mempool's buffers. */

#ifndef MX_EXTENTS_H
#define MX_EXTENTS_H

#include <rte_mempool.h>

struct extent {
	uintptr_t start;
	uintptr_t end;
};

static inline struct extent
extent_of(const void *addr, size_t size)
{
	return (struct extent){(uintptr_t)addr, (uintptr_t)addr + size};
}

/* Returns how many there are, in ascending order and merged, or -ENOMEM. The caller frees them. */
int mx_pool_extents(struct rte_mempool *pool, struct extent **extents);

#endif
