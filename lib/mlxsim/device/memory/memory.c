/* SPDX-License-Identifier: BSD-3-Clause */

#include "memory.h"

#include <stdlib.h>

#include "device/core/rules.h"

/* The MR that a key led to last. Most frames use the same one. */
static struct registration *last_mr;

struct object_class pd_class = {
	.name = "PD",
	.kind = KIND_PD,
	.size = sizeof(struct object),
	.first_number = 0x10,
	.limit = 1 << 23,
};

struct object_class mr_class = {
	.name = "MR",
	.kind = KIND_MR,
	.size = sizeof(struct registration),
	.first_number = 0x1800,
	.limit = 1 << 23,
	.release = memory_release,
	.regions = memory_regions,
};

/* A key is the MR's number, followed by a byte that differs between MRs. */
uint32_t
mr_key(const struct registration *mr)
{
	return mr->base.number << 8 | (uint8_t)(mr->base.number * 37);
}

struct registration *
mr_find(const struct context *context, uint32_t key)
{
	if (last_mr == NULL || mr_key(last_mr) != key || last_mr->base.context != context)
		last_mr = object_by_number(context, &mr_class, key >> 8);
	return last_mr != NULL && mr_key(last_mr) == key ? last_mr : NULL;
}

void
memory_release(struct object *object)
{
	last_mr = NULL;
	free(((struct registration *)object)->holes);
}

unsigned int
memory_regions(const struct object *object, struct mlxsim_region *regions)
{
	const struct span span = ((const struct registration *)object)->span;

	regions[0].kind = object->class == &mr_class ? MLXSIM_MR : MLXSIM_UMEM;
	regions[0].addr = (void *)span.start;
	regions[0].length = span.end - span.start;
	return 1;
}

bool
window_is_stale(const struct window *window)
{
	const struct span span = {(uintptr_t)window->addr,
				  (uintptr_t)window->addr + window->length};

	for (unsigned int i = 0; i < window->registration->hole_count; i++)
		if (spans_overlap(window->registration->holes[i], span))
			return true;
	return false;
}

bool
window_reach(const struct window *window, const struct object *queue)
{
	if (!window_is_stale(window))
		return true;
	rule_broken(RULE_STALE_REGISTRATION, queue,
		    "the pages at %p were unmapped or replaced after %s %#x registered them",
		    window->addr, window->registration->base.class->name,
		    window->registration->base.number);
	return false;
}
