/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A batch shares one enhanced multi-packet WQE, or is a row of one-block SEND WQEs. Any other
 * packet gets a WQE of its own.
 */

#include "tx.h"
#include "tx_burst.h"

static __rte_always_inline uint32_t
poll_cq(struct mx_txq *txq)
{
	/* An error can complete a WQE that was not signalled, so look even if none is due. */
	for (uint32_t index = txq->cq_tail;; index++) {
		const struct mx5_cqe *cqe = mx5_cqe_at(&txq->cq, index);
		uint8_t op_own = mx5_cqe_op_own(cqe);

		if (!mx5_cqe_is_ready(&txq->cq, index, op_own))
			return index;
		rte_io_rmb(); /* The syndrome, and reuse of the buffers, come after op_own. */
		if (unlikely(MX5_CQE_OPCODE(op_own) != MLX5_CQE_REQ || index == txq->cq_head)) {
			mx_txq_fail(txq, cqe->syndrome);
			return index;
		}
	}
}

/* Starts the WQE at head, and makes it the newest. */
static __rte_always_inline struct mx5_wqe_header *
write_header(struct mx5_txq *txq, void *wqe, uint8_t opcode, uint32_t segs, uint8_t checksums)
{
	struct mx5_wqe_header *header = wqe;

	*header = (struct mx5_wqe_header){
		.index_opcode =
			rte_cpu_to_be_32((txq->base.head.blocks & UINT16_MAX) << 8 | opcode),
		.queue_size = rte_cpu_to_be_32(txq->number << 8 | segs),
		.flags = RTE_BE32(MX5_CQE_ON_FIRST_ERROR),
		.checksums = checksums,
	};
	txq->last = header;
	return header;
}

static __rte_always_inline void
insert_vlan(struct mx5_wqe_header *header, const struct rte_mbuf *packet)
{
	header->inline_size = RTE_BE16(MX5_INSERT_VLAN);
	header->inline_start = rte_cpu_to_be_16(packet->vlan_tci);
}

/* One WQE, which ends before the ring does. */
static __rte_always_inline uint32_t
post_multi_packet(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint8_t checksums,
		  const bool offloads)
{
	struct mx_txq *base = &txq->base;
	struct mx_data_seg *wqe = mx_txq_block(base, base->head.blocks);
	uint32_t room = mx_txq_free_row(base) * MX_SEGS_PER_BLOCK - MX5_HEADER_SEGS;

	n = mx_txq_gather(base, pkts, RTE_MIN(RTE_MIN(n, txq->batch), room), wqe + MX5_HEADER_SEGS,
			  1, offloads);
	if (unlikely(n == 0))
		return 0;
	/* With one packet the two kinds of WQE differ only in the opcode. */
	write_header(txq, wqe, n > 1 ? MX5_OPCODE_ENHANCED_MPW : MLX5_OPCODE_SEND,
		     MX5_HEADER_SEGS + n, checksums);
	base->head.blocks += mx_blocks_for(MX5_HEADER_SEGS + n);
	return n;
}

/* A block for each packet, which has room for either a VLAN tag or an inlined L2 header. */
static __rte_noinline uint32_t
post_row(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint8_t checksums, bool tagged)
{
	struct mx_txq *base = &txq->base;
	struct mx_data_seg *wqe = mx_txq_block(base, base->head.blocks);
	const bool inlines = base->shape.min_inline > 0;
	const uint32_t first = MX5_HEADER_SEGS + inlines;

	if (base->shape.min_inline > MX5_L2_INLINE ||
	    (tagged && (inlines || !base->shape.inserts_vlan)))
		return 0;
	n = RTE_MIN(RTE_MIN(n, MX_TX_BATCH), mx_txq_free_row(base));
	n = mx_txq_gather(base, pkts, n, wqe + first, MX_SEGS_PER_BLOCK, true);
	for (uint32_t i = 0; i < n; i++, wqe += MX_SEGS_PER_BLOCK) {
		struct mx5_wqe_header *header =
			write_header(txq, wqe, MLX5_OPCODE_SEND, first + 1, checksums);
		const uint8_t *data = rte_pktmbuf_mtod(pkts[i], uint8_t *);

		base->head.blocks++;
		if (tagged)
			insert_vlan(header, pkts[i]);
		if (!inlines)
			continue;
		header->inline_size = RTE_BE16(MX5_L2_INLINE);
		memcpy(RTE_PTR_ADD(wqe, offsetof(struct mx5_wqe_header, inline_start)), data,
		       MX5_L2_INLINE);
		wqe[first] = mx_data_seg((uintptr_t)data + MX5_L2_INLINE,
					 pkts[i]->data_len - MX5_L2_INLINE, wqe[first].lkey);
	}
	base->stats.total.bytes += tagged ? n * RTE_VLAN_HLEN : 0;
	return n;
}

