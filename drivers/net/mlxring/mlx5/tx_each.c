/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Runs of packets that each need a WQE of their own. A WQE that would wrap is left to the general
 * path. Compiled once for each instruction set.
 */

#include "send.h"

/* A SEND WQE of one block for each packet. It can inline the L2 header or insert a VLAN tag. */
static __rte_always_inline uint32_t
post_row(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint64_t requests,
	 const uint16_t inlined, const bool tagged)
{
	const uint16_t shortest = inlined > 0 ? inlined + 1 : RTE_ETHER_HDR_LEN;
	const struct mx_batch_kind kind = {.stride = MX_SEGS_PER_BLOCK,
					   .shortest = shortest,
					   .skip = inlined,
					   .flagged = true};
	struct mx_txq *base = &txq->base;
	struct mx_data_seg *wqe = mx_txq_block(base, base->head.blocks);
	const uint32_t first = mx5_header_segs(inlined);
	const uint32_t index = base->head.blocks & UINT16_MAX;
	struct mx_data_seg common[MX5_HEADER_SEGS];

	n = RTE_MIN(RTE_MIN(n, MX_TX_BATCH), mx_txq_free_row(base));
	n = mx_txq_gather(base, pkts, n, wqe + first, kind);
	if (unlikely(n == 0))
		return 0;
	mx5_write_header(common, mx5_control(txq, MLX5_OPCODE_SEND, first + 1), requests,
			 mx5_inlines(inlined, pkts[0], tagged));
	mx5_advance(txq, wqe + (n - 1) * MX_SEGS_PER_BLOCK, n * MX_SEGS_PER_BLOCK);
	base->stats.total.bytes += tagged ? n * RTE_VLAN_HLEN : 0;
#pragma GCC unroll 8
	for (size_t i = 0; i < n; i++, wqe += MX_SEGS_PER_BLOCK) {
		struct mx5_wqe_header *header = (struct mx5_wqe_header *)wqe;
		const struct rte_mbuf *packet = pkts[i];

		rte_mov32((uint8_t *)header, (const uint8_t *)common);
		header->index_opcode = rte_cpu_to_be_32((index << 8 | MLX5_OPCODE_SEND) + (i << 8));
		if (tagged)
			header->inline_start = rte_cpu_to_be_16(packet->vlan_tci);
		memcpy(mx5_inline_start(wqe), rte_pktmbuf_mtod(packet, const void *), inlined);
	}
	return n;
}

/* How many of a packet's bytes its WQE must inline, without TSO. mx_tx_plan() has the same rule. */
static __rte_always_inline uint32_t
least_copied(const struct mx_wqe_shape *shape, bool tagged)
{
	return RTE_MAX(shape->min_inline, tagged && !shape->inserts_vlan ? RTE_ETHER_HDR_LEN : 0u);
}

/* A tag goes among the copied bytes if there are any. */
static __rte_always_inline uint32_t
inlined_for(uint32_t copied, bool tagged)
{
	return copied > 0 && tagged ? copied + RTE_VLAN_HLEN : copied;
}

/* Writes a WQE's header, and the packet's first bytes. They must lie in its first segment. */
static __rte_always_inline void
write_front(void *wqe, uint64_t control, uint64_t requests, const struct rte_mbuf *packet,
	    uint32_t copied, bool tagged)
{
	mx5_write_header(wqe, control, requests,
			 mx5_inlines(inlined_for(copied, tagged), packet, tagged));
	if (copied > 0)
		mx5_copy_bytes(mx5_inline_start(wqe), packet, copied, tagged);
}

/* SEND WQEs that inline whole packets of up to limit bytes, or any number of their first bytes. */
static __rte_noinline uint32_t
post_sends(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint64_t requests, bool tagged,
	   uint32_t limit)
{
	struct mx_txq *base = &txq->base;
	const struct mx_tx_match match = mx_tx_match(base, pkts[0], true);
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
		const bool whole = length <= limit && mx5_spare_blocks(txq) >= 0;
		const uint32_t inlined = whole ? length + tag_size : least;
		const uint32_t copied = inlined > 0 ? inlined - tag_size : 0;
		const uint32_t segs = mx5_header_segs(inlined) + !whole,
			       blocks = mx_blocks_for(segs);

		if (unlikely(!mx_is_usual(packet, match, MX_L2_HEADERS + 1) || length <= least ||
			     blocks > room ||
			     !(whole || mx_keys_have(&base->keys, packet, addr, length))))
			break;
		write_front(wqe, mx5_control(txq, MLX5_OPCODE_SEND, segs), requests, packet, copied,
			    tagged);
		if (whole) {
			whole_ones[i - kept] = packet;
		} else {
			wqe[segs - 1] = mx_data_seg(addr + copied, length - copied,
						    base->keys.current.lkey);
			slots[kept++] = packet;
		}
		bytes += length + tag_size;
		mx5_advance(txq, wqe, segs);
		room -= blocks;
		wqe += blocks * MX_SEGS_PER_BLOCK;
	}
	mx_txq_hold_row(base, kept);
	mx_txq_count(base, i, bytes);
	mx_txq_copied(base, whole_ones, i - kept);
	return i;
}

