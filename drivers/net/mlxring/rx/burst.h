/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The receive steps that every family shares. A family's rx.c is compiled once for each
 * instruction set, and specialises these by constant arguments.
 *
 * A burst works in runs: consecutive good completions. It first counts a run, so that one barrier
 * serves all of it and the cache misses of its CQEs overlap. Then it fills the mbufs.
 */

#ifndef MX_RX_BURST_H
#define MX_RX_BURST_H

#include "deliver.h"
#include "recovery.h"

static __rte_always_inline bool
mx_share_has(const struct mx_share *share, rte_be32_t member_id)
{
	return __atomic_load_n(&share->member_id, __ATOMIC_ACQUIRE) == member_id;
}

/* Finds the share of the member that a completion names. NULL if that member has left. */
static __rte_always_inline struct mx_share *
mx_share_find(struct mx_group *group, rte_be32_t member_id)
{
	struct mx_share **hint = &group->hints[rte_be_to_cpu_32(member_id) & UINT8_MAX];

	if (likely(mx_share_has(*hint, member_id)))
		return *hint;
	for (size_t i = 0; i < RTE_DIM(group->shares); i++) {
		if (mx_share_has(&group->shares[i], member_id)) {
			*hint = &group->shares[i];
			return *hint;
		}
	}
	return NULL;
}

/* A shared ring's posted mbufs. As a copy, this stays in registers while a loop stores pointers. */
struct mx_posted {
	struct rte_mbuf **mbufs;
	struct mlxring_srq *list;
	uint32_t mask;
};

static __rte_always_inline struct mx_posted
mx_posted_of(const struct mx_rx_ring *ring)
{
	return (struct mx_posted){ring->mbufs, ring->list, ring->settings.size - 1};
}

/* Takes the mbuf that a completion in a shared ring names. NULL if that WQE is not posted. */
static __rte_always_inline struct rte_mbuf *
mx_take_posted(struct mx_posted posted, uint32_t index, const enum mx_ring_kind kind)
{
	struct rte_mbuf *mbuf;

	if (kind == MX_RING_CYCLIC)
		index &= posted.mask;
	else if (mlxring_srq_release(posted.list, index) < 0)
		return NULL;
	mbuf = posted.mbufs[index];
	posted.mbufs[index] = NULL;
	return mbuf;
}

/*
 * Counts a completion that delivers no packet, and frees its mbuf. mbuf is NULL if the completion
 * named no posted WQE. share is NULL in a private ring, and if the member has left.
 */
static __rte_cold __rte_noinline void
mx_discard(struct mx_rx_ring *ring, struct rte_mbuf *mbuf, struct mx_share *share,
	   rte_be32_t member_id, unsigned int frames)
{
	if (mbuf != NULL)
		rte_mempool_put(ring->settings.pool, mbuf);
	else
		ring->refused++;
	if (ring->settings.kind == MX_RING_PRIVATE)
		ring->counters.errors += frames;
	else
		*(share != NULL ? &share->counters.errors : mx_leaver_count(ring, member_id)) +=
			frames;
}

/* Drops the packet of the error completion at the tail, but leaves the tail where it is. */
static inline void
mx_drop(struct mx_rx_ring *ring, uint32_t wqe_index, rte_be32_t member_id, unsigned int syndrome)
{
	const bool shared = ring->settings.kind != MX_RING_PRIVATE;
	struct mx_share *share = shared ? mx_share_find(ring->group, member_id) : NULL;

	/* A flushed WQE never held a frame, so it counts as no error. */
	mx_discard(ring,
		   shared ? mx_take_posted(mx_posted_of(ring), wqe_index, ring->settings.kind)
			  : ring->mbufs[ring->tail & (ring->settings.size - 1)],
		   share, member_id, syndrome != MX_SYNDROME_FLUSH);
	if (mx_syndrome_stops_rx(syndrome, shared) && (!shared || share != NULL))
		mx_ring_fail(ring, share, syndrome);
}

/* A status has one byte or two. It is only compared, so its load need not be volatile. */
static __rte_always_inline bool
mx_has_status(const uint8_t *place, uint16_t status, const size_t bytes)
{
	return bytes == 1 ? *place == (uint8_t)status : *(const uint16_t *)place == status;
}

static __rte_always_inline bool
mx_eight_alike(const uint8_t *first, size_t stride, uint16_t status, const size_t bytes)
{
#pragma GCC unroll 8
	for (size_t i = 0; i < 8; i++)
		if (!mx_has_status(&first[i * stride], status, bytes))
			return false;
	return true;
}

