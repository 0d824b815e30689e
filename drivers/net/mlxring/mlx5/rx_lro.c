/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A packet that LRO has merged arrives with the headers of its first segment. Its CQE has what the
 * later segments changed, and the sum of the payload, so mending the headers reads no payload.
 */

#include "rx_lro.h"

#include <netinet/in.h>
#include <string.h>

#include <rte_ip.h>
#include <rte_tcp.h>

#include "desc.h"

#define LABEL_SIZE 4u
#define LAST_LABEL 0x01 /* in a label's third byte */
/* Two NOPs, and the kind and length of the timestamp option, as RFC 7323 recommends. */
#define ALIGNED_TIMESTAMPS RTE_BE32(0x0101080a)
#define TIMESTAMPS_SIZE 12u
/* What a byte weighs in a sum, by its place in a 16-bit word. */
#define FIRST_BYTE ((uint64_t)RTE_BE16(0x0100))
#define SECOND_BYTE ((uint64_t)RTE_BE16(0x0001))
#define FIRST_HALF RTE_BE32(0xffff0000)

/* The CQE of a queue with LRO. Linux's mlx5e reads these fields, and FreeBSD's the timestamps. */
struct lro_cqe {
	uint8_t unused_0[4];
	uint8_t flags;
	uint8_t min_ttl;
	rte_be16_t window;
	rte_be32_t acknowledged;
	uint8_t unused_12[8];
	rte_be16_t payload_sum;
	uint8_t unused_22[7];
	uint8_t header_types;
	uint8_t unused_30[2];
	uint8_t segments; /* 0 for a frame that was in no session */
	uint8_t unused_33[15];
	rte_be32_t timestamps[2]; /* TCP's latest value and echo, if flags says so */
};
static_assert(offsetof(struct lro_cqe, header_types) == offsetof(struct mx5_cqe, header_types),
	      "header types");
static_assert(offsetof(struct lro_cqe, segments) == offsetof(struct mx5_cqe, user_index),
	      "the top byte of the user index");
static_assert(offsetof(struct lro_cqe, timestamps) == offsetof(struct mx5_cqe, timestamp),
	      "in place of the adapter's timestamp");

#define HAS_TIMESTAMPS 0x80
#define PUSHED 0x40

static __rte_always_inline uint32_t
word_at(const void *bytes, size_t index)
{
	uint32_t word;

	memcpy(&word, RTE_PTR_ADD(bytes, index * sizeof(word)), sizeof(word));
	return word;
}

/* A one's complement sum can be taken in words of any size and byte order, and folded later. */
static __rte_always_inline uint64_t
sum_of(const void *bytes, size_t size)
{
	uint64_t sum = 0;

#pragma GCC unroll 8
	for (size_t i = 0; i < size / sizeof(uint32_t); i++)
		sum += word_at(bytes, i);
	return sum;
}

/*
 * Adding a number to its own rotation puts the sum of its halves, with the carry, in the top one.
 */
static __rte_always_inline rte_be16_t
checksum_of(uint64_t sum)
{
	const uint32_t half = (sum + (sum << 32 | sum >> 32)) >> 32;

	return ~(half + (half << 16 | half >> 16)) >> 16;
}

/* Skips tags and MPLS labels. The result is not below room if the IP header starts beyond it. */
static __rte_always_inline uint32_t
find_ip(const uint8_t *frame, uint32_t room)
{
	uint32_t at = RTE_ETHER_HDR_LEN;
	rte_be16_t type = 0;

	for (; at < room; at += RTE_VLAN_HLEN) {
		memcpy(&type, frame + at - sizeof(type), sizeof(type));
		if (likely(type == RTE_BE16(RTE_ETHER_TYPE_IPV4)))
			return at;
		if (type != RTE_BE16(RTE_ETHER_TYPE_VLAN) && type != RTE_BE16(RTE_ETHER_TYPE_QINQ))
			break;
	}
	if (type != RTE_BE16(RTE_ETHER_TYPE_MPLS) && type != RTE_BE16(RTE_ETHER_TYPE_MPLSM))
		return type == RTE_BE16(RTE_ETHER_TYPE_IPV6) ? at : room;
	do
		at += LABEL_SIZE;
	while (at < room && (frame[at - 2] & LAST_LABEL) == 0);
	return at;
}

/* What an IP header gives to the mending of TCP's. */
struct from_ip {
	uint64_t address_sum;
	uint32_t first_size; /* of the first segment, with its TCP header */
};

/*
 * Here and for TCP, the sum takes the new fields from registers. To load a word of
 * the new header, the processor would have to wait until its narrower stores reach the cache.
 */
static __rte_always_inline struct from_ip
mend_ipv4(struct rte_ipv4_hdr *ip, uint32_t tcp_size, const struct lro_cqe *cqe)
{
	const struct from_ip result = {sum_of(&ip->src_addr, 2 * sizeof(ip->src_addr)),
				       rte_be_to_cpu_16(ip->total_length) - sizeof(*ip)};
	const rte_be16_t length = rte_cpu_to_be_16(sizeof(*ip) + tcp_size);
	const uint8_t ttl = cqe->min_ttl;

	ip->hdr_checksum =
		checksum_of(result.address_sum + (word_at(ip, 0) & FIRST_HALF) + length +
			    word_at(ip, 1) + ttl * FIRST_BYTE + IPPROTO_TCP * SECOND_BYTE);
	ip->total_length = length;
	ip->time_to_live = ttl;
	return result;
}

