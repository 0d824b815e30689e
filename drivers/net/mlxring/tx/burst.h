/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The send steps that every family shares. Runs of one-segment packets in known memory go in
 * batches. Any other packet takes a general path, alone.
 */

#ifndef MX_TX_BURST_H
#define MX_TX_BURST_H

#include <errno.h>
#include <string.h>

#ifdef MX_BUILD_AVX2
#include "avx2.h"
#else
#include "scalar.h"
#endif

/* Whether n sent mbufs can all go back to the first one's pool as they are. */
static __rte_always_inline bool
mx_mbufs_are_plain(struct rte_mbuf *const *mbufs, size_t n)
{
	const struct rte_mempool *pool = mbufs[0]->pool;
	uint64_t flags = 0;
	/* refcnt and nb_segs are never 0, so the OR of all is 1 only if each is 1. */
	union {
		uint32_t both;
		uint16_t each[2];
	} counts = {0};

	static_assert(offsetof(struct rte_mbuf, nb_segs) == offsetof(struct rte_mbuf, refcnt) + 2,
		      "adjacent");
	if (!RTE_MBUF_DIRECT(mbufs[0]) || mbufs[0]->nb_segs != 1)
		return false;
#pragma GCC unroll 8
	for (size_t i = 0; i < n; i++) {
		if (mbufs[i]->pool != pool)
			return false;
		counts.both |= *(const unaligned_uint32_t *)&mbufs[i]->refcnt;
		flags |= mbufs[i]->ol_flags;
	}
	return (counts.each[0] | counts.each[1]) == 1 &&
	       (flags & (RTE_MBUF_F_INDIRECT | RTE_MBUF_F_EXTERNAL)) == 0;
}

static __rte_always_inline void
mx_free_sent(const struct mx_txq *txq, struct rte_mbuf **mbufs, uint32_t n)
{
	/* Fast free promises one pool and a reference count of 1. */
	if (likely(txq->fast_free || mx_mbufs_are_plain(mbufs, n)))
		rte_mempool_put_bulk(mbufs[0]->pool, (void **)mbufs, n);
	else
		mx_free_any(mbufs, n);
}

/* Frees the packets before index done. */
static __rte_always_inline void
mx_txq_free_mbufs(struct mx_txq *txq, uint32_t done)
{
	while (txq->tail.packets != done) {
		uint32_t slot = txq->tail.packets & (txq->size - 1);
		uint32_t n = RTE_MIN(done - txq->tail.packets, txq->size - slot);

		txq->tail.packets += n;
		if (!txq->fast_free && unlikely(txq->senders != NULL))
			mx_txq_return_buffers(txq, slot, n);
		mx_free_sent(txq, &txq->mbufs[slot], n);
	}
}

/* The place up to which the CQEs before index complete the queue. There must be such a CQE. */
static __rte_always_inline struct mx_tx_place
mx_txq_finished(const struct mx_txq *txq, uint32_t index)
{
	return txq->signals[(index - 1) & txq->signal_mask];
}

/* Finishes everything that the CQ's entries before index stand for. */
static __rte_always_inline void
mx_txq_complete(struct mx_txq *txq, uint32_t index)
{
	struct mx_tx_place done;

	if (index == txq->cq_tail)
		return;
	done = mx_txq_finished(txq, index);
	txq->cq_tail = index;
	mx_cq_release(&txq->cq, index);
	txq->tail.blocks = done.blocks;
	mx_txq_free_mbufs(txq, done.packets);
}

/* Records that the newest WQE asks for a completion. */
static __rte_always_inline void
mx_txq_expect(struct mx_txq *txq)
{
	struct mx_tx_place head;

	/* Two loads, since one wide load would stall until the two recent stores had retired. */
	head.packets = *(volatile uint32_t *)&txq->head.packets;
	head.blocks = *(volatile uint32_t *)&txq->head.blocks;
	txq->signalled = head;
	txq->signals[txq->cq_head++ & txq->signal_mask] = head;
}

/* Whether the newest WQE must ask for a completion. If so, that is recorded. */
static __rte_always_inline bool
mx_txq_signal(struct mx_txq *txq)
{
	if (txq->head.packets - txq->signalled.packets < txq->signal_packets &&
	    txq->head.blocks - txq->signalled.blocks < txq->signal_blocks)
		return false;
	mx_txq_expect(txq);
	return true;
}

static __rte_always_inline uint32_t
mx_txq_free_blocks(const struct mx_txq *txq)
{
	return txq->usable_blocks - (txq->head.blocks - txq->tail.blocks);
}

