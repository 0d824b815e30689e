/* SPDX-License-Identifier: BSD-3-Clause */

/* The ethdev operations of a port, other than those of queues and statistics. */

#include <errno.h>
#include <string.h>

#include <rte_cycles.h>
#include <rte_malloc.h>
#include <rte_string_fns.h>

#include "log.h"
#include "mr.h"
#include "netdev.h"
#include "port.h"
#include "xstats.h"

#define TX_DRAIN_US 1000
#define LINK_POLLS 90
#define LINK_POLL_US 100000

void *
mx_queue_alloc(const struct mx_port *port, size_t size, size_t tail_size, int socket)
{
	size_t total = RTE_CACHE_LINE_ROUNDUP(size) + tail_size;
	void *queue = rte_zmalloc_socket("mlxring_queue", total, RTE_CACHE_LINE_SIZE, socket);

	if (queue == NULL)
		MX_LOG(ERR,
		       "%s: no %zu bytes for a queue on socket %d; give it memory with "
		       "--socket-mem, or raise --socket-limit",
		       port->data->name, total, socket);
	return queue;
}

static int
port_info(struct rte_eth_dev *dev, struct rte_eth_dev_info *info)
{
	const struct mx_port *port = mx_port_of(dev);
	const struct mx_limits *limits = &port->limits;

	info->if_index = port->ifindex;
	info->min_mtu = RTE_ETHER_MIN_MTU;
	info->max_mtu = limits->mtu;
	info->max_rx_pktlen = limits->mtu + RTE_ETHER_HDR_LEN + RTE_ETHER_CRC_LEN;
	info->switch_info.name = port->adapter->name;
	info->switch_info.domain_id = port->adapter->domain;
	info->switch_info.port_id = dev->data->port_id;
	mx_queues_info(port, info);
	mx_steer_info(port, info);
	return 0;
}

static int
port_configure(struct rte_eth_dev *dev)
{
	return mx_rss_configure(mx_port_of(dev));
}

static int
link_update(struct rte_eth_dev *dev, int wait)
{
	struct rte_eth_link link;

	for (int polls = wait && dev->data->dev_started ? LINK_POLLS : 1;;) {
		if (mx_netdev_link(mx_port_of(dev)->ifindex, &link) < 0 || link.link_status ||
		    --polls == 0)
			break;
		rte_delay_us_sleep(LINK_POLL_US);
	}
	return rte_eth_linkstatus_set(dev, &link);
}

static int
link_up(struct rte_eth_dev *dev)
{
	return mx_netdev_set_up(mx_port_of(dev)->ifindex, true);
}

static int
link_down(struct rte_eth_dev *dev)
{
	return mx_netdev_set_up(mx_port_of(dev)->ifindex, false);
}

/* The kernel's MTU is shared with the host, so it is raised when needed but never lowered here. */
static int
prepare_netdev(const struct mx_port *port)
{
	uint16_t mtu;
	int ret = mx_netdev_mtu(port->ifindex, &mtu);

	if (ret == 0 && mtu < port->data->mtu)
		ret = mx_netdev_set_mtu(port->ifindex, port->data->mtu);
	return ret < 0 ? ret : mx_netdev_set_up(port->ifindex, true);
}

static int
port_start(struct rte_eth_dev *dev)
{
	struct mx_port *port = mx_port_of(dev);
	int ret = prepare_netdev(port);

	if (ret < 0)
		return ret;
	pthread_mutex_lock(&port->adapter->lock);
	ret = mx_queues_start(port);
	pthread_mutex_unlock(&port->adapter->lock);
	if (ret < 0)
		return ret;
	mx_queues_install(dev, port->family);
	return 0;
}

static int
port_stop(struct rte_eth_dev *dev)
{
	struct mx_port *port = mx_port_of(dev);

	mx_queues_install(dev, NULL);
	/* The last packets were accepted without a completion to wait for. Let them leave. */
	rte_delay_us_sleep(TX_DRAIN_US);
	pthread_mutex_lock(&port->adapter->lock);
	mx_queues_stop(port);
	pthread_mutex_unlock(&port->adapter->lock);
	return 0;
}

static int
port_close(struct rte_eth_dev *dev)
{
	struct mx_port *port = mx_port_of(dev);

	pthread_mutex_lock(&port->adapter->lock);
	LIST_REMOVE(port, link);
	pthread_mutex_unlock(&port->adapter->lock);
	mx_steer_close(port);
	mx_queues_release(dev);
	if (port->family->port_fini != NULL)
		port->family->port_fini(port);
	mx_mr_unmap_all(port->adapter->mrs, port);
	mx_adapter_put(port->adapter);
	return 0;
}

static int
mtu_set(struct rte_eth_dev *dev, uint16_t mtu)
{
	const struct mx_port *port = mx_port_of(dev);
	int ret = mx_queues_check_mtu(port, mtu);

	return ret < 0 ? ret : mx_netdev_set_mtu(port->ifindex, mtu);
}

const struct eth_dev_ops mx_dev_ops = {
	.dev_infos_get = port_info,
	.dev_configure = port_configure,
	.dev_start = port_start,
	.dev_stop = port_stop,
	.dev_close = port_close,
	.link_update = link_update,
	.dev_set_link_up = link_up,
	.dev_set_link_down = link_down,
	.mtu_set = mtu_set,
	.stats_get = mx_stats_get,
	.stats_reset = mx_stats_reset,
	.xstats_get = mx_xstats_get,
	.xstats_get_names = mx_xstats_names,
	MX_QUEUE_OPS,
	MX_STEER_OPS,
};
