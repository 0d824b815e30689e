/* SPDX-License-Identifier: BSD-3-Clause */

/* The send loop, and enhanced multi-packet WQEs. Compiled once for each instruction set. */

#include "send.h"

#define INLINE_HEADER sizeof(struct mlx5_wqe_inl_data_seg)

/* The packets of a WQE that the end of the ring has cut short. */
static __rte_noinline uint32_t
gather_after_wrap(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint32_t taken,
		  bool offloads)
{
	const uint32_t room = (mx_txq_free_blocks(txq) - mx_txq_free_row(txq)) * MX_SEGS_PER_BLOCK;

	if (offloads && ((pkts[0]->ol_flags ^ pkts[taken]->ol_flags) & txq->honoured_flags) != 0)
		return 0;
	return mx_txq_gather(txq, &pkts[taken], RTE_MIN(n - taken, room), txq->segs, 1, offloads);
}

/* One WQE that points to each packet. */
static __rte_always_inline uint32_t
post_pointers(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint8_t checksums,
	      const bool offloads)
{
	struct mx_txq *base = &txq->base;
	struct mx_data_seg *wqe = mx_txq_block(base, base->head.blocks);
	const uint32_t room = mx_txq_free_row(base) * MX_SEGS_PER_BLOCK - MX5_HEADER_SEGS;
	uint32_t taken;

	n = RTE_MIN(n, txq->batch);
	taken = mx_txq_gather(base, pkts, RTE_MIN(n, room), wqe + MX5_HEADER_SEGS, 1, offloads);
	if (unlikely(taken < n)) {
		if (taken == 0)
			return 0;
		if (taken == room)
			taken += gather_after_wrap(base, pkts, n, taken, offloads);
	}
	/* With one packet the two kinds of WQE differ only in the opcode. */
	mx5_write_header(txq, wqe, taken > 1 ? MX5_OPCODE_ENHANCED_MPW : MLX5_OPCODE_SEND,
			 MX5_HEADER_SEGS + taken, checksums);
	base->head.blocks += mx_blocks_for(MX5_HEADER_SEGS + taken);
	return taken;
}

static __rte_always_inline void
inline_packet(struct mx_data_seg *seg, const struct rte_mbuf *packet, uint32_t size, bool tagged)
{
	seg->byte_count = rte_cpu_to_be_32(size | MLX5_INLINE_SEG);
	mx5_copy_bytes(RTE_PTR_ADD(seg, INLINE_HEADER), packet, packet->data_len, tagged);
}

static __rte_noinline void
inline_across_wrap(struct mx_txq *txq, uint32_t slot, const struct rte_mbuf *packet, uint32_t size,
		   bool tagged)
{
	struct mx_data_seg aside[MX5_MAX_WQE_SEGS];

	inline_packet(aside, packet, size, tagged);
	for (uint32_t i = 0; i < mx_segs_for(INLINE_HEADER + size); i++)
		txq->segs[(slot + i) & (txq->blocks * MX_SEGS_PER_BLOCK - 1)] = aside[i];
}

/* One WQE with the short packets inside it. There must be room for the longest WQE. */
static __rte_always_inline uint32_t
post_inlined(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint8_t checksums,
	     const bool tagged)
{
	struct mx_txq *base = &txq->base;
	const uint64_t flags = pkts[0]->ol_flags & base->honoured_flags;
	const uint32_t ring_segs = base->blocks * MX_SEGS_PER_BLOCK,
		       start = base->head.blocks * MX_SEGS_PER_BLOCK;
	struct rte_mbuf **slots = mx_txq_slots(base);
	uint32_t used = MX5_HEADER_SEGS;
	uint64_t bytes = 0;
	size_t i;

	for (i = 0; i < RTE_MIN(n, txq->batch); i++) {
		struct rte_mbuf *packet = pkts[i];
		const uint32_t size = packet->data_len + (tagged ? RTE_VLAN_HLEN : 0);
		const uint32_t slot = (start + used) & (ring_segs - 1);
		const uintptr_t addr = rte_pktmbuf_mtod(packet, uintptr_t);
		uint32_t segs = 1;

		if (unlikely(!mx_txq_is_usual(base, packet, flags, true)))
			break;
		if (size <= txq->inline_mpw && likely(size > MX_L2_HEADERS)) {
			segs = mx_segs_for(INLINE_HEADER + size);
			if (used + segs > base->shape.max_segs)
				break;
			if (likely(slot + segs <= ring_segs))
				inline_packet(&base->segs[slot], packet, size, tagged);
			else
				inline_across_wrap(base, slot, packet, size, tagged);
		} else {
			if (tagged || used == base->shape.max_segs || !mx_txq_has_key(base, addr))
				break;
			base->segs[slot] = mx_data_seg(addr, size, base->keys.current.lkey);
		}
		used += segs;
		slots[i] = packet;
		bytes += size;
	}
	if (unlikely(i == 0))
		return 0;
	mx_txq_took(base, i, bytes);
	mx5_write_header(txq, mx_txq_block(base, base->head.blocks), MX5_OPCODE_ENHANCED_MPW, used,
			 checksums);
	base->head.blocks += mx_blocks_for(used);
	return i;
}

static __rte_always_inline uint32_t
post_batch(struct mx_txq *base, struct rte_mbuf **pkts, uint32_t n, const bool extras)
{
	struct mx5_txq *txq = (struct mx5_txq *)base;
	const uint64_t flags = extras ? pkts[0]->ol_flags & base->honoured_flags : 0;
	const int checksums = mx_tx_checksums(base, flags);
	const bool tagged = (flags & RTE_MBUF_F_TX_VLAN) != 0;

	if (!extras)
		return post_pointers(txq, pkts, n, 0, false);
	if (checksums < 0 || (flags & RTE_MBUF_F_TX_TCP_SEG) != 0)
		return 0;
	/* A lone packet takes less room in a WQE of its own. */
	if (txq->batch == 0 || (n == 1 && txq->inline_send > 0))
		return mx5_post_sends(txq, pkts, n, checksums);
	if (txq->inline_mpw > 0 && mx5_has_spare_room(txq)) {
		const uint32_t posted = tagged ? post_inlined(txq, pkts, n, checksums, true)
					       : post_inlined(txq, pkts, n, checksums, false);

		if (posted > 0)
			return posted;
	}
	/* A multi-packet WQE can insert no tag. */
	return tagged ? mx5_post_sends(txq, pkts, n, checksums)
		      : post_pointers(txq, pkts, n, checksums, true);
}

static __rte_always_inline uint16_t
transmit(struct mx_txq *txq, struct rte_mbuf **pkts, uint16_t n, const bool offloads)
{
	const uint32_t start = txq->head.blocks;

	mx_txq_complete(txq, mx5_poll_cq(txq));
	n = mx_txq_post(txq, pkts, n, post_batch, mx5_post_one, offloads);
	if (likely(txq->head.blocks != start))
		mx5_ring_doorbell((struct mx5_txq *)txq, mx_txq_signal(txq));
	return n;
}

static __rte_noinline uint16_t
transmit_other(struct mx_txq *txq, struct rte_mbuf **pkts, uint16_t n)
{
	return txq->path == MX_TX_CLOSED ? 0 : transmit(txq, pkts, n, true);
}

uint16_t
MX_TX_NAME(mx5_tx_burst)(void *queue, struct rte_mbuf **pkts, uint16_t n)
{
	struct mx_txq *txq = queue;

	return txq->path == MX_TX_PLAIN ? transmit(txq, pkts, n, false)
					: transmit_other(txq, pkts, n);
}
