/* SPDX-License-Identifier: BSD-3-Clause */

/* Registered memory. The device can reach no other memory of the program. */

#ifndef MLXSIM_DEVICE_MEMORY_MEMORY_H
#define MLXSIM_DEVICE_MEMORY_MEMORY_H

#include <endian.h>

#include "device/core/object.h"
#include "pages.h"

struct span {
	uintptr_t start;
	uintptr_t end;
};

static inline bool
spans_overlap(struct span a, struct span b)
{
	return a.start < b.end && b.start < a.end;
}

/* An MR, a umem, or the memory of one ring. */
struct registration {
	struct object base;
	struct span span; /* the program's addresses; with a page list, from 0 */
	bool writable;
	struct span *holes; /* parts whose pages were unmapped or replaced */
	unsigned int hole_count;
	void *backing; /* The front end's own record of the pages, or NULL. */
	struct page_list pages; /* Its addresses are NULL unless a real kernel has given them. */

	/* For an MR. */
	uint32_t key;
	uint64_t iova;
	uint64_t size;
	const struct object *pd;
	bool free; /* The key is not valid until a UMR makes it so. */
	bool allows_umr;
	struct registration *umem; /* If set, the MR's bytes are those of this umem or other MR. */
	uint64_t umem_offset;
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

/* Returns the valid MR that has this key, if the context may use it, or NULL. */
struct registration *mr_find(const struct context *context, uint32_t key);

/* The release() and regions() of every class of registration. */
void memory_release(struct object *object);
unsigned int memory_regions(const struct object *object, struct mlxsim_region *regions);

/*
 * Opens a window on a part of a page list, for as long as the queue exists. The caller has set
 * window->length. Returns false if the part is not all memory.
 */
bool window_open(struct window *window, struct object *queue, const struct page_list *pages,
		 uint64_t at);
/* Whether the program has unmapped or replaced any page of the window since registering it. */
bool window_is_stale(const struct window *window);
bool window_check_holes(const struct window *window, const struct object *queue);

/* For a queue that needs the window now. If the window is stale, reports that and returns false. */
static inline bool
window_reach(const struct window *window, const struct object *queue)
{
	return window->registration->hole_count == 0 || window_check_holes(window, queue);
}

#endif
