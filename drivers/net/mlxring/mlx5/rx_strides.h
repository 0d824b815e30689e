/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The steps that both kinds of striding RQ share. Like net_mlx5's vector code, they count strides
 * themselves, so mini CQEs can carry the hash and need no stride index. A burst first finds an mbuf
 * for each frame of a run, from the byte counts alone, and then fills the mbufs as any ring does.
 */

#ifndef MX5_RX_STRIDES_H
#define MX5_RX_STRIDES_H

#include "rx_minis.h"

/*
 * The most frames that are taken in one run. A run notes which of its frames need more work
 * afterwards, such as attached or chained ones, with one bit each in a 32-bit word.
 */
#define MX5_LONGEST_RUN 32u

/* The lowest byte count of a sound frame: one stride, and an Ethernet header. */
#define MX5_SHORTEST_FRAME (1u << 16 | RTE_ETHER_HDR_LEN)

/* The byte counts of a run. Whole arrays of mini CQEs are read, so there is room at both ends. */
struct mx5_counts {
	uint32_t room[MX5_LONGEST_RUN + 2 * MX5_MINI_CQES];
};

/* Returns the CQE at the tail, the title of the block there, or NULL. */
static __rte_always_inline const struct mx5_cqe *
mx5_peek(struct mx5_rx_ring *ring)
{
	struct mx_rx_ring *base = &ring->base;
	const struct mx5_cqe *cqe = mx5_cqe_at(&base->cq, base->tail);
	const bool enhanced = base->settings.enhanced;
	uint8_t op_own;

	if (ring->block.left > 0)
		return &ring->block.title;
	if (!mx5_poll(base, base->tail, &op_own, enhanced))
		return NULL;
	if (!mx5_is_compressed(op_own) && !mx5_leads_arrays(base, cqe, enhanced))
		return cqe;
	return mx5_block_open(ring, cqe, base->cq.size, enhanced) ? &ring->block.title : NULL;
}

/* Reads the byte counts of the block's next n packets, and returns the first of them. */
static __rte_always_inline const uint32_t *
mx5_read_mini_counts(const struct mx5_rx_ring *ring, size_t n, struct mx5_counts *counts)
{
	const struct mx_rx_settings *settings = &ring->base.settings;
	const struct mx5_block *block = &ring->block;
	const struct mx5_cqe *slot = mx5_cqe_at(&ring->base.cq, ring->base.tail);
	uint32_t *words = &counts->room[block->next];

	for (size_t i = 0; i < block->next + n; i += mx5_array_size(settings->enhanced)) {
		const struct mx5_mini_cqe *minis =
			i == 0 ? block->minis : (const void *)mx5_cqe_after(slot, i - block->next);

		/* If an array has only seven, the next array's first count replaces the eighth. */
		for (size_t j = 0; j < MX5_MINI_CQES; j++)
			counts->room[i + j] = rte_be_to_cpu_32(minis[j].byte_count);
	}
	for (size_t i = 0; unlikely(settings->mini_format == MX_MINI_MARK) && i < n; i++)
		words[i] = mx5_mini_byte_count(settings, rte_cpu_to_be_32(words[i]));
	return words;
}

/*
 * Reads the byte counts of the good completions at the tail. Returns the first of them, and lowers
 * *n to their number. cqe is what mx5_peek() gave.
 */
static __rte_always_inline const uint32_t *
mx5_read_counts(const struct mx5_rx_ring *ring, const struct mx5_cqe *cqe, uint32_t *n,
		struct mx5_counts *counts)
{
	size_t length =
		RTE_MIN(RTE_MIN(*n, MX5_LONGEST_RUN), mx_cq_row(&ring->base.cq, ring->base.tail));

	if (unlikely(MX5_CQE_OPCODE(cqe->op_own) != MLX5_CQE_RESP_SEND))
		length = 0;
	if (ring->block.left > 0) {
		*n = length = RTE_MIN(length, ring->block.left);
		return mx5_read_mini_counts(ring, length, counts);
	}
	*n = length = mx5_run_length(cqe, cqe->op_own, length, ring->base.settings.enhanced);
#pragma GCC unroll 4
	for (size_t i = 0; i < length; i++)
		counts->room[i] = rte_be_to_cpu_32(mx5_cqe_after(cqe, i)->byte_count);
	return counts->room;
}

/* Consumes n > 0 good completions, which have these mbufs. cqe is what mx5_peek() gave. */
static __rte_always_inline void
mx5_deliver_run(struct mx5_rx_ring *ring, const struct mx5_cqe *cqe, struct rte_mbuf *const *mbufs,
		struct rte_mbuf **pkts, uint32_t n, const bool extras)
{
	struct mx_rx_ring *base = &ring->base;

	if (ring->block.left == 0) {
		mx_deliver(base, &base->rearm, &base->counters, mbufs, pkts, n,
			   (const uint8_t *)cqe, MX5_CQ_STRIDE, 0, &mx5_format, extras);
		base->tail += n;
		if (base->settings.enhanced)
			mx5_keep_title(&ring->block, mx5_cqe_after(cqe, n - 1));
	} else if (base->settings.enhanced) {
		mx5_deliver_minis(ring, &base->rearm, &base->counters, mbufs, pkts, n, 0, extras,
				  true);
	} else {
		mx5_deliver_minis(ring, &base->rearm, &base->counters, mbufs, pkts, n, 0, extras,
				  false);
	}
}

/*
 * Counts a completion that has no frame for the application: a filler or an error. Returns false if
 * the ring has failed instead. left is the number of unused strides in the present WQE.
 * ASSUMED, as Linux does: an error's byte count includes its strides.
 */
static inline bool
mx5_skip_strides(struct mx_rx_ring *ring, const struct mx5_cqe *cqe, uint32_t word, uint32_t left)
{
	if (mx_syndrome_stops_rx(mx5_cqe_syndrome(cqe), false)) {
		/* The recovery counts the frame. */
		mx_ring_fail(ring, NULL, cqe->syndrome);
		return false;
	}
	if (MX5_STRIDES(word) - 1 >= left) {
		mx_ring_lose_track(ring, "a completion with byte count", word);
		return false;
	}
	ring->counters.errors +=
		MX5_CQE_OPCODE(cqe->op_own) != MLX5_CQE_RESP_SEND || (word & MX5_FILLER) == 0;
	return true;
}

#endif
