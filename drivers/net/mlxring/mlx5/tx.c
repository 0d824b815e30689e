/* SPDX-License-Identifier: BSD-3-Clause */

/* The send loop, and enhanced multi-packet WQEs. Compiled once for each instruction set. */

#include "send.h"

#define INLINE_HEADER sizeof(struct mlx5_wqe_inl_data_seg)

/* Continues a WQE at the start of the ring, once it has reached the ring's end. */
static __rte_noinline uint32_t
gather_after_wrap(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint32_t taken,
		  bool offloads)
{
	const uint32_t room = (mx_txq_free_blocks(txq) - mx_txq_free_row(txq)) * MX_SEGS_PER_BLOCK;

	if (offloads && ((pkts[0]->ol_flags ^ pkts[taken]->ol_flags) & txq->honoured_flags) != 0)
		return 0;
	return mx_txq_gather(txq, &pkts[taken], RTE_MIN(n - taken, room), txq->segs, 1,
			     RTE_ETHER_HDR_LEN, offloads);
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
	taken = mx_txq_gather(base, pkts, RTE_MIN(n, room), wqe + MX5_HEADER_SEGS, 1,
			      RTE_ETHER_HDR_LEN, offloads);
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
	const uint64_t honoured = base->honoured_flags, flags = pkts[0]->ol_flags & honoured;
	struct mx_data_seg *const wqe = mx_txq_block(base, base->head.blocks);
	struct mx_data_seg *const ring_end = &base->segs[base->blocks * MX_SEGS_PER_BLOCK];
	struct mx_data_seg *seg = wqe + MX5_HEADER_SEGS;
	struct rte_mbuf **slots = mx_txq_slots(base), *copied[MX_TX_BATCH];
	uint32_t room = base->shape.max_segs - MX5_HEADER_SEGS, bytes = 0;
	const uint32_t limit = txq->inline_mpw;
	size_t i, n_copied = 0;

	n = RTE_MIN(n, txq->batch);
	for (i = 0; i < n; i++) {
		struct rte_mbuf *packet = pkts[i];
		const uint32_t size = packet->data_len + (tagged ? RTE_VLAN_HLEN : 0);
		const uint32_t segs = size <= limit ? mx_segs_for(INLINE_HEADER + size) : 1;
		struct mx_data_seg *next = seg + segs;

		if (unlikely(!mx_is_usual(packet, honoured, flags, MX_L2_HEADERS + 1)) ||
		    segs > room)
			break;
		if (size <= limit) {
			if (likely(next <= ring_end))
				inline_packet(seg, packet, size, tagged);
			else
				inline_across_wrap(base, seg - base->segs, packet, size, tagged);
			copied[n_copied++] = packet;
		} else {
			const uintptr_t addr = rte_pktmbuf_mtod(packet, uintptr_t);

			if (tagged || !mx_keys_have(&base->keys, packet, addr, size))
				break;
			*seg = mx_data_seg(addr, size, base->keys.current.lkey);
			slots[i - n_copied] = packet;
		}
		seg = likely(next < ring_end) ? next : base->segs + (next - ring_end);
		room -= segs;
		bytes += size;
	}
	if (unlikely(i == 0))
		return 0;
	mx_txq_took(base, i - n_copied, bytes);
	mx_txq_copied(base, copied, n_copied);
	mx5_write_header(txq, wqe, MX5_OPCODE_ENHANCED_MPW, base->shape.max_segs - room, checksums);
	base->head.blocks += mx_blocks_for(base->shape.max_segs - room);
	return i;
}

/* A SEND WQE of one block for each packet. It can inline the L2 header or insert a VLAN tag. */
static __rte_always_inline uint32_t
post_row(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint8_t checksums,
	 const bool inlines, const bool tagged)
{
	struct mx_txq *base = &txq->base;
	struct mx_data_seg *wqe = mx_txq_block(base, base->head.blocks);
	const uint32_t first = MX5_HEADER_SEGS + inlines, index = base->head.blocks & UINT16_MAX;
	struct mx5_wqe_header common;

	n = RTE_MIN(RTE_MIN(n, MX_TX_BATCH), mx_txq_free_row(base));
	n = mx_txq_gather(base, pkts, n, wqe + first, MX_SEGS_PER_BLOCK,
			  inlines ? MX5_L2_INLINE + 1 : RTE_ETHER_HDR_LEN, true);
	if (unlikely(n == 0))
		return 0;
	mx5_write_header(txq, &common, MLX5_OPCODE_SEND, first + 1, checksums);
	common.inline_size = inlines ? RTE_BE16(MX5_L2_INLINE) : 0;
	for (size_t i = 0; i < n; i++, wqe += MX_SEGS_PER_BLOCK) {
		struct mx5_wqe_header *header = (struct mx5_wqe_header *)wqe;
		const struct rte_mbuf *packet = pkts[i];

		rte_mov32((uint8_t *)header, (const uint8_t *)&common);
		header->index_opcode = rte_cpu_to_be_32((index + i) << 8 | MLX5_OPCODE_SEND);
		if (tagged)
			mx5_insert_vlan(header, packet);
		if (inlines) {
			const uint8_t *data = rte_pktmbuf_mtod(packet, const uint8_t *);

			wqe[first].byte_count = rte_cpu_to_be_32(packet->data_len - MX5_L2_INLINE);
			wqe[first].addr = rte_cpu_to_be_64((uintptr_t)data + MX5_L2_INLINE);
			memcpy(RTE_PTR_ADD(wqe, offsetof(struct mx5_wqe_header, inline_start)),
			       data, MX5_L2_INLINE);
		}
	}
	txq->last = (struct mx5_wqe_header *)(wqe - MX_SEGS_PER_BLOCK);
	base->head.blocks += n;
	base->stats.total.bytes += tagged ? n * RTE_VLAN_HLEN : 0;
	return n;
}

