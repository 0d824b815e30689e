/* SPDX-License-Identifier: BSD-3-Clause */

/* A heap as the allocator of a provider's context or of a parent domain. */

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include <infiniband/mlx4dv.h>
#include <infiniband/mlx5dv.h>

#include <rte_errno.h>
#include <rte_memory.h>

#include "log.h"
#include "mlxring_verbs.h"
#include "verbs_eal.h"

/* libmlxring does not export mlxring_logtype, but registering its name gives the same type. */
RTE_LOG_REGISTER(mlxring_logtype, lib.mlxring, NOTICE);

struct mlxring_verbs {
	LIST_ENTRY(mlxring_verbs) link;
	struct mlxring_heap *heap;
	int socket;
	char device[IBV_SYSFS_NAME_MAX];
	/* The allocator is attached to one of these, or to neither once it is detached. */
	struct ibv_context *context;
	struct ibv_pd *domain;
};

/* The attached allocators. A provider cannot tell if a context has one, and would replace it. */
static LIST_HEAD(, mlxring_verbs) on_contexts;
static pthread_mutex_t on_contexts_lock = PTHREAD_MUTEX_INITIALIZER;

/* Set at load time, since main() or ibv_get_device_list() may call ibv_fork_init(), its reader. */
RTE_INIT(allow_fork_protection_of_hugepages)
{
	setenv("RDMAV_HUGEPAGES_SAFE", "1", 0);
}

static void *
provide(struct mlxring_verbs *allocator, enum mlxring_kind kind, size_t size, size_t align,
	const char *use)
{
	char owner[IBV_SYSFS_NAME_MAX + MLXRING_OWNER_SIZE];
	struct mlxring_buf buf;
	int ret;

	/* libmlx5 asks for the absent half of a raw QP too, and takes NULL for it. */
	if (size == 0)
		return NULL;
	ret = mlxring_alloc_kind(allocator->heap, kind, size, align, allocator->socket, &buf);
	if (ret < 0) {
		errno = -ret;
		return NULL;
	}
	snprintf(owner, sizeof(owner), "%s %s", allocator->device, use);
	mlxring_set_owner(allocator->heap, &buf, owner);
	return buf.addr;
}

static void
take_back(void *addr, void *arg)
{
	struct mlxring_verbs *allocator = arg;

	if (addr != NULL && mlxring_free_addr(allocator->heap, addr) == -EINVAL)
		LOG(ERR,
		    "%s: the ring at %p is not from this allocator, and is lost; call "
		    "mlxring_verbs_attach() before creating any queue",
		    allocator->device, addr);
}

static void *
provide_external(size_t size, void *arg)
{
	/* A ring must start on a page: the kernel gives the device pages, but no offset. */
	return provide(arg, MLXRING_OTHER, size, getpagesize(), "verbs");
}

static void *
provide_in_domain(struct ibv_pd *pd __rte_unused, void *arg, size_t size, size_t align,
		  uint64_t resource)
{
	struct mlxring_verbs *allocator = arg;

	if (align > MLXRING_CHUNK_SIZE) {
		LOG(WARNING,
		    "%s: a ring of %zu bytes needs an alignment of %zu, and the heap's limit is "
		    "%u; leaving it to the provider",
		    allocator->device, size, align, MLXRING_CHUNK_SIZE);
		return IBV_ALLOCATOR_USE_DEFAULT;
	}
	switch (resource) {
	case MLX5DV_RES_TYPE_CQ:
		return provide(allocator, MLXRING_CQ, size, align, "cq");
	case MLX5DV_RES_TYPE_QP:
		return provide(allocator, MLXRING_SQ, size, align, "qp");
	case MLX5DV_RES_TYPE_RWQ:
		return provide(allocator, MLXRING_RQ, size, align, "wq");
	case MLX5DV_RES_TYPE_SRQ:
		return provide(allocator, MLXRING_SRQ, size, align, "srq");
	case MLX5DV_RES_TYPE_DBR:
		return provide(allocator, MLXRING_DOORBELL, size, align, "doorbell");
	default:
		return provide(allocator, MLXRING_OTHER, size, align, "verbs");
	}
}

