/* SPDX-License-Identifier: BSD-3-Clause */

#include "lane.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include <infiniband/verbs.h>
#include <rte_dev.h>
#include <rte_mbuf_dyn.h>
#include <rte_version.h>

/* The pool cache and poll size are testpmd's defaults on these adapters. */
#define POOL_CACHE 250
#define POLL_SIZE 32U
#define MIN_POOL_SIZE 2047U

#define MAX_REGIONS 4096

/* Room for the Ethernet header, two tags and the FCS beyond the MTU. */
#define FRAME_OVERHEAD 32
#define MAX_LRO 6144U

/* Any key will do that spreads UDP source ports. */
const uint8_t lane_rss_key[RSS_KEY_SIZE] =
	"\x9e\x37\x79\xb9\x7f\x4a\x7c\x15\xf3\x9c\xc0\x60\x5c\xed"
	"\xc8\x34\x10\x82\x27\x6b\xf3\xa2\x72\x51\xf8\x6c\x6a\x11"
	"\xd0\xc1\x8e\x95\x27\x67\xf0\xb1\x53\xd2\x7b\x7f";

/*
 * net_mlx5 turns libibverbs' fork protection on, which reads /proc/self/smaps for each umem. In
 * small pages that takes milliseconds, and would swamp the set-up of both drivers, the stock one's
 * most.
 */
int
ibv_fork_init(void)
{
	return 0;
}

void
lane_require(const struct lane *lane, const char *action, int ret)
{
	if (ret < 0)
		errx(EXIT_FAILURE, "%s driver: cannot %s: %s",
		     lane->side == SIDE_STOCK ? "stock" : "our", action, rte_strerror(-ret));
}

static void
add_devargs(char *device, size_t size, const char *devargs)
{
	const size_t used = strlen(device);

	if (devargs[0] != '\0' &&
	    (size_t)snprintf(device + used, size - used, ",%s", devargs) >= size - used)
		errx(EXIT_FAILURE, "a device and its devargs may have at most %zu bytes", size - 1);
}

/*
 * Since DPDK 25.07, net_mlx5 packs its Tx rings into one umem without naming a page size. From 64
 * queues on, that umem's pages can be larger than the rings' alignment, which the model refuses.
 */
static bool
must_unpack_tx(const struct lane *lane)
{
	struct ibv_device **devices;
	bool mlx5;

	if (RTE_VERSION < RTE_VERSION_NUM(25, 7, 0, 0) || lane->bench_case->queues < 64)
		return false;
	devices = ibv_get_device_list(NULL);
	if (devices == NULL)
		return false;
	mlx5 = devices[0] != NULL && strncmp(ibv_get_device_name(devices[0]), "mlx5", 4) == 0;
	ibv_free_device_list(devices);
	return mlx5;
}

static void
probe(struct lane *lane)
{
	struct rte_eth_dev_info info;
	char device[1024];

	snprintf(device, sizeof(device), "%s0000:5e:00.%d",
		 lane->side == SIDE_STOCK ? "" : "net_mlxring0,pci=", lane->side);
	add_devargs(device, sizeof(device), lane->bench_case->devargs[lane->side]);
	if (lane->side == SIDE_STOCK && must_unpack_tx(lane))
		add_devargs(device, sizeof(device), "txq_mem_algn=0");
	if (lane->side == SIDE_STOCK && lane->bench_case->enhanced &&
	    RTE_VERSION >= RTE_VERSION_NUM(23, 3, 0, 0))
		add_devargs(device, sizeof(device), "rxq_cqe_comp_en=0x81");
	/* No port is opened while the numbers of the open ones have a gap. */
	lane->port = rte_eth_dev_count_avail();
	lane_require(lane, "probe its adapter", rte_dev_probe(device));
	lane_require(lane, "find its port", rte_eth_dev_info_get(lane->port, &info));
	lane_require(lane, "read its address", rte_eth_macaddr_get(lane->port, &lane->mac));
	lane->driver = info.driver_name;
	lane->device = info.device;
}

/* A pool can fill every Rx ring, and has a few bursts for each queue and a Tx ring to spare. */
static struct rte_mempool *
create_pool(const struct lane *lane, unsigned int index)
{
	const struct bench_case *bench_case = lane->bench_case;
	const unsigned int spare = bench_case->idle ? 0 : 4 * MAX_BURST;
	const unsigned int size = bench_case->queues * (bench_case->descriptors + spare) +
				  bench_case->descriptors + 2 * POOL_CACHE;
	unsigned int room = RTE_MBUF_DEFAULT_DATAROOM;
	char name[RTE_MEMPOOL_NAMESIZE];
	struct rte_mempool *pool;

	if (!bench_case->scatter)
		room = RTE_MAX(room, bench_case->lro ? MAX_LRO : bench_case->mtu + FRAME_OVERHEAD);
	snprintf(name, sizeof(name), "side%d_%u", lane->side, index);
	pool = rte_pktmbuf_pool_create(name, RTE_MAX(size, MIN_POOL_SIZE), POOL_CACHE, 0,
				       RTE_PKTMBUF_HEADROOM + room, rte_socket_id());
	lane_require(lane, "create a pool", pool != NULL ? 0 : -rte_errno);
	return pool;
}

