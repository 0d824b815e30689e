/* SPDX-License-Identifier: BSD-3-Clause */

#define ALLOW_EXPERIMENTAL_API /* for rte_eth_read_clock() */

#include "frames.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <rte_ip.h>
#include <rte_mbuf_dyn.h>
#include <rte_tcp.h>
#include <rte_thash.h>
#include <rte_udp.h>

#define MAX_LENGTH 9000
#define FRAMES_PER_LARGE_SEND 4
#define VLAN_TCI 100

#define SOURCE RTE_IPV4(198, 18, 0, 1)
#define DESTINATION RTE_IPV4(198, 18, 0, 2)
#define FIRST_PORT 1024
#define DISCARD_PORT 9

struct headers {
	struct rte_ether_hdr ether;
	struct rte_ipv4_hdr ip;
	union {
		struct rte_udp_hdr udp;
		struct rte_tcp_hdr tcp;
	};
} __attribute__((packed, aligned(2)));

union frame {
	struct headers headers;
	uint8_t bytes[MAX_LENGTH];
};

/* The simple IMIX has 7 short frames, 4 of middling length and 1 long one. */
static unsigned int
length_of(const struct bench_case *bench_case, unsigned int index)
{
	static const uint16_t imix[] = {64, 590, 64, 64, 590, 64, 1514, 64, 590, 64, 590, 64};

	return bench_case->imix ? imix[index % RTE_DIM(imix)] : bench_case->length;
}

static bool
is_tcp(const struct bench_case *bench_case, unsigned int index)
{
	return bench_case_is_tcp(bench_case) || (bench_case->mixed_types && index % 2 != 0);
}

static unsigned int
l4_header_size(bool tcp)
{
	return tcp ? sizeof(struct rte_tcp_hdr) : sizeof(struct rte_udp_hdr);
}

static unsigned int
header_size(bool tcp)
{
	return offsetof(struct headers, udp) + l4_header_size(tcp);
}

/* How many frames on the cable each received packet stands for. */
static unsigned int
frames_per_packet(const struct bench_case *bench_case)
{
	return bench_case->lro ? FRAMES_PER_LARGE_SEND : 1;
}

static uint32_t
hash_of(uint16_t source_port)
{
	union rte_thash_tuple tuple = {.v4 = {.src_addr = SOURCE, .dst_addr = DESTINATION}};

	tuple.v4.sport = source_port;
	tuple.v4.dport = DISCARD_PORT;
	return rte_softrss((uint32_t *)&tuple, RTE_THASH_V4_L4_LEN, lane_rss_key);
}

/* For each Rx queue, source ports that RSS leads to it. Both lanes have the same. */
static uint16_t source_ports[MAX_RX_QUEUES][MAX_BURST];

static void
choose_source_ports(const struct lane *lane)
{
	unsigned int found[MAX_RX_QUEUES] = {0}, full = 0;

	RTE_VERIFY(lane->rx_queues <= MAX_RX_QUEUES);
	for (uint16_t port = FIRST_PORT; full < lane->rx_queues; port++) {
		const unsigned int queue = hash_of(port) % lane->rx_queues;

		if (found[queue] == MAX_BURST)
			continue;
		source_ports[queue][found[queue]++] = port;
		full += found[queue] == MAX_BURST;
	}
}

/* Each frame, or large send, is a flow of its own. */
static uint16_t
source_port(const struct lane *lane, uint16_t queue, unsigned int index)
{
	return source_ports[queue][lane->bench_case->tso ? index / FRAMES_PER_LARGE_SEND : index];
}

