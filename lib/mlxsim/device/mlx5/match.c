/* SPDX-License-Identifier: BSD-3-Clause */

#include "match.h"

#include <linux/if_ether.h>
#include <netinet/in.h>
#include <string.h>

#include "device/frame/headers.h"

#define HASH_MULTIPLIER UINT64_C(0xff51afd7ed558ccd)

struct match_field {
	enum section section;
	uint32_t field;
	uint32_t advertised_by; /* 0 if there is no such bit */
	unsigned int needs;
};

#define BOTH_LAYERS(field, has)                            \
	{SECTION_OUTER, field, has, 0},                    \
	{                                                  \
		SECTION_INNER, field, (has) + HAS_INNER, 0 \
	}

static const struct match_field fields[] = {
	BOTH_LAYERS(MATCH_SMAC, HAS_SMAC),
	BOTH_LAYERS(MATCH_DMAC, HAS_DMAC),
	BOTH_LAYERS(MATCH_ETHERTYPE, HAS_ETHERTYPE),
	BOTH_LAYERS(MATCH_VLAN_TCI, HAS_FIRST_TCI),
	BOTH_LAYERS(MATCH_CVLAN, HAS_FIRST_TCI),
	BOTH_LAYERS(MATCH_IP_VERSION, HAS_IP_VERSION),
	BOTH_LAYERS(MATCH_IP_PROTOCOL, HAS_IP_PROTOCOL),
	BOTH_LAYERS(MATCH_TOS, HAS_TOS),
	BOTH_LAYERS(MATCH_TTL, HAS_TTL),
	BOTH_LAYERS(MATCH_FRAGMENT, HAS_FRAGMENT),
	BOTH_LAYERS(MATCH_SOURCE_IP, HAS_SOURCE_IP),
	BOTH_LAYERS(MATCH_DESTINATION_IP, HAS_DESTINATION_IP),
	BOTH_LAYERS(MATCH_TCP_PORTS, HAS_TCP_PORTS),
	BOTH_LAYERS(MATCH_TCP_FLAGS, HAS_TCP_FLAGS),
	BOTH_LAYERS(MATCH_UDP_PORTS, HAS_UDP_PORTS),
	{SECTION_OUTER, MATCH_TTL, HAS_HOP_LIMITS, 0},
	{SECTION_OUTER, MATCH_SVLAN, HAS_SVLANS, 0},
	{SECTION_INNER, MATCH_SVLAN, HAS_SVLANS, 0},

	{SECTION_MISC, MISC_OUTER_SECOND_TCI, HAS_SECOND_TCI, 0},
	{SECTION_MISC, MISC_OUTER_SECOND_CVLAN, HAS_SECOND_TCI, 0},
	{SECTION_MISC, MISC_OUTER_SECOND_SVLAN, HAS_SVLANS, 0},
	{SECTION_MISC, MISC_INNER_SECOND_TCI, HAS_SECOND_TCI + HAS_INNER, 0},
	{SECTION_MISC, MISC_INNER_SECOND_CVLAN, HAS_SECOND_TCI + HAS_INNER, 0},
	{SECTION_MISC, MISC_INNER_SECOND_SVLAN, HAS_SVLANS, 0},
	{SECTION_MISC, MISC_OUTER_FLOW_LABEL, HAS_FLOW_LABEL, 0},
	{SECTION_MISC, MISC_INNER_FLOW_LABEL, HAS_FLOW_LABEL + HAS_INNER, 0},
	{SECTION_MISC, MISC_GRE_HAS_CHECKSUM, 0, 0},
	{SECTION_MISC, MISC_GRE_HAS_KEY, 0, 0},
	{SECTION_MISC, MISC_GRE_HAS_SEQUENCE, 0, 0},
	{SECTION_MISC, MISC_GRE_PROTOCOL, HAS_GRE_PROTOCOL, 0},
	{SECTION_MISC, MISC_GRE_KEY, HAS_GRE_KEY, 0},
	{SECTION_MISC, MISC_VXLAN_VNI, HAS_VXLAN_VNI, 0},
	{SECTION_MISC, MISC_GENEVE_VNI, HAS_GENEVE, FLEX_GENEVE},
	{SECTION_MISC, MISC_GENEVE_OAM, HAS_GENEVE, FLEX_GENEVE},
	{SECTION_MISC, MISC_GENEVE_OPTION_WORDS, HAS_GENEVE, FLEX_GENEVE},
	{SECTION_MISC, MISC_GENEVE_PROTOCOL, HAS_GENEVE, FLEX_GENEVE},
	{SECTION_MISC, MISC_OUTER_SPI, HAS_SPIS, SINCE_CX5},
	{SECTION_MISC, MISC_INNER_SPI, HAS_SPIS, SINCE_CX5},

	{SECTION_MISC2, MISC2_OUTER_MPLS, HAS_OUTER_MPLS, SINCE_CX5},
	{SECTION_MISC2, MISC2_INNER_MPLS, HAS_INNER_MPLS, SINCE_CX5},
	{SECTION_MISC2, MISC2_MPLS_OVER_GRE, HAS_MPLS_OVER_GRE, FLEX_MPLS_OVER_GRE},
	{SECTION_MISC2, MISC2_MPLS_OVER_UDP, HAS_MPLS_OVER_UDP, FLEX_MPLS_OVER_UDP},
	{SECTION_MISC2, MISC2_REGISTERS_C, HAS_REGISTERS_C, SINCE_CX5},
	{SECTION_MISC2, MISC2_REGISTER_A, HAS_REGISTER_A, SINCE_CX5 | ON_TX},

	{SECTION_MISC3, MISC3_GPE_VNI, 0, FLEX_VXLAN_GPE},
	{SECTION_MISC3, MISC3_GPE_NEXT, 0, FLEX_VXLAN_GPE},
	{SECTION_MISC3, MISC3_GPE_FLAGS, 0, FLEX_VXLAN_GPE},
	{SECTION_MISC3, MISC3_ICMP_TYPE_AND_CODE, 0, FLEX_ICMP},
	{SECTION_MISC3, MISC3_ICMP_DATA, 0, FLEX_ICMP},
	{SECTION_MISC3, MISC3_ICMPV6_TYPE_AND_CODE, 0, FLEX_ICMPV6},
	{SECTION_MISC3, MISC3_ICMPV6_DATA, 0, FLEX_ICMPV6},
	{SECTION_MISC3, MISC3_GTP_TEID, 0, FLEX_GTP},
	{SECTION_MISC3, MISC3_GTP_TYPE, 0, FLEX_GTP},
	{SECTION_MISC3, MISC3_GTP_FLAGS, 0, FLEX_GTP},
};

