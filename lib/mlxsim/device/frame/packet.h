/* SPDX-License-Identifier: BSD-3-Clause */

/* What an adapter's parser learns from a frame. */

#ifndef MLXSIM_DEVICE_FRAME_PACKET_H
#define MLXSIM_DEVICE_FRAME_PACKET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TOEPLITZ_KEY_SIZE 40
#define MAX_ADDED_VXLAN_PORTS 3

enum tunnel {
	TUNNEL_NONE,
	TUNNEL_VXLAN, /* on UDP port 4789, or on an added one */
	TUNNEL_GRE, /* version 0, around Ethernet (as in NVGRE), IPv4 or IPv6 */
	TUNNEL_GENEVE, /* version 0 on UDP port 6081 */
	TUNNEL_VXLAN_GPE, /* on UDP port 4790 */
	TUNNEL_GTP, /* GTP-U, on UDP port 2152 */
	TUNNEL_MPLS_OVER_GRE,
	TUNNEL_MPLS_OVER_UDP, /* on port 6635 */
	TUNNEL_IP_IN_IP, /* either version in either, with no header of its own */
};

/* The tunnels that only some adapters find, or only when told to. */
struct known_tunnels {
	bool geneve;
	bool vxlan_gpe;
	bool gtp;
	bool mpls;
	bool ip_in_ip;
	unsigned int vxlan_port_count;
	uint16_t vxlan_ports[MAX_ADDED_VXLAN_PORTS];
};

/* A frame's outer headers, or those inside its tunnel. Pointers lead into the frame. */
struct packet {
	const uint8_t *data;
	size_t length;
	unsigned int port; /* where the frame arrived, from 1 */
	uint16_t vlan_type; /* of the first tag, or 0 */
	uint16_t vlan_tci;
	uint16_t ethertype; /* after the tags */
	uint8_t l2_size; /* Ethernet with those tags */
	uint8_t ip_version; /* 0 without a whole IP header */
	uint8_t ip_protocol;
	bool ip_options;
	bool fragment;
	bool first_fragment;
	const uint8_t *l3; /* a whole IP header, or NULL */
	const uint8_t *ip_payload; /* after options and extension headers; NULL if they are cut */
	const uint8_t *addresses; /* source, then destination */
	size_t address_size;
	const uint8_t *l4; /* a whole TCP or UDP header, or NULL */
	bool tcp_ack;
	bool tcp_data;
	bool l3_ok;
	bool l4_ok;
	uint16_t l4_sum; /* of the whole TCP or UDP packet if its checksum was verified, or 0 */
	enum tunnel tunnel;
	const uint8_t *tunnel_header; /* whole but for any options, or NULL */
	const uint8_t *tunnel_payload; /* a whole Ethernet or IP header, or NULL */
	uint16_t tunnel_ethertype; /* of that payload */
};

static inline size_t
bytes_left(const struct packet *packet, const uint8_t *from)
{
	return packet->data + packet->length - from;
}

/* The frame is at least an Ethernet header long. */
void packet_parse(struct packet *packet, const uint8_t *data, size_t length);
/* Looks for these further tunnels in a parsed frame. */
void packet_find_tunnel(struct packet *packet, const struct known_tunnels *known);
/* Returns the header after IP, or NULL unless it is of this protocol and has this many bytes. */
const uint8_t *packet_header(const struct packet *packet, uint8_t protocol, size_t size);
/* Returns a whole GRE header of version 0, whatever it carries, or NULL. */
const uint8_t *packet_gre(const struct packet *packet);
/* Looks for an IP header behind the MPLS labels of a parsed frame, but for no tunnel in it. */
void packet_skip_labels(struct packet *packet);
/* Parses data that starts with an IP header. */
void packet_parse_ip(struct packet *packet, const uint8_t *data, size_t length, uint16_t ethertype);

/*
 * Parses what a tunnel carries, and returns false if that is no frame. The result can be used
 * like any parsed frame. If the tunnel carries IP without Ethernet, inner->data equals inner->l3.
 */
bool packet_parse_inner(struct packet *inner, const struct packet *outer);

/* RFC 1071. Correct data sums to 0xffff. */
uint16_t ones_sum(uint32_t sum, const uint8_t *data, size_t length);

/* The input must be at least 4 bytes shorter than the key. */
uint32_t toeplitz(const uint8_t key[TOEPLITZ_KEY_SIZE], const uint8_t *input, size_t length);

/* Hashes the addresses of an IP frame, and its ports if they are asked for and present. */
uint32_t packet_hash(const struct packet *packet, const uint8_t key[TOEPLITZ_KEY_SIZE], bool ports);

#endif
