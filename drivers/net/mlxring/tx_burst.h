/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The send steps that every family shares. Runs of one-segment packets in known memory go in
 * batches. Any other packet takes a general path, alone.
 */

#ifndef MX_TX_BURST_H
#define MX_TX_BURST_H

#include <errno.h>
#include <string.h>

#include "txq.h"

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

/* Finishes everything that the CQ's entries before index stand for. */
static __rte_always_inline void
mx_txq_complete(struct mx_txq *txq, uint32_t index)
{
	struct mx_tx_mark done;

	if (index == txq->cq_tail)
		return;
	done = txq->signals[(index - 1) & (txq->cq.size - 1)];
	txq->cq_tail = index;
	mx_cq_release(&txq->cq, index);
	txq->tail.blocks = done.blocks;
	mx_txq_free(txq, done.packets);
}

/* Whether the newest WQE must ask for a completion. If so, that is recorded. */
static __rte_always_inline bool
mx_txq_signal(struct mx_txq *txq)
{
	if (txq->head.packets - txq->signalled.packets < MX_TX_SIGNAL_PACKETS &&
	    txq->head.blocks - txq->signalled.blocks < txq->blocks / MX_TX_SIGNALS_PER_LAP)
		return false;
	txq->signalled = txq->head;
	txq->signals[txq->cq_head++ & (txq->cq.size - 1)] = txq->head;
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
 * for each, stride segments apart. Returns how many.
 */
static __rte_always_inline uint32_t
mx_txq_gather(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n, struct mx_data_seg *seg,
	      const size_t stride)
{
	const uint32_t slot = txq->head.packets & (txq->size - 1);
	struct rte_mbuf **slots = &txq->mbufs[slot];
	struct mx_key key = txq->keys.current;
	uint64_t bytes = 0;
	size_t i;

	for (i = 0; i < n; i++, seg += stride) {
		struct rte_mbuf *mbuf = pkts[i];
		uintptr_t addr = rte_pktmbuf_mtod(mbuf, uintptr_t);
		uint32_t length = mbuf->data_len;

		if (unlikely(mbuf->nb_segs != 1 || length < RTE_ETHER_HDR_LEN))
			break;
		if (unlikely(addr - key.base >= key.span)) {
			if (!mx_keys_switch(&txq->keys, addr))
				break;
			key = txq->keys.current;
		}
		seg->byte_count = rte_cpu_to_be_32(length);
		seg->lkey = key.lkey;
		seg->addr = rte_cpu_to_be_64(addr);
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
 * Writes at most max data segments for a packet's bytes from skip on. Returns how many, or -1 if
 * the packet cannot be sent.
 */
static inline int
mx_txq_describe(struct mx_txq *txq, const struct rte_mbuf *packet, uint32_t skip,
		struct mx_data_seg *segs, int max)
{
	uint32_t missing = packet->pkt_len;
	int n = 0;

	if (missing < RTE_ETHER_HDR_LEN)
		return -1;
	for (const struct rte_mbuf *mbuf = packet; mbuf != NULL; mbuf = mbuf->next) {
		uint32_t skipped = RTE_MIN(skip, mbuf->data_len), length = mbuf->data_len - skipped;
		uintptr_t addr = rte_pktmbuf_mtod(mbuf, uintptr_t) + skipped;

		skip -= skipped;
		missing -= mbuf->data_len;
		/* To the device, a length of 0 means 2 GiB. */
		if (length == 0)
			continue;
		if (n == max || !mx_keys_find(&txq->keys, mbuf, addr, length))
			return -1;
		segs[n++] = (struct mx_data_seg){
			.byte_count = rte_cpu_to_be_32(length),
			.lkey = txq->keys.current.lkey,
			.addr = rte_cpu_to_be_64(addr),
		};
	}
	return missing == 0 ? n : -1;
}

/* Copies a packet's first bytes. It must have that many. */
static inline void
mx_copy_header(void *to, const struct rte_mbuf *packet, uint32_t size)
{
	const void *from = rte_pktmbuf_read(packet, 0, size, to);

	if (from != NULL && from != to)
		memcpy(to, from, size);
}

/* Takes a packet on the general path. */
static inline void
mx_txq_keep(struct mx_txq *txq, struct rte_mbuf *packet)
{
	/* A chain has to be taken apart before it goes back to its pool. */
	if (packet->next != NULL)
		txq->fast_free = false;
	txq->mbufs[txq->head.packets++ & (txq->size - 1)] = packet;
	txq->stats.total.packets++;
	txq->stats.total.bytes += packet->pkt_len;
}

/* Returns how many packets it posted. */
typedef uint32_t mx_post_batch_fn(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n);
/* Returns 0, -EINVAL for a packet that can never be sent, or -ENOSPC. */
typedef int mx_post_one_fn(struct mx_txq *txq, struct rte_mbuf *packet);

/* Returns how many packets it consumed. The caller rings the doorbell if head has moved. */
static __rte_always_inline uint32_t
mx_txq_post(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n, mx_post_batch_fn *post_batch,
	    mx_post_one_fn *post_one)
{
	uint32_t done = 0;

	if (unlikely(txq->failed))
		return 0;
	mx_keys_refresh(&txq->keys);
	n = RTE_MIN(n, txq->size - (txq->head.packets - txq->tail.packets));
	while (done < n && mx_txq_free_blocks(txq) > 0) {
		uint32_t posted = post_batch(txq, &pkts[done], n - done);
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
