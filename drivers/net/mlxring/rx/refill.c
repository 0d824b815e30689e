/* SPDX-License-Identifier: BSD-3-Clause */

/* Posts mbufs to a ring, and takes them back. The usual bulk refill is inline, in burst.h. */

#include <errno.h>
#include <string.h>

#include "strides.h"

#define LIST_BATCH 64u

static uint32_t
take_mbufs(struct mx_rx_ring *ring, struct rte_mbuf **mbufs, uint32_t n)
{
	uint32_t taken = 0;

	if (likely(rte_mempool_get_bulk(ring->settings.pool, (void **)mbufs, n) == 0))
		return n;
	while (taken < n && rte_mempool_get(ring->settings.pool, (void **)&mbufs[taken]) == 0)
		taken++;
	return taken;
}

static __rte_always_inline struct mx_data_seg
segment(const struct mx_rx_ring *ring, uintptr_t addr)
{
	return mx_data_seg(addr, ring->settings.parts[0].length, ring->keys.current.lkey);
}

/*
 * Writes a data segment for each of n mbufs, and returns how many it wrote. It stops at an mbuf
 * whose memory has no key, and puts that mbuf and the later ones back in the pool.
 */
static uint32_t
look_up(struct mx_rx_ring *ring, struct rte_mbuf **mbufs, struct mx_data_seg *segs, uint32_t n)
{
	mx_keys_refresh(&ring->keys);
	for (uint32_t i = 0; i < n; i++) {
		uintptr_t addr = (uintptr_t)mbufs[i]->buf_addr + ring->settings.parts[0].offset;

		if (unlikely(!mx_keys_find(&ring->keys, mbufs[i], addr,
					   ring->settings.parts[0].length))) {
			rte_mempool_put_bulk(ring->settings.pool, (void **)&mbufs[i], n - i);
			return i;
		}
		segs[i] = segment(ring, addr);
	}
	return n;
}

uint32_t
mx_ring_post_slowly(struct mx_rx_ring *ring, uint32_t n)
{
	uint32_t slot, wqe, posted = 0;
	struct rte_mbuf **mbufs;

	mx_ring_row(ring, &slot, &wqe);
	mbufs = &ring->mbufs[slot];
	if (ring->settings.segments > 1 && ring->data_offset != 0) {
		posted = mx_ring_renew_chains(ring, slot, &ring->wqes[wqe * ring->wqe_segs], n);
	} else if (ring->settings.segments > 1) {
		while (posted < n &&
		       mx_ring_post_chain(ring, slot + posted,
					  &ring->wqes[(wqe + posted) * ring->wqe_segs]))
			posted++;
	} else if (ring->data_offset != 0) {
		posted = take_mbufs(ring, mbufs, n);
		mx_post_scalar(&ring->wqes[wqe], mbufs, posted, ring->data_offset);
	} else {
		posted = look_up(ring, mbufs, &ring->wqes[wqe], take_mbufs(ring, mbufs, n));
	}
	/* A failed bulk get leaves pointers behind. */
	memset(&mbufs[posted], 0, (n - posted) * sizeof(struct rte_mbuf *));
	ring->head += posted;
	ring->counters.no_mbuf += n - posted;
	return posted;
}

static __rte_always_inline void
post_to_list(struct mx_rx_ring *ring, struct rte_mbuf *mbuf, struct mx_data_seg seg)
{
	uint32_t index = mlxring_srq_take(ring->list);

	ring->mbufs[index] = mbuf;
	memcpy(mlxring_srq_slot(ring->list, index)->sges, &seg, sizeof(seg));
}

static void
post_chains_to_list(struct mx_rx_ring *ring)
{
	struct mlxring_srq *list = ring->list;

	while (list->room > 0 &&
	       mx_ring_post_chain(ring, list->head,
				  (struct mx_data_seg *)mlxring_srq_slot(list, list->head)->sges)) {
		mlxring_srq_take(list);
		ring->head++;
	}
}

static void
post_mbufs_to_list(struct mx_rx_ring *ring)
{
	struct mx_data_seg segs[LIST_BATCH];
	struct rte_mbuf *mbufs[LIST_BATCH];
	uint32_t wanted, n;

	do {
		wanted = RTE_MIN(ring->list->room, LIST_BATCH);
		n = take_mbufs(ring, mbufs, wanted);
		if (likely(ring->data_offset != 0)) {
			for (uint32_t i = 0; i < n; i++)
				post_to_list(
					ring, mbufs[i],
					segment(ring, (uintptr_t)mbufs[i] + ring->data_offset));
		} else {
			n = look_up(ring, mbufs, segs, n);
			for (uint32_t i = 0; i < n; i++)
				post_to_list(ring, mbufs[i], segs[i]);
		}
		ring->head += n;
	} while (n == wanted && ring->list->room > 0);
}

void
mx_ring_refill_list(struct mx_rx_ring *ring)
{
	if (unlikely(ring->settings.segments > 1))
		post_chains_to_list(ring);
	else
		post_mbufs_to_list(ring);
	ring->counters.no_mbuf += ring->list->room;
	mlxring_srq_publish(ring->list);
}

/*
 * Returns the ring's data_offset: the constant distance from an mbuf to its data, or 0 if refill
 * has to read each mbuf and look up its key. The ring must be full, since its mbufs are the sample.
 */
static uint64_t
prepare_fast_refill(struct mx_rx_ring *ring)
{
	size_t offset = sizeof(struct rte_mbuf) + rte_pktmbuf_priv_size(ring->settings.pool);

	if (ring->settings.part_count > 1 || !mx_keys_load_pool(&ring->keys, ring->settings.pool))
		return 0;
	for (uint32_t i = 0; i < ring->head - ring->tail; i++)
		if (ring->mbufs[i]->buf_addr != RTE_PTR_ADD(ring->mbufs[i], offset))
			return 0;
	for (uint32_t i = 0; ring->list == NULL && i < ring->settings.size; i++)
		for (uint32_t segment = 0; segment < ring->settings.segments; segment++)
			ring->wqes[i * ring->wqe_segs + segment].lkey = ring->keys.current.lkey;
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
	if (mx_rx_is_striding(&ring->settings)) {
		mx_strides_fill(ring);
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
	mx_ring_post_all(ring);
	ring->counters.no_mbuf = no_mbuf;
	if (ring->head - ring->tail < wqes) {
		*shortage = describe_shortage(ring, wqes);
		return -ENOMEM;
	}
	if (!mx_rx_is_striding(&ring->settings))
		ring->data_offset = prepare_fast_refill(ring);
	return 0;
}

void
mx_ring_empty(struct mx_rx_ring *ring)
{
	const uint32_t size = ring->settings.size;
	const uint32_t n = ring->settings.kind == MX_RING_PRIVATE ? ring->head - ring->tail : size;

	if (mx_rx_is_striding(&ring->settings)) {
		mx_strides_empty(ring);
		return;
	}
	for (uint32_t i = 0; i < n; i++) {
		struct rte_mbuf *mbuf = ring->mbufs[(ring->tail + i) & (size - 1)];

		if (mbuf != NULL)
			rte_mempool_put(ring->settings.pool, mbuf);
	}
	ring->head = ring->tail;
	mx_ring_free_chains(ring);
}
