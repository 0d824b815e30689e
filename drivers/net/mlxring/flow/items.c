/* SPDX-License-Identifier: BSD-3-Clause */

/* The table of pattern items, and the fields that need more than a row of it. */

#include <netinet/in.h>

#include <rte_geneve.h>
#include <rte_gtp.h>

#include "items.h"

#define AT(member) offsetof(struct mx_match_fields, member)
#define IPV6_CLASS_SHIFT 20
#define IPV6_VERSION RTE_BE32(0x60000000)
#define IPV6_VERSION_MASK RTE_BE32(0xf0000000)
#define IPV4_FRAGMENT RTE_BE16(RTE_IPV4_HDR_MF_FLAG | RTE_IPV4_HDR_OFFSET_MASK)
#define GRE_FLAGS 0xb0 /* checksum, key and sequence number */
#define GRE_HAS_KEY 0x20
#define MPLS_UDP_PORT 6635

static void
require_flag(struct mx_parser *parser, uint8_t flag, bool is_set)
{
	mx_narrow(parser, MX_IN_LAYERS(parser, flags), is_set ? flag : 0, flag);
}

/* The adapter has no bit for a tag of either type, so one of no given type is taken for 0x8100. */
static const char *
require_tag(struct mx_parser *parser)
{
	if (!parser->has_vlan[parser->inner]) {
		require_flag(parser, MX_HAS_C_TAG, true);
		parser->has_vlan[parser->inner] = parser->guesses_tag = true;
	}
	return NULL;
}

/* A second tag proves that there is a first one, so the first may then have either type. */
static void
require_second_tag(struct mx_parser *parser, uint8_t bit)
{
	uint8_t *value = RTE_PTR_ADD(&parser->rule->match.value, MX_IN_LAYERS(parser, flags));
	uint8_t *mask = RTE_PTR_ADD(&parser->rule->match.mask, MX_IN_LAYERS(parser, flags));

	if (parser->guesses_tag) {
		*value &= ~MX_HAS_C_TAG;
		*mask &= ~MX_HAS_C_TAG;
	}
	mx_narrow(parser, AT(second_tags), bit, bit);
}

static const char *
imply_second_tag(struct mx_parser *parser)
{
	if ((parser->rule->match.value.second_tags & MX_SECOND_S_TAG(parser->inner)) == 0)
		require_second_tag(parser, MX_SECOND_C_TAG(parser->inner));
	return NULL;
}

static bool
admits_a_tag(rte_be16_t type, rte_be16_t mask)
{
	return mask != 0 && (((type ^ RTE_BE16(RTE_ETHER_TYPE_VLAN)) & mask) == 0 ||
			     ((type ^ RTE_BE16(RTE_ETHER_TYPE_QINQ)) & mask) == 0);
}

#define PARTIAL_TAG_TYPE "of VLAN types, only the whole of 0x8100 or of 0x88a8 can be matched"

/* The adapter matches only the EtherType after the VLAN tags, and has flags for the tags' types. */
static const char *
take_eth(struct mx_parser *parser, const union mx_item *spec, union mx_item *mask)
{
	const bool is_tag = admits_a_tag(spec->eth.type, mask->eth.type);
	const bool is_c_tag = spec->eth.type == RTE_BE16(RTE_ETHER_TYPE_VLAN);

	parser->guesses_tag = false;
	if (is_tag && mask->eth.type != UINT16_MAX)
		return PARTIAL_TAG_TYPE;
	if (is_tag) {
		require_flag(parser, is_c_tag ? MX_HAS_C_TAG : MX_HAS_S_TAG, true);
		parser->has_vlan[parser->inner] = true;
		mask->eth.type = 0;
	}
	if (mask->eth.type != 0 || (mask->eth.has_vlan && !spec->eth.has_vlan)) {
		require_flag(parser, MX_HAS_C_TAG, false);
		parser->is_empty |= is_tag;
	}
	if (mask->eth.has_vlan && spec->eth.has_vlan)
		require_tag(parser);
	mask->eth.has_vlan = 0;
	return NULL;
}

