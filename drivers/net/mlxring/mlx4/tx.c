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
#define SIGNALLED RTE_BE32(MLX4_WQE_CTRL_CQ_UPDATE)

static __rte_always_inline uint32_t
poll_cq(struct mx_txq *txq)
{
	uint32_t index;
	uint8_t status;

	for (index = txq->cq_tail; mx4_cqe_poll(&txq->cq, index, &status); index++) {
		if (unlikely(mx4_cqe_is_error(status) || index == txq->cq_head)) {
			mx_txq_fail(txq, mx4_cqe_syndrome(mx4_cqe_at(&txq->cq, index)));
			break;
		}
	}
	return index;
}

static __rte_always_inline void
complete(struct mx_txq *txq, uint32_t index)
{
	const uint32_t stamped = txq->tail.blocks;

	mx_txq_complete(txq, index);
	mx4_stamp(txq, stamped, txq->tail.blocks);
}

static __rte_always_inline void
write_control(struct mlx4_wqe_ctrl_seg *control, uint32_t segs, uint8_t checksums)
{
	control->bf_qpn = rte_cpu_to_be_32(segs);
	control->srcrb_flags =
		PLAIN |
		((checksums & MX_CHECKSUM_L3) != 0 ? RTE_BE32(MLX4_WQE_CTRL_IP_HDR_CSUM) : 0) |
		((checksums & MX_CHECKSUM_L4) != 0 ? RTE_BE32(MLX4_WQE_CTRL_TCP_UDP_CSUM) : 0);
	control->imm = 0;
}

static __rte_always_inline void
copy_address(struct mlx4_wqe_ctrl_seg *control, const uint8_t *address)
{
	memcpy(&control->srcrb_flags16[0], address, sizeof(control->srcrb_flags16[0]));
	memcpy(&control->imm, address + sizeof(control->srcrb_flags16[0]), sizeof(control->imm));
}

/* Of the WQE at head. */
static __rte_always_inline rte_be32_t
first_word(const struct mx_txq *txq, uint32_t opcode, uint8_t checksums)
{
	return rte_cpu_to_be_32(
		opcode | ((txq->head.blocks & txq->blocks) != 0 ? MX4_WQE_OWNER : 0) |
		((checksums & MX_CHECKSUM_INNER_L3) != 0 ? MX4_WQE_INNER_L3_CHECKSUM : 0) |
		((checksums & MX_CHECKSUM_INNER_L4) != 0 ? MX4_WQE_INNER_L4_CHECKSUM : 0));
}

/* One block for each packet, up to the end of the ring. */
static __rte_always_inline uint32_t
post_batch(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n, const bool offloads)
{
	struct mx_data_seg *wqes = mx_txq_block(txq, txq->head.blocks);
	struct mlx4_wqe_ctrl_seg(*blocks)[MX_SEGS_PER_BLOCK] = (void *)wqes;
	const uint64_t flags = offloads ? pkts[0]->ol_flags & txq->honoured_flags : 0;
	const int checksums = mx_tx_checksums(txq, flags);
	const rte_be32_t valid = first_word(txq, MLX4_OPCODE_SEND, checksums);

	if (checksums < 0 || (flags & RTE_MBUF_F_TX_TCP_SEG) != 0)
		return 0;
	n = RTE_MIN(RTE_MIN(n, MX_TX_BATCH), mx_txq_free_row(txq));
	n = mx_txq_gather(txq, pkts, n, wqes + 1, MX_SEGS_PER_BLOCK, offloads);
	if (unlikely(n == 0))
		return 0;
	txq->head.blocks += n;
	for (size_t i = 0; i < n; i++)
		write_control(blocks[i], 2, checksums);
	if (mx_txq_signal(txq))
		blocks[n - 1]->srcrb_flags |= SIGNALLED;
	if (((struct mx4_txq *)txq)->copies_address)
		for (size_t i = 0; i < n; i++)
			copy_address(blocks[i], rte_pktmbuf_mtod(pkts[i], uint8_t *));
	rte_io_wmb(); /* Each WQE is complete before its first word makes it valid. */
	for (size_t i = 0; i < n; i++)
		blocks[i]->owner_opcode = valid;
	return n;
}

