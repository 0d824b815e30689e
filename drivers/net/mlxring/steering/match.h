/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Sets of frames, each given by a value and a mask. The fields lie where ConnectX-4 and later want
 * them, so that a rule needs next to no translation there.
 */

#ifndef MX_MATCH_H
#define MX_MATCH_H

#include <string.h>

#include "base/rss.h"

#define MX_VLAN_ID_MASK RTE_BE16(0x0fff)
#define MX_IPV4_AT (16 - sizeof(rte_be32_t))

/* The flags of struct mx_layers */
#define MX_HAS_C_TAG 0x80 /* the first VLAN tag has the type 0x8100 */
#define MX_HAS_S_TAG 0x40 /* it has 0x88a8 */
#define MX_IS_FRAGMENT 0x20

/* The second_tags of struct mx_match_fields */
#define MX_SECOND_C_TAG(inner) (0x80 >> (inner))
#define MX_SECOND_S_TAG(inner) (0x20 >> (inner))

/* The mark's register has the id and this bit, which tells the id 0 from no mark. */
#define MX_MARKED RTE_BIT32(24)

struct mx_ports {
	rte_be16_t src;
	rte_be16_t dst;
};

struct mx_layers {
	struct rte_ether_addr src_mac;
	rte_be16_t type; /* the EtherType after any VLAN tags; it also gives the IP version */
	struct rte_ether_addr dst_mac;
	rte_be16_t tci;
	uint8_t protocol;
	uint8_t tos;
	uint8_t flags;
	uint8_t tcp_flags;
	struct mx_ports tcp;
	uint8_t unused[3];
	uint8_t ttl;
	struct mx_ports udp;
	uint8_t src_ip[16]; /* an IPv4 address is at the end */
	uint8_t dst_ip[16];
};

/* An array of two has the outer header's field first, and then the inner one's. */
struct __rte_aligned(8) mx_match_fields
{
	struct mx_layers outer;

	uint8_t gre_flags; /* as in the header's first byte */
	uint8_t unused_1[7];
	rte_be16_t second_tci[2];
	uint8_t second_tags;
	uint8_t unused_2;
	rte_be16_t gre_protocol;
	rte_be32_t gre_key;
	uint8_t vxlan_vni[3];
	uint8_t unused_3;
	uint8_t geneve_vni[3];
	uint8_t unused_4;
	rte_be32_t flow_label[2];
	uint8_t unused_5;
	uint8_t geneve_option_words;
	rte_be16_t geneve_protocol;
	uint8_t unused_6[8];
	rte_be32_t esp_spi;
	uint8_t unused_7[12];

	struct mx_layers inner;

	uint8_t unused_8[8];
	rte_be32_t mpls_over_gre;
	rte_be32_t mpls_over_udp;
	rte_be32_t registers[MX_MARK_REGISTER + 1];
	uint8_t unused_9[24];

	uint8_t unused_10[17];
	uint8_t gpe_vni[3];
	uint8_t gpe_protocol;
	uint8_t gpe_flags;
	uint8_t unused_11[2];
	rte_be16_t icmp_id;
	rte_be16_t icmp_sequence;
	uint8_t unused_12[4];
	uint8_t icmp_type;
	uint8_t icmp_code;
	uint8_t icmp6_type;
	uint8_t icmp6_code;
	uint8_t unused_13[4];
	rte_be32_t gtp_teid;
	uint8_t gtp_type;
	uint8_t gtp_flags;
	uint8_t unused_14[18];
};
static_assert(sizeof(struct mx_match_fields) == 5 * 64, "no padding, for it is compared as bytes");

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

static inline const struct mx_layers *
mx_layers_of(const struct mx_match_fields *fields, bool inner)
{
	return inner ? &fields->inner : &fields->outer;
}

/* The IP version that all frames of a match have, or 0. */
static inline unsigned int
mx_ip_version(const struct mx_match *match, bool inner)
{
	const rte_be16_t type = mx_layers_of(&match->value, inner)->type;

	if (mx_layers_of(&match->mask, inner)->type != UINT16_MAX)
		return 0;
	return type == RTE_BE16(RTE_ETHER_TYPE_IPV4)   ? 4
	       : type == RTE_BE16(RTE_ETHER_TYPE_IPV6) ? 6
						       : 0;
}

/* The IP protocol that all frames of a match have, or -1. */
static inline int
mx_ip_protocol(const struct mx_match *match, bool inner)
{
	return mx_layers_of(&match->mask, inner)->protocol == UINT8_MAX
		       ? mx_layers_of(&match->value, inner)->protocol
		       : -1;
}

bool mx_is_filled(const void *bytes, size_t size, uint8_t byte);

/* A field of up to 8 bytes is handled as a word, whose lowest byte is the field's first. */
static_assert(RTE_BYTE_ORDER == RTE_LITTLE_ENDIAN, "so a word is loaded as it lies in memory");
#define MX_BYTES_MASK(count) (UINT64_MAX >> (64 - 8 * (count)))

static inline uint64_t
mx_word_at(const void *bytes, size_t offset)
{
	uint64_t word;

	memcpy(&word, (const uint8_t *)bytes + offset, sizeof(word));
	return word;
}

static inline void
mx_set_word_at(void *bytes, size_t offset, uint64_t word)
{
	memcpy((uint8_t *)bytes + offset, &word, sizeof(word));
}

/*
 * Narrows a match by the bits of mask, in the word at this offset of struct mx_match_fields.
 * Returns false, and leaves the match unusable, if no frame would be left.
 */
static inline bool
mx_match_narrow(struct mx_match *match, size_t offset, uint64_t value, uint64_t mask)
{
	const uint64_t old_value = mx_word_at(&match->value, offset);
	const uint64_t old_mask = mx_word_at(&match->mask, offset);

	mx_set_word_at(&match->value, offset, old_value | (value & mask));
	mx_set_word_at(&match->mask, offset, old_mask | mask);
	return ((old_value ^ value) & old_mask & mask) == 0;
}

/* Widens a match so that it takes the frames of another too. Returns whether it has changed. */
bool mx_match_widen(struct mx_match *match, const struct mx_match *other);
bool mx_match_overlaps(const struct mx_match *a, const struct mx_match *b);

/* The last hash class, whose part of a match is the whole match. */
#define MX_ANY_CLASS (MX_HASH_CLASSES - 1)

/*
 * Returns a bit for each hash class that rss_types use and that the match's frames fall in. Classes
 * overlap; a frame belongs to the first that takes it.
 */
unsigned int mx_match_classes(const struct mx_match *match, uint64_t rss_types, bool inner);

/* How a match is divided into parts, one for each hash class. */
struct mx_split {
	uint8_t classes; /* a bit for each */
	bool inner; /* the classes are those of the inner headers */
};

/* Hashes a match's value, or its mask. */
uint32_t mx_fields_hash(uint64_t seed, const struct mx_match_fields *fields);

/* Like mx_match_classes(), but it keeps fragments out of the classes that hash ports. */
struct mx_split mx_match_split(const struct mx_match *match, uint64_t rss_types, bool inner);
/* Returns the part for one class, which is either in room or the match itself. */
const struct mx_match *mx_match_part(const struct mx_match *match, struct mx_split split,
				     unsigned int class, struct mx_match *room);

/* Visits the classes of a set, narrowest first. */
#define MX_CLASS_FOREACH(class, set)                                                           \
	for (unsigned int left = (set), class; left != 0 && ((class) = rte_bsf32(left), true); \
	     left &= left - 1)

#endif
