/* SPDX-License-Identifier: BSD-3-Clause */

/* A hash table from 64-bit keys to entries that are members of the caller's structs. */

#ifndef MLXSIM_BASE_INDEX_H
#define MLXSIM_BASE_INDEX_H

#include <stddef.h>
#include <stdint.h>

#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

struct index_entry {
	struct index_entry *next;
	uint64_t key;
};

/* A zeroed index is empty, and an empty index holds no memory. */
struct index {
	struct index_entry **buckets;
	unsigned int log_size;
	size_t count;
};

/* Several entries may have the same key. */
void index_add(struct index *index, struct index_entry *entry, uint64_t key);
void index_remove(struct index *index, struct index_entry *entry);
/* Returns an entry with this key, or NULL. */
struct index_entry *index_find(const struct index *index, uint64_t key);
/* Returns the next entry that has the same key, or NULL. */
struct index_entry *index_next(const struct index_entry *entry);

#endif