/* Counts the completions, up to n, that have this status. first is where the first has its own. */
static __rte_always_inline size_t
mx_count_alike(const uint8_t *first, size_t stride, uint16_t status, size_t n, const size_t bytes)
{
	const uint8_t *next = first;

	for (const uint8_t *end = first + (n - n % 8) * stride;
	     next != end && mx_eight_alike(next, stride, status, bytes);)
		next += 8 * stride;
	for (const uint8_t *end = first + n * stride;
	     next != end && mx_has_status(next, status, bytes);)
		next += stride;
	rte_io_rmb(); /* The other fields are valid only once the status says so. */
	return (size_t)(next - first) / stride;
}

/*
 * Counts the completions from cqe on, up to n, whose status equals the first's. The first must be
 * ready and good.
 */
static __rte_always_inline size_t
mx_run_length(const uint8_t *cqe, size_t stride, uint8_t status, size_t n,
	      const struct mx_cqe_format *format)
{
	const size_t count = mx_count_alike(cqe + format->status, stride, status, n, 1);

	if (format->is_damaged == NULL)
		return count;
#pragma GCC unroll 4
	for (size_t i = 1; i < count; i++)
		if (unlikely(format->is_damaged(cqe + i * stride)))
			return i;
	return count;
}

/* Of a WQE with several segments, a refill is sure to write only the first line. */
static __rte_noinline __rte_unused void
mx_prefetch_chains(const struct mx_rx_ring *ring)
{
	const size_t segs = ring->wqe_segs, per_line = RTE_CACHE_LINE_SIZE / sizeof(*ring->wqes);
	const struct mx_data_seg *wqes =
		&ring->wqes[((ring->head - ring->origin) & (ring->settings.size - 1)) * segs];

	for (size_t i = 0; i < MX_RX_USUAL_REFILL * segs; i += RTE_MAX(segs, per_line))
		rte_prefetch0_write(&wqes[i]);
}

/*
 * A long run is followed by a refill. The device has read the cache lines that this will write, so
 * the core must regain them, which can overlap with the run. A prefetch past the ring does no harm.
 */
static __rte_always_inline void
mx_prefetch_for_refill(const struct mx_rx_ring *ring, uint32_t run, const bool extras)
{
	const struct mx_data_seg *wqes;

	if (run < MX_RX_USUAL_REFILL / 2)
		return;
	rte_prefetch0_write((const void *)ring->cq.record);
	rte_prefetch0_write((const void *)ring->record);
	/* Only a ring with extras can have such WQEs. */
	if (extras && unlikely(ring->wqe_segs > 1)) {
		mx_prefetch_chains(ring);
		return;
	}
	wqes = &ring->wqes[(ring->head - ring->origin) & (ring->settings.size - 1)];
	for (size_t i = 0; i < MX_RX_USUAL_REFILL; i += RTE_CACHE_LINE_SIZE / sizeof(*wqes))
		rte_prefetch0_write(&wqes[i]);
}

/* Consumes n good completions of a private ring, where the mbufs come in order. */
static __rte_always_inline void
mx_take_own(struct mx_rx_ring *ring, const uint8_t *cqe, size_t stride, struct rte_mbuf **pkts,
	    uint32_t n, const struct mx_cqe_format *format, const bool extras)
{
	const uint32_t slot = ring->tail & (ring->settings.size - 1);

	ring->tail += n;
	mx_prefetch_for_refill(ring, n, extras);
	mx_deliver(ring, &ring->rearm, &ring->counters, &ring->mbufs[slot], pkts, n, cqe, stride,
		   slot, format, extras);
}

/*
 * Lists the mbufs of up to n completions, for as long as they name a posted WQE and have the first
 * one's word with the member's id.
 */
static __rte_always_inline uint32_t
mx_claim(const struct mx_rx_ring *ring, const uint8_t *cqe, size_t stride, struct rte_mbuf **pkts,
	 size_t n, const struct mx_cqe_format *format, const enum mx_ring_kind kind)
{
	const struct mx_posted posted = mx_posted_of(ring);
	const rte_be32_t member = *(const rte_be32_t *)&cqe[format->member_id];
	size_t i = 0;

	for (; i < n && *(const rte_be32_t *)&cqe[format->member_id] == member;
	     i++, cqe += stride) {
		struct rte_mbuf *mbuf = mx_take_posted(posted, mx_cqe_wqe_index(cqe, format), kind);

		if (unlikely(mbuf == NULL))
			break;
		pkts[i] = mbuf;
	}
	return i;
}

