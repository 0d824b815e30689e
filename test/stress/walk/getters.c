/* SPDX-License-Identifier: BSD-3-Clause */

/* Compares all that ethdev's getters show with the oracle. */

#include <errno.h>
#include <string.h>

#include <rte_power_intrinsics.h>

#include "walk.h"

static void
check_addresses(const struct port *port)
{
	const struct rte_ether_addr own = unicast_address(port, port->own_address);
	struct rte_ether_addr addresses[2 * ADDRESSES];
	unsigned int more = 0;

	CHECK_EQ(rte_eth_macaddrs_get(port->id, addresses, RTE_DIM(addresses)), RTE_DIM(addresses));
	EXPECT(rte_is_same_ether_addr(addresses, &own), "the port has another address");
	for (unsigned int i = 1; i < RTE_DIM(addresses); i++)
		if (!rte_is_zero_ether_addr(&addresses[i]))
			more |= RTE_BIT32(addresses[i].addr_bytes[RTE_ETHER_ADDR_LEN - 1]);
	expect_equal(more, port->more_addresses, "the set of added addresses");
}

static void
check_rss(const struct port *port)
{
	struct rte_eth_rss_reta_entry64 groups[MAX_TABLE / RTE_ETH_RETA_GROUP_SIZE];
	uint8_t key[PORT_RSS_KEY_LEN];
	struct rte_eth_rss_conf conf = {.rss_key = key, .rss_key_len = sizeof(key)};

	CHECK_EQ(rte_eth_dev_rss_hash_conf_get(port->id, &conf), 0);
	/* ConnectX-3 adds the types for IPv6 with extension headers. */
	expect_equal(conf.rss_hf & PORT_RSS_TYPES, port->rss.types, "the RSS types");
	if (port->rss.types == 0)
		return;
	EXPECT(memcmp(key, port->rss.key, sizeof(key)) == 0, "the RSS key is another");
	memset(groups, 0xff, sizeof(groups));
	CHECK_EQ(rte_eth_dev_rss_reta_query(port->id, groups, port->rss.size), 0);
	for (unsigned int i = 0; i < port->rss.size; i++)
		expect_equal(groups[i / RTE_ETH_RETA_GROUP_SIZE].reta[i % RTE_ETH_RETA_GROUP_SIZE],
			     port->rss.table[i], "an entry of the RSS table");
}

static void
check_rxq(const struct port *port, uint16_t queue)
{
	const struct rxq *rxq = &port->rxqs[queue];
	const enum pool first_pool = rxq->setup.split != 0 ? POOL_SMALL : rxq->setup.pool;
	struct rte_eth_rxq_info info;

	expect_equal(rte_eth_rx_queue_info_get(port->id, queue, &info), 0, "an Rx queue's query");
	expect_equal(info.queue_state == RTE_ETH_QUEUE_STATE_STARTED, rxq->running,
		     "whether an Rx queue runs");
	expect_equal(info.nb_desc, rxq->setup.descs, "an Rx queue's size");
	EXPECT(info.mp == walk.pools[first_pool], "Rx queue %u has another pool", queue);
	expect_equal(has(info.conf.offloads, RTE_ETH_RX_OFFLOAD_VLAN_STRIP), rxq_strips(port, rxq),
		     "whether an Rx queue strips");
}

static void
check_txq(const struct port *port, uint16_t queue)
{
	const struct txq *txq = &port->txqs[queue];
	struct rte_eth_txq_info info;

	expect_equal(rte_eth_tx_queue_info_get(port->id, queue, &info), 0, "a Tx queue's query");
	expect_equal(info.queue_state == RTE_ETH_QUEUE_STATE_STARTED, txq->running,
		     "whether a Tx queue runs");
	expect_equal(info.nb_desc, txq->descs, "a Tx queue's size");
}

void
getters_check(struct port *port)
{
	const uint64_t offloads = port->config.rx_offloads;
	const int vlan = rte_eth_dev_get_vlan_offload(port->id);
	uint16_t mtu;

	CHECK_EQ(rte_eth_dev_get_mtu(port->id, &mtu), 0);
	expect_equal(mtu, port->config.mtu, "the MTU");
	EXPECT(!port->started || walk.interface_mtu >= mtu,
	       "the interface has MTU %u, and port %c %u", walk.interface_mtu, port->name, mtu);
	expect_equal(rte_eth_promiscuous_get(port->id), port->promiscuous, "promiscuous mode");
	expect_equal(rte_eth_allmulticast_get(port->id), port->all_multicast, "all-multicast mode");
	expect_equal(has(vlan, RTE_ETH_VLAN_STRIP_OFFLOAD),
		     has(offloads, RTE_ETH_RX_OFFLOAD_VLAN_STRIP), "VLAN stripping");
	expect_equal(has(vlan, RTE_ETH_VLAN_FILTER_OFFLOAD),
		     has(offloads, RTE_ETH_RX_OFFLOAD_VLAN_FILTER), "VLAN filtering");
	check_addresses(port);
	if (port->configured)
		check_rss(port);
	for (uint16_t queue = 0; queue < QUEUES; queue++) {
		if (port->rxqs[queue].set_up)
			check_rxq(port, queue);
		if (port->txqs[queue].set_up)
			check_txq(port, queue);
	}
}

