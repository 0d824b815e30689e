/* SPDX-License-Identifier: BSD-3-Clause */

/* Big-endian fields at bit offsets, as in Linux's mlx5_ifc.h. */

#ifndef SUPPORT_FIELDS_H
#define SUPPORT_FIELDS_H

#include <stdint.h>

static inline uint64_t
get(const uint8_t *base, unsigned int offset, unsigned int width)
{
	uint64_t value = 0;

	for (unsigned int bit = offset; bit < offset + width; bit++)
		value = value << 1 | (base[bit / 8] >> (7 - bit % 8) & 1);
	return value;
}

static inline void
put(uint8_t *base, unsigned int offset, unsigned int width, uint64_t value)
{
	for (unsigned int bit = offset + width; bit-- > offset; value >>= 1) {
		base[bit / 8] &= ~(0x80 >> bit % 8);
		base[bit / 8] |= (value & 1) << (7 - bit % 8);
	}
}

#endif
