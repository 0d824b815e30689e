/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The receive steps that every family shares. A family's rx.c is compiled once for each
 * instruction set, and specialises these by constant arguments.
 */

#ifndef MX_RX_BURST_H
#define MX_RX_BURST_H

#ifdef MX_BUILD_AVX2
#include "avx2.h"
#elif defined(MX_BUILD_NEON)
#include "neon.h"
#else
#include "scalar.h"
#endif

#include <rte_mbuf_dyn.h>

#include "recovery.h"

#define MX_PREFETCH_CQES 4

/* What a completion says beyond length, type and hash. */
struct mx_cqe_extras {
	uint64_t checksum_flags;
	uint64_t timestamp;
	uint32_t flow_tag;
	uint16_t vlan_tci;
	bool vlan_stripped;
};

/* Where a family's CQE keeps its fields. */
struct mx_cqe_format {
	size_t status; /* the byte with owner and opcode */
	size_t hash;
	size_t byte_count;
	size_t wqe_index;
	size_t member_id; /* a word whose low 24 bits name the receiving member */
	unsigned int (*code)(const void *cqe);
	struct mx_cqe_extras (*extras)(const void *cqe);
	/* Optional. True for a completion without an error whose frame the family must drop. */
	bool (*is_damaged)(const void *cqe);
};

static __rte_always_inline uint8_t
mx_cqe_status(const uint8_t *cqe, const struct mx_cqe_format *format)
{
	return *(const volatile uint8_t *)&cqe[format->status];
}

/* For a completion whose status says that it is ready and good. */
static __rte_always_inline bool
mx_cqe_is_damaged(const uint8_t *cqe, const struct mx_cqe_format *format)
{
	if (format->is_damaged == NULL)
		return false;
	rte_io_rmb(); /* The other fields are valid only once the status says so. */
	return unlikely(format->is_damaged(cqe));
}

static __rte_always_inline uint32_t
mx_cqe_wqe_index(const uint8_t *cqe, const struct mx_cqe_format *format)
{
	return rte_be_to_cpu_16(*(const rte_be16_t *)&cqe[format->wqe_index]);
}

static __rte_always_inline rte_be32_t
mx_cqe_member(const uint8_t *cqe, const struct mx_cqe_format *format)
{
	return *(const rte_be32_t *)&cqe[format->member_id] & RTE_BE32(0xffffff);
}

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

/* Takes the mbuf that a completion in a shared ring names. NULL if that WQE is not posted. */
static __rte_always_inline struct rte_mbuf *
mx_take_posted(struct mx_rx_ring *ring, uint32_t index, const enum mx_ring_kind kind)
{
	struct rte_mbuf *mbuf;

	if (kind == MX_RING_CYCLIC)
		index &= ring->settings.size - 1;
	else if (mlxring_srq_release(ring->list, index) < 0)
		return NULL;
	mbuf = ring->mbufs[index];
	ring->mbufs[index] = NULL;
	return mbuf;
}

/* Adds marks and the timestamp, and takes the FCS off the length. Returns the new flags. */
static __rte_always_inline uint64_t
mx_add_rarer_extras(const struct mx_rx_extras *wanted, struct rte_mbuf *mbuf,
		    struct mx_cqe_extras cqe, uint64_t flags)
{
	if (wanted->follows_flows) {
		flags &= ~RTE_MBUF_F_RX_RSS_HASH;
		flags |= mbuf->hash.rss != 0 ? RTE_MBUF_F_RX_RSS_HASH : 0;
		flags |= cqe.flow_tag != 0 ? RTE_MBUF_F_RX_FDIR : 0;
		if (cqe.flow_tag != 0 && cqe.flow_tag != MX_FLOW_TAG_FLAG) {
			flags |= RTE_MBUF_F_RX_FDIR_ID;
			mbuf->hash.fdir.hi = cqe.flow_tag - 1;
		}
	}
	if (wanted->timestamp_flag != 0) {
		flags |= wanted->timestamp_flag;
		*RTE_MBUF_DYNFIELD(mbuf, wanted->timestamp_offset, uint64_t *) = cqe.timestamp;
	}
	if (wanted->crc_size != 0) {
		mbuf->pkt_len -= RTE_MIN(mbuf->pkt_len, wanted->crc_size);
		mbuf->data_len = mbuf->pkt_len;
	}
	return flags;
}

