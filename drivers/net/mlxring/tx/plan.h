/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns a packet's offload requests into what its WQE has to say, for either family. */

#ifndef MX_TX_PLAN_H
#define MX_TX_PLAN_H

#include <errno.h>

#include "tunnel.h"

/* The largest MTU of any adapter, with an Ethernet header and two tags. */
#define MX_MAX_FRAME 10000u
#define MX_MIN_TSO_HEADER (RTE_ETHER_HDR_LEN + 20u + 20u)
#define MX_MAX_TSO_HEADER 192u
/* Ethernet with one tag. Shipping drivers inline no whole packet of this length or less. */
#define MX_L2_HEADERS 18u

/* Why a packet cannot be sent. */
enum mx_tx_refusal {
	MX_TX_FINE,
	MX_TX_TOO_SHORT,
	MX_TX_TOO_LONG,
	MX_TX_BAD_TSO,
	MX_TX_BAD_LENGTHS,
	MX_TX_BAD_CHAIN,
	MX_TX_TOO_MANY_SEGMENTS,
	MX_TX_SCTP,
	MX_TX_NO_TUNNEL_TSO,
	MX_TX_UNSPLITTABLE,
	MX_TX_UNREADABLE,
	MX_TX_NO_KEY,
};

struct mx_tx_plan {
	uint16_t copied; /* how many of the packet's bytes are copied into the WQE */
	uint16_t inlined; /* the same, plus a VLAN tag that is inserted among those bytes */
	uint16_t mss; /* 0 without TSO */
	uint8_t header_segs; /* the WQE's segments before its first data segment */
	uint8_t checksums;
	bool tagged;
	bool sums_in_software;
	struct mx_tunnel_plan tunnel; /* all 0 for a packet with plain headers */
};

/* Turns the ol_flags that a queue honours into MX_CHECKSUM_ bits. Returns -ENOTSUP for SCTP. */
static __rte_always_inline int
mx_tx_checksums(uint64_t flags)
{
	int checksums = (flags & RTE_MBUF_F_TX_IP_CKSUM) != 0 ? MX_CHECKSUM_L3 : 0;

	if (unlikely((flags & RTE_MBUF_F_TX_L4_MASK) == RTE_MBUF_F_TX_SCTP_CKSUM))
		return -ENOTSUP;
	if ((flags & (RTE_MBUF_F_TX_L4_MASK | RTE_MBUF_F_TX_TCP_SEG)) != 0)
		checksums |= MX_CHECKSUM_L4;
	if (likely((flags & (MX_TUNNEL_FLAGS | RTE_MBUF_F_TX_OUTER_IP_CKSUM)) == 0))
		return checksums;
	/* In a tunnel, the flags without OUTER in their names are about the inner headers. */
	if ((flags & MX_TUNNEL_FLAGS) != 0)
		checksums /= MX_CHECKSUM_L3 / MX_CHECKSUM_INNER_L3;
	return checksums | ((flags & RTE_MBUF_F_TX_OUTER_IP_CKSUM) != 0 ? MX_CHECKSUM_L3 : 0);
}

/* Whether a large send with this many bytes of headers is within the limits of TSO. */
static __rte_always_inline bool
mx_tx_suits_tso(const struct mx_txq *txq, const struct rte_mbuf *packet, uint32_t header)
{
	/* An MSS of 0 wraps around, and so fails with those that are too large. */
	return header >= MX_MIN_TSO_HEADER && header <= MX_MAX_TSO_HEADER &&
	       packet->tso_segsz - 1u < MX_MAX_FRAME - header && packet->pkt_len <= txq->tso_bytes;
}

static __rte_always_inline int
mx_tx_plan_tso(const struct mx_txq *txq, const struct rte_mbuf *packet, struct mx_tx_plan *plan)
{
	const unsigned int header = mx_tx_l3_offset(packet) + packet->l3_len + packet->l4_len;

	if (header > packet->pkt_len || !mx_tx_suits_tso(txq, packet, header))
		return -EINVAL;
	/* A packet without payload is sent without TSO. */
	if (header < packet->pkt_len) {
		plan->copied = header;
		plan->mss = packet->tso_segsz;
	}
	return 0;
}

/* Whether the packet names no tunnel and hides none. flags are those that its queue honours. */
static __rte_always_inline bool
mx_tx_is_plain(const struct mx_txq *txq, const struct rte_mbuf *packet, uint64_t flags)
{
	return likely((flags & MX_TUNNEL_FLAGS) == 0) &&
	       mx_tx_l2_is_plain(txq, packet, (flags & RTE_MBUF_F_TX_VLAN) != 0);
}