/* Where the fields of the outer or the inner headers go. */
struct layer_fields {
	enum section section;
	uint32_t second_tci, second_cvlan, second_svlan, flow_label, spi; /* in SECTION_MISC */
	uint32_t mpls; /* in SECTION_MISC2 */
};

static const struct layer_fields outer_fields = {
	SECTION_OUTER,		 MISC_OUTER_SECOND_TCI, MISC_OUTER_SECOND_CVLAN,
	MISC_OUTER_SECOND_SVLAN, MISC_OUTER_FLOW_LABEL, MISC_OUTER_SPI,
	MISC2_OUTER_MPLS,
};

static const struct layer_fields inner_fields = {
	SECTION_INNER,		 MISC_INNER_SECOND_TCI, MISC_INNER_SECOND_CVLAN,
	MISC_INNER_SECOND_SVLAN, MISC_INNER_FLOW_LABEL, MISC_INNER_SPI,
	MISC2_INNER_MPLS,
};

void
match_put_bytes(uint8_t *key, uint32_t field, const uint8_t *address, size_t size)
{
	memcpy(field_at(key, field) + field_bytes(field) - size, address, size);
}

static void
put_ethernet(union match *match, const struct layer_fields *layer, const struct packet *packet)
{
	uint8_t *key = match->sections[layer->section];
	uint8_t *misc = match->sections[SECTION_MISC];
	const uint8_t *next = packet->data + packet->l2_size;

	set(key, MATCH_ETHERTYPE, packet->ethertype);
	if (packet->l2_size == 0)
		return;
	match_put_bytes(key, MATCH_DMAC, packet->data, ETH_ALEN);
	match_put_bytes(key, MATCH_SMAC, packet->data + ETH_ALEN, ETH_ALEN);
	set(key, MATCH_VLAN_TCI, packet->vlan_tci);
	set(key, MATCH_CVLAN, packet->vlan_type == ETH_P_8021Q);
	set(key, MATCH_SVLAN, packet->vlan_type == ETH_P_8021AD);
	if (packet->l2_size > ETH_HLEN + VLAN_TAG_SIZE) {
		const uint8_t *tag = packet->data + MACS_SIZE + VLAN_TAG_SIZE;

		set(misc, layer->second_tci, get(tag, VLAN_TCI));
		set(misc, layer->second_cvlan, get(tag, VLAN_TYPE) == ETH_P_8021Q);
		set(misc, layer->second_svlan, get(tag, VLAN_TYPE) == ETH_P_8021AD);
	}
	if (is_mpls(packet->ethertype) && bytes_left(packet, next) >= MPLS_SIZE)
		match_put_bytes(match->sections[SECTION_MISC2], layer->mpls, next, MPLS_SIZE);
}

