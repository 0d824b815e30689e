/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Lowest-index first fit at three levels: chunks, pieces and records. An area is a row of equal
 * units with a bitmap of the used ones. It is either a segment, cut into chunks, or a page: one
 * unit of the level above, cut into smaller units. A segment that is not shared is an area of one
 * unit.
 */

#ifndef MLXRING_FIRST_FIT_H
#define MLXRING_FIRST_FIT_H

#include <pthread.h>

#include "segment.h"
#include "vacancy_tree.h"

enum level {
	RECORDS,
	PIECES,
	CHUNKS,
	LEVELS,
};

/* A run is consecutive units in use, as a caller's buffer or a page. Its first unit has this. */
struct run {
	uint64_t ticket;
	struct area *page;
	uint32_t units;
	enum mlxring_kind kind;
	char owner[MLXRING_OWNER_SIZE];
};

/* The areas of one kind of memory on one socket. */
struct pool {
	SLIST_ENTRY(pool) link;
	enum mlxring_memory memory;
	int socket;
	struct vacancy *vacant[LEVELS];
};

struct area {
	struct vacancy vacancy;
	struct pool *pool;
	enum level level;
	struct area *parent; /* NULL for a segment */
	struct segment *segment;
	char *base;
	size_t unit_size;
	uint32_t units;
	uint32_t used;
	struct run *runs;
	uint64_t map[];
};

struct mlxring_heap {
	pthread_mutex_t lock;
	struct mlxring_heap_config config; /* with every default filled in */
	SLIST_HEAD(, pool) pools;
	TAILQ_HEAD(, segment) segments;
	void *segments_by_address; /* for tsearch() */
	int64_t ranks;
	struct mlxring_heap_stats stats;
	uint64_t fallbacks_logged; /* a bit for each pair of buffer kind and fallback memory */
};

/* A run, by its first unit. */
struct place {
	struct area *area;
	uint32_t index;
};

static inline struct run *
place_run(struct place place)
{
	return &place.area->runs[place.index];
}

static inline char *
place_addr(struct place place)
{
	return place.area->base + place.index * place.area->unit_size;
}

static inline size_t
place_size(struct place place)
{
	return place_run(place)->units * place.area->unit_size;
}

/* The caller of each of these holds the heap's lock. */
int area_take(struct mlxring_heap *heap, struct request *request, struct place *place);
/* Frees a run, and each area above it that this leaves empty. */
int area_give_back(struct mlxring_heap *heap, struct place place);
/* Finds the caller's buffer that starts at addr. */
bool area_find(struct mlxring_heap *heap, const void *addr, struct place *place);
/* Releases an empty area. */
int area_drop(struct mlxring_heap *heap, struct area *area);

/* fallback.c. Tries area_take() with each memory that the policy allows. Logs a failure. */
int take_by_policy(struct mlxring_heap *heap, struct request request, struct place *place);

#endif
