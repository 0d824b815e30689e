/* SPDX-License-Identifier: BSD-3-Clause */

/* Big-endian fields, addressed as the adapter's manual does: in bits from the top of byte 0. */

#ifndef MLXSIM_BASE_BITS_H
#define MLXSIM_BASE_BITS_H

#include <stdint.h>

/* A field may be wider than 64 bits. Such a field works only with field_at() and field_bytes(). */
#define FIELD(offset, width) ((offset) << 16 | (width))
#define BYTES(offset, count) FIELD((offset)*8, (count)*8)

static inline unsigned int
field_offset(uint32_t field)
{
	return field >> 16;
}

static inline unsigned int
field_width(uint32_t field)
{
	return field & 0xffff;
}

static inline unsigned int
field_bytes(uint32_t field)
{
	return field_width(field) / 8;
}

static inline uint8_t *
field_at(const uint8_t *base, uint32_t field)
{
	return (uint8_t *)base + field_offset(field) / 8;
}

static inline uint64_t
get(const uint8_t *base, uint32_t field)
{
	const unsigned int end = field_offset(field) + field_width(field);
	uint64_t value = 0;

	for (unsigned int byte = field_offset(field) / 8; byte * 8 < end; byte++)
		value = value << 8 | base[byte];
	return value >> (-end % 8) & UINT64_MAX >> (64 - field_width(field));
}

static inline void
set(uint8_t *base, uint32_t field, uint64_t value)
{
	const unsigned int end = field_offset(field) + field_width(field);
	uint64_t mask = UINT64_MAX >> (64 - field_width(field)) << (-end % 8);

	value <<= -end % 8;
	for (unsigned int byte = (end - 1) / 8; mask != 0; byte--, mask >>= 8, value >>= 8)
		base[byte] = (base[byte] & ~mask) | (value & mask);
}

#endif
