/* SPDX-License-Identifier: BSD-3-Clause */

/* Control calls in random order, each with packets under way. */

#include <errno.h>

#include "rig.h"

#define MANY_QUEUES 16
#define FEWEST_DESCS 16

static unsigned int restarts;

static uint16_t
port_id(void)
{
	return rig.ports[0].port;
}

static uint16_t
random_queue(void)
{
	return rig_random(0, rig.ports[0].config.queues - 1);
}

static void
restart(void)
{
	rig_stop();
	CHECK_EQ(rig_start(), 0);
	restarts++;
}

static void
reopen(void)
{
	rig_stop();
	rig_balance_after_a_stop();
	rig_close();
	rig_open();
}

/* The pool cannot fill the largest rings, so those must fail to start and leave nothing behind. */
static void
reconfigure(void)
{
	struct port_config config = rig.ports[0].config;
	struct rte_eth_dev_info info;
	int ret;

	CHECK_EQ(rte_eth_dev_info_get(port_id(), &info), 0);
	rig_stop();
	rig_balance_after_a_stop();
	do {
		const uint16_t rx_max = info.rx_desc_lim.nb_max, tx_max = info.tx_desc_lim.nb_max;
		const uint16_t rx[] = {0, 1, 63, 63, 1000, rx_max, rx_max + 1};
		const uint16_t tx[] = {0, 1, 63, 63, 63, 1000, 1000, tx_max, tx_max + 1};
		const uint16_t queues[] = {1, 1, 3, 3, MANY_QUEUES, info.max_rx_queues + 1};

		config.queues = RIG_PICK(queues);
		config.rx_descriptors = RIG_PICK(rx);
		config.tx_descriptors = config.queues < MANY_QUEUES ? RIG_PICK(tx) : DESCS;
		config.rss_types = config.queues > 1 ? RTE_ETH_RSS_IP : 0;
		for (unsigned int i = 0; i < rig.count; i++) {
			/* No queues at all, which also takes the port out of its share group. */
			CHECK_EQ(rte_eth_dev_configure(rig.ports[i].port, 0, 1,
						       &(struct rte_eth_conf){0}),
				 0);
			rig.ports[i].config = config;
		}
		ret = rig_configure();
		CHECK_EQ(ret, config.queues > info.max_rx_queues ||
					      config.rx_descriptors > rx_max ||
					      config.tx_descriptors > tx_max
				      ? -EINVAL
				      : 0);
		if (ret == 0 && (ret = rig_start()) < 0) {
			CHECK_EQ(ret, -ENOMEM);
			CHECK(config.queues * RTE_MAX(config.rx_descriptors, 256) >= RIG_POOL_SIZE);
			rig_stop();
			CHECK(rte_mempool_full(rig.rx_pool));
		}
	} while (ret < 0);
	restarts++;
}

static void
restart_rx_queue(void)
{
	const uint16_t queue = random_queue();

	CHECK_EQ(rte_eth_dev_rx_queue_stop(port_id(), queue), 0);
	rig_inject(rig_random(0, 8));
	rig_step();
	CHECK_EQ(rte_eth_dev_rx_queue_start(port_id(), queue), 0);
}

static void
restart_tx_queue(void)
{
	const uint16_t queue = random_queue();

	CHECK_EQ(rte_eth_dev_tx_queue_stop(port_id(), queue), 0);
	rig_balance_after_a_stop();
	if (rig_random(0, 1) == 0)
		CHECK_EQ(rte_eth_tx_queue_setup(port_id(), queue, rig_random(0, 300), 0, NULL), 0);
	CHECK_EQ(rte_eth_dev_tx_queue_start(port_id(), queue), 0);
}

/* None of these may cost a packet. */
static void
make_harmless_call(void)
{
	const uint16_t port = port_id();

	switch (rig_random(0, 5)) {
	case 0:
		CHECK_EQ(rte_eth_dev_set_mtu(port, RTE_ETHER_MTU - RTE_VLAN_HLEN), 0);
		break;
	case 1:
		CHECK(rte_eth_dev_set_mtu(port, 9000) < 0);
		break;
	case 2:
		CHECK_EQ(rig_random(0, 1) ? rte_eth_allmulticast_enable(port)
					  : rte_eth_allmulticast_disable(port),
			 0);
		break;
	case 3:
		CHECK_EQ(rte_eth_dev_configure(port, 1, 1, &(struct rte_eth_conf){0}), -EBUSY);
		break;
	case 4:
		CHECK(rte_eth_tx_done_cleanup(port, random_queue(), 0) >= 0);
		break;
	default:
		CHECK(rte_eth_rx_queue_count(port, random_queue()) >= 0);
	}
}

static void
make_calls(uint64_t calls, uint64_t least_restarts, bool reconfigures)
{
	static void (*const drastic[])(void) = {
		reconfigure,	  reopen,	    restart,	      restart,	       restart,
		restart_rx_queue, restart_rx_queue, restart_tx_queue, restart_tx_queue};

	for (uint64_t call = 0; call < calls || restarts < least_restarts; call++) {
		rig_send(rig_random(0, 8));
		rig_inject(rig_random(0, 8));
		if (rig_random(0, 1) == 0)
			rig_step();
		rig_poll(rig_random(0, 3));
		if (rig_random(0, 9) > 0) {
			make_harmless_call();
			rig_balance();
			continue;
		}
		drastic[rig_random(reconfigures ? 0 : 2, RTE_DIM(drastic) - 1)]();
		rig_balance_after_a_stop();
		rig_pass(8);
	}
}

CASE(random_calls_under_traffic)
{
	rig_init();
	rig_open();
	make_calls(rig_scaled(5000), rig_scaled(200), true);
	rig_close();
}

CASE(random_calls_with_the_most_queues)
{
	struct port_config *config = &rig.ports[0].config;
	struct rte_eth_dev_info info;

	rig.rx_pool = new_pool((RTE_MAX_QUEUES_PER_PORT + 8) * FEWEST_DESCS);
	rig_init();
	CHECK_EQ(rig_probe(), 0);
	CHECK_EQ(rte_eth_dev_info_get(port_id(), &info), 0);
	config->queues = RTE_MIN(info.max_rx_queues, info.max_tx_queues);
	config->rx_descriptors = FEWEST_DESCS;
	config->rss_types = RTE_ETH_RSS_IP;
	rig_open();
	make_calls(rig_scaled(40), rig_scaled(1), false);
	rig_close();
}
