/* SPDX-License-Identifier: BSD-3-Clause */

/* The send loop. Compiled once for each instruction set. */

#include "send.h"

/* One block for each packet, up to the end of the ring. */
static __rte_always_inline uint32_t
post_batch(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n, const bool offloads)
{
	struct mx_data_seg *wqes = mx_txq_block(txq, txq->head.blocks);
	struct mlx4_wqe_ctrl_seg(*blocks)[MX_SEGS_PER_BLOCK] = (void *)wqes;
	const uint64_t flags = offloads ? pkts[0]->ol_flags & txq->honoured_flags : 0;
	const int checksums = mx_tx_checksums(flags);
	const rte_be32_t valid = mx4_first_word(txq, MLX4_OPCODE_SEND, checksums);

	if (checksums < 0 || (flags & RTE_MBUF_F_TX_TCP_SEG) != 0)
		return 0;
	if (unlikely((checksums & MX_CHECKSUM_INNER) != 0))
		n = mx_tunnel_run(txq, pkts, n, &(struct mx_tunnel_plan){0});
	n = RTE_MIN(RTE_MIN(n, MX_TX_BATCH), mx_txq_free_row(txq));
	n = mx_txq_gather(txq, pkts, n, wqes + 1, MX_SEGS_PER_BLOCK, MX4_MIN_FRAME, offloads);
	if (unlikely(n == 0))
		return 0;
	txq->head.blocks += n;
	for (size_t i = 0; i < n; i++)
		mx4_write_control(blocks[i], 2, checksums);
	if (mx_txq_signal(txq))
		blocks[n - 1]->srcrb_flags |= MX4_SIGNALLED;
	if (((struct mx4_txq *)txq)->copies_address)
		for (size_t i = 0; i < n; i++)
			mx4_copy_address(blocks[i], rte_pktmbuf_mtod(pkts[i], uint8_t *));
	rte_io_wmb(); /* Each WQE is complete before its first word makes it valid. */
	for (size_t i = 0; i < n; i++)
		blocks[i]->owner_opcode = valid;
	return n;
}

static __rte_always_inline uint16_t
transmit(struct mx_txq *txq, struct rte_mbuf **pkts, uint16_t n, const bool offloads)
{
	const uint32_t start = txq->head.blocks;

	mx4_complete(txq, mx4_poll_cq(txq));
	n = mx_txq_post(txq, pkts, n, post_batch, mx4_post_one, offloads);
	if (likely(txq->head.blocks != start))
		mx4_ring_doorbell(txq);
	return n;
}

static __rte_noinline uint16_t
transmit_other(struct mx_txq *txq, struct rte_mbuf **pkts, uint16_t n)
{
	return !mx_txq_is_open(txq) ? 0 : transmit(txq, pkts, n, true);
}

uint16_t
MX_TX_NAME(mx4_tx_burst)(void *queue, struct rte_mbuf **pkts, uint16_t n)
{
	struct mx_txq *txq = queue;

	return mx_txq_path(txq) == MX_TX_PLAIN ? transmit(txq, pkts, n, false)
					       : transmit_other(txq, pkts, n);
}
