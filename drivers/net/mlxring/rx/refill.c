/* SPDX-License-Identifier: BSD-3-Clause */

/* Gives the device mbufs, except in a cyclic ring's bulk refill, and takes them back. */

#include <errno.h>
#include <string.h>

#include "log.h"
#include "port/port.h"
#include "registration/mr.h"
#include "strides.h"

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
	return mx_data_seg(addr, rxq->parts[0].length, rxq->keys.current.lkey);
}

/* Describes the buffers of up to n mbufs, and returns the mbufs whose memory has no key. */
static uint32_t
look_up(struct mx_rxq *rxq, struct rte_mbuf **mbufs, struct mx_data_seg *segs, uint32_t n)
{
	mx_keys_refresh(&rxq->keys);
	for (uint32_t i = 0; i < n; i++) {
		uintptr_t addr = (uintptr_t)mbufs[i]->buf_addr + rxq->parts[0].offset;

		if (unlikely(!mx_keys_find(&rxq->keys, mbufs[i], addr, rxq->parts[0].length))) {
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
	uint32_t slot, wqe, posted = 0;
	struct rte_mbuf **mbufs;

	mx_rxq_row(rxq, &slot, &wqe);
	mbufs = &rxq->mbufs[slot];
	if (rxq->settings.segments > 1) {
		while (posted < n && mx_rxq_post_chain(rxq, slot + posted,
						       &rxq->wqes[(wqe + posted) * rxq->wqe_segs]))
			posted++;
	} else if (rxq->data_offset != 0) {
		posted = take_mbufs(rxq, mbufs, n);
		mx_post_scalar(&rxq->wqes[wqe], mbufs, posted, rxq->data_offset);
	} else {
		posted = look_up(rxq, mbufs, &rxq->wqes[wqe], take_mbufs(rxq, mbufs, n));
	}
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

static void
post_chains_to_list(struct mx_rxq *rxq)
{
	struct mlxring_srq *list = rxq->list;

	while (list->room > 0 &&
	       mx_rxq_post_chain(rxq, list->head,
				 (struct mx_data_seg *)mlxring_srq_slot(list, list->head)->sges)) {
		mlxring_srq_take(list);
		rxq->head++;
	}
}

static void
post_mbufs_to_list(struct mx_rxq *rxq)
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
}

void
mx_rxq_refill_list(struct mx_rxq *rxq)
{
	if (unlikely(rxq->settings.segments > 1))
		post_chains_to_list(rxq);
	else
		post_mbufs_to_list(rxq);
	rxq->stats.total.no_mbuf += rxq->list->room;
	mlxring_srq_publish(rxq->list);
}

/* For a full ring. Returns 0 unless refill can do without reading mbufs and looking keys up. */
static uint64_t
prepare_fast_refill(struct mx_rxq *rxq)
{
	size_t offset = sizeof(struct rte_mbuf) + rte_pktmbuf_priv_size(rxq->settings.pool);

	if (rxq->settings.segments > 1 || !mx_keys_load_pool(&rxq->keys, rxq->settings.pool))
		return 0;
	for (uint32_t i = 0; i < rxq->head - rxq->tail; i++) {
		if (rxq->mbufs[i]->buf_addr != RTE_PTR_ADD(rxq->mbufs[i], offset))
			return 0;
		if (rxq->list == NULL)
			rxq->wqes[i].lkey = rxq->keys.current.lkey;
	}
	return offset + rxq->parts[0].offset;
}

/* Names the pool that has the fewest mbufs left. */
static int
report_shortage(const struct mx_port *port, struct mx_rxq *rxq, uint32_t wqes)
{
	const struct rte_mempool *pool = rxq->parts[0].pool;
	unsigned int needed = 0;

	for (unsigned int i = 1; i < rxq->part_count; i++)
		if (rte_mempool_avail_count(rxq->parts[i].pool) < rte_mempool_avail_count(pool))
			pool = rxq->parts[i].pool;
	for (unsigned int i = 0; i < rxq->settings.segments; i++)
		needed += mx_rxq_part(rxq, i)->pool == pool ? wqes : 0;
	return MX_FAIL(
		ENOMEM,
		"%s: Rx queue %u needs %u mbufs, but pool %s has %u free of %u; "
		"the port needs %u in all, so enlarge the pool, or use fewer queues or descriptors",
		port->data->name, rxq->index, needed, pool->name,
		needed / wqes * (rxq->head - rxq->tail), pool->size, mx_mbufs_needed(port, pool));
}

void
mx_rxq_post_all(struct mx_rxq *rxq)
{
	uint32_t slot, wqe, row;

	rxq->origin = rxq->head;
	rxq->refill_at = rxq->settings.free_thresh;
	if (mx_rxq_is_striding(rxq)) {
		mx_strides_fill(rxq);
	} else if (rxq->list != NULL) {
		mx_rxq_refill_list(rxq);
	} else {
		row = mx_rxq_row(rxq, &slot, &wqe);
		if (mx_rxq_post_slowly(rxq, row) == row)
			mx_rxq_post_slowly(rxq, rxq->settings.size - row);
	}
}

int
mx_rxq_fill(const struct mx_port *port, struct mx_rxq *rxq)
{
	const uint32_t wqes = rxq->list != NULL ? rxq->list->room : rxq->settings.size;
	const uint64_t no_mbuf = rxq->stats.total.no_mbuf;

	rxq->data_offset = 0;
	mx_rxq_post_all(rxq);
	rxq->stats.total.no_mbuf = no_mbuf;
	if (rxq->head - rxq->tail < wqes)
		return report_shortage(port, rxq, wqes);
	if (!mx_rxq_is_striding(rxq))
		rxq->data_offset = prepare_fast_refill(rxq);
	return 0;
}

void
mx_rxq_empty(struct mx_rxq *rxq)
{
	const uint32_t size = rxq->settings.size;
	const uint32_t n = rxq->settings.ring == MX_RING_PRIVATE ? rxq->head - rxq->tail : size;

	if (mx_rxq_is_striding(rxq)) {
		mx_strides_empty(rxq);
		return;
	}
	for (uint32_t i = 0; i < n; i++) {
		struct rte_mbuf *mbuf = rxq->mbufs[(rxq->tail + i) & (size - 1)];

		if (mbuf != NULL)
			rte_mempool_put(rxq->settings.pool, mbuf);
	}
	rxq->head = rxq->tail;
	mx_rxq_free_chains(rxq);
}
