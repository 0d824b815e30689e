/* SPDX-License-Identifier: BSD-3-Clause */

/* The operations on a port's own hash and its table. */

#include <errno.h>
#include <string.h>

#include "queues.h"

static int
change(struct rte_eth_dev *dev, const struct mx_rss *rss,
       int (*update)(struct mx_steering *steering, struct mx_target *target))
{
	int ret;

	mx_lock(dev);
	ret = mx_rss_change(mx_steering_of(dev), rss, update);
	if (ret == 0)
		mx_rx_follow_rss(&mx_ethdev_of(dev)->rx, rss);
	mx_unlock(dev);
	return ret;
}

int
mx_rss_conf_get(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf)
{
	const struct mx_rss *rss = &mx_steering_of(dev)->rss;

	if (conf->rss_key != NULL)
		memcpy(conf->rss_key, rss->key, sizeof(rss->key));
	conf->rss_key_len = sizeof(rss->key);
	conf->rss_hf = rss->types;
	mx_report_hash(conf, rss->symmetric ? RTE_ETH_HASH_FUNCTION_SYMMETRIC_TOEPLITZ
					    : RTE_ETH_HASH_FUNCTION_TOEPLITZ);
	return 0;
}

static bool
shares_a_ring(const struct rte_eth_dev *dev)
{
	for (uint16_t i = 0; mx_steering_of(dev)->active && i < dev->data->nb_rx_queues; i++)
		if (mx_rxq_of(dev, i)->share_group != 0)
			return true;
	return false;
}

int
mx_rss_conf_set(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf)
{
	struct mx_steering *steering = mx_steering_of(dev);
	struct mx_rss rss = steering->rss;
	int ret;

	rss.types = conf->rss_hf;
	ret = mx_rss_take_hash(steering, conf, mx_hash_asked(conf), &rss);
	if (ret < 0)
		return ret;
	if (rss.types != steering->rss.types && shares_a_ring(dev))
		return MX_FAIL(EBUSY,
			       "%s: the members of a share group must agree on RSS types; stop "
			       "them all, and change each",
			       dev->data->name);
	return change(dev, &rss, steering->ops->hash_update);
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
	const struct mx_rss *rss = &mx_steering_of(dev)->rss;

	if (dev->data->nb_rx_queues == mx_steering_of(dev)->hairpin_count || size > rss->table_size)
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
	struct mx_steering *steering = mx_steering_of(dev);
	struct mx_rss rss = steering->rss;
	int ret;

	if (!rte_is_power_of_2(size) || size > steering->port->limits.rss_table)
		return MX_FAIL(EINVAL,
			       "%s: an RSS table of %u entries; give a power of two up to %u",
			       dev->data->name, size, steering->port->limits.rss_table);
	rss.table_size = size;
	for (uint16_t i = 0; i < size; i++)
		rss.table[i] = is_selected(groups, i)
				       ? groups[i / RTE_ETH_RETA_GROUP_SIZE]
						 .reta[i % RTE_ETH_RETA_GROUP_SIZE]
				       : steering->rss.table[i % steering->rss.table_size];
	ret = mx_rss_check_own(steering, &rss);
	if (ret == 0)
		ret = change(dev, &rss, steering->ops->table_update);
	steering->has_given_table |= ret == 0;
	return ret;
}
