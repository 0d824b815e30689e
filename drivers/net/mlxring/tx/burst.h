/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The send steps that every family shares. Runs of one-segment packets in known memory go in
 * batches. Any other packet takes a general path, alone.
 */

#ifndef MX_TX_BURST_H
#define MX_TX_BURST_H

#include <errno.h>
#include <string.h>

#include "free.h"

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

/* Whether this many blocks from the head on are free, and lie before the end of the ring. */
static __rte_always_inline bool
mx_txq_has_row(const struct mx_txq *txq, uint32_t blocks)
{
	return blocks <= mx_txq_free_blocks(txq) &&
	       (blocks == 1 || (txq->head.blocks & (txq->blocks - 1)) + blocks <= txq->blocks);
}

static __rte_always_inline struct mx_data_seg *
mx_txq_block(const struct mx_txq *txq, uint32_t index)
{
	return &txq->segs[(size_t)(index & (txq->blocks - 1)) * MX_SEGS_PER_BLOCK];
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

/* Where the next MX_TX_BATCH packets can be stored in a row. */
static __rte_always_inline struct rte_mbuf **
mx_txq_slots(const struct mx_txq *txq)
{
	return &txq->mbufs[txq->head.packets & (txq->size - 1)];
}

/* Keeps n packets stored at mx_txq_slots(), and moves any overhang to the ring's start. */
static __rte_always_inline void
mx_txq_hold_row(struct mx_txq *txq, uint32_t n)
{
	const uint32_t end = (txq->head.packets & (txq->size - 1)) + n;

	for (uint32_t over = txq->size; n > 1 && unlikely(over < end); over++)
		txq->mbufs[over - txq->size] = txq->mbufs[over];
	txq->head.packets += n;
}

/* Keeps one packet until its completion. */
static __rte_always_inline void
mx_txq_hold(struct mx_txq *txq, struct rte_mbuf *packet)
{
	txq->mbufs[txq->head.packets++ & (txq->size - 1)] = packet;
}

static __rte_always_inline void
mx_txq_count(struct mx_txq *txq, uint32_t frames, uint64_t bytes)
{
	txq->stats.total.packets += frames;
	txq->stats.total.bytes += bytes;
}

/* Frees n packets that have been inlined whole, while they are in the cache. */
static __rte_always_inline void
mx_txq_copied(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n)
{
	if (n > 0)
		mx_free_sent(txq, pkts, n);
}

/* Notes a packet that is in no batch, and counts the frames that it becomes. */
static __rte_always_inline void
mx_txq_note(struct mx_txq *txq, const struct rte_mbuf *packet, const struct mx_tx_plan *plan)
{
	const uint32_t payload = packet->pkt_len - plan->copied;
	const uint32_t frames = plan->mss != 0 ? (payload + plan->mss - 1) / plan->mss : 1;

	/* A chain has to be taken apart before it goes back to its pool. */
	if (unlikely(txq->fast_free) && (packet->nb_segs != 1 || packet->next != NULL))
		txq->fast_free = false;
	mx_txq_count(txq, frames,
		     payload + frames * (plan->copied + (plan->tagged ? RTE_VLAN_HLEN : 0)));
}

/* Posts the first packets for as long as they are alike, and returns how many. */
typedef uint32_t mx_post_run_fn(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n);
/* Returns 0, -EINVAL for a packet that can never be sent, or -ENOSPC. */
typedef int mx_post_one_fn(struct mx_txq *txq, struct rte_mbuf *packet);

/* Returns how many packets it consumed. The caller rings the doorbell if head has moved. */
static __rte_always_inline uint32_t
mx_txq_post(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n, mx_post_run_fn *post_run,
	    mx_post_one_fn *post_one)
{
	enum mx_l2_lengths lengths = MX_L2_UNREAD;
	uint32_t done = 0;

	if (unlikely(txq->path == MX_TX_FAILED))
		return 0;
	n = RTE_MIN(n, mx_txq_free_descs(txq));
	while (done < n && likely(mx_txq_free_blocks(txq) > 0)) {
		const uint32_t run = mx_tx_offer(txq, &pkts[done], n - done, &lengths);
		const uint32_t posted = run == 0 ? 0 : post_run(txq, &pkts[done], run);
		int ret;

		done += posted;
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

/* Posts the packets that follow the first done, and ends the burst. */
typedef uint16_t mx_finish_fn(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n,
			      uint32_t done);
typedef void mx_ring_fn(struct mx_txq *txq);

/*
 * A burst, once it has read the CQ. Most bursts are a single run, so attempt tries that in a
 * straight line. It has descriptors for all of the packets and at least one block, and may decline
 * for any reason. Whatever it leaves goes to finish, which can post anything.
 */
static __rte_always_inline uint16_t
mx_txq_send(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n, mx_post_run_fn *attempt,
	    mx_finish_fn *finish, mx_ring_fn *ring)
{
	uint32_t done;

	mx_keys_refresh(&txq->keys);
	if (unlikely(n - 1 >= mx_txq_free_descs(txq) || mx_txq_free_blocks(txq) == 0 ||
		     txq->path == MX_TX_FAILED))
		return finish(txq, pkts, n, 0);
	done = attempt(txq, pkts, n);
	if (unlikely(done < n))
		return finish(txq, pkts, n, done);
	ring(txq);
	return n;
}

#endif
