/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Decides what to register, and for how long. A pool's ranges are exactly its own bytes, so nothing
 * else can come to depend on a region that goes away with the pool. Any other buffer in EAL's
 * memory gets a region of the pages around it, which lasts until EAL frees them. Memory that the
 * application has mapped is registered whole, when a packet first lies in it.
 */

#include <errno.h>
#include <stdlib.h>

#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_malloc.h>
#include <rte_memory.h>

#include "base/log.h"
#include "pool_walk.h"
#include "regions.h"

#define CALLBACK_NAME "net_mlxring"
/* Small pages are registered in windows of this size, which keeps the keys few. */
#define WINDOW RTE_PGSIZE_2M

static void
on_memory_event(enum rte_mem_event event, const void *addr, size_t length, void *arg)
{
	struct mx_mr_table *table = arg;

	if (event != RTE_MEM_EVENT_FREE)
		return;
	pthread_mutex_lock(&table->lock);
	for (int kind = 0; kind < MX_INDEX_KINDS; kind++)
		mx_ranges_cut(table, kind, extent_of(addr, length), false);
	pthread_mutex_unlock(&table->lock);
}

/* Drops a pool's ranges: all, or only those that were waiting for their last hold to end. */
static void
drop_pool(struct mx_mr_table *table, const struct rte_mempool *pool, bool all)
{
	const struct mx_ranges *ranges = table->indexes[MX_INDEX_POOLS].ranges;

	for (uint32_t i = ranges->count - 1; i > 0; i--) {
		const struct mx_region *region = ranges->at[i].owner;

		if (region->pool == pool && (all || (region->unmapped && region->holds == 0)))
			mx_range_drop(table, MX_INDEX_POOLS, &ranges->at[i]);
	}
}

int
mx_mr_drop_pool(struct mx_mr_table *table, const struct rte_mempool *pool)
{
	int ret;

	pthread_mutex_lock(&table->lock);
	drop_pool(table, pool, true);
	ret = mx_regions_sweep(table);
	pthread_mutex_unlock(&table->lock);
	return ret;
}

static void
on_pool_event(enum rte_mempool_event event, struct rte_mempool *pool, void *table)
{
	if (event == RTE_MEMPOOL_EVENT_DESTROY)
		mx_mr_drop_pool(table, pool);
}

static bool
pool_covers(const struct mx_mr_table *table, const struct rte_mempool *pool, struct extent extent)
{
	const size_t size = extent.end - extent.start;

	for (const struct mx_range *range =
		     mx_index_search(&table->indexes[MX_INDEX_POOLS], extent.start);
	     mx_key_covers(&range->best, extent.start, size); range--)
		if (((const struct mx_region *)range->owner)->pool == pool &&
		    mx_key_covers(&range->own, extent.start, size))
			return true;
	return false;
}

static int
add_pool(struct mx_mr_table *table, struct rte_mempool *pool)
{
	struct extent *extents;
	const int count = mx_pool_pieces(&table->mappings, pool, &extents);
	int ret = RTE_MIN(count, 0);

	for (int i = 0; ret == 0 && i < count; i++)
		if (!pool_covers(table, pool, extents[i]))
			ret = mx_region_add(table, extents[i], pool);
	free(extents);
	return ret;
}

int
mx_mr_hold_pool(struct mx_mr_table *table, struct rte_mempool *pool)
{
	struct mx_region *region;
	int ret;

	pthread_mutex_lock(&table->lock);
	table->warned = false;
	mx_regions_sweep(table);
	ret = add_pool(table, pool);
	LIST_FOREACH(region, &table->regions, link)
		region->holds += ret == 0 && region->pool == pool;
	pthread_mutex_unlock(&table->lock);
	return ret;
}

void
mx_mr_release_pool(struct mx_mr_table *table, const struct rte_mempool *pool)
{
	struct mx_region *region;

	pthread_mutex_lock(&table->lock);
	LIST_FOREACH(region, &table->regions, link)
		region->holds -= region->pool == pool && region->holds > 0;
	drop_pool(table, pool, false);
	pthread_mutex_unlock(&table->lock);
}

bool
mx_mr_is_device_pool(struct mx_mr_table *table, struct rte_mempool *pool)
{
	bool device;

	pthread_mutex_lock(&table->lock);
	device = mx_pool_has_device_memory(&table->mappings, pool);
	pthread_mutex_unlock(&table->lock);
	return device;
}

static void
examine(struct rte_mempool *pool, void *table)
{
	if (!mx_have_device_memory() && mx_pool_is_pinned(pool))
		mx_mr_is_device_pool(table, pool);
}

void
mx_mr_find_device_pools(struct mx_mr_table *table)
{
	mx_pool_walk(examine, table);
}

rte_be32_t
mx_mr_null_key(const struct mx_mr_table *table)
{
	return table->null_mr != NULL ? rte_cpu_to_be_32(table->null_mr->lkey) : 0;
}

uint16_t
mx_mr_adapter(const struct mx_mr_table *table)
{
	return table->adapter;
}

unsigned int
mx_mr_pool_key(struct mx_mr_table *table, const struct rte_mempool *pool, struct mx_key *key)
{
	const struct mx_ranges *ranges = table->indexes[MX_INDEX_POOLS].ranges;
	unsigned int count = 0;

	pthread_mutex_lock(&table->lock);
	for (uint32_t i = 1; i < ranges->count; i++) {
		if (((const struct mx_region *)ranges->at[i].owner)->pool == pool) {
			*key = ranges->at[i].own;
			count++;
		}
	}
	pthread_mutex_unlock(&table->lock);
	return count;
}

