/* SPDX-License-Identifier: BSD-3-Clause */

/* Sets of frames, each given by a value and a mask. */

#ifndef MX_MATCH_H
#define MX_MATCH_H

#include "base/rss.h"

#define MX_VLAN_ID_MASK RTE_BE16(0x0fff)

struct mx_layers {
	struct rte_ether_addr dst_mac;
	struct rte_ether_addr src_mac;
	rte_be16_t type; /* the EtherType after any VLAN tag; it also gives the IP version */
	rte_be16_t tci;
	uint8_t src_ip[16]; /* an IPv4 address is at the end */
	uint8_t dst_ip[16];
	rte_be16_t src_port;
	rte_be16_t dst_port;
	uint8_t tagged;
	uint8_t protocol;
	uint8_t tos;
	uint8_t ttl;
	uint8_t tcp_flags;
	uint8_t fragment;
};

#define MX_IPV4_AT (16 - sizeof(rte_be32_t))

struct mx_match_fields {
	struct mx_layers outer;
	struct mx_layers inner;
	rte_be16_t gre_protocol;
	uint8_t vni[3];
	uint8_t unused;
};
static_assert(sizeof(struct mx_match_fields) == 2 * 58 + 6,
	      "no padding, for it is compared as bytes");

/* The value has no bit outside the mask. */
struct mx_match {
	struct mx_match_fields value;
	struct mx_match_fields mask;
};

static inline size_t
mx_layers_at(bool inner)
{
	return inner ? offsetof(struct mx_match_fields, inner)
		     : offsetof(struct mx_match_fields, outer);
}

bool mx_is_filled(const void *bytes, size_t size, uint8_t byte);

/*
 * Narrows a match by the field at this offset in struct mx_match_fields. A NULL mask takes every
 * bit. Returns false, and leaves the match unusable, if no frame would be left.
 */
bool mx_match_narrow(struct mx_match *match, size_t offset, const void *value, const void *mask,
		     size_t size);

bool mx_match_overlaps(const struct mx_match *a, const struct mx_match *b);

/*
 * Splits a match into the hash classes that rss_types use. Returns a bit for each class that
 * occurs, and puts that class's match in parts. Parts overlap; a frame belongs to the first that
 * matches.
 */
unsigned int mx_match_split(const struct mx_match *match, uint64_t rss_types, bool inner,
			    struct mx_match parts[MX_HASH_CLASSES]);

#endif
