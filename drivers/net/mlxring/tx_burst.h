/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The send steps that every family shares. Runs of one-segment packets in known memory go in
 * batches. Any other packet takes a general path, alone.
 */

#ifndef MX_TX_BURST_H
#define MX_TX_BURST_H

#include <errno.h>
#include <string.h>

#include "tx_plan.h"

/* Whether a sent mbuf can go back to this pool as it is. */
static __rte_always_inline bool
mx_mbuf_is_plain(const struct rte_mbuf *mbuf, const struct rte_mempool *pool)
{
	return mbuf->pool == pool && rte_mbuf_refcnt_read(mbuf) == 1 && mbuf->nb_segs == 1 &&
	       RTE_MBUF_DIRECT(mbuf);
}

static __rte_always_inline void
mx_txq_free_run(const struct mx_txq *txq, struct rte_mbuf **mbufs, uint32_t n)
{
	while (n > 0) {
		struct rte_mempool *pool = mbufs[0]->pool;
		/* Fast free promises one pool and a reference count of 1. */
		uint32_t plain = txq->fast_free ? n : 0;

		while (plain < n && mx_mbuf_is_plain(mbufs[plain], pool))
			plain++;
		if (likely(plain > 0)) {
			rte_mempool_put_bulk(pool, (void **)mbufs, plain);
		} else {
			rte_pktmbuf_free_bulk(mbufs, n);
			return;
		}
		mbufs += plain;
		n -= plain;
	}
}

/* Frees the packets before index done. */
static __rte_always_inline void
mx_txq_free(struct mx_txq *txq, uint32_t done)
{
	while (txq->tail.packets != done) {
		uint32_t slot = txq->tail.packets & (txq->size - 1);
		uint32_t n = RTE_MIN(done - txq->tail.packets, txq->size - slot);

		txq->tail.packets += n;
		mx_txq_free_run(txq, &txq->mbufs[slot], n);
	}
}

/* How far the CQ's entries before index reach. There must be one. */
static __rte_always_inline struct mx_tx_mark
mx_txq_finished(const struct mx_txq *txq, uint32_t index)
{
	return txq->signals[(index - 1) & (txq->cq.size - 1)];
}

/* Finishes everything that the CQ's entries before index stand for. */
static __rte_always_inline void
mx_txq_complete(struct mx_txq *txq, uint32_t index)
{
	struct mx_tx_mark done;

	if (index == txq->cq_tail)
		return;
	done = mx_txq_finished(txq, index);
	txq->cq_tail = index;
	mx_cq_release(&txq->cq, index);
	txq->tail.blocks = done.blocks;
	mx_txq_free(txq, done.packets);
}

/* Records that the newest WQE asks for a completion. */
static __rte_always_inline void
mx_txq_expect(struct mx_txq *txq)
{
	txq->signalled = txq->head;
	txq->signals[txq->cq_head++ & (txq->cq.size - 1)] = txq->head;
}

/* Whether the newest WQE must ask for a completion. If so, that is recorded. */
static __rte_always_inline bool
mx_txq_signal(struct mx_txq *txq)
{
	if (txq->head.packets - txq->signalled.packets < MX_TX_SIGNAL_PACKETS &&
	    txq->head.blocks - txq->signalled.blocks < txq->blocks / MX_TX_SIGNALS_PER_LAP)
		return false;
	mx_txq_expect(txq);
	return true;
}