/* As in DPDK's gpudev guide. The pool is as large as the lane's first. */
static void
create_gpu_pool(struct lane *lane)
{
	struct rte_pktmbuf_extmem *memory = &lane->gpu_memory;
	const unsigned int size = lane->pools[0]->size;

	memory->elt_size = RTE_MBUF_DEFAULT_BUF_SIZE;
	memory->buf_iova = RTE_BAD_IOVA;
	memory->buf_len = RTE_ALIGN_CEIL((size_t)size * memory->elt_size, RTE_PGSIZE_64K);
	memory->buf_ptr = lane->model->gpu_alloc(memory->buf_len, NULL);
	if (rte_extmem_register(memory->buf_ptr, memory->buf_len, NULL, 0, RTE_PGSIZE_64K) == 0 &&
	    rte_dev_dma_map(lane->device, memory->buf_ptr, RTE_BAD_IOVA, memory->buf_len) == 0)
		lane->gpu_pool = rte_pktmbuf_pool_create_extbuf(
			lane->side == SIDE_STOCK ? "gpu0" : "gpu1", size, POOL_CACHE, 0,
			memory->elt_size, rte_socket_id(), memory, 1);
	lane_require(lane, "create a pool on the GPU", lane->gpu_pool != NULL ? 0 : -rte_errno);
}

void
lane_open(struct lane *lane, const struct bench_case *bench_case, enum side side)
{
	/* A poll always asks for a usual burst: stock vector Rx returns nothing for less than 4. */
	*lane = (struct lane){
		.bench_case = bench_case,
		.model = mlxsim_attach(),
		.side = side,
		.rx_queues = bench_case->queues * bench_case->pools,
		.poll_size = RTE_MAX(bench_case->burst, POLL_SIZE),
	};
	RTE_VERIFY(bench_case->burst <= MAX_BURST && bench_case->pools <= MAX_POOLS);
	probe(lane);
}

void
lane_create_pools(struct lane *lane)
{
	for (unsigned int i = 0; i < lane->bench_case->pools; i++)
		lane->pools[i] = create_pool(lane, i);
	if (lane->bench_case->gpu)
		create_gpu_pool(lane);
}

/* RSS is usually on, even with one queue, so that both drivers owe each mbuf its hash. */
static struct rte_eth_conf
configuration(const struct bench_case *bench_case)
{
	struct rte_eth_conf conf = {.rxmode.mtu = bench_case->mtu};
	uint64_t *rx = &conf.rxmode.offloads, *tx = &conf.txmode.offloads;

	if (!bench_case->no_rss) {
		conf.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
		conf.rx_adv_conf.rss_conf = (struct rte_eth_rss_conf){
			.rss_key = (uint8_t *)lane_rss_key,
			.rss_key_len = RSS_KEY_SIZE,
			.rss_hf = RTE_ETH_RSS_IPV4 |
				  (bench_case_is_tcp(bench_case) ? RTE_ETH_RSS_NONFRAG_IPV4_TCP
								 : RTE_ETH_RSS_NONFRAG_IPV4_UDP),
		};
	}
	if (bench_case->fast_free)
		*tx |= RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	if (bench_case->split != 0)
		*rx |= RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT;
	if (bench_case->scatter || bench_case->split != 0) {
		*rx |= RTE_ETH_RX_OFFLOAD_SCATTER;
		*tx |= RTE_ETH_TX_OFFLOAD_MULTI_SEGS;
	}
	if (bench_case->checksums || bench_case->rx_checksums)
		*rx |= RTE_ETH_RX_OFFLOAD_CHECKSUM;
	if (bench_case->checksums)
		*tx |= RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM |
		       RTE_ETH_TX_OFFLOAD_TCP_CKSUM;
	if (bench_case->timestamps)
		*rx |= RTE_ETH_RX_OFFLOAD_TIMESTAMP;
	if (bench_case->timed != 0)
		*tx |= RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP;
	if (bench_case->vlan) {
		*rx |= RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
		*tx |= RTE_ETH_TX_OFFLOAD_VLAN_INSERT;
	}
	if (bench_case->lro) {
		*rx |= RTE_ETH_RX_OFFLOAD_TCP_LRO;
		conf.rxmode.max_lro_pkt_size = MAX_LRO;
	}
	if (bench_case_is_tcp(bench_case))
		*tx |= RTE_ETH_TX_OFFLOAD_TCP_TSO | RTE_ETH_TX_OFFLOAD_MULTI_SEGS;
	return conf;
}

