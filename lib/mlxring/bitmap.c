/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_bitops.h>
#include <rte_common.h>

#include "bitmap.h"

/* Returns the first index in [from, end) whose bit equals used, or end. */
static uint32_t
scan(const uint64_t *map, uint32_t from, uint32_t end, bool used)
{
	while (from < end) {
		uint64_t word = map[from / BITMAP_WORD_BITS];
		uint64_t hits = (used ? word : ~word) >> (from % BITMAP_WORD_BITS);

		if (hits != 0)
			return RTE_MIN(from + rte_bsf64(hits), end);
		from = RTE_ALIGN_CEIL(from + 1, BITMAP_WORD_BITS);
	}
	return end;
}

uint32_t
bitmap_first_fit(const uint64_t *map, uint32_t bits, uint32_t n)
{
	uint32_t first = scan(map, 0, bits, false);

	while (n <= bits - first) {
		uint32_t obstacle = scan(map, first, first + n, true);

		if (obstacle == first + n)
			return first;
		first = scan(map, obstacle, bits, false);
	}
	return bits;
}

uint32_t
bitmap_longest_run(const uint64_t *map, uint32_t bits)
{
	uint32_t longest = 0, end = 0;

	while (end < bits) {
		uint32_t first = scan(map, end, bits, false);

		end = scan(map, first, bits, true);
		longest = RTE_MAX(longest, end - first);
	}
	return longest;
}

void
bitmap_mark(uint64_t *map, uint32_t first, uint32_t n, bool used)
{
	for (uint32_t i = first; i < first + n; i++) {
		uint64_t bit = UINT64_C(1) << (i % BITMAP_WORD_BITS);

		if (used)
			map[i / BITMAP_WORD_BITS] |= bit;
		else
			map[i / BITMAP_WORD_BITS] &= ~bit;
	}
}
