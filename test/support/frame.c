/* SPDX-License-Identifier: BSD-3-Clause */

#include "frame.h"

#include <string.h>

#include <rte_ethdev.h>
#include <rte_ip.h>
#include <rte_tcp.h>
#include <rte_thash.h>
#include <rte_udp.h>

#include "rng.h"

/* Both numbers are set aside for experiments, so no adapter looks behind them. */
#define ETHER_TYPE_EXPERIMENT 0x88b5
#define IP_PROTO_EXPERIMENT 253

#define LOCAL_UNICAST 0x06
#define HOP_LIMIT 64

struct kind_info {
	const char *name;
	uint8_t ip_version;
	uint8_t protocol;
	uint8_t upper_header_len;
	uint32_t l4_type;
	uint64_t rss_type;
};

static const struct kind_info kinds[FRAME_KINDS] = {
	[FRAME_NON_IP] = {"non-IP", 0, 0, 0, 0, 0},
	[FRAME_IPV4_UDP] = {"IPv4 UDP", 4, IPPROTO_UDP, sizeof(struct rte_udp_hdr),
			    RTE_PTYPE_L4_UDP, RTE_ETH_RSS_NONFRAG_IPV4_UDP},
	[FRAME_IPV4_TCP] = {"IPv4 TCP", 4, IPPROTO_TCP, sizeof(struct rte_tcp_hdr),
			    RTE_PTYPE_L4_TCP, RTE_ETH_RSS_NONFRAG_IPV4_TCP},
	[FRAME_IPV4_FRAGMENT] = {"IPv4 fragment", 4, IPPROTO_UDP, 8, RTE_PTYPE_L4_FRAG,
				 RTE_ETH_RSS_FRAG_IPV4},
	[FRAME_IPV4_OTHER] = {"IPv4 other", 4, IP_PROTO_EXPERIMENT, 0, RTE_PTYPE_L4_NONFRAG,
			      RTE_ETH_RSS_NONFRAG_IPV4_OTHER},
	[FRAME_IPV6_UDP] = {"IPv6 UDP", 6, IPPROTO_UDP, sizeof(struct rte_udp_hdr),
			    RTE_PTYPE_L4_UDP, RTE_ETH_RSS_NONFRAG_IPV6_UDP},
	[FRAME_IPV6_TCP] = {"IPv6 TCP", 6, IPPROTO_TCP, sizeof(struct rte_tcp_hdr),
			    RTE_PTYPE_L4_TCP, RTE_ETH_RSS_NONFRAG_IPV6_TCP},
	[FRAME_IPV6_FRAGMENT] = {"IPv6 fragment", 6, IPPROTO_FRAGMENT, RTE_IPV6_FRAG_HDR_SIZE + 8,
				 RTE_PTYPE_L4_FRAG, RTE_ETH_RSS_FRAG_IPV6},
	[FRAME_IPV6_OTHER] = {"IPv6 other", 6, IP_PROTO_EXPERIMENT, 0, RTE_PTYPE_L4_NONFRAG,
			      RTE_ETH_RSS_NONFRAG_IPV6_OTHER},
};

/* Source address, destination address, then both ports in one word: the order that RSS hashes. */
struct tuple {
	uint32_t words[9];
	unsigned int address_words;
};

static struct tuple
flow_tuple(const struct frame *frame)
{
	/* The ranges for benchmarks: 198.18.0.0/15 and 2001:2::/48. */
	const uint32_t ipv4_net = RTE_IPV4(198, 18, 0, 0);
	const uint32_t ipv6_net = 0x20010002;
	struct tuple tuple = {.address_words = kinds[frame->kind].ip_version == 4 ? 2 : 8};
	uint64_t rng = frame->flow;

	for (unsigned int i = 0; i < RTE_DIM(tuple.words); i++)
		tuple.words[i] = rng_next(&rng);
	for (unsigned int i = 0; i < tuple.address_words; i += tuple.address_words / 2) {
		if (kinds[frame->kind].ip_version == 4) {
			tuple.words[i] = ipv4_net | (tuple.words[i] & 0x1ffff);
		} else {
			tuple.words[i] = ipv6_net;
			tuple.words[i + 1] &= 0xffff;
		}
	}
	/* Ports from 49152 up, which no adapter takes for a tunnel. */
	tuple.words[tuple.address_words] |= 0xc000c000;
	return tuple;
}

static bool
has_ports(const struct kind_info *kind)
{
	return kind->l4_type == RTE_PTYPE_L4_UDP || kind->l4_type == RTE_PTYPE_L4_TCP;
}

static void
put_words(void *to, const uint32_t *words, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		rte_be32_t word = rte_cpu_to_be_32(words[i]);

		memcpy((uint8_t *)to + i * sizeof(word), &word, sizeof(word));
	}
}