static void
take_back_in_domain(struct ibv_pd *pd __rte_unused, void *arg, void *addr,
		    uint64_t resource __rte_unused)
{
	take_back(addr, arg);
}

/*
 * Goes by the kernel driver's name, since a device can be renamed. libmlx4 has no test like
 * mlx5dv_is_supported(), and would write into the context of any other provider.
 */
static bool
is_mlx4(const struct ibv_device *device)
{
	char path[PATH_MAX], driver[PATH_MAX] = "";

	snprintf(path, sizeof(path), "%s/device/driver", device->ibdev_path);
	return readlink(path, driver, sizeof(driver) - 1) > 0 &&
	       strcmp(basename(driver), "mlx4_core") == 0;
}

/* NULL restores the provider's own allocator. */
static int
set_external(struct ibv_context *context, struct mlxring_verbs *allocator)
{
	struct mlx5dv_ctx_allocators mlx5 = {0};
	struct mlx4dv_ctx_allocators mlx4 = {0};

	if (allocator != NULL) {
		mlx5 = (struct mlx5dv_ctx_allocators){provide_external, take_back, allocator};
		mlx4 = (struct mlx4dv_ctx_allocators){provide_external, take_back, allocator};
	}
	if (mlx5dv_is_supported(context->device))
		return -mlx5dv_set_context_attr(context, MLX5DV_CTX_ATTR_BUF_ALLOCATORS, &mlx5);
	return -mlx4dv_set_context_attr(context, MLX4DV_SET_CTX_ATTR_BUF_ALLOCATORS, &mlx4);
}

static int
create(const struct ibv_device *device, const struct mlxring_verbs_config *config,
       struct mlxring_verbs **allocator)
{
	struct mlxring_verbs *created;
	int ret;

	if (!eal_is_running()) {
		LOG(ERR,
		    "%s: rings need EAL's memory, and EAL has not been started; call "
		    "mlxring_verbs_start_eal() or rte_eal_init() first",
		    device->name);
		return -ENXIO;
	}
	if (config != NULL && config->socket < SOCKET_ID_ANY) {
		LOG(ERR, "%s: rings cannot be on socket %d; name one, or give SOCKET_ID_ANY",
		    device->name, config->socket);
		return -EINVAL;
	}
	created = calloc(1, sizeof(*created));
	if (created == NULL)
		return -ENOMEM;
	ret = mlxring_heap_create(config != NULL ? &config->heap : NULL, &created->heap);
	if (ret < 0) {
		free(created);
		return ret;
	}
	created->socket = config != NULL ? config->socket : SOCKET_ID_ANY;
	memcpy(created->device, device->name, sizeof(created->device));
	*allocator = created;
	return 0;
}

static int
destroy(struct mlxring_verbs *allocator)
{
	int ret = mlxring_heap_destroy(allocator->heap);

	if (ret == 0)
		free(allocator);
	return ret;
}

/* The caller holds on_contexts_lock. */
static int
join_context(struct mlxring_verbs *allocator, struct ibv_context *context)
{
	const struct mlxring_verbs *other;
	int ret;

	LIST_FOREACH(other, &on_contexts, link) {
		if (other->context == context) {
			LOG(ERR, "%s: this context has an allocator already; detach that first",
			    allocator->device);
			return -EEXIST;
		}
	}
	ret = set_external(context, allocator);
	if (ret < 0) {
		LOG(ERR, "%s: cannot set an external allocator: %s; update rdma-core",
		    allocator->device, rte_strerror(-ret));
		return ret;
	}
	allocator->context = context;
	LIST_INSERT_HEAD(&on_contexts, allocator, link);
	return 0;
}

