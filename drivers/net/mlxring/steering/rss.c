/* SPDX-License-Identifier: BSD-3-Clause */

/* The port's own hash and table. */

#include <errno.h>
#include <string.h>

#include "compat.h"
#include "log.h"
#include "port/port.h"
#include "rules.h"

/* The stock drivers' key, so that a flow keeps its hash when an application changes driver. */
const uint8_t mx_default_rss_key[MX_RSS_KEY_SIZE] = {
	0x2c, 0xc6, 0x81, 0xd1, 0x5b, 0xdb, 0xf4, 0xf7, 0xfc, 0xa2, 0x83, 0x19, 0xdb, 0x1a,
	0x3e, 0x94, 0x6b, 0x9e, 0x38, 0xd9, 0x2c, 0x9c, 0x03, 0xd1, 0xad, 0x99, 0x44, 0xa7,
	0xd9, 0x56, 0x3d, 0x59, 0x06, 0x3c, 0x25, 0xf3, 0xfc, 0x1f, 0xdc, 0x2a,
};

/* Without a key in conf, rss keeps its own. */
static int
take_key(const struct mx_port *port, const struct rte_eth_rss_conf *conf, struct mx_rss *rss)
{
	if (conf->rss_key == NULL)
		return 0;
	if (conf->rss_key_len != MX_RSS_KEY_SIZE)
		return MX_FAIL(EINVAL, "%s: the RSS key has %u bytes; give %u", port->data->name,
			       conf->rss_key_len, MX_RSS_KEY_SIZE);
	memcpy(rss->key, conf->rss_key, sizeof(rss->key));
	return 0;
}

int
mx_rss_configure(struct mx_port *port)
{
	const struct rte_eth_conf *conf = &port->data->dev_conf;
	const uint16_t queues = port->data->nb_rx_queues;
	struct mx_rss rss = {
		.types = conf->rxmode.mq_mode != 0 ? conf->rx_adv_conf.rss_conf.rss_hf : 0,
		.table_size = mx_rss_table_size(&port->limits, queues),
	};
	int ret;

	if ((conf->rxmode.mq_mode & ~RTE_ETH_MQ_RX_RSS_FLAG) != 0)
		return MX_FAIL(ENOTSUP,
			       "%s: DCB and VMDq are not supported; set mq_mode to RSS or none",
			       port->data->name);
	memcpy(rss.key, mx_default_rss_key, sizeof(rss.key));
	ret = take_key(port, &conf->rx_adv_conf.rss_conf, &rss);
	if (ret == 0)
		ret = mx_steer_update(port);
	if (ret < 0)
		return ret;
	if (port->family->steering->rss_adjust != NULL)
		port->family->steering->rss_adjust(port, &rss);
	for (uint32_t i = 0; queues > 0 && i < rss.table_size; i++)
		rss.table[i] = i % queues;
	port->rss = rss;
	return 0;
}

void
mx_rss_restore(struct mx_port *port)
{
	const struct mx_steering_ops *ops = port->family->steering;
	struct mx_target *target = mx_own_target(port);

	target->rss = port->rss;
	port->steering.rss_torn =
		ops->hash_update(port, target) < 0 || ops->table_update(port, target) < 0;
	if (port->steering.rss_torn)
		MX_LOG(ERR,
		       "%s: the adapter also refuses to take back the old RSS settings; repeat the "
		       "call, or restart the port",
		       port->data->name);
}

/* Makes rss the port's, by way of one of the family's updates. */
static int
change(struct mx_port *port, const struct mx_rss *rss,
       int (*update)(struct mx_port *port, struct mx_target *target))
{
	struct mx_target *target = mx_own_target(port);
	int ret = 0;

	if (update == NULL)
		return MX_FAIL(ENOTSUP,
			       "%s: this adapter's RSS table is fixed, and its hash is set by "
			       "rte_eth_dev_configure()",
			       port->data->name);
	pthread_mutex_lock(&port->adapter->lock);
	mx_rules_settle(port);
	if (port->steering.active) {
		target->rss = *rss;
		ret = update(port, target);
	}
	if (ret < 0) {
		mx_rss_restore(port);
	} else {
		port->rss = *rss;
		mx_fill_classes(port);
	}
	pthread_mutex_unlock(&port->adapter->lock);
	return ret;
}

int
mx_rss_conf_get(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf)
{
	const struct mx_rss *rss = &mx_port_of(dev)->rss;

	if (conf->rss_key != NULL)
		memcpy(conf->rss_key, rss->key, sizeof(rss->key));
	conf->rss_key_len = sizeof(rss->key);
	conf->rss_hf = rss->types;
	mx_report_toeplitz(conf);
	return 0;
}

static bool
shares_a_ring(const struct mx_port *port)
{
	for (uint16_t i = 0; port->steering.active && i < port->data->nb_rx_queues; i++)
		if (mx_port_rxq(port, i)->share_group != 0)
			return true;
	return false;
}

int
mx_rss_conf_set(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf)
{
	struct mx_port *port = mx_port_of(dev);
	struct mx_rss rss = port->rss;
	const int ret = take_key(port, conf, &rss);

	if (ret < 0)
		return ret;
	rss.types = conf->rss_hf;
	if (rss.types != port->rss.types && shares_a_ring(port))
		return MX_FAIL(EBUSY,
			       "%s: the members of a share group must agree on RSS types; stop "
			       "them all, and change each",
			       dev->data->name);
	return change(port, &rss, port->family->steering->hash_update);
}

static bool
is_selected(const struct rte_eth_rss_reta_entry64 *groups, uint16_t entry)
{
	return (groups[entry / RTE_ETH_RETA_GROUP_SIZE].mask &
		RTE_BIT64(entry % RTE_ETH_RETA_GROUP_SIZE)) != 0;
}

int
mx_reta_query(struct rte_eth_dev *dev, struct rte_eth_rss_reta_entry64 *groups, uint16_t size)
{
	const struct mx_rss *rss = &mx_port_of(dev)->rss;

	if (dev->data->nb_rx_queues == 0 || size > rss->table_size)
		return -EINVAL;
	for (uint16_t i = 0; i < size; i++)
		if (is_selected(groups, i))
			groups[i / RTE_ETH_RETA_GROUP_SIZE].reta[i % RTE_ETH_RETA_GROUP_SIZE] =
				rss->table[i];
	return 0;
}

/* As with net_mlx5, the table takes the size that is given. */
int
mx_reta_update(struct rte_eth_dev *dev, struct rte_eth_rss_reta_entry64 *groups, uint16_t size)
{
	struct mx_port *port = mx_port_of(dev);
	struct mx_rss rss = port->rss;

	if (!rte_is_power_of_2(size) || size > port->limits.rss_table)
		return MX_FAIL(EINVAL,
			       "%s: an RSS table of %u entries; give a power of two up to %u",
			       dev->data->name, size, port->limits.rss_table);
	rss.table_size = size;
	for (uint16_t i = 0; i < size; i++)
		rss.table[i] = is_selected(groups, i) ? groups[i / RTE_ETH_RETA_GROUP_SIZE]
								.reta[i % RTE_ETH_RETA_GROUP_SIZE]
						      : port->rss.table[i % port->rss.table_size];
	return change(port, &rss, port->family->steering->table_update);
}
