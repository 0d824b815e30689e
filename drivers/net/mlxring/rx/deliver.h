/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Fills mbufs from good completions. One pass writes the fields that most applications use, with
 * the steps of an instruction set. Whatever else a queue needs comes in a second pass.
 */

#ifndef MX_RX_DELIVER_H
#define MX_RX_DELIVER_H

#ifdef MX_BUILD_AVX2
#include "avx2.h"
#elif defined(MX_BUILD_NEON)
#include "neon.h"
#else
#include "scalar.h"
#endif

#include <rte_mbuf_dyn.h>

#include "device/clock.h"

/* In place of the WQE of a run's first packet: each CQE names its own. */
#define MX_WQES_IN_CQES UINT32_MAX

#ifndef MX_HAS_OWN_FILL
/* Fills an mbuf from a whole CQE. With extras, that includes the results of offloads. */
static __rte_always_inline void
mx_fill(struct mx_run *run, struct rte_mbuf *mbuf, const struct mx_type_fields *type,
	const void *cqe, const struct mx_cqe_format *format, const bool extras)
{
	struct mx_run own = *run;

	mx_run_add_type(&own, type);
	if (extras)
		mx_run_add_results(&own, mx_cqe_flags(cqe, format) & run->wanted_flags,
				   mx_cqe_tag(cqe, format));
	run->bytes += mx_store(&own, mbuf, RTE_PTR_ADD(cqe, format->hash),
			       RTE_PTR_ADD(cqe, format->byte_count));
}
#endif

/* For a run of packets that share all but length and hash with one CQE. */
static __rte_always_inline struct mx_run
mx_run_like(const struct mx_rx_ring *ring, const struct mx_rearm *rearm, const void *cqe,
	    const struct mx_cqe_format *format, const bool extras)
{
	struct mx_run run = mx_run(rearm, ring->longest);

	mx_run_add_type(&run, format->type(ring->types, cqe));
	if (extras)
		mx_run_add_results(&run, mx_cqe_flags(cqe, format) & ring->extras.result_flags,
				   mx_cqe_tag(cqe, format));
	return run;
}

static __rte_always_inline void
mx_count(const struct mx_rx_ring *ring, struct mx_counters *counters, uint32_t packets,
	 uint32_t bytes, const bool extras)
{
	counters->packets += packets;
	counters->bytes += bytes - (extras ? packets * ring->extras.crc_size : 0);
}

/* Gives an mbuf the mark that a flow tag stands for, if any, and returns the flags it needs. */
static __rte_always_inline uint64_t
mx_add_mark(struct rte_mbuf *mbuf, uint32_t flow_tag)
{
	if (flow_tag - 1 >= MX_FLOW_TAG_FLAG - 1)
		return flow_tag != 0 ? RTE_MBUF_F_RX_FDIR : 0;
	mbuf->hash.fdir.hi = flow_tag - 1;
	return RTE_MBUF_F_RX_FDIR | RTE_MBUF_F_RX_FDIR_ID;
}

/* Adds marks and the timestamp, and takes the FCS off the length. */
static __rte_always_inline void
mx_add_rarer(const struct mx_rx_extras *wanted, struct rte_mbuf *mbuf, const void *entry,
	     const struct mx_cqe_format *format)
{
	const struct mx_cqe_rarer cqe =
		format->rarer != NULL ? format->rarer(entry) : (struct mx_cqe_rarer){0};
	uint64_t flags = mbuf->ol_flags;

	if (wanted->follows_flows) {
		flags &= ~RTE_MBUF_F_RX_RSS_HASH;
		flags |= mbuf->hash.rss != 0 ? RTE_MBUF_F_RX_RSS_HASH : 0;
		flags |= mx_add_mark(mbuf, cqe.flow_tag);
	}
	if (wanted->timestamp_flag != 0) {
		flags |= wanted->timestamp_flag;
		*RTE_MBUF_DYNFIELD(mbuf, wanted->timestamp_offset, uint64_t *) =
			mx_time_from_adapter(cqe.timestamp, wanted->clock_gap);
	}
	if (wanted->crc_size != 0) {
		mbuf->pkt_len -= RTE_MIN(mbuf->pkt_len, wanted->crc_size);
		mbuf->data_len = mbuf->pkt_len;
	}
	mbuf->ol_flags = flags;
}