/* mx_take_run() in a shared ring. Consecutive packets of one member share its look-up and count. */
static __rte_always_inline struct rte_mbuf **
mx_take_shared(struct mx_rx_ring *ring, const uint8_t *cqe, size_t stride, struct rte_mbuf **pkts,
	       uint32_t n, const struct mx_cqe_format *format, const enum mx_ring_kind kind,
	       const bool extras)
{
	for (uint32_t taken; n > 0; n -= taken, cqe += taken * stride) {
		const rte_be32_t member_id = mx_cqe_member(cqe, format);
		struct mx_share *share = mx_share_find(ring->group, member_id);

		taken = mx_claim(ring, cqe, stride, pkts, share != NULL ? n : 1, format, kind);
		if (unlikely(taken == 0 || share == NULL)) {
			mx_discard(ring, taken > 0 ? *pkts : NULL, share, member_id, 1);
			taken = 1;
			continue;
		}
		mx_deliver(ring, &share->rearm, &share->counters, pkts, pkts, taken, cqe, stride,
			   MX_WQES_IN_CQES, format, extras);
		pkts += taken;
	}
	return pkts;
}

/*
 * Consumes the run of n good completions that starts at cqe. Returns the place in pkts after the
 * last packet.
 */
static __rte_always_inline struct rte_mbuf **
mx_take_run(struct mx_rx_ring *ring, const uint8_t *cqe, size_t stride, struct rte_mbuf **pkts,
	    uint32_t n, const struct mx_cqe_format *format, const enum mx_ring_kind kind,
	    const bool extras)
{
	if (kind == MX_RING_PRIVATE) {
		mx_take_own(ring, cqe, stride, pkts, n, format, extras);
		return pkts + n;
	}
	pkts = mx_take_shared(ring, cqe, stride, pkts, n, format, kind, extras);
	ring->tail += n;
	return pkts;
}

static __rte_noinline __rte_unused uint16_t
mx_receive_nothing(struct mx_rxq *rxq, enum mx_rx_path path)
{
	if (path == MX_RX_FAILED)
		mx_rxq_recover(rxq);
	return 0;
}

/*
 * Restarts any failed member, and tells whether this burst must add extras. While a member has
 * failed the group goes on receiving, with extras, because path no longer says if they are needed.
 */
static __rte_always_inline bool
mx_group_needs_extras(struct mx_rxq *rxq, enum mx_rx_path path)
{
	if (unlikely(path == MX_RX_SHARED_FAILED))
		mx_rxq_recover(rxq);
	return path != MX_RX_SHARED;
}

/*
 * The tail at which a burst must stop. A private ring stops at its last posted WQE, whatever the
 * device writes. A shared ring checks each WQE as it takes the mbuf.
 */
static __rte_always_inline uint32_t
mx_burst_end(const struct mx_rx_ring *ring, uint32_t wanted, const enum mx_ring_kind kind)
{
	return ring->tail +
	       (kind == MX_RING_PRIVATE ? RTE_MIN(wanted, mx_ring_posted(ring, kind)) : wanted);
}

static __rte_always_inline uint32_t
mx_ring_empty_slots(const struct mx_rx_ring *ring, const enum mx_ring_kind kind)
{
	return kind == MX_RING_LIST ? ring->list->room
				    : ring->settings.size - mx_ring_posted(ring, kind);
}

/* How many of these n slots of a shared cyclic ring are empty before the first that is not. */
static __rte_always_inline uint32_t
mx_vacant(struct rte_mbuf *const *mbufs, size_t n)
{
	uintptr_t any = 0;
	size_t vacant = 0;

	for (size_t i = 0; i < n; i++)
		any |= (uintptr_t)mbufs[i];
	if (likely(any == 0))
		return n;
	while (mbufs[vacant] == NULL)
		vacant++;
	return vacant;
}

/*
 * The usual refill, which reads no mbuf. Returns false if the ring or its pool does not allow it.
 */
static __rte_always_inline bool
mx_post_in_bulk(struct mx_rx_ring *ring, struct rte_mbuf **mbufs, uint32_t wqe, uint32_t n)
{
	if (unlikely(ring->data_offset == 0 || ring->wqe_segs > 1 ||
		     rte_mempool_get_bulk(ring->settings.pool, (void **)mbufs, n) < 0))
		return false;
	mx_post(&ring->wqes[wqe], mbufs, n, ring->data_offset);
	ring->head += n;
	return true;
}