/* Both layers share the fields of ICMP, since only the last can carry it. */
static void
put_icmp(union match *match, const struct packet *packet)
{
	const bool ipv4 = packet->ip_version == 4;
	const uint8_t *icmp =
		packet_header(packet, ipv4 ? IPPROTO_ICMP : IPPROTO_ICMPV6, ICMP_SIZE);
	uint8_t *misc3 = match->sections[SECTION_MISC3];

	if (icmp == NULL)
		return;
	set(misc3, ipv4 ? MISC3_ICMP_TYPE_AND_CODE : MISC3_ICMPV6_TYPE_AND_CODE,
	    get(icmp, ICMP_TYPE_AND_CODE));
	set(misc3, ipv4 ? MISC3_ICMP_DATA : MISC3_ICMPV6_DATA, get(icmp, ICMP_DATA));
}

static void
put_ip(union match *match, const struct layer_fields *layer, const struct packet *packet)
{
	uint8_t *key = match->sections[layer->section];
	uint8_t *misc = match->sections[SECTION_MISC];
	const uint8_t *esp = packet_header(packet, IPPROTO_ESP, ESP_SIZE);
	const size_t size = packet->address_size;
	const bool ipv4 = packet->ip_version == 4;

	if (packet->ip_version == 0)
		return;
	set(key, MATCH_IP_VERSION, packet->ip_version);
	set(key, MATCH_IP_PROTOCOL, packet->ip_protocol);
	set(key, MATCH_FRAGMENT, packet->fragment);
	set(key, MATCH_TOS, ipv4 ? get(packet->l3, IPV4_TOS) : get(packet->l3, IPV6_CLASS));
	set(key, MATCH_TTL, ipv4 ? get(packet->l3, IPV4_TTL) : get(packet->l3, IPV6_HOP_LIMIT));
	match_put_bytes(key, MATCH_SOURCE_IP, packet->addresses, size);
	match_put_bytes(key, MATCH_DESTINATION_IP, packet->addresses + size, size);
	if (!ipv4)
		set(misc, layer->flow_label, get(packet->l3, IPV6_FLOW_LABEL));
	if (packet->l4 != NULL)
		match_put_bytes(
			key, packet->ip_protocol == IPPROTO_TCP ? MATCH_TCP_PORTS : MATCH_UDP_PORTS,
			packet->l4, field_bytes(MATCH_TCP_PORTS));
	if (packet->l4 != NULL && packet->ip_protocol == IPPROTO_TCP)
		set(key, MATCH_TCP_FLAGS, get(packet->l4, TCP_FLAGS));
	if (esp != NULL)
		set(misc, layer->spi, get(esp, ESP_SPI));
	put_icmp(match, packet);
}

/* GRE's own fields match whatever it carries. */
static void
put_gre(uint8_t misc[SECTION_SIZE], const struct packet *packet)
{
	const uint8_t *gre = packet_gre(packet);

	if (gre == NULL)
		return;
	set(misc, MISC_GRE_HAS_CHECKSUM, get(gre, GRE_HAS_CHECKSUM));
	set(misc, MISC_GRE_HAS_KEY, get(gre, GRE_HAS_KEY));
	set(misc, MISC_GRE_HAS_SEQUENCE, get(gre, GRE_HAS_SEQUENCE));
	set(misc, MISC_GRE_PROTOCOL, get(gre, GRE_PROTOCOL));
	if (get(gre, GRE_HAS_KEY))
		set(misc, MISC_GRE_KEY, get(gre + get(gre, GRE_HAS_CHECKSUM) * GRE_WORD, GRE_KEY));
}

