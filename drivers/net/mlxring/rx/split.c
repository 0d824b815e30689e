/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The quick refill of a ring whose segments have pools of their own or pinned buffers, and what a
 * ring with holes does to its packets. A hole is a data segment with the null key, which stays as
 * mx_ring_post_chain() has written it.
 */

#include <string.h>

#include "ring.h"

void
mx_ring_prepare_split(struct mx_rx_ring *ring)
{
	ring->has_part_keys = true;
	for (uint16_t i = 0; ring->has_part_keys && i <= ring->settings.part_count; i++) {
		ring->has_part_keys = mx_keys_load_pool(&ring->keys, ring->settings.parts[i].pool);
		ring->part_keys[i] = ring->keys.current.lkey;
	}
}

/*
 * Segment i of n WQEs is a column. A WQE lacks its mbuf there if it has fewer unused ones than
 * this.
 */
static __rte_always_inline uint8_t
enough_for(const struct mx_rx_ring *ring, size_t column)
{
	return ring->settings.segments - column;
}

/* Takes the mbufs that n WQEs lack, column after column, or none. */
static bool
take_columns(const struct mx_rx_ring *ring, const uint8_t *unused, size_t n,
	     struct rte_mbuf **fresh)
{
	size_t taken = 0;

	for (size_t column = 0; column < ring->settings.segments; column++) {
		const uint8_t enough = enough_for(ring, column);
		uint8_t count = 0;

		for (size_t i = 0; i < n; i++)
			count += unused[i] < enough;
		if (count == 0)
			break;
		if (rte_mempool_get_bulk(mx_rx_part(&ring->settings, column)->pool,
					 (void **)&fresh[taken], count) < 0) {
			mx_put_back(fresh, taken);
			return false;
		}
		taken += count;
	}
	return true;
}

bool
mx_ring_renew_split(struct mx_rx_ring *ring, uint32_t slot, struct mx_data_seg *wqe, size_t n)
{
	const size_t segments = ring->settings.segments, wqe_segs = ring->wqe_segs;
	struct rte_mbuf *fresh[MX_CHAIN_BATCH], **next = fresh;
	uint8_t *const unused = &ring->unused[slot];

	if (!take_columns(ring, unused, n, fresh))
		return false;
	for (size_t column = 0; column < segments; column++, wqe++) {
		const struct mx_rx_part *part = mx_rx_part(&ring->settings, column);
		const rte_be32_t lkey = ring->part_keys[part - ring->settings.parts];
		const uint16_t offset = part->offset, length = part->length;
		const uint8_t enough = enough_for(ring, column);
		const size_t step = column == 0 ? 1 : segments - 1;
		struct rte_mbuf **place =
			column == 0 ? &ring->mbufs[slot] : &mx_later_mbufs(ring, slot)[column - 1];
		struct mx_data_seg *seg = wqe += part->skip != 0;

		for (size_t i = 0; i < n; i++, place += step, seg += wqe_segs) {
			struct rte_mbuf *mbuf;

			if (unused[i] >= enough)
				continue;
			*place = mbuf = *next++;
			*seg = mx_data_seg((uintptr_t)mbuf->buf_addr + offset, length, lkey);
		}
	}
	memset(unused, (int)segments - 1, n);
	return true;
}

void
mx_ring_close_holes(struct mx_rx_ring *ring, struct rte_mbuf *const *pkts, size_t n)
{
	const struct mx_rx_part *const end = &ring->settings.parts[ring->settings.part_count];

	for (size_t i = 0; i < n; i++) {
		uint32_t left = pkts[i]->pkt_len, lost = 0;

		for (const struct mx_rx_part *part = ring->settings.parts; part < end; part++) {
			lost += RTE_MIN(left, part->skip);
			left -= RTE_MIN(left, (uint32_t)part->skip + part->length);
		}
		pkts[i]->pkt_len -= lost;
		pkts[i]->data_len = pkts[i]->pkt_len;
		ring->counters.bytes -= lost;
	}
}

uint16_t
mx_ring_drop_empty(struct mx_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n)
{
	uint16_t kept = 0;

	for (uint16_t i = 0; i < n; i++) {
		if (likely(pkts[i]->pkt_len > 0))
			pkts[kept++] = pkts[i];
		else
			rte_mbuf_raw_free(pkts[i]);
	}
	ring->counters.packets -= n - kept;
	return kept;
}
