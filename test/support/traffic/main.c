/* SPDX-License-Identifier: BSD-3-Clause */

/* Sends frames through any ethdev driver, and checks each one that comes back. */

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include <rte_cycles.h>
#include <rte_eal.h>

#include "support/model.h"
#include "support/rng.h"
#include "traffic.h"

#define MLX4_MIN_FRAME 17
#define POOL_CACHE 128
#define MAX_CALLS_PER_ROUND 8

/* When to give up. A stepped model has no clock, so rounds are counted instead. */
#define STALL_ROUNDS 10000
#define STALL_SECONDS 20

static int
create_pools(struct run *run)
{
	const struct options *options = &run->options;
	/* Drivers round ring sizes up, and may keep a ring of whole chains until the next burst. */
	const unsigned int rx = rte_align32pow2(RTE_MAX(options->rx_descriptors, 64U));
	const unsigned int tx = rte_align32pow2(RTE_MAX(options->tx_descriptors, 64U));
	const unsigned int per_port =
		options->queues * (rx + tx * options->segments) + rx / 2 * options->segments;

	for (unsigned int i = 0; i < 1U + options->two_pools; i++) {
		run->pools[i] = rte_pktmbuf_pool_create(i == 0 ? "traffic" : "traffic_tx",
							options->ports * per_port + 4 * POOL_CACHE,
							POOL_CACHE, 0, RTE_MBUF_DEFAULT_BUF_SIZE,
							rte_socket_id());
		if (run->pools[i] == NULL) {
			fprintf(stderr, "cannot create a pool: %s; give EAL more memory\n",
				rte_strerror(rte_errno));
			return -1;
		}
	}
	return 0;
}

static struct pool_audit
free_pools(struct run *run)
{
	struct pool_audit sum = {0};

	for (unsigned int i = 0; i < 1U + run->options.two_pools; i++) {
		const struct pool_audit audit = leak_audit_pool(run->pools[i]);

		sum.missing += audit.missing;
		sum.duplicated += audit.duplicated;
		sum.dirty += audit.dirty;
		rte_mempool_free(run->pools[i]);
	}
	return sum;
}

/* net_mlx4 hashes with this key whatever is configured, and leaves the hash big-endian. */
static void
choose_hash(struct port *port)
{
	static const uint8_t net_mlx4_key[PORT_RSS_KEY_LEN] __rte_aligned(4) = {
		0x2c, 0xc6, 0x81, 0xd1, 0x5b, 0xdb, 0xf4, 0xf7, 0xfc, 0xa2, 0x83, 0x19, 0xdb, 0x1a,
		0x3e, 0x94, 0x6b, 0x9e, 0x38, 0xd9, 0x2c, 0x9c, 0x03, 0xd1, 0xad, 0x99, 0x44, 0xa7,
		0xd9, 0x56, 0x3d, 0x59, 0x06, 0x3c, 0x25, 0xf3, 0xfc, 0x1f, 0xdc, 0x2a,
	};
	const bool net_mlx4 = strcmp(port->driver, "net_mlx4") == 0;

	port->rss_key = net_mlx4 ? net_mlx4_key : port_rss_key;
	port->big_endian_hash = net_mlx4;
}

static unsigned int
far_end(const struct options *options, unsigned int index)
{
	if (options->wire == WIRE_HALVES)
		return (index + options->ports / 2) % options->ports;
	return options->wire == WIRE_PAIR ? index ^ 1 : index;
}

/* net_mlx4 makes both ports of an adapter in one probe. */
static int
find_port(struct run *run, unsigned int index)
{
	const char *const *device = &run->options.devices[index];
	struct port *port = &run->ports[index];

	port->is_second = index > 0 && strcmp(device[0], device[-1]) == 0;
	if (!port->is_second)
		return port_probe(*device, &port->id);
	port->id = port[-1].id + 1;
	return 0;
}

