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
	size_t tag; /* a word whose low 24 bits name the receiving member */
	unsigned int (*class)(const void *cqe);
	struct mx_cqe_extras (*extras)(const void *cqe);
	/* Optional. A run ends before such a completion, which the family then drops. */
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
mx_cqe_tag(const uint8_t *cqe, const struct mx_cqe_format *format)
{
	return *(const rte_be32_t *)&cqe[format->tag] & RTE_BE32(0xffffff);
}

static __rte_always_inline bool
mx_member_has(const struct mx_member *member, rte_be32_t tag)
{
	return __atomic_load_n(&member->tag, __ATOMIC_ACQUIRE) == tag;
}

/* Returns NULL if the member has stopped. */
static __rte_always_inline struct mx_member *
mx_member_find(struct mx_members *members, rte_be32_t tag)
{
	struct mx_member **hint = &members->hints[rte_be_to_cpu_32(tag) & UINT8_MAX];

	if (likely(mx_member_has(*hint, tag)))
		return *hint;
	for (size_t i = 0; i < RTE_DIM(members->by_port); i++) {
		if (mx_member_has(&members->by_port[i], tag)) {
			*hint = &members->by_port[i];
			return *hint;
		}
	}
	return NULL;
}

/* Takes the mbuf that a completion in a shared ring names. NULL if that WQE is not posted. */
static __rte_always_inline struct rte_mbuf *
mx_claim(struct mx_rxq *rxq, uint32_t index, const enum mx_ring ring)
{
	struct rte_mbuf *mbuf;

	if (ring == MX_RING_CYCLIC)
		index &= rxq->settings.size - 1;
	else if (mlxring_srq_release(rxq->list, index) < 0)
		return NULL;
	mbuf = rxq->mbufs[index];
	rxq->mbufs[index] = NULL;
	return mbuf;
}

/* Completes a filled mbuf on the MX_RX_EXTRAS path. index names its WQE. */
static __rte_always_inline void
mx_add_extras(struct mx_rxq *rxq, struct rte_mbuf *mbuf, struct mx_cqe_extras cqe, uint32_t index)
{
	const struct mx_rx_extras *wanted = &rxq->extras;
	uint64_t flags = mbuf->ol_flags | (cqe.checksum_flags & wanted->checksum_flags);

	if (cqe.vlan_stripped) {
		flags |= RTE_MBUF_F_RX_VLAN | RTE_MBUF_F_RX_VLAN_STRIPPED;
		mbuf->vlan_tci = cqe.vlan_tci;
	}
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
	mbuf->ol_flags = flags;
	if (wanted->crc_size != 0) {
		mbuf->pkt_len -= RTE_MIN(mbuf->pkt_len, wanted->crc_size);
		mbuf->data_len = mbuf->pkt_len;
	}
	if (rxq->settings.segments > 1)
		mx_rxq_take_chain(rxq, index & (rxq->settings.size - 1), mbuf);
}

static __rte_always_inline void
mx_count(const struct mx_rxq *rxq, struct mx_counters *counters, uint32_t packets, uint32_t bytes,
	 const bool extras)
{
	counters->packets += packets;
	counters->bytes += bytes - (extras ? packets * rxq->extras.crc_size : 0);
}

/* Counts a completion that delivers nothing. mbuf and member are NULL where there is none. */
static __rte_cold __rte_noinline void
mx_discard(struct mx_rxq *rxq, struct rte_mbuf *mbuf, struct mx_member *member, rte_be32_t tag,
	   unsigned int frames)
{
	if (mbuf != NULL)
		rte_mempool_put(rxq->settings.pool, mbuf);
	else
		rxq->refused++;
	if (rxq->settings.ring == MX_RING_PRIVATE)
		rxq->stats.total.errors += frames;
	else
		*(member != NULL ? &member->counters.errors : mx_leaver_count(rxq, tag)) += frames;
}

