/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>
#include <string.h>

#include "lookup.h"
#include "match.h"

#define WORDS (sizeof(struct mx_match_fields) / sizeof(uint64_t))

bool
mx_is_filled(const void *bytes, size_t size, uint8_t byte)
{
	const uint8_t *first = bytes;

	/* All bytes equal the first if each equals the next. */
	return size == 0 || (*first == byte && memcmp(first, first + 1, size - 1) == 0);
}

/* Most rules match only outer headers, and seeing that costs a fraction of hashing the rest. */
uint32_t
mx_fields_hash(uint64_t seed, const struct mx_match_fields *fields)
{
	const void *rest = &fields->outer + 1;
	const size_t size = sizeof(*fields) - sizeof(fields->outer);

	if (!mx_is_filled(rest, size, 0))
		seed ^= mx_hash(0, rest, size);
	return mx_hash(seed, &fields->outer, sizeof(fields->outer));
}

bool
mx_match_widen(struct mx_match *match, const struct mx_match *other)
{
	uint64_t *value = (uint64_t *)&match->value, *mask = (uint64_t *)&match->mask;
	const uint64_t *other_value = (const uint64_t *)&other->value;
	const uint64_t *other_mask = (const uint64_t *)&other->mask;
	uint64_t dropped = 0;

	for (size_t i = 0; i < WORDS; i++) {
		const uint64_t common = other_mask[i] & ~(value[i] ^ other_value[i]);

		dropped |= mask[i] & ~common;
		mask[i] &= common;
		value[i] &= common;
	}
	return dropped != 0;
}

bool
mx_match_overlaps(const struct mx_match *a, const struct mx_match *b)
{
	const uint64_t *a_value = (const uint64_t *)&a->value, *a_mask = (const uint64_t *)&a->mask;
	const uint64_t *b_value = (const uint64_t *)&b->value, *b_mask = (const uint64_t *)&b->mask;

	for (size_t i = 0; i < WORDS; i++)
		if (((a_value[i] ^ b_value[i]) & a_mask[i] & b_mask[i]) != 0)
			return false;
	return true;
}

static rte_be16_t
type_of(const struct mx_hash_class *class)
{
	return class->ip_version == 4 ? RTE_BE16(RTE_ETHER_TYPE_IPV4)
				      : RTE_BE16(RTE_ETHER_TYPE_IPV6);
}

unsigned int
mx_match_classes(const struct mx_match *match, uint64_t rss_types, bool inner)
{
	const struct mx_layers *value = mx_layers_of(&match->value, inner);
	const struct mx_layers *mask = mx_layers_of(&match->mask, inner);
	unsigned int classes = 0;

	for (unsigned int i = 0; rss_types != 0 && i < MX_ANY_CLASS; i++) {
		const struct mx_hash_class *class = &mx_hash_classes[i];
		const uint8_t protocol_bits = class->ip_protocol != 0 ? UINT8_MAX : 0;

		if ((rss_types & class->rss_types) == 0 ||
		    ((value->type ^ type_of(class)) & mask->type) != 0 ||
		    ((value->protocol ^ class->ip_protocol) & mask->protocol & protocol_bits) != 0)
			continue;
		classes |= RTE_BIT32(i);
		/* A class that takes all of the match's frames leaves none for the later ones. */
		if (mask->type == UINT16_MAX && (protocol_bits & ~mask->protocol) == 0)
			return classes;
	}
	return classes | RTE_BIT32(MX_ANY_CLASS);
}

/* Such a match takes only frames in which the adapter has found ports that it can hash. */
static bool
names_a_port(const struct mx_match *match, bool inner)
{
	const struct mx_layers *value = mx_layers_of(&match->value, inner);

	return (value->tcp.src | value->tcp.dst | value->udp.src | value->udp.dst) != 0;
}

/*
 * Every fragment has the protocol number of TCP or UDP, but only the first has ports. So the
 * classes that hash ports exclude fragments, which fall to the class of their IP version. A match
 * that names a protocol but no port lacks that class, so it gets one for its fragments alone.
 */
struct mx_split
mx_match_split(const struct mx_match *match, uint64_t rss_types, bool inner)
{
	struct mx_split split = {.inner = inner};
	const struct mx_hash_class *last;

	if (rss_types == 0)
		return (struct mx_split){RTE_BIT32(MX_ANY_CLASS), inner};
	if ((mx_layers_of(&match->value, inner)->flags & MX_IS_FRAGMENT) != 0)
		rss_types &= MX_RSS_IPV4 | MX_RSS_IPV6;
	split.classes = mx_match_classes(match, rss_types, inner);
	last = &mx_hash_classes[rte_fls_u32(split.classes) - 1];
	if (last->ip_protocol != 0 && !names_a_port(match, inner) &&
	    (mx_layers_of(&match->mask, inner)->flags & MX_IS_FRAGMENT) == 0)
		split.classes |= mx_match_classes(match, MX_RSS_IPV4 | MX_RSS_IPV6, inner);
	return split;
}

const struct mx_match *
mx_match_part(const struct mx_match *match, struct mx_split split, unsigned int class,
	      struct mx_match *room)
{
	struct mx_layers *value = RTE_PTR_ADD(&room->value, mx_layers_at(split.inner));
	struct mx_layers *mask = RTE_PTR_ADD(&room->mask, mx_layers_at(split.inner));
	const uint8_t protocol = mx_hash_classes[class].ip_protocol;
	bool only_fragments;

	if (class == MX_ANY_CLASS || names_a_port(match, split.inner))
		return match;
	/* Only the fragments are left if an earlier class has had the protocol's other frames. */
	only_fragments =
		mx_ip_protocol(match, split.inner) >= 0 && split.classes % RTE_BIT32(class) != 0;
	if (protocol == 0 && !only_fragments && mx_ip_version(match, split.inner) != 0)
		return match;
	*room = *match;
	value->type = type_of(&mx_hash_classes[class]);
	mask->type = UINT16_MAX;
	if (protocol != 0) {
		value->protocol = protocol;
		mask->protocol = UINT8_MAX;
		mask->flags |= MX_IS_FRAGMENT;
	} else if (only_fragments) {
		value->flags |= MX_IS_FRAGMENT;
		mask->flags |= MX_IS_FRAGMENT;
	}
	return room;
}
