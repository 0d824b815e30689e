/* SPDX-License-Identifier: BSD-3-Clause */

/* A port's configuration and its MTU. */

#include <errno.h>
#include <inttypes.h>

#include "walk.h"

/* 494 and 2030 just fit the small and the plain mbufs, with a tag. */
static const uint16_t mtus[] = {494, 498, 1500, 1500, 1500, 1500, 2026, 2030, 2032, 4000, MAX_MTU};

static uint64_t
some_of(const uint64_t *offloads, size_t count, uint64_t offered)
{
	const unsigned int rarity = roll(1, 6);
	uint64_t chosen = 0;

	for (size_t i = 0; i < count; i++)
		chosen |= one_in(rarity) ? offloads[i] : 0;
	return chosen & offered;
}

static struct config
random_config(const struct port *port)
{
	static const uint64_t rx[] = {RTE_ETH_RX_OFFLOAD_CHECKSUM, RTE_ETH_RX_OFFLOAD_VLAN_STRIP,
				      RTE_ETH_RX_OFFLOAD_VLAN_FILTER, RTE_ETH_RX_OFFLOAD_KEEP_CRC,
				      RTE_ETH_RX_OFFLOAD_SCATTER};
	static const uint64_t tx[] = {RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM |
					      RTE_ETH_TX_OFFLOAD_TCP_CKSUM,
				      RTE_ETH_TX_OFFLOAD_TCP_TSO, RTE_ETH_TX_OFFLOAD_VLAN_INSERT};
	struct rte_eth_hairpin_cap hairpin;
	struct config config;

	config.rx_queues = roll(1, RTE_MIN(QUEUES, port->info.max_rx_queues));
	config.tx_queues = roll(1, QUEUES - 1);
	config.mtu = PICK(mtus);
	config.rx_offloads = some_of(rx, RTE_DIM(rx), port->info.rx_offload_capa);
	config.max_lro = roll(4000, 9000);
	if (one_in(5) && has(port->info.rx_offload_capa, RTE_ETH_RX_OFFLOAD_TCP_LRO)) {
		config.rx_offloads |= RTE_ETH_RX_OFFLOAD_TCP_LRO;
		/* Most such ports should be ones that can work. */
		config.rx_offloads |= one_in(4) ? 0 : RTE_ETH_RX_OFFLOAD_SCATTER;
		config.rx_offloads &= one_in(4) ? UINT64_MAX : ~RTE_ETH_RX_OFFLOAD_KEEP_CRC;
	}
	config.tx_offloads = some_of(tx, RTE_DIM(tx), port->info.tx_offload_capa);
	config.tx_offloads |= one_in(4) ? 0 : RTE_ETH_TX_OFFLOAD_MULTI_SEGS;
	if (one_in(4))
		config.tx_offloads |=
			port->info.tx_offload_capa & RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	if (walk.can_wait && !one_in(3))
		config.tx_offloads |= RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP;
	config.interrupts = one_in(8);
	config.has_hairpin = rte_eth_dev_hairpin_capability_get(port->id, &hairpin) == 0 &&
			     !one_in(3) && !neighbour(port)->config.loopback;
	/* A frame keeps its address in a hairpin, so loopback could turn it around for ever. */
	config.loopback = !walk.mlx4 && !config.has_hairpin &&
			  !neighbour(port)->config.has_hairpin && one_in(3);
	return config;
}

static void
spread(struct rss *rss, uint16_t queues)
{
	if (walk.mlx4)
		rss->size = rss->types != 0 ? rte_align32prevpow2(queues) : 1;
	else
		rss->size = rte_is_power_of_2(queues) ? queues : MAX_TABLE;
	for (unsigned int i = 0; i < rss->size; i++)
		rss->table[i] = i % queues;
}

