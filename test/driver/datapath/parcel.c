/* SPDX-License-Identifier: BSD-3-Clause */

#include "parcel.h"

#include <string.h>

#include <rte_ip.h>
#include <rte_malloc.h>
#include <rte_tcp.h>
#include <rte_udp.h>

#define ADDRESSES (2 * RTE_ETHER_ADDR_LEN)
#define MOST_DUE 1024
#define MOST_BURST 256
#define MSS 500
#define TCI 0x123

/* A frame. The headers of a large send's frames differ from the packet's, from ip to payload. */
struct bytes {
	uint16_t length, ip, payload;
	uint8_t at[RTE_ETHER_MAX_LEN + 2 * RTE_VLAN_HLEN];
};

static struct bytes due[MOST_DUE];
static unsigned int due_count, buffers_out;
static struct rte_mbuf *shared[MOST_DUE];
static unsigned int shared_count;

static void
splice(struct bytes *bytes, const void *header, uint16_t size)
{
	memmove(&bytes->at[ADDRESSES + size], &bytes->at[ADDRESSES], bytes->length - ADDRESSES);
	memcpy(&bytes->at[ADDRESSES], header, size);
	bytes->length += size;
	bytes->ip += size;
	bytes->payload += size;
}

static void
build(struct post *post, const struct parcel *parcel, struct bytes *bytes)
{
	const uint16_t length =
		parcel->longest > 0 ? rng_range(&post->rng, parcel->shortest, parcel->longest) : 64;
	const uint16_t in_pppoe = length - RTE_ETHER_HDR_LEN + 2;
	struct frame frame = fixture_frame(&post->fixture, post->seq++, length);

	if (length < frame_min_length(frame.kind))
		frame.kind = FRAME_NON_IP;
	else if (parcel->tcp)
		frame.kind = FRAME_IPV4_TCP;
	frame_build(&frame, bytes->at);
	bytes->length = length;
	bytes->ip = RTE_ETHER_HDR_LEN;
	bytes->payload = bytes->ip + sizeof(struct rte_ipv4_hdr) + sizeof(struct rte_tcp_hdr);
	if (parcel->link == PPPOE) {
		memcpy(&bytes->at[ADDRESSES], (uint8_t[]){0x00, 0x21}, 2);
		splice(bytes, (uint8_t[]){0x88, 0x64, 0x11, 0, 0, 1, in_pppoe >> 8, in_pppoe}, 8);
	}
	for (enum link tags = parcel->link; tags == ONE_TAG || tags == TWO_TAGS; tags--)
		splice(bytes, (uint8_t[]){0x81, 0x00, 0, tags}, RTE_VLAN_HLEN);
}

static void
spoil_checksums(struct bytes *bytes, bool tcp)
{
	uint8_t *ip = &bytes->at[bytes->ip], *l4 = ip + sizeof(struct rte_ipv4_hdr);

	memset(ip + offsetof(struct rte_ipv4_hdr, hdr_checksum), 0, 2);
	memset(l4 + (tcp ? offsetof(struct rte_tcp_hdr, cksum)
			 : offsetof(struct rte_udp_hdr, dgram_cksum)),
	       0, 2);
}

static void
free_buffer(void *addr, void *in_heap)
{
	buffers_out--;
	if (in_heap != NULL)
		rte_free(addr);
}

static void
attach(struct rte_mbuf *mbuf, bool in_heap)
{
	static struct rte_mbuf_ext_shared_info forever = {.refcnt = 1};
	static uint8_t unregistered[RTE_MBUF_DEFAULT_BUF_SIZE];
	struct rte_mbuf_ext_shared_info *info = &forever;
	uint16_t size = sizeof(unregistered);
	void *buffer = in_heap ? rte_malloc(NULL, size, 0) : unregistered;

	if (in_heap)
		info = rte_pktmbuf_ext_shinfo_init_helper(buffer, &size, free_buffer, buffer);
	else
		rte_mbuf_ext_refcnt_update(info, 1);
	buffers_out += in_heap;
	rte_pktmbuf_attach_extbuf(mbuf, buffer, 0, size, info);
}

