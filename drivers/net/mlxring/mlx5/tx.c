/* SPDX-License-Identifier: BSD-3-Clause */

/* A batch shares one enhanced multi-packet WQE. Any other packet gets a SEND WQE of its own. */

#include "tx.h"
#include "tx_burst.h"

static __rte_always_inline void
reap(struct mx_txq *txq)
{
	uint32_t index;

	/* An error can complete a WQE that was not signalled, so look even if none is due. */
	for (index = txq->cq_tail;; index++) {
		const struct mx5_cqe *cqe = mx5_cqe_at(&txq->cq, index);
		uint8_t op_own = mx5_cqe_op_own(cqe);

		if (!mx5_cqe_is_ready(&txq->cq, index, op_own))
			break;
		rte_io_rmb(); /* The syndrome, and reuse of the buffers, come after op_own. */
		if (unlikely(MX5_CQE_OPCODE(op_own) != MLX5_CQE_REQ || index == txq->cq_head)) {
			mx_txq_fail(txq, cqe->syndrome);
			break;
		}
	}
	mx_txq_complete(txq, index);
}

static __rte_always_inline void
write_header(const struct mx5_txq *txq, void *wqe, uint8_t opcode, uint32_t segs)
{
	*(struct mx5_wqe_header *)wqe = (struct mx5_wqe_header){
		.index_opcode =
			rte_cpu_to_be_32((txq->base.head.blocks & UINT16_MAX) << 8 | opcode),
		.queue_size = rte_cpu_to_be_32(txq->number << 8 | segs),
		.flags = RTE_BE32(MX5_CQE_ON_FIRST_ERROR),
	};
}

/* One WQE, which ends before the ring does. */
static __rte_always_inline uint32_t
post_batch(struct mx_txq *base, struct rte_mbuf **pkts, uint32_t n)
{
	struct mx5_txq *txq = (struct mx5_txq *)base;
	struct mx_data_seg *wqe = mx_txq_block(base, base->head.blocks);
	uint32_t room = mx_txq_free_row(base) * MX_SEGS_PER_BLOCK - MX5_HEADER_SEGS;

	n = mx_txq_gather(base, pkts, RTE_MIN(RTE_MIN(n, txq->batch), room), wqe + MX5_HEADER_SEGS,
			  1);
	if (unlikely(n == 0))
		return 0;
	/* With one packet the two kinds of WQE differ only in the opcode. */
	write_header(txq, wqe, n > 1 ? MX5_OPCODE_ENHANCED_MPW : MLX5_OPCODE_SEND,
		     MX5_HEADER_SEGS + n);
	txq->last = (struct mx5_wqe_header *)wqe;
	base->head.blocks += mx_blocks_for(MX5_HEADER_SEGS + n);
	return n;
}

/* The WQE is built aside, because it may wrap. */
static __rte_noinline int
post_one(struct mx_txq *base, struct rte_mbuf *packet)
{
	struct mx5_txq *txq = (struct mx5_txq *)base;
	const uint32_t inline_size = RTE_MIN(packet->pkt_len, txq->inline_size);
	uint32_t segs = mx5_header_segs(inline_size);
	struct mx_data_seg wqe[MX5_MAX_WQE_SEGS];
	int pointers = mx_txq_describe(base, packet, inline_size, &wqe[segs], txq->wqe_segs - segs);

	/* An adapter that wants headers inlined fails the queue if it gets less than 18 bytes. */
	if (pointers < 0 || (inline_size > 0 && inline_size < MX5_L2_INLINE))
		return -EINVAL;
	segs += pointers;
	if (mx_blocks_for(segs) > mx_txq_free_blocks(base))
		return -ENOSPC;
	write_header(txq, wqe, MLX5_OPCODE_SEND, segs);
	((struct mx5_wqe_header *)wqe)->inline_size = rte_cpu_to_be_16(inline_size);
	mx_copy_header(RTE_PTR_ADD(wqe, offsetof(struct mx5_wqe_header, inline_start)), packet,
		       inline_size);
	txq->last = (struct mx5_wqe_header *)mx_txq_block(base, base->head.blocks);
	for (uint32_t i = 0; i < segs; i += MX_SEGS_PER_BLOCK)
		memcpy(mx_txq_block(base, base->head.blocks++), &wqe[i], MLX5_SEND_WQE_BB);
	mx_txq_keep(base, packet);
	return 0;
}

static __rte_always_inline void
ring_doorbell(struct mx5_txq *txq)
{
	uint64_t first_bytes;

	if (mx_txq_signal(&txq->base))
		txq->last->flags = RTE_BE32(MX5_CQE_ALWAYS);
	memcpy(&first_bytes, txq->last, sizeof(first_bytes));
	rte_io_wmb(); /* The NIC must see the WQEs before the counter that covers them. */
	*txq->record = rte_cpu_to_be_32(txq->base.head.blocks & UINT16_MAX);
	rte_wmb(); /* The counter comes before the doorbell, which may be write-combining. */
	*(volatile uint64_t *)mx_doorbells[txq->base.port_id] = first_bytes;
	rte_wmb(); /* Push the doorbell out of the write-combining buffer. */
}

uint16_t
mx5_tx_burst(void *queue, struct rte_mbuf **pkts, uint16_t n)
{
	struct mx_txq *txq = queue;
	const uint32_t start = txq->head.blocks;

	reap(txq);
	n = mx_txq_post(txq, pkts, n, post_batch, post_one);
	if (likely(txq->head.blocks != start))
		ring_doorbell(queue);
	return n;
}