static __rte_always_inline void
mx_refill_cyclic(struct mx_rx_ring *ring, uint32_t empty, const enum mx_ring_kind kind)
{
	do {
		uint32_t slot, wqe, n = RTE_MIN(empty, mx_ring_row(ring, &slot, &wqe));
		struct rte_mbuf **mbufs = &ring->mbufs[slot];

		/* WQEs are posted in order, so stop at one that has not completed. */
		if (kind == MX_RING_CYCLIC && unlikely((n = mx_vacant(mbufs, n)) == 0))
			break;
		/* A constant count unrolls the loops. */
		if (n >= MX_RX_USUAL_REFILL &&
		    likely(mx_post_in_bulk(ring, mbufs, wqe, MX_RX_USUAL_REFILL)))
			n = MX_RX_USUAL_REFILL;
		else if (!mx_post_in_bulk(ring, mbufs, wqe, n) && mx_ring_post_slowly(ring, n) < n)
			break;
		empty -= n;
	} while (unlikely(empty > 0));
	mx_ring_publish(ring);
	if (unlikely(empty > 0))
		mx_ring_wake(ring);
}

static __rte_noinline __rte_unused void
mx_refill_private_any(struct mx_rx_ring *ring, uint32_t empty)
{
	mx_refill_cyclic(ring, empty, MX_RING_PRIVATE);
}

/* With restrict, the copy out of the pool's cache needs no test for an overlap. */
static __rte_noinline __rte_unused bool
mx_post_usual(struct mx_rx_ring *ring, struct rte_mbuf **restrict mbufs, uint32_t wqe)
{
	return mx_post_in_bulk(ring, mbufs, wqe, MX_RX_USUAL_REFILL);
}

static __rte_always_inline void
mx_refill_private(struct mx_rx_ring *ring, uint32_t empty)
{
	uint32_t slot, wqe;

	if (likely(empty == MX_RX_USUAL_REFILL && mx_ring_row(ring, &slot, &wqe) >= empty &&
		   mx_post_usual(ring, &ring->mbufs[slot], wqe)))
		mx_ring_publish(ring);
	else
		mx_refill_private_any(ring, empty);
}

/*
 * Releases the CQEs and refills the ring. Polls that find no packet call this too, since otherwise
 * a ring that had run out of mbufs would never be refilled.
 */
static __rte_always_inline void
mx_burst_finish(struct mx_rx_ring *ring, uint32_t start, const enum mx_ring_kind kind)
{
	const uint32_t empty = mx_ring_empty_slots(ring, kind);

	/* Before the refill, so that every posted WQE has a free CQ slot. */
	if (ring->tail != start)
		mx_cq_release(&ring->cq, ring->tail);
	if (empty >= ring->refill_at) {
		if (kind == MX_RING_LIST)
			mx_ring_refill_list(ring);
		else if (kind == MX_RING_PRIVATE)
			mx_refill_private(ring, empty);
		else
			mx_refill_cyclic(ring, empty, kind);
	}
	/*
	 * Completions named wrong WQEs, so the right ones still look posted and block the refill.
	 * The device has run out, so the ring has to be reset.
	 */
	if (kind == MX_RING_CYCLIC && unlikely(ring->head == ring->tail) && ring->refused != 0 &&
	    !ring->lost_track)
		mx_ring_lose_track(ring, "completions that named a wrong WQE, in all",
				   ring->refused);
}

/*
 * Whether a burst should see if just one packet has come. That is common in a ring that was idle,
 * and a burst for one packet is much shorter.
 */
static __rte_always_inline bool
mx_may_be_lone(const struct mx_rx_ring *ring, enum mx_rx_path path, uint16_t wanted)
{
	return ring->idle.seen != MX_NOT_IDLE && (path == MX_RX_PLAIN || path == MX_RX_EXTRAS) &&
	       wanted > 0 && ring->head != ring->tail;
}

/* The burst for one good completion. The ring is resting on the CQE after it. */
static __rte_always_inline uint16_t
mx_receive_lone(struct mx_rx_ring *ring, const void *cqe, struct rte_mbuf **pkts,
		enum mx_rx_path path, const struct mx_cqe_format *format)
{
	/*
	 * The store that fills the mbuf waits for the CQE, and an application's read of the frame
	 * would wait for that store. This lets the two cache misses overlap.
	 */
	rte_prefetch0(RTE_PTR_ADD(ring->mbufs[ring->tail & (ring->settings.size - 1)],
				  ring->data_offset));
	if (path == MX_RX_PLAIN)
		mx_take_own(ring, cqe, 0, pkts, 1, format, false);
	else
		mx_take_own(ring, cqe, 0, pkts, 1, format, true);
	mx_burst_finish(ring, ring->tail - 1, MX_RING_PRIVATE);
	return 1;
}

#endif