static __rte_always_inline struct from_ip
mend_ipv6(struct rte_ipv6_hdr *ip, uint32_t tcp_size, const struct lro_cqe *cqe)
{
	const struct from_ip result = {sum_of(&ip->src_addr, 2 * sizeof(ip->src_addr)),
				       rte_be_to_cpu_16(ip->payload_len)};

	ip->payload_len = rte_cpu_to_be_16(tcp_size);
	ip->hop_limits = cqe->min_ttl;
	return result;
}

/* sum is that of the pseudo-header. */
static __rte_always_inline void
mend_tcp(struct rte_tcp_hdr *tcp, uint32_t options_size, uint64_t sum, const struct lro_cqe *cqe)
{
	uint8_t *options = (uint8_t *)(tcp + 1);
	uint8_t flags = tcp->tcp_flags | ((cqe->flags & PUSHED) != 0 ? RTE_TCP_PSH_FLAG : 0);

	if (likely(MX5_CODE_L4(cqe->header_types >> 2) >= MX5_L4_TCP_EMPTY_ACK)) {
		flags |= RTE_TCP_ACK_FLAG;
		tcp->recv_ack = cqe->acknowledged;
		tcp->rx_win = cqe->window;
	}
	if (options_size >= TIMESTAMPS_SIZE && (cqe->flags & HAS_TIMESTAMPS) != 0 &&
	    word_at(options, 0) == ALIGNED_TIMESTAMPS)
		memcpy(options + sizeof(uint32_t), cqe->timestamps, sizeof(cqe->timestamps));
	/* The usual size, as a constant, needs no loop. */
	sum += options_size == TIMESTAMPS_SIZE ? sum_of(options, TIMESTAMPS_SIZE)
					       : sum_of(options, options_size);
	sum += sum_of(tcp, offsetof(struct rte_tcp_hdr, data_off)) + tcp->data_off * FIRST_BYTE +
	       flags * SECOND_BYTE + tcp->rx_win + tcp->tcp_urp;
	tcp->cksum = checksum_of(sum + cqe->payload_sum);
	tcp->tcp_flags = flags;
}

/*
 * The first segment gives the sender's MSS, where the mean would be lowered by a short last one. If
 * the first is itself short, the mean is closer, and still no longer than some segment was.
 */
static __rte_always_inline uint32_t
segment_size(uint32_t first, uint32_t payload, uint32_t segments)
{
	if (likely(first < payload && first * segments >= payload))
		return first;
	return (payload + segments - 1) / segments;
}

/* Returns false, and changes nothing, unless the packet has TCP right behind a plain IP header. */
static __rte_always_inline bool
mend(struct rte_mbuf *packet, const struct lro_cqe *cqe)
{
	const uint32_t room = RTE_MIN(packet->pkt_len, MX_LRO_HEADERS);
	uint8_t *frame = rte_pktmbuf_mtod(packet, uint8_t *);
	const uint32_t l2 = find_ip(frame, room);
	struct rte_ipv4_hdr *ipv4 = (void *)(frame + l2);
	struct rte_ipv6_hdr *ipv6 = (void *)(frame + l2);
	uint32_t l3 = sizeof(*ipv4), l4, tcp_size;
	struct rte_tcp_hdr *tcp;
	struct from_ip ip;

	if (unlikely(l2 + l3 + sizeof(*tcp) > room))
		return false;
	if (ipv4->version_ihl != RTE_IPV4_VHL_DEF || ipv4->next_proto_id != IPPROTO_TCP) {
		l3 = sizeof(*ipv6);
		if (unlikely(frame[l2] >> 4 != 6 || ipv6->proto != IPPROTO_TCP ||
			     l2 + l3 + sizeof(*tcp) > room))
			return false;
	}
	tcp = (void *)(frame + l2 + l3);
	l4 = (tcp->data_off >> 4) * sizeof(uint32_t);
	if (unlikely(l4 < sizeof(*tcp) || l2 + l3 + l4 > room))
		return false;
	tcp_size = packet->pkt_len - l2 - l3;
	ip = l3 == sizeof(*ipv4) ? mend_ipv4(ipv4, tcp_size, cqe) : mend_ipv6(ipv6, tcp_size, cqe);
	mend_tcp(tcp, l4 - sizeof(*tcp), ip.address_sum + rte_cpu_to_be_32(IPPROTO_TCP + tcp_size),
		 cqe);
	packet->tx_offload = rte_mbuf_tx_offload(
		l2, l3, l4, segment_size(ip.first_size - l4, tcp_size - l4, cqe->segments), 0, 0,
		0);
	packet->ol_flags |= RTE_MBUF_F_RX_LRO;
	return true;
}

static __rte_cold __rte_noinline void
mark_as_bad(struct mx_rx_ring *ring, struct rte_mbuf *packet)
{
	packet->ol_flags &= ~RTE_MBUF_F_RX_L4_CKSUM_MASK;
	packet->ol_flags |= RTE_MBUF_F_RX_L4_CKSUM_BAD;
	mx_report(&ring->drop_log,
		  "%s flagged a merged packet as bad, since its first %u bytes have no whole TCP "
		  "header; lead such frames to a queue without LRO",
		  ring->placement.owner, MX_LRO_HEADERS);
}

void
mx5_mend_merged(struct mx_rx_ring *ring, struct rte_mbuf *const *pkts, size_t n, const void *first,
		size_t stride)
{
	const struct lro_cqe *cqe = first;

	for (size_t i = 0; i < n; i++, cqe = RTE_PTR_ADD(cqe, stride)) {
		if (cqe->segments == 0)
			continue;
		if ((cqe->flags & HAS_TIMESTAMPS) != 0)
			pkts[i]->ol_flags &= ~ring->extras.timestamp_flag;
		if (cqe->segments > 1 && unlikely(!mend(pkts[i], cqe)))
			mark_as_bad(ring, pkts[i]);
	}
}
