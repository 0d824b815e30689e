/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <rte_bitops.h>

#include "lookup.h"

#define FEW 8
#define GROWTH 4

static struct mx_node **
bucket_of(struct mx_lookup *index, uint32_t hash)
{
	return index->buckets != NULL ? &index->buckets[hash & index->mask] : &index->few;
}

static void
push(struct mx_node **bucket, struct mx_node *node)
{
	node->next = *bucket;
	*bucket = node;
}

static void
grow(struct mx_lookup *index)
{
	const uint32_t size = rte_align32prevpow2(index->count) * GROWTH;
	struct mx_node **buckets = calloc(size, sizeof(void *));

	if (buckets == NULL)
		return;
	for (uint32_t i = 0; i <= index->mask; i++) {
		struct mx_node *next;

		for (struct mx_node *node = *bucket_of(index, i); node != NULL; node = next) {
			next = node->next;
			push(&buckets[node->hash & (size - 1)], node);
		}
	}
	free(index->buckets);
	*index = (struct mx_lookup){.buckets = buckets, .mask = size - 1, .count = index->count};
}

void
mx_lookup_add(struct mx_lookup *index, struct mx_node *node, uint32_t hash)
{
	if (index->count >= FEW && index->count > index->mask)
		grow(index);
	node->hash = hash;
	push(bucket_of(index, hash), node);
	index->count++;
}

void
mx_lookup_remove(struct mx_lookup *index, struct mx_node *node)
{
	struct mx_node **link = bucket_of(index, node->hash);

	while (*link != node)
		link = &(*link)->next;
	*link = node->next;
	if (--index->count == 0) {
		free(index->buckets);
		*index = (struct mx_lookup){0};
	}
}
