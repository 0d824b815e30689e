/* SPDX-License-Identifier: BSD-3-Clause */

/* A hash table of structs that each contain a struct mx_node. One that is all zeros is empty. */

#ifndef MX_STEERING_LOOKUP_H
#define MX_STEERING_LOOKUP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <rte_common.h>

struct mx_node {
	struct mx_node *next;
	uint32_t hash;
};

struct mx_lookup {
	struct mx_node **buckets; /* NULL while the index is small, and "few" is its only bucket */
	struct mx_node *few;
	uint32_t mask;
	uint32_t count;
};

/* Cannot fail. Without memory for more buckets, the index only gets slower. */
void mx_lookup_add(struct mx_lookup *index, struct mx_node *node, uint32_t hash);
/* An index frees its memory together with its last node. */
void mx_lookup_remove(struct mx_lookup *index, struct mx_node *node);

/* Returns node or the first one after it that has this hash, or NULL. */
static inline struct mx_node *
mx_node_with_hash(struct mx_node *node, uint32_t hash)
{
	while (node != NULL && node->hash != hash)
		node = node->next;
	return node;
}

static inline struct mx_node *
mx_lookup_first(const struct mx_lookup *index, uint32_t hash)
{
	return mx_node_with_hash(
		index->buckets != NULL ? index->buckets[hash & index->mask] : index->few, hash);
}

/* Visits the structs that were added with this hash. Their first member must be their node. */
#define MX_LOOKUP_FOREACH(item, index, its_hash)                                \
	for ((item) = (void *)mx_lookup_first(index, its_hash); (item) != NULL; \
	     (item) = (void *)mx_node_with_hash((item)->node.next, its_hash))

/* The rotation brings the high bits down, which a product alone would never mix with the rest. */
static inline uint64_t
mx_hash_step(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash << 32 | hash >> 32;
}

/* Hashes whole words of 8 bytes, and ignores any bytes that remain. */
static inline uint32_t
mx_hash(uint64_t seed, const void *bytes, size_t size)
{
	uint64_t word;

#pragma GCC unroll 40
	for (size_t i = 0; i < size / sizeof(word); i++) {
		memcpy(&word, (const uint8_t *)bytes + i * sizeof(word), sizeof(word));
		seed = mx_hash_step(seed, word);
	}
	return mx_hash_step(seed, 0);
}

static inline uint32_t
mx_hash_address(const void *address)
{
	return mx_hash_step(0, (uintptr_t)address);
}

/* Whether a struct that starts with its node is in an index by address. It is not dereferenced. */
static inline bool
mx_lookup_holds(const struct mx_lookup *index, const void *address)
{
	const uint32_t hash = mx_hash_address(address);
	struct mx_node *node = mx_lookup_first(index, hash);

	while (node != NULL && node != address)
		node = mx_node_with_hash(node->next, hash);
	return node != NULL;
}

#endif
