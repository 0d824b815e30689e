/* SPDX-License-Identifier: BSD-3-Clause */

/* How a packet gets its checksums and TSO when more than VLAN tags precede its IP header. */

#ifndef MX_TUNNEL_H
#define MX_TUNNEL_H

#include "wary.h"

#define MX_CHECKSUM_FLAGS \
	(RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_L4_MASK | RTE_MBUF_F_TX_OUTER_IP_CKSUM)

/* The checksums that a WQE asks for. The values are those of an mlx5 WQE. */
enum {
	MX_CHECKSUM_INNER_L3 = 1 << 4,
	MX_CHECKSUM_INNER_L4 = 1 << 5,
	MX_CHECKSUM_L3 = 1 << 6,
	MX_CHECKSUM_L4 = 1 << 7,
	MX_CHECKSUM_INNER = MX_CHECKSUM_INNER_L3 | MX_CHECKSUM_INNER_L4,
};

enum mx_tunnel_way {
	MX_TUNNEL_PARSED, /* the adapter finds the headers by itself */
	MX_TUNNEL_OFFSETS, /* the WQE says where the headers are */
	MX_TUNNEL_SOFTWARE, /* the driver computes the checksums, and there is no TSO */
	MX_TUNNEL_UNSPLITTABLE, /* TSO would copy a field that must differ in each segment */
	MX_TUNNEL_MISPLACED, /* the mbuf's lengths lead to no IP header */
	MX_TUNNEL_UNREADABLE, /* the driver would have to read device memory */
};

/* The protocols at a WQE's offsets, where not IPv4 and TCP. The values are those of an mlx5 WQE. */
enum {
	MX_INNER_IPV6 = 1 << 0,
	MX_INNER_UDP = 1 << 1,
	MX_OUTER_IPV6 = 1 << 4,
	MX_OUTER_UDP = 1 << 5,
};

/* Plans are compared as bytes, so offsets and kinds are 0 unless the way is MX_TUNNEL_OFFSETS. */
struct mx_tunnel_plan {
	uint8_t offsets[4]; /* in 16-bit words: outer L4 and L3, then inner L4 and L3 */
	uint8_t kinds; /* MX_INNER_ and MX_OUTER_ bits */
	uint8_t way;
	uint8_t checksums; /* MX_CHECKSUM_ bits, of what is left to the adapter */
} __rte_aligned(8);

/* For a packet that asks for a checksum or for TSO. */
struct mx_tunnel_plan mx_tunnel_plan(const struct mx_txq *txq, const struct rte_mbuf *packet);
/*
 * For packets with tunnel flags that ask for inner checksums. Plans the first, and returns how many
 * of the n, at most a batch, have that same plan. Returns 0 if the adapter cannot serve the first.
 */
uint32_t mx_tunnel_run(const struct mx_txq *txq, struct rte_mbuf *const *pkts, uint32_t n,
		       struct mx_tunnel_plan *plan);
/*
 * A batch takes its checksums from the first packet's flags. Returns how many of the n packets may
 * be offered to a batch, since they hide no header from the adapter that those flags leave out.
 */
uint32_t mx_tx_batchable(const struct mx_txq *txq, struct rte_mbuf *const *pkts, uint32_t n);

/* What a burst knows of its packets' l2_len and outer_l2_len. */
enum mx_l2_lengths {
	MX_L2_UNREAD,
	MX_L2_PLAIN, /* each covers only Ethernet, and tags that the adapter steps over */
	MX_L2_OTHER,
};

/* Whether mx_tx_l2_is_plain() holds for each packet. */
bool mx_tx_have_only_tags(const struct mx_txq *txq, struct rte_mbuf *const *pkts, size_t n);

static __rte_always_inline enum mx_l2_lengths
mx_read_l2_lengths(const struct mx_txq *txq, struct rte_mbuf *const *pkts, size_t n)
{
	/* One of these bits is set in a length of 16 or more. */
	const uint64_t long_l2 = rte_mbuf_tx_offload(0x70, 0, 0, 0, 0, 0, 0);
	const uint64_t long_outer_l2 = rte_mbuf_tx_offload(0, 0, 0, 0, 0, 0x70, 0);
	uint64_t lengths = 0;
	size_t left = n;

	for (; left >= 16; left -= 16)
#pragma GCC unroll 16
		for (size_t i = 1; i <= 16; i++)
			lengths |= pkts[left - i]->tx_offload;
	while (left > 0)
		lengths |= pkts[--left]->tx_offload;
	if (likely((lengths & (long_l2 | long_outer_l2)) == 0))
		return MX_L2_PLAIN;
	return (lengths & long_outer_l2) == 0 && mx_tx_have_only_tags(txq, pkts, n) ? MX_L2_PLAIN
										    : MX_L2_OTHER;
}

/*
 * How many of a burst's remaining n packets the next run may try to take. The lengths matter only
 * to a batch that asks for checksums. A run of chains or of large sends reads them itself.
 */
static __rte_always_inline uint32_t
mx_tx_offer(const struct mx_txq *txq, struct rte_mbuf *const *pkts, uint32_t n,
	    enum mx_l2_lengths *lengths)
{
	if ((pkts[0]->ol_flags & txq->honoured_flags & MX_CHECKSUM_FLAGS) == 0 ||
	    pkts[0]->nb_segs != 1)
		return n;
	if (*lengths == MX_L2_UNREAD)
		*lengths = mx_read_l2_lengths(txq, pkts, n);
	return likely(*lengths == MX_L2_PLAIN) ? n : mx_tx_batchable(txq, pkts, n);
}

/* checksum.c. Whether the packet has the headers whose checksums it asks for. */
bool mx_tx_can_sum(const struct rte_mbuf *packet);
/* Writes those checksums, and renews an outer UDP or GRE checksum that covers them. */
void mx_tx_sum(struct rte_mbuf *packet);

#endif
