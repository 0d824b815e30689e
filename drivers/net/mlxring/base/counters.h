/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_COUNTERS_H
#define MX_COUNTERS_H

#include <stdint.h>

struct mx_counters {
	uint64_t packets;
	uint64_t bytes;
	uint64_t errors;
	uint64_t no_mbuf;
};

static inline struct mx_counters
mx_counters_add(struct mx_counters a, struct mx_counters b)
{
	return (struct mx_counters){a.packets + b.packets, a.bytes + b.bytes, a.errors + b.errors,
				    a.no_mbuf + b.no_mbuf};
}

static inline struct mx_counters
mx_counters_sub(struct mx_counters a, struct mx_counters b)
{
	return mx_counters_add(a,
			       (struct mx_counters){-b.packets, -b.bytes, -b.errors, -b.no_mbuf});
}

/*
 * The application sees total minus origin. A reset copies total to origin and does not clear it, so
 * a count that a burst adds at the same moment is not lost.
 */
struct mx_queue_stats {
	struct mx_counters total;
	struct mx_counters origin;
};

#endif
