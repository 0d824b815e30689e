/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Scatter on a striding RQ whose strides are mbufs, as in VPP's rdma driver. A frame takes only the
 * mbufs that it fills, so a ring holds as many short frames as it has descriptors.
 *
 * A WQE has a header, a data segment for each stride, and empty segments up to the next power of
 * two. Stride i of the ring, counted from its origin, has mbufs[i]. A completion takes one CQ slot
 * but may take several strides, and then moves the origin and the head back by the difference. So
 * the head minus the tail stays the number of posted strides that are unused.
 */

#include "mbuf_strides.h"

/* The data segment of the stride that has mbufs[slot]. */
static struct mx_data_seg *
segment_of(const struct mx_rx_ring *ring, uint32_t slot)
{
	return &ring->wqes[slot / MX_MBUF_STRIDES * ring->wqe_segs + 1 + slot % MX_MBUF_STRIDES];
}

static bool
post_wqe(struct mx_rx_ring *ring)
{
	const uint32_t slot = (ring->head - ring->origin) & (ring->settings.size - 1);
	struct rte_mbuf **mbufs = &ring->mbufs[slot];
	struct mx_data_seg *segs = segment_of(ring, slot);
	uint32_t found;

	if (unlikely(rte_mempool_get_bulk(ring->settings.pool, (void **)mbufs, MX_MBUF_STRIDES) <
		     0))
		return false;
	if (likely(ring->data_offset != 0)) {
		mx_post_scalar(segs, mbufs, MX_MBUF_STRIDES, ring->data_offset);
		return true;
	}
	found = mx_ring_describe(ring, mbufs, segs, MX_MBUF_STRIDES);
	if (found < MX_MBUF_STRIDES) {
		rte_mempool_put_bulk(ring->settings.pool, (void **)mbufs, found);
		return false;
	}
	for (uint32_t i = MX_MBUF_STRIDES; i < ring->wqe_segs - 1u; i++)
		segs[i] = (struct mx_data_seg){.lkey = segs->lkey};
	return true;
}

bool
mx_mbuf_strides_post(struct mx_rx_ring *ring)
{
	for (; ring->settings.size - (ring->head - ring->tail) >= MX_MBUF_STRIDES;
	     ring->head += MX_MBUF_STRIDES) {
		if (unlikely(!post_wqe(ring))) {
			ring->counters.no_mbuf += MX_MBUF_STRIDES;
			return false;
		}
	}
	return true;
}

void
mx_mbuf_strides_set_key(struct mx_rx_ring *ring, rte_be32_t lkey)
{
	for (uint32_t slot = 0; slot < ring->settings.size; slot++)
		segment_of(ring, slot)->lkey = lkey;
}

void
mx_mbuf_strides_free(struct mx_rx_ring *ring, uint32_t n)
{
	for (uint32_t i = 0; i < n; i++)
		rte_mempool_put(
			ring->settings.pool,
			ring->mbufs[(ring->tail - ring->origin + i) & (ring->settings.size - 1)]);
}
