/* SPDX-License-Identifier: BSD-3-Clause */

/* Fills mbufs from the mini CQEs of a compressed block. */

#ifndef MX5_RX_MINIS_H
#define MX5_RX_MINIS_H

#include "rx.h"
#include "rx/burst.h"
#include "rx_format.h"

/*
 * Fills n mbufs from the block's next mini CQEs, and lists them in pkts. Their slots start at cqes.
 * A block's slots hold no valid op_own and would pass for CQEs on a later lap, so this marks them.
 */
static __rte_always_inline void
mx5_fill_from_minis(struct mx5_block *block, struct mx_run *run, struct mx5_cqe *cqes,
		    struct rte_mbuf *const *mbufs, struct rte_mbuf **pkts, size_t n)
{
	for (size_t i = 0, next = block->next;; next = 0) {
		if (likely(next == 0 && i + MX5_MINI_CQES <= n)) {
			for (size_t j = 0; j < MX5_MINI_CQES; j++)
				mx_fill_from_pair(run, mbufs[i + j], &block->minis[j].hash);
			for (size_t j = 0; j < MX5_MINI_CQES; j++)
				cqes[i + j].op_own = MX5_CQE_EMPTY;
			for (size_t j = i; j < i + MX5_MINI_CQES; j += 4)
				mx_list_four(&pkts[j], &mbufs[j]);
			i += MX5_MINI_CQES;
		} else {
			for (size_t end = RTE_MIN(n, i + MX5_MINI_CQES - next); i < end; i++) {
				mx_fill_from_pair(run, pkts[i] = mbufs[i],
						  &block->minis[next++].hash);
				cqes[i].op_own = MX5_CQE_EMPTY;
			}
		}
		if (i == n)
			return;
		mx5_block_load(block, &cqes[i]);
	}
}

/* Consumes n packets of the block, which have these mbufs. */
static __rte_always_inline void
mx5_deliver_minis(struct mx5_rx_ring *ring, const struct mx_rearm *rearm,
		  struct mx_counters *counters, struct rte_mbuf *const *mbufs,
		  struct rte_mbuf **pkts, uint32_t n, uint32_t first_wqe, const bool extras)
{
	struct mx_rx_ring *base = &ring->base;
	const uint8_t *title = (const uint8_t *)&ring->block.title;
	struct mx_run run = mx_run_like(base, rearm, title, &mx5_format, extras);

	mx_prefetch_frames(base, mbufs, n);
	mx5_fill_from_minis(&ring->block, &run, mx5_cqe_at(&base->cq, base->tail), mbufs, pkts, n);
	mx_count(base, counters, n, mx_run_bytes(&run), extras);
	if (extras && base->extras.has_second_pass)
		mx_second_pass(base, pkts, n, title, 0, first_wqe, &mx5_format);
	mx5_block_advance(ring, n);
}

#endif
