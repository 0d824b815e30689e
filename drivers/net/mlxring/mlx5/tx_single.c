/* SPDX-License-Identifier: BSD-3-Clause */

/* WQEs that carry one packet, or none. */

#include "send.h"

/* Leaves a WQE that would wrap, or a packet shorter than its header, to the general path. */
uint32_t
mx5_post_sends(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint8_t checksums)
{
	struct mx_txq *base = &txq->base;
	const uint64_t flags = pkts[0]->ol_flags & base->honoured_flags;
	const bool tagged = (flags & RTE_MBUF_F_TX_VLAN) != 0;
	const uint32_t tag_size = tagged ? RTE_VLAN_HLEN : 0;
	const uint32_t least = RTE_MAX(base->shape.min_inline,
				       tagged && !base->shape.inserts_vlan ? MX5_L2_INLINE : 0u);
	struct mx_data_seg *wqe = mx_txq_block(base, base->head.blocks);
	struct rte_mbuf **slots = mx_txq_slots(base);
	struct rte_mbuf *whole_ones[MX_TX_BATCH];
	uint32_t room = mx_txq_free_row(base), kept = 0, i;
	uint64_t bytes = 0;

	for (i = 0; i < RTE_MIN(n, MX_TX_BATCH); i++) {
		struct rte_mbuf *packet = pkts[i];
		const uintptr_t addr = rte_pktmbuf_mtod(packet, uintptr_t);
		const uint32_t length = packet->data_len;
		const bool whole = length <= txq->inline_send && mx5_has_spare_room(txq);
		const uint32_t inlined = whole ? length + tag_size : least;
		const uint32_t copied = inlined > 0 ? inlined - tag_size : 0;
		const uint32_t segs = mx5_header_segs(inlined) + !whole,
			       blocks = mx_blocks_for(segs);
		struct mx5_wqe_header *header;

		if (unlikely(!mx_is_usual(packet, base->honoured_flags, flags, MX_L2_HEADERS + 1) ||
			     length <= least || blocks > room ||
			     !(whole || mx_keys_have(&base->keys, packet, addr, length))))
			break;
		header = mx5_write_header(txq, wqe, MLX5_OPCODE_SEND, segs, checksums);
		if (inlined > 0) {
			header->inline_size = rte_cpu_to_be_16(inlined);
			mx5_copy_bytes(
				RTE_PTR_ADD(wqe, offsetof(struct mx5_wqe_header, inline_start)),
				packet, copied, tagged);
		} else if (tagged) {
			mx5_insert_vlan(header, packet);
		}
		if (whole) {
			whole_ones[i - kept] = packet;
		} else {
			wqe[segs - 1] = mx_data_seg(addr + copied, length - copied,
						    base->keys.current.lkey);
			slots[kept++] = packet;
		}
		bytes += length + tag_size;
		base->head.blocks += blocks;
		room -= blocks;
		wqe += blocks * MX_SEGS_PER_BLOCK;
	}
	mx_txq_took(base, kept, bytes);
	mx_txq_copied(base, whole_ones, i - kept);
	return i;
}

/* A WQE that may wrap is built aside. */
int
mx5_post_one(struct mx_txq *base, struct rte_mbuf *packet)
{
	struct mx5_txq *txq = (struct mx5_txq *)base;
	struct mx_data_seg aside[MX5_MAX_WQE_SEGS];
	struct mx_data_seg *const place = mx_txq_block(base, base->head.blocks);
	struct mx_data_seg *const wqe =
		mx_txq_free_row(base) >= mx_blocks_for(MX5_MAX_WQE_SEGS) ? place : aside;
	struct mx5_wqe_header *header;
	struct mx_tx_plan plan;
	/*
	 * A packet that a batch would not inline is not inlined here either. Otherwise its memory
	 * would never be registered, and such packets would never join a batch.
	 */
	const uint32_t limit = txq->batch > 0 ? txq->inline_mpw : txq->inline_send;
	const int segs = mx_txq_describe(
		base, packet, limit > 0 && mx5_has_spare_room(txq) ? limit : 0, &plan, wqe);

	if (segs < 0)
		return segs;
	header = mx5_write_header(txq, wqe, plan.mss != 0 ? MLX5_OPCODE_TSO : MLX5_OPCODE_SEND,
				  segs, plan.checksums);
	if (unlikely((plan.checksums & MX_CHECKSUM_INNER) != 0))
		mx5_write_offsets(header, &plan.tunnel);
	if (plan.inlined > 0) {
		header->mss = rte_cpu_to_be_16(plan.mss);
		header->inline_size = rte_cpu_to_be_16(plan.inlined);
		mx_tx_inline(RTE_PTR_ADD(wqe, offsetof(struct mx5_wqe_header, inline_start)),
			     packet, &plan);
	} else if (plan.tagged) {
		mx5_insert_vlan(header, packet);
	}
	txq->last = (struct mx5_wqe_header *)place;
	if (unlikely(wqe == aside))
		for (uint32_t i = 0; i < mx_blocks_for(segs); i++)
			memcpy(mx_txq_block(base, base->head.blocks + i),
			       &aside[i * MX_SEGS_PER_BLOCK], MLX5_SEND_WQE_BB);
	base->head.blocks += mx_blocks_for(segs);
	mx_txq_keep(base, packet, &plan);
	return 0;
}

void
mx5_tx_signal(struct mx_txq *base)
{
	struct mx5_txq *txq = (struct mx5_txq *)base;

	mx5_write_header(txq, mx_txq_block(base, base->head.blocks), MLX5_OPCODE_NOP, 1, 0);
	base->head.blocks++;
	mx_txq_expect(base);
	mx5_ring_doorbell(txq, true);
}
