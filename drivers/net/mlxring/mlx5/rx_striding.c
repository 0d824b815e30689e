/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The receive loop of a striding RQ whose WQEs each have one large buffer. Frames are copied out of
 * it, or attached to mbufs. The ring's head minus its tail is the number of free strides. Compiled
 * once for each instruction set.
 */

#include "rx/strides.h"
#include "rx_strides.h"

#define PREFETCH_FRAMES 4

/* The slow path, for one completion of any kind. */
static __rte_noinline enum mx_frame_outcome
take_one(struct mx_rx_ring *ring, const struct mx5_cqe *cqe, struct rte_mbuf **packet)
{
	struct mx_strides *strides = ring->strides;
	const uint32_t word = rte_be_to_cpu_32(cqe->byte_count), length = MX5_LENGTH(word);
	const uint32_t span = RTE_MIN(MX5_STRIDES(word) << ring->settings.log_stride_size, 0xffffu);
	enum mx_frame_outcome outcome;

	/* Whatever the device writes, a frame lies inside the rest of its buffer. */
	if (MX5_CQE_OPCODE(cqe->op_own) != MLX5_CQE_RESP_SEND || (word & MX5_FILLER) != 0 ||
	    MX5_STRIDES(word) > mx_strides_left(ring) || length < RTE_ETHER_HDR_LEN ||
	    length > span) {
		outcome = mx5_skip_strides(ring, cqe, word, mx_strides_left(ring))
				  ? MX_FRAME_SKIPPED
				  : MX_FRAME_POSTPONED;
	} else {
		const struct mx5_mini_cqe own = {.hash = cqe->hash, .byte_count = cqe->byte_count};
		struct mx_run run = mx_run_like(ring, &ring->rearm, cqe, &mx5_format, true);

		*packet = mx_strides_take_mbuf(strides);
		mx_fill_from_pair(&run, *packet, &own.hash);
		mx_add_rarer(&ring->extras, *packet, cqe, &mx5_format);
		outcome = mx_strides_place(ring, *packet, length, span);
		if (outcome == MX_FRAME_DELIVERED && ring->extras.has_lro)
			mx5_mend_merged(ring, packet, 1, cqe, 0);
		if (outcome == MX_FRAME_DELIVERED)
			mx_count(ring, &ring->counters, 1, length, true);
		else
			rte_mbuf_raw_free(*packet);
	}
	if (outcome != MX_FRAME_POSTPONED)
		strides->used += MX5_STRIDES(word);
	return outcome;
}

/* Copies whole cache lines. That overruns neither a stride nor, given one_mbuf_max, the mbuf. */
static __rte_always_inline void
copy_lines(struct rte_mbuf *mbuf, const char *data, uint32_t length)
{
	char *to = RTE_PTR_ADD(mbuf->buf_addr, RTE_PKTMBUF_HEADROOM);

	mx_copy_line(to, data);
	for (size_t at = MX_STRIDE_LINE; unlikely(at < length); at += MX_STRIDE_LINE)
		mx_copy_line(to + at, data + at);
}

/* Copies n frames if each is short and has one stride, which is the usual case at high rates. */
static __rte_always_inline bool
copy_short_frames(struct mx_rx_ring *ring, const uint32_t *words, struct rte_mbuf *const *mbufs,
		  size_t n)
{
	const size_t stride = (size_t)1 << ring->settings.log_stride_size;
	const char *data = mx_strides_next(ring);
	uint32_t most = 0;

	for (size_t i = 0; i < n; i++)
		most = RTE_MAX(most, words[i] - MX5_SHORTEST_FRAME);
	if (most >= ring->strides->short_lengths)
		return false;
	for (size_t i = 0; i < n; i++, data += stride) {
		rte_prefetch0(data + PREFETCH_FRAMES * stride);
		copy_lines(mbufs[i], data,
			   RTE_ETHER_HDR_LEN + most <= MX_STRIDE_LINE ? 0 : MX5_LENGTH(words[i]));
	}
	ring->strides->used += n;
	return true;
}

/*
 * Gives up to n mbufs their frames, for as long as each can simply be copied or attached, and
 * returns how many. *attached gets a bit for each that is attached.
 */
