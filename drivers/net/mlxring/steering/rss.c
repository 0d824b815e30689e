/* SPDX-License-Identifier: BSD-3-Clause */

/* The port's own RSS: the hash and table for the frames that no flow rule takes. */

#include <errno.h>
#include <string.h>

#include "rules.h"

int
mx_rss_take_hash(const struct mx_steering *steering, const struct rte_eth_rss_conf *conf,
		 enum rte_eth_hash_function function, struct mx_rss *rss)
{
	if (function != RTE_ETH_HASH_FUNCTION_DEFAULT)
		rss->symmetric = function == RTE_ETH_HASH_FUNCTION_SYMMETRIC_TOEPLITZ;
	if (rss->symmetric && (rss->types & MX_RSS_ONE_SIDE) != 0)
		return MX_FAIL(EINVAL,
			       "%s: a symmetric hash needs both source and destination; ask for "
			       "plain Toeplitz, or leave out the _ONLY types",
			       steering->port->data->name);
	if (conf->rss_key == NULL)
		return 0;
	if (conf->rss_key_len != MX_RSS_KEY_SIZE)
		return MX_FAIL(EINVAL, "%s: the RSS key has %u bytes; give %u",
			       steering->port->data->name, conf->rss_key_len, MX_RSS_KEY_SIZE);
	memcpy(rss->key, conf->rss_key, sizeof(rss->key));
	return 0;
}

int
mx_rss_configure(struct mx_steering *steering, enum rte_eth_hash_function function)
{
	const struct rte_eth_conf *conf = &steering->port->data->dev_conf;
	const uint16_t queues = steering->port->data->nb_rx_queues;
	struct mx_rss rss = {
		.types = conf->rxmode.mq_mode != 0 ? conf->rx_adv_conf.rss_conf.rss_hf : 0,
		.table_size = mx_rss_table_size(&steering->port->limits, queues),
	};
	int ret;

	if ((conf->rxmode.mq_mode & ~RTE_ETH_MQ_RX_RSS_FLAG) != 0)
		return MX_FAIL(ENOTSUP,
			       "%s: DCB and VMDq are not supported; set mq_mode to RSS or none",
			       steering->port->data->name);
	memcpy(rss.key, mx_default_rss_key, sizeof(rss.key));
	ret = mx_rss_take_hash(steering, &conf->rx_adv_conf.rss_conf, function, &rss);
	if (ret == 0)
		ret = mx_steer_update(steering);
	if (ret < 0)
		return ret;
	if (steering->ops->rss_adjust != NULL)
		steering->ops->rss_adjust(steering, &rss);
	for (uint32_t i = 0; queues > 0 && i < rss.table_size; i++)
		rss.table[i] = i % queues;
	steering->rss = rss;
	steering->has_given_table = false;
	if (steering->hairpin_count > 0)
		mx_rss_avoid_hairpins(steering);
	return 0;
}

int
mx_rss_change(struct mx_steering *steering, const struct mx_rss *rss,
	      int (*update)(struct mx_steering *steering, struct mx_target *target))
{
	struct mx_target *target = steering->own;
	int ret = 0;

	if (update == NULL)
		return MX_FAIL(ENOTSUP,
			       "%s: this adapter's RSS table is fixed, and its hash is set by "
			       "rte_eth_dev_configure()",
			       steering->port->data->name);
	mx_rules_settle(steering);
	if (steering->active) {
		target->rss = *rss;
		ret = update(steering, target);
	}
	if (ret < 0) {
		mx_rss_restore(steering);
	} else {
		steering->rss = *rss;
	}
	return ret;
}