static const char *
take_vlan(struct mx_parser *parser, const union mx_item *spec, union mx_item *mask)
{
	const uint8_t c_tag = MX_SECOND_C_TAG(parser->inner),
		      s_tag = MX_SECOND_S_TAG(parser->inner);
	const bool is_tag = admits_a_tag(spec->vlan.inner_type, mask->vlan.inner_type);
	const bool is_c_tag = spec->vlan.inner_type == RTE_BE16(RTE_ETHER_TYPE_VLAN);
	const char *lack = mx_need(parser, MX_CAN_MATCH_SECOND_VLAN);

	if (is_tag && mask->vlan.inner_type != UINT16_MAX)
		return PARTIAL_TAG_TYPE;
	if (lack != NULL)
		return is_tag || mask->vlan.has_more_vlan ? lack : NULL;
	if (is_tag) {
		require_second_tag(parser, is_c_tag ? c_tag : s_tag);
		mask->vlan.inner_type = 0;
	}
	if (mask->vlan.inner_type != 0 || (mask->vlan.has_more_vlan && !spec->vlan.has_more_vlan))
		mx_narrow(parser, AT(second_tags), 0, c_tag | s_tag);
	if (mask->vlan.has_more_vlan && spec->vlan.has_more_vlan)
		imply_second_tag(parser);
	mask->vlan.has_more_vlan = 0;
	return NULL;
}

static const char *
take_second_vlan(struct mx_parser *parser __rte_unused, const union mx_item *spec,
		 union mx_item *mask)
{
	if (admits_a_tag(spec->vlan.inner_type, mask->vlan.inner_type) || mask->vlan.has_more_vlan)
		return "the adapter does not see a third VLAN tag";
	return NULL;
}

static bool
covers_fragment_bits(const union mx_item *mask)
{
	return (mask->ipv4.hdr.fragment_offset & IPV4_FRAGMENT) == IPV4_FRAGMENT;
}

/* The range from 1 to 0x3fff is how rte_flow asks for all fragments. */
static void
take_ipv4_range(struct mx_parser *parser, const union mx_item *spec, const union mx_item *last,
		union mx_item *mask)
{
	const rte_be16_t bits = mask->ipv4.hdr.fragment_offset;

	if (covers_fragment_bits(mask) && (spec->ipv4.hdr.fragment_offset & bits) == RTE_BE16(1) &&
	    (last->ipv4.hdr.fragment_offset & bits) == IPV4_FRAGMENT) {
		require_flag(parser, MX_IS_FRAGMENT, true);
		mask->ipv4.hdr.fragment_offset = 0;
	}
}

/* As with net_mlx5, a field of 0 means "no fragment" even if the mask has the DF bit too. */
static const char *
take_ipv4(struct mx_parser *parser, const union mx_item *spec, union mx_item *mask)
{
	if (mask->ipv4.hdr.fragment_offset == 0)
		return NULL;
	if (!covers_fragment_bits(mask) ||
	    (spec->ipv4.hdr.fragment_offset & mask->ipv4.hdr.fragment_offset) != 0)
		return "the adapter knows only whether a packet is a fragment; under the mask "
		       "0x3fff, give 0 or the range from 1 to 0x3fff";
	require_flag(parser, MX_IS_FRAGMENT, false);
	mask->ipv4.hdr.fragment_offset = 0;
	return NULL;
}

static const char *
take_ipv6(struct mx_parser *parser, const union mx_item *spec, union mx_item *mask)
{
	const int next = mask->ipv6.hdr.proto == UINT8_MAX ? spec->ipv6.hdr.proto : -1;

	if (next == IPPROTO_HOPOPTS || next == IPPROTO_ROUTING || next == IPPROTO_DSTOPTS)
		return "the adapter skips IPv6's extension headers, and matches the protocol after "
		       "them";
	if (((spec->ipv6.hdr.vtc_flow ^ IPV6_VERSION) & mask->ipv6.hdr.vtc_flow &
	     IPV6_VERSION_MASK) != 0)
		return mx_invalid(parser, "the mask covers the version, so that must be 6");
	if (next == IPPROTO_FRAGMENT) {
		require_flag(parser, MX_IS_FRAGMENT, true);
		mask->ipv6.hdr.proto = 0;
	}
	if (mask->ipv6.has_frag_ext)
		require_flag(parser, MX_IS_FRAGMENT, spec->ipv6.has_frag_ext);
	mask->ipv6.has_frag_ext = 0;
	mx_narrow(parser, MX_IN_LAYERS(parser, tos),
		  rte_be_to_cpu_32(spec->ipv6.hdr.vtc_flow) >> IPV6_CLASS_SHIFT,
		  (uint8_t)(rte_be_to_cpu_32(mask->ipv6.hdr.vtc_flow) >> IPV6_CLASS_SHIFT));
	mask->ipv6.hdr.vtc_flow &= ~(RTE_BE32(UINT8_MAX << IPV6_CLASS_SHIFT) | IPV6_VERSION_MASK);
	return NULL;
}

