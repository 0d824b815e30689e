/* SPDX-License-Identifier: BSD-3-Clause */

/* Counts what a driver must give back. */

#ifndef SUPPORT_LEAK_H
#define SUPPORT_LEAK_H

#include <rte_mempool.h>

struct leak_counts {
	long memzones;
	long heap_bytes; /* allocated in EAL's heaps */
	long file_descriptors;
	long device_objects; /* 0 on hardware */
};

struct pool_audit {
	long missing;
	long duplicated; /* freed twice */
	long dirty; /* freed with a reference count, next pointer or segment count left over */
};

/* Call after rte_eal_init() and before the probe. */
struct leak_counts leak_baseline(void);

/* The present counts less the baseline: all zero if nothing leaked. */
struct leak_counts leak_since(const struct leak_counts *baseline);

/* Takes every mbuf out of the pool and puts it back. Only this lcore may have used the pool. */
struct pool_audit leak_audit_pool(struct rte_mempool *pool);

#endif
