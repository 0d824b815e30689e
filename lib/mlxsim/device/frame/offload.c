/* SPDX-License-Identifier: BSD-3-Clause */

#include "offload.h"

#include <endian.h>
#include <netinet/in.h>
#include <string.h>

#define CRC32_POLYNOMIAL 0xedb88320 /* of IEEE 802.3, lowest bit first */

static void
fill_l3(const struct packet *packet)
{
	if (packet->ip_version != 4)
		return;
	header_set(packet->l3, IPV4_CHECKSUM, 0);
	header_set(packet->l3, IPV4_CHECKSUM,
		   ~ones_sum(0, packet->l3, packet->ip_payload - packet->l3));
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
	header_set(packet->l4, field, 0);
	sum = ones_sum(packet->ip_protocol + total - header, packet->addresses,
		       2 * packet->address_size);
	sum = ~ones_sum(sum, packet->l4, total - header);
	/* In UDP, 0 means "no checksum". */
	header_set(packet->l4, field, sum == 0 && !tcp ? 0xffff : sum);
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

/* RFC 1624 */
static uint16_t
adjusted(uint16_t checksum, uint16_t before, uint16_t after)
{
	return ~ones_sum((uint16_t)~checksum + (uint16_t)~before + after, NULL, 0);
}

void
offload_rewrite(const struct packet *packet, const uint8_t *header, uint32_t field, uint64_t value)
{
	/* These are the 16-bit words that hold the field. */
	const uint8_t *words = header + field_offset(field) / 16 * 2;
	const size_t size = (field_offset(field) % 16 + field_width(field) + 15) / 16 * 2;
	const uint16_t before = ones_sum(0, words, size);
	const bool tcp = packet->ip_protocol == IPPROTO_TCP;
	const uint32_t l4_field = tcp ? TCP_CHECKSUM : UDP_CHECKSUM;
	uint16_t after, sum;

	header_set(header, field, value);
	after = ones_sum(0, words, size);
	if (header == packet->l3 && packet->ip_version == 4)
		header_set(header, IPV4_CHECKSUM,
			   adjusted(get(header, IPV4_CHECKSUM), before, after));
	/* Of the IP header, the L4 checksum covers only the addresses. */
	if (packet->l4 == NULL || words < packet->addresses ||
	    (!tcp && get(packet->l4, l4_field) == 0))
		return;
	sum = adjusted(get(packet->l4, l4_field), before, after);
	header_set(packet->l4, l4_field, sum == 0 && !tcp ? 0xffff : sum);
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
