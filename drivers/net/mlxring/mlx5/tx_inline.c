/* SPDX-License-Identifier: BSD-3-Clause */

/* Multi-packet WQEs with the short packets inside them. Compiled once for each instruction set. */

#include "send.h"

#define INLINE_HEADER sizeof(struct mlx5_wqe_inl_data_seg)

/* A run of WQEs while they are filled. */
struct run {
	struct rte_mbuf **next; /* packet */
	struct rte_mbuf **list; /* of the packets that have been inlined */
	size_t listed;
	struct mx_tx_match match;
	struct mx_data_seg *seg; /* the next free one */
	struct mx_data_seg *aside; /* for mx5_begin_wqe() */
	size_t limit;
	uint64_t bytes;
};

static __rte_always_inline bool
add_copy(struct run *run, struct rte_mbuf *packet, size_t length, const struct mx_data_seg *end,
	 const bool tagged)
{
	const size_t size = length + (tagged ? RTE_VLAN_HLEN : 0);
	struct mx_data_seg *const seg = run->seg;
	struct mx_data_seg *const next =
		RTE_PTR_ADD(seg, RTE_ALIGN_CEIL(INLINE_HEADER + size, sizeof(*seg)));

	if (unlikely(next > end))
		return false;
	mx5_copy_bytes((uint8_t *)seg + INLINE_HEADER, packet, length, tagged);
	run->bytes += size;
	seg->byte_count = rte_cpu_to_be_32(size | MLX5_INLINE_SEG);
	run->seg = next;
	run->list[run->listed++] = packet;
	return true;
}

static __rte_always_inline bool
add_pointer(struct mx_txq *txq, struct run *run, struct rte_mbuf *packet, size_t length,
	    const struct mx_data_seg *end)
{
	const uintptr_t addr = rte_pktmbuf_mtod(packet, uintptr_t);

	if (unlikely(run->seg == end || length > MX_MAX_FRAME ||
		     !mx_keys_have(&txq->keys, packet, addr, length)))
		return false;
	*run->seg++ = mx_data_seg(addr, length, txq->keys.current.lkey);
	run->bytes += length;
	mx_txq_hold(txq, packet);
	return true;
}

/* Adds the next packet. Returns false if it would go beyond end, or must take another path. */
static __rte_always_inline bool
add(struct mx_txq *txq, struct run *run, const struct mx_data_seg *end, const bool tagged)
{
	struct rte_mbuf *const packet = *run->next;
	const size_t length = packet->data_len;
	const bool fits = length + (tagged ? RTE_VLAN_HLEN : 0) <= run->limit;

	if (unlikely(packet->nb_segs != 1 || !mx_tx_matches(packet, run->match)))
		return false;
	/* The copy works in pieces of 32 bytes, so this one test serves it too. */
	if (unlikely(length < 32))
		return length > MX_L2_HEADERS && fits && add_copy(run, packet, length, end, tagged);
	if (likely(fits))
		return add_copy(run, packet, length, end, tagged);
	/* A multi-packet WQE can insert no tag. */
	return !tagged && add_pointer(txq, run, packet, length, end);
}

/* Posts one WQE, of packets before last. Returns its blocks, or 0 if it took no packet. */
static __rte_always_inline uint32_t
post_wqe(struct mx5_txq *txq, struct run *run, struct rte_mbuf *const *last, uint64_t requests,
	 const bool tagged)
{
	struct mx_data_seg *const wqe = mx5_begin_padded_wqe(txq, run->aside);
	const struct mx_data_seg *const end = wqe + txq->base.shape.max_segs;
	uint32_t segs;

	run->seg = wqe + MX5_HEADER_SEGS;
	while (add(&txq->base, run, end, tagged) && ++run->next < last)
		continue;
	segs = run->seg - wqe;
	if (unlikely(segs == MX5_HEADER_SEGS))
		return 0;
	mx5_write_header(wqe, mx5_control(txq, MX5_OPCODE_ENHANCED_MPW, segs), requests, 0);
	mx5_end_wqe(txq, wqe, segs, run->aside);
	return mx_blocks_for(segs);
}

/* The inlined packets of several WQEs go back to their pool together. */
static __rte_always_inline uint32_t
post_wqes(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint64_t requests,
	  const bool flagged, const bool tagged)
{
	struct mx_txq *base = &txq->base;
	struct mx_data_seg aside[MX5_MAX_WQE_SEGS];
	struct rte_mbuf *list[3 * MX_TX_BATCH];
	struct run run = {.next = pkts,
			  .list = list,
			  .aside = aside,
			  .match = mx_tx_match(base, pkts[0], flagged),
			  .limit = txq->inline_mpw};
	/* A WQE that starts before this packet cannot overflow the list. */
	struct rte_mbuf *const *const stop = pkts + RTE_MIN(n, RTE_DIM(list) - MX_TX_BATCH);

	for (int32_t spare = mx5_spare_blocks(txq); spare >= 0 && run.next < stop;) {
		const uint32_t blocks = post_wqe(
			txq, &run, RTE_MIN(pkts + n, run.next + txq->batch), requests, tagged);

		if (unlikely(blocks == 0))
			break;
		spare -= blocks;
	}
	mx_txq_count(base, run.next - pkts, run.bytes);
	mx_txq_copied(base, list, run.listed);
	return run.next - pkts;
}

uint32_t
MX_TX_NAME(mx5_post_inlined)(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n,
			     uint64_t requests)
{
	const uint64_t honoured = txq->base.honoured_flags;

	if (honoured == 0)
		return post_wqes(txq, pkts, n, 0, false, false);
	if ((pkts[0]->ol_flags & honoured & RTE_MBUF_F_TX_VLAN) != 0)
		return post_wqes(txq, pkts, n, requests, true, true);
	return post_wqes(txq, pkts, n, requests, true, false);
}