/* Drops the packet of the error completion at the tail, but leaves the tail where it is. */
static inline void
mx_drop(struct mx_rxq *rxq, uint32_t wqe_index, rte_be32_t tag, unsigned int syndrome)
{
	const bool shared = rxq->settings.ring != MX_RING_PRIVATE;
	struct mx_member *member = shared ? mx_member_find(rxq->members, tag) : NULL;

	/* A flush returns a WQE that no frame has taken. */
	mx_discard(rxq,
		   shared ? mx_claim(rxq, wqe_index, rxq->settings.ring)
			  : rxq->mbufs[rxq->tail & (rxq->settings.size - 1)],
		   member, tag, syndrome != MX_SYNDROME_FLUSH);
	if (mx_syndrome_stops_rx(syndrome, shared) && (!shared || member != NULL))
		mx_rxq_fail(rxq, member, syndrome);
}

/* Fills an mbuf from a good completion. index names its WQE. */
static __rte_always_inline void
mx_deliver(struct mx_rxq *rxq, struct rte_mbuf *mbuf, mx_fields_t fields,
	   const struct mx_class_fields *classes, const uint8_t *cqe, uint32_t index, mx_sum_t *sum,
	   const struct mx_cqe_format *format, const bool extras)
{
	mx_fill(mbuf, mx_fields_add(fields, &classes[format->class(cqe)]),
		(const rte_be32_t *)&cqe[format->hash],
		(const rte_be32_t *)&cqe[format->byte_count], sum);
	if (extras)
		mx_add_extras(rxq, mbuf, format->extras(cqe), index);
}

/* mx_take_run() in a private ring, where the mbufs come in order. */
static __rte_always_inline struct rte_mbuf **
mx_take_own(struct mx_rxq *rxq, const uint8_t *cqe, size_t stride, uint8_t status,
	    struct rte_mbuf **pkts, uint32_t n, const struct mx_cqe_format *format,
	    const bool extras)
{
	struct rte_mbuf *const *mbufs = &rxq->mbufs[rxq->tail & (rxq->settings.size - 1)];
	const struct mx_class_fields *classes = rxq->classes;
	const mx_fields_t fields = mx_fields(&rxq->rearm);
	mx_sum_t sum = mx_sum(rxq->longest);
	size_t i = 0;

	do {
		struct rte_mbuf *mbuf = mbufs[i];

		/* The other fields are valid only once the status says so. */
		if (format->is_damaged == NULL)
			rte_io_rmb(); /* Otherwise the test for damage has had this barrier. */
		rte_prefetch0(cqe + MX_PREFETCH_CQES * stride);
		pkts[i] = mbuf;
		mx_deliver(rxq, mbuf, fields, classes, cqe, rxq->tail + i, &sum, format, extras);
	} while (++i < n && mx_cqe_status(cqe += stride, format) == status &&
		 !mx_cqe_is_damaged(cqe, format));
	rxq->tail += i;
	mx_count(rxq, &rxq->stats.total, i, mx_sum_bytes(sum), extras);
	return pkts + i;
}

/* mx_take_run() in a shared ring. Consecutive packets of one member share its look-up and count. */
static __rte_always_inline struct rte_mbuf **
mx_take_shared(struct mx_rxq *rxq, const uint8_t *cqe, size_t stride, uint8_t status,
	       struct rte_mbuf **pkts, uint32_t n, const struct mx_cqe_format *format,
	       const enum mx_ring ring, const bool extras)
{
	const struct mx_class_fields *classes = rxq->classes;
	const uint8_t *const start = cqe, *const end = cqe + n * stride;
	bool more;

	do {
		const rte_be32_t tag = mx_cqe_tag(cqe, format);
		struct mx_member *member = mx_member_find(rxq->members, tag);
		const mx_fields_t fields =
			mx_fields(likely(member != NULL) ? &member->rearm : &rxq->rearm);
		struct rte_mbuf **const first = pkts;
		mx_sum_t sum = mx_sum(rxq->longest);

		do {
			const uint32_t index = mx_cqe_wqe_index(cqe, format);
			struct rte_mbuf *mbuf = mx_claim(rxq, index, ring);

			rte_prefetch0(cqe + MX_PREFETCH_CQES * stride);
			if (likely(mbuf != NULL && member != NULL)) {
				*pkts++ = mbuf;
				mx_deliver(rxq, mbuf, fields, classes, cqe, index, &sum, format,
					   extras);
			} else {
				mx_discard(rxq, mbuf, member, tag, 1);
			}
			cqe += stride;
			more = cqe != end && mx_cqe_status(cqe, format) == status;
			rte_io_rmb(); /* The other fields are valid only once the status says so. */
			if (format->is_damaged != NULL)
				more = more && !format->is_damaged(cqe);
		} while (more && mx_cqe_tag(cqe, format) == tag);
		if (likely(member != NULL))
			mx_count(rxq, &member->counters, pkts - first, mx_sum_bytes(sum), extras);
	} while (more);
	rxq->tail += (cqe - start) / stride;
	return pkts;
}

