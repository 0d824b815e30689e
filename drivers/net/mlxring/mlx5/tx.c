/* SPDX-License-Identifier: BSD-3-Clause */

/* The send loop, and WQEs that point to many packets. Compiled once for each instruction set. */

#include "send.h"

/* Requests with which a burst's first attempt posts no batch */
#define RARE_FLAGS (MX_TUNNEL_FLAGS | RTE_MBUF_F_TX_OUTER_IP_CKSUM | RTE_MBUF_F_TX_TCP_SEG)

static __rte_always_inline void
write_pointers_header(const struct mx5_txq *txq, void *wqe, uint32_t n, uint64_t requests)
{
	/* With one packet the two kinds of WQE differ only in the opcode. */
	const uint8_t opcode = n > 1 ? MX5_OPCODE_ENHANCED_MPW : MLX5_OPCODE_SEND;

	mx5_write_header(wqe, mx5_control(txq, opcode, MX5_HEADER_SEGS + n), requests, 0);
}

/* One WQE that points to each packet. */
static __rte_noinline uint32_t
post_pointers(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint64_t requests)
{
	const struct mx_batch_kind kind = {
		.stride = 1, .shortest = RTE_ETHER_HDR_LEN, .flagged = true};
	struct mx_txq *base = &txq->base;
	struct mx_data_seg aside[MX5_HEADER_SEGS + MX_TX_BATCH], *wqe;

	n = RTE_MIN(RTE_MIN(n, txq->batch),
		    mx_txq_free_blocks(base) * MX_SEGS_PER_BLOCK - MX5_HEADER_SEGS);
	wqe = mx5_begin_wqe(txq, MX5_HEADER_SEGS + n, aside);
	n = mx_txq_gather(base, pkts, n, wqe + MX5_HEADER_SEGS, kind);
	if (unlikely(n == 0))
		return 0;
	write_pointers_header(txq, wqe, n, requests);
	mx5_end_wqe(txq, wqe, MX5_HEADER_SEGS + n, aside);
	return n;
}

/* The same WQE, but only if it takes a whole batch under the current key, and need not wrap. */
static __rte_always_inline uint32_t
post_all_pointers(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint64_t requests,
		  const uint16_t shortest, const bool flagged)
{
	const struct mx_batch_kind kind = {.stride = 1, .shortest = shortest, .flagged = flagged};
	struct mx_txq *base = &txq->base;
	struct mx_data_seg *const wqe = mx_txq_block(base, base->head.blocks);

	n = RTE_MIN(n, MX_TX_BATCH);
	if (unlikely(n > txq->batch || !mx_txq_has_row(base, mx_blocks_for(MX5_HEADER_SEGS + n)) ||
		     !mx_txq_gather_all(base, pkts, n, wqe + MX5_HEADER_SEGS, kind)))
		return 0;
	write_pointers_header(txq, wqe, n, requests);
	mx5_advance(txq, wqe, MX5_HEADER_SEGS + n);
	return n;
}

/* Unless may_inline is set, this inlines only what the adapter needs. */
static __rte_always_inline uint32_t
post_batch(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint64_t requests, bool tagged,
	   bool may_inline)
{
	const uint32_t limit = may_inline ? txq->inline_send : 0;
	/* A lone packet takes less room in a WQE of its own. */
	const bool together = txq->batch > 0 && (n > 1 || limit == 0);

	if (together && may_inline && txq->inline_mpw > 0) {
		const uint32_t posted = MX_TX_NAME(mx5_post_inlined)(txq, pkts, n, requests);

		if (posted > 0)
			return posted;
	}
	/* A multi-packet WQE can insert no tag. */
	return together && !tagged ? post_pointers(txq, pkts, n, requests)
				   : MX_TX_NAME(mx5_post_each)(txq, pkts, n, requests, limit);
}

/* Packets that need header offsets can share them only in a multi-packet WQE. */
static __rte_noinline uint32_t
post_tunnelled(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint8_t checksums,
	       bool tagged, bool may_inline)
{
	struct mx_tunnel_plan tunnel;

	n = mx_tunnel_run(&txq->base, pkts, n, &tunnel);
	if (n == 0 || (tunnel.way == MX_TUNNEL_OFFSETS && (txq->batch == 0 || tagged)))
		return 0;
	return post_batch(txq, pkts, n, mx5_requests(checksums, 0, &tunnel), tagged, may_inline);
}

/* A large send goes with the chains, even if it has one segment. */
static __rte_always_inline bool
starts_chains(const struct rte_mbuf *packet, uint64_t flags)
{
	return packet->nb_segs != 1 || (flags & RTE_MBUF_F_TX_TCP_SEG) != 0;
}

static __rte_always_inline uint32_t
post_alike(struct mx_txq *base, struct rte_mbuf **pkts, uint32_t n, bool may_inline)
{
	struct mx5_txq *txq = (struct mx5_txq *)base;
	const uint64_t flags = pkts[0]->ol_flags & base->honoured_flags;
	const int checksums = mx_tx_checksums(flags);
	const bool tagged = (flags & RTE_MBUF_F_TX_VLAN) != 0;

	if (starts_chains(pkts[0], flags))
		return MX_TX_NAME(mx5_post_chains)(txq, pkts, n);
	if (checksums < 0)
		return 0;
	if (unlikely((checksums & MX_CHECKSUM_INNER) != 0))
		return post_tunnelled(txq, pkts, n, checksums, tagged, may_inline);
	return post_batch(txq, pkts, n, mx5_requests(checksums, 0, NULL), tagged, may_inline);
}

static __rte_always_inline uint32_t
post_run(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n)
{
	enum mx_access access = MX_ACCESS_FREE;

	if (unlikely(txq->wary))
		n = mx_tx_sort(txq, pkts, n, &access);
	return n > 0 ? post_alike(txq, pkts, n, access == MX_ACCESS_FREE) : 0;
}

