/* SPDX-License-Identifier: BSD-3-Clause */

/* Where each kind of memory comes from. */

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/dma-heap.h>
#include <linux/mempolicy.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <rte_eal.h>
#include <rte_errno.h>

#include "segment.h"

static int
get_zone(struct segment *segment, unsigned int flags, size_t align, size_t bound)
{
	char name[2 * RTE_MEMZONE_NAMESIZE];

	snprintf(name, sizeof(name), "mlxring_seg_%" PRIu64, segment->id);
	segment->zone = rte_memzone_reserve_bounded(name, segment->size, segment->socket, flags,
						    align, bound);
	if (segment->zone == NULL)
		return -rte_errno;
	segment->addr = segment->zone->addr;
	segment->page_size = segment->zone->hugepage_sz;
	/* Without hugepages EAL serves all sockets from one heap, so keep the caller's socket. */
	if (segment->socket == SOCKET_ID_ANY)
		segment->socket = segment->zone->socket_id;
	return 0;
}

static int
get_eal(struct segment *segment)
{
	/* Without the bound, a segment under 2 MiB could straddle two hugepages of EAL's heap. */
	return get_zone(segment, 0, MLXRING_CHUNK_SIZE,
			segment->size < RTE_PGSIZE_2M ? RTE_PGSIZE_2M : 0);
}

static int
get_huge(struct segment *segment)
{
	int ret = get_eal(segment);

	if (ret < 0 || segment->page_size > (size_t)getpagesize())
		return ret;
	rte_memzone_free(segment->zone);
	return -ENOTSUP;
}

static rte_iova_t
iova_of(const char *addr)
{
	const struct rte_memseg *page = rte_mem_virt2memseg(addr, NULL);

	return page->iova == RTE_BAD_IOVA ? RTE_BAD_IOVA
					  : page->iova + RTE_PTR_DIFF(addr, page->addr);
}

static bool
has_contiguous_blocks(const struct segment *segment, size_t block)
{
	for (size_t offset = 0; offset < segment->size;
	     offset += RTE_MIN(segment->page_size, block)) {
		rte_iova_t first = iova_of(segment->addr + RTE_ALIGN_FLOOR(offset, block));

		if (first == RTE_BAD_IOVA ||
		    iova_of(segment->addr + offset) != first + offset % block)
			return false;
	}
	return true;
}

/* EAL can find one contiguous block. For several, this takes aligned memory and checks each. */
static int
get_blocks(struct segment *segment, size_t align)
{
	const size_t block = (size_t)1 << segment->order;
	int ret;

	if (block >= segment->size)
		return get_zone(segment, RTE_MEMZONE_IOVA_CONTIG, align, 0);
	ret = get_zone(segment, 0, RTE_MAX(align, block), 0);
	if (ret < 0 || has_contiguous_blocks(segment, block))
		return ret;
	rte_memzone_free(segment->zone);
	return -ENOMEM;
}

static int
get_contig(const struct mlxring_rule *rule, size_t align, struct segment *segment)
{
	unsigned int order =
		RTE_MAX(RTE_MIN(rte_log2_u64(segment->size), rule->max_order), rule->min_order);
	int ret = -ENOMEM;

	/* Smaller blocks can help only after -ENOMEM. */
	for (; ret == -ENOMEM && order >= rule->min_order; order--) {
		segment->order = order;
		ret = get_blocks(segment, align);
	}
	return ret;
}