/*
 * The second pass over n packets. Their CQEs lie stride apart, and their WQEs follow each other
 * from first_wqe on.
 */
static __rte_noinline __rte_unused void
mx_second_pass(struct mx_rx_ring *ring, struct rte_mbuf *const *pkts, size_t n, const uint8_t *cqe,
	       size_t stride, uint32_t first_wqe, const struct mx_cqe_format *format)
{
	const struct mx_rx_extras wanted = ring->extras;
	const uint32_t first_room = ring->settings.parts[0].length;

	if (wanted.has_rarer)
		for (size_t i = 0; i < n; i++)
			mx_add_rarer(&wanted, pkts[i], cqe + i * stride, format);
	if (format->mend_merged != NULL && wanted.has_lro)
		format->mend_merged(ring, pkts, n, cqe, stride);
	if (unlikely(wanted.closes_holes))
		mx_ring_close_holes(ring, pkts, n);
	if (ring->settings.segments == 1)
		return;
	for (size_t i = 0; i < n; i++) {
		uint32_t wqe;

		if (likely(pkts[i]->pkt_len + wanted.crc_size <= first_room))
			continue;
		wqe = first_wqe == MX_WQES_IN_CQES ? mx_cqe_wqe_index(cqe + i * stride, format)
						   : first_wqe + i;
		mx_ring_take_chain(ring, wqe & (ring->settings.size - 1), pkts[i]);
	}
}
/* The two lists may be the same. */
static __rte_always_inline void
mx_list_four(struct rte_mbuf **to, struct rte_mbuf *const *from)
{
	struct four {
		struct rte_mbuf *mbufs[4];
	};

	*(struct four *)to = *(const struct four *)from;
}

/* Starts to fetch each frame's first cache line, if the application has asked for that. */
static __rte_always_inline void
mx_prefetch_frames(const struct mx_rx_ring *ring, struct rte_mbuf *const *mbufs, size_t n)
{
	const uint64_t offset = ring->data_offset;

	if (likely(!ring->prefetches))
		return;
	if (offset != 0) {
#pragma GCC unroll 4
		for (size_t i = 0; i < n; i++)
			rte_prefetch0(RTE_PTR_ADD(mbufs[i], offset));
	} else {
		for (size_t i = 0; i < n; i++)
			rte_prefetch0(
				RTE_PTR_ADD(mbufs[i]->buf_addr, ring->settings.parts[0].offset));
	}
}

/* Fills n mbufs from as many CQEs, counts them, and lists them in pkts, which may be mbufs. */
static __rte_always_inline void
mx_deliver(struct mx_rx_ring *ring, const struct mx_rearm *rearm, struct mx_counters *counters,
	   struct rte_mbuf *const *mbufs, struct rte_mbuf **pkts, size_t n, const uint8_t *first,
	   size_t stride, uint32_t first_wqe, const struct mx_cqe_format *format, const bool extras)
{
	const struct mx_type_fields *types = ring->types;
	struct mx_run run = mx_run(rearm, ring->longest);
	const uint8_t *cqe = first;
	size_t i = 0;

	if (extras)
		mx_run_want(&run, ring->extras.result_flags, format);
	mx_prefetch_frames(ring, mbufs, n);
	for (; i != n - n % 4; i += 4) {
		for (size_t j = 0; j < 4; j++, cqe += stride)
			mx_fill(&run, mbufs[i + j], format->type(types, cqe), cqe, format, extras);
		mx_list_four(&pkts[i], &mbufs[i]);
	}
	for (; i < n; i++, cqe += stride)
		mx_fill(&run, pkts[i] = mbufs[i], format->type(types, cqe), cqe, format, extras);
	mx_count(ring, counters, n, mx_run_bytes(&run), extras);
	if (extras && ring->extras.has_second_pass)
		mx_second_pass(ring, pkts, n, first, stride, first_wqe, format);
}

#endif