static void
add_marking_rule(const struct lane *lane, uint16_t id)
{
	const struct rte_flow_attr attr = {.ingress = 1};
	const struct rte_flow_item_udp port = {.hdr.src_port = rte_cpu_to_be_16(id)};
	const struct rte_flow_item_udp mask = {.hdr.src_port = RTE_BE16(MARKS - 1)};
	const struct rte_flow_item pattern[] = {
		{.type = RTE_FLOW_ITEM_TYPE_ETH},
		{.type = RTE_FLOW_ITEM_TYPE_IPV4},
		{.type = RTE_FLOW_ITEM_TYPE_UDP, .spec = &port, .mask = &mask},
		{.type = RTE_FLOW_ITEM_TYPE_END}};
	const struct rte_flow_action actions[] = {
		{RTE_FLOW_ACTION_TYPE_MARK, &(struct rte_flow_action_mark){id}},
		{RTE_FLOW_ACTION_TYPE_QUEUE, &(struct rte_flow_action_queue){0}},
		{.type = RTE_FLOW_ACTION_TYPE_END}};
	struct rte_flow_error error;

	lane_require(lane, "create a rule",
		     rte_flow_create(lane->port, &attr, pattern, actions, &error) != NULL
			     ? 0
			     : -rte_errno);
}

static int
set_up_rx(const struct lane *lane, uint16_t queue, struct rte_eth_rxconf conf)
{
	const struct bench_case *bench_case = lane->bench_case;
	struct rte_mempool *pool =
		bench_case->gpu ? lane->gpu_pool : lane->pools[queue % bench_case->pools];
	union rte_eth_rxseg parts[] = {
		{.split = {.mp = lane->pools[0], .length = bench_case->split}},
		{.split = {.mp = lane->gpu_pool}}};

	if (bench_case->split != 0) {
		conf.rx_seg = parts;
		conf.rx_nseg = RTE_DIM(parts);
		pool = NULL;
	}
	return rte_eth_rx_queue_setup(lane->port, queue, bench_case->descriptors, rte_socket_id(),
				      &conf, pool);
}

void
lane_start(const struct lane *lane)
{
	const struct bench_case *bench_case = lane->bench_case;
	const struct rte_eth_conf conf = configuration(bench_case);
	const int socket = rte_socket_id();
	struct rte_eth_dev_info info;

	lane_require(lane, "configure",
		     rte_eth_dev_configure(lane->port, lane->rx_queues, bench_case->queues, &conf));
	/* The stock drivers tell the kernel only here. */
	lane_require(lane, "set the MTU", rte_eth_dev_set_mtu(lane->port, conf.rxmode.mtu));
	lane_require(lane, "read its defaults", rte_eth_dev_info_get(lane->port, &info));
	/* A group for each side, since their adapters differ. */
	if (bench_case->shared && !(lane->side == SIDE_STOCK && bench_case->stock_private))
		info.default_rxconf.share_group = 1 + lane->side;
	for (uint16_t queue = 0; queue < lane->rx_queues; queue++)
		lane_require(lane, "set up Rx", set_up_rx(lane, queue, info.default_rxconf));
	for (unsigned int queue = 0; queue < bench_case->queues; queue++)
		lane_require(lane, "set up Tx",
			     rte_eth_tx_queue_setup(lane->port, queue, bench_case->descriptors,
						    socket, NULL));
	if (bench_case->timed != 0) {
		/* net_mlx5 looks for the flag when it starts. */
		lane_require(lane, "have times in mbufs",
			     rte_mbuf_dyn_tx_timestamp_register(NULL, NULL) == 0 ? 0 : -rte_errno);
		lane->model->advance_clock(0);
	}
	lane_require(lane, "start", rte_eth_dev_start(lane->port));
	for (uint16_t id = 0; bench_case->marks && id < MARKS; id++)
		add_marking_rule(lane, id);
}

struct mlxsim_counters
lane_counters(const struct lane *lane)
{
	struct mlxsim_counters counters;

	lane_require(lane, "read the model's counters",
		     lane->model->counters(lane->side, &counters));
	return counters;
}

const struct mlxsim_region *
lane_regions(const struct lane *lane, unsigned int *count)
{
	static struct mlxsim_region regions[MAX_REGIONS];
	const unsigned int total = lane->model->regions(regions, MAX_REGIONS);

	RTE_VERIFY(total <= MAX_REGIONS);
	*count = 0;
	for (unsigned int i = 0; i < total; i++) {
		if (regions[i].nic != lane->side ||
		    (lane->bench_case->gpu && regions[i].kind == MLXSIM_MR))
			continue;
		if (rte_mem_virt2memseg_list(regions[i].addr) == NULL)
			errx(EXIT_FAILURE,
			     "%s has %zu bytes of rings outside EAL's memory, where they cannot be "
			     "measured; leave its ring policy at the default",
			     lane->driver, regions[i].length);
		regions[(*count)++] = regions[i];
	}
	return regions;
}

void
lane_close(struct lane *lane)
{
	lane_require(lane, "stop", rte_eth_dev_stop(lane->port));
	lane_require(lane, "close", rte_eth_dev_close(lane->port));
	lane_require(lane, "remove its device", rte_dev_remove(lane->device));
	for (unsigned int i = 0; i < lane->bench_case->pools; i++)
		rte_mempool_free(lane->pools[i]);
	if (lane->gpu_pool == NULL)
		return;
	rte_mempool_free(lane->gpu_pool);
	rte_extmem_unregister(lane->gpu_memory.buf_ptr, lane->gpu_memory.buf_len);
	lane->model->gpu_free(lane->gpu_memory.buf_ptr);
}