/* Maps fd, or anonymous memory for -1, by trimming a larger reservation to the alignment. */
static int
map_aligned(struct segment *segment, size_t align, int fd)
{
	const size_t page = getpagesize(), size = RTE_ALIGN_CEIL(segment->size, page);
	const size_t slack = RTE_MAX(align, page) - page;
	char *base = mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	char *addr;

	if (base == MAP_FAILED)
		return -errno;
	addr = RTE_PTR_ALIGN_CEIL(base, align);
	if (addr > base)
		munmap(base, addr - base);
	if (addr < base + slack)
		munmap(addr + size, base + slack - addr);
	if (fd >= 0 &&
	    mmap(addr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED) {
		int error = errno;

		munmap(addr, size);
		return -error;
	}
	segment->addr = addr;
	segment->page_size = page;
	return 0;
}

static int
get_anon(size_t align, struct segment *segment)
{
	unsigned long nodes =
		segment->socket >= 0 && segment->socket < 63 ? 1ul << segment->socket : 0;
	int ret = map_aligned(segment, align, -1);

	if (ret == 0 && (nodes == 0 || syscall(SYS_mbind, segment->addr, segment->size,
					       MPOL_PREFERRED, &nodes, 64, 0) < 0))
		segment->socket = SOCKET_ID_ANY;
	return ret;
}

static int
get_dmabuf(const struct mlxring_heap_config *config, size_t align, struct segment *segment)
{
	struct dma_heap_allocation_data data = {.len = segment->size,
						.fd_flags = O_RDWR | O_CLOEXEC};
	int heap, ret;

	if (config->register_dmabuf == NULL)
		return -ENOTSUP;
	heap = open(config->dma_heap, O_RDONLY | O_CLOEXEC);
	if (heap < 0)
		return -errno;
	ret = ioctl(heap, DMA_HEAP_IOCTL_ALLOC, &data) < 0 ? -errno : 0;
	close(heap);
	if (ret < 0)
		return ret;
	segment->dmabuf = data.fd;
	segment->socket = SOCKET_ID_ANY;
	ret = map_aligned(segment, align, segment->dmabuf);
	if (ret < 0)
		close(segment->dmabuf);
	return ret;
}

static int
get_supplied(const struct mlxring_heap_config *config, size_t align, struct segment *segment)
{
	const bool custom = segment->memory == MLXRING_MEMORY_CUSTOM;

	segment->socket = SOCKET_ID_ANY;
	segment->addr =
		custom ? config->custom_alloc(config->arg, segment->size, align, segment->kind)
		       : config->external_alloc(config->arg, segment->size);
	if (custom && segment->addr == MLXRING_USE_DEFAULT)
		return -EAGAIN;
	if (segment->addr == NULL)
		return -ENOMEM;
	if (rte_is_aligned(segment->addr, align))
		return 0;
	source_put(config, segment);
	return -EFAULT;
}

int
source_get(const struct mlxring_heap_config *config, const struct request *request,
	   struct segment *segment)
{
	const size_t align = RTE_MAX(request->align, MLXRING_PIECE_SIZE);

	switch (segment->memory) {
	case MLXRING_MEMORY_EAL:
		return get_eal(segment);
	case MLXRING_MEMORY_HUGE:
		return get_huge(segment);
	case MLXRING_MEMORY_CONTIG:
		return get_contig(&config->rules[request->kind], align, segment);
	case MLXRING_MEMORY_ANON:
		return get_anon(align, segment);
	case MLXRING_MEMORY_DMABUF:
		return get_dmabuf(config, align, segment);
	case MLXRING_MEMORY_EXTERNAL:
	case MLXRING_MEMORY_CUSTOM:
		return get_supplied(config, align, segment);
	}
	return -EINVAL;
}

void
source_put(const struct mlxring_heap_config *config, struct segment *segment)
{
	switch (segment->memory) {
	case MLXRING_MEMORY_EAL:
	case MLXRING_MEMORY_HUGE:
	case MLXRING_MEMORY_CONTIG:
		rte_memzone_free(segment->zone);
		break;
	case MLXRING_MEMORY_DMABUF:
		munmap(segment->addr, segment->size);
		close(segment->dmabuf);
		break;
	case MLXRING_MEMORY_ANON:
		munmap(segment->addr, segment->size);
		break;
	case MLXRING_MEMORY_EXTERNAL:
		config->external_free(config->arg, segment->addr);
		break;
	case MLXRING_MEMORY_CUSTOM:
		config->custom_free(config->arg, segment->addr, segment->kind);
		break;
	}
}
