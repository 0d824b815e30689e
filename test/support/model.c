/* SPDX-License-Identifier: BSD-3-Clause */

#include "model.h"

#include <stdlib.h>
#include <unistd.h>

#include <rte_cycles.h>
#include <rte_debug.h>

struct zone_search {
	const struct mlxsim_region *region;
	const struct rte_memzone *found;
};

const struct mlxsim_control *
model_get(void)
{
	static const struct mlxsim_control *control;
	static bool looked_up;

	if (!looked_up) {
		control = mlxsim_attach();
		looked_up = true;
	}
	return control;
}

bool
model_is_stepped(void)
{
	return model_get() != NULL && model_get()->is_stepped();
}

unsigned int
model_step(void)
{
	return model_is_stepped() ? model_get()->step() : 0;
}

/*
 * Takes the place of DPDK's: a stepped adapter works while its driver waits for it, as at a stop.
 */
__attribute__((weak)) void
rte_delay_us_sleep(unsigned int us)
{
	model_step();
	usleep(us);
}

struct mlxsim_region *
model_regions(unsigned int *count)
{
	struct mlxsim_region *regions;

	*count = model_get() != NULL ? model_get()->regions(NULL, 0) : 0;
	if (*count == 0)
		return NULL;
	regions = calloc(*count, sizeof(*regions));
	RTE_VERIFY(regions != NULL);
	RTE_VERIFY(model_get()->regions(regions, *count) == *count);
	return regions;
}

static void
match_zone(const struct rte_memzone *zone, void *arg)
{
	struct zone_search *search = arg;
	uintptr_t start = (uintptr_t)search->region->addr;

	if (start >= zone->addr_64 && start + search->region->length <= zone->addr_64 + zone->len)
		search->found = zone;
}

const struct rte_memzone *
model_region_memzone(const struct mlxsim_region *region)
{
	struct zone_search search = {.region = region};

	rte_memzone_walk(match_zone, &search);
	return search.found;
}
