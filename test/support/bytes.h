/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef SUPPORT_BYTES_H
#define SUPPORT_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Whether every byte at an offset in [from, to) has that value. */
static inline bool
is_filled(const void *addr, size_t from, size_t to, uint8_t value)
{
	const uint8_t *bytes = (const uint8_t *)addr + from;

	return from == to || (bytes[0] == value && memcmp(bytes, bytes + 1, to - from - 1) == 0);
}

#endif
