/* SPDX-License-Identifier: BSD-3-Clause */

/* The rig's ports and pools. */

#include "rig.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "allocations.h"
#include "poison.h"

#define SCATTER "scatter,"

struct rig rig;

uint64_t
rig_scaled(uint64_t size)
{
	const char *scale = getenv("MLXRING_SCALE");

	return scale != NULL ? size * strtod(scale, NULL) : size;
}

uint32_t
rig_random(uint32_t low, uint32_t high)
{
	return rng_range(&rig.rng, low, high);
}

/* Small mbufs, so that a frame needs several. As strides they cannot be smaller than this. */
static uint16_t
scatter_room(void)
{
	return RTE_PKTMBUF_HEADROOM +
	       (strstr(case_argument, "rx_mbuf_strides=1") != NULL ? 1024 : 512);
}

void
rig_init(void)
{
	const char *seed = getenv("MLXRING_SEED");

	CHECK(model_is_stepped());
	rig.rng = seed != NULL ? strtoull(seed, NULL, 0) : 1;
	fprintf(stderr, "MLXRING_SEED=%" PRIu64 "\n", rig.rng);
	model_get()->set_seed(rig.rng);
	rig.scatters = strncmp(case_argument, SCATTER, strlen(SCATTER)) == 0;
	case_argument += rig.scatters ? strlen(SCATTER) : 0;
	rig.tx_pool = new_pool(RIG_POOL_SIZE);
	if (rig.rx_pool == NULL)
		rig.rx_pool = rte_pktmbuf_pool_create(
			"rx", rig.scatters ? 4 * RIG_POOL_SIZE : RIG_POOL_SIZE, 0, 0,
			rig.scatters ? scatter_room() : RTE_PKTMBUF_HEADROOM + RIG_MAX_LENGTH, 0);
	CHECK(rig.rx_pool != NULL);
	rig.baseline = leak_baseline();
}

int
rig_probe(void)
{
	const bool shares = strstr(case_argument, "srq=") != NULL;
	const bool strides = strstr(case_argument, "mprq_en=1") != NULL;

	for (; rig.count < 1u + shares; rig.count++) {
		struct fixture *port = &rig.ports[rig.count];
		char device[256];
		int ret;

		*port = (struct fixture){
			.nic = rig.nic,
			.config = {.pool = rig.rx_pool,
				   .queues = 1,
				   /* Its mbufs must hold a tagged frame of that MTU. */
				   .mtu = rig.scatters ? 0 : RTE_ETHER_MTU - RTE_VLAN_HLEN,
				   .rx_descriptors = rig.scatters || strides ? 4 * DESCS : DESCS,
				   .tx_descriptors = DESCS,
				   .rx_offloads = rig.scatters ? RTE_ETH_RX_OFFLOAD_SCATTER : 0,
				   .tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS,
				   .share_group = shares},
		};
		snprintf(device, sizeof(device),
			 "net_mlxring_rig%u,pci=0000:5e:00.%u,mac=02:00:00:00:01:0%u%s%s",
			 rig.count, rig.nic, rig.count, case_argument[0] != '\0' ? "," : "",
			 case_argument);
		ret = port_probe(device, &port->port);
		if (ret < 0)
			return ret;
		CHECK_EQ(rte_eth_macaddr_get(port->port, &port->mac), 0);
	}
	return 0;
}

int
rig_configure(void)
{
	int ret = 0;

	for (unsigned int i = 0; ret == 0 && i < rig.count; i++)
		ret = port_configure(rig.ports[i].port, &rig.ports[i].config);
	return ret;
}

/* libmlx4 asks for whole pages, so on mlx4 only the device knows where a ring ends. */
static void
poison_slack(void)
{
	unsigned int count;
	struct mlxsim_region *regions = model_regions(&count);

	for (unsigned int i = 0; i < count; i++) {
		const char *end = RTE_PTR_ADD(regions[i].addr, regions[i].length);

		if (regions[i].kind == MLXSIM_CQ || regions[i].kind == MLXSIM_RQ ||
		    regions[i].kind == MLXSIM_SRQ)
			POISON(end, -(uintptr_t)end % RTE_PGSIZE_4K);
	}
	free(regions);
}

int
rig_start(void)
{
	int ret = 0;

	for (unsigned int i = 0; ret == 0 && i < rig.count; i++)
		ret = port_start(rig.ports[i].port);
	return ret;
}

void
rig_open(void)
{
	CHECK_EQ(rig_probe(), 0);
	CHECK_EQ(rig_configure(), 0);
	CHECK_EQ(rig_start(), 0);
	poison_slack();
	rig_open_ledger();
}

void
rig_stop(void)
{
	for (unsigned int i = 0; i < rig.count; i++)
		CHECK_EQ(port_stop(rig.ports[i].port), 0);
}

void
rig_close(void)
{
	struct leak_counts left;

	rig_feed();
	rig_stop();
	while (rig.count > 0)
		CHECK_EQ(port_remove(rig.ports[--rig.count].port), 0);
	allocations_fail(0, false);
	left = leak_since(&rig.baseline);
	CHECK_EQ(left.device_objects, 0);
	CHECK_EQ(left.file_descriptors, 0);
	CHECK_EQ(left.memzones, 0);
	CHECK_EQ(left.heap_bytes, 0);
	CHECK_EQ(allocations_live_queues(), 0);
	check_pool_whole(rig.rx_pool);
	check_pool_whole(rig.tx_pool);
}

void
rig_starve(unsigned int free_mbufs)
{
	rig.starving = true;
	while (rte_mempool_avail_count(rig.rx_pool) > free_mbufs)
		rig.hoard[rig.hoarded++] = rte_pktmbuf_alloc(rig.rx_pool);
}

void
rig_feed(void)
{
	rte_pktmbuf_free_bulk(rig.hoard, rig.hoarded);
	rig.hoarded = 0;
	rig.starving = false;
}

void
rig_fault(const char *format, ...)
{
	char spec[128];
	va_list args;

	va_start(args, format);
	vsnprintf(spec, sizeof(spec), format, args);
	va_end(args);
	fprintf(stderr, "fault %s\n", spec);
	CHECK_EQ(model_get()->fault(spec), 0);
}

struct mlxsim_fault_counters
rig_fault_counters(void)
{
	struct mlxsim_fault_counters counters;

	CHECK_EQ(model_get()->fault_counters(rig.nic, &counters), 0);
	return counters;
}
