/* SPDX-License-Identifier: BSD-3-Clause */

#include "lane.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <rte_dev.h>
#include <rte_ip.h>
#include <rte_udp.h>

/* The ring size, pool cache and poll size are testpmd's defaults on these adapters. */
#define DESCRIPTORS 256
#define POOL_CACHE 250
#define POLL_SIZE 32U
#define POOL_SIZE 2047

#define FRAME_TYPE (RTE_PTYPE_L2_ETHER | RTE_PTYPE_L3_IPV4_EXT_UNKNOWN | RTE_PTYPE_L4_UDP)

struct headers {
	struct rte_ether_hdr ether;
	struct rte_ipv4_hdr ip;
	struct rte_udp_hdr udp;
} __rte_packed __rte_aligned(2);

static void
require(const struct lane *lane, const char *action, int ret)
{
	if (ret < 0)
		errx(EXIT_FAILURE, "%s driver: cannot %s: %s",
		     lane->side == SIDE_STOCK ? "stock" : "our", action, rte_strerror(-ret));
}

static void
add_devargs(char *device, size_t size, const char *devargs)
{
	const size_t used = strlen(device);

	if (devargs != NULL)
		snprintf(device + used, size - used, ",%s", devargs);
}

static void
probe(struct lane *lane)
{
	struct rte_eth_dev_info info;
	char device[256];

	snprintf(device, sizeof(device), "%s0000:5e:00.%d",
		 lane->side == SIDE_STOCK ? "" : "net_mlxring0,pci=", lane->side);
	add_devargs(device, sizeof(device), lane->bench_case->devargs);
	if (lane->side == SIDE_OURS)
		add_devargs(device, sizeof(device), lane->bench_case->our_devargs);
	/* No port is closed before the last one is open, so their numbers have no gaps. */
	lane->port = rte_eth_dev_count_avail();
	require(lane, "probe its adapter", rte_dev_probe(device));
	require(lane, "find its port", rte_eth_dev_info_get(lane->port, &info));
	require(lane, "read its address", rte_eth_macaddr_get(lane->port, &lane->mac));
	lane->driver = info.driver_name;
}

static void
setup_rx(const struct lane *lane)
{
	const struct bench_case *bench_case = lane->bench_case;
	struct rte_eth_dev_info info;

	require(lane, "read its defaults", rte_eth_dev_info_get(lane->port, &info));
	/* A group for each side, since their adapters differ. */
	if (bench_case->shared && !(lane->side == SIDE_STOCK && bench_case->stock_private))
		info.default_rxconf.share_group = 1 + lane->side;
	require(lane, "set up Rx",
		rte_eth_rx_queue_setup(lane->port, 0, DESCRIPTORS, rte_socket_id(),
				       &info.default_rxconf, lane->pool));
}

/* RSS is usually on, even with one queue, so that both drivers owe each mbuf its hash. */
static void
start(struct lane *lane)
{
	struct rte_eth_conf conf = {
		.txmode.offloads =
			lane->bench_case->fast_free ? RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE : 0,
	};
	const int socket = rte_socket_id();

	if (!lane->bench_case->no_rss) {
		conf.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
		conf.rx_adv_conf.rss_conf.rss_hf = RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_NONFRAG_IPV4_UDP;
	}
	lane->pool = rte_pktmbuf_pool_create(lane->side == SIDE_STOCK ? "stock" : "ours", POOL_SIZE,
					     POOL_CACHE, 0, RTE_MBUF_DEFAULT_BUF_SIZE, socket);
	require(lane, "create a pool", lane->pool != NULL ? 0 : -rte_errno);
	require(lane, "configure", rte_eth_dev_configure(lane->port, 1, 1, &conf));
	setup_rx(lane);
	require(lane, "set up Tx",
		rte_eth_tx_queue_setup(lane->port, 0, DESCRIPTORS, socket, NULL));
	require(lane, "start", rte_eth_dev_start(lane->port));
}

/* Each frame of the burst is a UDP flow of its own. */
static void
build_frame(const struct lane *lane, unsigned int index, uint8_t *bytes)
{
	const unsigned int length = lane->bench_case->length;
	const unsigned int ip_length = length - sizeof(struct rte_ether_hdr);
	struct headers headers = {
		.ether = {.dst_addr = lane->mac,
			  .src_addr = {{0x06}},
			  .ether_type = RTE_BE16(RTE_ETHER_TYPE_IPV4)},
		.ip = {.version_ihl = RTE_IPV4_VHL_DEF,
		       .total_length = rte_cpu_to_be_16(ip_length),
		       .time_to_live = 64,
		       .next_proto_id = IPPROTO_UDP,
		       .src_addr = RTE_BE32(RTE_IPV4(198, 18, 0, 1)),
		       .dst_addr = RTE_BE32(RTE_IPV4(198, 18, 0, 2))},
		.udp = {.src_port = rte_cpu_to_be_16(49152 + index),
			.dst_port = RTE_BE16(9),
			.dgram_len = rte_cpu_to_be_16(ip_length - sizeof(struct rte_ipv4_hdr))},
	};

	headers.ip.hdr_checksum = rte_ipv4_cksum(&headers.ip);
	memcpy(bytes, &headers, sizeof(headers));
	for (unsigned int i = sizeof(headers); i < length; i++)
		bytes[i] = index + i;
}

