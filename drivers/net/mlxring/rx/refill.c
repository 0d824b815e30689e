/* SPDX-License-Identifier: BSD-3-Clause */

/* Posts mbufs to a running ring. The usual bulk refill is inline, in burst.h. */

#include <string.h>

#include "ring.h"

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

/* For a pool whose pinned buffers all have one key. */
static void
describe_pinned(const struct mx_rx_ring *ring, struct rte_mbuf *const *mbufs,
		struct mx_data_seg *segs, size_t n)
{
	const struct mx_rx_part part = ring->settings.parts[0];
	const struct mx_data_seg common = mx_data_seg(0, part.length, ring->part_keys[0]);

#pragma GCC unroll 8
	for (size_t i = 0; i < n; i++) {
		/* One store writes both the length and the key. */
		memcpy(&segs[i], &common, offsetof(struct mx_data_seg, addr));
		segs[i].addr = rte_cpu_to_be_64((uintptr_t)mbufs[i]->buf_addr + part.offset);
	}
}

uint32_t
mx_ring_describe(struct mx_rx_ring *ring, struct rte_mbuf **mbufs, struct mx_data_seg *segs,
		 uint32_t n)
{
	const struct mx_rx_part part = ring->settings.parts[0];

	if (ring->has_part_keys) {
		describe_pinned(ring, mbufs, segs, n);
		return n;
	}
	mx_keys_refresh(&ring->keys);
	for (uint32_t i = 0; i < n; i++) {
		const uintptr_t addr = (uintptr_t)mbufs[i]->buf_addr + part.offset;

		if (unlikely(!mx_keys_find(&ring->keys, mbufs[i], addr, part.length))) {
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
	if (mx_rx_has_chains(&ring->settings) && (ring->data_offset != 0 || ring->has_part_keys)) {
		posted = mx_ring_renew_chains(ring, slot, &ring->wqes[wqe * ring->wqe_segs], n);
	} else if (mx_rx_has_chains(&ring->settings)) {
		while (posted < n &&
		       mx_ring_post_chain(ring, slot + posted,
					  &ring->wqes[(wqe + posted) * ring->wqe_segs]))
			posted++;
	} else if (ring->data_offset != 0) {
		posted = take_mbufs(ring, mbufs, n);
		mx_post_scalar(&ring->wqes[wqe], mbufs, posted, ring->data_offset);
	} else {
		posted =
			mx_ring_describe(ring, mbufs, &ring->wqes[wqe], take_mbufs(ring, mbufs, n));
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
			n = mx_ring_describe(ring, mbufs, segs, n);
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
	if (unlikely(ring->list->room > 0))
		mx_ring_wake(ring);
	mlxring_srq_publish(ring->list);
}
