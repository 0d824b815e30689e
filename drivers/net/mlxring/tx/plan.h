/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns a packet's offload requests into what its WQE has to say, for either family. */

#ifndef MX_TX_PLAN_H
#define MX_TX_PLAN_H

#include <errno.h>

#include "txq.h"

/* The largest MTU of any adapter, with an Ethernet header and two tags. */
#define MX_MAX_FRAME 10000u
#define MX_MIN_TSO_HEADER (RTE_ETHER_HDR_LEN + 20u + 20u)
#define MX_MAX_TSO_HEADER 192u
/* Shipping drivers inline no packet of this length or less. */
#define MX_L2_HEADERS 18u

#define MX_CHECKSUM_FLAGS \
	(RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_L4_MASK | RTE_MBUF_F_TX_OUTER_IP_CKSUM)
#define MX_TUNNEL_FLAGS \
	(RTE_MBUF_F_TX_TUNNEL_MASK | RTE_MBUF_F_TX_OUTER_IPV4 | RTE_MBUF_F_TX_OUTER_IPV6)

/* The values are mlx5's. */
enum {
	MX_CHECKSUM_INNER_L3 = 1 << 4,
	MX_CHECKSUM_INNER_L4 = 1 << 5,
	MX_CHECKSUM_L3 = 1 << 6,
	MX_CHECKSUM_L4 = 1 << 7,
};

struct mx_tx_plan {
	uint16_t copied; /* of the packet's bytes, into the WQE */
	uint16_t inlined; /* those, and a VLAN tag among them */
	uint16_t mss; /* 0 without TSO */
	uint8_t header_segs;
	uint8_t checksums;
	bool tagged;
};

/* Returns MX_CHECKSUM_* bits for honoured flags, or -ENOTSUP. */
static __rte_always_inline int
mx_tx_checksums(const struct mx_txq *txq, uint64_t flags)
{
	const uint64_t tunnel = flags & RTE_MBUF_F_TX_TUNNEL_MASK;
	const bool l3 = (flags & RTE_MBUF_F_TX_IP_CKSUM) != 0;
	const bool l4 = (flags & (RTE_MBUF_F_TX_L4_MASK | RTE_MBUF_F_TX_TCP_SEG)) != 0;
	const int outer = (flags & RTE_MBUF_F_TX_OUTER_IP_CKSUM) != 0 ? MX_CHECKSUM_L3 : 0;

	if (unlikely((flags & RTE_MBUF_F_TX_L4_MASK) == RTE_MBUF_F_TX_SCTP_CKSUM))
		return -ENOTSUP;
	if (likely((flags & MX_TUNNEL_FLAGS) == 0) || !(l3 || l4))
		return outer | (l3 ? MX_CHECKSUM_L3 : 0) | (l4 ? MX_CHECKSUM_L4 : 0);
	/* The adapter finds the inner headers by itself, in these tunnels alone. */
	if (!txq->tunnels || (tunnel != 0 && tunnel != RTE_MBUF_F_TX_TUNNEL_VXLAN &&
			      tunnel != RTE_MBUF_F_TX_TUNNEL_GRE))
		return -ENOTSUP;
	/* ConnectX-3 Pro does so only below IPv4. */
	if (txq->family == MLXRING_MLX4 && (flags & RTE_MBUF_F_TX_OUTER_IPV6) != 0)
		return -ENOTSUP;
	return outer | (l3 ? MX_CHECKSUM_INNER_L3 : 0) | (l4 ? MX_CHECKSUM_INNER_L4 : 0);
}

static __rte_always_inline int
mx_tx_plan_tso(const struct mx_txq *txq, const struct rte_mbuf *packet, struct mx_tx_plan *plan)
{
	unsigned int header = packet->l2_len + packet->l3_len + packet->l4_len;

	if ((packet->ol_flags & MX_TUNNEL_FLAGS) != 0)
		header += packet->outer_l2_len + packet->outer_l3_len;
	if (header < MX_MIN_TSO_HEADER || header > MX_MAX_TSO_HEADER || header > packet->pkt_len ||
	    packet->tso_segsz == 0 || header + packet->tso_segsz > MX_MAX_FRAME ||
	    packet->pkt_len > txq->tso_bytes)
		return -EINVAL;
	/* Headers alone go as an ordinary packet. */
	if (header < packet->pkt_len) {
		plan->copied = header;
		plan->mss = packet->tso_segsz;
	}
	return 0;
}

/*
 * A packet of up to inline_limit bytes is inlined whole. Returns 0, -EINVAL for a packet that
 * contradicts itself or is too long, or -ENOTSUP.
 */
static __rte_always_inline int
mx_tx_plan(const struct mx_txq *txq, const struct rte_mbuf *packet, uint32_t inline_limit,
	   struct mx_tx_plan *plan)
{
	const uint64_t flags = packet->ol_flags & txq->honoured_flags;
	const struct mx_wqe_shape *shape = &txq->shape;
	const int checksums = flags != 0 ? mx_tx_checksums(txq, flags) : 0;

	if (checksums < 0)
		return checksums;
	*plan = (struct mx_tx_plan){
		.copied = RTE_MIN(packet->pkt_len, shape->min_inline),
		.header_segs = shape->header_segs,
		.checksums = checksums,
		.tagged = (flags & RTE_MBUF_F_TX_VLAN) != 0,
	};
	if ((flags & RTE_MBUF_F_TX_TCP_SEG) != 0 ? mx_tx_plan_tso(txq, packet, plan) < 0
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

/* Writes the bytes that a plan inlines. */
void mx_tx_inline(void *to, const struct rte_mbuf *packet, const struct mx_tx_plan *plan);

uint16_t mx_tx_prepare(void *queue, struct rte_mbuf **pkts, uint16_t n);

#endif
