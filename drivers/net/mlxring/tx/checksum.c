/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Checksums of headers that the adapter cannot find. Several queues may be sending one mbuf, so a
 * checksum's field is never cleared. Each sum skips the field, and only the result is written.
 */

#include <netinet/in.h>

#include <rte_ip.h>
#include <rte_tcp.h>
#include <rte_udp.h>

#include "tunnel.h"

#define FIELD_SIZE sizeof(rte_be16_t)

#define INNER_REQUESTS (RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_L4_MASK)

/* An IP header and what it carries. Places count bytes from the packet's start. */
struct layout {
	uint32_t l3, l4, end;
	uint32_t addresses, addresses_size;
	uint32_t l4_field; /* 0 if no L4 checksum is to be written */
	uint8_t protocol;
	bool ipv4;
};

/* Completes a layout that has l3, l4 and l4_field. Returns false if they do not fit the packet. */
static bool
lay_out(const struct rte_mbuf *packet, struct layout *at)
{
	const uint32_t l3_len = at->l4 - at->l3;
	union {
		struct rte_ipv4_hdr v4;
		struct rte_ipv6_hdr v6;
	} copy;
	const typeof(copy) *ip = rte_pktmbuf_read(packet, at->l3, sizeof(ip->v4), &copy);

	if (ip == NULL)
		return false;
	at->ipv4 = ip->v4.version_ihl >> 4 == 4;
	if (at->ipv4 && l3_len == rte_ipv4_hdr_len(&ip->v4) && l3_len >= sizeof(ip->v4)) {
		at->end = at->l3 + rte_be_to_cpu_16(ip->v4.total_length);
		at->addresses = at->l3 + offsetof(struct rte_ipv4_hdr, src_addr);
		at->addresses_size = 2 * sizeof(ip->v4.src_addr);
	} else if (ip->v4.version_ihl >> 4 == 6 && l3_len >= sizeof(ip->v6)) {
		at->end = at->l3 + sizeof(ip->v6) + rte_be_to_cpu_16(ip->v6.payload_len);
		at->addresses = at->l3 + offsetof(struct rte_ipv6_hdr, src_addr);
		at->addresses_size = 2 * sizeof(ip->v6.src_addr);
	} else {
		return false;
	}
	return RTE_MAX(at->l4, at->l4_field + FIELD_SIZE) <= at->end && at->end <= packet->pkt_len;
}

/* The headers that the mbuf's l2_len and l3_len name. */
static bool
lay_out_inner(const struct rte_mbuf *packet, struct layout *at)
{
	const uint64_t l4_flag = packet->ol_flags & RTE_MBUF_F_TX_L4_MASK;
	const bool udp = l4_flag == RTE_MBUF_F_TX_UDP_CKSUM;

	at->l3 = mx_tx_l3_offset(packet);
	at->l4 = at->l3 + packet->l3_len;
	at->protocol = udp ? IPPROTO_UDP : IPPROTO_TCP;
	at->l4_field = l4_flag == 0 ? 0
				    : at->l4 + (udp ? offsetof(struct rte_udp_hdr, dgram_cksum)
						    : offsetof(struct rte_tcp_hdr, cksum));
	return lay_out(packet, at);
}

/* The packet's first IP header. */
static bool
lay_out_outer(const struct rte_mbuf *packet, struct layout *at)
{
	struct mx_tx_headers headers;

	mx_tx_find_headers(packet, packet->pkt_len, false, &headers);
	*at = (struct layout){
		.l3 = headers.outer_l3,
		.l4 = headers.outer_l4,
		.l4_field = headers.outer_checksum,
		.protocol = headers.protocol,
	};
	return headers.outer_l3 != 0 && lay_out(packet, at);
}

bool
mx_tx_can_sum(const struct rte_mbuf *packet)
{
	struct layout at;

	return ((packet->ol_flags & INNER_REQUESTS) == 0 || lay_out_inner(packet, &at)) &&
	       ((packet->ol_flags & RTE_MBUF_F_TX_OUTER_IP_CKSUM) == 0 ||
		lay_out_outer(packet, &at));
}

/* rte_raw_cksum_mbuf() would do, but it loses carries when a segment has an odd length. */
static uint32_t
sum_of(const struct rte_mbuf *mbuf, uint32_t start, uint32_t end)
{
	uint32_t sum = 0;

	for (uint32_t at = 0; at < end; at += mbuf->data_len, mbuf = mbuf->next) {
		const uint32_t from = RTE_MAX(at, start), to = RTE_MIN(at + mbuf->data_len, end);
		uint16_t part;

		if (from >= to)
			continue;
		part = rte_raw_cksum(rte_pktmbuf_mtod_offset(mbuf, void *, from - at), to - from);
		sum += (from - start) % 2 != 0 ? rte_bswap16(part) : part;
	}
	return sum;
}

/* Adds the bytes from start to end to sum, and writes the resulting checksum at field. */
static void
put_checksum(struct rte_mbuf *packet, uint32_t start, uint32_t field, uint32_t end, uint32_t sum,
	     bool never_zero)
{
	uint16_t checksum;

	sum += sum_of(packet, start, field) + sum_of(packet, field + FIELD_SIZE, end);
	checksum = ~rte_raw_cksum(&sum, sizeof(sum));
	if (checksum == 0 && never_zero)
		checksum = UINT16_MAX;
	for (size_t i = 0; i < FIELD_SIZE; i++, field++) {
		for (; field >= packet->data_len; packet = packet->next)
			field -= packet->data_len;
		*rte_pktmbuf_mtod_offset(packet, uint8_t *, field) = ((uint8_t *)&checksum)[i];
	}
}

static void
put_ip_checksum(struct rte_mbuf *packet, const struct layout *at)
{
	if (at->ipv4)
		put_checksum(packet, at->l3, at->l3 + offsetof(struct rte_ipv4_hdr, hdr_checksum),
			     at->l4, 0, false);
}

static void
put_l4_checksum(struct rte_mbuf *packet, const struct layout *at)
{
	uint32_t pseudo_header = 0;

	if (at->l4_field == 0)
		return;
	if (at->protocol != IPPROTO_GRE)
		pseudo_header = sum_of(packet, at->addresses, at->addresses + at->addresses_size) +
				rte_cpu_to_be_16(at->protocol) + rte_cpu_to_be_16(at->end - at->l4);
	put_checksum(packet, at->l4, at->l4_field, at->end, pseudo_header,
		     at->protocol == IPPROTO_UDP);
}

void
mx_tx_sum(struct rte_mbuf *packet)
{
	struct layout inner, outer;
	const bool has_outer = lay_out_outer(packet, &outer);

	if (has_outer && (packet->ol_flags & RTE_MBUF_F_TX_OUTER_IP_CKSUM) != 0)
		put_ip_checksum(packet, &outer);
	if ((packet->ol_flags & INNER_REQUESTS) == 0 || !lay_out_inner(packet, &inner))
		return;
	if ((packet->ol_flags & RTE_MBUF_F_TX_IP_CKSUM) != 0)
		put_ip_checksum(packet, &inner);
	put_l4_checksum(packet, &inner);
	if (has_outer && outer.l4_field < inner.l3 && inner.end <= outer.end)
		put_l4_checksum(packet, &outer);
}
