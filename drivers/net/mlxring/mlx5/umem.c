/* SPDX-License-Identifier: BSD-3-Clause */

/* Registers each of libmlxring's segments as one DevX umem. */

#include <errno.h>

#include "mlx5.h"

/*
 * By default Linux gives a umem the largest page size that fits, and then allows no ring at an
 * offset in it (devx_umem_reg_cmd_alloc()). So the driver asks for pages of the rings' alignment.
 */
#define UMEM_PAGE_SIZES MLXRING_PIECE_SIZE
/* The other sizes that a processor's pages can have. */
#define LARGE_PAGE_SIZES (16384 | 65536)

/*
 * Whether the kernel is too old to take a page size. After a failure, libmlx5's clean-up of the
 * address range can overwrite errno, so this asks again with an empty range. Every kernel refuses
 * that, but only an old one with EPROTONOSUPPORT. Keeps errno.
 */
static bool
lacks_page_sizes(const struct mx_adapter *adapter)
{
	struct mlx5dv_devx_umem_in empty = {.pgsz_bitmap = UMEM_PAGE_SIZES};
	const int error = errno;
	const bool lacks = mlx5dv_devx_umem_reg_ex(adapter->context, &empty) == NULL &&
			   errno == EPROTONOSUPPORT;

	errno = error;
	return lacks;
}

static bool
can_register(const struct mx_adapter *adapter, struct mlx5dv_devx_umem_in in, uint64_t page_sizes)
{
	struct mlx5dv_devx_umem *umem;

	in.pgsz_bitmap = page_sizes;
	umem = mlx5dv_devx_umem_reg_ex(adapter->context, &in);
	if (umem != NULL)
		mlx5dv_devx_umem_dereg(umem);
	return umem != NULL;
}

/*
 * Until commit 4fbc3a52cd4d, Linux gave a umem no pages smaller than the processor's. Its EINVAL
 * has other causes too, of which some pass. So this checks that the request works with larger
 * pages, and then still fails with small ones. Keeps errno.
 */
static bool
lacks_small_pages(const struct mx_adapter *adapter, struct mlx5dv_devx_umem_in in)
{
	const int error = errno;
	const bool lacks = error == EINVAL && can_register(adapter, in, LARGE_PAGE_SIZES) &&
			   !can_register(adapter, in, UMEM_PAGE_SIZES);

	errno = error;
	return lacks;
}

static int
refuse_kernel(const struct mx_adapter *adapter)
{
	return MX_FAIL(
		ENOTSUP,
		"%s: this kernel cannot register rings while its pages exceed 4 KiB; update to "
		"one with Linux's commit 4fbc3a52cd4d of December 2023, or boot one with pages "
		"of 4 KiB",
		adapter->name);
}

int
mx5_register_segment(void *arg, void *addr, size_t size, void **cookie)
{
	const struct mx_adapter *adapter = arg;
	struct mlx5dv_devx_umem_in in = {
		.addr = addr,
		.size = size,
		.access = IBV_ACCESS_LOCAL_WRITE,
		.pgsz_bitmap = UMEM_PAGE_SIZES,
	};

	*cookie = mlx5dv_devx_umem_reg_ex(adapter->context, &in);
	/* ASSUMED: on a kernel that is too old to take a page size, offsets work without one. */
	if (*cookie == NULL && lacks_page_sizes(adapter))
		*cookie = mlx5dv_devx_umem_reg(adapter->context, addr, size, in.access);
	if (*cookie == NULL && lacks_small_pages(adapter, in))
		return refuse_kernel(adapter);
	if (*cookie == NULL)
		return mx_pin_failed(adapter->name, size, "rings");
	return 0;
}

int
mx5_register_dmabuf(void *arg, int fd, size_t size, void **cookie)
{
	const struct mx_adapter *adapter = arg;
	/* The address is an offset in the dma-buf. ASSUMED: its mapping is coherent with DMA. */
	struct mlx5dv_devx_umem_in in = {
		.size = size,
		.access = IBV_ACCESS_LOCAL_WRITE,
		.pgsz_bitmap = UMEM_PAGE_SIZES,
		.comp_mask = MLX5DV_UMEM_MASK_DMABUF,
		.dmabuf_fd = fd,
	};

	*cookie = mlx5dv_devx_umem_reg_ex(adapter->context, &in);
	if (*cookie == NULL && lacks_small_pages(adapter, in))
		return refuse_kernel(adapter);
	return *cookie == NULL ? mx_verbs_failed(adapter->name, "register a dma-buf of %zu KiB",
						 size / 1024)
			       : 0;
}

int
mx5_deregister_segment(void *arg, void *cookie)
{
	const struct mx_adapter *adapter = arg;

	errno = mlx5dv_devx_umem_dereg(cookie);
	if (errno == 0 || mx_adapter_is_gone(adapter))
		return 0;
	return mx_verbs_failed(adapter->name, "deregister ring memory");
}