#define EXPECT_EINVAL(call) expect_equal(call, -EINVAL, #call)

static void
query_missing_rxq(uint16_t port, uint16_t queue)
{
	struct rte_power_monitor_cond condition;
	struct rte_eth_burst_mode mode;
	struct rte_eth_rxq_info info;

	EXPECT_EINVAL(rte_eth_rx_queue_info_get(port, queue, &info));
	EXPECT_EINVAL(rte_eth_rx_burst_mode_get(port, queue, &mode));
	EXPECT_EINVAL(rte_eth_get_monitor_addr(port, queue, &condition));
	EXPECT_EINVAL(rte_eth_dev_rx_intr_enable(port, queue));
	EXPECT_EINVAL(rte_eth_dev_rx_intr_disable(port, queue));
	EXPECT_EINVAL(rte_eth_dev_rx_queue_start(port, queue));
	EXPECT_EINVAL(rte_eth_dev_rx_queue_stop(port, queue));
	tally("queries of Rx queues that are not set up");
}

static void
query_missing_txq(uint16_t port, uint16_t queue)
{
	struct rte_eth_burst_mode mode;
	struct rte_eth_txq_info info;

	EXPECT_EINVAL(rte_eth_tx_queue_info_get(port, queue, &info));
	EXPECT_EINVAL(rte_eth_tx_burst_mode_get(port, queue, &mode));
	EXPECT_EINVAL(rte_eth_tx_done_cleanup(port, queue, 0));
	EXPECT_EINVAL(rte_eth_dev_tx_queue_start(port, queue));
	EXPECT_EINVAL(rte_eth_dev_tx_queue_stop(port, queue));
}

static void
query_running_rxq(const struct port *port, uint16_t queue)
{
	const struct ring *ring = port->rxqs[queue].ring;
	const unsigned int waiting = (ring->head - ring->tail) * ring->descs_per_frame;
	struct rte_eth_burst_mode mode;

	CHECK_EQ(rte_eth_rx_burst_mode_get(port->id, queue, &mode), 0);
	expect_equal(strstr(mode.info, "Striding") != NULL, ring->strides,
		     "whether a queue strides");
	/* Fillers and flushes count too, and a poll may have passed over a frame that failed. */
	if (ring->strides || port->rxqs[queue].suspect)
		return;
	for (unsigned int at = ring->tail; at != ring->head; at++)
		if (ring_may_skip(ring, &ring->arrivals[at % BACKLOG]))
			return;
	expect_equal(rte_eth_rx_queue_count(port->id, queue), waiting, "rte_eth_rx_queue_count()");
	expect_equal(rte_eth_rx_descriptor_status(port->id, queue, 0) == RTE_ETH_RX_DESC_DONE,
		     waiting > 0, "whether the first Rx descriptor is done");
}

/* Offset 0 is where the next packet goes, so the newest packet has the last offset. */
static void
query_running_txq(const struct port *port, uint16_t queue)
{
	const struct txq *txq = &port->txqs[queue];

	EXPECT_EINVAL(rte_eth_tx_descriptor_status(port->id, queue, txq->descs));
	if (txq->suspect || txq->user == SECONDARY)
		return;
	if (txq->head == txq->tail)
		expect_equal(rte_eth_tx_descriptor_status(port->id, queue, 0), RTE_ETH_TX_DESC_DONE,
			     "the status of an idle queue's next Tx descriptor");
	else if (!port->devargs.inlines && !txq->departures[txq->tail % BACKLOG].may_be_dropped &&
		 txq->departures[txq->tail % BACKLOG].packet.length > RTE_ETHER_MIN_LEN)
		expect_equal(rte_eth_tx_descriptor_status(port->id, queue, txq->descs - 1),
			     RTE_ETH_TX_DESC_FULL, "the status of the newest Tx descriptor");
}

void
step_query_queues(struct port *port)
{
	for (uint16_t queue = 0; queue < port->config.rx_queues; queue++) {
		note("Rx queue %c%u is queried", port->name, queue);
		if (!port->rxqs[queue].set_up)
			query_missing_rxq(port->id, queue);
		else if (port->rxqs[queue].running)
			query_running_rxq(port, queue);
	}
	for (uint16_t queue = 0; queue < port->config.tx_queues; queue++) {
		note("Tx queue %c%u is queried", port->name, queue);
		if (!port->txqs[queue].set_up)
			query_missing_txq(port->id, queue);
		else if (port->txqs[queue].running)
			query_running_txq(port, queue);
	}
}

void
step_clean_up(struct port *port)
{
	const uint16_t queue = roll(0, port->config.tx_queues - 1);
	const uint32_t most = roll(0, 8);
	int freed;

	if (port->txqs[queue].user == SECONDARY)
		return;
	call_begin(ANY_COMMAND, "rte_eth_tx_done_cleanup(%c, %u, %u)", port->name, queue, most);
	freed = rte_eth_tx_done_cleanup(port->id, queue, most);
	call_end(freed, false);
	EXPECT(most == 0 || freed <= (int)most, "it freed %d", freed);
}
