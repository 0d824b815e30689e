/* SPDX-License-Identifier: BSD-3-Clause */

/* The ethdev operations of a secondary process: asked of the primary, done here, or refused. */

#include <errno.h>
#include <string.h>

#include "processes.h"
#include "rx/status.h"
#include "stats.h"
#include "timing.h"

static int
ask_about(const struct rte_eth_dev *dev, enum mx_topic topic)
{
	return mx_ipc_ask(&(struct mx_message){.topic = topic, .port_id = dev->data->port_id},
			  NULL);
}

static int
close_port(struct rte_eth_dev *dev)
{
	mx_secondary_detach(dev);
	return 0;
}

static int
read_link(struct rte_eth_dev *dev)
{
	return ask_about(dev, MX_ASK_LINK);
}

static int
link_update(struct rte_eth_dev *dev, int wait)
{
	return mx_link_wait(dev, wait, read_link);
}

static int
read_stats(struct rte_eth_dev *dev, struct mx_stats *stats)
{
	int ret = ask_about(dev, MX_ASK_STATS);

	if (ret == 0)
		*stats = mx_ethdev_of(dev)->stats.answer;
	return ret;
}

MX_STATS_OP(stats_get, read_stats)

static int
xstats_get(struct rte_eth_dev *dev, struct rte_eth_xstat *xstats, unsigned int room)
{
	int count = mx_xstats_names(dev, NULL, 0);

	if (xstats == NULL || room < (unsigned int)count)
		return count;
	count = ask_about(dev, MX_ASK_XSTATS);
	if (count > 0)
		memcpy(xstats, mx_ethdev_of(dev)->stats.xstats_answer, count * sizeof(*xstats));
	return count;
}

static int
stats_reset(struct rte_eth_dev *dev)
{
	return ask_about(dev, MX_ASK_STATS_RESET);
}

static int
xstats_reset(struct rte_eth_dev *dev)
{
	return ask_about(dev, MX_ASK_XSTATS_RESET);
}

static int
is_removed(struct rte_eth_dev *dev)
{
	return mx_port_of(dev)->shared.removed;
}

static int
tx_done_cleanup(void *txq, uint32_t count)
{
	if (txq != NULL && !mx_secondary_reaches_rings(((struct mx_txq *)txq)->port_id))
		return -ENOTSUP;
	return mx_tx_done_cleanup(txq, count);
}

static int
monitor_addr(void *rxq, struct rte_power_monitor_cond *condition)
{
	if (rxq != NULL &&
	    !mx_secondary_reaches_rings(((struct mx_rxq *)rxq)->rx->port->data->port_id))
		return -ENOTSUP;
	return mx_rxq_monitor(rxq, condition);
}

static int
refuse(struct rte_eth_dev *dev)
{
	return MX_FAIL(ENOTSUP, "%s: a secondary process cannot change the port; use the primary",
		       dev->data->name);
}

/* Defines refuse_<name>(), for operations with these further parameters. */
#define REFUSAL(name, ...)                                             \
	static int refuse_##name(struct rte_eth_dev *dev, __VA_ARGS__) \
	{                                                              \
		return refuse(dev);                                    \
	}

REFUSAL(number, uint16_t number __rte_unused)
REFUSAL(vlan, uint16_t id __rte_unused, int on __rte_unused)
REFUSAL(rate, uint16_t queue __rte_unused, uint32_t mbps __rte_unused)
REFUSAL(address, struct rte_ether_addr *addr __rte_unused)
REFUSAL(addresses, struct rte_ether_addr *addrs __rte_unused, uint32_t count __rte_unused)
REFUSAL(new_address, struct rte_ether_addr *addr __rte_unused, uint32_t index __rte_unused,
	uint32_t pool __rte_unused)
REFUSAL(flow_ctrl, struct rte_eth_fc_conf *conf __rte_unused)
REFUSAL(fec, uint32_t modes __rte_unused)
REFUSAL(rss, struct rte_eth_rss_conf *conf __rte_unused)
REFUSAL(reta, struct rte_eth_rss_reta_entry64 *groups __rte_unused, uint16_t size __rte_unused)

/* ethdev has cleared the fast-path table before this call, so set it again. */
static int
refuse_stop(struct rte_eth_dev *dev)
{
	mx_secondary_follow(dev);
	return refuse(dev);
}

struct eth_dev_ops mx_secondary_ops = {
	.dev_start = refuse,
	.dev_stop = refuse_stop,
	.dev_set_link_up = refuse,
	.dev_set_link_down = refuse,
	.promiscuous_enable = refuse,
	.promiscuous_disable = refuse,
	.allmulticast_enable = refuse,
	.allmulticast_disable = refuse,
	.rx_queue_start = refuse_number,
	.rx_queue_stop = refuse_number,
	.tx_queue_start = refuse_number,
	.tx_queue_stop = refuse_number,
	.hairpin_bind = refuse_number,
	.hairpin_unbind = refuse_number,
	.mtu_set = refuse_number,
	.set_queue_rate_limit = refuse_rate,
	.vlan_filter_set = refuse_vlan,
	.mac_addr_set = refuse_address,
	.set_mc_addr_list = refuse_addresses,
	.mac_addr_add = refuse_new_address,
	.flow_ctrl_set = refuse_flow_ctrl,
	.fec_set = refuse_fec,
	.rss_hash_update = refuse_rss,
	.reta_update = refuse_reta,
	.dev_close = close_port,
	.link_update = link_update,
	.stats_get = stats_get,
	.stats_reset = stats_reset,
	.xstats_get = xstats_get,
	.xstats_reset = xstats_reset,
	.is_removed = is_removed,
	.tx_done_cleanup = tx_done_cleanup,
	.get_monitor_addr = monitor_addr,
	.read_clock = mx_read_clock,
	MX_GET_RATE_OP(mx_rate_get),
};

/*
 * The operations for configuration, queue set-up and the like stay NULL, so that ethdev refuses
 * them at once. If they existed, ethdev would change or free the primary's data before calling
 * them.
 */
RTE_INIT(complete_ops)
{
#define SAME(op) (mx_secondary_ops.op = mx_dev_ops.op)
	SAME(dev_infos_get), SAME(fw_version_get), SAME(xstats_get_names);
	SAME(hairpin_cap_get), SAME(hairpin_get_peer_ports);
	SAME(flow_ctrl_get), SAME(fec_get_capability), SAME(fec_get);
	SAME(get_module_info), SAME(get_module_eeprom);
	SAME(rss_hash_conf_get), SAME(reta_query), SAME(dev_supported_ptypes_get);
	SAME(rxq_info_get), SAME(txq_info_get), SAME(rx_burst_mode_get), SAME(tx_burst_mode_get);
}