static int
open_port(struct run *run, unsigned int index)
{
	const struct options *options = &run->options;
	struct port *port = &run->ports[index];
	struct port *peer = &run->ports[far_end(options, index)];
	const unsigned int group = index / RTE_MAX(options->share, 1U);
	struct rte_eth_dev_info info;

	if (find_port(run, index) < 0 || rte_eth_dev_info_get(port->id, &info) < 0 ||
	    rte_eth_macaddr_get(port->id, &port->mac) < 0)
		return -1;
	port->driver = info.driver_name;
	port->rss_types = options->rss ? info.flow_type_rss_offloads & PORT_RSS_TYPES : 0;
	if (options->rss && port->rss_types == 0) {
		fprintf(stderr, "%s has no RSS; use one queue, without --rss\n", port->driver);
		return -1;
	}
	choose_hash(port);
	port->stream.receiver = peer;
	if (info.switch_info.name != NULL && strncmp(info.switch_info.name, "mlx4", 4) == 0 &&
	    strcmp(port->driver, "net_mlxring") == 0)
		port->stream.shortest = MLX4_MIN_FRAME;
	port->rings = &run->rings[group];
	port->rings->share_group = options->share != 0 ? group + 1 : 0;
	for (unsigned int queue = 0; queue < options->queues; queue++) {
		struct backlog *backlog = &port->stream.backlogs[queue];

		backlog->mbufs = calloc(MAX_BURST, sizeof(struct rte_mbuf *));
		RTE_VERIFY(backlog->mbufs != NULL);
	}
	return 0;
}

static int
close_port(struct port *port)
{
	for (unsigned int queue = 0; queue < MAX_QUEUES; queue++)
		free(port->stream.backlogs[queue].mbufs);
	if (port_stop(port->id) < 0)
		return -1;
	return port->is_second ? rte_eth_dev_close(port->id) : port_remove(port->id);
}

static int
configure_port(const struct run *run, const struct port *port)
{
	const struct options *options = &run->options;
	const struct port_config config = {
		.pool = run->pools[0],
		.queues = options->queues,
		.rx_descriptors = options->rx_descriptors,
		.tx_descriptors = options->tx_descriptors,
		.tx_offloads = (options->fast_free ? RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE : 0) |
			       (options->segments > 1 ? RTE_ETH_TX_OFFLOAD_MULTI_SEGS : 0),
		.rss_types = port->rss_types,
		.share_group = port->rings->share_group,
	};

	/* In updates of 24.11, net_mlx5 makes a rule for its own address only on a VF. */
	if (RTE_VER_YEAR == 24 && strcmp(port->driver, "mlx5_pci") == 0 &&
	    rte_eth_promiscuous_enable(port->id) < 0)
		return -1;
	return port_configure(port->id, &config);
}

/*
 * A driver that does not show its table is expected to deal the queues out in turn. That fixes
 * the queue only if their number is a power of two; otherwise each flow must just keep its queue.
 */
static void
read_reta(struct port *port, uint16_t queues)
{
	struct rte_eth_rss_reta_entry64 groups[RTE_DIM(port->reta) / RTE_ETH_RETA_GROUP_SIZE];
	struct rte_eth_dev_info info;

	memset(groups, 0xff, sizeof(groups));
	if (rte_eth_dev_info_get(port->id, &info) == 0 && info.reta_size != 0 &&
	    info.reta_size <= RTE_DIM(port->reta) &&
	    rte_eth_dev_rss_reta_query(port->id, groups, info.reta_size) == 0) {
		port->reta_size = info.reta_size;
		for (unsigned int i = 0; i < port->reta_size; i++)
			port->reta[i] = groups[i / RTE_ETH_RETA_GROUP_SIZE]
						.reta[i % RTE_ETH_RETA_GROUP_SIZE];
	} else {
		port->reta_size = rte_is_power_of_2(queues) ? queues : 0;
		for (unsigned int i = 0; i < port->reta_size; i++)
			port->reta[i] = i;
	}
}

static int
start_ports(struct run *run, unsigned int cycle)
{
	for (unsigned int i = 0; i < run->options.ports; i++) {
		struct port *port = &run->ports[i];

		if (cycle > 0 && port_stop(port->id) < 0)
			return -1;
		if (cycle % 2 == 0 && configure_port(run, port) < 0)
			return -1;
		if (port_start(port->id) < 0)
			return -1;
		if (run->options.rss)
			read_reta(port, run->options.queues);
		port->stream.to_build = run->options.count;
	}
	return 0;
}

/*
 * The number of calls varies, so that the rings are met at every level of filling. So does the
 * port that goes first, or it would take all the room and all the frames of a shared ring.
 */
