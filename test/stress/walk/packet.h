/* SPDX-License-Identifier: BSD-3-Clause */

/* The walk's packets: a test frame, with a VLAN tag and a tail that can make it a jumbo frame. */

#ifndef WALK_PACKET_H
#define WALK_PACKET_H

#include "support/frame.h"

#define PACKET_MAX_LEN 12288
#define NO_VLAN (-1)
/* This byte of the source address names the Tx queue of a packet, and is 0 in an injected one. */
#define SENDER_OFFSET (RTE_ETHER_ADDR_LEN + 1)

struct packet {
	struct frame frame;
	uint16_t length; /* without the tag */
	int16_t vlan;
	uint16_t mss; /* 0 without TSO */
	uint8_t sender;
};

/* A packet of a random kind and flow, with a number of its own. */
struct packet packet_new(const struct rte_ether_addr *dst, uint16_t length, int16_t vlan);
void packet_make_tcp(struct packet *packet);

/* 4, 6, or 0 if it is not IP. */
unsigned int packet_ip_version(const struct packet *packet);
/* IPPROTO_TCP, IPPROTO_UDP, or 0 for anything else and for fragments. */
unsigned int packet_protocol(const struct packet *packet);

/* Both write at most PACKET_MAX_LEN bytes and return their number. Only the second adds the tag. */
unsigned int packet_bytes(const struct packet *packet, uint8_t *bytes);
unsigned int packet_frame(const struct packet *packet, unsigned int index, uint8_t *bytes);

/* What LRO makes of count frames, from that of this index on. */
unsigned int packet_merged(const struct packet *packet, unsigned int index, unsigned int count,
			   uint8_t *bytes);

/* What the packet becomes on the cable: with TSO, several frames. */
unsigned int packet_frames(const struct packet *packet);
unsigned int packet_cable_bytes(const struct packet *packet);

/* Zeroes the checksums in what packet_bytes() wrote, and asks the adapter for them. */
void packet_leave_checksums(const struct packet *packet, uint8_t *bytes, struct rte_mbuf *request);

/* The packet's number, from the first bytes of one of its frames. */
uint32_t packet_number(const uint8_t *bytes);

/* The text lasts until the next call. */
const char *packet_text(const struct packet *packet);

#endif