/* On a path with extras, adds offload results and later segments. index is the mbuf's WQE. */
static __rte_always_inline void
mx_add_extras(struct mx_rx_ring *ring, struct rte_mbuf *mbuf, struct mx_cqe_extras cqe,
	      uint32_t index)
{
	const struct mx_rx_extras *wanted = &ring->extras;
	uint64_t flags = mbuf->ol_flags | (cqe.checksum_flags & wanted->checksum_flags);

	if (cqe.vlan_stripped) {
		flags |= RTE_MBUF_F_RX_VLAN | RTE_MBUF_F_RX_VLAN_STRIPPED;
		mbuf->vlan_tci = cqe.vlan_tci;
	}
	mbuf->ol_flags = wanted->has_rarer ? mx_add_rarer_extras(wanted, mbuf, cqe, flags) : flags;
	if (ring->settings.segments > 1)
		mx_ring_take_chain(ring, index & (ring->settings.size - 1), mbuf);
}

static __rte_always_inline void
mx_count(const struct mx_rx_ring *ring, struct mx_counters *counters, uint32_t packets,
	 uint32_t bytes, const bool extras)
{
	counters->packets += packets;
	counters->bytes += bytes - (extras ? packets * ring->extras.crc_size : 0);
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
		   shared ? mx_take_posted(ring, wqe_index, ring->settings.kind)
			  : ring->mbufs[ring->tail & (ring->settings.size - 1)],
		   share, member_id, syndrome != MX_SYNDROME_FLUSH);
	if (mx_syndrome_stops_rx(syndrome, shared) && (!shared || share != NULL))
		mx_ring_fail(ring, share, syndrome);
}

/* Fills an mbuf from a good completion. index is the mbuf's WQE. */
static __rte_always_inline void
mx_deliver(struct mx_rx_ring *ring, struct rte_mbuf *mbuf, mx_template_t fields,
	   const struct mx_type_fields *types, const uint8_t *cqe, uint32_t index, mx_sum_t *sum,
	   const struct mx_cqe_format *format, const bool extras)
{
	mx_fill(mbuf, mx_template_add(fields, &types[format->code(cqe)]),
		(const rte_be32_t *)&cqe[format->hash],
		(const rte_be32_t *)&cqe[format->byte_count], sum);
	if (extras)
		mx_add_extras(ring, mbuf, format->extras(cqe), index);
}

/* mx_take_run() in a private ring, where the mbufs come in order. */
static __rte_always_inline struct rte_mbuf **
mx_take_own(struct mx_rx_ring *ring, const uint8_t *cqe, size_t stride, uint8_t status,
	    struct rte_mbuf **pkts, uint32_t n, const struct mx_cqe_format *format,
	    const bool extras)
{
	struct rte_mbuf *const *mbufs = &ring->mbufs[ring->tail & (ring->settings.size - 1)];
	const struct mx_type_fields *types = ring->types;
	const mx_template_t fields = mx_template(&ring->rearm);
	mx_sum_t sum = mx_sum(ring->longest);
	size_t i = 0;

	do {
		struct rte_mbuf *mbuf = mbufs[i];

		/* The other fields are valid only once the status says so. */
		if (format->is_damaged == NULL)
			rte_io_rmb(); /* With is_damaged, the caller has had this barrier. */
		rte_prefetch0(cqe + MX_PREFETCH_CQES * stride);
		pkts[i] = mbuf;
		mx_deliver(ring, mbuf, fields, types, cqe, ring->tail + i, &sum, format, extras);
	} while (++i < n && mx_cqe_status(cqe += stride, format) == status &&
		 !mx_cqe_is_damaged(cqe, format));
	ring->tail += i;
	mx_count(ring, &ring->counters, i, mx_sum_bytes(sum), extras);
	return pkts + i;
}

