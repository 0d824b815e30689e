/* SPDX-License-Identifier: BSD-3-Clause */

/* The steps that every kind of send WQE has. */

#ifndef MX5_SEND_H
#define MX5_SEND_H

#include "tx.h"
#include "tx/gather.h"

/* Fails the queue, because the CQE at this index reports an error or was not asked for. */
void mx5_tx_fail(struct mx_txq *txq, uint32_t index) __rte_cold;

/* Returns the CQ index that follows the last good completion. */
static __rte_always_inline uint32_t
mx5_poll_cq(struct mx_txq *txq)
{
	/* A failing WQE gets a CQE without asking, so the CQ is read even if no CQE is due. */
	for (uint32_t index = txq->cq_tail;; index++) {
		const uint8_t op_own = mx5_cqe_op_own(mx5_cqe_at(&txq->cq, index));

		if (!mx5_cqe_is_ready(&txq->cq, index, op_own))
			return index;
		rte_io_rmb(); /* Read op_own before the syndrome, and before mbufs are reused. */
		if (unlikely(MX5_CQE_OPCODE(op_own) != MLX5_CQE_REQ || index == txq->cq_head)) {
			mx5_tx_fail(txq, index);
			return index;
		}
	}
}

/*
 * A WQE's header is written as four 64-bit words, since that takes fewer stores than its fields,
 * and the doorbell reads the first word back. The next functions give those words in host order.
 */

/* index_opcode and queue_size, for the WQE at the queue's head */
static __rte_always_inline uint64_t
mx5_control(const struct mx5_txq *txq, uint8_t opcode, uint32_t segs)
{
	return (uint64_t)(uint16_t)txq->base.head.blocks << 40 | (uint64_t)opcode << 32 |
	       (txq->number | segs);
}

/* The fields from header_offsets to mss. tunnel may be NULL. */
static __rte_always_inline uint64_t
mx5_requests(uint8_t checksums, uint16_t mss, const struct mx_tunnel_plan *tunnel)
{
	const uint64_t usual = (uint32_t)checksums << 24 | mss;

	if (tunnel == NULL)
		return usual;
	return (uint64_t)rte_be_to_cpu_32(*(const unaligned_uint32_t *)tunnel->offsets) << 32 |
	       tunnel->kinds << 16 | usual;
}

/* inline_size and inline_start, for a WQE that inlines this many bytes or else inserts a tag */
static __rte_always_inline uint32_t
mx5_inlines(uint32_t size, const struct rte_mbuf *packet, bool tagged)
{
	return size == 0 && tagged ? (uint32_t)MX5_INSERT_VLAN << 16 | packet->vlan_tci
				   : size << 16;
}

/* Inlined bytes overlap the header's end, so they must be written after it. */
static __rte_always_inline void
mx5_write_header(void *wqe, uint64_t control, uint64_t requests, uint64_t inlines)
{
	rte_be64_t *words = wqe;

	words[0] = rte_cpu_to_be_64(control);
	words[1] = RTE_BE64((uint64_t)MX5_CQE_ON_FIRST_ERROR << 32);
	words[2] = rte_cpu_to_be_64(requests);
	words[3] = rte_cpu_to_be_64(inlines);
}

static __rte_always_inline void *
mx5_inline_start(void *wqe)
{
	return RTE_PTR_ADD(wqe, offsetof(struct mx5_wqe_header, inline_start));
}

/* Moves the queue's head past the WQE that starts there, and keeps it for the next doorbell. */
static __rte_always_inline void
mx5_advance(struct mx5_txq *txq, void *wqe, uint32_t segs)
{
	txq->last = wqe;
	txq->base.head.blocks += mx_blocks_for(segs);
}

/*
 * Where to build the next WQE, if it will have at most this many segments. A WQE that might wrap,
 * or reach into blocks in use, is built aside.
 */
static __rte_always_inline struct mx_data_seg *
mx5_begin_wqe(const struct mx5_txq *txq, uint32_t segs, struct mx_data_seg *aside)
{
	const struct mx_txq *base = &txq->base;

	return likely(mx_txq_has_row(base, mx_blocks_for(segs)))
		       ? mx_txq_block(base, base->head.blocks)
		       : aside;
}

/*
 * Like mx5_begin_wqe(), for a WQE that may inline bytes. Those leave padding, which must not carry
 * old contents of the stack into memory that the adapter and other processes can read.
 */
static __rte_always_inline struct mx_data_seg *
mx5_begin_padded_wqe(const struct mx5_txq *txq, struct mx_data_seg aside[MX5_MAX_WQE_SEGS])
{
	struct mx_data_seg *const wqe = mx5_begin_wqe(txq, MX5_MAX_WQE_SEGS, aside);

	return unlikely(wqe == aside) ? memset(aside, 0, MX5_MAX_WQE_SEGS * sizeof(*aside)) : wqe;
}

/* tx_single.c. Copies a WQE to the queue's head, and returns its place there. */
void *mx5_copy_in(struct mx_txq *txq, const struct mx_data_seg *wqe, uint32_t segs);