uint32_t
MX_TX_NAME(mx5_post_each)(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n,
			  uint64_t requests, uint32_t limit)
{
	const struct mx_wqe_shape *shape = &txq->base.shape;
	const bool tagged =
		(pkts[0]->ol_flags & txq->base.honoured_flags & RTE_MBUF_F_TX_VLAN) != 0;

	if (limit == 0 && shape->min_inline == MX5_L2_INLINE && !tagged)
		return post_row(txq, pkts, n, requests, MX5_L2_INLINE, false);
	if (limit == 0 && shape->min_inline == 0 && !tagged)
		return post_row(txq, pkts, n, requests, 0, false);
	if (limit == 0 && shape->min_inline == 0 && shape->inserts_vlan)
		return post_row(txq, pkts, n, requests, 0, true);
	return post_sends(txq, pkts, n, requests, tagged, limit);
}

/*
 * Completes the usual outcome of mx_tx_plan() for a large send, or for a chain that is longer than
 * floor. Returns false if the packet needs any other, or its inlined bytes do not all lie in its
 * first segment.
 */
static __rte_always_inline bool
plan_chain(const struct mx_txq *txq, const struct rte_mbuf *packet, struct mx_tx_plan *plan,
	   uint32_t floor, const bool tso)
{
	if (tso) {
		const uint32_t header = packet->l2_len + packet->l3_len + packet->l4_len;

		if (header >= packet->pkt_len || !mx_tx_suits_tso(txq, packet, header))
			return false;
		plan->copied = header;
		plan->mss = packet->tso_segsz;
	} else if (packet->nb_segs == 1 || packet->pkt_len <= floor ||
		   packet->pkt_len > MX_MAX_FRAME) {
		return false;
	}
	return plan->copied <= packet->data_len &&
	       ((!tso && plan->checksums == 0) || mx_tx_l2_is_plain(txq, packet, plan->tagged));
}

/* common has the part of the plan that all of the packets share. */
static __rte_always_inline uint32_t
post_chains(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, const struct mx_tx_plan common,
	    const bool tso)
{
	struct mx_txq *base = &txq->base;
	const struct mx_tx_match match = mx_tx_match(base, pkts[0], true);
	const uint32_t floor =
		RTE_MAX(mx5_inline_limit(txq), RTE_MAX(common.copied, MX_L2_HEADERS));
	struct mx_data_seg *wqe = mx_txq_block(base, base->head.blocks);
	const struct mx_data_seg *const row_end = wqe + mx_txq_free_row(base) * MX_SEGS_PER_BLOCK;
	struct rte_mbuf **const slots = mx_txq_slots(base);
	size_t i;

	n = RTE_MIN(n, MX_TX_BATCH);
	for (i = 0; i < n; i++) {
		struct rte_mbuf *packet = pkts[i];
		struct mx_tx_plan plan = common;
		const struct mx_data_seg *end;
		size_t segs;

		if (unlikely(!mx_tx_matches(packet, match) ||
			     !plan_chain(base, packet, &plan, floor, tso)))
			break;
		slots[i] = packet;
		segs = mx5_header_segs(inlined_for(plan.copied, plan.tagged));
		end = mx_gather_chain(base, packet, plan.copied, wqe + segs, row_end, false);
		if (unlikely(end == NULL))
			break;
		segs = end - wqe;
		if (unlikely(segs > base->shape.max_segs))
			break;
		mx_txq_note(base, packet, &plan);
		write_front(wqe, mx5_control(txq, tso ? MLX5_OPCODE_TSO : MLX5_OPCODE_SEND, segs),
			    mx5_requests(plan.checksums, plan.mss, NULL), packet, plan.copied,
			    plan.tagged);
		mx5_advance(txq, wqe, segs);
		wqe += RTE_ALIGN_CEIL(segs, MX_SEGS_PER_BLOCK);
	}
	mx_txq_hold_row(base, i);
	return i;
}

uint32_t
MX_TX_NAME(mx5_post_chains)(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n)
{
	const uint64_t flags = pkts[0]->ol_flags & txq->base.honoured_flags;
	const int checksums = mx_tx_checksums(flags);
	const bool tagged = (flags & RTE_MBUF_F_TX_VLAN) != 0;
	const struct mx_tx_plan bare = {.checksums = checksums};
	const struct mx_tx_plan any = {.copied = least_copied(&txq->base.shape, tagged),
				       .checksums = checksums,
				       .tagged = tagged};

	if (checksums < 0 || (flags & MX_TUNNEL_FLAGS) != 0)
		return 0;
	/* With the bare plan, the compiler leaves out the steps for tags and minimal inlining. */
	if ((flags & RTE_MBUF_F_TX_TCP_SEG) != 0)
		return tagged ? post_chains(txq, pkts, n, any, true)
			      : post_chains(txq, pkts, n, bare, true);
	return tagged || any.copied > 0 ? post_chains(txq, pkts, n, any, false)
					: post_chains(txq, pkts, n, bare, false);
}
