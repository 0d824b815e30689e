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
	.shared = true, /* Linux keeps programs' keys as its own. The PD guards them. */
	.release = memory_release,
	.regions = memory_regions,
};

/* What keeps a window on a page list open. */
struct view {
	struct registration base;
	struct window window;
	bool mapped;
};

static void
view_release(struct object *object)
{
	const struct view *view = (const struct view *)object;

	if (view->mapped)
		pages_unmap(view->window.addr, view->window.length);
}

static struct object_class view_class = {
	.name = "list of pages",
	.size = sizeof(struct view),
	.first_number = 1,
	.limit = 1 << 24,
	.implicit = true,
	.release = view_release,
};

struct registration *
mr_find(const struct context *context, uint32_t key)
{
	if (last_mr == NULL || last_mr->key != key || last_mr->base.context != context)
		last_mr = object_by_number(context, &mr_class, key >> 8);
	return last_mr != NULL && last_mr->key == key && !last_mr->free ? last_mr : NULL;
}

void
memory_release(struct object *object)
{
	last_mr = NULL;
	free(((struct registration *)object)->pages.addresses);
	free(((struct registration *)object)->holes);
}

unsigned int
memory_regions(const struct object *object, struct mlxsim_region *regions)
{
	const struct span span = ((const struct registration *)object)->span;

	regions[0].kind = object->class == &mr_class ? MLXSIM_MR : MLXSIM_UMEM;
	regions[0].addr = (void *)span.start;
	regions[0].length = span.end - span.start;
	return span.end > span.start;
}

bool
window_open(struct window *window, struct object *queue, const struct page_list *pages, uint64_t at)
{
	struct view *view = object_create(queue->context, &view_class);

	if (view == NULL)
		return false;
	object_use(queue, &view->base.base);
	view->base.writable = true;
	window->registration = &view->base;
	window->addr = pages_map(pages, at, window->length, &view->mapped);
	view->window = *window;
	return window->addr != NULL;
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
window_check_holes(const struct window *window, const struct object *queue)
{
	if (!window_is_stale(window))
		return true;
	rule_broken(RULE_STALE_REGISTRATION, queue,
		    "the pages at %p were unmapped or replaced after %s %#x registered them",
		    window->addr, window->registration->base.class->name,
		    window->registration->base.number);
	return false;
}