void
lane_open(struct lane *lane, const struct bench_case *bench_case, enum side side)
{
	struct rte_mbuf *mbufs[MAX_BURST];

	/* A poll always asks for a usual burst: stock vector Rx returns nothing for less than 4. */
	*lane = (struct lane){
		.bench_case = bench_case,
		.model = mlxsim_attach(),
		.side = side,
		.poll_size = RTE_MAX(bench_case->burst, POLL_SIZE),
	};
	if (lane->model == NULL || !lane->model->is_stepped())
		errx(EXIT_FAILURE, "this program needs mlxsim --step; run mlxring-bench instead");
	RTE_VERIFY(bench_case->burst <= MAX_BURST);
	probe(lane);
	start(lane);
	require(lane, "get mbufs", rte_pktmbuf_alloc_bulk(lane->pool, mbufs, bench_case->burst));
	for (unsigned int i = 0; i < bench_case->burst; i++)
		build_frame(lane, i, (uint8_t *)rte_pktmbuf_append(mbufs[i], bench_case->length));
	if (rte_eth_tx_burst(lane->port, 0, mbufs, bench_case->burst) != bench_case->burst)
		errx(EXIT_FAILURE, "%s did not take the first burst", lane->driver);
}

struct mlxsim_counters
lane_counters(const struct lane *lane)
{
	struct mlxsim_counters counters;

	require(lane, "read the model's counters", lane->model->counters(lane->side, &counters));
	return counters;
}

/* Short bursts would make the two sides incomparable, so they are an error. */
void
lane_account(struct lane *lane, uint16_t received, uint16_t sent)
{
	if (received != lane->bench_case->burst || sent != received)
		errx(EXIT_FAILURE, "%s received %u and sent %u of a burst of %u", lane->driver,
		     received, sent, lane->bench_case->burst);
	lane->forwarded += sent;
}

static void
check_frame(const struct lane *lane, unsigned int index, const struct rte_mbuf *mbuf)
{
	const unsigned int length = lane->bench_case->length;
	const bool hashed = (mbuf->ol_flags & RTE_MBUF_F_RX_RSS_HASH) && mbuf->hash.rss != 0;
	uint8_t expected[RTE_MBUF_DEFAULT_DATAROOM];

	build_frame(lane, index, expected);
	if (mbuf->pkt_len != length || mbuf->data_len != length ||
	    memcmp(rte_pktmbuf_mtod(mbuf, void *), expected, length) != 0)
		errx(EXIT_FAILURE, "%s damaged or reordered frame %u", lane->driver, index);
	if (mbuf->port != lane->port || mbuf->packet_type != FRAME_TYPE ||
	    !(hashed || lane->bench_case->no_rss))
		errx(EXIT_FAILURE, "%s left out the port, packet type or hash", lane->driver);
}

/* The same frames go round for the whole run, so damage on any lap is still there at the end. */
void
lane_close(struct lane *lane)
{
	const unsigned int burst = lane->bench_case->burst;
	const uint64_t frames = lane->forwarded + burst;
	struct rte_mbuf *mbufs[MAX_BURST];
	struct mlxsim_counters counters;

	lane->model->step();
	if (rte_eth_rx_burst(lane->port, 0, mbufs, lane->poll_size) != burst)
		errx(EXIT_FAILURE, "%s lost frames of the last burst", lane->driver);
	for (unsigned int i = 0; i < burst; i++)
		check_frame(lane, i, mbufs[i]);
	rte_pktmbuf_free_bulk(mbufs, burst);

	counters = lane_counters(lane);
	if (counters.tx_frames != frames || counters.rx_frames != frames ||
	    counters.tx_bytes != frames * lane->bench_case->length)
		errx(EXIT_FAILURE,
		     "%s forwarded %" PRIu64 " frames, but the model sent %" PRIu64
		     " and received %" PRIu64,
		     lane->driver, frames, counters.tx_frames, counters.rx_frames);
	require(lane, "stop", rte_eth_dev_stop(lane->port));
	require(lane, "close", rte_eth_dev_close(lane->port));
}
