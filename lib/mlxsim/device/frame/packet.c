/* SPDX-License-Identifier: BSD-3-Clause */

#include "packet.h"

#include <netinet/in.h>
#include <string.h>

#include "headers.h"

#define MAX_VLAN_TAGS 2
/* net_mlx5's limit for an adapter whose max_geneve_opt_len is 0. */
#define MAX_GENEVE_OPTION_WORDS 14
/* The fixed part of the headers of Geneve, VXLAN-GPE and GTP. */
#define MIN_UDP_TUNNEL_SIZE 8

uint16_t
ones_sum(uint32_t sum, const uint8_t *data, size_t length)
{
	uint64_t words = 0, highs = 0;
	size_t i = 0;

	/* A one's complement sum can be taken in any byte order, and swapped at the end. */
#pragma GCC unroll 4
	for (uint64_t word; i + sizeof(word) <= length; i += sizeof(word)) {
		memcpy(&word, data + i, sizeof(word));
		words += word;
		highs += word >> 32;
	}
	/* Without the upper halves, the sum of the lower ones remains, however often it wrapped. */
	words = words - (highs << 32) + highs;
	while (words > 0xffff)
		words = (words & 0xffff) + (words >> 16);
	sum += ntohs(words);
	for (; i + 1 < length; i += 2)
		sum += data[i] << 8 | data[i + 1];
	if (length % 2 != 0)
		sum += data[length - 1] << 8;
	while (sum > 0xffff)
		sum = (sum & 0xffff) + (sum >> 16);
	return sum;
}

/* The IP header claims `claimed` bytes from l4 on; the frame holds `present`. */
static void
parse_l4(struct packet *packet, const uint8_t *l4, size_t claimed, size_t present)
{
	const bool tcp = packet->ip_protocol == IPPROTO_TCP;

	packet->ip_payload = l4;
	if (packet->fragment || (!tcp && packet->ip_protocol != IPPROTO_UDP) ||
	    present < (tcp ? TCP_SIZE : UDP_SIZE))
		return;
	packet->l4 = l4;
	packet->tcp_ack = tcp && get(l4, TCP_ACK);
	packet->tcp_data = tcp && claimed > get(l4, TCP_WORDS) * 4;
	if (claimed > present || claimed < (tcp ? TCP_SIZE : UDP_SIZE))
		return;
	if (!tcp && get(l4, UDP_CHECKSUM) == 0) {
		/* Only IPv4 allows UDP without a checksum. */
		packet->l4_ok = packet->ip_version == 4;
		return;
	}
	packet->l4_sum = ones_sum(0, l4, claimed);
	packet->l4_ok = ones_sum(packet->l4_sum + packet->ip_protocol + claimed, packet->addresses,
				 2 * packet->address_size) == 0xffff;
}

static void
parse_ipv4(struct packet *packet, const uint8_t *ip, size_t present)
{
	size_t header, total;

	if (present < IPV4_SIZE || get(ip, IP_VERSION) != 4)
		return;
	header = get(ip, IPV4_WORDS) * 4;
	total = get(ip, IPV4_LENGTH);
	if (header < IPV4_SIZE || header > present)
		return;
	packet->l3 = ip;
	packet->ip_version = 4;
	packet->ip_protocol = get(ip, IPV4_PROTOCOL);
	packet->ip_options = header > IPV4_SIZE;
	packet->fragment = get(ip, IPV4_FRAGMENT) != 0;
	packet->first_fragment = packet->fragment && get(ip, IPV4_FRAGMENT_OFFSET) == 0;
	packet->addresses = field_at(ip, IPV4_ADDRESSES);
	packet->address_size = sizeof(struct in_addr);
	packet->l3_ok = total >= header && total <= present && ones_sum(0, ip, header) == 0xffff;
	parse_l4(packet, ip + header, total > header ? total - header : 0, present - header);
}

static bool
is_extension(uint8_t protocol)
{
	return protocol == IPPROTO_HOPOPTS || protocol == IPPROTO_ROUTING ||
	       protocol == IPPROTO_DSTOPTS || protocol == IPPROTO_FRAGMENT;
}