/* The TCP frames of one flow are those that the adapter cuts from their large send. */
static void
build_frame(const struct lane *lane, uint16_t queue, unsigned int index, union frame *frame)
{
	const struct bench_case *bench_case = lane->bench_case;
	const unsigned int length = length_of(bench_case, index);
	const unsigned int ip_length = length - sizeof(struct rte_ether_hdr);
	const bool tcp = is_tcp(bench_case, index);
	const unsigned int payload = length - header_size(tcp);
	const rte_be16_t port = rte_cpu_to_be_16(source_port(lane, queue, index));
	struct headers *headers = &frame->headers;

	RTE_VERIFY(length <= MAX_LENGTH);
	*headers = (struct headers){
		.ether = {.dst_addr = lane->mac,
			  .src_addr = {{0x06}},
			  .ether_type = RTE_BE16(RTE_ETHER_TYPE_IPV4)},
		.ip = {.version_ihl = RTE_IPV4_VHL_DEF,
		       .total_length = rte_cpu_to_be_16(ip_length),
		       .packet_id = rte_cpu_to_be_16(index),
		       .time_to_live = 64,
		       .next_proto_id = tcp ? IPPROTO_TCP : IPPROTO_UDP,
		       .src_addr = RTE_BE32(SOURCE),
		       .dst_addr = RTE_BE32(DESTINATION)},
	};
	/* A frame must still come back once its addresses are swapped. */
	if (bench_case->macswap)
		headers->ether.src_addr = lane->mac;
	headers->ip.hdr_checksum = rte_ipv4_cksum(&headers->ip);
	for (unsigned int i = header_size(tcp); i < length; i++)
		frame->bytes[i] = index + i % 251;
	if (tcp) {
		headers->tcp = (struct rte_tcp_hdr){
			.src_port = port,
			.dst_port = RTE_BE16(DISCARD_PORT),
			.sent_seq = rte_cpu_to_be_32(index * payload),
			.data_off = sizeof(struct rte_tcp_hdr) / 4 << 4,
			.tcp_flags = RTE_TCP_ACK_FLAG,
		};
		headers->tcp.cksum = rte_ipv4_udptcp_cksum(&headers->ip, &headers->tcp);
	} else {
		headers->udp = (struct rte_udp_hdr){
			.src_port = port,
			.dst_port = RTE_BE16(DISCARD_PORT),
			.dgram_len = rte_cpu_to_be_16(ip_length - sizeof(struct rte_ipv4_hdr)),
		};
		headers->udp.dgram_cksum = rte_ipv4_udptcp_cksum(&headers->ip, &headers->udp);
	}
}

static struct rte_mbuf *
build_packet(const struct lane *lane, uint16_t queue, unsigned int index)
{
	const struct bench_case *bench_case = lane->bench_case;
	const unsigned int length = length_of(bench_case, index);
	struct rte_mbuf *head = NULL;
	union frame frame;

	build_frame(lane, queue, index, &frame);
	for (unsigned int done = 0, size; done < length; done += size) {
		struct rte_mbuf *mbuf = rte_pktmbuf_alloc(lane->pools[queue % bench_case->pools]);

		lane_require(lane, "get an mbuf", mbuf != NULL ? 0 : -ENOMEM);
		mbuf->vlan_tci = VLAN_TCI;
		size = RTE_MIN(length - done, rte_pktmbuf_tailroom(mbuf));
		memcpy(rte_pktmbuf_append(mbuf, size), frame.bytes + done, size);
		if (head == NULL)
			head = mbuf;
		else
			lane_require(lane, "chain mbufs", rte_pktmbuf_chain(head, mbuf));
	}
	return head;
}

static void
alternate_pools(const struct bench_case *bench_case, struct rte_mbuf **mbufs)
{
	const unsigned int count = bench_case->pools * bench_case->burst;
	struct rte_mbuf *polled[MAX_TURN];

	memcpy(polled, mbufs, count * sizeof(struct rte_mbuf *));
	for (unsigned int i = 0; i < count; i++)
		mbufs[i] =
			polled[i % bench_case->pools * bench_case->burst + i / bench_case->pools];
}

static uint16_t
join_large_sends(const struct lane *lane, struct rte_mbuf **mbufs, uint16_t count)
{
	for (unsigned int i = 0; i < count; i++) {
		struct rte_mbuf **head = &mbufs[i / FRAMES_PER_LARGE_SEND];

		if (i % FRAMES_PER_LARGE_SEND == 0) {
			*head = mbufs[i];
		} else {
			rte_pktmbuf_adj(mbufs[i], header_size(true));
			lane_require(lane, "chain mbufs", rte_pktmbuf_chain(*head, mbufs[i]));
		}
	}
	return count / FRAMES_PER_LARGE_SEND;
}

