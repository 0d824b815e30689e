/* SPDX-License-Identifier: BSD-3-Clause */

/* The mbufs of a striding ring, and the frames that a burst can neither simply copy nor attach. */

#include <string.h>

#include "strides.h"

bool
mx_strides_scrape(struct mx_rx_ring *ring)
{
	struct mx_strides *strides = ring->strides;

	for (strides->stashed = MX_STRIDE_STASH / 2; strides->stashed > 0; strides->stashed /= 2)
		if (rte_mempool_get_bulk(ring->settings.pool, (void **)mx_strides_stash(strides),
					 strides->stashed) == 0)
			return true;
	ring->counters.no_mbuf++;
	return false;
}

/*
 * How many of a frame's remaining bytes go into an mbuf with this room. A kept FCS must follow the
 * last byte, so that byte waits for the next mbuf if the two do not fit.
 */
static uint32_t
portion(const struct mx_rx_ring *ring, uint32_t length, uint32_t room)
{
	if (length > room)
		return room;
	return length + ring->extras.crc_size > room && length > 1 ? length - 1 : length;
}

/* Copies bytes into a new chain without headroom. NULL if the pool runs dry. */
static struct rte_mbuf *
copy_to_chain(struct mx_rx_ring *ring, const char *data, uint32_t length, uint16_t *segments)
{
	struct mx_strides *strides = ring->strides;
	struct rte_mbuf *first = NULL, **link = &first;

	for (*segments = 0; length > 0; ++*segments) {
		struct rte_mbuf *mbuf;

		if (!mx_strides_have_mbuf(ring)) {
			rte_pktmbuf_free(first);
			return NULL;
		}
		mbuf = mx_strides_take_mbuf(strides);
		rte_pktmbuf_reset(mbuf);
		mbuf->data_off = 0;
		mbuf->data_len = portion(ring, length, mbuf->buf_len);
		length -= mbuf->data_len;
		memcpy(mbuf->buf_addr, data,
		       RTE_MIN(mbuf->data_len + ring->extras.crc_size, mbuf->buf_len));
		data += mbuf->data_len;
		*link = mbuf;
		link = &mbuf->next;
	}
	return first;
}

enum mx_frame_outcome
mx_strides_place(struct mx_rx_ring *ring, struct rte_mbuf *mbuf, uint32_t length, uint32_t span)
{
	struct mx_strides *strides = ring->strides;
	struct mx_stride_buffer *buffer = *mx_strides_present(strides);
	char *data = mx_strides_next(ring);
	const bool scatter = (ring->settings.offloads & RTE_ETH_RX_OFFLOAD_SCATTER) != 0;
	const bool fits = length <= ring->settings.parts[0].length;
	const bool attaches =
		(scatter ? length > strides->copy_max && !mx_strides_prefer_copies(strides)
			 : !fits) &&
		span > RTE_PKTMBUF_HEADROOM && mx_strides_have_spare(strides);
	const uint32_t room =
		attaches ? span - RTE_PKTMBUF_HEADROOM : ring->settings.parts[0].length;
	/* An attached frame can make room for its FCS by moving, as below. */
	const uint32_t first =
		attaches ? RTE_MIN(mbuf->pkt_len, room) : portion(ring, mbuf->pkt_len, room);
	uint16_t more;

	if (!scatter && !fits && !attaches) {
		mx_report(&ring->drop_log,
			  "%s dropped a frame of %u bytes, which fits no mbuf while the "
			  "application holds every spare stride buffer; enable scatter",
			  ring->placement.owner, length);
		ring->counters.errors++;
		return MX_FRAME_SKIPPED;
	}
	if (scatter && mbuf->pkt_len > first) {
		mbuf->next = copy_to_chain(ring, data + first, mbuf->pkt_len - first, &more);
		if (mbuf->next == NULL)
			return MX_FRAME_POSTPONED;
		mbuf->nb_segs += more;
		mbuf->data_len = first;
	} else if (attaches && length > room) {
		/* The frame reaches into the next one's headroom, so move it back into its own. */
		mbuf->data_off -= length - room;
		memmove(data - (length - room), data, length);
	}
	if (attaches) {
		mx_strides_attach(buffer, strides->used, mbuf, data, span);
		mbuf->ol_flags |= RTE_MBUF_F_EXTERNAL;
		strides->attached++;
	} else {
		memcpy(rte_pktmbuf_mtod(mbuf, void *), data, RTE_MIN(length, room));
	}
	return MX_FRAME_DELIVERED;
}
