/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>
#include <string.h>

#include "match.h"

bool
mx_is_filled(const void *bytes, size_t size, uint8_t byte)
{
	for (size_t i = 0; i < size; i++)
		if (((const uint8_t *)bytes)[i] != byte)
			return false;
	return true;
}

bool
mx_match_narrow(struct mx_match *match, size_t offset, const void *value, const void *mask,
		size_t size)
{
	uint8_t *old_value = (uint8_t *)&match->value + offset;
	uint8_t *old_mask = (uint8_t *)&match->mask + offset;

	for (size_t i = 0; i < size; i++) {
		const uint8_t bits = mask != NULL ? ((const uint8_t *)mask)[i] : UINT8_MAX;
		const uint8_t wanted = ((const uint8_t *)value)[i] & bits;

		if (((old_value[i] ^ wanted) & old_mask[i] & bits) != 0)
			return false;
		old_value[i] |= wanted;
		old_mask[i] |= bits;
	}
	return true;
}

static bool
narrow_to_class(struct mx_match *match, const struct mx_hash_class *class, bool inner)
{
	const size_t at = mx_layers_at(inner);
	const rte_be16_t type = class->ip_version == 4 ? RTE_BE16(RTE_ETHER_TYPE_IPV4)
						       : RTE_BE16(RTE_ETHER_TYPE_IPV6);

	return mx_match_narrow(match, at + offsetof(struct mx_layers, type), &type, NULL,
			       class->ip_version != 0 ? sizeof(type) : 0) &&
	       mx_match_narrow(match, at + offsetof(struct mx_layers, protocol),
			       &class->ip_protocol, NULL, class->ip_protocol != 0);
}

bool
mx_match_overlaps(const struct mx_match *a, const struct mx_match *b)
{
	const uint8_t *a_value = (const uint8_t *)&a->value, *a_mask = (const uint8_t *)&a->mask;
	const uint8_t *b_value = (const uint8_t *)&b->value, *b_mask = (const uint8_t *)&b->mask;
	uint8_t differ = 0;

	for (size_t i = 0; i < sizeof(a->mask); i++)
		differ |= (a_value[i] ^ b_value[i]) & a_mask[i] & b_mask[i];
	return differ == 0;
}

unsigned int
mx_match_split(const struct mx_match *match, uint64_t rss_types, bool inner,
	       struct mx_match parts[MX_HASH_CLASSES])
{
	unsigned int classes = 0;

	for (unsigned int i = 0; i < MX_HASH_CLASSES; i++) {
		const struct mx_hash_class *class = &mx_hash_classes[i];

		parts[i] = *match;
		if ((class->ip_version != 0 && (rss_types & class->rss_types) == 0) ||
		    !narrow_to_class(&parts[i], class, inner))
			continue;
		classes |= RTE_BIT32(i);
		if (memcmp(&parts[i], match, sizeof(*match)) == 0)
			break;
	}
	return classes;
}
