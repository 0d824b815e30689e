/* SPDX-License-Identifier: BSD-3-Clause */

/* The steps that mlx5's receive loops share: runs of whole CQEs, and runs of mini CQEs. */

#ifndef MX5_RX_MINIS_H
#define MX5_RX_MINIS_H

#include "rx.h"
#include "rx/burst.h"
#include "rx_format.h"

/* Counts the CQEs from this good one on, up to n, that are as ready and good as it is. */
static __rte_always_inline size_t
mx5_run_length(const struct mx5_cqe *cqe, uint8_t op_own, size_t n, const bool enhanced)
{
	if (enhanced)
		return mx_count_alike(&cqe->lap, MX5_CQ_STRIDE, *(const uint16_t *)&cqe->lap, n, 2);
	return mx_count_alike(&cqe->op_own, MX5_CQ_STRIDE, op_own, n, 1);
}

/* Corrects an mbuf that was filled as if its mini CQE had a hash. The function is a constant. */
struct mx5_amender {
	void (*amend)(const void *context, struct rte_mbuf *mbuf, const struct mx5_mini_cqe *mini);
	const void *context;
};

static __rte_always_inline void
mx5_fill_from_mini(struct mx_run *run, struct rte_mbuf *mbuf, const struct mx5_mini_cqe *mini,
		   const struct mx5_amender amender)
{
	mx_fill_from_pair(run, mbuf, &mini->hash);
	if (amender.amend != NULL)
		amender.amend(amender.context, mbuf, mini);
}

/*
 * Fills n mbufs from the block's next mini CQEs, and lists them in pkts. Their slots start at cqes.
 * In the basic layout this marks the slots, which spoils the arrays in them, so it reads copies.
 */
static __rte_always_inline void
mx5_fill_from_minis(struct mx5_block *block, struct mx_run *run, struct mx5_cqe *cqes,
		    struct rte_mbuf *const *mbufs, struct rte_mbuf **pkts, size_t n,
		    const bool enhanced, const struct mx5_amender amender)
{
	const size_t size = mx5_array_size(enhanced);
	const struct mx5_mini_cqe *minis = block->minis;

	for (size_t i = 0, next = block->next;; next = 0) {
		if (likely(next == 0 && i + size <= n)) {
#pragma GCC unroll 8
			for (size_t j = 0; j < size; j++)
				mx5_fill_from_mini(run, mbufs[i + j], &minis[j], amender);
			for (size_t j = 0; !enhanced && j < size; j++)
				mx5_cqe_after(cqes, i + j)->op_own = MX5_CQE_EMPTY;
			mx_list_four(&pkts[i], &mbufs[i]);
			mx_list_four(&pkts[i + size - 4], &mbufs[i + size - 4]);
			i += size;
		} else {
			/* A later run takes the rest of this array, and needs a copy. */
			if (enhanced && n < block->left && i > 0)
				mx5_block_load(block, mx5_cqe_after(cqes, i));
			for (size_t end = RTE_MIN(n, i + size - next); i < end; i++) {
				mx5_fill_from_mini(run, pkts[i] = mbufs[i], &minis[next++],
						   amender);
				if (!enhanced)
					mx5_cqe_after(cqes, i)->op_own = MX5_CQE_EMPTY;
			}
		}
		if (i == n)
			return;
		if (enhanced)
			minis = (const void *)mx5_cqe_after(cqes, i);
		else
			mx5_block_load(block, mx5_cqe_after(cqes, i));
	}
}

/* Consumes n packets of the block, which have these mbufs. The CQ must not wrap among them. */
static __rte_always_inline void
mx5_deliver_minis(struct mx5_rx_ring *ring, const struct mx_rearm *rearm,
		  struct mx_counters *counters, struct rte_mbuf *const *mbufs,
		  struct rte_mbuf **pkts, uint32_t n, uint32_t first_wqe, const bool extras,
		  const bool enhanced)
{
	struct mx_rx_ring *base = &ring->base;
	const uint8_t *title = (const uint8_t *)&ring->block.title;
	struct mx_run run;

	mx_prefetch_frames(base, mbufs, n);
	if (extras && unlikely(mx_rx_minis_lack_hash(&base->settings))) {
		MX_ISA_NAME(mx5_rx_hashless)(ring, rearm, counters, mbufs, pkts, n, first_wqe);
		return;
	}
	run = mx_run_like(base, rearm, title, &mx5_format, extras);
	mx5_fill_from_minis(&ring->block, &run, mx5_cqe_at(&base->cq, base->tail), mbufs, pkts, n,
			    enhanced, (struct mx5_amender){0});
	mx_count(base, counters, n, mx_run_bytes(&run), extras);
	if (extras && base->extras.has_second_pass)
		mx_second_pass(base, pkts, n, title, 0, first_wqe, &mx5_format);
	mx5_block_advance(ring, n, enhanced);
}

#endif