static int
run_round(struct run *run)
{
	const unsigned int ports = run->options.ports, queues = run->options.queues;
	const unsigned int first = rng_range(&run->rng, 0, ports - 1);
	const unsigned int sends = rng_range(&run->rng, 1, MAX_CALLS_PER_ROUND);
	const unsigned int polls = rng_range(&run->rng, 1, MAX_CALLS_PER_ROUND) * queues;
	int moved = 0;

	for (unsigned int call = 0; call < sends; call++) {
		for (unsigned int i = first; i < first + ports; i++) {
			const int ret = send_burst(run, &run->ports[i % ports]);

			if (ret < 0)
				return ret;
			moved += ret;
		}
	}
	model_step();
	for (unsigned int call = 0; call < polls; call++) {
		for (unsigned int i = first; i < first + ports; i++) {
			const int ret = receive_burst(run, &run->ports[i % ports], call % queues);

			if (ret < 0)
				return ret;
			moved += ret;
		}
	}
	return moved;
}

static bool
stalled(uint64_t idle_rounds, uint64_t idle_since)
{
	if (model_is_stepped())
		return idle_rounds > STALL_ROUNDS;
	/* The model's thread may be waiting for this core. */
	sched_yield();
	return rte_get_timer_cycles() - idle_since > STALL_SECONDS * rte_get_timer_hz();
}

static int
exchange_frames(struct run *run)
{
	const struct totals *totals = &run->totals;
	const uint64_t goal = totals->received + (uint64_t)run->options.count * run->options.ports;
	uint64_t idle_rounds = 0, idle_since = rte_get_timer_cycles();

	while (totals->received < goal) {
		const int moved = run_round(run);

		if (moved < 0)
			return -1;
		if (moved > 0) {
			idle_rounds = 0;
			idle_since = rte_get_timer_cycles();
		} else if (stalled(++idle_rounds, idle_since)) {
			fprintf(stderr,
				"stalled: %" PRIu64 " frames sent, %" PRIu64 " of %" PRIu64
				" received\n",
				totals->sent, totals->received, goal);
			return -1;
		}
	}
	/* One more round shows a frame that is delivered once too often. */
	return run_round(run) < 0 ? -1 : 0;
}

/* ethdev does not promise that statistics outlive a queue's set-up, and net_mlx5's do not. */
static void
collect_stats(struct port *port)
{
	struct rte_eth_stats stats;

	if (rte_eth_stats_get(port->id, &stats) < 0)
		return;
	port->stats.ipackets += stats.ipackets;
	port->stats.opackets += stats.opackets;
	port->stats.ibytes += stats.ibytes;
	port->stats.obytes += stats.obytes;
	port->stats.imissed += stats.imissed;
	port->stats.ierrors += stats.ierrors;
	port->stats.oerrors += stats.oerrors;
	port->stats.rx_nombuf += stats.rx_nombuf;
	rte_eth_stats_reset(port->id);
}

static int
run_all(struct run *run)
{
	const struct leak_counts baseline = leak_baseline();
	int ret = 0;

	if (create_pools(run) < 0)
		return -1;
	for (unsigned int i = 0; i < run->options.ports; i++)
		if (open_port(run, i) < 0)
			return -1;
	for (unsigned int cycle = 0; ret == 0 && cycle <= run->options.restarts; cycle++) {
		if (start_ports(run, cycle) < 0)
			return -1;
		ret = exchange_frames(run);
		for (unsigned int i = 0; i < run->options.ports; i++)
			collect_stats(&run->ports[i]);
	}
	report_traffic(stdout, run);
	/* After a fault the driver's state is unknown, and closing could only obscure the cause. */
	for (unsigned int i = run->options.ports; ret == 0 && i-- > 0;)
		ret = close_port(&run->ports[i]);
	if (ret == 0) {
		const struct pool_audit mbufs = free_pools(run);
		const struct leak_counts leaks = leak_since(&baseline);

		report_leaks(stdout, &mbufs, &leaks);
	}
	report_end(stdout, ret == 0);
	return ret;
}

int
main(int argc, char **argv)
{
	static struct run run;
	int eal_argc = 1;

	/* Our options come first, so that a mistake in them touches no device. */
	while (eal_argc < argc && strcmp(argv[eal_argc], "--") != 0)
		eal_argc++;
	if (eal_argc == argc) {
		options_parse(&run.options, argc, argv); /* for --help */
		fputs("traffic: put EAL's options and -- first; see --help\n", stderr);
		return 2;
	}
	options_parse(&run.options, argc - eal_argc, argv + eal_argc);
	run.rng = run.options.seed;
	rte_openlog_stream(stderr);
	if (rte_eal_init(eal_argc, argv) < 0 || run_all(&run) < 0)
		return EXIT_FAILURE;
	rte_eal_cleanup();
	return EXIT_SUCCESS;
}
