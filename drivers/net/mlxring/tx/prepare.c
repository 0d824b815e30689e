/* SPDX-License-Identifier: BSD-3-Clause */

/* Why a packet cannot be sent: beforehand, for rte_eth_tx_prepare(), and when a burst drops it. */

#include <rte_errno.h>

#include "plan.h"

/* The Tx flags that ask for an offload. The other Tx flags only describe the packet. */
#define REQUEST_FLAGS \
	(RTE_MBUF_F_TX_OFFLOAD_MASK & ~(RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IPV6 | MX_TUNNEL_FLAGS))

static const struct {
	int error;
	const char *text;
} refusals[] = {
	[MX_TX_TOO_SHORT] = {EINVAL, "it is shorter than the adapter can send; pad it"},
	[MX_TX_TOO_LONG] = {EINVAL, "it is longer than any frame; split it, or ask for TSO"},
	[MX_TX_BAD_TSO] = {EINVAL, "TSO cannot take its length, header lengths or tso_segsz; see "
				   "the limits of TSO"},
	[MX_TX_BAD_LENGTHS] = {EINVAL, "its header lengths lead to no IP header; set l2_len, "
				       "l3_len and the outer ones"},
	[MX_TX_BAD_CHAIN] = {EINVAL, "its segments do not add up to pkt_len; correct that"},
	[MX_TX_TOO_MANY_SEGMENTS] = {EINVAL, "it has more than nb_seg_max segments; linearize it"},
	[MX_TX_SCTP] = {ENOTSUP, "the adapter has no SCTP checksum; compute that in software"},
	[MX_TX_NO_TUNNEL_TSO] = {ENOTSUP, "the adapter has no TSO for its tunnel or L2 headers; "
					  "segment it first, or turn the application's TSO off"},
	[MX_TX_UNSPLITTABLE] = {ENOTSUP, "TSO would copy a length, checksum or sequence number of "
					 "its outer headers; segment it first"},
	[MX_TX_UNREADABLE] = {ENOTSUP, "the driver would have to read its device memory; keep its "
				       "headers in an ordinary mbuf, or ask for fewer offloads"},
	[MX_TX_NO_KEY] = {EFAULT, "its memory cannot be registered; take it from a mempool"},
};

static enum mx_tx_refusal
check(const struct mx_txq *txq, const struct rte_mbuf *packet)
{
	struct mx_tx_plan plan;
	const enum mx_tx_refusal refusal = mx_tx_plan(txq, packet, 0, &plan);
	uint32_t length = 0, segs;

	if (refusal != MX_TX_FINE)
		return refusal;
	segs = plan.header_segs;
	for (const struct rte_mbuf *mbuf = packet; mbuf != NULL; mbuf = mbuf->next) {
		length += mbuf->data_len;
		segs += mbuf->data_len > 0 && length > plan.copied;
	}
	if (length != packet->pkt_len)
		return MX_TX_BAD_CHAIN;
	return segs > txq->shape.max_segs ? MX_TX_TOO_MANY_SEGMENTS : MX_TX_FINE;
}

void
mx_txq_drop(struct mx_txq *txq, struct rte_mbuf *packet)
{
	const enum mx_tx_refusal refusal = check(txq, packet);

	mx_report(&txq->drop_log, "%s dropped a packet of %u bytes, since %s", txq->placement.owner,
		  packet->pkt_len, refusals[refusal != MX_TX_FINE ? refusal : MX_TX_NO_KEY].text);
	txq->stats.total.errors++;
	rte_pktmbuf_free(packet);
}

static int
prepare(struct mx_txq *txq, const struct rte_mbuf *packet)
{
	enum mx_tx_refusal refusal;
	int ret;

	if ((packet->ol_flags & REQUEST_FLAGS & ~txq->honoured_flags) != 0)
		return -ENOTSUP;
	ret = rte_validate_tx_offload(packet);
	if (ret < 0)
		return ret;
	refusal = check(txq, packet);
	/* No offload flag can warn an application of these limits, so the log names them. */
	if (refusal == MX_TX_NO_TUNNEL_TSO || refusal == MX_TX_UNSPLITTABLE ||
	    refusal == MX_TX_UNREADABLE)
		mx_report(&txq->drop_log, "%s refused a packet of %u bytes, since %s",
			  txq->placement.owner, packet->pkt_len, refusals[refusal].text);
	return -refusals[refusal].error;
}

/* The adapters need no pseudo-header sum, so this only checks the packets and changes none. */
uint16_t
mx_tx_prepare(void *queue, struct rte_mbuf **pkts, uint16_t n)
{
	for (uint16_t i = 0; i < n; i++) {
		const int ret = queue != NULL ? prepare(queue, pkts[i]) : -EINVAL;

		if (ret < 0) {
			rte_errno = -ret;
			return i;
		}
	}
	return n;
}
