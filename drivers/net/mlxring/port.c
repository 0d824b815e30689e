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
#include "rxq.h"
#include "txq.h"
#include "vector.h"
#include "xstats.h"

#define DEFAULT_DESCS 256
#define BEST_BURST 32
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
	const struct rte_eth_dev_portconf preferred = {
		.burst_size = BEST_BURST, .ring_size = DEFAULT_DESCS, .nb_queues = 1};

	info->if_index = port->ifindex;
	info->max_mac_addrs = 1;
	info->min_rx_bufsize = RTE_ETHER_MIN_LEN;
	info->min_mtu = RTE_ETHER_MIN_MTU;
	info->max_mtu = limits->mtu;
	info->max_rx_pktlen = limits->mtu + RTE_ETHER_HDR_LEN + RTE_ETHER_CRC_LEN;
	info->max_rx_queues = RTE_MIN(limits->rx_queues, RTE_MAX_QUEUES_PER_PORT);
	info->max_tx_queues = RTE_MIN(limits->tx_queues, RTE_MAX_QUEUES_PER_PORT);
	info->dev_capa = limits->can_share ? RTE_ETH_DEV_CAPA_RXQ_SHARE : 0;
	info->switch_info.name = port->adapter->name;
	info->switch_info.domain_id = port->adapter->domain;
	info->switch_info.port_id = dev->data->port_id;
	info->rx_offload_capa = limits->rss_types != 0 ? RTE_ETH_RX_OFFLOAD_RSS_HASH : 0;
	info->tx_queue_offload_capa =
		RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE | RTE_ETH_TX_OFFLOAD_MULTI_SEGS;
	info->tx_offload_capa = info->tx_queue_offload_capa;
	info->hash_key_size = MX_RSS_KEY_SIZE;
	info->flow_type_rss_offloads = limits->rss_types;
	info->reta_size = port->rss.table_size != 0 ? port->rss.table_size : limits->rss_table;
	info->rx_desc_lim.nb_max = limits->rx_descs;
	info->rx_desc_lim.nb_seg_max = 1;
	info->rx_desc_lim.nb_mtu_seg_max = 1;
	info->tx_desc_lim.nb_max = limits->tx_descs;
	info->tx_desc_lim.nb_seg_max = limits->tx_segments;
	info->tx_desc_lim.nb_mtu_seg_max = limits->tx_segments;
	info->default_rxconf.rx_drop_en = 1;
	info->default_rxportconf = preferred;
	info->default_txportconf = preferred;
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

