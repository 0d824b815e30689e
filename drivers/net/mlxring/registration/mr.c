/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The table maps address ranges to memory regions. A pool's ranges are exactly its own bytes, so
 * nothing else can come to depend on a region that goes away with the pool. Any other buffer in
 * EAL's memory gets a region of the pages it lies on, which lasts until EAL frees them.
 * Memory that the application has mapped is registered whole, when a packet first lies in it.
 *
 * EAL calls back with its hotplug lock held, so nothing under the table's lock may allocate from
 * EAL or walk its segments.
 */

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

#include <rte_errno.h>
#include <rte_malloc.h>
#include <rte_memory.h>

#include "extents.h"
#include "log.h"
#include "mr.h"

#define CALLBACK_NAME "net_mlxring"

struct region {
	struct ibv_mr *mr;
	unsigned int ranges;
};

struct range {
	LIST_ENTRY(range) link;
	uintptr_t start;
	uintptr_t end;
	struct region *region;
	const struct rte_mempool *pool; /* NULL for plain pages */
};

struct mx_mr_table {
	uint32_t *generation; /* in EAL memory; advances whenever a range shrinks or goes */
	struct ibv_pd *pd;
	unsigned int access;
	pthread_mutex_t lock;
	LIST_HEAD(, range) ranges;
	LIST_HEAD(, mapping) mappings;
	bool warned;
};

struct mapping {
	LIST_ENTRY(mapping) link;
	struct extent extent;
	const void *user;
};

static struct range *
find(struct mx_mr_table *table, uintptr_t start, uintptr_t end)
{
	struct range *range;

	LIST_FOREACH(range, &table->ranges, link)
		if (start >= range->start && end <= range->end)
			return range;
	return NULL;
}

static int
add(struct mx_mr_table *table, struct extent extent, const struct rte_mempool *pool)
{
	struct region *region = malloc(sizeof(*region));
	struct range *range = malloc(sizeof(*range));
	size_t size = extent.end - extent.start;
	int ret = -ENOMEM;

	if (region == NULL || range == NULL)
		goto free_both;
	region->mr = ibv_reg_mr(table->pd, (void *)extent.start, size, table->access);
	if (region->mr == NULL) {
		if (!table->warned)
			ret = mx_pin_failed(table->pd->context->device->name, size,
					    pool != NULL ? pool->name : "an external buffer");
		goto free_both;
	}
	region->ranges = 1;
	*range = (struct range){
		.start = extent.start, .end = extent.end, .region = region, .pool = pool};
	LIST_INSERT_HEAD(&table->ranges, range, link);
	return 0;

free_both:
	free(range);
	free(region);
	return ret;
}

static void
withdraw_keys(struct mx_mr_table *table)
{
	__atomic_add_fetch(table->generation, 1, __ATOMIC_RELEASE);
}

static void
drop(struct mx_mr_table *table, struct range *range)
{
	struct region *region = range->region;

	withdraw_keys(table);
	LIST_REMOVE(range, link);
	free(range);
	if (--region->ranges > 0)
		return;
	errno = ibv_dereg_mr(region->mr);
	if (errno != 0)
		mx_verbs_failed(table->pd->context->device->name, "deregister packet memory");
	free(region);
}

/* Removes an overlap. The region stays for the rest, which packets in flight may be using. */
static void
cut(struct mx_mr_table *table, struct range *range, struct extent gone)
{
	struct range *upper = gone.end < range->end ? malloc(sizeof(*upper)) : NULL;

	if (upper != NULL) {
		*upper = *range;
		upper->start = gone.end;
		upper->region->ranges++;
		LIST_INSERT_HEAD(&table->ranges, upper, link);
	}
	if (gone.start > range->start) {
		range->end = gone.start;
		withdraw_keys(table);
	} else {
		drop(table, range);
	}
}

static bool
overlaps(struct extent extent, uintptr_t start, uintptr_t end)
{
	return start < extent.end && extent.start < end;
}

static void
forget(struct mx_mr_table *table, struct extent gone, bool pools_too)
{
	struct range *range, *next;

	for (range = LIST_FIRST(&table->ranges); range != NULL; range = next) {
		next = LIST_NEXT(range, link);
		if (overlaps(gone, range->start, range->end) && (pools_too || range->pool == NULL))
			cut(table, range, gone);
	}
}

