/* SPDX-License-Identifier: BSD-3-Clause */

/* Which stride buffer each WQE of a striding ring has. */

#include <rte_errno.h>

#include "strides.h"

int
mx_strides_open(struct mx_port *port, struct mx_rx_ring *ring)
{
	const struct mx_rx_settings *settings = &ring->settings;
	const struct mx_stride_shape shape = {settings->size >> settings->log_strides,
					      settings->log_strides, settings->log_stride_size,
					      ring->placement.socket};
	struct mx_strides *strides;
	int ret = mx_stride_pool_create(shape, &strides);

	if (ret < 0)
		return MX_FAIL(
			-ret,
			"%s: no mempool of %zu KiB for the strides of Rx queue %u (%s); raise "
			"--socket-mem, or use fewer descriptors or smaller strides",
			port->data->name,
			(size_t)mx_strides_span(settings) * shape.wqes * MX_STRIDE_BUFFERS_PER_WQE /
				1024,
			ring->index, rte_strerror(-ret));
	ret = mx_mr_hold_pool(port->adapter->mrs, strides->pool);
	if (ret < 0) {
		mx_stride_pool_leave(strides);
		return ret;
	}
	strides->secondaries = &port->shared.secondaries;
	/*
	 * The burst checks for runts only among the frames that it copies, so it must copy all
	 * runts.
	 */
	strides->copy_max = RTE_MAX(port->args.mprq_max_memcpy_len, RTE_ETHER_HDR_LEN);
	strides->one_mbuf_max = RTE_MIN(port->args.mprq_max_memcpy_len,
					RTE_ALIGN_FLOOR(settings->parts[0].length, MX_STRIDE_LINE));
	strides->short_lengths = RTE_MAX(
		RTE_MIN(strides->one_mbuf_max, 1 << shape.log_stride_size) + 1 - RTE_ETHER_HDR_LEN,
		0);
	RTE_VERIFY(rte_mempool_get_bulk(strides->pool, (void **)strides->posted, shape.wqes) == 0);
	ring->strides = strides;
	return 0;
}

void
mx_strides_close(struct mx_rx_ring *ring)
{
	if (ring->strides != NULL)
		mx_stride_pool_leave(ring->strides);
	ring->strides = NULL;
}

bool
mx_strides_find_spare(struct mx_strides *strides)
{
	return rte_mempool_get(strides->pool, (void **)&strides->spare) == 0;
}

/* Ends the present WQE. If mbufs still point into its buffer, the WQE takes the spare buffer. */
static void
retire(struct mx_strides *strides)
{
	struct mx_stride_buffer **buffer = mx_strides_present(strides);

	strides->used = 0;
	if (strides->attached == 0)
		return;
	/*
	 * Count the buffer as a user of the pool first: once frames includes the attached ones,
	 * another thread may free the last of them and release the buffer.
	 */
	__atomic_add_fetch(&strides->users, 1, __ATOMIC_RELAXED);
	if (__atomic_add_fetch(&(*buffer)->frames, strides->attached, __ATOMIC_ACQ_REL) == 0) {
		__atomic_sub_fetch(&strides->users, 1, __ATOMIC_RELAXED);
	} else {
		*buffer = strides->spare;
		strides->spare = NULL;
	}
	strides->attached = 0;
}

/* A striding WQE is an unused 16-byte header, followed by the data segment. */
static struct mx_data_seg *
segment_of(const struct mx_rx_ring *ring, uint32_t wqe)
{
	return &ring->wqes[(wqe & (ring->strides->wqe_count - 1)) * ring->wqe_segs + 1];
}

void
mx_strides_advance(struct mx_rx_ring *ring)
{
	struct mx_strides *strides = ring->strides;

	retire(strides);
	segment_of(ring, strides->wqe)->addr =
		rte_cpu_to_be_64((uintptr_t)(*mx_strides_present(strides))->data);
	strides->wqe++;
}

void
mx_strides_fill(struct mx_rx_ring *ring)
{
	const struct mx_rx_settings *settings = &ring->settings;
	struct mx_strides *strides = ring->strides;

	mx_keys_load_pool(&ring->keys, strides->pool);
	for (uint32_t i = 0; i < strides->wqe_count; i++)
		*segment_of(ring, i) =
			mx_data_seg((uintptr_t)strides->posted[i]->data, mx_strides_span(settings),
				    ring->keys.current.lkey);
	strides->wqe = 0;
	ring->head = ring->tail + settings->size;
}

void
mx_strides_empty(struct mx_rx_ring *ring)
{
	struct mx_strides *strides = ring->strides;

	retire(strides);
	if (strides->stashed > 0)
		rte_mempool_put_bulk(ring->settings.pool, (void **)mx_strides_stash(strides),
				     strides->stashed);
	strides->stashed = 0;
	ring->head = ring->tail;
}
