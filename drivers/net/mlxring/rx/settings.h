/* SPDX-License-Identifier: BSD-3-Clause */

/* The settings of an Rx queue's ring. The members of a group must agree on all of them. */

#ifndef MX_RX_SETTINGS_H
#define MX_RX_SETTINGS_H

#include "base/limits.h"

#define MX_MAX_SPLIT 8
/* The length of a hole that takes whatever a frame has left. */
#define MX_REST_OF_FRAME 16384u
/* The default of rx_free_thresh, and the size of most applications' bursts. */
#define MX_RX_USUAL_REFILL 32u

/*
 * The most strides of a WQE if each has a segment: with the header, they need a WQE of 512 bytes.
 */
#define MX_MBUF_STRIDES 16u

/* Where one segment of a packet goes. */
struct mx_rx_part {
	struct rte_mempool *pool;
	uint16_t offset;
	uint16_t length;
	uint16_t skip; /* bytes of the frame that the adapter discards just before this part */
};

struct mx_rx_settings {
	struct rte_mempool *pool;
	uint32_t size; /* the number of WQEs; in a striding ring, of strides */
	uint16_t segments; /* mbufs in each WQE */
	uint16_t free_thresh;
	enum mx_ring_kind kind;
	uint8_t log_strides; /* in a WQE; 0 unless the queue strides */
	uint8_t log_stride_size;
	bool mbuf_strides; /* each stride is an mbuf; otherwise a WQE's strides share one buffer */
	bool compress;
	bool enhanced; /* compressed blocks have the enhanced layout */
	uint8_t mini_format; /* an enum mx_mini_format, or 0 without compression */
	bool pads; /* the adapter writes the whole of each frame's last cache line */
	bool interrupts;
	bool discards_rest; /* the adapter discards what follows the last part */
	uint8_t holes; /* a WQE's data segments that discard, and so have no mbuf */
	uint64_t offloads;
	uint64_t rss_types;
	uint32_t descs; /* as the application counts them */
	uint32_t room; /* bytes for a frame, up to the end of its last mbuf */
	/* The longest packet that LRO may merge, or 0. A group's members may differ in this. */
	uint32_t lro_size;
	/*
	 * The number of parts that the application gave. parts[part_count] describes every further
	 * segment.
	 */
	uint16_t part_count;
	struct mx_rx_part parts[MX_MAX_SPLIT + 1];
};

static inline const struct mx_rx_part *
mx_rx_part(const struct mx_rx_settings *settings, unsigned int segment)
{
	return &settings->parts[RTE_MIN(segment, settings->part_count)];
}

static inline bool
mx_rx_splits(const struct mx_rx_settings *settings)
{
	return settings->part_count > 1 || settings->holes > 0;
}

/* Whether a WQE has several data segments. */
static inline bool
mx_rx_has_chains(const struct mx_rx_settings *settings)
{
	return settings->segments > 1 || settings->holes > 0;
}

static inline bool
mx_rx_is_striding(const struct mx_rx_settings *settings)
{
	return settings->log_strides != 0;
}

static inline bool
mx_rx_has_stride_buffers(const struct mx_rx_settings *settings)
{
	return mx_rx_is_striding(settings) && !settings->mbuf_strides;
}

static inline bool
mx_rx_minis_lack_hash(const struct mx_rx_settings *settings)
{
	return settings->mini_format > MX_MINI_HASH;
}

/* The bytes in the strides of one WQE */
static inline uint32_t
mx_strides_span(const struct mx_rx_settings *settings)
{
	return 1u << (settings->log_strides + settings->log_stride_size);
}

#endif
