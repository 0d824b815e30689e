/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Address ranges in ascending order, in a memory file that secondary processes map too. The primary
 * changes an index under its own lock. Bursts search it without one, in any process.
 */

#ifndef MX_INDEX_H
#define MX_INDEX_H

#include <stdalign.h>
#include <stdbool.h>

#include <rte_byteorder.h>
#include <rte_memcpy.h>

#include "extents.h"

#define MX_MAX_RANGES 32768u
#define MX_LOG_SHORTCUTS 12

struct mx_key {
	uintptr_t base;
	/* Any mbuf data that starts within this many bytes of base also ends inside the range. */
	size_t span;
	size_t size;
	rte_be32_t lkey;
	bool device; /* the range is device memory; see device_memory.h */
};

struct mx_range {
	struct mx_key own;
	/*
	 * Ranges may overlap. This is the key that reaches furthest among this range and those
	 * before it, so one search finds a key for some data whenever there is one.
	 */
	struct mx_key best;
	void *owner; /* means nothing in a secondary process */
};

/* The file's contents. Range 0 is empty, so that every search ends on a range. */
struct mx_ranges {
	uint32_t version; /* odd during a change */
	uint32_t count;
	/* The widest key of each pool, by a hash of the pool's address. Each spares a search. */
	alignas(sizeof(struct mx_key)) struct mx_key shortcuts[1 << MX_LOG_SHORTCUTS];
	struct mx_range at[];
};

struct mx_index {
	struct mx_ranges *ranges;
	int fd;
};

/* Queues look in this order, so that an Rx ring only ever depends on its own pool's keys. */
enum mx_index_kind {
	MX_INDEX_POOLS,
	MX_INDEX_PAGES, /* all other registered memory */
	MX_INDEX_KINDS
};

/* This process's mappings of each adapter's indexes, by the adapter's switch domain. */
extern struct mx_index mx_indexes[RTE_MAX_ETHPORTS][MX_INDEX_KINDS];

/* These two return 0 or a negative errno. A secondary's index takes over the descriptor. */
int mx_index_create(struct mx_index *index);
int mx_index_attach(struct mx_index *index, int fd);
/* Accepts a zeroed index too. */
void mx_index_close(struct mx_index *index);

/* Returns 0, -ENOSPC beyond MX_MAX_RANGES, or another negative errno. */
int mx_index_insert(struct mx_index *index, struct mx_key key, void *owner);
void mx_index_remove(struct mx_index *index, const struct mx_range *range);
/* For the key of a pool's range, after its insertion and before its removal. */
void mx_index_add_shortcut(struct mx_index *index, const struct rte_mempool *pool,
			   struct mx_key key);
void mx_index_remove_shortcut(struct mx_index *index, const struct rte_mempool *pool,
			      struct mx_key key);

static __rte_always_inline bool
mx_key_covers(const struct mx_key *key, uintptr_t addr, size_t length)
{
	return addr >= key->base && addr + length <= key->base + key->size;
}

/* The quicker test, for an mbuf's data. */
static __rte_always_inline bool
mx_key_spans(const struct mx_key *key, uintptr_t addr)
{
	return addr - key->base < key->span;
}

/* The last range that starts at or before addr. */
static __rte_always_inline struct mx_range *
mx_index_search(const struct mx_index *index, uintptr_t addr)
{
	struct mx_range *range = index->ranges->at;

	for (size_t n = __atomic_load_n(&index->ranges->count, __ATOMIC_ACQUIRE); n > 1;) {
		const size_t half = n / 2;

		range = range[half].own.base <= addr ? range + half : range;
		n -= half;
	}
	return range;
}

/* What a reader finds in an index counts only if the index is unchanged since this call. */
static __rte_always_inline uint32_t
mx_index_begin_read(const struct mx_index *index)
{
	return __atomic_load_n(&index->ranges->version, __ATOMIC_ACQUIRE) & ~1u;
}

static __rte_always_inline bool
mx_index_is_unchanged(const struct mx_index *index, uint32_t version)
{
	__atomic_thread_fence(__ATOMIC_ACQUIRE); /* The keys are read before the version again. */
	return __atomic_load_n(&index->ranges->version, __ATOMIC_RELAXED) == version;
}

/* Returns false, and leaves *key unusable, if there is no key or the index changed meanwhile. */
static __rte_always_inline bool
mx_index_find(const struct mx_index *index, uintptr_t addr, size_t length, struct mx_key *key)
{
	const struct mx_index own = *index;
	const uint32_t version = mx_index_begin_read(&own);

	*key = mx_index_search(&own, addr)->best;
	return mx_index_is_unchanged(&own, version) && mx_key_covers(key, addr, length);
}

static __rte_always_inline struct mx_key *
mx_index_shortcut(const struct mx_index *index, const struct rte_mempool *pool)
{
	/* 2^32 over the golden ratio, which keeps evenly spaced pools apart. */
	const uint32_t hash = (uint32_t)(uintptr_t)pool * 0x9e3779b9u;

	return &index->ranges->shortcuts[hash >> (32 - MX_LOG_SHORTCUTS)];
}

/* Like mx_index_find(), but tries only the pool's shortcut. */
static __rte_always_inline bool
mx_index_guess(const struct mx_index *index, const struct rte_mempool *pool, uintptr_t addr,
	       struct mx_key *key)
{
	const struct mx_index own = *index;
	const uint32_t version = mx_index_begin_read(&own);

	static_assert(sizeof(*key) == 32, "one copy");
	rte_mov32((uint8_t *)key, (const uint8_t *)mx_index_shortcut(&own, pool));
	return mx_index_is_unchanged(&own, version) && mx_key_spans(key, addr);
}

#endif