static int
configure(const struct port *port, const struct config *config, struct rss *rss)
{
	const struct rte_eth_conf conf = {
		.rxmode = {.mq_mode = rss->types != 0 ? RTE_ETH_MQ_RX_RSS : RTE_ETH_MQ_RX_NONE,
			   .mtu = config->mtu,
			   .max_lro_pkt_size = config->max_lro,
			   .offloads = config->rx_offloads},
		.txmode.offloads = config->tx_offloads,
		.rx_adv_conf.rss_conf = {.rss_key = rss->key,
					 .rss_key_len = sizeof(rss->key),
					 .rss_hf = rss->types},
		.lpbk_mode = config->loopback,
		.intr_conf.rxq = config->interrupts,
	};

	call_begin(ANY_COMMAND,
		   "rte_eth_dev_configure(%c, %u, %u): MTU %u, offloads %#" PRIx64 " and %#" PRIx64
		   ", RSS %#" PRIx64 "%s%s",
		   port->name, config->rx_queues, config->tx_queues, config->mtu,
		   config->rx_offloads, config->tx_offloads, rss->types,
		   config->interrupts ? ", interrupts" : "", config->loopback ? ", loopback" : "");
	return rte_eth_dev_configure(port->id, config->rx_queues + config->has_hairpin,
				     config->tx_queues + config->has_hairpin, &conf);
}

/* The queues that a configuration has room for stay set up. */
static void
trim_queues(struct port *port)
{
	for (uint16_t i = 0; i < QUEUES; i++) {
		port->rxqs[i].set_up &= i < port->config.rx_queues;
		port->rxqs[i].has_been_changed = true;
		port->txqs[i].set_up &= i < port->config.tx_queues;
	}
}

void
step_configure(struct port *port)
{
	const struct port *other = neighbour(port);
	const struct config former = port->config;
	struct config config = random_config(port);
	struct rss rss;

	rss_randomize(&rss);
	/* The members of a share group must agree. */
	if (other->configured && one_in(2)) {
		config.mtu = other->config.mtu;
		config.max_lro = other->config.max_lro;
		config.rx_offloads = other->config.rx_offloads & port->info.rx_offload_capa;
		config.interrupts = other->config.interrupts;
		rss.types = other->rss.types;
	}
	rss.types &= port->info.flow_type_rss_offloads;
	spread(&rss, config.rx_queues);
	ledger_before_clearing(port);
	port->configured = call_end(configure(port, &config, &rss), false);
	if (port->configured) {
		port->config = config;
		port->rss = rss;
	} else {
		/* ethdev releases every queue when a driver refuses a configuration. */
		port->config.rx_queues = port->config.tx_queues = 0;
		port->config.has_hairpin = false;
	}
	hairpin_set_up(port);
	ledger_after_clearing(port);
	trim_queues(port);
	/* Former hairpin queues stay so until they are set up again. */
	if (former.has_hairpin && former.rx_queues < port->config.rx_queues)
		rxq_set_up(port, former.rx_queues);
	if (former.has_hairpin && former.tx_queues < port->config.tx_queues)
		txq_set_up(port, former.tx_queues);
	if (one_in(4))
		return;
	for (uint16_t i = 0; i < port->config.rx_queues; i++)
		rxq_set_up(port, i);
	for (uint16_t i = 0; i < port->config.tx_queues; i++)
		txq_set_up(port, i);
}

void
step_set_mtu(struct port *port)
{
	const struct port *other = neighbour(port);
	const uint16_t mtu = PICK(mtus), before = walk.interface_mtu;
	bool fits = true, worked;

	for (uint16_t i = 0; port->started && i < port->config.rx_queues; i++)
		fits &= ring_holds(port, &port->rxqs[i], mtu);
	call_begin(ANY_COMMAND, "rte_eth_dev_set_mtu(%c, %u)", port->name, mtu);
	worked = call_end(rte_eth_dev_set_mtu(port->id, mtu), !fits);
	cable_read_mtu();
	if (!worked) {
		expect_equal(walk.interface_mtu, before, "the interface's MTU");
		return;
	}
	port->config.mtu = mtu;
	trim_queues(port);
	EXPECT(walk.interface_mtu == mtu ||
		       (walk.interface_mtu > mtu && walk.interface_mtu <= other->config.mtu),
	       "the interface has MTU %u", walk.interface_mtu);
}
