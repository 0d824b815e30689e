/* SPDX-License-Identifier: BSD-3-Clause */

/* The memory that the application has mapped, by its address or as a dma-buf. */

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_errno.h>

#include "base/log.h"
#include "regions.h"

static struct extent
extent_of_range(const struct mx_range *range)
{
	return (struct extent){range->own.base, range->own.base + range->own.size};
}

/* A region lies within one dma-buf, even if a wider mapping contains that. */
bool
mx_find_mapping(const struct mx_mr_table *table, struct extent *extent)
{
	const struct mx_range *dmabuf = mx_dmabuf_at(&table->mappings, extent->start);
	const size_t size = extent->end - extent->start;
	struct mx_key mapping;

	if (dmabuf != NULL && mx_key_covers(&dmabuf->own, extent->start, size))
		mapping = dmabuf->own;
	else if (!mx_index_find(&table->mappings, extent->start, size, &mapping))
		return false;
	*extent = (struct extent){mapping.base, mapping.base + mapping.size};
	return true;
}

static void
remove_mapping(struct mx_mr_table *table, const struct mx_range *range)
{
	struct mx_mapping *mapping = range->owner;

	mx_index_remove(&table->mappings, range);
	if (mapping->dmabuf >= 0)
		close(mapping->dmabuf);
	free(mapping);
}

/* Takes over the mapping's descriptor, even on failure. */
static int
insert(struct mx_mr_table *table, struct extent extent, struct mx_mapping mapping)
{
	const struct mx_key key = {.base = extent.start,
				   .size = extent.end - extent.start,
				   .device = mapping.dmabuf >= 0};
	struct mx_mapping *kept = malloc(sizeof(*kept));
	int ret = kept != NULL ? mx_index_insert(&table->mappings, key, kept) : -ENOMEM;

	if (ret == -ENOSPC)
		MX_LOG(ERR, "%s: %u pieces of memory are mapped already; map fewer, larger ones",
		       table->pd->context->device->name, MX_MAX_RANGES);
	if (ret < 0) {
		if (key.device)
			close(mapping.dmabuf);
		free(kept);
		return ret;
	}
	*kept = mapping;
	/* A dma-buf is tried at once, so that the call that maps it learns of a refusal. */
	ret = key.device ? mx_region_try(table, extent) : 0;
	/* Of the ranges with one start, a search finds the newest. */
	if (ret < 0)
		remove_mapping(table, mx_index_search(&table->mappings, extent.start));
	return ret;
}

static int
map(struct mx_mr_table *table, struct extent extent, struct mx_mapping mapping)
{
	struct mx_region *region;
	int ret;

	pthread_mutex_lock(&table->lock);
	ret = insert(table, extent, mapping);
	if (ret == 0)
		mx_is_device_memory(&table->mappings, extent); /* for mx_have_device_memory() */
	/* A held pool whose memory is mapped again must keep its key when its last hold ends. */
	LIST_FOREACH(region, &table->regions, link)
		if (ret == 0 && region->unmapped && (uintptr_t)region->mr->addr < extent.end &&
		    extent.start < (uintptr_t)region->mr->addr + region->mr->length)
			region->unmapped = false;
	pthread_mutex_unlock(&table->lock);
	return ret;
}

int
mx_mr_map(struct mx_mr_table *table, const void *user, void *addr, size_t size)
{
	return map(table, extent_of(addr, size), (struct mx_mapping){.user = user, .dmabuf = -1});
}

int
mx_mr_map_dmabuf(struct mx_mr_table *table, const void *user, struct extent extent, int fd,
		 uint64_t offset)
{
	const char *device = table->pd->context->device->name;
	struct mx_mapping mapping = {.user = user, .offset = offset};

	if (extent.start == 0 || extent.end <= extent.start)
		return MX_FAIL(EINVAL, "%s: a dma-buf needs addresses; give a start and a size",
			       device);
	if ((extent.start ^ offset) % getpagesize() != 0)
		return MX_FAIL(EINVAL,
			       "%s: address %p and offset %#" PRIx64
			       " of a dma-buf differ within a page; align them alike",
			       device, (void *)extent.start, offset);
	mapping.dmabuf = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (mapping.dmabuf < 0) {
		const int error = errno;

		return MX_FAIL(error, "%s: cannot keep descriptor %d of a dma-buf: %s", device, fd,
			       rte_strerror(error));
	}
	return map(table, extent, mapping);
}

/* Removes a user's mappings that lie inside an extent. Returns how many there were. */
static unsigned int
unmap(struct mx_mr_table *table, const void *user, struct extent within, bool pools_too)
{
	const struct mx_range *range;
	unsigned int count = 0;

	pthread_mutex_lock(&table->lock);
	for (range = mx_index_search(&table->mappings, within.end);
	     range > table->mappings.ranges->at && range->own.base >= within.start; range--) {
		struct extent gone = extent_of_range(range);

		if (((const struct mx_mapping *)range->owner)->user != user ||
		    gone.end > within.end)
			continue;
		remove_mapping(table, range);
		count++;
		/* Another port of the adapter may have it mapped too. */
		if (mx_find_mapping(table, &gone))
			continue;
		mx_ranges_cut(table, MX_INDEX_PAGES, gone, false);
		if (pools_too)
			mx_ranges_cut(table, MX_INDEX_POOLS, gone, true);
	}
	pthread_mutex_unlock(&table->lock);
	return count;
}

int
mx_mr_unmap(struct mx_mr_table *table, const void *user, void *addr, size_t size)
{
	return unmap(table, user, extent_of(addr, size), true) > 0 ? 0 : -EINVAL;
}

void
mx_mr_unmap_all(struct mx_mr_table *table, const void *user)
{
	/* The memory itself stays, and a pool in it may serve another port. */
	unmap(table, user, (struct extent){0, UINTPTR_MAX}, false);
}
