/* SPDX-License-Identifier: BSD-3-Clause */

/* Registered memory: the only way in which the device reaches the process. */

#ifndef MLXSIM_MEMORY_H
#define MLXSIM_MEMORY_H

#include <endian.h>

#include "object.h"

struct span {
	uintptr_t start;
	uintptr_t end;
};

struct registration {
	struct object base;
	struct span span;
	uint64_t iova;
	bool writable;
	const struct object *pd;
	struct span *holes; /* parts whose pages were unmapped or replaced */
	unsigned int hole_count;
	struct dmabuf_view *dmabuf; /* if set, span lies in the model's own mapping */
};

/* A ring or a doorbell record, inside a registration. */
struct window {
	struct registration *owner;
	uint8_t *addr;
	size_t length;
};

extern struct object_class mr_class;

/* The acquire orders the descriptors after the counter that covers them. */
static inline uint32_t
record_read(const struct window *record, unsigned int word)
{
	return be32toh(__atomic_load_n((uint32_t *)(record->addr + word), __ATOMIC_ACQUIRE));
}

static inline struct mlxsim_region
region_of(enum mlxsim_region_kind kind, const struct window *window)
{
	return (struct mlxsim_region){kind, 0, window->addr, window->length};
}

/* Fills in the regions of a ring and of its doorbell record, and returns 2. */
static inline unsigned int
ring_regions(struct mlxsim_region *regions, enum mlxsim_region_kind kind, const struct window *ring,
	     const struct window *record)
{
	regions[0] = region_of(kind, ring);
	regions[1] = region_of(MLXSIM_DOORBELL_RECORD, record);
	return 2;
}

/* Pins a range, with the checks of Linux's ib_umem_get(). Returns 0 or a negative errno. */
int memory_register(struct context *context, struct object_class *class, uint64_t addr,
		    uint64_t length, uint32_t access, struct registration **result);
/* The same for a part of a dma-buf, which the program need not have mapped. */
int memory_register_dmabuf(struct context *context, struct object_class *class, int fd,
			   uint64_t offset, uint64_t length, uint32_t access,
			   struct registration **result);
/* For the class of any kind of registration. */
void memory_release(struct object *object);
unsigned int memory_regions(const struct object *object, struct mlxsim_region *regions);

/*
 * These pin what a verbs queue names by address, for as long as the queue lives. A ring starts on
 * one of the adapter's pages, a record on a multiple of its length. They return 0 or a negative
 * errno.
 */
int window_pin_ring(struct window *window, struct object *queue, uint64_t addr, size_t length);
int window_pin_record(struct window *window, struct object *queue, uint64_t addr, size_t length);

/* The process has lost the pages that were at these addresses. */
void memory_unmapped(const void *addr, size_t length);
bool window_is_stale(const struct window *window);
/* Returns false, and reports, if it is stale. */
bool window_reach(const struct window *window, const struct object *queue);

#endif
