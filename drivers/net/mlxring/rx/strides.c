/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A striding queue's memory is one buffer table, whose first entries hold a header for each of the
 * others. The table is the one chunk of a mempool, and the headers are its objects. So any thread
 * can give a buffer back, and any adapter that sends from it needs one key, which goes with it.
 */

#include <errno.h>

#include <mlxring_table.h>
#include <rte_errno.h>
#include <rte_malloc.h>

#include "log.h"
#include "port/port.h"
#include "registration/mr.h"
#include "strides.h"

#define BUFFERS_PER_WQE 4u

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

/* The pool gets no callback for its table, since any process may be the one to free it. */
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
populate(struct mx_strides *strides, const struct mx_rxq *rxq)
{
	struct rte_mempool *pool = strides->pool;
	const struct mx_rxq_settings *settings = &rxq->settings;
	const size_t headers =
		(size_t)pool->size * (pool->header_size + pool->elt_size + pool->trailer_size);
	const size_t size =
		RTE_CACHE_LINE_ROUNDUP(RTE_PKTMBUF_HEADROOM + mx_strides_span(settings));
	/* With physical addresses, a buffer is kept inside one hugepage if it fits. */
	const bool paged = rte_eal_iova_mode() == RTE_IOVA_PA && size <= RTE_PGSIZE_2M;
	struct table table = {.first = (headers + size - 1) / size,
			      .stride_count = 1u << settings->log_strides};
	int ret = mlxring_table_layout(table.first + pool->size, size,
				       paged ? RTE_PGSIZE_2M : MLXRING_MAX_SIZE, &table.layout);

	if (ret < 0)
		return ret;
	table.base = rte_malloc_socket("mlxring_strides", table.layout.size,
				       paged ? RTE_PGSIZE_2M : 0, rxq->home.socket);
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

static int
create_pool(const struct mx_rxq *rxq, uint32_t wqes, struct rte_mempool **pool)
{
	static _Atomic uint32_t serial; /* An earlier pool of the same queue may live on. */
	char name[RTE_MEMPOOL_NAMESIZE];
	struct mx_strides *strides;
	int ret;

	snprintf(name, sizeof(name), "mlxring_strides_%x", serial++);
	*pool = rte_mempool_create_empty(
		name, wqes * BUFFERS_PER_WQE,
		sizeof(struct mx_stride_buffer) +
			(sizeof(struct rte_mbuf_ext_shared_info) << rxq->settings.log_strides),
		0, sizeof(struct mx_strides) + wqes * sizeof(struct mx_stride_buffer *),
		rxq->home.socket, RTE_MEMPOOL_F_NO_SPREAD | RTE_MEMPOOL_F_NO_IOVA_CONTIG);
	if (*pool == NULL)
		return -rte_errno;
	live_pools++;
	strides = rte_mempool_get_priv(*pool);
	*strides = (struct mx_strides){.pool = *pool};
	ret = rte_mempool_set_ops_byname(*pool, "ring_mp_sc", NULL);
	if (ret == 0)
		ret = populate(strides, rxq);
	if (ret < 0)
		free_pool(strides);
	return ret;
}

int
mx_strides_open(struct mx_port *port, struct mx_rxq *rxq)
{
	const uint32_t wqes = rxq->settings.size >> rxq->settings.log_strides;
	struct mx_strides *strides;
	struct rte_mempool *pool;
	int ret = create_pool(rxq, wqes, &pool);

	if (ret < 0)
		return MX_FAIL(
			-ret,
			"%s: no mempool of %zu KiB for the strides of Rx queue %u (%s); raise "
			"--socket-mem, or use fewer descriptors or smaller strides",
			port->data->name,
			((size_t)rxq->descs << rxq->settings.log_stride_size) * BUFFERS_PER_WQE /
				1024,
			rxq->index, rte_strerror(-ret));
	strides = rte_mempool_get_priv(pool);
	ret = mx_mr_hold_pool(port->adapter->mrs, pool);
	if (ret < 0) {
		free_pool(strides);
		return ret;
	}
	*strides = (struct mx_strides){
		.pool = pool,
		.table = strides->table,
		.secondaries = &port->shared.secondaries,
		.wqe_count = wqes,
		/* Only frames to be copied are checked for a least length. */
		.copy_max = RTE_MAX(port->args.mprq_max_memcpy_len, RTE_ETHER_HDR_LEN),
		.one_mbuf_max = RTE_MIN(port->args.mprq_max_memcpy_len,
					RTE_ALIGN_FLOOR(rxq->parts[0].length, MX_STRIDE_LINE)),
		.users = 1,
	};
	RTE_VERIFY(rte_mempool_get_bulk(pool, (void **)strides->posted, wqes) == 0);
	rxq->strides = strides;
	return 0;
}

static void
leave(struct mx_strides *strides)
{
	if (__atomic_sub_fetch(&strides->users, 1, __ATOMIC_ACQ_REL) == 0)
		free_pool(strides);
}

void
mx_strides_close(struct mx_rxq *rxq)
{
	if (rxq->strides != NULL)
		leave(rxq->strides);
	rxq->strides = NULL;
}

bool
mx_strides_find_spare(struct mx_strides *strides)
{
	return rte_mempool_get(strides->pool, (void **)&strides->spare) == 0;
}

void
mx_strides_release(void *addr __rte_unused, void *opaque)
{
	struct mx_stride_buffer *buffer = opaque;
	struct rte_mempool *pool;

	if (likely(__atomic_sub_fetch(&buffer->frames, 1, __ATOMIC_ACQ_REL) != 0))
		return;
	pool = rte_mempool_from_obj(buffer);
	rte_mempool_put(pool, buffer);
	leave(rte_mempool_get_priv(pool));
}

/* Leaves the present WQE's buffer to the mbufs that still hold it, if any do. */
static void
retire(struct mx_strides *strides)
{
	struct mx_stride_buffer **buffer = mx_strides_present(strides);

	strides->used = 0;
	if (strides->attached == 0)
		return;
	/* First, since another thread may release the buffer as soon as its count is whole. */
	__atomic_add_fetch(&strides->users, 1, __ATOMIC_RELAXED);
	if (__atomic_add_fetch(&(*buffer)->frames, strides->attached, __ATOMIC_ACQ_REL) == 0) {
		__atomic_sub_fetch(&strides->users, 1, __ATOMIC_RELAXED);
	} else {
		*buffer = strides->spare;
		strides->spare = NULL;
	}
	strides->attached = 0;
}

/* A WQE is an unused header and a data segment, each of that size. */
static struct mx_data_seg *
segment_of(const struct mx_rxq *rxq, uint32_t wqe)
{
	return &rxq->wqes[(wqe & (rxq->strides->wqe_count - 1)) * rxq->wqe_segs + 1];
}

void
mx_strides_advance(struct mx_rxq *rxq)
{
	struct mx_strides *strides = rxq->strides;

	retire(strides);
	segment_of(rxq, strides->wqe)->addr =
		rte_cpu_to_be_64((uintptr_t)(*mx_strides_present(strides))->data);
	strides->wqe++;
}

void
mx_strides_fill(struct mx_rxq *rxq)
{
	const struct mx_rxq_settings *settings = &rxq->settings;
	struct mx_strides *strides = rxq->strides;

	mx_keys_load_pool(&rxq->keys, strides->pool);
	for (uint32_t i = 0; i < strides->wqe_count; i++)
		*segment_of(rxq, i) =
			mx_data_seg((uintptr_t)strides->posted[i]->data, mx_strides_span(settings),
				    rxq->keys.current.lkey);
	strides->wqe = 0;
	rxq->head = rxq->tail + settings->size;
}

void
mx_strides_empty(struct mx_rxq *rxq)
{
	struct mx_strides *strides = rxq->strides;

	retire(strides);
	if (strides->stashed > 0)
		rte_mempool_put_bulk(rxq->settings.pool, (void **)strides->stash, strides->stashed);
	strides->stashed = 0;
	rxq->head = rxq->tail;
}