static void
parse_ipv6(struct packet *packet, const uint8_t *ip, size_t present)
{
	size_t header = IPV6_SIZE;
	size_t total;

	if (present < IPV6_SIZE || get(ip, IP_VERSION) != 6)
		return;
	total = IPV6_SIZE + get(ip, IPV6_PAYLOAD);
	packet->l3 = ip;
	packet->ip_version = 6;
	packet->ip_protocol = get(ip, IPV6_NEXT);
	packet->addresses = field_at(ip, IPV6_ADDRESSES);
	packet->address_size = sizeof(struct in6_addr);
	packet->l3_ok = total <= present;
	while (is_extension(packet->ip_protocol) && !packet->fragment &&
	       header + EXTENSION_UNIT <= present) {
		packet->ip_options = true;
		packet->fragment = packet->ip_protocol == IPPROTO_FRAGMENT;
		packet->first_fragment =
			packet->fragment && get(ip + header, EXTENSION_FRAGMENT_OFFSET) == 0;
		packet->ip_protocol = get(ip + header, EXTENSION_NEXT);
		header += (get(ip + header, EXTENSION_EXTRA_UNITS) + 1) * EXTENSION_UNIT;
	}
	if (header <= present)
		parse_l4(packet, ip + header, total > header ? total - header : 0,
			 present - header);
}

static void
parse_ip(struct packet *packet, size_t offset)
{
	if (packet->ethertype == ETH_P_IP)
		parse_ipv4(packet, packet->data + offset, packet->length - offset);
	else if (packet->ethertype == ETH_P_IPV6)
		parse_ipv6(packet, packet->data + offset, packet->length - offset);
}

static void
parse_ethernet(struct packet *packet, const uint8_t *data, size_t length)
{
	size_t header = ETH_HLEN;
	const uint8_t *type = data + MACS_SIZE;

	*packet = (struct packet){.data = data, .length = length};
	for (unsigned int tags = 0;; tags++, type += VLAN_TAG_SIZE, header += VLAN_TAG_SIZE) {
		packet->ethertype = get(type, VLAN_TYPE);
		if ((packet->ethertype != ETH_P_8021Q && packet->ethertype != ETH_P_8021AD) ||
		    tags == MAX_VLAN_TAGS || header + VLAN_TAG_SIZE > length)
			break;
		if (tags == 0) {
			packet->vlan_type = packet->ethertype;
			packet->vlan_tci = get(type, VLAN_TCI);
		}
	}
	packet->l2_size = header;
	parse_ip(packet, header);
}

void
packet_skip_labels(struct packet *packet)
{
	if (!is_mpls(packet->ethertype))
		return;
	for (size_t at = packet->l2_size; at + MPLS_SIZE < packet->length; at += MPLS_SIZE) {
		const uint8_t *next = packet->data + at + MPLS_SIZE;

		if (get(packet->data + at, MPLS_BOTTOM)) {
			/* MPLS names no protocol. Each of these checks the IP version. */
			parse_ipv4(packet, next, bytes_left(packet, next));
			parse_ipv6(packet, next, bytes_left(packet, next));
			return;
		}
	}
}

void
packet_parse_ip(struct packet *packet, const uint8_t *data, size_t length, uint16_t ethertype)
{
	*packet = (struct packet){.data = data, .length = length, .ethertype = ethertype};
	parse_ip(packet, 0);
}

const uint8_t *
packet_header(const struct packet *packet, uint8_t protocol, size_t size)
{
	const uint8_t *header = packet->ip_payload;

	if (header == NULL || packet->fragment || packet->ip_protocol != protocol ||
	    bytes_left(packet, header) < size)
		return NULL;
	return header;
}

static size_t
gre_size(const uint8_t *gre)
{
	return GRE_WORD * (1 + get(gre, GRE_HAS_CHECKSUM) + get(gre, GRE_HAS_KEY) +
			   get(gre, GRE_HAS_SEQUENCE));
}

const uint8_t *
packet_gre(const struct packet *packet)
{
	const uint8_t *gre = packet_header(packet, IPPROTO_GRE, GRE_WORD);

	if (gre == NULL || get(gre, GRE_VERSION) != 0 || get(gre, GRE_HAS_ROUTING) ||
	    bytes_left(packet, gre) < gre_size(gre))
		return NULL;
	return gre;
}

