/* SPDX-License-Identifier: BSD-3-Clause */

/* Gives the device mbufs, in every case but the bulk refill of a cyclic ring, and takes them back.
 */

#include <string.h>

#include "mr.h"
#include "rxq.h"

#define LIST_BATCH 64u

static uint32_t
take_mbufs(struct mx_rxq *rxq, struct rte_mbuf **mbufs, uint32_t n)
{
	uint32_t taken = 0;

	if (likely(rte_mempool_get_bulk(rxq->settings.pool, (void **)mbufs, n) == 0))
		return n;
	while (taken < n && rte_mempool_get(rxq->settings.pool, (void **)&mbufs[taken]) == 0)
		taken++;
	return taken;
}

static __rte_always_inline struct mx_data_seg
segment(const struct mx_rxq *rxq, uintptr_t addr)
{
	return (struct mx_data_seg){
		.byte_count = rte_cpu_to_be_32(rxq->room),
		.lkey = rxq->keys.current.lkey,
		.addr = rte_cpu_to_be_64(addr),
	};
}

/* Describes the buffers of up to n mbufs, and returns the mbufs whose memory has no key. */
static uint32_t
look_up(struct mx_rxq *rxq, struct rte_mbuf **mbufs, struct mx_data_seg *segs, uint32_t n)
{
	mx_keys_refresh(&rxq->keys);
	for (uint32_t i = 0; i < n; i++) {
		uintptr_t addr = (uintptr_t)mbufs[i]->buf_addr + RTE_PKTMBUF_HEADROOM;

		if (unlikely(!mx_keys_find(&rxq->keys, mbufs[i], addr, rxq->room))) {
			rte_mempool_put_bulk(rxq->settings.pool, (void **)&mbufs[i], n - i);
			return i;
		}
		segs[i] = segment(rxq, addr);
	}
	return n;
}

uint32_t
mx_rxq_post_slowly(struct mx_rxq *rxq, uint32_t n)
{
	uint32_t slot = rxq->head & (rxq->settings.size - 1);
	struct rte_mbuf **mbufs = &rxq->mbufs[slot];
	uint32_t posted = take_mbufs(rxq, mbufs, n);

	if (rxq->data_offset != 0)
		mx_post_scalar(&rxq->wqes[slot], mbufs, posted, rxq->data_offset);
	else
		posted = look_up(rxq, mbufs, &rxq->wqes[slot], posted);
	/* A failed bulk get leaves pointers behind. */
	memset(&mbufs[posted], 0, (n - posted) * sizeof(struct rte_mbuf *));
	rxq->head += posted;
	rxq->stats.total.no_mbuf += n - posted;
	return posted;
}

static __rte_always_inline void
post_to_list(struct mx_rxq *rxq, struct rte_mbuf *mbuf, struct mx_data_seg seg)
{
	uint32_t index = mlxring_srq_take(rxq->list);

	rxq->mbufs[index] = mbuf;
	memcpy(mlxring_srq_slot(rxq->list, index)->sges, &seg, sizeof(seg));
}

void
mx_rxq_refill_list(struct mx_rxq *rxq)
{
	struct mx_data_seg segs[LIST_BATCH];
	struct rte_mbuf *mbufs[LIST_BATCH];
	uint32_t wanted, n;

	do {
		wanted = RTE_MIN(rxq->list->room, LIST_BATCH);
		n = take_mbufs(rxq, mbufs, wanted);
		if (likely(rxq->data_offset != 0)) {
			for (uint32_t i = 0; i < n; i++)
				post_to_list(rxq, mbufs[i],
					     segment(rxq, (uintptr_t)mbufs[i] + rxq->data_offset));
		} else {
			n = look_up(rxq, mbufs, segs, n);
			for (uint32_t i = 0; i < n; i++)
				post_to_list(rxq, mbufs[i], segs[i]);
		}
		rxq->head += n;
	} while (n == wanted && rxq->list->room > 0);
	rxq->stats.total.no_mbuf += rxq->list->room;
	mlxring_srq_publish(rxq->list);
}

/* For a full ring. Returns 0 unless refill can do without reading mbufs and looking keys up. */
static uint64_t
prepare_fast_refill(struct mx_rxq *rxq)
{
	size_t offset = sizeof(struct rte_mbuf) + rte_pktmbuf_priv_size(rxq->settings.pool);

	if (!mx_keys_load_pool(&rxq->keys, rxq->settings.pool))
		return 0;
	for (uint32_t i = 0; i < rxq->head; i++) {
		if (rxq->mbufs[i]->buf_addr != RTE_PTR_ADD(rxq->mbufs[i], offset))
			return 0;
		if (rxq->list == NULL)
			rxq->wqes[i].lkey = rxq->keys.current.lkey;
	}
	return offset + RTE_PKTMBUF_HEADROOM;
}

uint32_t
mx_rxq_fill(struct mx_rxq *rxq)
{
	uint64_t before = rxq->stats.total.no_mbuf;
	uint32_t lacking;

	rxq->data_offset = 0;
	if (rxq->list != NULL) {
		mx_rxq_refill_list(rxq);
	} else {
		mx_rxq_post_slowly(rxq, rxq->settings.size);
		mx_rxq_publish(rxq);
	}
	lacking = rxq->stats.total.no_mbuf - before;
	rxq->stats.total.no_mbuf = before;
	if (lacking == 0)
		rxq->data_offset = prepare_fast_refill(rxq);
	return lacking;
}

void
mx_rxq_empty(struct mx_rxq *rxq)
{
	const uint32_t size = rxq->settings.size;
	const uint32_t n = rxq->settings.ring == MX_RING_PRIVATE ? rxq->head - rxq->tail : size;

	for (uint32_t i = 0; i < n; i++) {
		struct rte_mbuf *mbuf = rxq->mbufs[(rxq->tail + i) & (size - 1)];

		if (mbuf != NULL)
			rte_mempool_put(rxq->settings.pool, mbuf);
	}
}
