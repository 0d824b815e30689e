/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Finds and marks runs of bits; a set bit is in use. rte_bitmap does not serve, since it finds only
 * single bits, from a moving cursor, and a ring needs the lowest run that is long enough.
 */

#ifndef MLXRING_BITMAP_H
#define MLXRING_BITMAP_H

#include <stdbool.h>
#include <stdint.h>

#define BITMAP_WORD_BITS 64u
#define BITMAP_WORDS(bits) (((bits) + BITMAP_WORD_BITS - 1) / BITMAP_WORD_BITS)

/* Returns the lowest index of n clear bits in a row, or bits if there is none. n > 0. */
uint32_t bitmap_first_fit(const uint64_t *map, uint32_t bits, uint32_t n);

uint32_t bitmap_longest_run(const uint64_t *map, uint32_t bits);

void bitmap_mark(uint64_t *map, uint32_t first, uint32_t n, bool used);

#endif