static void
fill_payload(const struct frame *frame, uint8_t *bytes)
{
	uint64_t rng = ((uint64_t)frame->seed << 32 | frame->seq) ^ (uint64_t)frame->sender << 56;
	unsigned int done = 0;
	uint64_t word;

	for (; done + sizeof(word) <= frame->length; done += sizeof(word)) {
		word = rng_next(&rng);
		memcpy(bytes + done, &word, sizeof(word));
	}
	word = rng_next(&rng);
	memcpy(bytes + done, &word, frame->length - done);
}

static uint16_t
l4_checksum(const struct kind_info *kind, const void *ip, const void *l4)
{
	/* DPDK sums the headers as 16-bit words, which the compiler may not see as an alias. */
	rte_compiler_barrier();
	return kind->ip_version == 4 ? rte_ipv4_udptcp_cksum(ip, l4)
				     : rte_ipv6_udptcp_cksum(ip, l4);
}

static void
put_l4(const struct frame *frame, uint32_t ports, const void *ip, void *l4, uint16_t length)
{
	const struct kind_info *kind = &kinds[frame->kind];

	if (kind->l4_type == RTE_PTYPE_L4_UDP) {
		struct rte_udp_hdr *udp = l4;

		*udp = (struct rte_udp_hdr){.dgram_len = rte_cpu_to_be_16(length)};
		put_words(udp, &ports, 1);
		udp->dgram_cksum = l4_checksum(kind, ip, udp);
	} else if (kind->l4_type == RTE_PTYPE_L4_TCP) {
		struct rte_tcp_hdr *tcp = l4;

		/* Adapters give segments with and without ACK different type codes. */
		*tcp = (struct rte_tcp_hdr){
			.sent_seq = rte_cpu_to_be_32(frame->seq),
			.data_off = sizeof(*tcp) / 4 << 4,
			.tcp_flags = frame->seq & 0x100 ? RTE_TCP_ACK_FLAG : RTE_TCP_SYN_FLAG,
		};
		put_words(tcp, &ports, 1);
		tcp->cksum = l4_checksum(kind, ip, tcp);
	}
}

static void
put_ipv4(const struct frame *frame, struct rte_ipv4_hdr *ip, uint16_t length)
{
	const struct tuple tuple = flow_tuple(frame);

	*ip = (struct rte_ipv4_hdr){
		.version_ihl = RTE_IPV4_VHL_DEF,
		.total_length = rte_cpu_to_be_16(length),
		.packet_id = rte_cpu_to_be_16(frame->seq),
		.time_to_live = HOP_LIMIT,
		.next_proto_id = kinds[frame->kind].protocol,
		.src_addr = rte_cpu_to_be_32(tuple.words[0]),
		.dst_addr = rte_cpu_to_be_32(tuple.words[1]),
	};
	/* First and last fragments in turn: only one of the two fields marks each. */
	if (frame->kind == FRAME_IPV4_FRAGMENT)
		ip->fragment_offset = rte_cpu_to_be_16(frame->seq & 1 ? RTE_IPV4_HDR_MF_FLAG : 1);
	rte_compiler_barrier(); /* As in l4_checksum(). */
	ip->hdr_checksum = rte_ipv4_cksum(ip);
	put_l4(frame, tuple.words[2], ip, ip + 1, length - sizeof(*ip));
}

static void
put_ipv6(const struct frame *frame, struct rte_ipv6_hdr *ip, uint16_t length)
{
	const struct tuple tuple = flow_tuple(frame);

	*ip = (struct rte_ipv6_hdr){
		.vtc_flow = RTE_BE32(6 << 28),
		.payload_len = rte_cpu_to_be_16(length - sizeof(*ip)),
		.proto = kinds[frame->kind].protocol,
		.hop_limits = HOP_LIMIT,
	};
	put_words(&ip->src_addr, &tuple.words[0], 4);
	put_words(&ip->dst_addr, &tuple.words[4], 4);
	if (frame->kind == FRAME_IPV6_FRAGMENT) {
		const uint32_t more = 1, offset = 8;
		const uint32_t header[] = {IPPROTO_UDP << 24 | (frame->seq & 1 ? more : offset),
					   frame->seq};

		put_words(ip + 1, header, RTE_DIM(header));
	}
	put_l4(frame, tuple.words[8], ip, ip + 1, length - sizeof(*ip));
}

const char *
frame_kind_name(enum frame_kind kind)
{
	return kinds[kind].name;
}

uint16_t
frame_min_length(enum frame_kind kind)
{
	uint16_t length = RTE_ETHER_HDR_LEN + kinds[kind].upper_header_len;

	if (kinds[kind].ip_version == 4)
		length += sizeof(struct rte_ipv4_hdr);
	else if (kinds[kind].ip_version == 6)
		length += sizeof(struct rte_ipv6_hdr);
	return length;
}

