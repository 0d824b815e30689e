/* SPDX-License-Identifier: BSD-3-Clause */

/* Received packets that the walk holds on to, even past their port's close, or forwards. */

#include <string.h>

#include "walk.h"

static struct order kept[8];
static unsigned int count;

void
keep_or_free(struct rte_mbuf *mbuf, const struct arrival *arrival, struct ring *ring)
{
	const struct rxq *rxq = &arrival->port->rxqs[arrival->queue];

	if (count == RTE_DIM(kept) || !one_in(6) || rxq->setup.discards ||
	    !pool_can_spare(rxq->setup.pool) || !pool_can_spare(POOL_SMALL)) {
		rte_pktmbuf_free(mbuf);
		return;
	}
	kept[count] = (struct order){.packet = arrival->packet, .ready = mbuf};
	if (arrival->stripped)
		kept[count].packet.vlan = NO_VLAN;
	count++;
	ring->has_lent = true;
}

bool
kept_take(struct order *order)
{
	uint8_t expected[PACKET_MAX_LEN];
	unsigned int length, at = 0;

	if (count == 0)
		return false;
	*order = kept[--count];
	length = packet_frame(&order->packet, 0, expected);
	for (const struct rte_mbuf *part = order->ready; at < length; part = part->next) {
		EXPECT(part != NULL && at + part->data_len <= length &&
			       memcmp(data_of(part), &expected[at], part->data_len) == 0,
		       "%s has changed since it was received", packet_text(&order->packet));
		at += part->data_len;
	}
	return true;
}

void
kept_free_all(void)
{
	struct order order;

	while (kept_take(&order))
		rte_pktmbuf_free(order.ready);
}