/* Widens the extent to its pages in one of EAL's heaps. Fails if they could be freed unnoticed. */
static bool
find_pages(const struct mx_mr_table *table, struct extent *extent)
{
	const struct rte_memseg_list *list = rte_mem_virt2memseg_list((void *)extent->start);
	uint64_t unit;

	/* Without events EAL frees none of its own memory, but an external heap can still go. */
	if (list == NULL || !list->heap || (list->external && !table->hears_of_frees))
		return false;
	/* EAL frees only hugepages one by one. Other memory lists go as a whole. */
	unit = list->external || !rte_eal_has_hugepages() ? RTE_MAX(list->page_sz, WINDOW)
							  : list->page_sz;
	extent->start = RTE_MAX(RTE_ALIGN_FLOOR(extent->start, unit), (uintptr_t)list->base_va);
	extent->end =
		RTE_MIN(RTE_ALIGN_CEIL(extent->end, unit), (uintptr_t)list->base_va + list->len);
	return true;
}

/*
 * Registers a buffer outside any pool. That is safe only if the memory is never freed, or if EAL or
 * the application says when it is.
 */
static int
add_pages(struct mx_mr_table *table, const struct mx_packet_data *data)
{
	struct extent extent = extent_of(data->buffer, data->buffer_size);

	if (data->addr < extent.start || data->addr + data->length > extent.end)
		return -EFAULT;
	if (mx_find_mapping(table, &extent) || find_pages(table, &extent))
		return mx_region_add(table, extent, NULL);
	if (!table->warned)
		MX_LOG(ERR,
		       "%s: dropping packets whose buffer (%p) is in no mempool or EAL heap; "
		       "allocate it with rte_malloc(), or call rte_dev_dma_map()%s",
		       table->pd->context->device->name, data->buffer,
		       table->hears_of_frees ? ""
					     : ", which an external heap needs too under "
					       "--legacy-mem or --no-huge");
	return -EFAULT;
}

static bool
find_key(const struct mx_mr_table *table, const struct mx_packet_data *data, struct mx_key *key)
{
	return mx_index_find(&table->indexes[MX_INDEX_POOLS], data->addr, data->length, key) ||
	       mx_index_find(&table->indexes[MX_INDEX_PAGES], data->addr, data->length, key);
}

bool
mx_mr_key(struct mx_mr_table *table, const struct mx_packet_data *data, struct mx_key *key)
{
	int ret = 0;

	pthread_mutex_lock(&table->lock);
	if (data->pool != NULL && !find_key(table, data, key))
		ret = add_pool(table, data->pool);
	/* An mbuf can point outside its pool without saying so. */
	if (ret == 0 && !find_key(table, data, key))
		ret = add_pages(table, data);
	if (ret == 0 && !find_key(table, data, key))
		ret = -EFAULT;
	/* Log a failure once, and not for every packet. */
	table->warned |= ret < 0;
	pthread_mutex_unlock(&table->lock);
	return ret == 0;
}

void
mx_mr_walk(struct mx_mr_table *table, mx_mr_visit_fn *visit, void *arg)
{
	const struct mx_region *region;

	pthread_mutex_lock(&table->lock);
	LIST_FOREACH(region, &table->regions, link)
		visit(arg, region->mr, region->pool);
	pthread_mutex_unlock(&table->lock);
}

const uint32_t *
mx_mr_generation(struct mx_mr_table *table)
{
	if (table->generation == NULL)
		table->generation = rte_zmalloc("mlxring_keys", sizeof(*table->generation), 0);
	return table->generation;
}

static int
watch_memory(struct mx_mr_table *table)
{
	table->hears_of_frees =
		rte_mem_event_callback_register(CALLBACK_NAME, on_memory_event, table) == 0;
	/* With --legacy-mem or --no-huge EAL has no events to offer. */
	if (!table->hears_of_frees && rte_errno != ENOTSUP)
		return -rte_errno;
	return rte_mempool_event_callback_register(on_pool_event, table);
}

int
mx_mr_table_create(struct ibv_pd *pd, unsigned int access, uint16_t adapter,
		   struct mx_mr_table **created)
{
	struct mx_mr_table *table = calloc(1, sizeof(*table));
	int ret;

	if (table == NULL)
		return MX_FAIL(ENOMEM, "out of memory");
	table->pd = pd;
	table->access = IBV_ACCESS_LOCAL_WRITE | access;
	table->adapter = adapter;
	table->indexes = mx_indexes[adapter];
	table->null_mr = ibv_alloc_null_mr(pd);
	pthread_mutex_init(&table->lock, NULL);
	ret = mx_index_create(&table->mappings);
	for (int kind = 0; ret == 0 && kind < MX_INDEX_KINDS; kind++)
		ret = mx_index_create(&table->indexes[kind]);
	if (ret == 0)
		ret = watch_memory(table);
	if (ret < 0) {
		mx_mr_table_destroy(table);
		return MX_FAIL(-ret, "cannot keep track of packet memory: %s", rte_strerror(-ret));
	}
	*created = table;
	return 0;
}

void
mx_mr_table_destroy(struct mx_mr_table *table)
{
	rte_mempool_event_callback_unregister(on_pool_event, table);
	rte_mem_event_callback_unregister(CALLBACK_NAME, table);
	for (int kind = 0; kind < MX_INDEX_KINDS; kind++) {
		if (table->indexes[kind].ranges != NULL)
			mx_ranges_cut(table, kind, (struct extent){0, UINTPTR_MAX}, false);
		mx_index_close(&table->indexes[kind]);
	}
	mx_index_close(&table->mappings);
	if (table->null_mr != NULL)
		ibv_dereg_mr(table->null_mr);
	pthread_mutex_destroy(&table->lock);
	rte_free(table->generation);
	free(table);
}
