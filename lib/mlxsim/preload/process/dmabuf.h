/* SPDX-License-Identifier: BSD-3-Clause */

/* A dma-buf heap for kernels that have none, and the device's view of any dma-buf. */

#ifndef MLXSIM_PRELOAD_PROCESS_DMABUF_H
#define MLXSIM_PRELOAD_PROCESS_DMABUF_H

#include <linux/dma-buf.h>
#include <linux/dma-heap.h>

#include "maps.h"

#define DMA_HEAP_PATH "/dev/dma_heap/system"

struct dmabuf_view;

/* These need no lock. Those that return int return a descriptor, 0, or a negative errno. */
int dma_heap_open(int flags);
bool is_model_dma_heap(int fd);
int dma_heap_alloc(struct dma_heap_allocation_data *request);
bool is_model_dmabuf(int fd);
int dmabuf_sync(const struct dma_buf_sync *request);
bool is_dmabuf_mapping(const struct mapping *mapping);

/*
 * Maps a dma-buf for the device, with the checks of Linux's ib_umem_dmabuf_get(). The pages stay
 * whatever the program then closes or unmaps. *addr is where the device finds that offset.
 */
int dmabuf_attach(int fd, uint64_t offset, uint64_t length, struct dmabuf_view **view,
		  uintptr_t *addr);
void dmabuf_detach(struct dmabuf_view *view);

/* For an address in a view, where the program has that byte mapped, or NULL. Any other stays. */
void *dmabuf_program_address(void *addr);

#endif
