/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

#include "log.h"
#include "port.h"

#define MAX_MATCHES 3

const struct mx_hash_class mx_hash_classes[MX_HASH_CLASSES] = {
	{RTE_ETH_RSS_NONFRAG_IPV4_TCP, 4, IPPROTO_TCP},
	{RTE_ETH_RSS_NONFRAG_IPV4_UDP, 4, IPPROTO_UDP},
	{RTE_ETH_RSS_NONFRAG_IPV6_TCP | RTE_ETH_RSS_IPV6_TCP_EX, 6, IPPROTO_TCP},
	{RTE_ETH_RSS_NONFRAG_IPV6_UDP | RTE_ETH_RSS_IPV6_UDP_EX, 6, IPPROTO_UDP},
	{MX_RSS_IPV4, 4, 0},
	{MX_RSS_IPV6, 6, 0},
	{0, 0, 0},
};

/* The stock drivers' key, so that a flow keeps its hash when an application changes driver. */
static const uint8_t default_key[MX_RSS_KEY_SIZE] = {
	0x2c, 0xc6, 0x81, 0xd1, 0x5b, 0xdb, 0xf4, 0xf7, 0xfc, 0xa2, 0x83, 0x19, 0xdb, 0x1a,
	0x3e, 0x94, 0x6b, 0x9e, 0x38, 0xd9, 0x2c, 0x9c, 0x03, 0xd1, 0xad, 0x99, 0x44, 0xa7,
	0xd9, 0x56, 0x3d, 0x59, 0x06, 0x3c, 0x25, 0xf3, 0xfc, 0x1f, 0xdc, 0x2a,
};

static const struct mx_mac_match everything;
static const struct mx_mac_match all_multicast = {{{0x01}}, {{0x01}}};
/* IPv6 neighbour discovery needs these. */
static const struct mx_mac_match ipv6_multicast = {{{0x33, 0x33}}, {{0xff, 0xff}}};
static const struct mx_mac_match broadcast = {{{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}},
					      {{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}}};

int
mx_rss_configure(struct mx_port *port)
{
	const struct rte_eth_conf *conf = &port->data->dev_conf;
	const struct rte_eth_rss_conf *wanted = &conf->rx_adv_conf.rss_conf;
	uint16_t queues = port->data->nb_rx_queues;
	struct mx_rss *rss = &port->rss;

	if ((conf->rxmode.mq_mode & ~RTE_ETH_MQ_RX_RSS_FLAG) != 0)
		return MX_FAIL(ENOTSUP,
			       "%s: DCB and VMDq are not supported; set mq_mode to RSS or none",
			       port->data->name);
	if (wanted->rss_key != NULL && wanted->rss_key_len != MX_RSS_KEY_SIZE)
		return MX_FAIL(EINVAL, "%s: the RSS key has %u bytes; give %u", port->data->name,
			       wanted->rss_key_len, MX_RSS_KEY_SIZE);
	memcpy(rss->key, wanted->rss_key != NULL ? wanted->rss_key : default_key, sizeof(rss->key));
	rss->types = conf->rxmode.mq_mode == RTE_ETH_MQ_RX_RSS ? wanted->rss_hf : 0;
	/* An odd number of queues needs a long table to get even shares. */
	rss->table_size = rte_is_power_of_2(queues) ? queues : port->limits.rss_table;
	if (port->family->steering->rss_adjust != NULL)
		port->family->steering->rss_adjust(port);
	return 0;
}

/* A promiscuous filter gets only what no other rule takes, the kernel's included. */
static unsigned int
wanted_matches(const struct mx_port *port, struct mx_mac_match *matches)
{
	unsigned int n = 0;

	matches[n++] = (struct mx_mac_match){port->data->mac_addrs[0], broadcast.mask};
	matches[n++] = broadcast;
	if (port->data->promiscuous)
		matches[n++] = everything;
	else if (port->data->all_multicast)
		matches[n++] = all_multicast;
	else if (port->limits.masks_addresses)
		matches[n++] = ipv6_multicast;
	return n;
}

static bool
is_listed(const struct mx_mac_match *match, const struct mx_mac_match *list, unsigned int n)
{
	for (unsigned int i = 0; i < n; i++)
		if (memcmp(match, &list[i], sizeof(*match)) == 0)
			return true;
	return false;
}

