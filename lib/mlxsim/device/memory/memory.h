/* SPDX-License-Identifier: BSD-3-Clause */

/* Registered memory. The device can reach no other memory of the program. */

#ifndef MLXSIM_DEVICE_MEMORY_MEMORY_H
#define MLXSIM_DEVICE_MEMORY_MEMORY_H

#include <endian.h>

#include "device/core/object.h"

struct span {
	uintptr_t start;
	uintptr_t end;
};

static inline bool
spans_overlap(struct span a, struct span b)
{
	return a.start < b.end && b.start < a.end;
}

struct registration {
	struct object base;
	struct span span;
	uint64_t iova;
	bool writable;
	const struct object *pd;
	struct span *holes; /* parts whose pages were unmapped or replaced */
	unsigned int hole_count;
	void *backing; /* The front end's own record of the pages, or NULL. */
};

/* A ring or a doorbell record ("dbrec"), inside a registration. */
struct window {
	struct registration *registration;
	uint8_t *addr;
	size_t length;
};

extern struct object_class pd_class, mr_class;

/*
 * Reads a doorbell record. The acquire orders later reads of WQEs after the counter that covers
 * them.
 */
static inline uint32_t
dbrec_read(const struct window *dbrec, unsigned int word)
{
	return be32toh(__atomic_load_n((uint32_t *)(dbrec->addr + word), __ATOMIC_ACQUIRE));
}

static inline struct mlxsim_region
region_of(enum mlxsim_region_kind kind, const struct window *window)
{
	return (struct mlxsim_region){kind, 0, window->addr, window->length};
}

/* Fills in the regions of a ring and of its doorbell record, and returns 2. */
static inline unsigned int
ring_regions(struct mlxsim_region *regions, enum mlxsim_region_kind kind, const struct window *ring,
	     const struct window *dbrec)
{
	regions[0] = region_of(kind, ring);
	regions[1] = region_of(MLXSIM_DOORBELL_RECORD, dbrec);
	return 2;
}

uint32_t mr_key(const struct registration *mr);
/* Returns the context's MR that has this key, or NULL. */
struct registration *mr_find(const struct context *context, uint32_t key);

/* The release() and regions() of every class of registration. */
void memory_release(struct object *object);
unsigned int memory_regions(const struct object *object, struct mlxsim_region *regions);

/* Whether the program has unmapped or replaced any page of the window since registering it. */
bool window_is_stale(const struct window *window);
/* For a queue that needs the window now. If the window is stale, reports that and returns false. */
bool window_reach(const struct window *window, const struct object *queue);

#endif
