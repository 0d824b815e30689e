/* SPDX-License-Identifier: BSD-3-Clause */

/* Packet buffers that the CPU cannot touch: in the model's GPU, or on any host in a dma-buf. */

#ifndef SUPPORT_GPU_H
#define SUPPORT_GPU_H

#include <rte_mbuf.h>

#define GPU_PAGE RTE_PGSIZE_64K

enum gpu_kind {
	GPU_PEER, /* the model's, which ibv_reg_mr() takes by its address */
	GPU_DMABUF, /* the model's, which only its dma-buf can register */
	GPU_HEAP, /* a buffer of /dev/dma_heap/system, behind addresses that allow no access */
};

struct gpu_block {
	void *addr;
	size_t size;
	int dmabuf; /* -1 for peer memory */
	void *view; /* where a test can reach the bytes, as the GPU would */
	enum gpu_kind kind;
};

/* Rounds the size up to pages, and registers the block with EAL. */
struct gpu_block gpu_block_alloc(enum gpu_kind kind, size_t size);
void gpu_block_free(struct gpu_block *block);
/* Maps a block for a port, in the way that suits its kind. Returns 0 or a negative errno. */
int gpu_block_map(const struct gpu_block *block, uint16_t port);
int gpu_block_unmap(const struct gpu_block *block, uint16_t port);

/* rte_pmd_mlxring_map_dmabuf(), or -ENOTSUP if EAL has not loaded the driver. */
int gpu_map_dmabuf(uint16_t port, void *addr, size_t size, int fd, uint64_t offset);

#endif
