/* SPDX-License-Identifier: BSD-3-Clause */

#include "gpu.h"

#include <fcntl.h>
#include <linux/dma-heap.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rte_dev.h>
#include <rte_ethdev.h>

#include "model.h"

static void
take_from_heap(struct gpu_block *block)
{
	struct dma_heap_allocation_data request = {.len = block->size, .fd_flags = O_RDWR};
	const int heap = open("/dev/dma_heap/system", O_RDONLY);

	RTE_VERIFY(heap >= 0 && ioctl(heap, DMA_HEAP_IOCTL_ALLOC, &request) == 0);
	close(heap);
	block->dmabuf = request.fd;
	block->view = mmap(NULL, block->size, PROT_READ | PROT_WRITE, MAP_SHARED, request.fd, 0);
	block->addr = mmap(NULL, block->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	RTE_VERIFY(block->view != MAP_FAILED && block->addr != MAP_FAILED);
}

struct gpu_block
gpu_block_alloc(enum gpu_kind kind, size_t size)
{
	struct gpu_block block = {
		.size = RTE_ALIGN_CEIL(size, GPU_PAGE), .dmabuf = -1, .kind = kind};

	if (kind == GPU_HEAP) {
		take_from_heap(&block);
	} else {
		block.addr =
			model_get()->gpu_alloc(block.size, kind == GPU_PEER ? NULL : &block.dmabuf);
		block.view = model_get()->gpu_view(block.addr);
	}
	RTE_VERIFY(rte_extmem_register(block.addr, block.size, NULL, 0,
				       kind == GPU_HEAP ? (size_t)getpagesize() : GPU_PAGE) == 0);
	return block;
}

void
gpu_block_free(struct gpu_block *block)
{
	RTE_VERIFY(rte_extmem_unregister(block->addr, block->size) == 0);
	if (block->dmabuf >= 0)
		close(block->dmabuf);
	if (block->kind == GPU_HEAP) {
		munmap(block->view, block->size);
		munmap(block->addr, block->size);
	} else {
		model_get()->gpu_free(block->addr);
	}
	*block = (struct gpu_block){0};
}

int
gpu_map_dmabuf(uint16_t port, void *addr, size_t size, int fd, uint64_t offset)
{
	void *driver = dlopen("librte_net_mlxring.so", RTLD_NOW | RTLD_NOLOAD);
	typeof(&gpu_map_dmabuf) map;

	if (driver == NULL)
		return -ENOTSUP;
	map = dlsym(driver, "rte_pmd_mlxring_map_dmabuf");
	RTE_VERIFY(map != NULL);
	dlclose(driver);
	return map(port, addr, size, fd, offset);
}

static int
call_bus(typeof(&rte_dev_dma_map) call, const struct gpu_block *block, uint16_t port)
{
	struct rte_eth_dev_info info;
	const int ret = rte_eth_dev_info_get(port, &info);

	if (ret < 0)
		return ret;
	return call(info.device, block->addr, RTE_BAD_IOVA, block->size) == 0 ? 0 : -rte_errno;
}

int
gpu_block_map(const struct gpu_block *block, uint16_t port)
{
	return block->kind == GPU_PEER
		       ? call_bus(rte_dev_dma_map, block, port)
		       : gpu_map_dmabuf(port, block->addr, block->size, block->dmabuf, 0);
}

int
gpu_block_unmap(const struct gpu_block *block, uint16_t port)
{
	return call_bus(rte_dev_dma_unmap, block, port);
}