/* The checksums are spoilt, so a frame comes back intact only if the adapter filled them in. */
static void
ask_for_checksums(const struct bench_case *bench_case, struct rte_mbuf *mbuf)
{
	struct headers *headers = rte_pktmbuf_mtod(mbuf, struct headers *);

	mbuf->l2_len = sizeof(struct rte_ether_hdr);
	mbuf->l3_len = sizeof(struct rte_ipv4_hdr);
	mbuf->l4_len = l4_header_size(bench_case_is_tcp(bench_case));
	mbuf->ol_flags |= RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM;
	headers->ip.hdr_checksum = 0;
	if (bench_case_is_tcp(bench_case)) {
		mbuf->ol_flags |= RTE_MBUF_F_TX_TCP_CKSUM | RTE_MBUF_F_TX_TCP_SEG;
		mbuf->tso_segsz =
			(bench_case->length - header_size(true)) / frames_per_packet(bench_case);
		headers->tcp.cksum = rte_ipv4_phdr_cksum(&headers->ip, mbuf->ol_flags);
	} else {
		mbuf->ol_flags |= RTE_MBUF_F_TX_UDP_CKSUM;
		headers->udp.dgram_cksum = rte_ipv4_phdr_cksum(&headers->ip, mbuf->ol_flags);
	}
}

/* The clock stands still, so each of these packets is just in time, and needs its WAIT. */
static void
give_times(const struct lane *lane, struct rte_mbuf **mbufs, uint16_t count)
{
	static uint64_t flag;
	static int offset;
	uint64_t now;

	if (flag == 0)
		rte_mbuf_dyn_tx_timestamp_register(&offset, &flag);
	lane_require(lane, "read its clock", rte_eth_read_clock(lane->port, &now));
	for (unsigned int i = 0; i < count; i += lane->bench_case->timed) {
		mbufs[i]->ol_flags |= flag;
		*RTE_MBUF_DYNFIELD(mbufs[i], offset, rte_mbuf_timestamp_t *) = now;
	}
}

uint16_t
frames_prepare(const struct lane *lane, struct rte_mbuf **mbufs, uint16_t count)
{
	const struct bench_case *bench_case = lane->bench_case;

	if (bench_case->pools > 1)
		alternate_pools(bench_case, mbufs);
	if (bench_case->tso)
		count = join_large_sends(lane, mbufs, count);
	for (unsigned int i = 0; bench_case->checksums && i < count; i++)
		ask_for_checksums(bench_case, mbufs[i]);
	for (unsigned int i = 0; bench_case->vlan && i < count; i++)
		mbufs[i]->ol_flags |= RTE_MBUF_F_TX_VLAN;
	if (bench_case->timed != 0)
		give_times(lane, mbufs, count);
	return count;
}

void
frames_launch(struct lane *lane)
{
	const struct bench_case *bench_case = lane->bench_case;
	const unsigned int frames = bench_case->pools * bench_case->burst;
	struct rte_mbuf *mbufs[MAX_TURN] = {0};

	choose_source_ports(lane);
	for (unsigned int i = 0; i < bench_case->burst; i++)
		lane->traffic.order[i] = i;
	for (unsigned int queue = 0; queue < bench_case->queues; queue++) {
		uint16_t count;

		for (unsigned int i = 0; i < frames; i++)
			mbufs[i] = build_packet(lane,
						queue * bench_case->pools + i / bench_case->burst,
						i % bench_case->burst);
		count = frames_prepare(lane, mbufs, frames);
		if (rte_eth_tx_burst(lane->port, queue, mbufs, count) != count)
			errx(EXIT_FAILURE, "%s did not take the first burst", lane->driver);
		lane->traffic.sent += frames;
	}
}

/* net_mlx4 hashes with a key of its own, and loses the hash's flag to those of the checksums. */
static bool
hash_is_right(const struct lane *lane, const struct rte_mbuf *mbuf, uint32_t hash)
{
	if (strcmp(lane->driver, "net_mlx4") == 0)
		return mbuf->hash.rss != 0;
	return (mbuf->ol_flags & RTE_MBUF_F_RX_RSS_HASH) && mbuf->hash.rss == hash;
}

static uint64_t
owed_flags(const struct bench_case *bench_case)
{
	const bool checked = bench_case->checksums || bench_case->rx_checksums;

	return (bench_case->vlan ? RTE_MBUF_F_RX_VLAN | RTE_MBUF_F_RX_VLAN_STRIPPED : 0) |
	       (bench_case->lro ? RTE_MBUF_F_RX_LRO : 0) |
	       (bench_case->marks ? RTE_MBUF_F_RX_FDIR | RTE_MBUF_F_RX_FDIR_ID : 0) |
	       (checked ? RTE_MBUF_F_RX_IP_CKSUM_GOOD | RTE_MBUF_F_RX_L4_CKSUM_GOOD : 0);
}

static bool
has_bytes(const struct lane *lane, const struct rte_mbuf *mbuf, const uint8_t *expected)
{
	for (; mbuf != NULL; expected += mbuf->data_len, mbuf = mbuf->next)
		if (memcmp(lane->model->gpu_view(rte_pktmbuf_mtod(mbuf, void *)), expected,
			   mbuf->data_len) != 0)
			return false;
	return true;
}

