/* SPDX-License-Identifier: BSD-3-Clause */

/* What rules share: their targets and their recipes. Each goes with its last rule. */

#include <stdlib.h>
#include <string.h>

#include "rules.h"

void
mx_target_destroy(struct mx_steering *steering, struct mx_target *target)
{
	target->complete = false;
	steering->ops->target_destroy(steering, target);
}

int
mx_target_create(struct mx_steering *steering, struct mx_target *target)
{
	int ret;

	if (target->complete)
		return 0;
	ret = steering->ops->target_create(steering, target);
	if (ret < 0)
		mx_target_destroy(steering, target);
	target->complete = ret == 0;
	return ret;
}

static bool
serves(const struct mx_target *target, const struct mx_rss *rss)
{
	const struct mx_rss *own = &target->rss;

	return target->queue_count == rss->table_size &&
	       memcmp(own, rss, offsetof(struct mx_rss, table_size)) == 0 &&
	       memcmp(own->key, rss->key, sizeof(rss->key)) == 0 &&
	       memcmp(own->table, rss->table, rss->table_size * sizeof(*rss->table)) == 0;
}

static struct mx_target *
new_target(struct mx_steering *steering, const struct mx_rss *rss)
{
	struct mx_target *target = calloc(1, steering->ops->target_size);
	const uint32_t count = rss->table_size;

	if (target == NULL)
		return NULL;
	memcpy(&target->rss, rss, offsetof(struct mx_rss, table));
	target->queue_count = count;
	target->rss.table_size = count != 0 ? mx_rss_table_size(&steering->port->limits, count) : 0;
	for (uint32_t i = 0; count != 0 && i < target->rss.table_size; i++) {
		target->rss.table[i] = rss->table[i % count];
		target->last_queue = RTE_MAX(target->last_queue, target->rss.table[i]);
	}
	LIST_INSERT_HEAD(&steering->targets, target, link);
	return target;
}

struct mx_target *
mx_target_get(struct mx_steering *steering, const struct mx_rss *rss)
{
	uint32_t hash = mx_hash(0, rss, offsetof(struct mx_rss, table));
	struct mx_target *target;

	for (uint32_t i = 0; i < rss->table_size; i++)
		hash = mx_hash_step(hash, rss->table[i]);
	MX_LOOKUP_FOREACH(target, &steering->target_index, hash)
		if (serves(target, rss))
			break;
	if (target == NULL) {
		target = new_target(steering, rss);
		if (target == NULL)
			return NULL;
		mx_lookup_add(&steering->target_index, &target->node, hash);
	}
	target->users++;
	return target;
}

void
mx_target_put(struct mx_steering *steering, struct mx_target *target)
{
	if (target == NULL || --target->users > 0 || target == steering->own)
		return;
	mx_target_destroy(steering, target);
	mx_lookup_remove(&steering->target_index, &target->node);
	LIST_REMOVE(target, link);
	free(target);
}

struct mx_recipe *
mx_recipe_get(struct mx_steering *steering, const struct mx_steps *steps)
{
	const size_t length = mx_steps_length(steps);
	/* The last word that is hashed may overlap the one before, so that no byte is left out. */
	const uint32_t hash =
		mx_hash(mx_hash(0, steps, length), RTE_PTR_ADD(steps, length - sizeof(uint64_t)),
			sizeof(uint64_t));
	struct mx_recipe *recipe;

	MX_LOOKUP_FOREACH(recipe, &steering->recipe_index, hash)
		if (memcmp(&recipe->steps, steps, length) == 0)
			break;
	if (recipe == NULL) {
		recipe = calloc(1, steering->ops->recipe_size);
		if (recipe == NULL)
			return NULL;
		memcpy(&recipe->steps, steps, length);
		mx_lookup_add(&steering->recipe_index, &recipe->node, hash);
	}
	recipe->users++;
	return recipe;
}

void
mx_recipe_put(struct mx_steering *steering, struct mx_recipe *recipe)
{
	if (recipe == NULL || --recipe->users > 0)
		return;
	steering->ops->recipe_destroy(steering, recipe);
	mx_lookup_remove(&steering->recipe_index, &recipe->node);
	free(recipe);
}
