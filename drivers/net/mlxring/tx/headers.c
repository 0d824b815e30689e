/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include <rte_ethdev.h>
#include <rte_ip.h>
#include <rte_udp.h>
#include <rte_vxlan.h>

#include "headers.h"

/* The longest l2_len fits, behind outer headers of any usual length. */
#define READ_SIZE 256u

#define WORD 4u
#define MPLS_LAST_LABEL 0x100
#define PPPOE_SIZE 8u /* with the PPP protocol */
#define PROTOCOL_MPLS 137
#define PROTOCOL_ETHERNET 143

#define GRE_HAS_CHECKSUM 0x8000
#define GRE_HAS_KEY 0x2000
#define GRE_HAS_NUMBER 0x1000
#define GRE_ROUTING_OR_VERSION 0x4007

#define MPLS_PORT 6635
#define GENEVE_PORT 6081
#define GENEVE_SIZE 8u
/* An adapter that knows Geneve steps over this many words of options. */
#define GENEVE_PARSED_WORDS 14u
/* Flags in VXLAN's first byte. With the last one, which GPE adds, the fourth byte is a protocol. */
#define VXLAN_POLICY 0x80
#define VXLAN_VALID 0x08
#define VXLAN_PROTOCOL 0x04

/* A packet's first bytes. Those beyond size read as 0, which ends every search. */
struct bytes {
	const uint8_t *data;
	uint32_t size;
};

/* Where a header starts, and its Ethernet type. The type is 0 for an unknown header. */
struct next {
	uint32_t at;
	uint16_t type;
};

static uint8_t
byte_at(struct bytes bytes, uint32_t at)
{
	return at < bytes.size ? bytes.data[at] : 0;
}

static uint16_t
word_at(struct bytes bytes, uint32_t at)
{
	return at + 1 < bytes.size ? bytes.data[at] << 8 | bytes.data[at + 1] : 0;
}

static bool
is_ip(struct bytes bytes, uint32_t at)
{
	return byte_at(bytes, at) >> 4 == 4 || byte_at(bytes, at) >> 4 == 6;
}

/* Returns the place of the IP header behind any L2 headers, or 0. Adds MX_LINK_ bits to *link. */
static __rte_always_inline uint32_t
skip_link(struct bytes bytes, struct next next, unsigned int tags, uint8_t *link)
{
	uint32_t at = next.at;
	uint16_t type = next.type;

	if (type == RTE_ETHER_TYPE_TEB) {
		at += RTE_ETHER_HDR_LEN;
		type = word_at(bytes, at - sizeof(type));
	}
	for (; mx_is_tag(rte_cpu_to_be_16(type)); type = word_at(bytes, at - sizeof(type))) {
		at += RTE_VLAN_HLEN;
		*link |= ++tags > MX_MOST_TAGS ? MX_LINK_OTHER : 0;
	}
	if (type == RTE_ETHER_TYPE_MPLS || type == RTE_ETHER_TYPE_MPLSM) {
		*link |= MX_LINK_MPLS;
		while (at < bytes.size && (word_at(bytes, at + 2) & MPLS_LAST_LABEL) == 0)
			at += WORD;
		at += WORD;
	} else if (type == RTE_ETHER_TYPE_PPPOE_SESSION) {
		*link |= MX_LINK_PPPOE;
		at += PPPOE_SIZE;
	} else if (type != RTE_ETHER_TYPE_IPV4 && type != RTE_ETHER_TYPE_IPV6) {
		return 0;
	}
	return is_ip(bytes, at) ? at : 0;
}

static void
skip_outer_ip(struct bytes bytes, struct mx_tx_headers *found)
{
	uint32_t at = found->outer_l3;

	found->outer_ipv6 = byte_at(bytes, at) >> 4 == 6;
	if (!found->outer_ipv6) {
		found->protocol = byte_at(bytes, at + offsetof(struct rte_ipv4_hdr, next_proto_id));
		found->outer_l4 = at + RTE_MAX((byte_at(bytes, at) & RTE_IPV4_HDR_IHL_MASK) * WORD,
					       sizeof(struct rte_ipv4_hdr));
		return;
	}
	found->protocol = byte_at(bytes, at + offsetof(struct rte_ipv6_hdr, proto));
	at += sizeof(struct rte_ipv6_hdr);
	while (at < bytes.size &&
	       (found->protocol == IPPROTO_HOPOPTS || found->protocol == IPPROTO_ROUTING ||
		found->protocol == IPPROTO_DSTOPTS)) {
		found->protocol = byte_at(bytes, at);
		at += (byte_at(bytes, at + 1) + 1) * 2 * WORD;
	}
	found->outer_l4 = at;
}

static struct next
skip_gre(struct bytes bytes, struct mx_tx_headers *found)
{
	const uint32_t at = found->outer_l4;
	const uint16_t flags = word_at(bytes, at);
	const bool summed = (flags & GRE_HAS_CHECKSUM) != 0, keyed = (flags & GRE_HAS_KEY) != 0;

	found->outer_checksum = summed ? at + WORD : 0;
	found->numbered = (flags & GRE_HAS_NUMBER) != 0;
	if ((flags & GRE_ROUTING_OR_VERSION) != 0)
		return (struct next){0};
	found->kind = RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO;
	return (struct next){at + (1 + summed + keyed + found->numbered) * WORD,
			     word_at(bytes, at + 2)};
}

