/* SPDX-License-Identifier: BSD-3-Clause */

/* Gives a ring of any kind all its mbufs when it starts, and takes them back when it stops. */

#include <errno.h>

#include "mbuf_strides.h"
#include "strides.h"

static void
set_key(struct mx_rx_ring *ring, rte_be32_t lkey)
{
	for (uint32_t i = 0; i < ring->settings.size; i++)
		for (uint32_t segment = 0; segment < ring->settings.segments; segment++)
			ring->wqes[i * ring->wqe_segs + segment].lkey = lkey;
}

/*
 * Returns the ring's data_offset: the constant distance from an mbuf to its data, or 0 if refill
 * has to read each mbuf and look up its key. The ring must be full, since its mbufs are the sample.
 */
static uint64_t
prepare_fast_refill(struct mx_rx_ring *ring)
{
	size_t offset = sizeof(struct rte_mbuf) + rte_pktmbuf_priv_size(ring->settings.pool);

	if (mx_rx_splits(&ring->settings) || !mx_keys_load_pool(&ring->keys, ring->settings.pool))
		return 0;
	for (uint32_t i = 0; i < ring->head - ring->tail; i++)
		if (ring->mbufs[i]->buf_addr != RTE_PTR_ADD(ring->mbufs[i], offset))
			return 0;
	if (ring->settings.mbuf_strides)
		mx_mbuf_strides_set_key(ring, ring->keys.current.lkey);
	else if (ring->list == NULL)
		set_key(ring, ring->keys.current.lkey);
	return offset + ring->settings.parts[0].offset;
}

/* Names the pool that has the fewest mbufs left. */
static struct mx_shortage
describe_shortage(const struct mx_rx_ring *ring, uint32_t wqes)
{
	const struct rte_mempool *pool = ring->settings.parts[0].pool;
	unsigned int needed = 0;

	for (unsigned int i = 1; i < ring->settings.part_count; i++)
		if (rte_mempool_avail_count(ring->settings.parts[i].pool) <
		    rte_mempool_avail_count(pool))
			pool = ring->settings.parts[i].pool;
	for (unsigned int i = 0; i < ring->settings.segments; i++)
		needed += mx_rx_part(&ring->settings, i)->pool == pool ? wqes : 0;
	return (struct mx_shortage){pool, ring->index, needed,
				    needed / wqes * (ring->head - ring->tail)};
}

void
mx_ring_post_all(struct mx_rx_ring *ring)
{
	uint32_t slot, wqe, row;

	mx_ring_wake(ring);
	ring->origin = ring->head;
	ring->refill_at = ring->settings.free_thresh;
	if (mx_rx_has_stride_buffers(&ring->settings)) {
		mx_strides_fill(ring);
	} else if (ring->settings.mbuf_strides) {
		mx_mbuf_strides_post(ring);
	} else if (ring->list != NULL) {
		mx_ring_refill_list(ring);
	} else {
		row = mx_ring_row(ring, &slot, &wqe);
		if (mx_ring_post_slowly(ring, row) == row)
			mx_ring_post_slowly(ring, ring->settings.size - row);
	}
}

int
mx_ring_fill(struct mx_rx_ring *ring, struct mx_shortage *shortage)
{
	const uint32_t wqes = ring->list != NULL ? ring->list->room : ring->settings.size;
	const uint64_t no_mbuf = ring->counters.no_mbuf;

	ring->data_offset = 0;
	ring->has_part_keys = false;
	mx_ring_post_all(ring);
	ring->counters.no_mbuf = no_mbuf;
	if (ring->head - ring->tail < wqes) {
		*shortage = describe_shortage(ring, wqes);
		return -ENOMEM;
	}
	if (mx_rx_has_stride_buffers(&ring->settings))
		return 0;
	ring->data_offset = prepare_fast_refill(ring);
	if (ring->data_offset == 0)
		mx_ring_prepare_split(ring);
	return 0;
}

void
mx_ring_empty(struct mx_rx_ring *ring)
{
	const uint32_t size = ring->settings.size;
	const uint32_t n = ring->settings.kind == MX_RING_PRIVATE ? ring->head - ring->tail : size;

	if (mx_rx_has_stride_buffers(&ring->settings)) {
		mx_strides_empty(ring);
		return;
	}
	if (ring->settings.mbuf_strides)
		mx_mbuf_strides_free(ring, n);
	for (uint32_t i = 0; i < n && !ring->settings.mbuf_strides; i++) {
		struct rte_mbuf *mbuf = ring->mbufs[(ring->tail + i) & (size - 1)];

		if (mbuf != NULL)
			rte_mempool_put(ring->settings.pool, mbuf);
	}
	ring->head = ring->tail;
	mx_ring_free_chains(ring);
}
