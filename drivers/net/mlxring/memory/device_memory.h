/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Device memory belongs to another device, such as a GPU. The adapter can reach it, and the CPU
 * must not. It is whatever has been mapped as a dma-buf, or is not ordinary memory to the kernel.
 */

#ifndef MX_DEVICE_MEMORY_H
#define MX_DEVICE_MEMORY_H

#include "index.h"

/* The owner of a range in an index of mappings. The range's key says whether it is a dma-buf. */
struct mx_mapping {
	const void *user;
	int dmabuf; /* the driver's own descriptor, or -1 */
	uint64_t offset; /* of the range's start, in the dma-buf */
};

/* The mapping of a dma-buf that has this address, or NULL. */
const struct mx_range *mx_dmabuf_at(const struct mx_index *mappings, uintptr_t addr);
/* Also notes a positive answer for mx_have_device_memory(). */
bool mx_is_device_memory(const struct mx_index *mappings, struct extent extent);
/* A pool that cannot be examined counts as one in device memory. */
bool mx_pool_has_device_memory(const struct mx_index *mappings, struct rte_mempool *pool);
/* Whether the primary process has ever met device memory, on any adapter. */
bool mx_have_device_memory(void);

/* mx_pool_extents(), with each dma-buf as a zone. */
int mx_pool_pieces(const struct mx_index *mappings, struct rte_mempool *pool,
		   struct extent **extents);

#endif