/* Whether a tunnel header of this size is whole, and is followed by Ethernet or IP. */
static bool
carries_frame(const uint8_t *header, size_t size, size_t present, uint16_t ethertype)
{
	struct packet inner;

	if (present < size)
		return false;
	if (ethertype == ETH_P_TEB)
		return present >= size + ETH_HLEN;
	packet_parse_ip(&inner, header + size, present - size, ethertype);
	return inner.l3 != NULL;
}

/* Records a tunnel whose header, with any options, has this size. */
static void
enter_tunnel(struct packet *packet, enum tunnel tunnel, const uint8_t *header, size_t size,
	     uint16_t ethertype)
{
	packet->tunnel = tunnel;
	packet->tunnel_header = header;
	packet->tunnel_ethertype = ethertype;
	if (carries_frame(header, size, bytes_left(packet, header), ethertype))
		packet->tunnel_payload = header + size;
}

static void
enter_vxlan(struct packet *packet, const uint8_t *vxlan)
{
	if (bytes_left(packet, vxlan) >= VXLAN_SIZE + ETH_HLEN)
		enter_tunnel(packet, TUNNEL_VXLAN, vxlan, VXLAN_SIZE, ETH_P_TEB);
}

void
packet_parse(struct packet *packet, const uint8_t *data, size_t length)
{
	const uint8_t *udp, *gre;

	parse_ethernet(packet, data, length);
	udp = packet_header(packet, IPPROTO_UDP, UDP_SIZE);
	gre = packet_gre(packet);
	if (udp != NULL && get(udp, UDP_DESTINATION) == VXLAN_PORT)
		enter_vxlan(packet, udp + UDP_SIZE);
	else if (gre != NULL &&
		 carries_frame(gre, gre_size(gre), bytes_left(packet, gre), get(gre, GRE_PROTOCOL)))
		enter_tunnel(packet, TUNNEL_GRE, gre, gre_size(gre), get(gre, GRE_PROTOCOL));
}

static void
enter_geneve(struct packet *packet, const uint8_t *geneve)
{
	const size_t words = get(geneve, GENEVE_OPTION_WORDS);

	if (get(geneve, GENEVE_VERSION) == 0 && words <= MAX_GENEVE_OPTION_WORDS)
		enter_tunnel(packet, TUNNEL_GENEVE, geneve, GENEVE_SIZE + GENEVE_WORD * words,
			     get(geneve, GENEVE_PROTOCOL));
}

static void
enter_gpe(struct packet *packet, const uint8_t *gpe)
{
	static const uint16_t ethertypes[] = {0, ETH_P_IP, ETH_P_IPV6, ETH_P_TEB};
	const unsigned int next = get(gpe, GPE_NEXT);

	enter_tunnel(packet, TUNNEL_VXLAN_GPE, gpe, VXLAN_SIZE,
		     next < sizeof(ethertypes) / sizeof(ethertypes[0]) ? ethertypes[next] : 0);
}

/* GTP and MPLS do not say what they carry, so the IP version has to. Returns 0 for neither. */
static uint16_t
ethertype_by_version(const struct packet *packet, const uint8_t *header, size_t size)
{
	const unsigned int version =
		bytes_left(packet, header) > size ? get(header + size, IP_VERSION) : 0;

	return version == 4 ? ETH_P_IP : version == 6 ? ETH_P_IPV6 : 0;
}

static void
enter_gtp(struct packet *packet, const uint8_t *gtp)
{
	const size_t present = bytes_left(packet, gtp);
	size_t size = GTP_SIZE + (get(gtp, GTP_OPTIONAL_FLAGS) != 0 ? GTP_WORD : 0);

	/* An extension starts with its number of words, and the byte before it has its type. */
	while (get(gtp, GTP_HAS_EXTENSION) && size < present && gtp[size - 1] != 0 &&
	       gtp[size] != 0)
		size += gtp[size] * GTP_WORD;
	enter_tunnel(packet, TUNNEL_GTP, gtp, size,
		     get(gtp, GTP_TYPE) == GTP_USER_DATA ? ethertype_by_version(packet, gtp, size)
							 : 0);
}

