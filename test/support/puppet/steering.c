/* SPDX-License-Identifier: BSD-3-Clause */

/* Filters and RSS. */

#include <string.h>

#include <rte_version.h>

#include "puppet.h"

#define MAX_LIST 1024

static struct rte_ether_addr *
parse_mac(const json_t *text, struct rte_ether_addr *addr)
{
	RTE_VERIFY(rte_ether_unformat_addr(json_string_value(text), addr) == 0);
	return addr;
}

#define MAC parse_mac(json_object_get(request, "mac"), &(struct rte_ether_addr){0})

CALL(add_mac, rte_eth_dev_mac_addr_add(port, MAC, 0))
CALL(remove_mac, rte_eth_dev_mac_addr_remove(port, MAC))
CALL(set_mac, rte_eth_dev_default_mac_addr_set(port, MAC))
CALL(all_multicast, get_number(request, "on", 1) ? rte_eth_allmulticast_enable(port)
						 : rte_eth_allmulticast_disable(port))
CALL(vlan_filter,
     rte_eth_dev_vlan_filter(port, get_number(request, "id", 0), get_number(request, "on", 1)))

COMMAND(set_multicast)
{
	const json_t *list = json_object_get(request, "macs");
	const size_t count = json_array_size(list);
	struct rte_ether_addr addrs[MAX_LIST];

	RTE_VERIFY(count <= MAX_LIST);
	for (size_t i = 0; i < count; i++)
		parse_mac(json_array_get(list, i), &addrs[i]);
	return json_integer(rte_eth_dev_set_mc_addr_list(port, count > 0 ? addrs : NULL, count));
}

COMMAND(set_rss)
{
	uint8_t key[UINT8_MAX];
	const size_t size = from_hex(json_object_get(request, "key"), key, sizeof(key));
	struct rte_eth_rss_conf conf = {.rss_key = size > 0 ? key : NULL,
					.rss_key_len = size,
					.rss_hf = get_number(request, "types", 0)};

	return json_integer(rte_eth_dev_rss_hash_update(port, &conf));
}

#if RTE_VERSION >= RTE_VERSION_NUM(23, 11, 0, 0)
/* Configures the port as before, but for the hash function. */
COMMAND(configure_hash_function)
{
	struct rte_eth_dev_info info;
	struct rte_eth_conf conf;

	RTE_VERIFY(rte_eth_dev_info_get(port, &info) == 0 &&
		   rte_eth_dev_conf_get(port, &conf) == 0);
	conf.rx_adv_conf.rss_conf.algorithm = get_number(request, "function", 0);
	return json_integer(
		rte_eth_dev_configure(port, info.nb_rx_queues, info.nb_tx_queues, &conf));
}

COMMAND(set_hash_function)
{
	struct rte_eth_rss_conf conf = {.rss_hf = get_number(request, "types", 0),
					.algorithm = get_number(request, "function", 0)};

	return json_integer(rte_eth_dev_rss_hash_update(port, &conf));
}

COMMAND(hash_function)
{
	struct rte_eth_rss_conf conf = {0};
	const int ret = rte_eth_dev_rss_hash_conf_get(port, &conf);

	return json_integer(ret < 0 ? ret : (int)conf.algorithm);
}
#endif

COMMAND(get_rss)
{
	uint8_t key[UINT8_MAX];
	struct rte_eth_rss_conf conf = {.rss_key = key, .rss_key_len = sizeof(key)};
	int ret;

	if (get_number(request, "without_key", 0))
		conf = (struct rte_eth_rss_conf){0};
	ret = rte_eth_dev_rss_hash_conf_get(port, &conf);
	if (ret == 0 && conf.rss_key == NULL)
		return json_pack("{si sI}", "key_len", conf.rss_key_len, "types",
				 (json_int_t)conf.rss_hf);
	return ret < 0 ? json_integer(ret)
		       : json_pack("{so sI}", "key", to_hex(key, conf.rss_key_len), "types",
				   (json_int_t)conf.rss_hf);
}

/* A null in the table leaves its entry as it is. */
COMMAND(set_reta)
{
	struct rte_eth_rss_reta_entry64 groups[MAX_LIST / RTE_ETH_RETA_GROUP_SIZE] = {0};
	const json_t *table = json_object_get(request, "table");

	RTE_VERIFY(json_array_size(table) <= MAX_LIST);
	for (size_t i = 0; i < json_array_size(table); i++) {
		struct rte_eth_rss_reta_entry64 *group = &groups[i / RTE_ETH_RETA_GROUP_SIZE];
		const json_t *entry = json_array_get(table, i);

		group->mask |= (uint64_t)json_is_integer(entry) << i % RTE_ETH_RETA_GROUP_SIZE;
		group->reta[i % RTE_ETH_RETA_GROUP_SIZE] = json_integer_value(entry);
	}
	return json_integer(rte_eth_dev_rss_reta_update(port, groups, json_array_size(table)));
}

COMMAND(get_reta)
{
	struct rte_eth_rss_reta_entry64 groups[MAX_LIST / RTE_ETH_RETA_GROUP_SIZE];
	struct rte_eth_dev_info info;
	json_t *table;
	int ret = rte_eth_dev_info_get(port, &info);

	memset(groups, UINT8_MAX, sizeof(groups));
	if (ret == 0)
		ret = rte_eth_dev_rss_reta_query(port, groups, info.reta_size);
	if (ret < 0)
		return json_integer(ret);
	table = json_array();
	for (size_t i = 0; i < info.reta_size; i++)
		json_array_append_new(table,
				      json_integer(groups[i / RTE_ETH_RETA_GROUP_SIZE]
							   .reta[i % RTE_ETH_RETA_GROUP_SIZE]));
	return table;
}