static void
on_memory_event(enum rte_mem_event event, const void *addr, size_t length, void *arg)
{
	struct mx_mr_table *table = arg;

	if (event != RTE_MEM_EVENT_FREE)
		return;
	pthread_mutex_lock(&table->lock);
	forget(table, extent_of(addr, length), true);
	pthread_mutex_unlock(&table->lock);
}

static struct mapping *
find_mapping(struct mx_mr_table *table, struct extent extent)
{
	struct mapping *mapping;

	LIST_FOREACH(mapping, &table->mappings, link)
		if (extent.start >= mapping->extent.start && extent.end <= mapping->extent.end)
			return mapping;
	return NULL;
}

int
mx_mr_map(struct mx_mr_table *table, const void *user, void *addr, size_t size)
{
	struct mapping *mapping = malloc(sizeof(*mapping));

	if (mapping == NULL)
		return -ENOMEM;
	*mapping = (struct mapping){.extent = extent_of(addr, size), .user = user};
	pthread_mutex_lock(&table->lock);
	LIST_INSERT_HEAD(&table->mappings, mapping, link);
	pthread_mutex_unlock(&table->lock);
	return 0;
}

/* Removes a user's mappings that lie inside an extent. Returns how many there were. */
static unsigned int
unmap(struct mx_mr_table *table, const void *user, struct extent within, bool pools_too)
{
	LIST_HEAD(, mapping) gone = LIST_HEAD_INITIALIZER(gone);
	struct mapping *mapping, *next;
	unsigned int count = 0;

	pthread_mutex_lock(&table->lock);
	for (mapping = LIST_FIRST(&table->mappings); mapping != NULL; mapping = next) {
		next = LIST_NEXT(mapping, link);
		if (mapping->user != user || mapping->extent.start < within.start ||
		    mapping->extent.end > within.end)
			continue;
		LIST_REMOVE(mapping, link);
		LIST_INSERT_HEAD(&gone, mapping, link);
		/* Another port of the adapter may have it mapped too. */
		if (find_mapping(table, mapping->extent) == NULL)
			forget(table, mapping->extent, pools_too);
	}
	pthread_mutex_unlock(&table->lock);
	for (mapping = LIST_FIRST(&gone); mapping != NULL; mapping = next, count++) {
		next = LIST_NEXT(mapping, link);
		free(mapping);
	}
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

void
mx_mr_drop_pool(struct mx_mr_table *table, const struct rte_mempool *pool)
{
	struct range *range, *next;

	pthread_mutex_lock(&table->lock);
	for (range = LIST_FIRST(&table->ranges); range != NULL; range = next) {
		next = LIST_NEXT(range, link);
		if (range->pool == pool)
			drop(table, range);
	}
	pthread_mutex_unlock(&table->lock);
}

static void
on_pool_event(enum rte_mempool_event event, struct rte_mempool *pool, void *table)
{
	if (event == RTE_MEMPOOL_EVENT_DESTROY)
		mx_mr_drop_pool(table, pool);
}

static bool
pool_covers(struct mx_mr_table *table, const struct rte_mempool *pool, struct extent extent)
{
	const struct range *range;

	LIST_FOREACH(range, &table->ranges, link)
		if (range->pool == pool && extent.start >= range->start && extent.end <= range->end)
			return true;
	return false;
}

static int
add_pool(struct mx_mr_table *table, struct rte_mempool *pool)
{
	struct extent *extents;
	const int count = mx_pool_extents(pool, &extents);
	int ret = RTE_MIN(count, 0);

	for (int i = 0; ret == 0 && i < count; i++)
		if (!pool_covers(table, pool, extents[i]))
			ret = add(table, extents[i], pool);
	free(extents);
	return ret;
}

int
mx_mr_add_pool(struct mx_mr_table *table, struct rte_mempool *pool)
{
	int ret;

	pthread_mutex_lock(&table->lock);
	table->warned = false;
	ret = add_pool(table, pool);
	pthread_mutex_unlock(&table->lock);
	return ret;
}

static struct mx_key
key_of(const struct range *range)
{
	size_t size = range->end - range->start;

	return (struct mx_key){
		.base = range->start,
		/* No buffer straddles the end of its pool's range, but any can straddle a page. */
		.span = range->pool != NULL ? size : size - RTE_MIN(size, (size_t)UINT16_MAX),
		.size = size,
		.lkey = rte_cpu_to_be_32(range->region->mr->lkey),
	};
}

unsigned int
mx_mr_pool_keys(struct mx_mr_table *table, const struct rte_mempool *pool,
		struct mx_key keys[MX_CACHED_KEYS])
{
	const struct range *range;
	unsigned int count = 0;

	pthread_mutex_lock(&table->lock);
	LIST_FOREACH(range, &table->ranges, link)
		if (range->pool == pool && count < MX_CACHED_KEYS)
			keys[count++] = key_of(range);
	pthread_mutex_unlock(&table->lock);
	return count;
}

/* Only memory whose end EAL or the application announces, or that never ends, can be registered. */
static int
add_pages(struct mx_mr_table *table, const struct mx_packet_data *data)
{
	const struct rte_memseg_list *list = rte_mem_virt2memseg_list(data->buffer);
	struct extent extent = extent_of(data->buffer, data->buffer_size);
	const struct mapping *mapping = find_mapping(table, extent);

	if (mapping != NULL || (list != NULL && list->heap)) {
		extent = mapping != NULL
				 ? mapping->extent
				 : (struct extent){RTE_ALIGN_FLOOR(extent.start, list->page_sz),
						   RTE_ALIGN_CEIL(extent.end, list->page_sz)};
		return find(table, extent.start, extent.end) != NULL ? 0 : add(table, extent, NULL);
	}
	if (!table->warned)
		MX_LOG(ERR,
		       "%s: dropping packets whose buffer (%p) is in no mempool or EAL heap; "
		       "allocate it with rte_malloc(), or call rte_dev_dma_map()",
		       table->pd->context->device->name, data->buffer);
	return -EFAULT;
}

bool
mx_mr_key(struct mx_mr_table *table, const struct mx_packet_data *data, struct mx_key *key)
{
	const struct range *range;

	pthread_mutex_lock(&table->lock);
	range = find(table, data->addr, data->addr + data->length);
	if (range == NULL) {
		int ret = data->pool != NULL ? add_pool(table, data->pool) : add_pages(table, data);

		/* One line, not one per packet. */
		table->warned |= ret < 0;
		range = find(table, data->addr, data->addr + data->length);
	}
	if (range != NULL)
		*key = key_of(range);
	pthread_mutex_unlock(&table->lock);
	return range != NULL;
}

void
mx_mr_walk(struct mx_mr_table *table, mx_mr_visit_fn *visit, void *arg)
{
	const struct range *range, *first;

	pthread_mutex_lock(&table->lock);
	LIST_FOREACH(range, &table->ranges, link) {
		/* A region that was cut has several ranges. */
		first = range->region->ranges > 1 ? LIST_FIRST(&table->ranges) : range;
		while (first->region != range->region)
			first = LIST_NEXT(first, link);
		if (first == range)
			visit(arg, range->region->mr, range->pool);
	}
	pthread_mutex_unlock(&table->lock);
}

const uint32_t *
mx_mr_generation(struct mx_mr_table *table)
{
	if (table->generation == NULL)
		table->generation = rte_zmalloc("mlxring_keys", sizeof(*table->generation), 0);
	return table->generation;
}

int
mx_mr_table_create(struct ibv_pd *pd, unsigned int access, struct mx_mr_table **created)
{
	struct mx_mr_table *table = calloc(1, sizeof(*table));
	int ret;

	if (table == NULL)
		return MX_FAIL(ENOMEM, "out of memory");
	table->pd = pd;
	table->access = IBV_ACCESS_LOCAL_WRITE | access;
	pthread_mutex_init(&table->lock, NULL);
	/* With --legacy-mem or --no-huge EAL frees nothing, and has no events to offer. */
	if ((rte_mem_event_callback_register(CALLBACK_NAME, on_memory_event, table) < 0 &&
	     rte_errno != ENOTSUP) ||
	    rte_mempool_event_callback_register(on_pool_event, table) < 0) {
		ret = MX_FAIL(rte_errno, "cannot watch EAL's memory: %s", rte_strerror(rte_errno));
		mx_mr_table_destroy(table);
		return ret;
	}
	*created = table;
	return 0;
}

void
mx_mr_table_destroy(struct mx_mr_table *table)
{
	struct range *range, *next;

	rte_mempool_event_callback_unregister(on_pool_event, table);
	rte_mem_event_callback_unregister(CALLBACK_NAME, table);
	for (range = LIST_FIRST(&table->ranges); range != NULL; range = next) {
		next = LIST_NEXT(range, link);
		drop(table, range);
	}
	pthread_mutex_destroy(&table->lock);
	rte_free(table->generation);
	free(table);
}