static void
stop_queues(struct mx_port *port)
{
	for (uint16_t i = 0; i < port->data->nb_rx_queues; i++)
		mx_rxq_stop(port, i);
	for (uint16_t i = 0; i < port->data->nb_tx_queues; i++)
		mx_txq_stop(port, i);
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

static struct mx_burst
rx_burst(const struct mx_port *port)
{
	if (port->args.rx_vec_en && mx_vector_usable())
		return (struct mx_burst){port->family->rx_vector, MX_VECTOR_NAME};
	return (struct mx_burst){port->family->rx_scalar, "Scalar"};
}

static int
port_start(struct rte_eth_dev *dev)
{
	struct mx_port *port = mx_port_of(dev);
	int ret = prepare_netdev(port);

	mx_fill_classes(port);
	pthread_mutex_lock(&port->adapter->lock);
	for (uint16_t i = 0; ret == 0 && i < dev->data->nb_tx_queues; i++)
		ret = mx_txq_start(port, i);
	for (uint16_t i = 0; ret == 0 && i < dev->data->nb_rx_queues; i++)
		ret = mx_rxq_start(port, i);
	if (ret == 0)
		ret = mx_steer_start(port);
	if (ret < 0)
		stop_queues(port);
	pthread_mutex_unlock(&port->adapter->lock);
	if (ret < 0)
		return ret;
	dev->rx_pkt_burst = rx_burst(port).function;
	dev->tx_pkt_burst = port->family->tx_burst(port).function;
	return 0;
}

static int
port_stop(struct rte_eth_dev *dev)
{
	struct mx_port *port = mx_port_of(dev);

	dev->rx_pkt_burst = rte_eth_pkt_burst_dummy;
	dev->tx_pkt_burst = rte_eth_pkt_burst_dummy;
	/* The last packets were accepted without a completion to wait for. Let them leave. */
	rte_delay_us_sleep(TX_DRAIN_US);
	pthread_mutex_lock(&port->adapter->lock);
	mx_steer_stop(port);
	stop_queues(port);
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
	for (uint16_t i = 0; i < dev->data->nb_rx_queues; i++)
		mx_rxq_release(dev, i);
	for (uint16_t i = 0; i < dev->data->nb_tx_queues; i++)
		mx_txq_release(dev, i);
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

	/* A stopped port may yet get other pools; start checks them. */
	for (uint16_t i = 0; dev->data->dev_started && i < dev->data->nb_rx_queues; i++) {
		int ret = mx_rxq_check_mtu(port, dev->data->rx_queues[i], mtu);

		if (ret < 0)
			return ret;
	}
	return mx_netdev_set_mtu(port->ifindex, mtu);
}

/* ethdev records a mode only after the driver has agreed, so the filters get it early. */
static int
set_modes(struct rte_eth_dev *dev, bool promiscuous, bool all_multicast)
{
	bool was_promiscuous = dev->data->promiscuous, was_all_multicast = dev->data->all_multicast;
	int ret;

	dev->data->promiscuous = promiscuous;
	dev->data->all_multicast = all_multicast;
	ret = mx_steer_update(mx_port_of(dev));
	if (ret < 0) {
		dev->data->promiscuous = was_promiscuous;
		dev->data->all_multicast = was_all_multicast;
	}
	return ret;
}

static int
promiscuous_on(struct rte_eth_dev *dev)
{
	return set_modes(dev, true, dev->data->all_multicast);
}

static int
promiscuous_off(struct rte_eth_dev *dev)
{
	return set_modes(dev, false, dev->data->all_multicast);
}

static int
all_multicast_on(struct rte_eth_dev *dev)
{
	return set_modes(dev, dev->data->promiscuous, true);
}

static int
all_multicast_off(struct rte_eth_dev *dev)
{
	return set_modes(dev, dev->data->promiscuous, false);
}

static int
rss_conf_get(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf)
{
	const struct mx_rss *rss = &mx_port_of(dev)->rss;

	if (conf->rss_key != NULL)
		memcpy(conf->rss_key, rss->key, sizeof(rss->key));
	conf->rss_key_len = sizeof(rss->key);
	conf->rss_hf = rss->types;
	return 0;
}

static int
reta_query(struct rte_eth_dev *dev, struct rte_eth_rss_reta_entry64 *groups, uint16_t size)
{
	if (dev->data->nb_rx_queues == 0 || size > mx_port_of(dev)->rss.table_size)
		return -EINVAL;
	for (uint16_t i = 0; i < size; i++) {
		struct rte_eth_rss_reta_entry64 *group = &groups[i / RTE_ETH_RETA_GROUP_SIZE];

		if ((group->mask & RTE_BIT64(i % RTE_ETH_RETA_GROUP_SIZE)) != 0)
			group->reta[i % RTE_ETH_RETA_GROUP_SIZE] = i % dev->data->nb_rx_queues;
	}
	return 0;
}

static const uint32_t *
packet_types(struct rte_eth_dev *dev __rte_unused)
{
	return mx_packet_types();
}

static int
rx_burst_mode(struct rte_eth_dev *dev, uint16_t queue __rte_unused, struct rte_eth_burst_mode *mode)
{
	const struct mx_port *port = mx_port_of(dev);

	rte_strlcpy(mode->info, rx_burst(port).name, sizeof(mode->info));
	return 0;
}

static int
tx_burst_mode(struct rte_eth_dev *dev, uint16_t queue __rte_unused, struct rte_eth_burst_mode *mode)
{
	const struct mx_port *port = mx_port_of(dev);

	rte_strlcpy(mode->info, port->family->tx_burst(port).name, sizeof(mode->info));
	return 0;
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
	.promiscuous_enable = promiscuous_on,
	.promiscuous_disable = promiscuous_off,
	.allmulticast_enable = all_multicast_on,
	.allmulticast_disable = all_multicast_off,
	.rss_hash_conf_get = rss_conf_get,
	.reta_query = reta_query,
	.dev_supported_ptypes_get = packet_types,
	.stats_get = mx_stats_get,
	.stats_reset = mx_stats_reset,
	.xstats_get = mx_xstats_get,
	.xstats_get_names = mx_xstats_names,
	.rx_queue_setup = mx_rxq_setup,
	.rx_queue_release = mx_rxq_release,
	.rxq_info_get = mx_rxq_info,
	.rx_burst_mode_get = rx_burst_mode,
	.tx_queue_setup = mx_txq_setup,
	.tx_queue_release = mx_txq_release,
	.txq_info_get = mx_txq_info,
	.tx_burst_mode_get = tx_burst_mode,
};
