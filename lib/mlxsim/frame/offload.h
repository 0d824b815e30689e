/* SPDX-License-Identifier: BSD-3-Clause */

/* The edits that an adapter of any family makes to a frame. */

#ifndef MLXSIM_OFFLOAD_H
#define MLXSIM_OFFLOAD_H

#include "device.h"
#include "headers.h"
#include "layers.h"

/* Headers and payload together. ASSUMED: no family advertises more than 256 KiB of payload. */
#define MAX_LARGE_SEND ((1 << 18) + 1024)

enum {
	OFFLOAD_L3 = 1 << 0,
	OFFLOAD_L4 = 1 << 1,
	OFFLOAD_INNER_L3 = 1 << 2,
	OFFLOAD_INNER_L4 = 1 << 3,
};

/* TCP data behind one copy of the headers, whose length fields count for nothing. */
struct large_send {
	const uint8_t *data;
	size_t length;
	size_t header_size; /* up to the end of the TCP header, which may be in a tunnel */
	size_t mss;
	unsigned int checksums; /* to fill in each segment */
	struct parser parser; /* Its offsets, if any, suit the headers. */
};

/*
 * Fills in IPv4, TCP and UDP checksums, whatever they held. Headers that the frame lacks are
 * skipped, as is the L4 header of a fragment. The frame is at least an Ethernet header long.
 */
void offload_checksums(uint8_t *frame, size_t length, unsigned int which);
/* The same, for headers that were found in a frame that the caller may write. */
void offload_fill(const struct layers *layers, unsigned int which);

/* Puts the segments on the wire and returns NULL, or sends nothing and returns what is wrong. */
const char *offload_segment(const struct large_send *send, struct nic *nic, unsigned int port);

/* The frame grows by VLAN_TAG_SIZE. The tag has its EtherType in the upper half. */
void offload_insert_vlan(uint8_t *frame, size_t length, uint32_t tag);
/* Copies a tagged frame without its first tag. */
void offload_strip_vlan(uint8_t *to, const uint8_t *frame, size_t length);

/* Writes ETH_FCS_LEN bytes after the frame. */
void offload_append_fcs(uint8_t *frame, size_t length);

#endif
