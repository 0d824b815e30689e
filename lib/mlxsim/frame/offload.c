/* SPDX-License-Identifier: BSD-3-Clause */

#include "offload.h"

#include <endian.h>
#include <netinet/in.h>
#include <string.h>

#include "wire/wire.h"

#define CRC32_POLYNOMIAL 0xedb88320 /* of IEEE 802.3, lowest bit first */

/* The parser's pointers are const, but here they lead into a frame that the caller may write. */
static void
put(const uint8_t *header, uint32_t field, uint64_t value)
{
	set((uint8_t *)header, field, value);
}

static void
fill_l3(const struct packet *packet)
{
	if (packet->ip_version != 4)
		return;
	put(packet->l3, IPV4_CHECKSUM, 0);
	put(packet->l3, IPV4_CHECKSUM, ~ones_sum(0, packet->l3, packet->ip_payload - packet->l3));
}

/* ASSUMED: the IP header says where the data ends, so padding stays out of the sum. */
static void
fill_l4(const struct packet *packet)
{
	const bool tcp = packet->ip_protocol == IPPROTO_TCP;
	const uint32_t field = tcp ? TCP_CHECKSUM : UDP_CHECKSUM;
	size_t total, header;
	uint16_t sum;

	if (packet->l4 == NULL)
		return;
	header = packet->l4 - packet->l3;
	total = packet->ip_version == 4 ? get(packet->l3, IPV4_LENGTH)
					: IPV6_SIZE + get(packet->l3, IPV6_PAYLOAD);
	if (total < header || total > bytes_left(packet, packet->l3))
		return;
	put(packet->l4, field, 0);
	sum = ones_sum(packet->ip_protocol + total - header, packet->addresses,
		       2 * packet->address_size);
	sum = ~ones_sum(sum, packet->l4, total - header);
	put(packet->l4, field, sum == 0 && !tcp ? 0xffff : sum); /* To UDP, 0 means none. */
}

void
offload_fill(const struct layers *layers, unsigned int which)
{
	if (layers->tunnelled && (which & OFFLOAD_INNER_L3))
		fill_l3(&layers->inner);
	if (layers->tunnelled && (which & OFFLOAD_INNER_L4))
		fill_l4(&layers->inner);
	if (which & OFFLOAD_L3)
		fill_l3(&layers->outer);
	/* The outer L4 checksum covers the inner ones, so it comes last. */
	if (which & OFFLOAD_L4)
		fill_l4(&layers->outer);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): written through the parser's pointers. */
void
offload_checksums(uint8_t *frame, size_t length, unsigned int which)
{
	struct layers layers;

	layers_find(&layers, &(struct parser){0}, frame, length);
	offload_fill(&layers, which);
}

static const struct packet *
tcp_layer(const struct layers *layers)
{
	return layers->tunnelled ? &layers->inner : &layers->outer;
}

static const char *
check_large_send(const struct large_send *send)
{
	const struct packet *last;
	struct layers layers;

	if (send->mss == 0)
		return "an MSS of 0";
	if (send->header_size < MIN_FRAME || send->header_size >= send->length)
		return "no Ethernet header or no payload";
	if (send->header_size + send->mss > MAX_FRAME && send->length > MAX_FRAME)
		return "segments longer than any frame";
	layers_find(&layers, &send->parser, send->data, send->header_size);
	last = tcp_layer(&layers);
	if (last->l4 == NULL || last->ip_protocol != IPPROTO_TCP)
		return "headers that hold no TCP header";
	if (get(last->l4, TCP_WORDS) * 4 < TCP_SIZE ||
	    get(last->l4, TCP_WORDS) * 4 != bytes_left(last, last->l4))
		return "headers that do not end where the TCP header does";
	return NULL;
}

static void
fit_ip(const struct packet *packet, unsigned int index)
{
	if (packet->ip_version == 4) {
		put(packet->l3, IPV4_LENGTH, bytes_left(packet, packet->l3));
		put(packet->l3, IPV4_ID, get(packet->l3, IPV4_ID) + index);
	} else {
		put(packet->l3, IPV6_PAYLOAD, bytes_left(packet, packet->l3) - IPV6_SIZE);
	}
}

/* As Linux's own segmentation, for which an adapter stands in. */
static void
fit_headers(const struct layers *layers, unsigned int index, size_t offset, bool is_final)
{
	const struct packet *outer = &layers->outer;
	const struct packet *last = tcp_layer(layers);

	fit_ip(last, index);
	if (layers->tunnelled)
		fit_ip(outer, index);
	if (layers->tunnelled && outer->l4 != NULL && outer->ip_protocol == IPPROTO_UDP)
		put(outer->l4, UDP_LENGTH, bytes_left(outer, outer->l4));
	put(last->l4, TCP_SEQUENCE, get(last->l4, TCP_SEQUENCE) + offset);
	if (index > 0)
		put(last->l4, TCP_CWR, 0);
	if (!is_final) {
		put(last->l4, TCP_PSH, 0);
		put(last->l4, TCP_FIN, 0);
	}
}

const char *
offload_segment(const struct large_send *send, struct nic *nic, unsigned int port)
{
	static uint8_t frame[MAX_FRAME];
	const char *fault = check_large_send(send);
	const size_t total = send->length - send->header_size;

	for (size_t offset = 0; fault == NULL && offset < total; offset += send->mss) {
		const size_t part = total - offset < send->mss ? total - offset : send->mss;
		const size_t length = send->header_size + part;
		struct layers layers;

		memcpy(frame, send->data, send->header_size);
		memcpy(frame + send->header_size, send->data + send->header_size + offset, part);
		layers_find(&layers, &send->parser, frame, length);
		fit_headers(&layers, offset / send->mss, offset, offset + part == total);
		offload_fill(&layers, send->checksums);
		wire_send(nic, port, frame, length);
	}
	return fault;
}

void
offload_insert_vlan(uint8_t *frame, size_t length, uint32_t tag)
{
	memmove(frame + MACS_SIZE + VLAN_TAG_SIZE, frame + MACS_SIZE, length - MACS_SIZE);
	set(frame, BYTES(MACS_SIZE, VLAN_TAG_SIZE), tag);
}

void
offload_strip_vlan(uint8_t *to, const uint8_t *frame, size_t length)
{
	memmove(to, frame, MACS_SIZE);
	memmove(to + MACS_SIZE, frame + MACS_SIZE + VLAN_TAG_SIZE,
		length - MACS_SIZE - VLAN_TAG_SIZE);
}

void
offload_append_fcs(uint8_t *frame, size_t length)
{
	uint32_t crc = UINT32_MAX;

	for (size_t i = 0; i < length; i++) {
		crc ^= frame[i];
		for (unsigned int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? CRC32_POLYNOMIAL : 0);
	}
	crc = htole32(~crc);
	memcpy(frame + length, &crc, sizeof(crc));
}