static void
check_frame(const struct lane *lane, uint16_t queue, unsigned int index,
	    const struct rte_mbuf *mbuf)
{
	const struct bench_case *bench_case = lane->bench_case;
	const uint32_t type = RTE_PTYPE_L2_ETHER | RTE_PTYPE_L3_IPV4_EXT_UNKNOWN |
			      (is_tcp(bench_case, index) ? RTE_PTYPE_L4_TCP : RTE_PTYPE_L4_UDP);
	const uint32_t hash = hash_of(source_port(lane, queue, index));
	const char *fault = "its length or bytes are wrong";
	union frame expected;

	build_frame(lane, queue, index, &expected);
	if (rte_mbuf_check(mbuf, 1, &fault) != 0 || mbuf->pkt_len != length_of(bench_case, index) ||
	    !has_bytes(lane, mbuf, expected.bytes))
		errx(EXIT_FAILURE, "%s damaged or reordered frame %u: %s", lane->driver, index,
		     fault);
	if (mbuf->port != lane->port || mbuf->packet_type != type)
		errx(EXIT_FAILURE, "%s gave port %u and packet type %#x", lane->driver, mbuf->port,
		     mbuf->packet_type);
	if ((owed_flags(bench_case) & ~mbuf->ol_flags) != 0)
		errx(EXIT_FAILURE, "%s left out the flags %#" PRIx64, lane->driver,
		     owed_flags(bench_case) & ~mbuf->ol_flags);
	if (!bench_case->no_rss && !hash_is_right(lane, mbuf, hash))
		errx(EXIT_FAILURE, "%s gave the wrong hash", lane->driver);
	if (bench_case->marks && mbuf->hash.fdir.hi != source_port(lane, queue, index) % MARKS)
		errx(EXIT_FAILURE, "%s gave the wrong mark", lane->driver);
	if (bench_case->vlan && mbuf->vlan_tci != VLAN_TCI)
		errx(EXIT_FAILURE, "%s gave the wrong tag", lane->driver);
}

static void
check_counters(const struct lane *lane)
{
	const struct bench_case *bench_case = lane->bench_case;
	const struct mlxsim_counters counters = lane_counters(lane);
	const struct traffic *traffic = &lane->traffic;
	const unsigned int burst = bench_case->burst, frames = frames_per_packet(bench_case);
	uint64_t bytes = 0;

	RTE_VERIFY(burst > 0);
	/* Frames of different lengths always leave in whole bursts. */
	for (unsigned int i = 0; i < burst; i++)
		bytes += length_of(bench_case, i) + (bench_case->vlan ? RTE_VLAN_HLEN : 0);
	bytes = bytes * traffic->sent / burst + traffic->sent * (frames - 1) * header_size(true);
	if (counters.tx_frames != traffic->sent * frames || counters.tx_bytes != bytes ||
	    counters.rx_frames != traffic->received * frames)
		errx(EXIT_FAILURE,
		     "%s was given %" PRIu64 " frames of %" PRIu64 " bytes in all and gave %" PRIu64
		     ", but the model sent %" PRIu64 " of %" PRIu64 " and received %" PRIu64,
		     lane->driver, traffic->sent, bytes, traffic->received, counters.tx_frames,
		     counters.tx_bytes, counters.rx_frames);
}

uint64_t
frames_collect(struct lane *lane)
{
	const unsigned int burst = lane->bench_case->burst;
	struct rte_mbuf *mbufs[2 * MAX_BURST];
	uint64_t flags = 0;

	lane->model->step();
	for (uint16_t queue = 0; queue < lane->rx_queues; queue++) {
		uint16_t count = rte_eth_rx_burst(lane->port, queue, mbufs, lane->poll_size);

		count += rte_eth_rx_burst(lane->port, queue, mbufs + count, lane->poll_size);
		if (count != burst)
			errx(EXIT_FAILURE, "%s lost frames of the last burst", lane->driver);
		for (unsigned int i = 0; i < burst; i++) {
			/* Ragged bursts rotate the order. */
			check_frame(lane, queue,
				    lane->traffic.order[lane->traffic.received++ % burst],
				    mbufs[i]);
			flags |= mbufs[i]->ol_flags;
		}
		rte_pktmbuf_free_bulk(mbufs, burst);
	}
	check_counters(lane);
	return flags;
}