static __rte_always_inline uint32_t
mx_txq_free_descs(const struct mx_txq *txq)
{
	return txq->size - (txq->head.packets - txq->tail.packets);
}

/* Free blocks before the end of the ring. */
static __rte_always_inline uint32_t
mx_txq_free_row(const struct mx_txq *txq)
{
	return RTE_MIN(mx_txq_free_blocks(txq),
		       txq->blocks - (txq->head.blocks & (txq->blocks - 1)));
}

static __rte_always_inline struct mx_data_seg *
mx_txq_block(const struct mx_txq *txq, uint32_t index)
{
	return &txq->segs[(index & (txq->blocks - 1)) * MX_SEGS_PER_BLOCK];
}

/* The first word of segment seg in the posted WQE at this block. */
static inline uint32_t
mx_txq_byte_count(const struct mx_txq *txq, uint32_t block, uint32_t seg)
{
	return rte_be_to_cpu_32(
		mx_txq_block(txq, block + seg / MX_SEGS_PER_BLOCK)[seg % MX_SEGS_PER_BLOCK]
			.byte_count);
}

/* Adds a packet, and the frames that it was counted as, to *lost. mss is 0 without TSO. */
static inline void
mx_tx_lose(struct mx_counters *lost, uint32_t header, uint32_t payload, uint16_t mss)
{
	const uint32_t frames = mss != 0 ? (payload + mss - 1) / mss : 1;

	lost->errors++;
	lost->packets += frames;
	lost->bytes += payload + frames * header;
}

static __rte_always_inline uint32_t
mx_blocks_for(uint32_t segs)
{
	return (segs + MX_SEGS_PER_BLOCK - 1) / MX_SEGS_PER_BLOCK;
}

/* Whether a packet can be in a batch whose honoured flags are these. */
static __rte_always_inline bool
mx_is_usual(const struct rte_mbuf *mbuf, uint64_t honoured, uint64_t flags, const uint16_t shortest)
{
	return mbuf->nb_segs == 1 && mbuf->data_len >= shortest && mbuf->data_len <= MX_MAX_FRAME &&
	       (mbuf->ol_flags & honoured) == flags;
}

/* Where the next MX_TX_BATCH packets can be stored in a row. */
static __rte_always_inline struct rte_mbuf **
mx_txq_slots(const struct mx_txq *txq)
{
	return &txq->mbufs[txq->head.packets & (txq->size - 1)];
}

/* Accounts for n packets stored at mx_txq_slots(), and moves any overhang to the ring's start. */
static __rte_always_inline void
mx_txq_took(struct mx_txq *txq, uint32_t n, uint64_t bytes)
{
	const uint32_t end = (txq->head.packets & (txq->size - 1)) + n;

	for (uint32_t over = txq->size; unlikely(over < end); over++)
		txq->mbufs[over - txq->size] = txq->mbufs[over];
	txq->head.packets += n;
	txq->stats.total.packets += n;
	txq->stats.total.bytes += bytes;
}

/* Takes n packets that have been inlined whole, and frees them while they are in the cache. */
static __rte_always_inline void
mx_txq_copied(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n)
{
	if (n == 0)
		return;
	txq->stats.total.packets += n;
	mx_free_sent(txq, pkts, n);
}

/*
 * Takes up to n <= MX_TX_BATCH packets, and writes a data segment for each, stride segments apart.
 * It stops at a packet that needs the general path or, with offloads, has other flags than the
 * first. Returns how many it took.
 */
static __rte_always_inline uint32_t
mx_txq_gather(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n, struct mx_data_seg *segs,
	      const size_t stride, const uint16_t shortest, const bool offloads)
{
	const uint64_t honoured = offloads ? txq->honoured_flags : 0;
	struct rte_mbuf **slots = mx_txq_slots(txq);
	size_t i = mx_gather_fours(txq, pkts, n, slots, segs, stride, shortest, offloads);
	uint64_t bytes = 0;

	for (; i < n; i++) {
		struct rte_mbuf *mbuf = pkts[i];
		const uintptr_t addr = rte_pktmbuf_mtod(mbuf, uintptr_t);
		const uint32_t length = mbuf->data_len;

		if (unlikely(!mx_is_usual(mbuf, honoured, pkts[0]->ol_flags & honoured, shortest) ||
			     !mx_keys_have(&txq->keys, mbuf, addr, length)))
			break;
		segs[i * stride] = mx_data_seg(addr, length, txq->keys.current.lkey);
		slots[i] = mbuf;
		bytes += length;
	}
	mx_txq_took(txq, i, bytes);
	return i;
}