static __rte_always_inline enum mx_tx_refusal
mx_tx_plan_tunnel(const struct mx_txq *txq, const struct rte_mbuf *packet, struct mx_tx_plan *plan)
{
	plan->tunnel = mx_tunnel_plan(txq, packet);
	plan->checksums = plan->tunnel.checksums;
	if (plan->tunnel.way < MX_TUNNEL_SOFTWARE)
		return MX_TX_FINE;
	if (plan->tunnel.way == MX_TUNNEL_UNSPLITTABLE)
		return MX_TX_UNSPLITTABLE;
	if (plan->tunnel.way == MX_TUNNEL_MISPLACED)
		return MX_TX_BAD_LENGTHS;
	if (plan->tunnel.way == MX_TUNNEL_UNREADABLE)
		return MX_TX_UNREADABLE;
	if ((packet->ol_flags & txq->honoured_flags & RTE_MBUF_F_TX_TCP_SEG) != 0)
		return MX_TX_NO_TUNNEL_TSO;
	plan->sums_in_software = true;
	return mx_tx_can_sum(packet) ? MX_TX_FINE : MX_TX_BAD_LENGTHS;
}

/* How many of a packet's bytes the driver reads to write its WQE. flags are the honoured ones. */
static inline uint32_t
mx_tx_bytes_read(const struct mx_txq *txq, const struct rte_mbuf *packet, uint64_t flags,
		 const struct mx_tx_plan *plan)
{
	if (packet->pkt_len < txq->shape.padded_to)
		return packet->pkt_len;
	return RTE_MAX(plan->copied, mx_tx_needs_start(txq, flags) ? RTE_ETHER_ADDR_LEN : 0);
}

/* A packet of up to inline_limit bytes is inlined whole, if the driver is free to read it all. */
static __rte_always_inline enum mx_tx_refusal
mx_tx_plan(const struct mx_txq *txq, const struct rte_mbuf *packet, uint32_t inline_limit,
	   struct mx_tx_plan *plan)
{
	const uint64_t flags = packet->ol_flags & txq->honoured_flags;
	const struct mx_wqe_shape *shape = &txq->shape;
	const int checksums = flags != 0 ? mx_tx_checksums(flags) : 0;

	if (checksums < 0)
		return MX_TX_SCTP;
	*plan = (struct mx_tx_plan){
		.copied = RTE_MIN(packet->pkt_len, shape->min_inline),
		.header_segs = shape->header_segs,
		.checksums = checksums,
		.tagged = (flags & RTE_MBUF_F_TX_VLAN) != 0,
	};
	if ((flags & RTE_MBUF_F_TX_TCP_SEG) != 0) {
		if (mx_tx_plan_tso(txq, packet, plan) < 0)
			return MX_TX_BAD_TSO;
	} else if (packet->pkt_len > MX_MAX_FRAME) {
		return MX_TX_TOO_LONG;
	}
	if (plan->mss == 0 && packet->pkt_len <= inline_limit && packet->pkt_len > MX_L2_HEADERS &&
	    mx_tx_may_inline_whole(txq, packet))
		plan->copied = packet->pkt_len;
	if (checksums != 0 && unlikely(!mx_tx_is_plain(txq, packet, flags))) {
		const enum mx_tx_refusal refusal = mx_tx_plan_tunnel(txq, packet, plan);

		if (refusal != MX_TX_FINE)
			return refusal;
	}
	/*
	 * Linux and net_mlx5 disagree on whether header offsets count a tag that the adapter
	 * inserts, so with offsets the driver inserts the tag itself.
	 */
	if (plan->tagged && (!shape->inserts_vlan || plan->tunnel.way == MX_TUNNEL_OFFSETS))
		plan->copied = RTE_MAX(plan->copied, RTE_ETHER_HDR_LEN);
	if (plan->copied > 0) {
		plan->inlined = plan->copied + (plan->tagged ? RTE_VLAN_HLEN : 0);
		plan->header_segs = mx_segs_for(shape->inline_offset + plan->inlined);
	}
	/* An adapter that wants headers inlined fails the queue if it gets less than 18 bytes. */
	if (packet->pkt_len < RTE_ETHER_HDR_LEN ||
	    (shape->min_inline > 0 && plan->inlined < MX_L2_HEADERS))
		return MX_TX_TOO_SHORT;
	if (unlikely(txq->wary) &&
	    mx_tx_bytes_read(txq, packet, flags, plan) > mx_tx_readable(txq, packet))
		return MX_TX_UNREADABLE;
	return MX_TX_FINE;
}

/* Writes the bytes that a plan inlines. */
void mx_tx_inline(void *to, const struct rte_mbuf *packet, const struct mx_tx_plan *plan);

uint16_t mx_tx_prepare(void *queue, struct rte_mbuf **pkts, uint16_t n);
/* Counts and frees a packet that can never be sent, and logs why. */
void mx_txq_drop(struct mx_txq *txq, struct rte_mbuf *packet) __rte_cold;

#endif