static __rte_always_inline uint32_t
place_frames(struct mx_rx_ring *ring, const uint32_t *words, struct rte_mbuf *const *mbufs,
	     size_t n, uint32_t *attached)
{
	struct mx_strides *strides = ring->strides;
	struct mx_stride_buffer *buffer = *mx_strides_present(strides);
	const uint32_t log_size = ring->settings.log_stride_size,
		       end = 1u << ring->settings.log_strides;
	const uint32_t short_max = strides->one_mbuf_max;
	const uint32_t attach_above =
		!mx_strides_prefer_copies(strides) && mx_strides_have_spare(strides)
			? strides->copy_max
			: UINT16_MAX;
	uint32_t used = strides->used;
	size_t i;

	for (i = 0; i < n; i++) {
		/* count keeps MX5_FILLER's bit, so a filler fails the range check below. */
		const uint32_t count = words[i] >> 16, length = MX5_LENGTH(words[i]);
		const uint32_t span = count << log_size;
		char *data = buffer->data + (used << log_size);

		if (unlikely(used + count > end))
			break;
		if (length <= short_max && likely(length <= span && length >= RTE_ETHER_HDR_LEN)) {
			rte_prefetch0(data + PREFETCH_FRAMES * span);
			copy_lines(mbufs[i], data, length);
		} else if (likely(length > attach_above && span <= UINT16_MAX &&
				  length + RTE_PKTMBUF_HEADROOM <= span)) {
			mx_strides_attach(buffer, used, mbufs[i], data, span);
			*attached |= 1u << i;
		} else {
			break;
		}
		used += count;
	}
	strides->used = used;
	return i;
}

/* Takes a run of up to n frames if it can, and returns its length. cqe is what mx5_peek() gave. */
static __rte_always_inline uint32_t
take_run(struct mx5_rx_ring *ring, const struct mx5_cqe *cqe, struct rte_mbuf **pkts, uint32_t n,
	 const bool extras)
{
	struct mx_strides *strides = ring->base.strides;
	struct rte_mbuf *const *mbufs = mx_strides_stash(strides);
	struct mx5_counts counts;
	const uint32_t *words;
	uint32_t attached = 0;

	n = RTE_MIN(RTE_MIN(n, strides->stashed), mx_strides_left(&ring->base));
	words = mx5_read_counts(ring, cqe, &n, &counts);
	if (!copy_short_frames(&ring->base, words, mbufs, n))
		n = place_frames(&ring->base, words, mbufs, n, &attached);
	if (unlikely(n == 0))
		return 0;
	mx5_deliver_run(ring, cqe, mbufs, pkts, n, extras);
	strides->stashed -= n;
	for (; attached != 0; attached &= attached - 1) {
		pkts[rte_bsf32(attached)]->ol_flags |= RTE_MBUF_F_EXTERNAL;
		strides->attached++;
	}
	return n;
}

static __rte_always_inline uint16_t
receive(struct mx5_rx_ring *ring, struct rte_mbuf **pkts, uint32_t n, const bool extras)
{
	struct mx_rx_ring *base = &ring->base;
	struct mx_strides *strides = base->strides;
	const uint32_t first_wqe = strides->wqe;
	const struct mx5_cqe *cqe;
	uint32_t got = 0, longest_run = MX5_LONGEST_RUN;

	mx_ring_wake(base);
	if (n == 0 || (cqe = mx5_peek(ring)) == NULL)
		return 0;
	/* Each copy prefetches a later frame, so the first few are prefetched here. */
	for (size_t i = 0; i < PREFETCH_FRAMES; i++)
		rte_prefetch0(mx_strides_next(base) + (i << base->settings.log_stride_size));
	while (mx_strides_have_mbuf(base)) {
		const uint32_t taken =
			take_run(ring, cqe, &pkts[got], RTE_MIN(n - got, longest_run), extras);

		got += taken;
		/*
		 * Awkward frames tend to come in a row, and each would have a whole run read in
		 * vain.
		 */
		longest_run = taken == 0 ? 1 : MX5_LONGEST_RUN;
		if (unlikely(taken == 0)) {
			const struct mx5_cqe whole = mx5_whole_cqe(ring);
			const enum mx_frame_outcome outcome = take_one(base, &whole, &pkts[got]);

			if (outcome == MX_FRAME_POSTPONED)
				break;
			got += outcome == MX_FRAME_DELIVERED;
			mx5_consume_one(ring);
		}
		if (mx_strides_left(base) == 0)
			mx_strides_advance(base);
		if (got == n || (cqe = mx5_peek(ring)) == NULL)
			break;
	}
	base->head = base->tail + base->settings.size - strides->used;
	/*
	 * Release the CQEs before posting, so that every posted stride has a free CQ slot. The
	 * barrier in the release also completes the copies before the device can reuse the strides.
	 */
	mx_cq_release(&base->cq, base->tail);
	if (strides->wqe != first_wqe)
		mx_strides_publish(base);
	return got;
}

uint16_t
MX_ISA_NAME(mx5_rx_striding)(struct mx5_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n,
			     enum mx_rx_path path)
{
	if (path == MX_RX_STRIDING_EXTRAS)
		return receive(ring, pkts, n, true);
	return receive(ring, pkts, n, false);
}
