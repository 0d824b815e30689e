/* SPDX-License-Identifier: BSD-3-Clause */

#include "port.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>

#include <rte_dev.h>

const uint8_t port_rss_key[PORT_RSS_KEY_LEN] __rte_aligned(4) = {
	0x3b, 0x91, 0xe4, 0x07, 0x5d, 0xc8, 0x2a, 0xf6, 0x73, 0x1e, 0xb9, 0x40, 0x8c, 0xd5,
	0x62, 0xaf, 0x19, 0xfe, 0x84, 0x37, 0xca, 0x50, 0x0b, 0x9d, 0xe1, 0x6c, 0xb2, 0x48,
	0x25, 0xdb, 0x7a, 0x93, 0x0e, 0xc7, 0x56, 0xed, 0xa4, 0x31, 0x8f, 0x69,
};

static int
checked(uint16_t port, const char *action, int ret)
{
	if (ret < 0)
		fprintf(stderr, "port %u: cannot %s: %s\n", port, action, rte_strerror(-ret));
	return ret;
}

int
port_probe(const char *device, uint16_t *port)
{
	bool existed[RTE_MAX_ETHPORTS] = {false};
	uint16_t id;
	int ret;

	RTE_ETH_FOREACH_DEV(id)
		existed[id] = true;
	ret = rte_dev_probe(device);
	if (ret == 0) {
		RTE_ETH_FOREACH_DEV(id) {
			if (!existed[id]) {
				*port = id;
				return 0;
			}
		}
	}
	fprintf(stderr, "probing %s gave no port; check the name, and that its driver is loaded\n",
		device);
	return ret < 0 ? ret : -ENODEV;
}

static int
setup_rx_queue(uint16_t port, uint16_t queue, const struct port_config *config)
{
	struct rte_eth_dev_info info;
	const int ret = rte_eth_dev_info_get(port, &info);

	if (ret < 0)
		return ret;
	if (config->share_group != 0) {
		info.default_rxconf.share_group = config->share_group;
		info.default_rxconf.share_qid = queue;
	}
	return rte_eth_rx_queue_setup(port, queue, config->rx_descriptors, rte_socket_id(),
				      &info.default_rxconf, config->pool);
}

int
port_configure(uint16_t port, const struct port_config *config)
{
	struct rte_eth_conf conf = {
		.rxmode.mtu = config->mtu,
		.rxmode.offloads = config->rx_offloads,
		.txmode.offloads = config->tx_offloads,
	};
	const int socket = rte_socket_id();
	int ret;

	if (config->rss_types != 0) {
		conf.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
		conf.rx_adv_conf.rss_conf = (struct rte_eth_rss_conf){
			.rss_key = (uint8_t *)port_rss_key,
			.rss_key_len = PORT_RSS_KEY_LEN,
			.rss_hf = config->rss_types,
		};
	}
	ret = rte_eth_dev_configure(port, config->queues, config->queues, &conf);
	if (ret < 0)
		return checked(port, "configure", ret);
	for (uint16_t queue = 0; queue < config->queues; queue++) {
		ret = setup_rx_queue(port, queue, config);
		if (ret < 0)
			return checked(port, "set up an Rx queue", ret);
		ret = rte_eth_tx_queue_setup(port, queue, config->tx_descriptors, socket, NULL);
		if (ret < 0)
			return checked(port, "set up a Tx queue", ret);
	}
	return 0;
}

static int
wait_for_link(uint16_t port)
{
	const unsigned int poll_ms = 50, limit_ms = 20000;
	struct rte_eth_link link;

	for (unsigned int waited = 0; waited < limit_ms; waited += poll_ms) {
		int ret = rte_eth_link_get_nowait(port, &link);

		if (ret < 0 || link.link_status == RTE_ETH_LINK_UP)
			return ret;
		rte_delay_us_sleep(poll_ms * 1000);
	}
	return -ENOLINK;
}

int
port_start(uint16_t port)
{
	int ret = checked(port, "start", rte_eth_dev_start(port));

	return ret < 0 ? ret : checked(port, "get a link", wait_for_link(port));
}

int
port_stop(uint16_t port)
{
	return checked(port, "stop", rte_eth_dev_stop(port));
}

int
port_remove(uint16_t port)
{
	struct rte_eth_dev_info info;
	int ret = checked(port, "find its device", rte_eth_dev_info_get(port, &info));

	if (ret == 0)
		ret = checked(port, "close", rte_eth_dev_close(port));
	if (ret == 0)
		ret = checked(port, "remove its device", rte_dev_remove(info.device));
	return ret;
}

uint64_t
port_xstat(uint16_t port, const char *name)
{
	uint64_t id, value;

	RTE_VERIFY(rte_eth_xstats_get_id_by_name(port, name, &id) == 0 &&
		   rte_eth_xstats_get_by_id(port, &id, &value, 1) == 1);
	return value;
}