static struct rte_mbuf *
segment(struct post *post, enum place place, const uint8_t *data, uint16_t length)
{
	const unsigned int pool = place < ANY_POOL    ? place
				  : place == ANY_POOL ? rng_range(&post->rng, 0, THIRD_POOL)
						      : FIRST_POOL;
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(post->pools[pool]), *clone;

	CHECK(mbuf != NULL);
	if (place == EXTERNAL || place == UNREGISTERED)
		attach(mbuf, place == EXTERNAL);
	memcpy(rte_pktmbuf_append(mbuf, length), data, length);
	if (place != CLONED)
		return mbuf;
	clone = rte_pktmbuf_clone(mbuf, post->pools[SECOND_POOL]);
	rte_pktmbuf_free(mbuf);
	return clone;
}

/* A chain's first segment often ends just before, at or after the end of the headers. */
static struct rte_mbuf *
pack(struct post *post, const struct parcel *parcel, const struct bytes *bytes)
{
	struct rte_mbuf *packet = NULL;

	for (unsigned int left = RTE_MAX(parcel->segments, 1), done = 0; left > 0; left--) {
		const uint16_t rest = bytes->length - done;
		const uint16_t wanted = done == 0 && rng_next(&post->rng) % 2 == 0
						? bytes->payload + rng_range(&post->rng, 0, 2) - 1
						: rng_range(&post->rng, 0, rest);
		const uint16_t size = left > 1 ? RTE_MIN(wanted, rest) : rest;
		/* The front of a chain is ordinary, so that a free meets the odd part midway. */
		const bool front = packet == NULL && left > 1 && parcel->place != UNREGISTERED;
		struct rte_mbuf *mbuf =
			segment(post, front ? FIRST_POOL : parcel->place, &bytes->at[done], size);

		if (packet == NULL)
			packet = mbuf;
		else
			CHECK_EQ(rte_pktmbuf_chain(packet, mbuf), 0);
		done += size;
	}
	packet->pkt_len += parcel->torn;
	return packet;
}

/* Returns the packet, and leaves in *wire what it must become, before any TSO. */
static struct rte_mbuf *
make(struct post *post, const struct parcel *parcel, struct bytes *wire)
{
	const uint64_t offloads = post->fixture.config.tx_offloads;
	const bool is_ip = parcel->longest == 0 || parcel->shortest >= 64;
	const bool sums = parcel->sums && (offloads & RTE_ETH_TX_OFFLOAD_IPV4_CKSUM) != 0;
	struct rte_mbuf *packet;
	struct bytes bytes;

	build(post, parcel, &bytes);
	*wire = bytes;
	/* The checksums must be right on the wire if they were asked for, and only then. */
	if (is_ip)
		spoil_checksums(&bytes, parcel->tcp);
	if (!sums)
		*wire = bytes;
	packet = pack(post, parcel, &bytes);
	packet->tx_offload = rte_mbuf_tx_offload(bytes.ip, sizeof(struct rte_ipv4_hdr),
						 sizeof(struct rte_tcp_hdr), MSS, 0, 0, 0);
	packet->vlan_tci = TCI + post->seq % 7;
	if (parcel->sums)
		packet->ol_flags |=
			RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM |
			(parcel->tcp ? RTE_MBUF_F_TX_TCP_CKSUM : RTE_MBUF_F_TX_UDP_CKSUM);
	packet->ol_flags |= (parcel->tso ? RTE_MBUF_F_TX_TCP_SEG : 0) |
			    (parcel->gets_tag ? RTE_MBUF_F_TX_VLAN : 0);
	if (parcel->gets_tag && (offloads & RTE_ETH_TX_OFFLOAD_VLAN_INSERT) != 0)
		splice(wire, (uint8_t[]){0x81, 0x00, packet->vlan_tci >> 8, packet->vlan_tci},
		       RTE_VLAN_HLEN);
	if (!parcel->tso || (offloads & RTE_ETH_TX_OFFLOAD_TCP_TSO) == 0)
		wire->ip = wire->payload = wire->length;
	if (parcel->place == SHARED) {
		rte_pktmbuf_refcnt_update(packet, 1);
		CHECK(shared_count < RTE_DIM(shared));
		shared[shared_count++] = packet;
	}
	return packet;
}

