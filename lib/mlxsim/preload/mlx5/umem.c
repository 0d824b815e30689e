/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The memory in which DevX objects have their rings, as Linux's devx.c registers it.
 *
 * A umem gets the largest page size in its pgsz_bitmap, halved until its address and length are
 * multiples of that size. mlx5dv_devx_umem_reg() allows every size.
 */

#include <errno.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <unistd.h>

#include "methods.h"
#include "preload/process/pin.h"

#define UMEM_ACCESS                                                     \
	(IB_UVERBS_ACCESS_LOCAL_WRITE | IB_UVERBS_ACCESS_REMOTE_WRITE | \
	 IB_UVERBS_ACCESS_REMOTE_READ | IB_UVERBS_ACCESS_RELAXED_ORDERING)

#define LARGE_CPU_PAGE 65536

/*
 * Returns the largest page size that Linux can choose for a umem, or 0 if there is none. Linux does
 * choose that size if the pages are contiguous on the bus, as in a hugepage or behind an IOMMU
 * (devx_umem_find_best_pgsize()). Before commit 4fbc3a52cd4d, Linux dropped every size below the
 * processor's page.
 */
static uint64_t
choose_page_size(const struct request *request, uint64_t addr, uint64_t length)
{
	const uint16_t id = MLX5_IB_ATTR_DEVX_UMEM_REG_PGSZ_BITMAP;
	const uint64_t allowed = attr_find(request, id) ? attr_number(request, id) : UINT64_MAX;
	const bool old = request->context->nic->config->old_umem;
	const uint64_t cpu_page = old ? LARGE_CPU_PAGE : getpagesize();
	uint64_t best = 0;

	for (uint64_t size = old ? cpu_page : ADAPTER_PAGE;
	     size != 0 && (size <= cpu_page || size / 2 < length); size *= 2)
		if (allowed & size)
			best = size;
	while (best > cpu_page && ((addr | length) & (best - 1)) != 0)
		best /= 2;
	return best;
}

int
devx_register_umem(struct request *request)
{
	const struct ib_uverbs_attr *dmabuf =
		attr_find(request, MLX5_IB_ATTR_DEVX_UMEM_REG_DMABUF_FD);
	const uint64_t addr = attr_number(request, MLX5_IB_ATTR_DEVX_UMEM_REG_ADDR);
	const uint64_t length = attr_number(request, MLX5_IB_ATTR_DEVX_UMEM_REG_LEN);
	const uint32_t access = attr_number(request, MLX5_IB_ATTR_DEVX_UMEM_REG_ACCESS);
	const uint64_t page_size = choose_page_size(request, addr, length);
	struct registration *umem;
	int ret;

	if (!node_of(request->context)->devx)
		return refuse(EINVAL, "a umem on a context opened without DevX");
	if (access & ~UMEM_ACCESS)
		return refuse(EINVAL, "a umem with access flags %#x", access);
	if (dmabuf != NULL)
		ret = memory_register_dmabuf(request->context, &umem_class, (int)dmabuf->data_s64,
					     addr, length, access, &umem);
	else
		ret = memory_register(request->context, &umem_class, addr, length, access, &umem);
	if (ret < 0)
		return ret;
	if (page_size == 0) {
		object_destroy(&umem->base);
		return refuse(EINVAL, "none of the page sizes that were asked for suits the umem");
	}
	((struct umem *)umem)->page_size = page_size;
	attr_reply_handle(request, MLX5_IB_ATTR_DEVX_UMEM_REG_HANDLE, umem->base.handle);
	attr_reply(request, MLX5_IB_ATTR_DEVX_UMEM_REG_OUT_ID, &umem->base.number,
		   sizeof(umem->base.number));
	return 0;
}
