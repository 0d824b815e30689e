/* SPDX-License-Identifier: BSD-3-Clause */

/* Gives libmlx4 its rings and doorbell pages from libmlxring. */

#include <errno.h>
#include <unistd.h>

#include "base/privilege.h"
#include "mlx4.h"

void
mx4_expect_ring(struct mx_port *port, enum mlxring_kind kind, const struct mx_placement *placement)
{
	mx4_adapter_of(port)->next_kind = kind;
	mx4_adapter_of(port)->next_placement = placement;
}

/*
 * libmlx4 passes only a size. For each object it asks first for the ring, whose kind
 * mx4_expect_ring() has noted, and then possibly for a page of doorbell records.
 */
static void *
provide(size_t size, void *arg)
{
	struct mx4_adapter *adapter = arg;
	const enum mlxring_kind kind = adapter->next_kind;
	struct mlxring_buf buf;
	/* A ring must start on a page: the kernel gives the device pages, but no offset. */
	int ret = mlxring_alloc_kind(adapter->base.heap, kind, size, getpagesize(),
				     adapter->next_placement->socket, &buf);

	adapter->next_kind = MLXRING_DOORBELL;
	if (ret < 0) {
		errno = -ret;
		adapter->refusal = ret;
		return NULL;
	}
	mlxring_set_owner(adapter->base.heap, &buf,
			  kind == MLXRING_DOORBELL ? "all queues" : adapter->next_placement->owner);
	return buf.addr;
}

static void
take_back(void *addr, void *arg)
{
	const struct mx4_adapter *adapter = arg;

	mlxring_free_addr(adapter->base.heap, addr);
}

int
mx4_create_failed(struct mx_port *port, const char *what)
{
	struct mx4_adapter *adapter = mx4_adapter_of(port);
	int refusal = adapter->refusal;

	/* If provide() failed, libmlxring has already logged why. */
	adapter->refusal = 0;
	/*
	 * Pinning a ring can exceed the locked-memory limit. With fork protection on, rdma-core
	 * then overwrites the kernel's ENOMEM with EINVAL.
	 */
	if (errno == EINVAL && mx_locked_memory_is_limited())
		errno = ENOMEM;
	return refusal < 0 ? refusal : mx_verbs_failed(adapter->base.name, "create %s", what);
}

int
mx4_install_allocator(struct mx4_adapter *adapter)
{
	struct mlx4dv_ctx_allocators allocators = {provide, take_back, adapter};

	if ((size_t)getpagesize() > MLXRING_CHUNK_SIZE)
		return MX_FAIL(ENOTSUP,
			       "%s: rings cannot be aligned to pages of %d KiB; boot a kernel with "
			       "smaller pages",
			       adapter->base.name, getpagesize() / 1024);
	errno = mlx4dv_set_context_attr(adapter->base.context, MLX4DV_SET_CTX_ATTR_BUF_ALLOCATORS,
					&allocators);
	return errno != 0 ? mx_verbs_failed(adapter->base.name, "install a ring allocator") : 0;
}
