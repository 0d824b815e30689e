/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * WQEs of several mbufs, for scatter and buffer split. A packet takes the first and as many more as
 * it fills. The others stay in the WQE for its next turn.
 */

#include <string.h>

#include "ring.h"

/* Takes mbufs for a WQE's first n segments, or none. */
static bool
take_mbufs(const struct mx_rx_ring *ring, struct rte_mbuf **mbufs, unsigned int n)
{
	if (ring->settings.part_count == 1)
		return rte_mempool_get_bulk(ring->settings.pool, (void **)mbufs, n) == 0;
	for (unsigned int i = 0; i < n; i++) {
		mbufs[i] = rte_mbuf_raw_alloc(mx_rx_part(&ring->settings, i)->pool);
		if (unlikely(mbufs[i] == NULL)) {
			mx_put_back(mbufs, i);
			return false;
		}
	}
	return true;
}

/* ASSUMED: the null key takes any address and any length. */
static struct mx_data_seg
hole(const struct mx_rx_ring *ring, uint32_t length)
{
	return mx_data_seg(0, length, ring->null_key);
}

bool
mx_ring_post_chain(struct mx_rx_ring *ring, uint32_t slot, struct mx_data_seg *wqe)
{
	const size_t segments = ring->settings.segments;
	const struct mx_rx_part *part = ring->settings.parts,
				*const last = &ring->settings.parts[ring->settings.part_count];
	struct rte_mbuf **later = mx_later_mbufs(ring, slot), *mbufs[MX_MAX_RX_SEGMENTS];
	struct rte_mbuf **place = &ring->mbufs[slot];
	const size_t n = segments - ring->unused[slot], used = segments + ring->settings.holes;
	struct mx_data_seg *seg = wqe;

	if (unlikely(!take_mbufs(ring, mbufs, n)))
		return false;
	mx_keys_refresh(&ring->keys);
	for (size_t i = 0; i < n; i++) {
		struct rte_mbuf *mbuf = mbufs[i];
		const uintptr_t addr = (uintptr_t)mbuf->buf_addr + part->offset;

		if (unlikely(!mx_keys_find(&ring->keys, mbuf, addr, part->length))) {
			mx_put_back(mbufs, n);
			ring->mbufs[slot] = NULL;
			return false;
		}
		if (unlikely(part->skip != 0))
			*seg++ = hole(ring, part->skip);
		*seg++ = mx_data_seg(addr, part->length, ring->keys.current.lkey);
		*place = mbuf;
		place = &later[i];
		if (unlikely(part < last))
			part++;
	}
	ring->unused[slot] = segments - 1;
	if (unlikely(ring->settings.discards_rest))
		wqe[used - 1] = hole(ring, MX_REST_OF_FRAME);
	if (used < ring->wqe_segs)
		wqe[used] = (struct mx_data_seg){.lkey = RTE_BE32(MLXRING_INVALID_LKEY)};
	return true;
}

/* Gives n WQEs all the mbufs that they lack, or none. Only a first segment has headroom. */
static bool
renew_batch(struct mx_rx_ring *ring, uint32_t slot, struct mx_data_seg *wqe, size_t n)
{
	const size_t later_count = ring->settings.segments - 1, wqe_segs = ring->wqe_segs;
	const uint64_t offset = ring->data_offset,
		       later_offset = offset - ring->settings.parts[0].offset;
	struct rte_mbuf **first = &ring->mbufs[slot], **later = mx_later_mbufs(ring, slot);
	struct rte_mbuf *fresh[MX_CHAIN_BATCH], **next = &fresh[n];
	uint8_t *unused = &ring->unused[slot];
	uint16_t lacking = n * later_count;

	for (size_t i = 0; i < n; i++)
		lacking -= unused[i];
	if (rte_mempool_get_bulk(ring->settings.pool, (void **)fresh, n + lacking) < 0)
		return false;
	for (size_t i = 0; i < n; i++) {
		first[i] = fresh[i];
		mx_post_scalar(&wqe[i * wqe_segs], &first[i], 1, offset);
	}
	if (lacking == 0)
		return true;
	for (size_t i = 0; i < n; i++, later += later_count, wqe += wqe_segs) {
		const size_t count = later_count - unused[i];

		for (size_t j = 0; j < count; j++) {
			later[j] = next[j];
			mx_post_scalar(&wqe[j + 1], &later[j], 1, later_offset);
		}
		next += count;
	}
	memset(unused, (int)later_count, n);
	return true;
}