void
frame_build(const struct frame *frame, void *buffer)
{
	struct rte_ether_hdr ether = {
		.dst_addr = frame->dst,
		.src_addr = {{LOCAL_UNICAST, frame->sender}},
		.ether_type = RTE_BE16(ETHER_TYPE_EXPERIMENT),
	};
	void *ip = RTE_PTR_ADD(buffer, sizeof(ether));

	RTE_VERIFY(frame->length >= frame_min_length(frame->kind));
	RTE_VERIFY(frame->length <= FRAME_MAX_LEN);
	fill_payload(frame, buffer);
	put_words(&ether.src_addr.addr_bytes[2], &frame->seq, 1);
	if (kinds[frame->kind].ip_version == 4) {
		ether.ether_type = RTE_BE16(RTE_ETHER_TYPE_IPV4);
		put_ipv4(frame, ip, frame->length - sizeof(ether));
	} else if (kinds[frame->kind].ip_version == 6) {
		ether.ether_type = RTE_BE16(RTE_ETHER_TYPE_IPV6);
		put_ipv6(frame, ip, frame->length - sizeof(ether));
	}
	memcpy(buffer, &ether, sizeof(ether));
}

struct rte_mbuf *
frame_to_mbuf(const struct frame *frame, struct rte_mempool *pool)
{
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(pool);

	if (mbuf != NULL) {
		char *data = rte_pktmbuf_append(mbuf, frame->length);

		RTE_VERIFY(data != NULL);
		frame_build(frame, data);
	}
	return mbuf;
}

struct rte_mbuf *
frame_to_chain(const struct frame *frame, struct rte_mempool *pool, unsigned int segments,
	       uint64_t *rng)
{
	uint8_t bytes[FRAME_MAX_LEN];
	struct rte_mbuf *head = NULL;
	unsigned int done = 0;

	frame_build(frame, bytes);
	for (unsigned int left = RTE_MIN(segments, frame->length); left > 0; left--) {
		struct rte_mbuf *mbuf = rte_pktmbuf_alloc(pool);
		unsigned int length = frame->length - done - (left - 1);
		char *data;

		if (mbuf == NULL) {
			rte_pktmbuf_free(head);
			return NULL;
		}
		/* Half of the cuts fall inside the headers, which drivers may have to inline. */
		if (left > 1)
			length = rng_range(rng, 1,
					   rng_next(rng) & 1 ? length : RTE_MIN(length, 24U));
		/* Neither Tx nor the next Rx use of this mbuf may assume the usual headroom. */
		mbuf->data_off = rng_range(rng, 0, mbuf->data_off);
		data = rte_pktmbuf_append(mbuf, length);
		RTE_VERIFY(data != NULL);
		memcpy(data, bytes + done, length);
		done += length;
		if (head == NULL)
			head = mbuf;
		else
			RTE_VERIFY(rte_pktmbuf_chain(head, mbuf) == 0);
	}
	return head;
}

bool
frame_identify(const struct rte_mbuf *mbuf, uint8_t *sender, uint32_t *seq)
{
	const uint8_t *source = rte_pktmbuf_mtod_offset(mbuf, const uint8_t *, RTE_ETHER_ADDR_LEN);
	rte_be32_t word;

	if (mbuf->data_len < RTE_ETHER_HDR_LEN || source[0] != LOCAL_UNICAST)
		return false;
	memcpy(&word, &source[2], sizeof(word));
	*sender = source[1];
	*seq = rte_be_to_cpu_32(word);
	return true;
}

int
frame_compare(const struct frame *frame, const struct rte_mbuf *mbuf)
{
	uint8_t expected[FRAME_MAX_LEN], joined[FRAME_MAX_LEN];
	uint32_t length = RTE_MIN(mbuf->pkt_len, frame->length);
	const uint8_t *actual = rte_pktmbuf_read(mbuf, 0, length, joined);
	uint32_t offset = 0;

	if (actual == NULL)
		return 0;
	frame_build(frame, expected);
	if (length == frame->length && memcmp(actual, expected, length) == 0)
		return -1;
	while (offset < length && actual[offset] == expected[offset])
		offset++;
	return offset;
}

uint32_t
frame_packet_type(const struct frame *frame)
{
	const struct kind_info *kind = &kinds[frame->kind];

	if (kind->ip_version == 0)
		return RTE_PTYPE_L2_ETHER;
	return RTE_PTYPE_L2_ETHER | kind->l4_type |
	       (kind->ip_version == 4 ? RTE_PTYPE_L3_IPV4_EXT_UNKNOWN
				      : RTE_PTYPE_L3_IPV6_EXT_UNKNOWN);
}

bool
frame_rss_hash(const struct frame *frame, uint64_t types, const uint8_t *key, uint32_t *hash)
{
	const struct kind_info *kind = &kinds[frame->kind];
	const uint64_t any_ip = kind->ip_version == 4 ? RTE_ETH_RSS_IPV4 : RTE_ETH_RSS_IPV6;
	struct tuple tuple;
	bool ports;

	if (kind->ip_version == 0 || (types & (any_ip | kind->rss_type)) == 0)
		return false;
	tuple = flow_tuple(frame);
	ports = has_ports(kind) && (types & kind->rss_type) != 0;
	*hash = rte_softrss(tuple.words, tuple.address_words + ports, key);
	return true;
}