/*
 * Consumes up to n completions from cqe on, while they have the status of the first, which is
 * ready and good. Returns the end of the packets.
 */
static __rte_always_inline struct rte_mbuf **
mx_take_run(struct mx_rxq *rxq, const uint8_t *cqe, size_t stride, uint8_t status,
	    struct rte_mbuf **pkts, uint32_t n, const struct mx_cqe_format *format,
	    const enum mx_ring ring, const bool extras)
{
	if (ring == MX_RING_PRIVATE)
		return mx_take_own(rxq, cqe, stride, status, pkts, n, format, extras);
	return mx_take_shared(rxq, cqe, stride, status, pkts, n, format, ring, extras);
}

static __rte_always_inline uint16_t
mx_receive_nothing(struct mx_rxq *rxq, enum mx_rx_path path)
{
	if (path == MX_RX_FAILED)
		mx_rxq_recover(rxq);
	return 0;
}

/* A group goes on receiving while a member has failed, on the path that suits every packet. */
static __rte_always_inline bool
mx_group_needs_extras(struct mx_rxq *member)
{
	const enum mx_rx_path path = mx_rxq_path(member->group);

	if (unlikely(path == MX_RX_FAILED))
		mx_rxq_recover(member);
	return path != MX_RX_PLAIN;
}

/* Where a burst must stop. Whatever the device writes, only posted slots are delivered. */
static __rte_always_inline uint32_t
mx_burst_end(const struct mx_rxq *rxq, uint32_t wanted, const enum mx_ring ring)
{
	return rxq->tail +
	       (ring == MX_RING_PRIVATE ? RTE_MIN(wanted, mx_rxq_posted(rxq, ring)) : wanted);
}

static __rte_always_inline void
mx_refill_cyclic(struct mx_rxq *rxq, uint32_t empty, const enum mx_ring ring)
{
	do {
		uint32_t slot, wqe, n = RTE_MIN(empty, mx_rxq_row(rxq, &slot, &wqe));
		struct rte_mbuf **mbufs = &rxq->mbufs[slot];

		if (ring == MX_RING_CYCLIC) {
			uint32_t most = n;

			/* A WQE that the device has not finished holds up those behind it. */
			for (n = 0; n < most && mbufs[n] == NULL; n++)
				continue;
			if (unlikely(n == 0))
				break;
		}
		if (likely(rxq->data_offset != 0 &&
			   rte_mempool_get_bulk(rxq->settings.pool, (void **)mbufs, n) == 0)) {
			mx_post(&rxq->wqes[wqe], mbufs, n, rxq->data_offset);
			rxq->head += n;
		} else if (mx_rxq_post_slowly(rxq, n) < n) {
			break;
		}
		empty -= n;
	} while (unlikely(empty > 0));
	mx_rxq_publish(rxq);
}

/* Ends every poll, empty ones too: that is what ends a shortage of mbufs. */
static __rte_always_inline void
mx_burst_finish(struct mx_rxq *rxq, uint32_t start, const enum mx_ring ring)
{
	uint32_t empty = ring == MX_RING_LIST ? rxq->list->room
					      : rxq->settings.size - mx_rxq_posted(rxq, ring);

	/* Before the refill, so that every posted WQE has a free CQ slot. */
	if (rxq->tail != start)
		mx_cq_release(&rxq->cq, rxq->tail);
	if (empty >= rxq->refill_at && ring == MX_RING_LIST)
		mx_rxq_refill_list(rxq);
	else if (empty >= rxq->refill_at)
		mx_refill_cyclic(rxq, empty, ring);
	/* The WQEs that those should have named hold up the refill, and the device has none left.
	 */
	if (ring == MX_RING_CYCLIC && unlikely(rxq->head == rxq->tail) && rxq->refused != 0 &&
	    !rxq->lost_track)
		mx_rxq_lose_track(rxq, "completions that named a wrong WQE, in all", rxq->refused);
}

#endif
