/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The receive loop of a striding RQ whose strides are mbufs; see rx/mbuf_strides.c. Compiled once
 * for each instruction set.
 */

#include "rx/mbuf_strides.h"
#include "rx_strides.h"

/*
 * Lists the first mbufs of up to n frames, for as long as each is sound, and links the others to
 * them. Returns how many frames. *chained gets a bit for each that has several mbufs.
 */
static __rte_always_inline uint32_t
gather(struct mx_rx_ring *ring, const uint32_t *words, struct rte_mbuf **pkts, size_t n,
       uint32_t *chained)
{
	struct rte_mbuf *const *mbufs = ring->mbufs;
	const uint32_t mask = ring->settings.size - 1, room = ring->settings.parts[0].length;
	const uint32_t first = ring->tail - ring->origin, end = ring->head - ring->origin;
	const uint64_t flags = ring->rearm.ol_flags;
	uint32_t next = first;
	size_t i;

	for (i = 0; i < n && next != end; i++, next++) {
		uint32_t count, length;
		struct rte_mbuf *mbuf = pkts[i] = mbufs[next & mask];

		if (likely(words[i] - MX5_SHORTEST_FRAME <= room - RTE_ETHER_HDR_LEN))
			continue;
		/* count keeps MX5_FILLER's bit, so a filler has too many strides. */
		count = words[i] >> 16;
		length = MX5_LENGTH(words[i]);
		if (length <= room || length > ring->longest || count > end - next ||
		    count != ((length - 1) >> ring->settings.log_stride_size) + 1)
			break;
		for (uint32_t last = next + count - 1; next != last;) {
			mbuf = mbuf->next = mbufs[++next & mask];
			mbuf->ol_flags = flags;
			mbuf->data_off = RTE_PKTMBUF_HEADROOM;
			mbuf->data_len = room;
		}
		mbuf->data_len = ((length - 1) & (room - 1)) + 1;
		*chained |= 1u << i;
	}
	mx_mbuf_strides_skip(ring, next - first - i);
	return i;
}

/* Takes up to n frames with these byte counts, and returns how many. */
static __rte_always_inline uint32_t
take_frames(struct mx5_rx_ring *ring, const struct mx5_cqe *cqe, const uint32_t *words,
	    struct rte_mbuf **pkts, uint32_t n)
{
	uint32_t chained = 0;

	n = gather(&ring->base, words, pkts, n, &chained);
	if (n > 0)
		mx5_deliver_run(ring, cqe, pkts, pkts, n, true);
	for (; chained != 0; chained &= chained - 1) {
		const uint32_t i = rte_bsf32(chained);

		pkts[i]->data_len = ring->base.settings.parts[0].length;
		pkts[i]->nb_segs = MX5_STRIDES(words[i]);
	}
	return n;
}

/* Consumes a completion that has no sound frame. Returns false if the ring has failed instead. */
static __rte_noinline bool
skip(struct mx5_rx_ring *ring)
{
	struct mx_rx_ring *base = &ring->base;
	const struct mx5_cqe cqe = mx5_whole_cqe(ring);
	const uint32_t word = rte_be_to_cpu_32(cqe.byte_count);
	const uint32_t left = MX_MBUF_STRIDES - (base->tail - base->origin) % MX_MBUF_STRIDES;

	if (!mx5_skip_strides(base, &cqe, word, RTE_MIN(left, base->head - base->tail)))
		return false;
	mx_mbuf_strides_free(base, MX5_STRIDES(word));
	mx_mbuf_strides_skip(base, MX5_STRIDES(word) - 1);
	mx5_consume_one(ring);
	return true;
}

/*
 * Consumes a run of up to n completions, or the one bad one at the tail. cqe is what mx5_peek()
 * gave. Adds the frames to pkts and *got, and returns false if the ring has failed.
 */
static __rte_always_inline bool
take_run(struct mx5_rx_ring *ring, const struct mx5_cqe *cqe, struct rte_mbuf **pkts, uint32_t *got,
	 uint32_t n)
{
	const size_t step = ring->block.left == 0; /* The packets of a block share its title. */
	struct mx5_counts counts;
	const uint32_t *words = mx5_read_counts(ring, cqe, &n, &counts);
	uint32_t i = 0;

	do {
		const uint32_t taken = take_frames(ring, mx5_cqe_after(cqe, i * step), &words[i],
						   &pkts[*got], n - i);

		*got += taken;
		i += taken;
		if (i == n && n > 0)
			return true;
		if (!skip(ring))
			return false;
	} while (++i < n);
	return true;
}

uint16_t
MX_ISA_NAME(mx5_rx_mbuf_strides)(struct mx5_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n)
{
	struct mx_rx_ring *base = &ring->base;
	const uint32_t start = base->tail;
	const struct mx5_cqe *cqe;
	uint32_t got = 0;

	mx_ring_wake(base);
	while (got < n && (cqe = mx5_peek(ring)) != NULL &&
	       take_run(ring, cqe, pkts, &got, n - got))
		continue;
	/* Before the refill, so that every posted stride has a free CQ slot. */
	if (base->tail != start)
		mx_cq_release(&base->cq, base->tail);
	if (mx_ring_empty_slots(base, MX_RING_PRIVATE) >= base->refill_at) {
		if (!mx_mbuf_strides_post(base))
			mx_ring_wake(base);
		mx_mbuf_strides_publish(base);
	}
	return got;
}
