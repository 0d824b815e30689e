/* SPDX-License-Identifier: BSD-3-Clause */

#include "packet.h"

#include <stdio.h>
#include <string.h>

#include <rte_ip.h>
#include <rte_tcp.h>
#include <rte_udp.h>

#include "history.h"
#include "support/rng.h"

#define ADDRESSES_LEN ((size_t)2 * RTE_ETHER_ADDR_LEN)

struct packet
packet_new(const struct rte_ether_addr *dst, uint16_t length, int16_t vlan)
{
	static uint32_t count;
	struct packet packet = {.frame = {.dst = *dst, .seq = ++count}, .vlan = vlan};

	packet.frame.kind = roll(0, FRAME_KINDS - 1);
	packet.frame.flow = roll(0, UINT16_MAX);
	packet.length = RTE_MAX(length, frame_min_length(packet.frame.kind));
	packet.frame.length = RTE_MIN(packet.length, FRAME_MAX_LEN);
	return packet;
}

void
packet_make_tcp(struct packet *packet)
{
	packet->frame.kind = one_in(2) ? FRAME_IPV4_TCP : FRAME_IPV6_TCP;
	packet->length = RTE_MAX(packet->length, frame_min_length(packet->frame.kind) + 1);
	packet->frame.length = RTE_MIN(packet->length, FRAME_MAX_LEN);
}

unsigned int
packet_ip_version(const struct packet *packet)
{
	const uint32_t type = frame_packet_type(&packet->frame);

	return RTE_ETH_IS_IPV4_HDR(type) ? 4 : RTE_ETH_IS_IPV6_HDR(type) ? 6 : 0;
}

unsigned int
packet_protocol(const struct packet *packet)
{
	const uint32_t type = frame_packet_type(&packet->frame) & RTE_PTYPE_L4_MASK;

	return type == RTE_PTYPE_L4_TCP ? IPPROTO_TCP : type == RTE_PTYPE_L4_UDP ? IPPROTO_UDP : 0;
}

unsigned int
packet_bytes(const struct packet *packet, uint8_t *bytes)
{
	uint64_t rng = packet->frame.seq;

	frame_build(&packet->frame, bytes);
	bytes[SENDER_OFFSET] = packet->sender;
	for (size_t at = packet->frame.length; at < packet->length; at += sizeof(rng)) {
		const uint64_t word = rng_next(&rng);

		memcpy(bytes + at, &word, sizeof(word));
	}
	return packet->length;
}

static unsigned int
ip_header_length(const struct packet *packet)
{
	return packet_ip_version(packet) == 4 ? sizeof(struct rte_ipv4_hdr)
					      : sizeof(struct rte_ipv6_hdr);
}

/*
 * Turns the bytes of a large send into those of count of its segments, under the first's headers.
 */
static unsigned int
cut_segments(const struct packet *packet, unsigned int index, unsigned int count, uint8_t *bytes)
{
	const unsigned int headers = frame_min_length(packet->frame.kind);
	const unsigned int offset = index * packet->mss;
	const unsigned int payload =
		RTE_MIN(count * packet->mss, packet->length - headers - offset);
	void *ip = bytes + RTE_ETHER_HDR_LEN;
	struct rte_tcp_hdr *tcp = RTE_PTR_ADD(ip, ip_header_length(packet));
	struct rte_ipv4_hdr *ipv4 = ip;
	struct rte_ipv6_hdr *ipv6 = ip;

	memmove(bytes + headers, bytes + headers + offset, payload);
	tcp->sent_seq = rte_cpu_to_be_32(rte_be_to_cpu_32(tcp->sent_seq) + offset);
	tcp->cksum = 0;
	if (packet_ip_version(packet) == 4) {
		ipv4->total_length = rte_cpu_to_be_16(sizeof(*ipv4) + sizeof(*tcp) + payload);
		ipv4->packet_id = rte_cpu_to_be_16(rte_be_to_cpu_16(ipv4->packet_id) + index);
		ipv4->hdr_checksum = 0;
		ipv4->hdr_checksum = rte_ipv4_cksum(ipv4);
		tcp->cksum = rte_ipv4_udptcp_cksum(ipv4, tcp);
	} else {
		ipv6->payload_len = rte_cpu_to_be_16(sizeof(*tcp) + payload);
		tcp->cksum = rte_ipv6_udptcp_cksum(ipv6, tcp);
	}
	return headers + payload;
}

