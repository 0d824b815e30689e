/* SPDX-License-Identifier: BSD-3-Clause */

#include "index.h"

#include <stdlib.h>

#include "util.h"

#define LOG_MIN_BUCKETS 3
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

static struct index_entry **
bucket_of(const struct index *index, uint64_t key)
{
	return &index->buckets[key * GOLDEN_RATIO >> (64 - index->log_size)];
}

static void
link_entry(struct index *index, struct index_entry *entry)
{
	struct index_entry **bucket = bucket_of(index, entry->key);

	entry->next = *bucket;
	*bucket = entry;
}

static void
grow(struct index *index)
{
	const struct index old = *index;

	index->log_size = old.count == 0 ? LOG_MIN_BUCKETS : old.log_size + 1;
	index->buckets = must_zalloc(sizeof(struct index_entry *) << index->log_size);
	for (size_t i = 0; i < old.count; i++) {
		for (struct index_entry *entry = old.buckets[i], *next; entry != NULL;
		     entry = next) {
			next = entry->next;
			link_entry(index, entry);
		}
	}
	free(old.buckets);
}

void
index_add(struct index *index, struct index_entry *entry, uint64_t key)
{
	/* The index grows when it has as many entries as buckets. */
	if (index->count == 0 || index->count == (size_t)1 << index->log_size)
		grow(index);
	index->count++;
	entry->key = key;
	link_entry(index, entry);
}

void
index_remove(struct index *index, struct index_entry *entry)
{
	struct index_entry **link = bucket_of(index, entry->key);

	while (*link != entry)
		link = &(*link)->next;
	*link = entry->next;
	if (--index->count > 0)
		return;
	free(index->buckets);
	*index = (struct index){0};
}

static struct index_entry *
first_with_key(struct index_entry *entry, uint64_t key)
{
	while (entry != NULL && entry->key != key)
		entry = entry->next;
	return entry;
}

struct index_entry *
index_find(const struct index *index, uint64_t key)
{
	return index->count > 0 ? first_with_key(*bucket_of(index, key), key) : NULL;
}

struct index_entry *
index_next(const struct index_entry *entry)
{
	return first_with_key(entry->next, entry->key);
}
