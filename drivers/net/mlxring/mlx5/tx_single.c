/* SPDX-License-Identifier: BSD-3-Clause */

/* WQEs that are posted one at a time: for packets that fit no run, and NOPs. */

#include "send.h"

void *
mx5_copy_in(struct mx_txq *txq, const struct mx_data_seg *wqe, uint32_t segs)
{
	struct mx_data_seg *const place = mx_txq_block(txq, txq->head.blocks);
	const uint32_t before_end = RTE_MIN(segs, mx_txq_free_row(txq) * MX_SEGS_PER_BLOCK);

	memcpy(place, wqe, before_end * sizeof(*wqe));
	memcpy(txq->segs, wqe + before_end, (segs - before_end) * sizeof(*wqe));
	return place;
}

int
mx5_post_one(struct mx_txq *base, struct rte_mbuf *packet)
{
	struct mx5_txq *txq = (struct mx5_txq *)base;
	struct mx_data_seg aside[MX5_MAX_WQE_SEGS];
	struct mx_data_seg *const wqe = mx5_begin_padded_wqe(txq, aside);
	struct mx_tx_plan plan;
	const int segs = mx_txq_describe(
		base, packet, mx5_spare_blocks(txq) >= 0 ? mx5_inline_limit(txq) : 0, &plan, wqe);

	if (segs < 0)
		return segs;
	mx5_write_header(wqe,
			 mx5_control(txq, plan.mss != 0 ? MLX5_OPCODE_TSO : MLX5_OPCODE_SEND, segs),
			 mx5_requests(plan.checksums, plan.mss, &plan.tunnel),
			 mx5_inlines(plan.inlined, packet, plan.tagged));
	if (plan.inlined > 0)
		mx_tx_inline(mx5_inline_start(wqe), packet, &plan);
	mx5_end_wqe(txq, wqe, segs, aside);
	mx_txq_note(base, packet, &plan);
	mx_txq_hold(base, packet);
	return 0;
}

void
mx5_tx_signal(struct mx_txq *base)
{
	struct mx5_txq *txq = (struct mx5_txq *)base;
	struct mx_data_seg *const wqe = mx_txq_block(base, base->head.blocks);

	mx5_write_header(wqe, mx5_control(txq, MLX5_OPCODE_NOP, 1), 0, 0);
	mx5_advance(txq, wqe, 1);
	mx_txq_expect(base);
	mx5_ring_doorbell(txq, true);
}
