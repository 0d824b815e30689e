/* SPDX-License-Identifier: BSD-3-Clause */

/* The send loop. Compiled once for each instruction set. */

#include "send.h"

/* One block for each packet, up to the end of the ring. An attempt takes all of those or none. */
static __rte_always_inline uint32_t
post_row(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint8_t checksums,
	 const bool attempt)
{
	const struct mx_batch_kind kind = {
		.stride = MX_SEGS_PER_BLOCK, .shortest = MX4_MIN_FRAME, .flagged = !attempt};
	struct mx_data_seg *wqes = mx_txq_block(txq, txq->head.blocks);
	struct mlx4_wqe_ctrl_seg(*blocks)[MX_SEGS_PER_BLOCK] = (void *)wqes;
	const rte_be32_t valid = mx4_first_word(txq, MLX4_OPCODE_SEND, checksums);

	/* The caller has seen to one free block. */
	if (n > 1)
		n = RTE_MIN(RTE_MIN(n, MX_TX_BATCH), mx_txq_free_row(txq));
	if (!attempt)
		n = mx_txq_gather(txq, pkts, n, wqes + 1, kind);
	if (unlikely(n == 0 || (attempt && !mx_txq_gather_all(txq, pkts, n, wqes + 1, kind))))
		return 0;
	txq->head.blocks += n;
#pragma GCC unroll 8
	for (size_t i = 0; i < n; i++)
		mx4_write_control(blocks[i], 2, checksums);
	if (mx_txq_signal(txq))
		blocks[n - 1]->srcrb_flags |= MX4_SIGNALLED;
	if (txq->shape.copies_address)
		for (size_t i = 0; i < n; i++)
			mx4_copy_address(blocks[i], rte_pktmbuf_mtod(pkts[i], uint8_t *));
	rte_io_wmb(); /* Each WQE is complete before its first word makes it valid. */
#pragma GCC unroll 8
	for (size_t i = 0; i < n; i++)
		blocks[i]->owner_opcode = valid;
	return n;
}

static __rte_always_inline uint32_t
post_run(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n)
{
	const uint64_t flags = pkts[0]->ol_flags & txq->honoured_flags;
	const int checksums = mx_tx_checksums(flags);

	if (checksums < 0 || pkts[0]->nb_segs != 1 || (flags & RTE_MBUF_F_TX_TCP_SEG) != 0)
		return 0;
	if (unlikely(txq->wary) && txq->shape.copies_address)
		n = mx_tx_sort(txq, pkts, n, &(enum mx_access){0});
	if (unlikely((checksums & MX_CHECKSUM_INNER) != 0) && n > 0)
		n = mx_tunnel_run(txq, pkts, n, &(struct mx_tunnel_plan){0});
	return post_row(txq, pkts, n, checksums, false);
}

static __rte_noinline uint16_t
finish_burst(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint32_t done)
{
	const uint32_t start = txq->head.blocks;

	n = done + mx_txq_post(txq, &pkts[done], n - done, post_run, mx4_post_one);
	if (likely(done > 0 || txq->head.blocks != start))
		mx4_ring_doorbell(txq);
	return n;
}

static __rte_always_inline uint32_t
attempt_plain(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n)
{
	return post_row(txq, pkts, n, 0, true);
}

static __rte_always_inline uint16_t
transmit(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n)
{
	mx4_complete(txq, mx4_poll_cq(txq));
	return mx_txq_send(txq, pkts, n, attempt_plain, finish_burst, mx4_ring_doorbell);
}

static __rte_noinline uint16_t
plain_one(struct mx_txq *txq, struct rte_mbuf **pkts)
{
	return transmit(txq, pkts, 1);
}

static __rte_noinline uint16_t
plain_any(struct mx_txq *txq, struct rte_mbuf **pkts, uint16_t n)
{
	return transmit(txq, pkts, n);
}

static __rte_noinline uint16_t
other(struct mx_txq *txq, struct rte_mbuf **pkts, uint16_t n)
{
	if (!mx_txq_is_open(txq))
		return 0;
	mx4_complete(txq, mx4_poll_cq(txq));
	mx_keys_refresh(&txq->keys);
	return finish_burst(txq, pkts, n, 0);
}

uint16_t
MX_TX_NAME(mx4_tx_burst)(void *queue, struct rte_mbuf **pkts, uint16_t n)
{
	struct mx_txq *txq = queue;

	if (mx_txq_path(txq) != MX_TX_PLAIN)
		return other(txq, pkts, n);
	return n == 1 ? plain_one(txq, pkts) : plain_any(txq, pkts, n);
}
