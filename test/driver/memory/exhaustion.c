/* SPDX-License-Identifier: BSD-3-Clause */

/* Running out of memory for rings, and trying again. pytest checks the messages. */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include <rte_errno.h>
#include <rte_malloc.h>

#include "support/fixture.h"

static struct fixture
configured_port(void)
{
	struct fixture fixture = fixture_probe(0, "", new_pool(512));

	CHECK_EQ(port_configure(fixture.port, &fixture.config), 0);
	return fixture;
}

static void
check_start_fails(const struct fixture *fixture, int error)
{
	const struct leak_counts before = leak_baseline();
	struct leak_counts left;

	CHECK_EQ(rte_eth_dev_start(fixture->port), error);
	left = leak_since(&before);
	CHECK_EQ(left.device_objects, 0);
	CHECK_EQ(left.memzones, 0);
	CHECK_EQ(left.heap_bytes, 0);
	check_pool_whole(fixture->config.pool);
}

static void
check_start_works(const struct fixture *fixture)
{
	CHECK_EQ(port_start(fixture->port), 0);
	circulate(fixture, fixture->config.pool, 3 * DESCS);
	fixture_finish(fixture);
}

/* EAL's options must hold the heap below 64 MiB. */
CASE(a_start_beyond_the_memory_limit)
{
	struct fixture fixture = configured_port();
	void *blocks[128];
	unsigned int count = 0;

	while ((blocks[count] = rte_malloc_socket(NULL, RTE_PGSIZE_2M / 4, 0, 0)) != NULL)
		CHECK(++count < RTE_DIM(blocks));
	check_start_fails(&fixture, -ENOMEM);
	while (count > 0)
		rte_free(blocks[--count]);
	check_start_works(&fixture);
}

static const struct rte_memzone *fillers[1 << 16];
static unsigned int filler_count;

static void
fill_memzone_table(void)
{
	for (;; filler_count++) {
		char name[RTE_MEMZONE_NAMESIZE];

		CHECK(filler_count < RTE_DIM(fillers));
		snprintf(name, sizeof(name), "filler%u", filler_count);
		fillers[filler_count] =
			rte_memzone_reserve(name, RTE_CACHE_LINE_SIZE, SOCKET_ID_ANY, 0);
		if (fillers[filler_count] == NULL)
			break;
	}
	CHECK_EQ(rte_errno, ENOSPC);
}

static void
free_fillers(void)
{
	while (filler_count > 0)
		CHECK_EQ(rte_memzone_free(fillers[--filler_count]), 0);
}

CASE(a_start_with_a_full_memzone_table)
{
	struct fixture fixture = configured_port();

	fill_memzone_table();
	check_start_fails(&fixture, -ENOSPC);
	free_fillers();
	check_start_works(&fixture);
}

static void
check_rings_in_eal(bool expected)
{
	unsigned int count, rings = 0;
	struct mlxsim_region *regions = model_regions(&count);

	for (unsigned int i = 0; i < count; i++) {
		if (regions[i].kind == MLXSIM_MR)
			continue;
		CHECK_EQ(rte_mem_virt2memseg_list(regions[i].addr) != NULL, expected);
		rings++;
	}
	CHECK(rings > 0);
	free(regions);
}

/* The argument names a policy that ends with anonymous memory. */
CASE(a_fallback_lasts_only_while_memzones_lack)
{
	struct fixture fixture = configured_port();

	fill_memzone_table();
	CHECK_EQ(port_start(fixture.port), 0);
	check_rings_in_eal(false);
	circulate(&fixture, fixture.config.pool, 3 * DESCS);
	CHECK_EQ(port_stop(fixture.port), 0);
	free_fillers();
	CHECK_EQ(port_start(fixture.port), 0);
	check_rings_in_eal(true);
	circulate(&fixture, fixture.config.pool, 3 * DESCS);
	fixture_finish(&fixture);
}

/* Needs hugepages: without them EAL serves every socket from one heap. */
CASE(queues_on_a_socket_without_memory)
{
	struct fixture fixture = configured_port();
	const unsigned int socket = RTE_MAX_NUMA_NODES - 1;

	CHECK_EQ(rte_eth_rx_queue_setup(fixture.port, 0, DESCS, socket, NULL, fixture.config.pool),
		 -ENOMEM);
	CHECK_EQ(rte_eth_tx_queue_setup(fixture.port, 0, DESCS, socket, NULL), -ENOMEM);
	CHECK_EQ(port_configure(fixture.port, &fixture.config), 0);
	check_start_works(&fixture);
}