static const char *
imply_fragment(struct mx_parser *parser)
{
	require_flag(parser, MX_IS_FRAGMENT, true);
	return NULL;
}

static void
announce_in_gre(struct mx_parser *parser, uint16_t ether_type)
{
	mx_narrow(parser, AT(gre_protocol), rte_cpu_to_be_16(ether_type), UINT16_MAX);
}

static void
announce_in_geneve(struct mx_parser *parser, uint16_t ether_type)
{
	mx_narrow(parser, AT(geneve_protocol), rte_cpu_to_be_16(ether_type), UINT16_MAX);
}

static void
announce_in_gpe(struct mx_parser *parser, uint16_t ether_type)
{
	mx_narrow(parser, AT(gpe_protocol),
		  ether_type == RTE_ETHER_TYPE_IPV4   ? RTE_VXLAN_GPE_TYPE_IPV4
		  : ether_type == RTE_ETHER_TYPE_IPV6 ? RTE_VXLAN_GPE_TYPE_IPV6
						      : RTE_VXLAN_GPE_TYPE_ETH,
		  UINT8_MAX);
}

static const char *
imply_gre_key(struct mx_parser *parser)
{
	mx_narrow(parser, AT(gre_flags), GRE_HAS_KEY, GRE_HAS_KEY);
	return NULL;
}

static const char *
imply_nvgre(struct mx_parser *parser)
{
	mx_narrow(parser, AT(gre_flags), GRE_HAS_KEY, GRE_FLAGS);
	announce_in_gre(parser, RTE_ETHER_TYPE_TEB);
	return NULL;
}

static const char *
imply_vxlan(struct mx_parser *parser)
{
	const struct mx_match *match = &parser->rule->match;
	const bool is_given = match->mask.outer.udp.dst == UINT16_MAX;
	const rte_be16_t port =
		is_given ? match->value.outer.udp.dst : RTE_BE16(RTE_VXLAN_DEFAULT_PORT);

	parser->rule->vxlan_port = rte_be_to_cpu_16(port);
	if (!mx_vxlan_port_is_known(parser->scope->steering, parser->rule->vxlan_port))
		return "the adapter finds no VXLAN on this UDP port; first add the port with "
		       "rte_eth_dev_udp_tunnel_port_add()";
	mx_narrow(parser, AT(outer.udp.dst), port, UINT16_MAX);
	return NULL;
}

static void
narrow_register(struct mx_parser *parser, unsigned int index, uint32_t value, uint32_t mask)
{
	mx_narrow(parser, AT(registers) + index * sizeof(rte_be32_t), rte_cpu_to_be_32(value),
		  rte_cpu_to_be_32(mask));
}

static const char *
take_tag(struct mx_parser *parser, const union mx_item *spec, union mx_item *mask)
{
	const char *why = mx_need_tag(parser, spec->tag.index);

	if (why == NULL)
		narrow_register(parser, MX_TAG_REGISTER(spec->tag.index), spec->tag.data,
				mask->tag.data);
	*mask = (union mx_item){.words = {0}};
	return why;
}

static const char *
imply_mark(struct mx_parser *parser)
{
	if (parser->rule->group == 0 || parser->rule->egress)
		return mx_invalid(parser,
				  "only a frame that has jumped on ingress can have a mark");
	narrow_register(parser, MX_MARK_REGISTER, MX_MARKED, MX_MARKED);
	return mx_need_register(parser, MX_MARK_REGISTER);
}