static void
expect(struct post *post, const struct bytes *wire)
{
	uint16_t done = wire->payload;

	do {
		const uint16_t size = RTE_MIN(wire->length - done, MSS);
		struct bytes *frame = &due[due_count];

		CHECK(due_count++ < RTE_DIM(due));
		*frame = *wire;
		memcpy(&frame->at[wire->payload], &wire->at[done], size);
		frame->length = wire->payload + size;
		post->due.opackets++;
		post->due.obytes += frame->length;
		done += size;
	} while (done < wire->length);
}

unsigned int
post_send(struct post *post, const struct parcel *const *parcels, unsigned int n)
{
	static struct bytes wire[MOST_BURST];
	struct rte_mbuf *pkts[MOST_BURST];
	unsigned int taken;

	CHECK(n <= MOST_BURST);
	for (unsigned int i = 0; i < n; i++)
		pkts[i] = make(post, parcels[i], &wire[i]);
	taken = rte_eth_tx_burst(post->fixture.port, 0, pkts, n);
	rte_pktmbuf_free_bulk(&pkts[taken], n - taken);
	for (unsigned int i = 0; i < taken; i++)
		if (parcels[i]->torn || parcels[i]->place == UNREGISTERED)
			post->due.oerrors++;
		else
			expect(post, &wire[i]);
	return taken;
}

void
post_check(struct post *post)
{
	const struct rte_eth_stats stats = stats_of(&post->fixture);

	while (model_step() > 0)
		continue;
	for (const struct bytes *frame = due; frame < &due[due_count]; frame++) {
		struct rte_mbuf *mbuf;
		const uint8_t *data;

		CHECK_EQ(rte_eth_rx_burst(post->fixture.port, 0, &mbuf, 1), 1);
		data = rte_pktmbuf_mtod(mbuf, const uint8_t *);
		CHECK_EQ(mbuf->pkt_len, frame->length);
		CHECK_EQ(memcmp(data, frame->at, frame->ip), 0);
		CHECK_EQ(memcmp(data + frame->payload, &frame->at[frame->payload],
				frame->length - frame->payload),
			 0);
		rte_pktmbuf_free(mbuf);
	}
	due_count = 0;
	expect_nothing(&post->fixture);
	CHECK_EQ(stats.opackets, post->due.opackets);
	CHECK_EQ(stats.obytes, post->due.obytes);
	CHECK_EQ(stats.oerrors, post->due.oerrors);
	/* The queue may still hold its own reference, and so be the last owner. */
	while (shared_count > 0)
		rte_pktmbuf_free(shared[--shared_count]);
}

void
post_open(struct post *post, uint64_t offloads)
{
	struct rte_eth_dev_info info;

	*post = (struct post){.rng = 1};
	for (size_t i = 0; i < RTE_DIM(post->pools); i++)
		post->pools[i] = new_pool(2 * MOST_DUE);
	post->fixture = fixture_probe(0, "", new_pool(2 * MOST_DUE));
	CHECK_EQ(rte_eth_dev_info_get(post->fixture.port, &info), 0);
	post->fixture.config.tx_offloads = offloads & info.tx_offload_capa;
	post->fixture.config.rx_descriptors = MOST_DUE;
	post->fixture.config.tx_descriptors = 2 * DESCS;
	fixture_run(&post->fixture);
	for (enum place place = FIRST_POOL; place < UNREGISTERED; place++) {
		const struct parcel *parcel = &(struct parcel){1000, 1000, .place = place};

		if (place == FIRST_POOL || (offloads & RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE) == 0)
			CHECK_EQ(post_send(post, &parcel, 1), 1);
	}
	post_check(post);
}

void
post_close(struct post *post)
{
	fixture_finish(&post->fixture);
	CHECK_EQ(buffers_out, 0);
	for (size_t i = 0; i < RTE_DIM(post->pools); i++) {
		check_pool_whole(post->pools[i]);
		rte_mempool_free(post->pools[i]);
	}
	rte_mempool_free(post->fixture.config.pool);
}