static __rte_always_inline void
mx5_end_wqe(struct mx5_txq *txq, struct mx_data_seg *wqe, uint32_t segs,
	    const struct mx_data_seg *aside)
{
	mx5_advance(txq, unlikely(wqe == aside) ? mx5_copy_in(&txq->base, wqe, segs) : wqe, segs);
}

static __rte_always_inline void
mx5_ring_doorbell(struct mx5_txq *txq, bool signal)
{
	struct mx5_wqe_header *const last = txq->last;
	uint64_t first_bytes;

	if (signal)
		last->flags = RTE_BE32(MX5_CQE_ALWAYS);
	memcpy(&first_bytes, last, sizeof(first_bytes));
	rte_io_wmb(); /* The NIC must see the WQEs before the counter that covers them. */
	*txq->record = rte_cpu_to_be_32(txq->base.head.blocks & UINT16_MAX);
	rte_wmb(); /* The counter comes before the doorbell, which may be write-combining. */
	*(volatile uint64_t *)mx_doorbells[txq->base.port_id] = first_bytes;
	if (mx5_doorbell_needs_flush(txq))
		rte_wmb(); /* Push the doorbell out of the write-combining buffer. */
}

/* Copies 8 bytes or more in pieces of one size. The last piece may overlap the one before. */
static __rte_always_inline void
mx5_copy_short(uint8_t *to, const uint8_t *from, size_t size)
{
	if (likely(size >= 32)) {
		rte_mov32(to, from);
		for (size_t done = 32; unlikely(done + 32 < size); done += 32) {
			rte_mov32(to + done, from + done);
			rte_compiler_barrier(); /* Without it, gcc turns the loop into memcpy(). */
		}
		rte_mov32(to + size - 32, from + size - 32);
	} else if (size >= 16) {
		memcpy(to, from, 16);
		memcpy(to + size - 16, from + size - 16, 16);
	} else {
		memcpy(to, from, 8);
		memcpy(to + size - 8, from + size - 8, 8);
	}
}

/* Copies a packet's first bytes, with its VLAN tag if it is to get one. */
static __rte_always_inline void
mx5_copy_bytes(uint8_t *to, const struct rte_mbuf *packet, uint32_t size, bool tagged)
{
	const uint8_t *from = rte_pktmbuf_mtod(packet, const uint8_t *);
	const uint32_t addresses = 2 * RTE_ETHER_ADDR_LEN;

	mx5_copy_short(to + (tagged ? RTE_VLAN_HLEN : 0), from, size);
	if (tagged) {
		const rte_be32_t tag =
			rte_cpu_to_be_32((uint32_t)RTE_ETHER_TYPE_VLAN << 16 | packet->vlan_tci);

		memcpy(to, from, addresses);
		memcpy(to + addresses, &tag, sizeof(tag));
	}
}

/*
 * The SQ is not sized for inlining every packet, so inlining must leave enough blocks to send one
 * packet by pointer for each free descriptor. Returns how many blocks are spare after that, and
 * after one WQE of the longest kind. Packets may be inlined unless the result is negative.
 */
static __rte_always_inline int32_t
mx5_spare_blocks(const struct mx5_txq *txq)
{
	const struct mx_txq *base = &txq->base;

	return mx_txq_free_blocks(base) - mx_txq_free_descs(base) * txq->packet_blocks -
	       mx_blocks_for(MX5_MAX_WQE_SEGS);
}

/* The blocks to reserve for a WQE with one data segment. Like a ring's size, it is a power of 2. */
static inline uint16_t
mx5_packet_blocks(unsigned int min_inline)
{
	return rte_align32pow2(mx_blocks_for(mx5_header_segs(min_inline) + 1));
}

/*
 * The longest packet that the general path inlines whole. A packet that a batch would not inline
 * is not inlined alone either. Otherwise its memory would never be registered, and such packets
 * would never join a batch.
 */
static __rte_always_inline uint32_t
mx5_inline_limit(const struct mx5_txq *txq)
{
	return txq->batch > 0 ? txq->inline_mpw : txq->inline_send;
}

/*
 * Each of these posts the first packets for as long as they suit it, and returns how many. requests
 * is for all of them, and comes from mx5_requests().
 */

/* tx_inline.c. Multi-packet WQEs with the short packets inside them. */
uint32_t MX_TX_NAME(mx5_post_inlined)(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n,
				      uint64_t requests);
/* tx_each.c. A WQE for each one-segment packet, which has it inside if it is within the limit. */
uint32_t MX_TX_NAME(mx5_post_each)(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n,
				   uint64_t requests, uint32_t limit);
/* tx_each.c. A WQE for each chain, or for each large send. */
uint32_t MX_TX_NAME(mx5_post_chains)(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n);

/*
 * tx_timed.c. A whole burst on the path MX_TX_TIMED. post_any posts packets of any kind, whatever
 * their times, as mx_txq_post() does.
 */
uint16_t MX_TX_NAME(mx5_send_timed)(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n,
				    mx_post_run_fn *post_any);

/* tx_single.c. Posts a packet of any kind; see mx_post_one_fn. */
int mx5_post_one(struct mx_txq *txq, struct rte_mbuf *packet);

#endif