unsigned int
packet_frame(const struct packet *packet, unsigned int index, uint8_t *bytes)
{
	return packet_merged(packet, index, 1, bytes);
}

unsigned int
packet_merged(const struct packet *packet, unsigned int index, unsigned int count, uint8_t *bytes)
{
	const rte_be16_t tag[] = {RTE_BE16(RTE_ETHER_TYPE_VLAN), rte_cpu_to_be_16(packet->vlan)};
	unsigned int length = packet_bytes(packet, bytes);

	if (packet->mss != 0)
		length = cut_segments(packet, index, count, bytes);
	if (packet->vlan == NO_VLAN)
		return length;
	memmove(bytes + ADDRESSES_LEN + sizeof(tag), bytes + ADDRESSES_LEN, length - ADDRESSES_LEN);
	memcpy(bytes + ADDRESSES_LEN, tag, sizeof(tag));
	return length + sizeof(tag);
}

unsigned int
packet_frames(const struct packet *packet)
{
	const unsigned int payload = packet->length - frame_min_length(packet->frame.kind);

	return packet->mss != 0 ? (payload + packet->mss - 1) / packet->mss : 1;
}

unsigned int
packet_cable_bytes(const struct packet *packet)
{
	const unsigned int frames = packet_frames(packet);

	return packet->length + (frames - 1) * frame_min_length(packet->frame.kind) +
	       (packet->vlan != NO_VLAN ? frames * RTE_VLAN_HLEN : 0);
}

void
packet_leave_checksums(const struct packet *packet, uint8_t *bytes, struct rte_mbuf *request)
{
	void *ip = bytes + RTE_ETHER_HDR_LEN, *l4 = RTE_PTR_ADD(ip, ip_header_length(packet));

	if (packet_ip_version(packet) == 0)
		return;
	request->l2_len = RTE_ETHER_HDR_LEN;
	request->l3_len = ip_header_length(packet);
	if (packet_ip_version(packet) == 4) {
		((struct rte_ipv4_hdr *)ip)->hdr_checksum = 0;
		request->ol_flags |= RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM;
	} else {
		request->ol_flags |= RTE_MBUF_F_TX_IPV6;
	}
	if (packet_protocol(packet) == IPPROTO_UDP) {
		((struct rte_udp_hdr *)l4)->dgram_cksum = 0;
		request->ol_flags |= RTE_MBUF_F_TX_UDP_CKSUM;
	} else if (packet_protocol(packet) == IPPROTO_TCP) {
		((struct rte_tcp_hdr *)l4)->cksum = 0;
		request->l4_len = sizeof(struct rte_tcp_hdr);
		request->tso_segsz = packet->mss;
		request->ol_flags |=
			packet->mss != 0 ? RTE_MBUF_F_TX_TCP_SEG : RTE_MBUF_F_TX_TCP_CKSUM;
	}
}

uint32_t
packet_number(const uint8_t *bytes)
{
	rte_be32_t number;

	memcpy(&number, bytes + SENDER_OFFSET + 1, sizeof(number));
	return rte_be_to_cpu_32(number);
}

const char *
packet_text(const struct packet *packet)
{
	static char text[128];
	int used = snprintf(text, sizeof(text), "#%u (%s, %u bytes, to " RTE_ETHER_ADDR_PRT_FMT,
			    packet->frame.seq, frame_kind_name(packet->frame.kind), packet->length,
			    RTE_ETHER_ADDR_BYTES(&packet->frame.dst));

	if (packet->vlan != NO_VLAN)
		used += snprintf(text + used, sizeof(text) - used, ", VLAN %d", packet->vlan);
	if (packet->mss != 0)
		used += snprintf(text + used, sizeof(text) - used, ", MSS %u", packet->mss);
	snprintf(text + used, sizeof(text) - used, ")");
	return text;
}
