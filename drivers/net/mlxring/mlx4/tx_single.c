/* SPDX-License-Identifier: BSD-3-Clause */

/* WQEs that are posted one at a time: for packets that fit no batch, and NOPs. */

#include "send.h"

/*
 * Copies a WQE into the blocks from start to the queue's head. The first block comes last, since
 * its first word lets the adapter run the WQE.
 */
static void
publish(struct mx_txq *txq, uint32_t start, const struct mx_data_seg *wqe)
{
	const size_t word = sizeof(rte_be32_t), block_size = MX_SEGS_PER_BLOCK * sizeof(*wqe);

	for (uint32_t i = txq->head.blocks - start; i-- > 0;) {
		const struct mx_data_seg *from = &wqe[i * MX_SEGS_PER_BLOCK];
		struct mx_data_seg *to = mx_txq_block(txq, start + i);

		memcpy(RTE_PTR_ADD(to, word), RTE_PTR_ADD(from, word), block_size - word);
		rte_io_wmb(); /* This block and later ones are whole before its first word is. */
		to->byte_count = from->byte_count;
	}
}

/* Puts a frame that is too short inside its WQE, with zeroes after it. Returns the WQE's size. */
static int
pad(struct mx_data_seg *wqe, const struct rte_mbuf *packet)
{
	const size_t header = sizeof(struct mlx4_wqe_inline_seg);
	const struct mx_tx_plan whole = {.copied = packet->pkt_len, .inlined = packet->pkt_len};

	memset(&wqe[1], 0, header + MX4_MIN_FRAME);
	wqe[1].byte_count = RTE_BE32(MLX4_INLINE_SEG | MX4_MIN_FRAME);
	mx_tx_inline(RTE_PTR_ADD(&wqe[1], header), packet, &whole);
	*mx4_unpadded_length(wqe) = packet->pkt_len;
	return 1 + mx_segs_for(header + MX4_MIN_FRAME);
}

/* The WQE is built on the stack, because its place may wrap around the end of the ring. */
int
mx4_post_one(struct mx_txq *txq, struct rte_mbuf *packet)
{
	struct mx_data_seg wqe[MX4_MAX_WQE_SEGS] = {0};
	struct mlx4_wqe_ctrl_seg *control = (struct mlx4_wqe_ctrl_seg *)wqe;
	struct mlx4_wqe_lso_seg *lso = (struct mlx4_wqe_lso_seg *)&wqe[1];
	const uint32_t start = txq->head.blocks;
	struct mx_tx_plan plan;
	int segs = mx_txq_describe(txq, packet, 0, &plan, wqe);

	if (segs < 0)
		return segs;
	if (packet->pkt_len < MX4_MIN_FRAME)
		segs = pad(wqe, packet);
	mx4_write_control(control, segs, plan.checksums);
	control->owner_opcode = mx4_first_word(
		txq, plan.mss != 0 ? MLX4_OPCODE_LSO | MX4_WQE_REREAD : MLX4_OPCODE_SEND,
		plan.checksums);
	if (plan.mss != 0) {
		lso->mss_hdr_size = rte_cpu_to_be_32((uint32_t)plan.mss << 16 | plan.inlined);
		mx_tx_inline(lso->header, packet, &plan);
	}
	if (txq->shape.copies_address) {
		uint8_t address[RTE_ETHER_ADDR_LEN];

		mx4_copy_address(control, rte_pktmbuf_read(packet, 0, sizeof(address), address));
	}
	mx_txq_note(txq, packet, &plan);
	mx_txq_hold(txq, packet);
	txq->head.blocks += mx_blocks_for(segs);
	if (mx_txq_signal(txq))
		control->srcrb_flags |= MX4_SIGNALLED;
	publish(txq, start, wqe);
	return 0;
}

/* ASSUMED: a raw QP completes a NOP, as the RDMA QPs of older kernels do. */
void
mx4_tx_signal(struct mx_txq *txq)
{
	struct mlx4_wqe_ctrl_seg block[MX_SEGS_PER_BLOCK] = {{
		.owner_opcode = mx4_first_word(txq, MLX4_OPCODE_NOP, 0),
		.bf_qpn = RTE_BE32(1),
		.srcrb_flags = MX4_SIGNALLED,
	}};

	txq->head.blocks++;
	mx_txq_expect(txq);
	publish(txq, txq->head.blocks - 1, (struct mx_data_seg *)block);
	mx4_ring_doorbell(txq);
}
