/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Every packet has a WQE of its own. There is no producer index: the device runs a WQE, or
 * prefetches a block, as soon as its first word is valid, so that word is always written last.
 */

#include <rte_io.h>

#include "burst.h"
#include "tx_burst.h"

/* On a raw QP, "solicit" means that the frame gets no InfiniBand CRC. */
#define PLAIN RTE_BE32(MLX4_WQE_CTRL_SOLICIT)
#define SIGNALLED RTE_BE32(MLX4_WQE_CTRL_SOLICIT | MLX4_WQE_CTRL_CQ_UPDATE)

static __rte_always_inline void
reap(struct mx_txq *txq)
{
	const uint32_t stamped = txq->tail.blocks;
	uint32_t index;
	uint8_t status;

	for (index = txq->cq_tail; mx4_cqe_poll(&txq->cq, index, &status); index++) {
		if (unlikely(mx4_cqe_is_error(status) || index == txq->cq_head)) {
			mx_txq_fail(txq, mx4_cqe_syndrome(mx4_cqe_at(&txq->cq, index)));
			break;
		}
	}
	mx_txq_complete(txq, index);
	mx4_stamp(txq, stamped, txq->tail.blocks);
}

static __rte_always_inline void
write_control(struct mlx4_wqe_ctrl_seg *control, uint32_t segs)
{
	control->bf_qpn = rte_cpu_to_be_32(segs);
	control->srcrb_flags = PLAIN;
	control->imm = 0;
}

static __rte_always_inline void
copy_address(struct mlx4_wqe_ctrl_seg *control, const uint8_t *address)
{
	memcpy(&control->srcrb_flags16[0], address, sizeof(control->srcrb_flags16[0]));
	memcpy(&control->imm, address + sizeof(control->srcrb_flags16[0]), sizeof(control->imm));
}

static __rte_always_inline rte_be32_t
first_word(const struct mx_txq *txq, uint32_t index)
{
	return (index & txq->blocks) != 0 ? RTE_BE32(MLX4_OPCODE_SEND | MX4_WQE_OWNER)
					  : RTE_BE32(MLX4_OPCODE_SEND);
}

/* One block for each packet, up to the end of the ring. */
static __rte_always_inline uint32_t
post_batch(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n)
{
	struct mx_data_seg *wqes = mx_txq_block(txq, txq->head.blocks);
	struct mlx4_wqe_ctrl_seg(*blocks)[MX_SEGS_PER_BLOCK] = (void *)wqes;
	const rte_be32_t valid = first_word(txq, txq->head.blocks);

	n = RTE_MIN(RTE_MIN(n, MX_TX_BATCH), mx_txq_free_row(txq));
	n = mx_txq_gather(txq, pkts, n, wqes + 1, MX_SEGS_PER_BLOCK);
	if (unlikely(n == 0))
		return 0;
	txq->head.blocks += n;
	for (size_t i = 0; i < n; i++)
		write_control(blocks[i], 2);
	if (mx_txq_signal(txq))
		blocks[n - 1]->srcrb_flags = SIGNALLED;
	if (((struct mx4_txq *)txq)->copies_address)
		for (size_t i = 0; i < n; i++)
			copy_address(blocks[i], rte_pktmbuf_mtod(pkts[i], uint8_t *));
	rte_io_wmb(); /* Each WQE is complete before its first word makes it valid. */
	for (size_t i = 0; i < n; i++)
		blocks[i]->owner_opcode = valid;
	return n;
}

/* The WQE is built aside, because it may wrap. */
static __rte_noinline int
post_one(struct mx_txq *txq, struct rte_mbuf *packet)
{
	const size_t word = sizeof(rte_be32_t),
		     block_size = MX_SEGS_PER_BLOCK * sizeof(struct mx_data_seg);
	struct mx_data_seg wqe[MX4_MAX_WQE_SEGS] = {0};
	struct mlx4_wqe_ctrl_seg *control = (struct mlx4_wqe_ctrl_seg *)wqe;
	int pointers = mx_txq_describe(txq, packet, 0, &wqe[1], MX4_MAX_WQE_SEGS - 1);
	const uint32_t start = txq->head.blocks, blocks = mx_blocks_for(1 + pointers);

	if (pointers < 0)
		return -EINVAL;
	if (blocks > mx_txq_free_blocks(txq))
		return -ENOSPC;
	mx_txq_keep(txq, packet);
	txq->head.blocks += blocks;
	write_control(control, 1 + pointers);
	control->owner_opcode = first_word(txq, start);
	if (mx_txq_signal(txq))
		control->srcrb_flags = SIGNALLED;
	if (((struct mx4_txq *)txq)->copies_address) {
		uint8_t address[RTE_ETHER_ADDR_LEN] = {0};

		mx_copy_header(address, packet, sizeof(address));
		copy_address(control, address);
	}
	for (uint32_t i = blocks; i-- > 0;) {
		struct mx_data_seg *to = mx_txq_block(txq, start + i),
				   *from = &wqe[i * MX_SEGS_PER_BLOCK];

		memcpy(RTE_PTR_ADD(to, word), RTE_PTR_ADD(from, word), block_size - word);
		rte_io_wmb(); /* This block, and those after it, come before its first word. */
		to->byte_count = from->byte_count;
	}
	return 0;
}

uint16_t
mx4_tx_burst(void *queue, struct rte_mbuf **pkts, uint16_t n)
{
	struct mx4_txq *txq = queue;
	const uint32_t start = txq->base.head.blocks;

	reap(&txq->base);
	n = mx_txq_post(&txq->base, pkts, n, post_batch, post_one);
	if (likely(txq->base.head.blocks != start)) {
		rte_wmb(); /* The WQEs come before the doorbell. */
		rte_write32_relaxed(txq->doorbell_value, mx_doorbells[txq->base.port_id]);
	}
	return n;
}