/* The Ethernet type of what follows a VXLAN header, or 0 if these bytes are no such header. */
static uint16_t
type_in_vxlan(struct bytes bytes, uint32_t at)
{
	const uint8_t flags = byte_at(bytes, at) & ~VXLAN_POLICY;

	if (flags != (VXLAN_VALID | VXLAN_PROTOCOL))
		return flags == VXLAN_VALID ? RTE_ETHER_TYPE_TEB : 0;
	switch (byte_at(bytes, at + 3)) {
	case RTE_VXLAN_GPE_TYPE_IPV4:
		return RTE_ETHER_TYPE_IPV4;
	case RTE_VXLAN_GPE_TYPE_IPV6:
		return RTE_ETHER_TYPE_IPV6;
	case RTE_VXLAN_GPE_TYPE_ETH:
		return RTE_ETHER_TYPE_TEB;
	default:
		return 0;
	}
}

/* VXLAN and Geneve may use any port. Away from their own, the header's shape identifies them. */
static struct next
skip_udp(struct bytes bytes, struct mx_tx_headers *found)
{
	const uint32_t checksum = found->outer_l4 + offsetof(struct rte_udp_hdr, dgram_cksum);
	const uint32_t at = found->outer_l4 + sizeof(struct rte_udp_hdr);
	const uint16_t port =
		word_at(bytes, found->outer_l4 + offsetof(struct rte_udp_hdr, dst_port));
	const uint8_t first = byte_at(bytes, at);
	/* Geneve's first byte has the version, which is 0, and the words of options. */
	const struct next geneve = {at + GENEVE_SIZE + first * WORD,
				    first >> 6 == 0 ? word_at(bytes, at + 2) : 0};
	const struct next vxlan = {at + sizeof(struct rte_vxlan_hdr), RTE_ETHER_TYPE_TEB};

	found->outer_checksum = word_at(bytes, checksum) != 0 ? checksum : 0;
	switch (port) {
	case RTE_VXLAN_DEFAULT_PORT:
		found->kind = RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO;
		return vxlan;
	case GENEVE_PORT:
		found->kind = first <= GENEVE_PARSED_WORDS ? RTE_ETH_TX_OFFLOAD_GENEVE_TNL_TSO : 0;
		return geneve;
	case MPLS_PORT:
		return (struct next){at, RTE_ETHER_TYPE_MPLS};
	default:
		if (geneve.type == RTE_ETHER_TYPE_TEB)
			return geneve;
		return (struct next){vxlan.at, type_in_vxlan(bytes, at)};
	}
}

static struct next
skip_tunnel(struct bytes bytes, struct mx_tx_headers *found)
{
	switch (found->protocol) {
	case IPPROTO_UDP:
		return skip_udp(bytes, found);
	case IPPROTO_GRE:
		return skip_gre(bytes, found);
	case IPPROTO_IPIP:
		return (struct next){found->outer_l4, RTE_ETHER_TYPE_IPV4};
	case IPPROTO_IPV6:
		return (struct next){found->outer_l4, RTE_ETHER_TYPE_IPV6};
	case PROTOCOL_MPLS:
		return (struct next){found->outer_l4, RTE_ETHER_TYPE_MPLS};
	case PROTOCOL_ETHERNET:
		return (struct next){found->outer_l4, RTE_ETHER_TYPE_TEB};
	default:
		return (struct next){0};
	}
}

void
mx_tx_find_headers(const struct rte_mbuf *packet, uint32_t readable, bool gets_tag,
		   struct mx_tx_headers *found)
{
	uint8_t copy[READ_SIZE];
	const uint32_t size = RTE_MIN(readable, READ_SIZE);
	const uint8_t *data = rte_pktmbuf_read(packet, 0, size, copy);
	const struct bytes bytes = {data, data != NULL ? size : 0};

	*found = (struct mx_tx_headers){
		.named_version = byte_at(bytes, mx_tx_l3_offset(packet)) >> 4,
	};
	found->outer_l3 = skip_link(bytes, (struct next){0, RTE_ETHER_TYPE_TEB}, gets_tag,
				    &found->outer_link);
	/* Behind an unknown L2 header, only the mbuf can say where the outer IP header is. */
	if (found->outer_l3 == 0 && (packet->ol_flags & MX_TUNNEL_FLAGS) != 0 &&
	    is_ip(bytes, packet->outer_l2_len)) {
		found->outer_l3 = packet->outer_l2_len;
		found->outer_link |= MX_LINK_OTHER;
	}
	if (found->outer_l3 == 0)
		return;
	skip_outer_ip(bytes, found);
	found->inner_l3 = skip_link(bytes, skip_tunnel(bytes, found), 0, &found->inner_link);
	/* A custom UDP tunnel may only look like a known one. Then the mbuf's lengths win. */
	if (found->protocol == IPPROTO_UDP && found->kind == 0 &&
	    (found->inner_l3 == 0 || found->inner_l3 > mx_tx_l3_offset(packet)))
		found->inner_l3 = found->inner_link = 0;
}