static __rte_always_inline uint32_t
mx_txq_free_blocks(const struct mx_txq *txq)
{
	return txq->usable_blocks - (txq->head.blocks - txq->tail.blocks);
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

static __rte_always_inline uint32_t
mx_blocks_for(uint32_t segs)
{
	return (segs + MX_SEGS_PER_BLOCK - 1) / MX_SEGS_PER_BLOCK;
}

/*
 * Takes up to n <= MX_TX_BATCH packets, until one needs the general path, and writes a data segment
 * for each, stride segments apart. With offloads, all have the flags of the first. Returns how
 * many.
 */
static __rte_always_inline uint32_t
mx_txq_gather(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n, struct mx_data_seg *seg,
	      const size_t stride, const bool offloads)
{
	const uint64_t honoured = txq->honoured_flags, flags = pkts[0]->ol_flags;
	const uint32_t shortest = txq->shortest, spread = MX_MAX_FRAME - shortest;
	const uint32_t slot = txq->head.packets & (txq->size - 1);
	struct rte_mbuf **slots = &txq->mbufs[slot];
	struct mx_key key = txq->keys.current;
	uint64_t bytes = 0;
	size_t i;

	for (i = 0; i < n; i++, seg += stride) {
		struct rte_mbuf *mbuf = pkts[i];
		uintptr_t addr = rte_pktmbuf_mtod(mbuf, uintptr_t);
		uint32_t length = mbuf->data_len;

		if (unlikely(mbuf->nb_segs != 1 || length - shortest > spread))
			break;
		if (offloads && unlikely(((mbuf->ol_flags ^ flags) & honoured) != 0))
			break;
		if (unlikely(addr - key.base >= key.span)) {
			if (!mx_keys_switch(&txq->keys, addr))
				break;
			key = txq->keys.current;
		}
		*seg = mx_data_seg(addr, length, key.lkey);
		slots[i] = mbuf;
		bytes += length;
	}
	for (uint32_t over = txq->size; unlikely(over < slot + i); over++)
		txq->mbufs[over - txq->size] = txq->mbufs[over];
	txq->head.packets += i;
	txq->stats.total.packets += i;
	txq->stats.total.bytes += bytes;
	return i;
}

/*
 * Plans a packet on the general path, and writes the data segments of its WQE. Returns the size of
 * that in segments, -EINVAL if the packet cannot be sent, or -ENOSPC.
 */
static inline int
mx_txq_describe(struct mx_txq *txq, const struct rte_mbuf *packet, struct mx_tx_plan *plan,
		struct mx_data_seg *wqe)
{
	uint32_t missing = packet->pkt_len, skip, n;

	if (mx_tx_plan(txq, packet, plan) < 0)
		return -EINVAL;
	skip = plan->copied;
	n = plan->header_segs;
	for (const struct rte_mbuf *mbuf = packet; mbuf != NULL; mbuf = mbuf->next) {
		uint32_t skipped = RTE_MIN(skip, mbuf->data_len), length = mbuf->data_len - skipped;
		uintptr_t addr = rte_pktmbuf_mtod(mbuf, uintptr_t) + skipped;

		skip -= skipped;
		missing -= mbuf->data_len;
		/* To the device, a length of 0 means 2 GiB. */
		if (length == 0)
			continue;
		if (n >= txq->shape.max_segs || !mx_keys_find(&txq->keys, mbuf, addr, length))
			return -EINVAL;
		wqe[n++] = mx_data_seg(addr, length, txq->keys.current.lkey);
	}
	if (missing != 0)
		return -EINVAL;
	return mx_blocks_for(n) <= mx_txq_free_blocks(txq) ? (int)n : -ENOSPC;
}

/* Takes a packet on the general path, and counts the frames that it becomes. */
static inline void
mx_txq_keep(struct mx_txq *txq, struct rte_mbuf *packet, const struct mx_tx_plan *plan)
{
	const uint32_t payload = packet->pkt_len - plan->copied;
	const uint32_t frames = plan->mss != 0 ? (payload + plan->mss - 1) / plan->mss : 1;

	/* A chain has to be taken apart before it goes back to its pool. */
	if (packet->next != NULL)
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

	if (unlikely(txq->path == MX_TX_CLOSED))
		return 0;
	mx_keys_refresh(&txq->keys);
	n = RTE_MIN(n, txq->size - (txq->head.packets - txq->tail.packets));
	while (done < n && mx_txq_free_blocks(txq) > 0) {
		uint32_t posted = post_batch(txq, &pkts[done], n - done, offloads);
		int ret;

		done += posted;
		if (likely(posted > 0))
			continue;
		ret = post_one(txq, pkts[done]);
		if (ret == -ENOSPC)
			break;
		if (ret < 0) {
			txq->stats.total.errors++;
			rte_pktmbuf_free(pkts[done]);
		}
		done++;
	}
	return done;
}

#endif
