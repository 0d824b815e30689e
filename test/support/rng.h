/* SPDX-License-Identifier: BSD-3-Clause */

/* SplitMix64. Any 64-bit value is a good seed, so a printed seed replays a run. */

#ifndef SUPPORT_RNG_H
#define SUPPORT_RNG_H

#include <stdint.h>

static inline uint64_t
rng_next(uint64_t *state)
{
	uint64_t z = *state += 0x9e3779b97f4a7c15;

	z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
	z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
	return z ^ (z >> 31);
}

/* Both limits are included. */
static inline uint32_t
rng_range(uint64_t *state, uint32_t low, uint32_t high)
{
	return low + rng_next(state) % ((uint64_t)high - low + 1);
}

#endif
