/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Adding and removing tunnels.
 *
 * In a header that it adds, the adapter fills in the lengths of IP and UDP and the checksum of
 * IPv4.
 *
 * ASSUMED: it also replaces a UDP source port of 0 by a hash of the inner headers, and leaves
 * everything else as given. A frame that lacks the tunnel to be removed is dropped.
 */

#include <netinet/in.h>
#include <string.h>

#include "device/frame/offload.h"
#include "flow_edit.h"

#define FIRST_DYNAMIC_PORT 0xc000

struct reformat {
	struct object base;
	enum reformat_type type;
	size_t size;
	uint8_t header[MAX_REFORMAT_SIZE];
};

struct object_class reformat_class = {
	.name = "reformat",
	.kind = KIND_FIRMWARE,
	.size = sizeof(struct reformat),
	.first_number = 0xf0000,
	.limit = 1 << LOG_MAX_REFORMATS,
};

bool
reformat_is_encap(const struct object *object)
{
	return ((const struct reformat *)object)->type != REFORMAT_L3_TUNNEL_TO_L2;
}

/* rdma-core's tests expect the plain reformat capability of both directions. */
bool
reformat_suits(const struct object *object, enum table_type type)
{
	const unsigned int kind = ((const struct reformat *)object)->type;

	return kind != (type == TABLE_RX ? REFORMAT_L2_TO_L3_TUNNEL : REFORMAT_L3_TUNNEL_TO_L2);
}

static bool
header_suits_type(const struct reformat *reformat)
{
	struct packet header;

	packet_parse(&header, reformat->header, reformat->size);
	switch (reformat->type) {
	case REFORMAT_L2_TO_VXLAN:
		return packet_header(&header, IPPROTO_UDP, UDP_SIZE + VXLAN_SIZE) != NULL;
	case REFORMAT_L2_TO_NVGRE:
		return packet_gre(&header) != NULL;
	case REFORMAT_L3_TUNNEL_TO_L2:
		/* libmlx5's software steering takes the same two sizes. */
		return reformat->size == ETH_HLEN || reformat->size == ETH_HLEN + VLAN_TAG_SIZE;
	default:
		return true;
	}
}

bool
reformat_create(struct mailbox *mailbox)
{
	struct reformat *reformat = (struct reformat *)mailbox->object;
	const unsigned int type = get(mailbox->in, REFORMAT_TYPE);
	const size_t size = get(mailbox->in, REFORMAT_SIZE);

	if (!can_edit_frames(reformat->base.nic->config) || type > REFORMAT_L2_TO_L3_TUNNEL)
		return FLOW_UNADVERTISED(mailbox, "a reformat of type %u", type);
	if (size > MAX_REFORMAT_SIZE)
		return FLOW_UNADVERTISED(mailbox, "a header of %zu bytes", size);
	if (!flow_mailbox_holds(mailbox, REFORMAT_DATA_START + size))
		return false;
	reformat->type = type;
	reformat->size = size;
	memcpy(reformat->header, mailbox->in + REFORMAT_DATA_START, size);
	return (size >= ETH_HLEN && header_suits_type(reformat)) ||
	       FLOW_BAD(mailbox, "these %zu bytes are no header for a reformat of type %u", size,
			type);
}

static uint16_t
entropy_port(const struct packet *inner)
{
	uint16_t sum = ones_sum(0, inner->data, MACS_SIZE);

	if (inner->l3 != NULL)
		sum = ones_sum(sum, inner->addresses, 2 * inner->address_size);
	if (inner->l4 != NULL)
		sum = ones_sum(sum, inner->l4, 2 * PORT_SIZE);
	return FIRST_DYNAMIC_PORT | sum;
}

static void
fit_outer_headers(const uint8_t *frame, size_t header_size, size_t length,
		  const struct packet *inner)
{
	struct layers layers = {0};
	const struct packet *outer = &layers.outer;

	packet_parse(&layers.outer, frame, header_size);
	packet_skip_labels(&layers.outer);
	if (outer->l3 == NULL)
		return;
	if (outer->ip_version == 4)
		header_set(outer->l3, IPV4_LENGTH, frame + length - outer->l3);
	else
		header_set(outer->l3, IPV6_PAYLOAD, frame + length - outer->l3 - IPV6_SIZE);
	offload_fill(&layers, OFFLOAD_L3);
	if (outer->l4 == NULL || outer->ip_protocol != IPPROTO_UDP)
		return;
	header_set(outer->l4, UDP_LENGTH, frame + length - outer->l4);
	if (get(outer->l4, UDP_SOURCE) == 0)
		header_set(outer->l4, UDP_SOURCE, entropy_port(inner));
}

size_t
reformat_apply(const struct object *object, const struct packet *packet, uint8_t *to)
{
	const struct reformat *reformat = (const struct reformat *)object;
	const uint8_t *kept = packet->data;
	struct packet inner;
	size_t length;

	if (reformat->type == REFORMAT_L3_TUNNEL_TO_L2) {
		if (!packet_parse_inner(&inner, packet))
			return 0;
		kept = inner.data + inner.l2_size;
	} else if (reformat->type == REFORMAT_L2_TO_L3_TUNNEL) {
		kept += packet->l2_size;
	}
	length = reformat->size + bytes_left(packet, kept);
	memcpy(mempcpy(to, reformat->header, reformat->size), kept, bytes_left(packet, kept));
	if (reformat->type != REFORMAT_L3_TUNNEL_TO_L2)
		fit_outer_headers(to, reformat->size, length, packet);
	return length;
}

size_t
reformat_decap(const struct packet *packet, uint8_t *to)
{
	struct packet inner;

	if (!packet_parse_inner(&inner, packet) || inner.l2_size == 0)
		return 0;
	memcpy(to, inner.data, inner.length);
	return inner.length;
}
