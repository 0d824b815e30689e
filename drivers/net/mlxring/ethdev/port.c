/* SPDX-License-Identifier: BSD-3-Clause */

/* Opens, configures, starts, stops, resets and closes a port, and lists its ethdev operations. */

#include <errno.h>

#include <rte_cycles.h>

#include "base/netdev.h"
#include "hairpin.h"
#include "processes.h"
#include "queues.h"
#include "rx/status.h"
#include "stats.h"
#include "timing.h"

/* How long a stop waits for a secondary's last burst to end, after telling the secondary. */
#define BURST_US 1000

static int
firmware_version(struct rte_eth_dev *dev, char *text, size_t size)
{
	size_t needed = snprintf(text, size, "%s", mx_port_of(dev)->shared.firmware) + 1;

	return needed > size ? needed : 0;
}

static int
port_configure(struct rte_eth_dev *dev)
{
	struct mx_ethdev *eth = mx_ethdev_of(dev);
	int ret;

	/* ethdev may have reallocated its arrays of queues, to which the secondaries point. */
	mx_primary_announce(mx_port_of(dev), false);
	if (dev->data->dev_conf.lpbk_mode != 0 && eth->port.adapter->family->loop_back == NULL)
		return MX_FAIL(ENOTSUP,
			       "%s: on ConnectX-3, Linux gives a program no looped frames; set "
			       "lpbk_mode to 0",
			       dev->data->name);
	dev->data->lro = (dev->data->dev_conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_TCP_LRO) != 0;
	mx_lock(dev);
	ret = mx_rss_configure(&eth->steering,
			       mx_hash_asked(&dev->data->dev_conf.rx_adv_conf.rss_conf));
	if (ret == 0)
		mx_rx_follow_rss(&eth->rx, &eth->steering.rss);
	mx_unlock(dev);
	return ret;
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
loop_back(struct mx_port *port, bool on)
{
	const struct mx_device_ops *family = port->adapter->family;

	return family->loop_back != NULL ? family->loop_back(port, on) : 0;
}

static int
start_objects(struct rte_eth_dev *dev)
{
	int ret = loop_back(mx_port_of(dev), dev->data->dev_conf.lpbk_mode != 0);

	if (ret < 0)
		return ret;
	ret = mx_queues_start(dev);
	if (ret < 0)
		loop_back(mx_port_of(dev), false);
	return ret;
}

/* Loopback ends last, so that no waiting frame takes the cable instead. */
static int
stop_objects(struct rte_eth_dev *dev)
{
	const int ret = mx_queues_stop(dev);

	return mx_first_error(ret, loop_back(mx_port_of(dev), false));
}

static int
port_start(struct rte_eth_dev *dev)
{
	struct mx_port *port = mx_port_of(dev);
	int ret = prepare_netdev(port);

	if (ret < 0)
		return ret;
	ret = MX_LOCKED(dev, start_objects(dev));
	if (ret < 0)
		return ret;
	mx_queues_end_fast_free();
	/* With link events on, ethdev reports the stored link and never asks, so store it now. */
	mx_link_read(dev);
	mx_queues_install(dev, &mx_families[port->family]);
	mx_primary_announce(port, true);
	return 0;
}

static int
port_stop(struct rte_eth_dev *dev)
{
	struct mx_port *port = mx_port_of(dev);
	int ret;

	mx_queues_install(dev, NULL);
	mx_primary_announce(port, false);
	if (port->shared.secondaries > 0)
		rte_delay_us_sleep(BURST_US);
	ret = MX_LOCKED(dev, stop_objects(dev));
	if (ret == 0)
		return 0;
	/* After an error ethdev keeps dev_started, and would neither start nor close the port. */
	dev->data->dev_started = 0;
	return MX_FAIL(
		-ret,
		"%s: stopped, but the adapter has kept some of its objects; start or close the "
		"port to try again",
		dev->data->name);
}

/* The default address, the MTU and the two modes stay, as applications expect of any driver. */
static int
forget_settings(struct rte_eth_dev *dev)
{
	struct mx_ethdev *eth = mx_ethdev_of(dev);
	struct rte_eth_dev_data *data = dev->data;
	const int ret = mx_steer_reset(&eth->steering);

	rte_eth_dev_internal_reset(dev);
	data->dev_configured = 0;
	memset(&data->mac_addrs[1], 0, (MX_MAX_MAC_ADDRS - 1) * sizeof(*data->mac_addrs));
	memset(&data->vlan_filter_conf, 0, sizeof(data->vlan_filter_conf));
	eth->rx.follows_flows = eth->aging.has_told = false;
	mx_rx_disown(&eth->rx);
	mx_xstats_reset(dev);
	return ret;
}

/* ethdev has stopped the port, and ignored a failure of that. */
static int
port_reset(struct rte_eth_dev *dev)
{
	int ret;

	if (mx_is_removed(dev))
		return MX_FAIL(EIO,
			       "%s: the adapter has gone; remove the device and probe it again",
			       dev->data->name);
	if (MX_LOCKED(dev, stop_objects(dev)) < 0)
		return MX_FAIL(EAGAIN,
			       "%s: not reset, as the adapter has kept some of its objects; repeat "
			       "the call",
			       dev->data->name);
	ret = MX_LOCKED(dev, forget_settings(dev));
	/* The secondaries point to the arrays of queues, which have been freed. */
	mx_primary_announce(mx_port_of(dev), false);
	if (ret < 0)
		MX_LOG(WARNING,
		       "%s: reset, but the adapter has kept some objects of its rules; the next "
		       "start tries again",
		       dev->data->name);
	return 0;
}

static int
port_close(struct rte_eth_dev *dev)
{
	struct mx_port *port = mx_port_of(dev);
	int ret;

	mx_events_close(dev);
	mx_aging_close(dev);
	mx_primary_serve(dev, false);
	mx_lock(dev);
	LIST_REMOVE(port, link);
	ret = mx_queues_close(dev);
	mx_unlock(dev);
	if (port->adapter->family->port_fini != NULL)
		port->adapter->family->port_fini(port);
	mx_mr_unmap_all(port->adapter->mrs, port);
	mx_adapter_put(port->adapter);
	if (ret < 0)
		MX_LOG(ERR,
		       "%s: closed, but the adapter has kept some of its objects; restart another "
		       "of its ports to try again, or close them all",
		       dev->data->name);
	return ret;
}

static int
check_mtu(const struct mx_rxq *rxq, uint16_t mtu)
{
	return rxq->hairpin != NULL ? mx_hairpin_check_mtu(rxq->hairpin, mtu)
				    : mx_rxq_check_mtu(rxq, mtu);
}

/* Several ports can use one kernel interface, which then gets the largest of their MTUs. */
static int
mtu_set(struct rte_eth_dev *dev, uint16_t mtu)
{
	const struct mx_port *port = mx_port_of(dev), *other;
	int ret = 0;

	/*
	 * A stopped port's queues may yet be set up with other pools, so the start checks the MTU.
	 */
	for (uint16_t i = 0; ret == 0 && dev->data->dev_started && i < dev->data->nb_rx_queues; i++)
		ret = check_mtu(mx_rxq_of(dev, i), mtu);

	mx_lock(dev);
	LIST_FOREACH(other, &port->adapter->probed, link)
		if (other != port && other->ifindex == port->ifindex)
			mtu = RTE_MAX(mtu, other->data->mtu);
	mx_unlock(dev);
	return ret < 0 ? ret : mx_netdev_set_mtu(port->ifindex, mtu);
}

MX_STATS_OP(stats_get, mx_stats_read)
MX_PTYPES_OP(packet_types, mx_packet_types)

const struct eth_dev_ops mx_dev_ops = {
	.dev_infos_get = mx_port_info,
	.dev_configure = port_configure,
	.dev_start = port_start,
	.dev_stop = port_stop,
	.dev_close = port_close,
	.dev_reset = port_reset,
	.fw_version_get = firmware_version,
	.is_removed = mx_is_removed,
	.link_update = mx_link_update,
	.dev_set_link_up = mx_link_up,
	.dev_set_link_down = mx_link_down,
	.flow_ctrl_get = mx_flow_ctrl_get,
	.flow_ctrl_set = mx_flow_ctrl_set,
	.fec_get_capability = mx_fec_capability,
	.fec_get = mx_fec_get,
	.fec_set = mx_fec_set,
	.get_module_info = mx_module_info,
	.get_module_eeprom = mx_module_eeprom,
	.mtu_set = mtu_set,
	.stats_get = stats_get,
	.stats_reset = mx_stats_reset,
	.xstats_get = mx_xstats_get,
	.xstats_reset = mx_xstats_reset,
	.xstats_get_names = mx_xstats_names,

	.dev_supported_ptypes_get = packet_types,
	.rx_queue_setup = mx_rx_queue_setup,
	.rx_queue_release = mx_rx_queue_release,
	.rxq_info_get = mx_rx_queue_info,
	.rx_queue_start = mx_rx_queue_start,
	.rx_queue_stop = mx_rx_queue_stop,
	.rx_queue_intr_enable = mx_rx_interrupt_on,
	.rx_queue_intr_disable = mx_rx_interrupt_off,
	.get_monitor_addr = mx_rxq_monitor,
	.read_clock = mx_read_clock,
	.vlan_offload_set = mx_vlan_offload_set,
	.vlan_strip_queue_set = mx_vlan_strip_queue,
	.rx_burst_mode_get = mx_rx_burst_mode,
	.tx_queue_setup = mx_tx_queue_setup,
	.tx_queue_release = mx_tx_queue_release,
	.txq_info_get = mx_tx_queue_info,
	.tx_queue_start = mx_tx_queue_start,
	.tx_queue_stop = mx_tx_queue_stop,
	.tx_done_cleanup = mx_tx_done_cleanup,
	.tx_burst_mode_get = mx_tx_burst_mode,
	.set_queue_rate_limit = mx_rate_set,
	MX_GET_RATE_OP(mx_rate_get),

	.hairpin_cap_get = mx_hairpin_caps,
	.rx_hairpin_queue_setup = mx_hairpin_rx_setup,
	.tx_hairpin_queue_setup = mx_hairpin_tx_setup,
	.hairpin_get_peer_ports = mx_hairpin_peer_ports,
	.hairpin_bind = mx_hairpin_bind,
	.hairpin_unbind = mx_hairpin_unbind,
	.hairpin_queue_peer_update = mx_hairpin_peer_update,
	.hairpin_queue_peer_bind = mx_hairpin_peer_bind,
	.hairpin_queue_peer_unbind = mx_hairpin_peer_unbind,

	.promiscuous_enable = mx_promiscuous_on,
	.promiscuous_disable = mx_promiscuous_off,
	.allmulticast_enable = mx_all_multicast_on,
	.allmulticast_disable = mx_all_multicast_off,
	.mac_addr_add = mx_mac_add,
	.mac_addr_remove = mx_mac_remove,
	.mac_addr_set = mx_mac_set,
	.set_mc_addr_list = mx_multicast_set,
	.vlan_filter_set = mx_vlan_filter_set,
	.rss_hash_conf_get = mx_rss_conf_get,
	.rss_hash_update = mx_rss_conf_set,
	.reta_query = mx_reta_query,
	.reta_update = mx_reta_update,
	.flow_ops_get = mx_flow_ops,
	.udp_tunnel_port_add = mx_tunnel_port_add,
	.udp_tunnel_port_del = mx_tunnel_port_delete,
};

int
mx_ethdev_open(struct rte_eth_dev *dev)
{
	struct mx_ethdev *eth = mx_ethdev_of(dev);
	struct mx_port *port = &eth->port;
	int ret = mx_timing_open(port);

	if (ret == 0)
		ret = mx_steer_open(&eth->steering, port, mx_families[port->family].steering);
	if (ret < 0)
		return ret;
	ret = mx_events_open(dev);
	if (ret < 0)
		goto close_steering;
	ret = port->adapter->family->port_init(port);
	if (ret < 0)
		goto close_events;
	dev->data->dev_flags |= RTE_ETH_DEV_AUTOFILL_QUEUE_XSTATS | RTE_ETH_DEV_INTR_LSC |
				RTE_ETH_DEV_INTR_RMV | RTE_ETH_DEV_FLOW_OPS_THREAD_SAFE;
	dev->dev_ops = &mx_dev_ops;
	mx_queues_install(dev, NULL);
	mx_lock(dev);
	mx_rx_open(&eth->rx, port);
	mx_xstats_init(dev);
	LIST_INSERT_HEAD(&port->adapter->probed, port, link);
	mx_unlock(dev);
	mx_primary_serve(dev, true);
	return 0;

close_events:
	mx_events_close(dev);
close_steering:
	MX_LOCKED(dev, mx_steer_close(&eth->steering));
	return ret;
}
