/* SPDX-License-Identifier: BSD-3-Clause */

/* Registers memory regions, and keeps the indexes' ranges in step with them. */

#include <errno.h>
#include <stdlib.h>

#include <rte_errno.h>

#include "base/log.h"
#include "regions.h"

static int
add_range(struct mx_mr_table *table, struct mx_region *region, struct extent extent)
{
	const size_t size = extent.end - extent.start;
	const struct mx_key key = {
		.base = extent.start,
		/* No buffer straddles the end of its pool's range, but any can straddle a page. */
		.span = region->pool != NULL ? size : size - RTE_MIN(size, (size_t)UINT16_MAX),
		.size = size,
		.lkey = rte_cpu_to_be_32(region->mr->lkey),
		.device = region->device,
	};
	struct mx_index *index =
		&table->indexes[region->pool != NULL ? MX_INDEX_POOLS : MX_INDEX_PAGES];
	const int ret = mx_index_insert(index, key, region);

	if (ret < 0)
		return ret;
	if (region->pool != NULL)
		mx_index_add_shortcut(index, region->pool, key);
	region->ranges++;
	return 0;
}

/* Returns NULL and sets errno on failure. */
static struct ibv_mr *
register_dmabuf(struct mx_mr_table *table, const struct mx_range *dmabuf, struct extent extent)
{
	const struct mx_mapping *mapping = dmabuf->owner;
	const size_t size = extent.end - extent.start;
	struct ibv_mr *mr;

	errno = EINVAL;
	if (!mx_key_covers(&dmabuf->own, extent.start, size))
		return NULL;
	mr = ibv_reg_dmabuf_mr(table->pd, mapping->offset + (extent.start - dmabuf->own.base), size,
			       extent.start, mapping->dmabuf, table->access);
	/* libibverbs has put the offset there, and does not read it again. */
	if (mr != NULL)
		mr->addr = (void *)extent.start;
	return mr;
}

/* Logs why a registration has just failed, and returns that as a negative errno. */
static int
explain(const char *device, const struct mx_region *region, const struct mx_range *dmabuf,
	struct extent extent, const char *what)
{
	const size_t size = extent.end - extent.start;

	if (dmabuf == NULL && region->device)
		return MX_FAIL(EFAULT,
			       "%s: cannot register the device memory of %s at %p; load its module "
			       "for peer memory, or call rte_pmd_mlxring_map_dmabuf()",
			       device, what, (void *)extent.start);
	if (dmabuf == NULL)
		return mx_pin_failed(device, size, what);
	if (!mx_key_covers(&dmabuf->own, extent.start, size))
		return MX_FAIL(EINVAL,
			       "%s: a buffer of %s crosses the end of its dma-buf; keep each "
			       "within one",
			       device, what);
	if (errno == EOPNOTSUPP || errno == EPROTONOSUPPORT)
		return MX_FAIL(ENOTSUP,
			       "%s: cannot register a dma-buf; that needs a ConnectX-4 or later, "
			       "and Linux 5.12 with on-demand paging",
			       device);
	if (errno == EINVAL)
		return MX_FAIL(EINVAL,
			       "%s: cannot register %zu bytes of a dma-buf; check that the "
			       "descriptor is one, and that it has them",
			       device, size);
	return mx_verbs_failed(device, "register %zu KiB of a dma-buf", size / 1024);
}

static const char *
name_of(const struct rte_mempool *pool)
{
	return pool != NULL ? pool->name : "an external buffer";
}

/* Makes a region that is in no list yet. */
static int
create(struct mx_mr_table *table, struct extent extent, const struct rte_mempool *pool,
       struct mx_region **created)
{
	const struct mx_range *dmabuf = mx_dmabuf_at(&table->mappings, extent.start);
	struct mx_region *region = calloc(1, sizeof(*region));
	int ret = -ENOMEM;

	if (region == NULL)
		return ret;
	region->pool = pool;
	region->device = mx_is_device_memory(&table->mappings, extent);
	region->mr = dmabuf != NULL ? register_dmabuf(table, dmabuf, extent)
				    : ibv_reg_mr(table->pd, (void *)extent.start,
						 extent.end - extent.start, table->access);
	if (region->mr != NULL) {
		*created = region;
		return 0;
	}
	if (!table->warned)
		ret = explain(table->pd->context->device->name, region, dmabuf, extent,
			      name_of(pool));
	free(region);
	return ret;
}

