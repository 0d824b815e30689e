/* SPDX-License-Identifier: BSD-3-Clause */

/* Counters of the frames that rules take. A counter can also tell when its rule has gone idle. */

#ifndef MX_STEERING_COUNTER_H
#define MX_STEERING_COUNTER_H

#include <stdbool.h>
#include <sys/queue.h>

#include "lookup.h"

#define MX_MAX_BULK 512

struct mx_counts {
	uint64_t packets;
	uint64_t bytes;
};

struct mx_counter {
	struct mx_node node; /* in the index of the shared counters, if it is one */
	LIST_ENTRY(mx_counter) link; /* in a list of struct mx_counter_pool, if it fits one */
	struct mx_bulk *bulk;
	/* The adapter's counts never go back, so a reset only moves the origin. */
	struct mx_counts latest;
	struct mx_counts origin;
	uint64_t reading; /* the last of the bulk's readings that is too old for this counter */
	unsigned int users; /* its rules, and the application's handle */
	uint32_t timeout; /* in seconds; 0 if it does not age */
	uint64_t last_hit; /* in timer cycles */
	void *context;
	bool is_aged;
};

/* The adapter allocates counters in bulks, and one command reads a whole bulk. */
struct mx_bulk {
	LIST_ENTRY(mx_bulk) link;
	void *handle;
	uint32_t first_id;
	uint32_t size;
	uint64_t readings;
	uint64_t read_at; /* in timer cycles */
	struct mx_counter counters[];
};

LIST_HEAD(mx_counter_list, mx_counter);

struct mx_counter_pool {
	LIST_HEAD(, mx_bulk) bulks;
	struct mx_counter_list clean;
	struct mx_counter_list spent; /* free, but their last counts are yet to be read */
	struct mx_counter_list aging;
	struct mx_counter_list aged;
	uint32_t size;
	uint32_t used_count;
	uint32_t spent_count;
	uint32_t aged_count;
	uint64_t round_start; /* in timer cycles, while a look at the aging rules is unfinished */
	struct mx_lookup shared;
};

static inline uint32_t
mx_counter_offset(const struct mx_counter *counter)
{
	return counter - counter->bulk->counters;
}

#endif
