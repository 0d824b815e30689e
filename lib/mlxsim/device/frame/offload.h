/* SPDX-License-Identifier: BSD-3-Clause */

/* The edits that an adapter of any family makes to a frame. */

#ifndef MLXSIM_DEVICE_FRAME_OFFLOAD_H
#define MLXSIM_DEVICE_FRAME_OFFLOAD_H

#include "headers.h"
#include "layers.h"

enum {
	OFFLOAD_L3 = 1 << 0,
	OFFLOAD_L4 = 1 << 1,
	OFFLOAD_INNER_L3 = 1 << 2,
	OFFLOAD_INNER_L4 = 1 << 3,
};

/*
 * Fills in IPv4, TCP and UDP checksums, whatever they held. Headers that the frame lacks are
 * skipped, as is the L4 header of a fragment. The frame is at least an Ethernet header long.
 */
void offload_checksums(uint8_t *frame, size_t length, unsigned int which);
/*
 * Like offload_checksums(), for headers that have been found already. Their frame must be writable.
 */
void offload_fill(const struct layers *layers, unsigned int which);

/*
 * Sets a field of one of a writable frame's outer headers, and adjusts the IPv4, TCP and UDP
 * checksums that cover it.
 */
void offload_rewrite(const struct packet *packet, const uint8_t *header, uint32_t field,
		     uint64_t value);

/* The frame grows by VLAN_TAG_SIZE. The tag has its EtherType in the upper half. */
void offload_insert_vlan(uint8_t *frame, size_t length, uint32_t tag);
/* Copies a tagged frame without its first tag. */
void offload_strip_vlan(uint8_t *to, const uint8_t *frame, size_t length);

/* Writes ETH_FCS_LEN bytes after the frame. */
void offload_append_fcs(uint8_t *frame, size_t length);

/* Writes a field of a parsed header. The parser's pointers are const, but the frame is writable. */
static inline void
header_set(const uint8_t *header, uint32_t field, uint64_t value)
{
	set((uint8_t *)header, field, value);
}

#endif
