/* SPDX-License-Identifier: BSD-3-Clause */

#include "match.h"

#include <linux/if_ether.h>
#include <netinet/in.h>
#include <string.h>

#include "device/frame/headers.h"

void
match_put_bytes(uint8_t *key, uint32_t field, const uint8_t *address, size_t size)
{
	memcpy(field_at(key, field) + field_bytes(field) - size, address, size);
}

static void
put_headers(uint8_t key[SECTION_SIZE], const struct packet *packet)
{
	const size_t size = packet->address_size;
	const bool ipv4 = packet->ip_version == 4;

	if (packet->l3 != packet->data) {
		match_put_bytes(key, MATCH_DMAC, packet->data, ETH_ALEN);
		match_put_bytes(key, MATCH_SMAC, packet->data + ETH_ALEN, ETH_ALEN);
	}
	set(key, MATCH_ETHERTYPE, packet->ethertype);
	set(key, MATCH_VLAN_TCI, packet->vlan_tci);
	set(key, MATCH_CVLAN, packet->vlan_type == ETH_P_8021Q);
	set(key, MATCH_SVLAN, packet->vlan_type == ETH_P_8021AD);
	if (packet->ip_version == 0)
		return;
	set(key, MATCH_IP_VERSION, packet->ip_version);
	set(key, MATCH_IP_PROTOCOL, packet->ip_protocol);
	set(key, MATCH_FRAGMENT, packet->fragment);
	set(key, MATCH_TOS, ipv4 ? get(packet->l3, IPV4_TOS) : get(packet->l3, IPV6_CLASS));
	set(key, MATCH_TTL, ipv4 ? get(packet->l3, IPV4_TTL) : get(packet->l3, IPV6_HOP_LIMIT));
	match_put_bytes(key, MATCH_SOURCE_IP, packet->addresses, size);
	match_put_bytes(key, MATCH_DESTINATION_IP, packet->addresses + size, size);
	if (packet->l4 != NULL)
		match_put_bytes(
			key, packet->ip_protocol == IPPROTO_TCP ? MATCH_TCP_PORTS : MATCH_UDP_PORTS,
			packet->l4, field_bytes(MATCH_TCP_PORTS));
	if (packet->l4 != NULL && packet->ip_protocol == IPPROTO_TCP)
		set(key, MATCH_TCP_FLAGS, get(packet->l4, TCP_FLAGS));
}

static void
put_tunnel(uint8_t misc[SECTION_SIZE], const struct packet *outer, const struct packet *inner)
{
	const uint8_t *header = outer->tunnel_header;

	if (inner->ip_version == 6)
		set(misc, MISC_INNER_FLOW_LABEL, get(inner->l3, IPV6_FLOW_LABEL));
	if (outer->tunnel == TUNNEL_VXLAN)
		set(misc, MISC_VXLAN_VNI, get(header, VXLAN_VNI));
	if (outer->tunnel != TUNNEL_GRE)
		return;
	set(misc, MISC_GRE_HAS_CHECKSUM, get(header, GRE_HAS_CHECKSUM));
	set(misc, MISC_GRE_HAS_KEY, get(header, GRE_HAS_KEY));
	set(misc, MISC_GRE_HAS_SEQUENCE, get(header, GRE_HAS_SEQUENCE));
	set(misc, MISC_GRE_PROTOCOL, get(header, GRE_PROTOCOL));
	if (get(misc, MISC_GRE_HAS_KEY))
		set(misc, MISC_GRE_KEY,
		    get(header + get(misc, MISC_GRE_HAS_CHECKSUM) * GRE_WORD, GRE_KEY));
}

union match
match_from_packet(const struct packet *packet)
{
	union match match = {0};
	uint8_t *misc = match.sections[SECTION_MISC];
	struct packet inner;

	put_headers(match.sections[SECTION_OUTER], packet);
	if (packet->ip_version == 6)
		set(misc, MISC_OUTER_FLOW_LABEL, get(packet->l3, IPV6_FLOW_LABEL));
	if (packet_parse_inner(&inner, packet)) {
		put_tunnel(misc, packet, &inner);
		put_headers(match.sections[SECTION_INNER], &inner);
	}
	return match;
}

union match
match_evaluated(unsigned int criteria)
{
	static const uint32_t headers[] = {
		MATCH_SMAC,
		MATCH_ETHERTYPE,
		MATCH_DMAC,
		MATCH_VLAN_TCI,
		MATCH_IP_PROTOCOL,
		MATCH_TOS,
		MATCH_CVLAN,
		MATCH_SVLAN,
		MATCH_FRAGMENT,
		MATCH_IP_VERSION,
		MATCH_TCP_FLAGS,
		MATCH_TCP_PORTS,
		MATCH_TTL,
		MATCH_UDP_PORTS,
		MATCH_SOURCE_IP,
		MATCH_DESTINATION_IP,
		0,
	};
	static const uint32_t misc[] = {
		MISC_GRE_HAS_CHECKSUM, MISC_GRE_HAS_KEY,      MISC_GRE_HAS_SEQUENCE,
		MISC_GRE_PROTOCOL,     MISC_GRE_KEY,	      MISC_VXLAN_VNI,
		MISC_OUTER_FLOW_LABEL, MISC_INNER_FLOW_LABEL, 0,
	};
	union match bits = {0};

	for (unsigned int section = 0; section < SECTIONS; section++)
		for (const uint32_t *field = section == SECTION_MISC ? misc : headers; *field != 0;
		     field++)
			for (unsigned int bit = 0; bit < field_width(*field); bit++)
				set(bits.sections[section], FIELD(field_offset(*field) + bit, 1),
				    criteria >> section);
	return bits;
}
