/* SPDX-License-Identifier: BSD-3-Clause */

#include <string.h>

#include <rte_errno.h>

#include "tx_plan.h"

#define ADDRESSES_SIZE (2 * RTE_ETHER_ADDR_LEN)
#define SHORTEST_TSO_HEADER (RTE_ETHER_HDR_LEN + 20u + 20u)

/* The flags that ask something of the adapter. The others describe the packet. */
#define REQUEST_FLAGS \
	(RTE_MBUF_F_TX_OFFLOAD_MASK & ~(RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IPV6 | MX_TUNNEL_FLAGS))

static int
plan_tso(const struct mx_txq *txq, const struct rte_mbuf *packet, struct mx_tx_plan *plan)
{
	unsigned int header = packet->l2_len + packet->l3_len + packet->l4_len;

	if ((packet->ol_flags & MX_TUNNEL_FLAGS) != 0)
		header += packet->outer_l2_len + packet->outer_l3_len;
	if (header < SHORTEST_TSO_HEADER || header > MX_MAX_TSO_HEADER ||
	    header > packet->pkt_len || packet->tso_segsz == 0 ||
	    header + packet->tso_segsz > MX_MAX_FRAME || packet->pkt_len > txq->tso_bytes)
		return -EINVAL;
	/* Headers alone go as an ordinary packet. */
	if (header < packet->pkt_len) {
		plan->copied = header;
		plan->mss = packet->tso_segsz;
	}
	return 0;
}

int
mx_tx_plan(const struct mx_txq *txq, const struct rte_mbuf *packet, uint32_t inline_limit,
	   struct mx_tx_plan *plan)
{
	const uint64_t flags = packet->ol_flags & txq->honoured_flags;
	const struct mx_wqe_shape *shape = &txq->shape;
	const int checksums = mx_tx_checksums(txq, flags);

	if (checksums < 0)
		return checksums;
	*plan = (struct mx_tx_plan){
		.copied = RTE_MIN(packet->pkt_len, shape->min_inline),
		.header_segs = shape->header_segs,
		.checksums = checksums,
		.tagged = (flags & RTE_MBUF_F_TX_VLAN) != 0,
	};
	if ((flags & RTE_MBUF_F_TX_TCP_SEG) != 0 ? plan_tso(txq, packet, plan) < 0
						 : packet->pkt_len > MX_MAX_FRAME)
		return -EINVAL;
	if (plan->mss == 0 && packet->pkt_len <= inline_limit && packet->pkt_len > MX_L2_HEADERS)
		plan->copied = packet->pkt_len;
	if (plan->tagged && !shape->inserts_vlan)
		plan->copied = RTE_MAX(plan->copied, RTE_ETHER_HDR_LEN);
	if (plan->copied > 0) {
		plan->inlined = plan->copied + (plan->tagged ? RTE_VLAN_HLEN : 0);
		plan->header_segs = mx_segs_for(shape->inline_offset + plan->inlined);
	}
	/* An adapter that wants headers inlined fails the queue if it gets less than 18 bytes. */
	if (packet->pkt_len < RTE_ETHER_HDR_LEN ||
	    (shape->min_inline > 0 && plan->inlined < MX_L2_HEADERS))
		return -EINVAL;
	return 0;
}

void
mx_tx_inline(void *to, const struct rte_mbuf *packet, const struct mx_tx_plan *plan)
{
	const rte_be16_t tag[] = {RTE_BE16(RTE_ETHER_TYPE_VLAN),
				  rte_cpu_to_be_16(packet->vlan_tci)};
	void *copy = RTE_PTR_ADD(to, plan->inlined - plan->copied);
	const void *from = rte_pktmbuf_read(packet, 0, plan->copied, copy);

	if (from != NULL && from != copy)
		memcpy(copy, from, plan->copied);
	if (copy != to) {
		memmove(to, copy, ADDRESSES_SIZE);
		memcpy(RTE_PTR_ADD(to, ADDRESSES_SIZE), tag, sizeof(tag));
	}
}

static int
check(const struct mx_txq *txq, const struct rte_mbuf *packet)
{
	struct mx_tx_plan plan;
	uint32_t length = 0, segs;
	int ret;

	if ((packet->ol_flags & REQUEST_FLAGS & ~txq->honoured_flags) != 0)
		return -ENOTSUP;
	ret = rte_validate_tx_offload(packet);
	if (ret == 0)
		ret = mx_tx_plan(txq, packet, 0, &plan);
	if (ret < 0)
		return ret;
	segs = plan.header_segs;
	for (const struct rte_mbuf *mbuf = packet; mbuf != NULL; mbuf = mbuf->next) {
		length += mbuf->data_len;
		segs += mbuf->data_len > 0 && length > plan.copied;
	}
	return length == packet->pkt_len && segs <= txq->shape.max_segs ? 0 : -EINVAL;
}

/* The adapters need no pseudo-header sum, so packets are only checked. */
uint16_t
mx_tx_prepare(void *queue, struct rte_mbuf **pkts, uint16_t n)
{
	for (uint16_t i = 0; i < n; i++) {
		const int ret = check(queue, pkts[i]);

		if (ret < 0) {
			rte_errno = -ret;
			return i;
		}
	}
	return n;
}
