/* SPDX-License-Identifier: BSD-3-Clause */

/* What net_mlxring offers beyond ethdev. */

#ifndef RTE_PMD_MLXRING_H
#define RTE_PMD_MLXRING_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Like rte_dev_dma_map(), for memory that the kernel shares as a dma-buf. The size bytes at addr
 * then stand for those of the dma-buf from offset on, and may hold packet buffers. The driver never
 * touches them, so the addresses need only be reserved, as a GPU's are. addr and offset must lie
 * equally far into a page.
 *
 * The caller may close fd afterwards. The mapping ends with rte_dev_dma_unmap(), or when the port
 * closes. Call this in the primary process.
 *
 * Returns 0 or a negative errno, and logs the cause of a failure:
 *   -ENODEV   the port is not one of net_mlxring's
 *   -ENOTSUP  the adapter or the kernel cannot register a dma-buf, or this is a secondary process
 *   -EBADF    fd is not open
 *   -EINVAL   fd is no dma-buf, or the range is empty, misaligned or beyond the dma-buf's end
 */
int rte_pmd_mlxring_map_dmabuf(uint16_t port_id, void *addr, size_t size, int fd, uint64_t offset);

#ifdef __cplusplus
}
#endif

#endif