static uint32_t
post_any(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n)
{
	return mx_txq_post(txq, pkts, n, post_run, mx5_post_one);
}

static __rte_always_inline void
ring(struct mx_txq *txq)
{
	mx5_ring_doorbell((struct mx5_txq *)txq, mx_txq_signal(txq));
}

static __rte_noinline uint16_t
finish_burst(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint32_t done)
{
	const uint32_t start = txq->head.blocks;

	n = done + mx_txq_post(txq, &pkts[done], n - done, post_run, mx5_post_one);
	if (likely(done > 0 || txq->head.blocks != start))
		ring(txq);
	else if (txq->cq_head != txq->cq_tail)
		mx_txq_watch(txq);
	return n;
}

static __rte_always_inline uint32_t
attempt_plain(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n)
{
	return post_all_pointers((struct mx5_txq *)txq, pkts, n, 0, RTE_ETHER_HDR_LEN, false);
}

static __rte_always_inline uint32_t
attempt_extras(struct mx_txq *base, struct rte_mbuf **pkts, uint32_t n)
{
	struct mx5_txq *txq = (struct mx5_txq *)base;
	const uint64_t flags = pkts[0]->ol_flags & base->honoured_flags;
	const int checksums = mx_tx_checksums(flags & ~RARE_FLAGS);
	const uint64_t requests = mx5_requests(checksums, 0, NULL);
	const bool tagged = (flags & RTE_MBUF_F_TX_VLAN) != 0;

	if (unlikely(pkts[0]->nb_segs != 1 || (flags & RARE_FLAGS) != 0 || checksums < 0))
		return starts_chains(pkts[0], flags) ? MX_TX_NAME(mx5_post_chains)(txq, pkts, n)
						     : 0;
	if (checksums != 0 && unlikely(mx_read_l2_lengths(base, pkts, n) != MX_L2_PLAIN))
		return 0;
	if (tagged || pkts[0]->data_len < txq->never_inlined || txq->batch == 0)
		return post_batch(txq, pkts, n, requests, tagged, true);
	return post_all_pointers(txq, pkts, n, requests, txq->never_inlined, true);
}

/* Only post_run() asks whether a packet may be read. */
static __rte_always_inline uint32_t
attempt_nothing(struct mx_txq *txq __rte_unused, struct rte_mbuf **pkts __rte_unused,
		uint32_t n __rte_unused)
{
	return 0;
}

/*
 * The device has read these cache lines, so the core must regain them before it writes. The
 * prefetch lets that overlap with reading the CQ.
 */
static __rte_always_inline void
prefetch_for_writing(const struct mx5_txq *txq, uint32_t packets)
{
	const struct mx_txq *base = &txq->base;
	const uint32_t blocks = mx_blocks_for(MX5_HEADER_SEGS + MX_TX_BATCH);
	const uint32_t slot = base->head.blocks & (base->blocks - 1);
	const struct mx_data_seg *const wqe = mx_txq_block(base, slot);

	if (packets < MX_TX_BATCH / 2 || slot + blocks > base->blocks)
		return;
	rte_prefetch0_write((const void *)txq->record);
	for (size_t i = 0; i < blocks; i++)
		rte_prefetch0_write(RTE_PTR_ADD(wqe, i * MLX5_SEND_WQE_BB));
}

static __rte_always_inline uint16_t
transmit(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n, mx_post_run_fn *attempt)
{
	prefetch_for_writing((struct mx5_txq *)txq, n);
	mx_txq_complete(txq, mx5_poll_cq(txq));
	return mx_txq_send(txq, pkts, n, attempt, finish_burst, ring);
}

/*
 * A constant count spares a burst its loops and most of its arithmetic. Each variant is a function
 * of its own, so that it saves only the registers that it needs.
 */
#define TRANSMIT(name, count, attempt)                                                  \
	static __rte_noinline uint16_t name(struct mx_txq *txq, struct rte_mbuf **pkts, \
					    uint16_t n __rte_unused)                    \
	{                                                                               \
		return transmit(txq, pkts, count, attempt);                             \
	}
TRANSMIT(plain_one, 1, attempt_plain)
TRANSMIT(plain_batch, MX_TX_BATCH, attempt_plain)
TRANSMIT(plain_any, n, attempt_plain)
TRANSMIT(extras_batch, MX_TX_BATCH, attempt_extras)
TRANSMIT(extras_any, n, attempt_extras)
TRANSMIT(wary_any, n, attempt_nothing)

static __rte_noinline uint16_t
take_rarer_path(struct mx_txq *txq, struct rte_mbuf **pkts, uint16_t n)
{
	if (!mx_txq_is_open(txq))
		return 0;
	if (txq->schedule.flag != 0)
		return MX_TX_NAME(mx5_send_timed)((struct mx5_txq *)txq, pkts, n, post_any);
	return txq->wary ? wary_any(txq, pkts, n) : extras_any(txq, pkts, n);
}

uint16_t
MX_TX_NAME(mx5_tx_burst)(void *queue, struct rte_mbuf **pkts, uint16_t n)
{
	struct mx_txq *txq = queue;
	const enum mx_tx_path path = mx_txq_path(txq);

	if (path == MX_TX_PLAIN) {
		if (n == MX_TX_BATCH)
			return plain_batch(txq, pkts, n);
		return n == 1 ? plain_one(txq, pkts, n) : plain_any(txq, pkts, n);
	}
	if (unlikely(path != MX_TX_EXTRAS))
		return take_rarer_path(txq, pkts, n);
	return n == MX_TX_BATCH ? extras_batch(txq, pkts, n) : extras_any(txq, pkts, n);
}