static const char *
take_mark(struct mx_parser *parser, const union mx_item *spec, union mx_item *mask)
{
	if ((spec->mark.id & mask->mark.id) > MX_MAX_MARK)
		return mx_invalid(parser, "a mark has an id of at most 0xfffffd");
	narrow_register(parser, MX_MARK_REGISTER, spec->mark.id, mask->mark.id % MX_MARKED);
	mask->mark.id = 0;
	return NULL;
}

/* clang-format off */
#define ITEM(name, item) \
	.type = RTE_FLOW_ITEM_TYPE_##name, .size = sizeof(struct rte_flow_item_##item), \
	.default_mask = &rte_flow_item_##item##_mask
/* Where a field comes from: a member of the item, or some of its bytes */
#define BYTES(first, count) .from = (first), .bits = MX_BYTES_MASK(count)
#define BITS(byte, mask) .from = (byte), .bits = (mask)
#define MEMBER(item, member) \
	BYTES(offsetof(struct rte_flow_item_##item, member), \
	      RTE_SIZEOF_FIELD(struct rte_flow_item_##item, member))
/* Where it goes */
#define LAYERS(member) .to = {AT(outer.member), AT(inner.member)}
#define PAIR(member) \
	.to = {AT(member), AT(member) + RTE_SIZEOF_FIELD(struct mx_match_fields, member) / 2}
#define OUTER(member) .to = {AT(member), 0}
#define TUNNEL(member) .to = {AT(member), AT(member)}

#define AFTER_L2 (MX_AT_START | MX_IS_ETH | MX_IS_VLAN | MX_IS_SECOND_VLAN | MX_IS_TUNNEL)
#define AFTER_IP (MX_IS_IP | MX_IS_EXTENSION)

static const rte_be32_t whole_gre_key = UINT32_MAX;

const struct mx_item_kind mx_item_kinds[] = {
	{ITEM(ETH, eth), .is = MX_IS_ETH, .follows = MX_AT_START | MX_CARRIES_ETH,
	 .tunnel_type = RTE_ETHER_TYPE_TEB, .take_irregular = take_eth,
	 .fields = {{MEMBER(eth, dst), LAYERS(dst_mac)},
		    {MEMBER(eth, src), LAYERS(src_mac)},
		    {MEMBER(eth, type), LAYERS(type)}}},
	{ITEM(IPV4, ipv4), .is = MX_IS_IPV4, .follows = AFTER_L2 | MX_IS_IP,
	 .tunnel_protocol = IPPROTO_IPIP,
	 .ether_type = RTE_ETHER_TYPE_IPV4, .tunnel_type = RTE_ETHER_TYPE_IPV4,
	 .take_range = take_ipv4_range, .take_irregular = take_ipv4,
	 .fields = {{MEMBER(ipv4, hdr.src_addr), LAYERS(src_ip[MX_IPV4_AT])},
		    {MEMBER(ipv4, hdr.dst_addr), LAYERS(dst_ip[MX_IPV4_AT])},
		    {MEMBER(ipv4, hdr.next_proto_id), LAYERS(protocol)},
		    {MEMBER(ipv4, hdr.type_of_service), LAYERS(tos)},
		    {MEMBER(ipv4, hdr.time_to_live), LAYERS(ttl), .needs = MX_CAN_MATCH_TTL}}},
	{ITEM(UDP, udp), .is = MX_IS_UDP, .follows = AFTER_IP, .protocol = IPPROTO_UDP,
	 .fields = {{MEMBER(udp, hdr.src_port), LAYERS(udp.src)},
		    {MEMBER(udp, hdr.dst_port), LAYERS(udp.dst)}}},
	{ITEM(TCP, tcp), .is = MX_IS_FINAL, .follows = AFTER_IP, .protocol = IPPROTO_TCP,
	 .fields = {{MEMBER(tcp, hdr.src_port), LAYERS(tcp.src)},
		    {MEMBER(tcp, hdr.dst_port), LAYERS(tcp.dst)},
		    {MEMBER(tcp, hdr.tcp_flags), LAYERS(tcp_flags)}}},
	{ITEM(IPV6, ipv6), .is = MX_IS_IPV6, .follows = AFTER_L2 | MX_IS_IP,
	 .tunnel_protocol = IPPROTO_IPV6,
	 .ether_type = RTE_ETHER_TYPE_IPV6, .tunnel_type = RTE_ETHER_TYPE_IPV6,
	 .take_irregular = take_ipv6,
	 .fields = {{BYTES(8, 8), LAYERS(src_ip)}, {BYTES(16, 8), LAYERS(src_ip[8])},
		    {BYTES(24, 8), LAYERS(dst_ip)}, {BYTES(32, 8), LAYERS(dst_ip[8])},
		    {MEMBER(ipv6, hdr.proto), LAYERS(protocol)},
		    {MEMBER(ipv6, hdr.hop_limits), LAYERS(ttl), .needs = MX_CAN_MATCH_TTL},
		    {BITS(0, RTE_BE32(0xfffff)), PAIR(flow_label)}}},
	{ITEM(VLAN, vlan), .is = MX_IS_VLAN, .follows = MX_AT_START | MX_IS_ETH,
	 .imply = require_tag, .take_irregular = take_vlan,
	 .fields = {{MEMBER(vlan, tci), LAYERS(tci)},
		    {MEMBER(vlan, inner_type), LAYERS(type)}}},
	{ITEM(VLAN, vlan), .is = MX_IS_SECOND_VLAN, .follows = MX_IS_VLAN,
	 .needs = MX_CAN_MATCH_SECOND_VLAN, .imply = imply_second_tag,
	 .take_irregular = take_second_vlan,
	 .fields = {{MEMBER(vlan, tci), PAIR(second_tci)},
		    {MEMBER(vlan, inner_type), LAYERS(type)}}},
	{.type = RTE_FLOW_ITEM_TYPE_IPV6_FRAG_EXT, .size = sizeof(struct rte_flow_item_ipv6_frag_ext),
	 .default_mask = &(const struct rte_flow_item_ipv6_frag_ext){.hdr.next_header = UINT8_MAX},
	 .is = MX_IS_EXTENSION, .follows = MX_IS_IPV6, .imply = imply_fragment,
	 .fields = {{MEMBER(ipv6_frag_ext, hdr.next_header), LAYERS(protocol)}}},
	{ITEM(ICMP, icmp), .is = MX_IS_FINAL, .follows = MX_IS_IPV4, .protocol = IPPROTO_ICMP,
	 .fields = {{BYTES(0, 1), OUTER(icmp_type), .needs = MX_CAN_MATCH_ICMP},
		    {BYTES(1, 1), OUTER(icmp_code), .needs = MX_CAN_MATCH_ICMP},
		    {BYTES(4, 2), OUTER(icmp_id), .needs = MX_CAN_MATCH_ICMP},
		    {BYTES(6, 2), OUTER(icmp_sequence), .needs = MX_CAN_MATCH_ICMP}}},
	{ITEM(ICMP6, icmp6), .is = MX_IS_FINAL, .follows = MX_IS_IPV6 | MX_IS_EXTENSION,
	 .protocol = IPPROTO_ICMPV6,
	 .fields = {{MEMBER(icmp6, type), OUTER(icmp6_type), .needs = MX_CAN_MATCH_ICMP6},
		    {MEMBER(icmp6, code), OUTER(icmp6_code), .needs = MX_CAN_MATCH_ICMP6}}},
	{ITEM(ESP, esp), .is = MX_IS_FINAL, .follows = AFTER_IP, .protocol = IPPROTO_ESP,
	 .fields = {{MEMBER(esp, hdr.spi), OUTER(esp_spi), .needs = MX_CAN_MATCH_ESP}}},
	{ITEM(VXLAN, vxlan), .is = MX_CARRIES_ETH, .follows = MX_IS_UDP,
	 .needs = MX_CAN_MATCH_VXLAN_AND_GRE, .imply = imply_vxlan,
	 .fields = {{MEMBER(vxlan, vni), TUNNEL(vxlan_vni)}}},
	{ITEM(VXLAN_GPE, vxlan_gpe), .is = MX_IS_TUNNEL, .follows = MX_IS_UDP,
	 .needs = MX_CAN_MATCH_VXLAN_GPE, .udp_port = RTE_VXLAN_GPE_DEFAULT_PORT,
	 .announce = announce_in_gpe,
	 .fields = {{MEMBER(vxlan_gpe, flags), TUNNEL(gpe_flags)},
		    {MEMBER(vxlan_gpe, protocol), TUNNEL(gpe_protocol)},
		    {MEMBER(vxlan_gpe, vni), TUNNEL(gpe_vni)}}},
	{ITEM(GENEVE, geneve), .is = MX_IS_TUNNEL, .follows = MX_IS_UDP,
	 .needs = MX_CAN_MATCH_GENEVE, .udp_port = RTE_GENEVE_DEFAULT_PORT,
	 .announce = announce_in_geneve,
	 .fields = {{BITS(0, 0x3f), TUNNEL(geneve_option_words)},
		    {MEMBER(geneve, protocol), TUNNEL(geneve_protocol)},
		    {MEMBER(geneve, vni), TUNNEL(geneve_vni)}}},
	{ITEM(GTP, gtp), .is = MX_CARRIES_IP, .follows = MX_IS_UDP,
	 .needs = MX_CAN_MATCH_GTP, .udp_port = RTE_GTPU_UDP_PORT,
	 .fields = {{BITS(0, 0x07), TUNNEL(gtp_flags)},
		    {MEMBER(gtp, msg_type), TUNNEL(gtp_type)},
		    {MEMBER(gtp, teid), TUNNEL(gtp_teid)}}},
	{ITEM(GRE, gre), .is = MX_IS_GRE | MX_IS_TUNNEL, .follows = AFTER_IP,
	 .needs = MX_CAN_MATCH_VXLAN_AND_GRE, .protocol = IPPROTO_GRE, .announce = announce_in_gre,
	 .fields = {{BITS(0, GRE_FLAGS), TUNNEL(gre_flags)},
		    {MEMBER(gre, protocol), TUNNEL(gre_protocol)}}},
	{.type = RTE_FLOW_ITEM_TYPE_GRE_KEY, .size = sizeof(whole_gre_key),
	 .default_mask = &whole_gre_key, .is = MX_IS_GRE_KEY | MX_IS_TUNNEL, .follows = MX_IS_GRE,
	 .needs = MX_CAN_MATCH_GRE_KEY, .imply = imply_gre_key, .announce = announce_in_gre,
	 .fields = {{BYTES(0, 4), TUNNEL(gre_key)}}},
	{ITEM(NVGRE, nvgre), .is = MX_CARRIES_ETH, .follows = AFTER_IP,
	 .needs = MX_CAN_MATCH_GRE_KEY, .protocol = IPPROTO_GRE, .imply = imply_nvgre,
	 .fields = {{BITS(0, GRE_FLAGS), TUNNEL(gre_flags)},
		    {MEMBER(nvgre, protocol), TUNNEL(gre_protocol)},
		    {BYTES(4, 4), TUNNEL(gre_key)}}},
	{ITEM(MPLS, mpls), .is = MX_CARRIES_IP, .follows = MX_IS_GRE | MX_IS_GRE_KEY,
	 .needs = MX_CAN_MATCH_MPLS_OVER_GRE, .tunnel_type = RTE_ETHER_TYPE_MPLS,
	 .fields = {{BYTES(0, 4), TUNNEL(mpls_over_gre)}}},
	{ITEM(MPLS, mpls), .is = MX_CARRIES_IP, .follows = MX_IS_UDP,
	 .needs = MX_CAN_MATCH_MPLS_OVER_UDP, .udp_port = MPLS_UDP_PORT,
	 .fields = {{BYTES(0, 4), TUNNEL(mpls_over_udp)}}},
	{ITEM(TAG, tag), .take_irregular = take_tag},
	{ITEM(MARK, mark), .imply = imply_mark, .take_irregular = take_mark},
	{.type = RTE_FLOW_ITEM_TYPE_END},
};
/* clang-format on */