int
mlxring_verbs_attach(struct ibv_context *context, const struct mlxring_verbs_config *config,
		     struct mlxring_verbs **allocator)
{
	struct mlxring_verbs *created;
	int ret;

	if (context == NULL || allocator == NULL)
		return -EINVAL;
	if (!mlx5dv_is_supported(context->device) && !is_mlx4(context->device)) {
		LOG(ERR, "%s: its provider takes no external allocator; use an mlx4 or mlx5 device",
		    context->device->name);
		return -ENOTSUP;
	}
	ret = create(context->device, config, &created);
	if (ret < 0)
		return ret;
	pthread_mutex_lock(&on_contexts_lock);
	ret = join_context(created, context);
	pthread_mutex_unlock(&on_contexts_lock);
	if (ret < 0)
		destroy(created);
	else
		*allocator = created;
	return ret;
}

int
mlxring_verbs_attach_domain(struct ibv_pd *pd, const struct mlxring_verbs_config *config,
			    struct mlxring_verbs **allocator, struct ibv_pd **domain)
{
	struct ibv_parent_domain_init_attr attr = {
		.pd = pd,
		.td = config != NULL ? config->td : NULL,
		.comp_mask = IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS |
			     IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT,
		.alloc = provide_in_domain,
		.free = take_back_in_domain,
	};
	struct mlxring_verbs *created;
	int ret;

	if (pd == NULL || allocator == NULL || domain == NULL)
		return -EINVAL;
	if (!mlx5dv_is_supported(pd->context->device)) {
		LOG(ERR, "%s: a parent domain's allocator needs mlx5; use mlxring_verbs_attach()",
		    pd->context->device->name);
		return -ENOTSUP;
	}
	ret = create(pd->context->device, config, &created);
	if (ret < 0)
		return ret;
	attr.pd_context = created;
	created->domain = ibv_alloc_parent_domain(pd->context, &attr);
	if (created->domain == NULL) {
		ret = -errno;
		LOG(ERR, "%s: cannot create a parent domain: %s; check the PD and thread domain",
		    created->device, rte_strerror(-ret));
		destroy(created);
		return ret;
	}
	*allocator = created;
	*domain = created->domain;
	return 0;
}

struct mlxring_heap *
mlxring_verbs_heap(const struct mlxring_verbs *allocator)
{
	return allocator != NULL ? allocator->heap : NULL;
}

static int
leave_context(struct mlxring_verbs *allocator)
{
	int ret;

	pthread_mutex_lock(&on_contexts_lock);
	ret = set_external(allocator->context, NULL);
	if (ret == 0) {
		LIST_REMOVE(allocator, link);
		allocator->context = NULL;
	}
	pthread_mutex_unlock(&on_contexts_lock);
	return ret;
}

static int
leave_domain(struct mlxring_verbs *allocator)
{
	int error = ibv_dealloc_pd(allocator->domain);

	if (error == 0)
		allocator->domain = NULL;
	else
		LOG(ERR, "%s: cannot deallocate the parent domain: %s; destroy its objects first",
		    allocator->device, rte_strerror(error));
	return -error;
}

int
mlxring_verbs_detach(struct mlxring_verbs *allocator)
{
	struct mlxring_heap_stats stats;
	int ret = mlxring_heap_stats(mlxring_verbs_heap(allocator), &stats);

	if (ret < 0)
		return ret;
	if (stats.buffers > 0) {
		LOG(ERR,
		    "%s: cannot detach while buffers are in use (%zu); destroy every queue, table "
		    "and slot page first",
		    allocator->device, stats.buffers);
		return -EBUSY;
	}
	if (allocator->context != NULL)
		ret = leave_context(allocator);
	if (allocator->domain != NULL)
		ret = leave_domain(allocator);
	/*
	 * If a hook makes this fail, the allocator is detached, and the next call only retries
	 * this.
	 */
	return ret < 0 ? ret : destroy(allocator);
}
