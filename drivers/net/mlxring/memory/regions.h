/* SPDX-License-Identifier: BSD-3-Clause */

/* The inside of a table: its memory regions, and the ranges of the indexes that lead to them. */

#ifndef MX_REGIONS_H
#define MX_REGIONS_H

#include <pthread.h>
#include <sys/queue.h>

#include "device_memory.h"
#include "mr.h"

/* The owner of one range of an index, or of several once parts have been cut out. */
struct mx_region {
	LIST_ENTRY(mx_region) link;
	struct ibv_mr *mr;
	const struct rte_mempool *pool; /* NULL for plain pages */
	unsigned int ranges;
	unsigned int holds; /* Rx rings that use the pool */
	bool unmapped; /* the application has unmapped it, so it goes with its last hold */
	bool device; /* it is device memory */
};

/*
 * EAL calls back with its hotplug lock held, so nothing under the table's lock may allocate from
 * EAL or walk its segments.
 */
struct mx_mr_table {
	uint32_t *generation; /* in EAL memory; advances whenever a range shrinks or goes */
	struct ibv_pd *pd;
	unsigned int access;
	uint16_t adapter;
	pthread_mutex_t lock;
	LIST_HEAD(, mx_region) regions;
	LIST_HEAD(, mx_region) retired; /* out of use, but the adapter would not deregister them */
	struct mx_index *indexes; /* one of each kind */
	struct mx_index
		mappings; /* what the application has mapped; each has a struct mx_mapping */
	struct ibv_mr *null_mr; /* NULL if the adapter has none */
	bool hears_of_frees;
	bool warned;
};

/* The caller of these holds the lock. */
int mx_region_add(struct mx_mr_table *table, struct extent extent, const struct rte_mempool *pool);
/* Registers an extent and deregisters it again. No queue can meet its key. */
int mx_region_try(struct mx_mr_table *table, struct extent extent);
/* mappings.c. Widens the extent to a mapping that contains it, if there is one. */
bool mx_find_mapping(const struct mx_mr_table *table, struct extent *extent);
/* Tries to deregister the retired regions, until one is refused. */
int mx_regions_sweep(struct mx_mr_table *table);
void mx_range_drop(struct mx_mr_table *table, enum mx_index_kind kind,
		   const struct mx_range *range);
/*
 * Takes the extent out of every range of one index. With spare_held, a region that an Rx ring holds
 * keeps its range, and is only marked as unmapped.
 */
void mx_ranges_cut(struct mx_mr_table *table, enum mx_index_kind kind, struct extent gone,
		   bool spare_held);

#endif