static __rte_always_inline uint32_t
post_batch(struct mx_txq *base, struct rte_mbuf **pkts, uint32_t n, const bool offloads)
{
	struct mx5_txq *txq = (struct mx5_txq *)base;
	const uint64_t flags = offloads ? pkts[0]->ol_flags & base->honoured_flags : 0;
	const int checksums = mx_tx_checksums(base, flags);
	const bool tagged = (flags & RTE_MBUF_F_TX_VLAN) != 0;

	if (checksums < 0 || (flags & RTE_MBUF_F_TX_TCP_SEG) != 0)
		return 0;
	if (tagged || unlikely(txq->batch == 0))
		return post_row(txq, pkts, n, checksums, tagged);
	return post_multi_packet(txq, pkts, n, checksums, offloads);
}

/* The WQE is built aside, because it may wrap. */
static __rte_noinline int
post_one(struct mx_txq *base, struct rte_mbuf *packet)
{
	struct mx5_txq *txq = (struct mx5_txq *)base;
	struct mx_data_seg wqe[MX5_MAX_WQE_SEGS];
	struct mx5_wqe_header *header;
	struct mx_tx_plan plan;
	const int segs = mx_txq_describe(base, packet, &plan, wqe);

	if (segs < 0)
		return segs;
	header = write_header(txq, wqe, plan.mss != 0 ? MLX5_OPCODE_TSO : MLX5_OPCODE_SEND, segs,
			      plan.checksums);
	header->mss = rte_cpu_to_be_16(plan.mss);
	header->inline_size = rte_cpu_to_be_16(plan.inlined);
	if (plan.inlined > 0)
		mx_tx_inline(RTE_PTR_ADD(wqe, offsetof(struct mx5_wqe_header, inline_start)),
			     packet, &plan);
	else if (plan.tagged)
		insert_vlan(header, packet);
	txq->last = (struct mx5_wqe_header *)mx_txq_block(base, base->head.blocks);
	for (int i = 0; i < segs; i += MX_SEGS_PER_BLOCK)
		memcpy(mx_txq_block(base, base->head.blocks++), &wqe[i], MLX5_SEND_WQE_BB);
	mx_txq_keep(base, packet, &plan);
	return 0;
}

static __rte_always_inline void
ring_doorbell(struct mx5_txq *txq, bool signal)
{
	uint64_t first_bytes;

	if (signal)
		txq->last->flags = RTE_BE32(MX5_CQE_ALWAYS);
	memcpy(&first_bytes, txq->last, sizeof(first_bytes));
	rte_io_wmb(); /* The NIC must see the WQEs before the counter that covers them. */
	*txq->record = rte_cpu_to_be_32(txq->base.head.blocks & UINT16_MAX);
	rte_wmb(); /* The counter comes before the doorbell, which may be write-combining. */
	*(volatile uint64_t *)mx_doorbells[txq->base.port_id] = first_bytes;
	rte_wmb(); /* Push the doorbell out of the write-combining buffer. */
}

static __rte_always_inline uint16_t
transmit(struct mx_txq *txq, struct rte_mbuf **pkts, uint16_t n, const bool offloads)
{
	const uint32_t start = txq->head.blocks;

	mx_txq_complete(txq, poll_cq(txq));
	n = mx_txq_post(txq, pkts, n, post_batch, post_one, offloads);
	if (likely(txq->head.blocks != start))
		ring_doorbell((struct mx5_txq *)txq, mx_txq_signal(txq));
	return n;
}

static __rte_noinline uint16_t
transmit_other(struct mx_txq *txq, struct rte_mbuf **pkts, uint16_t n)
{
	return txq->path == MX_TX_CLOSED ? 0 : transmit(txq, pkts, n, true);
}

uint16_t
mx5_tx_burst(void *queue, struct rte_mbuf **pkts, uint16_t n)
{
	struct mx_txq *txq = queue;

	return txq->path == MX_TX_PLAIN ? transmit(txq, pkts, n, false)
					: transmit_other(txq, pkts, n);
}

uint32_t
mx5_tx_poll(struct mx_txq *txq)
{
	return poll_cq(txq);
}

void
mx5_tx_signal(struct mx_txq *base)
{
	struct mx5_txq *txq = (struct mx5_txq *)base;

	write_header(txq, mx_txq_block(base, base->head.blocks), MLX5_OPCODE_NOP, 1, 0);
	base->head.blocks++;
	mx_txq_expect(base);
	ring_doorbell(txq, true);
}