/* Behind the labels comes IP, or a control word and Ethernet. */
static void
enter_mpls(struct packet *packet, enum tunnel tunnel, const uint8_t *labels)
{
	const size_t present = bytes_left(packet, labels);
	size_t size = MPLS_SIZE;
	uint16_t ethertype;

	if (present < size)
		return;
	while (!get(labels + size - MPLS_SIZE, MPLS_BOTTOM) && size + MPLS_SIZE <= present)
		size += MPLS_SIZE;
	ethertype = ethertype_by_version(packet, labels, size);
	if (size < present && get(labels + size, IP_VERSION) == 0) {
		ethertype = ETH_P_TEB;
		size += MPLS_CONTROL_WORD;
	}
	enter_tunnel(packet, tunnel, labels, size, ethertype);
}

static void
find_udp_tunnel(struct packet *packet, const struct known_tunnels *known, const uint8_t *udp)
{
	const uint16_t port = get(udp, UDP_DESTINATION);
	const uint8_t *header = udp + UDP_SIZE;

	for (unsigned int i = 0; i < known->vxlan_port_count; i++) {
		if (port == known->vxlan_ports[i]) {
			enter_vxlan(packet, header);
			return;
		}
	}
	if (known->geneve && port == GENEVE_PORT)
		enter_geneve(packet, header);
	else if (known->vxlan_gpe && port == GPE_PORT)
		enter_gpe(packet, header);
	else if (known->gtp && port == GTP_PORT)
		enter_gtp(packet, header);
	else if (known->mpls && port == MPLS_PORT)
		enter_mpls(packet, TUNNEL_MPLS_OVER_UDP, header);
}

static void
find_ip_in_ip(struct packet *packet)
{
	const bool holds_ipv4 = packet->ip_protocol == IPPROTO_IPIP;
	const uint8_t *inner = packet_header(packet, holds_ipv4 ? IPPROTO_IPIP : IPPROTO_IPV6, 0);

	if (inner != NULL)
		enter_tunnel(packet, TUNNEL_IP_IN_IP, inner, 0, holds_ipv4 ? ETH_P_IP : ETH_P_IPV6);
}

void
packet_find_tunnel(struct packet *packet, const struct known_tunnels *known)
{
	const uint8_t *udp = packet_header(packet, IPPROTO_UDP, UDP_SIZE + MIN_UDP_TUNNEL_SIZE);
	const uint8_t *gre = packet_gre(packet);

	if (packet->tunnel != TUNNEL_NONE)
		return;
	if (udp != NULL)
		find_udp_tunnel(packet, known, udp);
	else if (gre != NULL && known->mpls && is_mpls(get(gre, GRE_PROTOCOL)))
		enter_mpls(packet, TUNNEL_MPLS_OVER_GRE, gre + gre_size(gre));
	else if (known->ip_in_ip)
		find_ip_in_ip(packet);
}

bool
packet_parse_inner(struct packet *inner, const struct packet *outer)
{
	const uint8_t *start = outer->tunnel_payload;

	if (start == NULL)
		return false;
	if (outer->tunnel_ethertype == ETH_P_TEB)
		parse_ethernet(inner, start, bytes_left(outer, start));
	else
		packet_parse_ip(inner, start, bytes_left(outer, start), outer->tunnel_ethertype);
	inner->port = outer->port;
	return true;
}

uint32_t
toeplitz(const uint8_t key[TOEPLITZ_KEY_SIZE], const uint8_t *input, size_t length)
{
	uint32_t hash = 0;

	for (size_t i = 0; i < length; i++) {
		const uint64_t window = get(key + i, BYTES(0, 5));

		for (unsigned int bit = 0; bit < 8; bit++)
			if (input[i] & 0x80 >> bit)
				hash ^= window >> (8 - bit);
	}
	return hash;
}

uint32_t
packet_hash(const struct packet *packet, const uint8_t key[TOEPLITZ_KEY_SIZE], bool ports)
{
	uint8_t input[TOEPLITZ_KEY_SIZE];
	uint8_t *end = mempcpy(input, packet->addresses, 2 * packet->address_size);

	if (ports && packet->l4 != NULL)
		end = mempcpy(end, packet->l4, 2 * PORT_SIZE);
	return toeplitz(key, input, end - input);
}