uint32_t
mx_ring_renew_chains(struct mx_rx_ring *ring, uint32_t slot, struct mx_data_seg *wqe, uint32_t n)
{
	uint32_t posted = 0, batch = MX_CHAIN_BATCH / RTE_MAX(ring->settings.segments, 2);

	/* A pool that is too short for a batch may still have enough for a smaller one. */
	while ((batch = RTE_MIN(batch, n - posted)) > 0) {
		struct mx_data_seg *const first = &wqe[posted * ring->wqe_segs];

		if (ring->data_offset != 0 ? renew_batch(ring, slot + posted, first, batch)
					   : mx_ring_renew_split(ring, slot + posted, first, batch))
			posted += batch;
		else
			batch /= 2;
	}
	return posted;
}

/* Reads the FCS that starts after a segment's data and runs on into the WQE's next mbufs. */
static void
read_crc(const struct mx_rx_ring *ring, const struct rte_mbuf *last, unsigned int segment,
	 struct rte_mbuf *const *next, uint8_t crc[RTE_ETHER_CRC_LEN])
{
	uint32_t got = mx_rx_part(&ring->settings, segment)->length - last->data_len;

	memcpy(crc, rte_pktmbuf_mtod_offset(last, void *, last->data_len), got);
	while (got < RTE_ETHER_CRC_LEN && ++segment < ring->settings.segments) {
		const struct mx_rx_part *part = mx_rx_part(&ring->settings, segment);
		const uint32_t size = RTE_MIN(RTE_ETHER_CRC_LEN - got, part->length);

		memcpy(crc + got, RTE_PTR_ADD((*next++)->buf_addr, part->offset), size);
		got += size;
	}
}

/*
 * Puts a kept FCS that the adapter has split over mbufs in one piece after the data. If the last
 * mbuf has no room for it, the frame's last byte moves to the next mbuf, and the FCS follows there.
 */
static __rte_noinline void
join_crc(const struct mx_rx_ring *ring, struct rte_mbuf *packet, struct rte_mbuf *last,
	 struct rte_mbuf **next)
{
	uint8_t crc[RTE_ETHER_CRC_LEN] = {0};

	/* Only a corrupt length leaves the FCS no further mbuf. */
	if (packet->nb_segs == ring->settings.segments || last->data_len == 0)
		return;
	read_crc(ring, last, packet->nb_segs - 1, next, crc);
	if (rte_pktmbuf_tailroom(last) < sizeof(crc)) {
		const uint8_t byte = *rte_pktmbuf_mtod_offset(last, uint8_t *, --last->data_len);

		last = last->next = *next;
		last->ol_flags &= RTE_MBUF_F_EXTERNAL;
		last->data_off = 0;
		last->data_len = 1;
		*rte_pktmbuf_mtod(last, uint8_t *) = byte;
		packet->nb_segs++;
	}
	memcpy(rte_pktmbuf_mtod_offset(last, void *, last->data_len), crc,
	       RTE_MIN(sizeof(crc), rte_pktmbuf_tailroom(last)));
}

void
mx_ring_take_chain(struct mx_rx_ring *ring, uint32_t slot, struct rte_mbuf *packet)
{
	const struct mx_rx_part *part = ring->settings.parts,
				*const last = &ring->settings.parts[ring->settings.part_count];
	struct rte_mbuf **const later = mx_later_mbufs(ring, slot), **next = later, *mbuf = packet;
	uint32_t left = packet->pkt_len, room = part->length, offset = 0;
	uint64_t flags = 0;

	while (left > room) {
		mbuf->data_len = room;
		left -= room;
		if (unlikely(part < last)) {
			part++;
			room = part->length;
			offset = part->offset;
			flags = (*next)->ol_flags & RTE_MBUF_F_EXTERNAL; /* as in all its pool */
		}
		mbuf = mbuf->next = *next++;
		mbuf->ol_flags = flags;
		mbuf->data_off = offset;
	}
	mbuf->data_len = left;
	packet->nb_segs = next - later + 1;
	if (unlikely(left + ring->extras.crc_size > room))
		join_crc(ring, packet, mbuf, next);
	ring->unused[slot] = ring->settings.segments - packet->nb_segs;
}

void
mx_ring_free_chains(struct mx_rx_ring *ring)
{
	for (uint32_t slot = 0; ring->settings.segments > 1 && slot < ring->settings.size; slot++) {
		mx_put_back(mx_later_mbufs(ring, slot + 1) - ring->unused[slot],
			    ring->unused[slot]);
		ring->unused[slot] = 0;
	}
}
