/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads a packet's outer headers from its bytes, since its mbuf need not describe them. */

#ifndef MX_TX_HEADERS_H
#define MX_TX_HEADERS_H

#include <stdbool.h>

#include <rte_ether.h>
#include <rte_mbuf.h>

#define MX_TUNNEL_FLAGS \
	(RTE_MBUF_F_TX_TUNNEL_MASK | RTE_MBUF_F_TX_OUTER_IPV4 | RTE_MBUF_F_TX_OUTER_IPV6)

/* Every adapter steps over this many VLAN tags, of which the driver may have inserted one. */
#define MX_MOST_TAGS 2u

/* What can stand before an IP header, besides Ethernet and those tags. */
enum {
	MX_LINK_MPLS = 1 << 0,
	MX_LINK_PPPOE = 1 << 1,
	MX_LINK_OTHER = 1 << 2, /* more tags, or an unknown header */
};

/* Places count bytes from the packet's start, and are 0 for a header that was not found. */
struct mx_tx_headers {
	uint64_t kind; /* the tunnel's _TNL_TSO offload, or 0 if no adapter parses that tunnel */
	uint16_t outer_l3; /* the first IP header */
	uint16_t outer_l4;
	uint16_t outer_checksum; /* the field in a UDP or GRE header, if the packet uses it */
	uint16_t inner_l3; /* the second IP header */
	uint8_t outer_link; /* MX_LINK_ bits */
	uint8_t inner_link;
	uint8_t protocol; /* of the header at outer_l4 */
	uint8_t named_version; /* the IP version at mx_tx_l3_offset() */
	bool outer_ipv6;
	bool numbered; /* GRE has a sequence number */
};

/*
 * Looks at no more than the packet's first readable bytes. gets_tag says that a VLAN tag will be
 * inserted. The places do not count that tag.
 */
void mx_tx_find_headers(const struct rte_mbuf *packet, uint32_t readable, bool gets_tag,
			struct mx_tx_headers *found);

/* The bytes before the L3 header whose checksums a packet asks for. */
static inline uint32_t
mx_tx_l3_offset(const struct rte_mbuf *packet)
{
	const bool tunnel = (packet->ol_flags & MX_TUNNEL_FLAGS) != 0;

	return packet->l2_len + (tunnel ? packet->outer_l2_len + packet->outer_l3_len : 0);
}

static inline bool
mx_is_tag(rte_be16_t type)
{
	return type == RTE_BE16(RTE_ETHER_TYPE_VLAN) || type == RTE_BE16(RTE_ETHER_TYPE_QINQ);
}

/*
 * Whether an l2_len above 14 covers only Ethernet and tags that the adapter steps over. The length
 * alone cannot tell, since an MPLS label is as long as one tag, and a PPPoE header as long as two.
 */
static __rte_always_inline bool
mx_tx_l2_has_only_tags(const struct rte_mbuf *packet, bool gets_tag)
{
	const uint32_t length = packet->l2_len;
	const unaligned_uint16_t *types =
		rte_pktmbuf_mtod_offset(packet, const unaligned_uint16_t *, 2 * RTE_ETHER_ADDR_LEN);

	if (packet->data_len < length || !mx_is_tag(types[0]))
		return false;
	return length == RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN ||
	       (length == RTE_ETHER_HDR_LEN + MX_MOST_TAGS * RTE_VLAN_HLEN && !gets_tag &&
		mx_is_tag(types[2]));
}

#endif
