/* SPDX-License-Identifier: BSD-3-Clause */

/* Which Rx queues belong to one share group, and whether their settings agree. */

#include <errno.h>
#include <inttypes.h>

#include "rxq.h"

/* A queue outside any share group that has to use a shared ring is a group of one. */
static bool
are_peers(const struct mx_rxq *a, const struct mx_rxq *b)
{
	return a != b && a->share_group != 0 && a->share_group == b->share_group &&
	       a->share_qid == b->share_qid;
}

static const char *
ring_name(enum mx_ring_kind kind)
{
	return kind == MX_RING_LIST ? "list" : "cyclic";
}

/* As the devarg rxq_cqe_comp_en would give it. */
static int
compression_of(const struct mx_rx_settings *settings)
{
	return settings->mini_format | (settings->enhanced ? MX_ENHANCED_LAYOUT : 0);
}

/* Returns false if the settings are the same. */
static bool
describe_difference(const struct mx_rx_settings *ours, const struct mx_rx_settings *theirs,
		    char *text, size_t size)
{
	if (ours->pool != theirs->pool)
		snprintf(text, size, "the mempool is %s", ours->pool->name);
	else if (ours->offloads != theirs->offloads)
		snprintf(text, size, "the offloads are %#" PRIx64 ", not %#" PRIx64, ours->offloads,
			 theirs->offloads);
	else if (ours->segments != theirs->segments)
		snprintf(text, size, "its MTU needs %u mbufs for a packet, not %u", ours->segments,
			 theirs->segments);
	else if (ours->interrupts != theirs->interrupts)
		snprintf(text, size, "intr_conf.rxq is %d, not %d", ours->interrupts,
			 theirs->interrupts);
	else if (ours->size != theirs->size)
		snprintf(text, size, "the descriptor count is %u, not %u", ours->size,
			 theirs->size);
	else if (ours->free_thresh != theirs->free_thresh)
		snprintf(text, size, "rx_free_thresh is %u, not %u", ours->free_thresh,
			 theirs->free_thresh);
	else if (ours->kind != theirs->kind)
		snprintf(text, size, "srq is %s, not %s", ring_name(ours->kind),
			 ring_name(theirs->kind));
	else if (compression_of(ours) != compression_of(theirs))
		snprintf(text, size, "rxq_cqe_comp_en is %d, not %d", compression_of(ours),
			 compression_of(theirs));
	else if (ours->pads != theirs->pads)
		snprintf(text, size, "rxq_pkt_pad_en is %d, not %d", ours->pads, theirs->pads);
	else if (ours->rss_types != theirs->rss_types)
		snprintf(text, size, "the RSS types are %#" PRIx64 ", not %#" PRIx64,
			 ours->rss_types, theirs->rss_types);
	else
		return false;
	return true;
}

static int
check_match(const struct mx_rxq *rxq, const struct mx_rxq *peer)
{
	char difference[128];

	if (!describe_difference(&rxq->settings, &peer->settings, difference, sizeof(difference)))
		return 0;
	return MX_FAIL(EINVAL,
		       "%s: Rx queue %u differs from port %u's in share group %u: %s; make them "
		       "equal, or use another group",
		       rxq->rx->port->data->name, rxq->index, peer->rx->port->data->port_id,
		       rxq->share_group, difference);
}

int
mx_sharers_add(struct mx_rxq *rxq)
{
	const struct mx_port *port = rxq->rx->port;
	const struct mx_rxq *peer;

	LIST_FOREACH(peer, &port->adapter->sharers, sharer) {
		/* The queue that this one is about to replace does not count as a peer. */
		if (!are_peers(rxq, peer) || (peer->rx == rxq->rx && peer->index == rxq->index))
			continue;
		if (peer->rx == rxq->rx)
			return MX_FAIL(
				EINVAL,
				"%s: Rx queues %u and %u have one share_qid; give each its own",
				port->data->name, peer->index, rxq->index);
		/*
		 * An application changes a stopped group by setting its queues up again one by one.
		 * So a peer that has stopped may differ for now, and mx_sharers_ring() compares at
		 * the start.
		 */
		if ((peer->member != NULL || !peer->has_stopped) && check_match(rxq, peer) < 0)
			return -EINVAL;
	}
	LIST_INSERT_HEAD(&port->adapter->sharers, rxq, sharer);
	return 0;
}

int
mx_sharers_ring(const struct mx_rxq *rxq, struct mx_rx_ring **ring)
{
	const struct mx_rxq *peer;

	*ring = NULL;
	LIST_FOREACH(peer, &rxq->rx->port->adapter->sharers, sharer) {
		if (are_peers(rxq, peer) && peer->member != NULL) {
			*ring = peer->ring;
			return check_match(rxq, peer);
		}
	}
	return 0;
}