/* mx_take_run() in a shared ring. Consecutive packets of one member share its look-up and count. */
static __rte_always_inline struct rte_mbuf **
mx_take_shared(struct mx_rx_ring *ring, const uint8_t *cqe, size_t stride, uint8_t status,
	       struct rte_mbuf **pkts, uint32_t n, const struct mx_cqe_format *format,
	       const enum mx_ring_kind kind, const bool extras)
{
	const struct mx_type_fields *types = ring->types;
	const uint8_t *const start = cqe, *const end = cqe + n * stride;
	bool more;

	do {
		const rte_be32_t member_id = mx_cqe_member(cqe, format);
		struct mx_share *share = mx_share_find(ring->group, member_id);
		const mx_template_t fields =
			mx_template(likely(share != NULL) ? &share->rearm : &ring->rearm);
		struct rte_mbuf **const first = pkts;
		mx_sum_t sum = mx_sum(ring->longest);

		do {
			const uint32_t index = mx_cqe_wqe_index(cqe, format);
			struct rte_mbuf *mbuf = mx_take_posted(ring, index, kind);

			rte_prefetch0(cqe + MX_PREFETCH_CQES * stride);
			if (likely(mbuf != NULL && share != NULL)) {
				*pkts++ = mbuf;
				mx_deliver(ring, mbuf, fields, types, cqe, index, &sum, format,
					   extras);
			} else {
				mx_discard(ring, mbuf, share, member_id, 1);
			}
			cqe += stride;
			more = cqe != end && mx_cqe_status(cqe, format) == status;
			rte_io_rmb(); /* The other fields are valid only once the status says so. */
			if (format->is_damaged != NULL)
				more = more && !format->is_damaged(cqe);
		} while (more && mx_cqe_member(cqe, format) == member_id);
		if (likely(share != NULL))
			mx_count(ring, &share->counters, pkts - first, mx_sum_bytes(sum), extras);
	} while (more);
	ring->tail += (cqe - start) / stride;
	return pkts;
}

/*
 * Consumes a run: up to n completions from cqe on, for as long as their status byte equals that of
 * the first, which must be ready and good. Returns the place in pkts after the last packet.
 */
static __rte_always_inline struct rte_mbuf **
mx_take_run(struct mx_rx_ring *ring, const uint8_t *cqe, size_t stride, uint8_t status,
	    struct rte_mbuf **pkts, uint32_t n, const struct mx_cqe_format *format,
	    const enum mx_ring_kind kind, const bool extras)
{
	if (kind == MX_RING_PRIVATE)
		return mx_take_own(ring, cqe, stride, status, pkts, n, format, extras);
	return mx_take_shared(ring, cqe, stride, status, pkts, n, format, kind, extras);
}

static __rte_always_inline uint16_t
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

static __rte_always_inline void
mx_refill_cyclic(struct mx_rx_ring *ring, uint32_t empty, const enum mx_ring_kind kind)
{
	do {
		uint32_t slot, wqe, n = RTE_MIN(empty, mx_ring_row(ring, &slot, &wqe));
		struct rte_mbuf **mbufs = &ring->mbufs[slot];

		if (kind == MX_RING_CYCLIC) {
			uint32_t most = n;

			/* WQEs are posted in order, so stop at one that has not completed. */
			for (n = 0; n < most && mbufs[n] == NULL; n++)
				continue;
			if (unlikely(n == 0))
				break;
		}
		if (likely(ring->data_offset != 0 &&
			   rte_mempool_get_bulk(ring->settings.pool, (void **)mbufs, n) == 0)) {
			mx_post(&ring->wqes[wqe], mbufs, n, ring->data_offset);
			ring->head += n;
		} else if (mx_ring_post_slowly(ring, n) < n) {
			break;
		}
		empty -= n;
	} while (unlikely(empty > 0));
	mx_ring_publish(ring);
}

/*
 * Releases the CQEs and refills the ring. Polls that find no packet call this too, since otherwise
 * a ring that had run out of mbufs would never be refilled.
 */
static __rte_always_inline void
mx_burst_finish(struct mx_rx_ring *ring, uint32_t start, const enum mx_ring_kind kind)
{
	uint32_t empty = kind == MX_RING_LIST ? ring->list->room
					      : ring->settings.size - mx_ring_posted(ring, kind);

	/* Before the refill, so that every posted WQE has a free CQ slot. */
	if (ring->tail != start)
		mx_cq_release(&ring->cq, ring->tail);
	if (empty >= ring->refill_at && kind == MX_RING_LIST)
		mx_ring_refill_list(ring);
	else if (empty >= ring->refill_at)
		mx_refill_cyclic(ring, empty, kind);
	/*
	 * Completions named wrong WQEs, so the right ones still look posted and block the refill.
	 * The device has run out, so the ring has to be reset.
	 */
	if (kind == MX_RING_CYCLIC && unlikely(ring->head == ring->tail) && ring->refused != 0 &&
	    !ring->lost_track)
		mx_ring_lose_track(ring, "completions that named a wrong WQE, in all",
				   ring->refused);
}

#endif
