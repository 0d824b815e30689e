/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Every packet has a WQE of its own. There is no producer index: the device runs a WQE, or
 * prefetches a block, as soon as its first word is valid, so that word is always written last.
 */

#ifndef MX4_SEND_H
#define MX4_SEND_H

#include <rte_io.h>

#include "burst.h"
#include "tx/gather.h"

/* On a raw QP, "solicit" means that the frame gets no InfiniBand CRC. */
#define MX4_PLAIN RTE_BE32(MLX4_WQE_CTRL_SOLICIT)
#define MX4_SIGNALLED RTE_BE32(MLX4_WQE_CTRL_CQ_UPDATE)

/* Returns the CQ index that follows the last good completion. */
static __rte_always_inline uint32_t
mx4_poll_cq(struct mx_txq *txq)
{
	uint32_t index;
	uint8_t status;

	for (index = txq->cq_tail; mx4_cqe_poll(&txq->cq, index, &status); index++) {
		if (unlikely(mx4_cqe_is_error(status) || index == txq->cq_head)) {
			const struct mlx4_cqe *cqe = mx4_cqe_at(&txq->cq, index);

			mx_txq_sent_up_to(txq, rte_be_to_cpu_16(cqe->wqe_index), txq->blocks - 1);
			mx_txq_fail(txq, mx4_cqe_syndrome(cqe));
			break;
		}
	}
	return index;
}

static __rte_always_inline void
mx4_complete(struct mx_txq *txq, uint32_t index)
{
	const uint32_t stamped = txq->tail.blocks;

	mx_txq_complete(txq, index);
	mx4_stamp(txq, stamped, txq->tail.blocks);
}

static __rte_always_inline void
mx4_write_control(struct mlx4_wqe_ctrl_seg *control, uint32_t segs, uint8_t checksums)
{
	/* These two fields follow the first word, and take one store. */
	const union {
		rte_be32_t each[2];
		uint64_t both;
	} fields = {{
		rte_cpu_to_be_32(segs),
		MX4_PLAIN |
			((checksums & MX_CHECKSUM_L3) != 0 ? RTE_BE32(MLX4_WQE_CTRL_IP_HDR_CSUM)
							   : 0) |
			((checksums & MX_CHECKSUM_L4) != 0 ? RTE_BE32(MLX4_WQE_CTRL_TCP_UDP_CSUM)
							   : 0),
	}};

	static_assert(offsetof(struct mlx4_wqe_ctrl_seg, srcrb_flags) ==
			      offsetof(struct mlx4_wqe_ctrl_seg, bf_qpn) + 4,
		      "adjacent");
	memcpy(&control->bf_qpn, &fields.both, sizeof(fields));
	control->imm = 0;
}

/* With SR-IOV, the adapter switches a frame by the destination MAC in its control segment. */
static __rte_always_inline void
mx4_copy_address(struct mlx4_wqe_ctrl_seg *control, const uint8_t *address)
{
	memcpy(&control->srcrb_flags16[0], address, sizeof(control->srcrb_flags16[0]));
	memcpy(&control->imm, address + sizeof(control->srcrb_flags16[0]), sizeof(control->imm));
}

/* A padded frame leaves the end of its block unused. The driver keeps the true length there. */
static inline uint8_t *
mx4_unpadded_length(struct mx_data_seg *wqe)
{
	return (uint8_t *)&wqe[MX_SEGS_PER_BLOCK] - 1;
}

/* The word that makes the WQE at the queue's head valid. Its owner bit flips with each lap. */
static __rte_always_inline rte_be32_t
mx4_first_word(const struct mx_txq *txq, uint32_t opcode, uint8_t checksums)
{
	return rte_cpu_to_be_32(
		opcode | ((txq->head.blocks & txq->blocks) != 0 ? MX4_WQE_OWNER : 0) |
		((checksums & MX_CHECKSUM_INNER_L3) != 0 ? MX4_WQE_INNER_L3_CHECKSUM : 0) |
		((checksums & MX_CHECKSUM_INNER_L4) != 0 ? MX4_WQE_INNER_L4_CHECKSUM : 0));
}

static __rte_always_inline void
mx4_ring_doorbell(struct mx_txq *txq)
{
	rte_wmb(); /* The WQEs come before the doorbell. */
	rte_write32_relaxed(((const struct mx4_txq *)txq)->doorbell_value,
			    mx_doorbells[txq->port_id]);
}

int mx4_post_one(struct mx_txq *txq, struct rte_mbuf *packet);

#endif