int
mx_region_add(struct mx_mr_table *table, struct extent extent, const struct rte_mempool *pool)
{
	struct mx_region *region = NULL;
	int ret = create(table, extent, pool, &region);

	if (region == NULL)
		return ret;
	ret = add_range(table, region, extent);
	if (ret == 0) {
		LIST_INSERT_HEAD(&table->regions, region, link);
		return 0;
	}
	if (!table->warned)
		MX_LOG(ERR, "%s: no room to list %s (%s); keep packet memory in at most %u pieces",
		       table->pd->context->device->name, name_of(pool), rte_strerror(-ret),
		       MX_MAX_RANGES);
	ibv_dereg_mr(region->mr);
	free(region);
	return ret;
}

int
mx_region_try(struct mx_mr_table *table, struct extent extent)
{
	struct mx_region *region = NULL;
	int ret;

	table->warned = false;
	ret = create(table, extent, NULL, &region);
	if (region == NULL)
		return ret;
	LIST_INSERT_HEAD(&table->retired, region, link);
	mx_regions_sweep(table);
	return 0;
}

static void
remove_range(struct mx_mr_table *table, enum mx_index_kind kind, const struct mx_range *range)
{
	const struct mx_region *region = range->owner;

	if (region->pool != NULL)
		mx_index_remove_shortcut(&table->indexes[kind], region->pool, range->own);
	mx_index_remove(&table->indexes[kind], range);
	__atomic_add_fetch(table->generation, 1, __ATOMIC_RELEASE);
}

int
mx_regions_sweep(struct mx_mr_table *table)
{
	struct mx_region *region, *next;

	for (region = LIST_FIRST(&table->retired); region != NULL; region = next) {
		next = LIST_NEXT(region, link);
		errno = ibv_dereg_mr(region->mr);
		if (errno != 0)
			return mx_verbs_failed(table->pd->context->device->name,
					       "deregister packet memory");
		LIST_REMOVE(region, link);
		free(region);
	}
	return 0;
}

/* Accounts for one removed range. */
static void
put_region(struct mx_mr_table *table, struct mx_region *region)
{
	if (--region->ranges > 0)
		return;
	LIST_REMOVE(region, link);
	LIST_INSERT_HEAD(&table->retired, region, link);
	mx_regions_sweep(table);
}

void
mx_range_drop(struct mx_mr_table *table, enum mx_index_kind kind, const struct mx_range *range)
{
	struct mx_region *region = range->owner;

	remove_range(table, kind, range);
	put_region(table, region);
}

/*
 * Deregistering memory that has been unmapped corrupts libibverbs' fork protection. So this is the
 * last try for the retired regions in memory that is going. One that is refused again stays
 * registered until the adapter is closed.
 */
static void
give_up_retired(struct mx_mr_table *table, struct extent gone)
{
	struct mx_region *region, *next;

	for (region = LIST_FIRST(&table->retired); region != NULL; region = next) {
		const struct extent whole = extent_of(region->mr->addr, region->mr->length);

		next = LIST_NEXT(region, link);
		if (whole.start < gone.end && gone.start < whole.end) {
			ibv_dereg_mr(region->mr);
			LIST_REMOVE(region, link);
			free(region);
		}
	}
}

void
mx_ranges_cut(struct mx_mr_table *table, enum mx_index_kind kind, struct extent gone,
	      bool spare_held)
{
	const struct mx_range *range = mx_index_search(&table->indexes[kind], gone.end - 1);

	while (range->best.base + range->best.size > gone.start) {
		const struct extent whole = {range->own.base, range->own.base + range->own.size};
		struct mx_region *region = range->owner;

		if (whole.end <= gone.start || (spare_held && region->holds > 0)) {
			region->unmapped |= whole.end > gone.start;
			range--;
			continue;
		}
		/* The region stays registered for its other parts, which packets may be using. */
		remove_range(table, kind, range);
		if (whole.start < gone.start)
			add_range(table, region, (struct extent){whole.start, gone.start});
		if (gone.end < whole.end)
			add_range(table, region, (struct extent){gone.end, whole.end});
		put_region(table, region);
		range = mx_index_search(&table->indexes[kind], whole.start);
	}
	give_up_retired(table, gone);
}
