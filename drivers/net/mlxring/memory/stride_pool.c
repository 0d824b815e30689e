/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A striding ring's memory is one buffer table, whose first entries hold a header for each stride
 * buffer. The table is the only chunk of a mempool, and the headers are the pool's objects. So any
 * thread can give a buffer back, and an adapter that sends from the buffers needs just one key,
 * which is dropped when the pool is freed.
 */

#include <errno.h>

#include <mlxring.h>
#include <mlxring_table.h>
#include <rte_errno.h>
#include <rte_malloc.h>

#include "stride_pool.h"

static _Atomic unsigned int live_pools;

struct table {
	struct mlxring_table_layout layout;
	char *base;
	uint32_t first; /* the entry of the first buffer */
	uint32_t stride_count;
};

/* Other drivers may need a buffer's IOVA. It has one only if it is contiguous. */
static rte_iova_t
iova_of(const char *start, size_t size)
{
	const struct rte_memseg *page = rte_mem_virt2memseg(start, NULL);

	if (rte_eal_iova_mode() == RTE_IOVA_VA)
		return (uintptr_t)start;
	if (page->iova == RTE_BAD_IOVA || page != rte_mem_virt2memseg(start + size - 1, NULL))
		return RTE_BAD_IOVA;
	return page->iova + RTE_PTR_DIFF(start, page->addr);
}

static void
init_buffer(struct rte_mempool *pool __rte_unused, void *arg, void *object, unsigned int index)
{
	const struct table *table = arg;
	char *start = table->base + mlxring_table_offset(&table->layout, table->first + index);
	struct mx_stride_buffer *buffer = object;

	buffer->data = start + RTE_PKTMBUF_HEADROOM;
	buffer->iova = iova_of(start, table->layout.buffer_size);
	buffer->iova_mask = buffer->iova != RTE_BAD_IOVA ? UINT64_MAX : 0;
	buffer->frames = 0;
	for (uint32_t i = 0; i < table->stride_count; i++)
		buffer->by_stride[i] = (struct rte_mbuf_ext_shared_info){.fcb_opaque = buffer};
}

/*
 * The table is freed here and not by a mempool callback, which would be valid in one process only.
 */
static void
free_pool(struct mx_strides *strides)
{
	void *table = strides->table;

	rte_mempool_free(strides->pool);
	rte_free(table);
	live_pools--;
}

bool
mx_strides_anywhere(void)
{
	return live_pools != 0;
}

static int
populate(struct mx_strides *strides, struct mx_stride_shape shape)
{
	struct rte_mempool *pool = strides->pool;
	const size_t headers =
		(size_t)pool->size * (pool->header_size + pool->elt_size + pool->trailer_size);
	const size_t size = RTE_CACHE_LINE_ROUNDUP(
		RTE_PKTMBUF_HEADROOM + (1u << (shape.log_strides + shape.log_stride_size)));
	/* With physical addresses, a buffer is kept inside one hugepage if it fits. */
	const bool paged = rte_eal_iova_mode() == RTE_IOVA_PA && size <= RTE_PGSIZE_2M;
	struct table table = {.first = (headers + size - 1) / size,
			      .stride_count = 1u << shape.log_strides};
	int ret = mlxring_table_layout(table.first + pool->size, size,
				       paged ? RTE_PGSIZE_2M : MLXRING_MAX_SIZE, &table.layout);

	if (ret < 0)
		return ret;
	table.base = rte_malloc_socket("mlxring_strides", table.layout.size,
				       paged ? RTE_PGSIZE_2M : 0, shape.socket);
	if (table.base == NULL)
		return -ENOMEM;
	strides->table = table.base;
	ret = rte_mempool_populate_iova(pool, table.base, RTE_BAD_IOVA, table.layout.size, NULL,
					NULL);
	if (ret <= 0)
		return ret < 0 ? ret : -ENOBUFS;
	rte_mempool_obj_iter(pool, init_buffer, &table);
	return 0;
}

int
mx_stride_pool_create(struct mx_stride_shape shape, struct mx_strides **created)
{
	static _Atomic uint32_t serial; /* An earlier pool of the same queue may live on. */
	char name[RTE_MEMPOOL_NAMESIZE];
	struct mx_strides *strides;
	struct rte_mempool *pool;
	int ret;

	snprintf(name, sizeof(name), "mlxring_strides_%x", serial++);
	pool = rte_mempool_create_empty(
		name, shape.wqes * MX_STRIDE_BUFFERS_PER_WQE,
		sizeof(struct mx_stride_buffer) +
			(sizeof(struct rte_mbuf_ext_shared_info) << shape.log_strides),
		0, sizeof(struct mx_strides) + shape.wqes * sizeof(struct mx_stride_buffer *),
		shape.socket, RTE_MEMPOOL_F_NO_SPREAD | RTE_MEMPOOL_F_NO_IOVA_CONTIG);
	if (pool == NULL)
		return -rte_errno;
	live_pools++;
	strides = rte_mempool_get_priv(pool);
	*strides = (struct mx_strides){.pool = pool, .wqe_count = shape.wqes, .users = 1};
	ret = rte_mempool_set_ops_byname(pool, "ring_mp_sc", NULL);
	if (ret == 0)
		ret = populate(strides, shape);
	if (ret < 0)
		free_pool(strides);
	else
		*created = strides;
	return ret;
}

void
mx_stride_pool_leave(struct mx_strides *strides)
{
	if (__atomic_sub_fetch(&strides->users, 1, __ATOMIC_ACQ_REL) == 0)
		free_pool(strides);
}

void
mx_strides_release_frames(struct mx_stride_buffer *buffer, int32_t count)
{
	struct rte_mempool *pool;

	if (likely(__atomic_sub_fetch(&buffer->frames, count, __ATOMIC_ACQ_REL) != 0))
		return;
	pool = rte_mempool_from_obj(buffer);
	rte_mempool_put(pool, buffer);
	mx_stride_pool_leave(rte_mempool_get_priv(pool));
}

void
mx_strides_release(void *addr __rte_unused, void *buffer)
{
	mx_strides_release_frames(buffer, 1);
}