/* A WQE for each packet. post_row() writes the usual kinds in a third of the instructions. */
static __rte_noinline uint32_t
post_each(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint8_t checksums, bool tagged)
{
	const struct mx_wqe_shape *shape = &txq->base.shape;

	if (txq->inline_send == 0 && shape->min_inline == MX5_L2_INLINE && !tagged)
		return post_row(txq, pkts, n, checksums, true, false);
	if (txq->inline_send == 0 && shape->min_inline == 0 && (!tagged || shape->inserts_vlan))
		return post_row(txq, pkts, n, checksums, false, tagged);
	return mx5_post_sends(txq, pkts, n, checksums);
}

static __rte_always_inline uint32_t
post_with_extras(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint8_t checksums,
		 bool tagged)
{
	/* A lone packet takes less room in a WQE of its own. */
	if (txq->batch == 0 || (n == 1 && txq->inline_send > 0))
		return post_each(txq, pkts, n, checksums, tagged);
	if (txq->inline_mpw > 0 && mx5_has_spare_room(txq)) {
		const uint32_t posted = tagged ? post_inlined(txq, pkts, n, checksums, true)
					       : post_inlined(txq, pkts, n, checksums, false);

		if (posted > 0)
			return posted;
	}
	/* A multi-packet WQE can insert no tag. */
	return tagged ? post_each(txq, pkts, n, checksums, tagged)
		      : post_pointers(txq, pkts, n, checksums, true);
}

/* Packets that need header offsets can share them only in a multi-packet WQE. */
static __rte_noinline uint32_t
post_tunnelled(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint8_t checksums,
	       bool tagged)
{
	struct mx_tunnel_plan tunnel;

	n = mx_tunnel_run(&txq->base, pkts, n, &tunnel);
	if (n == 0 || (tunnel.way == MX_TUNNEL_OFFSETS && (txq->batch == 0 || tagged)))
		return 0;
	n = post_with_extras(txq, pkts, n, checksums, tagged);
	if (n > 0)
		mx5_write_offsets(txq->last, &tunnel);
	return n;
}

static __rte_always_inline uint32_t
post_batch(struct mx_txq *base, struct rte_mbuf **pkts, uint32_t n, const bool extras)
{
	struct mx5_txq *txq = (struct mx5_txq *)base;
	const uint64_t flags = extras ? pkts[0]->ol_flags & base->honoured_flags : 0;
	const int checksums = mx_tx_checksums(flags);
	const bool tagged = (flags & RTE_MBUF_F_TX_VLAN) != 0;

	if (!extras)
		return post_pointers(txq, pkts, n, 0, false);
	if (checksums < 0 || (flags & RTE_MBUF_F_TX_TCP_SEG) != 0)
		return 0;
	if (unlikely((checksums & MX_CHECKSUM_INNER) != 0))
		return post_tunnelled(txq, pkts, n, checksums, tagged);
	return post_with_extras(txq, pkts, n, checksums, tagged);
}

/*
 * The device has read these cache lines, so the core must regain them before it writes. The
 * prefetch lets that overlap with reading the CQ.
 */
static __rte_always_inline void
prefetch_for_writing(const struct mx5_txq *txq, uint32_t packets)
{
	const uint32_t blocks = mx_blocks_for(MX5_HEADER_SEGS + MX_TX_BATCH);
	const struct mx_data_seg *wqe = mx_txq_block(&txq->base, txq->base.head.blocks);

	if (packets < MX_TX_BATCH / 2 || mx_txq_free_row(&txq->base) < blocks)
		return;
	rte_prefetch0_write((const void *)txq->record);
	for (size_t i = 0; i < blocks; i++)
		rte_prefetch0_write(&wqe[i * MX_SEGS_PER_BLOCK]);
}

static __rte_always_inline uint16_t
transmit(struct mx_txq *txq, struct rte_mbuf **pkts, uint16_t n, const bool offloads)
{
	const uint32_t start = txq->head.blocks;

	prefetch_for_writing((struct mx5_txq *)txq, n);
	mx_txq_complete(txq, mx5_poll_cq(txq));
	n = mx_txq_post(txq, pkts, n, post_batch, mx5_post_one, offloads);
	if (likely(txq->head.blocks != start))
		mx5_ring_doorbell((struct mx5_txq *)txq, mx_txq_signal(txq));
	else if (txq->cq_head != txq->cq_tail)
		mx_txq_watch(txq);
	return n;
}

static __rte_noinline uint16_t
transmit_other(struct mx_txq *txq, struct rte_mbuf **pkts, uint16_t n)
{
	return !mx_txq_is_open(txq) ? 0 : transmit(txq, pkts, n, true);
}

uint16_t
MX_TX_NAME(mx5_tx_burst)(void *queue, struct rte_mbuf **pkts, uint16_t n)
{
	struct mx_txq *txq = queue;

	return mx_txq_path(txq) == MX_TX_PLAIN ? transmit(txq, pkts, n, false)
					       : transmit_other(txq, pkts, n);
}
