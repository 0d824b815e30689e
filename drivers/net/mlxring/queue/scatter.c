/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * WQEs of several mbufs, for scatter and buffer split. A packet takes the first and as many more as
 * it fills. The others stay in the WQE for its next turn.
 */

#include "rxq.h"

/* Segment i of a slot is later[i - 1]. */
static struct rte_mbuf **
later_mbufs(const struct mx_rxq *rxq, uint32_t slot)
{
	return &rxq->mbufs[rxq->settings.size + slot * (rxq->settings.segments - 1)];
}

static struct rte_mbuf *
post_segment(struct mx_rxq *rxq, unsigned int segment, struct mx_data_seg *wqe)
{
	const struct mx_rx_part *part = mx_rxq_part(rxq, segment);
	struct rte_mbuf *mbuf = rte_mbuf_raw_alloc(part->pool);
	uintptr_t addr;

	if (unlikely(mbuf == NULL))
		return NULL;
	addr = (uintptr_t)mbuf->buf_addr + part->offset;
	if (unlikely(!mx_keys_find(&rxq->keys, mbuf, addr, part->length))) {
		rte_mbuf_raw_free(mbuf);
		return NULL;
	}
	wqe[segment] = mx_data_seg(addr, part->length, rxq->keys.current.lkey);
	return mbuf;
}

bool
mx_rxq_post_chain(struct mx_rxq *rxq, uint32_t slot, struct mx_data_seg *wqe)
{
	const unsigned int segments = rxq->settings.segments;
	struct rte_mbuf **later = later_mbufs(rxq, slot);

	mx_keys_refresh(&rxq->keys);
	for (unsigned int i = 1; i < segments; i++) {
		if (later[i - 1] == NULL)
			later[i - 1] = post_segment(rxq, i, wqe);
		if (unlikely(later[i - 1] == NULL))
			return false;
	}
	if (segments < rxq->wqe_segs)
		wqe[segments] = (struct mx_data_seg){.lkey = RTE_BE32(MLXRING_INVALID_LKEY)};
	rxq->mbufs[slot] = post_segment(rxq, 0, wqe);
	return rxq->mbufs[slot] != NULL;
}

void
mx_rxq_take_chain(struct mx_rxq *rxq, uint32_t slot, struct rte_mbuf *packet)
{
	struct rte_mbuf **later = later_mbufs(rxq, slot), *last = packet;
	uint32_t left = RTE_MIN(packet->pkt_len, rxq->room);

	packet->pkt_len = left;
	packet->data_len = RTE_MIN(left, rxq->parts[0].length);
	while ((left -= last->data_len) > 0) {
		const struct mx_rx_part *part = mx_rxq_part(rxq, packet->nb_segs++);

		last->next = *later;
		last = *later;
		*later++ = NULL;
		last->ol_flags &= RTE_MBUF_F_EXTERNAL;
		last->data_off = part->offset;
		last->data_len = RTE_MIN(left, part->length);
	}
}

void
mx_rxq_free_chains(struct mx_rxq *rxq)
{
	struct rte_mbuf **end = later_mbufs(rxq, rxq->settings.size);

	for (struct rte_mbuf **mbuf = later_mbufs(rxq, 0); mbuf < end; mbuf++) {
		if (*mbuf != NULL)
			rte_mbuf_raw_free(*mbuf);
		*mbuf = NULL;
	}
}