static void
put_tunnel(union match *match, const struct packet *packet)
{
	const uint8_t *header = packet->tunnel_header;
	uint8_t *misc = match->sections[SECTION_MISC];
	uint8_t *misc2 = match->sections[SECTION_MISC2];
	uint8_t *misc3 = match->sections[SECTION_MISC3];

	switch (packet->tunnel) {
	case TUNNEL_VXLAN:
		set(misc, MISC_VXLAN_VNI, get(header, VXLAN_VNI));
		break;
	case TUNNEL_GENEVE:
		set(misc, MISC_GENEVE_VNI, get(header, GENEVE_VNI));
		set(misc, MISC_GENEVE_OAM, get(header, GENEVE_OAM));
		set(misc, MISC_GENEVE_OPTION_WORDS, get(header, GENEVE_OPTION_WORDS));
		set(misc, MISC_GENEVE_PROTOCOL, get(header, GENEVE_PROTOCOL));
		break;
	case TUNNEL_VXLAN_GPE:
		set(misc3, MISC3_GPE_VNI, get(header, VXLAN_VNI));
		set(misc3, MISC3_GPE_NEXT, get(header, GPE_NEXT));
		set(misc3, MISC3_GPE_FLAGS, get(header, GPE_FLAGS));
		break;
	case TUNNEL_GTP:
		set(misc3, MISC3_GTP_TEID, get(header, GTP_TEID));
		set(misc3, MISC3_GTP_TYPE, get(header, GTP_TYPE));
		set(misc3, MISC3_GTP_FLAGS, get(header, GTP_FLAGS));
		break;
	case TUNNEL_MPLS_OVER_GRE:
		match_put_bytes(misc2, MISC2_MPLS_OVER_GRE, header, MPLS_SIZE);
		break;
	case TUNNEL_MPLS_OVER_UDP:
		match_put_bytes(misc2, MISC2_MPLS_OVER_UDP, header, MPLS_SIZE);
		break;
	default:
		break;
	}
}

void
match_from_packet(union match *match, const struct packet *packet,
		  const struct registers *registers)
{
	uint8_t *misc2 = match->sections[SECTION_MISC2];
	struct packet inner;

	*match = (union match){0};
	put_ethernet(match, &outer_fields, packet);
	put_ip(match, &outer_fields, packet);
	put_gre(match->sections[SECTION_MISC], packet);
	put_tunnel(match, packet);
	if (packet_parse_inner(&inner, packet)) {
		put_ethernet(match, &inner_fields, &inner);
		put_ip(match, &inner_fields, &inner);
	}
	set(misc2, MISC2_REGISTER_A, registers->a);
	for (unsigned int i = 0; i < REGISTERS_C; i++)
		set(misc2, MISC2_REGISTER_A - FIELD(32 * (i + 1), 0), registers->c[i]);
}

static void
set_ones(uint8_t *base, uint32_t field)
{
	if (field_width(field) > 64)
		memset(field_at(base, field), UINT8_MAX, field_bytes(field));
	else
		set(base, field, UINT64_MAX);
}

union match
match_supported(const struct nic_config *config, enum table_type type)
{
	union match bits = {0};

	for (const struct match_field *f = fields; f < fields + ARRAY_SIZE(fields); f++)
		if (tables_can(config, type, f->needs))
			set_ones(bits.sections[f->section], f->field);
	return bits;
}

void
match_advertise(uint8_t *support, const struct nic_config *config, enum table_type type)
{
	for (const struct match_field *f = fields; f < fields + ARRAY_SIZE(fields); f++)
		if (f->advertised_by != 0 && tables_can(config, type, f->needs))
			set_ones(support, f->advertised_by);
}

unsigned int
match_criteria(const union match *mask)
{
	unsigned int criteria = 0;

	for (size_t i = 0; i < ARRAY_SIZE(mask->words); i++)
		if (mask->words[i] != 0)
			criteria |= 1U << (i * sizeof(mask->words[0]) / SECTION_SIZE);
	return criteria;
}

int
match_stray_bit(const uint8_t *parameters, size_t length, const union match *allowed)
{
	for (size_t i = 0; i < length; i++) {
		const uint8_t stray =
			parameters[i] & ~(i < sizeof(*allowed) ? allowed->bytes[i] : 0);

		if (stray != 0)
			return i * 8 + __builtin_clz(stray) - 24;
	}
	return -1;
}

bool
match_equal(const union match *a, const union match *b)
{
	return memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}

uint64_t
match_words(const union match *mask)
{
	uint64_t words = 0;

	_Static_assert(ARRAY_SIZE(mask->words) <= 64, "a bit for each word");
	for (size_t i = 0; i < ARRAY_SIZE(mask->words); i++)
		words |= (uint64_t)(mask->words[i] != 0) << i;
	return words;
}

bool
match_equal_under(const union match *mask, uint64_t words, const union match *a,
		  const union match *b)
{
	for (; words != 0; words &= words - 1) {
		const unsigned int i = __builtin_ctzll(words);

		if ((a->words[i] ^ b->words[i]) & mask->words[i])
			return false;
	}
	return true;
}

uint64_t
match_hash(const union match *mask, uint64_t words, const union match *value)
{
	uint64_t hash = 0;

	for (; words != 0; words &= words - 1) {
		const unsigned int i = __builtin_ctzll(words);

		hash = (hash + i + (value->words[i] & mask->words[i])) * HASH_MULTIPLIER;
		hash ^= hash >> 32;
	}
	return hash;
}
