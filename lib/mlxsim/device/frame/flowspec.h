/* SPDX-License-Identifier: BSD-3-Clause */

/* A steering rule that is given as header fields and their masks. */

#ifndef MLXSIM_DEVICE_FRAME_FLOWSPEC_H
#define MLXSIM_DEVICE_FRAME_FLOWSPEC_H

#include "packet.h"

struct object;

/* The numbers of the verbs interface. */
enum flowspec_type {
	FLOWSPEC_NORMAL,
	FLOWSPEC_ALL_DEFAULT,
	FLOWSPEC_MC_DEFAULT,
	FLOWSPEC_SNIFFER,
};

/* The fields of these structs are in network byte order. */
struct flowspec_eth {
	uint8_t dst_mac[6];
	uint8_t src_mac[6];
	uint16_t ether_type;
	uint16_t vlan_tag;
};

struct flowspec_ipv4 {
	uint32_t src_ip;
	uint32_t dst_ip;
	uint8_t proto;
	uint8_t tos;
	uint8_t ttl;
	uint8_t flags;
};

struct flowspec_ports {
	uint16_t dst_port;
	uint16_t src_port;
};

struct flowspec_fields {
	struct flowspec_eth eth;
	struct flowspec_ipv4 ipv4;
	struct flowspec_ports ports;
};

struct flowspec {
	struct object *qp;
	enum flowspec_type type;
	unsigned int priority;
	unsigned int port;
	bool has_eth;
	bool has_ipv4;
	uint8_t l4_protocol; /* IPPROTO_TCP, IPPROTO_UDP or 0 */
	uint8_t unmasked_mac[6]; /* the destination before masking, which Linux checks in places */
	struct flowspec_fields value; /* zero outside the mask */
	struct flowspec_fields mask;
};

static inline bool
bytes_are_all(const void *field, size_t size, uint8_t byte)
{
	for (size_t i = 0; i < size; i++)
		if (((const uint8_t *)field)[i] != byte)
			return false;
	return true;
}

/* Compares only the headers. Of an IPv4 header, only the addresses and the protocol can match. */
bool flowspec_matches(const struct flowspec *spec, const struct packet *packet);
/* Whether two rules differ in nothing but their QPs. */
bool flowspec_equal(const struct flowspec *a, const struct flowspec *b);

#endif