/*
 * Plans a packet on the general path, and writes the data segments of its WQE. Returns the WQE's
 * size in segments, -EINVAL if the packet can never be sent, or -ENOSPC if the SQ lacks room.
 */
static __rte_always_inline int
mx_txq_describe(struct mx_txq *txq, struct rte_mbuf *packet, uint32_t inline_limit,
		struct mx_tx_plan *plan, struct mx_data_seg *wqe)
{
	const struct mx_data_seg *const end = wqe + txq->shape.max_segs;
	uint32_t missing = packet->pkt_len, skip;
	struct mx_data_seg *seg;
	struct mx_key key = txq->keys.current;

	if (mx_tx_plan(txq, packet, inline_limit, plan) != MX_TX_FINE)
		return -EINVAL;
	skip = plan->copied;
	seg = wqe + plan->header_segs;
	for (const struct rte_mbuf *mbuf = packet; mbuf != NULL; mbuf = mbuf->next) {
		uintptr_t addr = rte_pktmbuf_mtod(mbuf, uintptr_t);
		uint32_t length = mbuf->data_len;

		missing -= length;
		if (unlikely(skip > 0)) {
			const uint32_t skipped = RTE_MIN(skip, length);

			addr += skipped;
			length -= skipped;
			skip -= skipped;
		}
		/* To the device, a length of 0 means 2 GiB. */
		if (unlikely(length == 0))
			continue;
		if (unlikely(seg >= end))
			return -EINVAL;
		if (unlikely(addr - key.base >= key.span)) {
			if (!mx_keys_find(&txq->keys, mbuf, addr, length))
				return -EINVAL;
			key = txq->keys.current;
		}
		*seg++ = mx_data_seg(addr, length, key.lkey);
	}
	if (missing != 0)
		return -EINVAL;
	if (unlikely(plan->sums_in_software))
		mx_tx_sum(packet);
	return mx_blocks_for(seg - wqe) <= mx_txq_free_blocks(txq) ? seg - wqe : -ENOSPC;
}

/* Takes a packet on the general path, and counts the frames that it becomes. */
static inline void
mx_txq_keep(struct mx_txq *txq, struct rte_mbuf *packet, const struct mx_tx_plan *plan)
{
	const uint32_t payload = packet->pkt_len - plan->copied;
	const uint32_t frames = plan->mss != 0 ? (payload + plan->mss - 1) / plan->mss : 1;

	/* A chain has to be taken apart before it goes back to its pool. */
	if (packet->next != NULL || packet->nb_segs != 1)
		txq->fast_free = false;
	txq->mbufs[txq->head.packets++ & (txq->size - 1)] = packet;
	txq->stats.total.packets += frames;
	txq->stats.total.bytes +=
		payload + frames * (plan->copied + (plan->tagged ? RTE_VLAN_HLEN : 0));
}

/* Returns how many packets it posted. */
typedef uint32_t mx_post_batch_fn(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n,
				  bool offloads);
/* Returns 0, -EINVAL for a packet that can never be sent, or -ENOSPC. */
typedef int mx_post_one_fn(struct mx_txq *txq, struct rte_mbuf *packet);

/* Returns how many packets it consumed. The caller rings the doorbell if head has moved. */
static __rte_always_inline uint32_t
mx_txq_post(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n, mx_post_batch_fn *post_batch,
	    mx_post_one_fn *post_one, const bool offloads)
{
	uint32_t done = 0;
	enum mx_l2_lengths lengths = offloads ? MX_L2_UNREAD : MX_L2_SHORT;

	if (unlikely(txq->path == MX_TX_FAILED))
		return 0;
	mx_keys_refresh(&txq->keys);
	n = RTE_MIN(n, mx_txq_free_descs(txq));
	while (done < n && likely(mx_txq_free_blocks(txq) > 0)) {
		const uint32_t run = mx_tx_offer(txq, &pkts[done], n - done, &lengths);
		uint32_t posted = run == 0 ? 0 : post_batch(txq, &pkts[done], run, offloads);
		int ret;

		done += posted;
		if (likely(done == n))
			break;
		if (likely(posted > 0))
			continue;
		ret = post_one(txq, pkts[done]);
		if (ret == -ENOSPC)
			break;
		if (ret < 0)
			mx_txq_drop(txq, pkts[done]);
		done++;
	}
	return done;
}

#endif
