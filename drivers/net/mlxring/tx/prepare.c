/* SPDX-License-Identifier: BSD-3-Clause */

/* Why a packet cannot be sent: beforehand, for rte_eth_tx_prepare(), and when a burst drops it. */

#include <rte_errno.h>

#include "plan.h"

/* The flags that ask something of the adapter. The others describe the packet. */
#define REQUEST_FLAGS \
	(RTE_MBUF_F_TX_OFFLOAD_MASK & ~(RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IPV6 | MX_TUNNEL_FLAGS))
/* The longest L2 header that the adapter steps over: Ethernet with two tags. */
#define LONGEST_L2 (RTE_ETHER_HDR_LEN + 2 * RTE_VLAN_HLEN)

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
	[MX_TX_NO_TUNNEL_TSO] = {ENOTSUP,
				 "the adapter has no TSO for its tunnel; segment it first"},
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

/* DPDK lets a packet ask for inner checksums by an l2_len that spans the whole tunnel. */
static bool
hides_a_tunnel(const struct rte_mbuf *packet)
{
	return (packet->ol_flags & MX_TUNNEL_FLAGS) == 0 && packet->l2_len > LONGEST_L2 &&
	       (packet->ol_flags & (MX_CHECKSUM_FLAGS | RTE_MBUF_F_TX_TCP_SEG)) != 0;
}

static int
prepare(const struct mx_txq *txq, struct rte_mbuf *packet)
{
	enum mx_tx_refusal refusal;
	int ret;

	if ((packet->ol_flags & REQUEST_FLAGS & ~txq->honoured_flags) != 0)
		return -ENOTSUP;
	ret = rte_validate_tx_offload(packet);
	if (ret < 0)
		return ret;
	refusal = check(txq, packet);
	if (refusal != MX_TX_FINE || !hides_a_tunnel(packet))
		return -refusals[refusal].error;
	if ((packet->ol_flags & RTE_MBUF_F_TX_TCP_SEG) != 0)
		return -ENOTSUP;
	if (!mx_tx_can_sum(packet))
		return -EINVAL;
	mx_tx_sum(packet);
	packet->ol_flags &= ~MX_CHECKSUM_FLAGS;
	return 0;
}

/* The adapters need no pseudo-header sum, so most packets are only checked. */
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
