/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A dma-buf heap for kernels that have none, and the device's view of any dma-buf.
 *
 * The heap answers open(), DMA_HEAP_IOCTL_ALLOC and DMA_BUF_IOCTL_SYNC. Its buffers show in
 * /proc/PID/maps as /memfd:mlxsim-dmabuf.
 *
 * mlx5dv_devx_umem_reg_ex() with MLX5DV_UMEM_MASK_DMABUF registers a buffer, and takes the address
 * as an offset. So does ibv_reg_dmabuf_mr(), on mlx5. Such a registration never goes stale, and
 * does not count against RLIMIT_MEMLOCK. A closed descriptor gets EBADF. One that is no dma-buf
 * gets EINVAL, as does a range that is empty or beyond the buffer's end. ibv_reg_mr() or an
 * ordinary umem on a mapping of a dma-buf gets EFAULT.
 */

#ifndef MLXSIM_PRELOAD_PROCESS_DMABUF_H
#define MLXSIM_PRELOAD_PROCESS_DMABUF_H

#include <linux/dma-buf.h>
#include <linux/dma-heap.h>

#include "maps.h"

#define DMA_HEAP_PATH "/dev/dma_heap/system"

struct dmabuf_view;

/* The heap's functions need no lock. An int result is a descriptor, 0, or a negative errno. */
int dma_heap_open(int flags);
bool is_model_dma_heap(int fd);
int dma_heap_alloc(struct dma_heap_allocation_data *request);
bool is_model_dmabuf(int fd);
int dmabuf_sync(const struct dma_buf_sync *request);
bool is_dmabuf_mapping(const struct mapping *mapping);

/*
 * Maps a dma-buf for the device, with the checks of Linux's ib_umem_dmabuf_get(). The view lasts
 * whatever the program closes or unmaps later. *addr gets the address of "offset" in the view.
 */
int dmabuf_attach(int fd, uint64_t offset, uint64_t length, struct dmabuf_view **view,
		  uintptr_t *addr);
void dmabuf_detach(struct dmabuf_view *view);

/*
 * Translates an address in a view to the program's mapping of that byte, or to NULL if the program
 * has none. Returns any other address unchanged.
 */
void *dmabuf_program_address(void *addr);

#endif