static void
keep_only(struct mx_port *port, const struct mx_mac_match *matches, unsigned int n)
{
	struct mx_filter *filter, *next;

	for (filter = LIST_FIRST(&port->steering.filters); filter != NULL; filter = next) {
		next = LIST_NEXT(filter, link);
		if (is_listed(&filter->match, matches, n))
			continue;
		LIST_REMOVE(filter, link);
		port->family->steering->filter_destroy(filter);
		free(filter);
	}
}

static int
add_filter(struct mx_port *port, const struct mx_mac_match *match)
{
	struct mx_filter *filter = calloc(1, port->family->steering->filter_size);
	int ret;

	if (filter == NULL)
		return MX_FAIL(ENOMEM, "out of memory");
	filter->match = *match;
	ret = port->family->steering->filter_create(port, filter);
	if (ret < 0) {
		free(filter);
		return ret;
	}
	LIST_INSERT_HEAD(&port->steering.filters, filter, link);
	return 0;
}

int
mx_steer_update(struct mx_port *port)
{
	struct mx_mac_match present[MAX_MATCHES], wanted[MAX_MATCHES];
	unsigned int n_present = 0, n_wanted;
	const struct mx_filter *filter;

	if (!port->steering.active)
		return 0;
	LIST_FOREACH(filter, &port->steering.filters, link)
		present[n_present++] = filter->match;
	n_wanted = wanted_matches(port, wanted);
	/* New filters come before old ones go, so that a frame that both accept is never lost. */
	for (unsigned int i = 0; i < n_wanted; i++) {
		int ret = is_listed(&wanted[i], present, n_present) ? 0
								    : add_filter(port, &wanted[i]);

		if (ret < 0) {
			keep_only(port, present, n_present);
			return ret;
		}
	}
	keep_only(port, wanted, n_wanted);
	return 0;
}

int
mx_steer_start(struct mx_port *port)
{
	int ret;

	if (port->data->nb_rx_queues == 0)
		return 0;
	ret = port->family->steering->rss_create(port);
	if (ret < 0)
		return ret;
	port->steering.active = true;
	ret = mx_steer_update(port);
	if (ret < 0)
		mx_steer_stop(port);
	return ret;
}

void
mx_steer_stop(struct mx_port *port)
{
	if (!port->steering.active)
		return;
	keep_only(port, NULL, 0);
	port->family->steering->rss_destroy(port);
	port->steering.active = false;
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

int
mx_promiscuous_on(struct rte_eth_dev *dev)
{
	return set_modes(dev, true, dev->data->all_multicast);
}

int
mx_promiscuous_off(struct rte_eth_dev *dev)
{
	return set_modes(dev, false, dev->data->all_multicast);
}

int
mx_all_multicast_on(struct rte_eth_dev *dev)
{
	return set_modes(dev, dev->data->promiscuous, true);
}

int
mx_all_multicast_off(struct rte_eth_dev *dev)
{
	return set_modes(dev, dev->data->promiscuous, false);
}

int
mx_rss_conf_get(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf)
{
	const struct mx_rss *rss = &mx_port_of(dev)->rss;

	if (conf->rss_key != NULL)
		memcpy(conf->rss_key, rss->key, sizeof(rss->key));
	conf->rss_key_len = sizeof(rss->key);
	conf->rss_hf = rss->types;
	return 0;
}

int
mx_reta_query(struct rte_eth_dev *dev, struct rte_eth_rss_reta_entry64 *groups, uint16_t size)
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

void
mx_steer_info(const struct mx_port *port, struct rte_eth_dev_info *info)
{
	info->max_mac_addrs = MX_MAX_MAC_ADDRS;
	info->rx_offload_capa |= port->limits.rss_types != 0 ? RTE_ETH_RX_OFFLOAD_RSS_HASH : 0;
	info->hash_key_size = MX_RSS_KEY_SIZE;
	info->flow_type_rss_offloads = port->limits.rss_types;
	info->reta_size = port->rss.table_size != 0 ? port->rss.table_size : port->limits.rss_table;
}

void
mx_steer_close(struct mx_port *port __rte_unused)
{
}

int
mx_steer_retarget(struct mx_port *port, uint16_t queue __rte_unused)
{
	mx_steer_stop(port);
	return mx_steer_start(port);
}
