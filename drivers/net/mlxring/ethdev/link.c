/* SPDX-License-Identifier: BSD-3-Clause */

/* A port's link state and flow control, both of which the kernel's interface owns. */

#include <errno.h>
#include <string.h>

#include <rte_cycles.h>

#include "base/ipc.h"
#include "base/netdev.h"
#include "ethdev.h"

#define LINK_POLLS 90
#define LINK_POLL_US 100000

int
mx_link_read(struct rte_eth_dev *dev)
{
	/* Keeps an older reading from being stored after a newer one. */
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct mx_port *port = mx_port_of(dev);
	struct rte_eth_link link = {0};
	int ret = -EIO;

	pthread_mutex_lock(&lock);
	if (!port->shared.removed)
		ret = mx_netdev_link(port->ifindex, &link, &port->shared.modes);
	rte_eth_linkstatus_set(dev, &link);
	pthread_mutex_unlock(&lock);
	return ret;
}

int
mx_link_wait(struct rte_eth_dev *dev, bool wait, int (*read)(struct rte_eth_dev *dev))
{
	for (int polls = wait && dev->data->dev_started ? LINK_POLLS : 1;;) {
		struct rte_eth_link link;
		int ret = read(dev);

		rte_eth_linkstatus_get(dev, &link);
		if (ret < 0 || link.link_status || --polls == 0)
			return ret;
		rte_delay_us_sleep(LINK_POLL_US);
	}
}

int
mx_link_update(struct rte_eth_dev *dev, int wait)
{
	return mx_link_wait(dev, wait, mx_link_read);
}

static int
set_up(struct rte_eth_dev *dev, bool up)
{
	int ret = mx_netdev_set_up(mx_port_of(dev)->ifindex, up);

	return ret < 0 ? ret : mx_link_read(dev);
}

int
mx_link_up(struct rte_eth_dev *dev)
{
	return set_up(dev, true);
}

int
mx_link_down(struct rte_eth_dev *dev)
{
	return set_up(dev, false);
}

/* A secondary may be in another network namespace, so it asks the primary. */
int
mx_ethtool_get(const struct rte_eth_dev *dev, void *command, size_t size)
{
	struct mx_message message = {.topic = MX_ASK_ETHTOOL, .port_id = dev->data->port_id};
	int ret;

	if (mx_is_primary())
		return mx_netdev_ethtool(mx_port_of(dev)->ifindex, command, NULL);
	RTE_VERIFY(size <= sizeof(message.payload));
	memcpy(message.payload, command, size);
	ret = mx_ipc_ask(&message, NULL);
	memcpy(command, message.payload, size);
	return ret;
}

int
mx_flow_ctrl_get(struct rte_eth_dev *dev, struct rte_eth_fc_conf *conf)
{
	struct ethtool_pauseparam pause = {.cmd = ETHTOOL_GPAUSEPARAM};
	const int ret = mx_ethtool_get(dev, &pause, sizeof(pause));

	if (ret < 0)
		return MX_FAIL(-ret, "%s: cannot read flow control: %s", dev->data->name,
			       rte_strerror(-ret));
	*conf = (struct rte_eth_fc_conf){
		.autoneg = pause.autoneg,
		.mode = (pause.rx_pause ? RTE_ETH_FC_RX_PAUSE : 0) |
			(pause.tx_pause ? RTE_ETH_FC_TX_PAUSE : 0),
	};
	return 0;
}

int
mx_flow_ctrl_set(struct rte_eth_dev *dev, struct rte_eth_fc_conf *conf)
{
	struct ethtool_pauseparam pause = {
		.cmd = ETHTOOL_SPAUSEPARAM,
		.autoneg = conf->autoneg,
		.rx_pause = (conf->mode & RTE_ETH_FC_RX_PAUSE) != 0,
		.tx_pause = (conf->mode & RTE_ETH_FC_TX_PAUSE) != 0,
	};

	if ((unsigned int)conf->mode > RTE_ETH_FC_FULL)
		return MX_FAIL(EINVAL,
			       "%s: flow control mode %d is unknown; give an RTE_ETH_FC_ one",
			       dev->data->name, conf->mode);
	return mx_netdev_ethtool(mx_port_of(dev)->ifindex, &pause,
				 conf->autoneg ? "negotiate flow control (try without autoneg)"
					       : "set flow control");
}
