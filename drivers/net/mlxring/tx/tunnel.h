/* SPDX-License-Identifier: BSD-3-Clause */

/* How the inner headers of a tunnel's packet get their checksums. */

#ifndef MX_TUNNEL_H
#define MX_TUNNEL_H

#include "txq.h"

#define MX_TUNNEL_FLAGS \
	(RTE_MBUF_F_TX_TUNNEL_MASK | RTE_MBUF_F_TX_OUTER_IPV4 | RTE_MBUF_F_TX_OUTER_IPV6)

enum mx_tunnel_way {
	MX_TUNNEL_PARSED, /* the adapter finds the inner headers by itself */
	MX_TUNNEL_OFFSETS, /* the WQE says where they are */
	MX_TUNNEL_SOFTWARE, /* the driver computes the checksums */
};

/* The values are mlx5's. */
enum {
	MX_INNER_IPV6 = 1 << 0,
	MX_INNER_UDP = 1 << 1,
	MX_OUTER_IPV6 = 1 << 4,
	MX_OUTER_UDP = 1 << 5,
};

/* Compared as bytes. All but the way is 0 unless that is MX_TUNNEL_OFFSETS. */
struct mx_tunnel_plan {
	uint8_t offsets[4]; /* in 16-bit words: outer L4 and L3, then inner L4 and L3 */
	uint8_t kinds; /* MX_INNER_ and MX_OUTER_ bits */
	uint8_t way;
};

/* For a packet that asks for an inner checksum or for tunnel TSO. */
struct mx_tunnel_plan mx_tunnel_plan(const struct mx_txq *txq, const struct rte_mbuf *packet);
/* Plans the first packet, and returns how many of n, at most a batch, can share its WQE's fields.
 */
uint32_t mx_tunnel_run(const struct mx_txq *txq, struct rte_mbuf *const *pkts, uint32_t n,
		       struct mx_tunnel_plan *plan);

/* The bytes before the L3 header whose checksums a packet asks for. */
static inline uint32_t
mx_tx_l3_offset(const struct rte_mbuf *packet)
{
	const bool tunnel = (packet->ol_flags & MX_TUNNEL_FLAGS) != 0;

	return packet->l2_len + (tunnel ? packet->outer_l2_len + packet->outer_l3_len : 0);
}

/* checksum.c. Whether the packet's lengths describe headers that it has. */
bool mx_tx_can_sum(const struct rte_mbuf *packet);
/* Writes the IP and L4 checksums that such a packet asks for. */
void mx_tx_sum(struct rte_mbuf *packet);

#endif
