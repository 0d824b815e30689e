/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Measures the time-stamp counter for the guest. On a busy host Linux's own measurement can be
 * wrong by several times, and then so is every time-out in the guest.
 */

#include <time.h>
#include <unistd.h>

#include "kernel.h"

#ifdef __x86_64__
#define read_counter __builtin_ia32_rdtsc
#else
#define read_counter() 0 /* No guest boots there. */
#endif

#define TRIES 16
#define INTERVAL_US 20000

struct reading {
	uint64_t counter;
	uint64_t nanoseconds;
};

/* Takes the quickest try, since nothing has interrupted that one. */
static struct reading
read_both(void)
{
	uint64_t shortest = UINT64_MAX;
	struct reading best = {0};

	for (unsigned int i = 0; i < TRIES; i++) {
		const uint64_t start = read_counter();
		struct timespec now;
		uint64_t length;

		clock_gettime(CLOCK_MONOTONIC_RAW, &now);
		length = read_counter() - start;
		if (length < shortest) {
			shortest = length;
			best.counter = start + length / 2;
			best.nanoseconds = now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
		}
	}
	return best;
}

unsigned int
tsc_khz(void)
{
	const struct reading first = read_both();
	struct reading last;

	usleep(INTERVAL_US);
	last = read_both();
	return (unsigned int)(1e6 * (double)(last.counter - first.counter) /
			      (double)(last.nanoseconds - first.nanoseconds));
}