/* Copies a WQE into the blocks from start to head, last one first. */
static void
publish(struct mx_txq *txq, uint32_t start, const struct mx_data_seg *wqe)
{
	const size_t word = sizeof(rte_be32_t), block_size = MX_SEGS_PER_BLOCK * sizeof(*wqe);

	for (uint32_t i = txq->head.blocks - start; i-- > 0;) {
		const struct mx_data_seg *from = &wqe[i * MX_SEGS_PER_BLOCK];
		struct mx_data_seg *to = mx_txq_block(txq, start + i);

		memcpy(RTE_PTR_ADD(to, word), RTE_PTR_ADD(from, word), block_size - word);
		rte_io_wmb(); /* This block, and those after it, come before its first word. */
		to->byte_count = from->byte_count;
	}
}

/* The WQE is built aside, because it may wrap. */
static __rte_noinline int
post_one(struct mx_txq *txq, struct rte_mbuf *packet)
{
	struct mx_data_seg wqe[MX4_MAX_WQE_SEGS] = {0};
	struct mlx4_wqe_ctrl_seg *control = (struct mlx4_wqe_ctrl_seg *)wqe;
	struct mlx4_wqe_lso_seg *lso = (struct mlx4_wqe_lso_seg *)&wqe[1];
	const uint32_t start = txq->head.blocks;
	struct mx_tx_plan plan;
	const int segs = mx_txq_describe(txq, packet, &plan, wqe);

	if (segs < 0)
		return segs;
	write_control(control, segs, plan.checksums);
	control->owner_opcode =
		first_word(txq, plan.mss != 0 ? MLX4_OPCODE_LSO | MX4_WQE_REREAD : MLX4_OPCODE_SEND,
			   plan.checksums);
	if (plan.mss != 0) {
		lso->mss_hdr_size = rte_cpu_to_be_32((uint32_t)plan.mss << 16 | plan.inlined);
		mx_tx_inline(lso->header, packet, &plan);
	}
	if (((struct mx4_txq *)txq)->copies_address) {
		uint8_t address[RTE_ETHER_ADDR_LEN];

		copy_address(control, rte_pktmbuf_read(packet, 0, sizeof(address), address));
	}
	mx_txq_keep(txq, packet, &plan);
	txq->head.blocks += mx_blocks_for(segs);
	if (mx_txq_signal(txq))
		control->srcrb_flags |= SIGNALLED;
	publish(txq, start, wqe);
	return 0;
}

static __rte_always_inline void
ring_doorbell(const struct mx_txq *txq)
{
	rte_wmb(); /* The WQEs come before the doorbell. */
	rte_write32_relaxed(((const struct mx4_txq *)txq)->doorbell_value,
			    mx_doorbells[txq->port_id]);
}

static __rte_always_inline uint16_t
transmit(struct mx_txq *txq, struct rte_mbuf **pkts, uint16_t n, const bool offloads)
{
	const uint32_t start = txq->head.blocks;

	complete(txq, poll_cq(txq));
	n = mx_txq_post(txq, pkts, n, post_batch, post_one, offloads);
	if (likely(txq->head.blocks != start))
		ring_doorbell(txq);
	return n;
}

static __rte_noinline uint16_t
transmit_other(struct mx_txq *txq, struct rte_mbuf **pkts, uint16_t n)
{
	return txq->path == MX_TX_CLOSED ? 0 : transmit(txq, pkts, n, true);
}

uint16_t
mx4_tx_burst(void *queue, struct rte_mbuf **pkts, uint16_t n)
{
	struct mx_txq *txq = queue;

	return txq->path == MX_TX_PLAIN ? transmit(txq, pkts, n, false)
					: transmit_other(txq, pkts, n);
}

uint32_t
mx4_tx_poll(struct mx_txq *txq)
{
	return poll_cq(txq);
}

void
mx4_tx_complete(struct mx_txq *txq, uint32_t index)
{
	complete(txq, index);
}

/* ASSUMED: a raw QP completes a NOP, as the RDMA QPs of older kernels do. */
void
mx4_tx_signal(struct mx_txq *txq)
{
	struct mlx4_wqe_ctrl_seg block[MX_SEGS_PER_BLOCK] = {{
		.owner_opcode = first_word(txq, MLX4_OPCODE_NOP, 0),
		.bf_qpn = RTE_BE32(1),
		.srcrb_flags = SIGNALLED,
	}};

	txq->head.blocks++;
	mx_txq_expect(txq);
	publish(txq, txq->head.blocks - 1, (struct mx_data_seg *)block);
	ring_doorbell(txq);
}
