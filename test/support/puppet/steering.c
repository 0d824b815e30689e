/* SPDX-License-Identifier: BSD-3-Clause */

/* Filters, RSS and flow rules. */

#include <string.h>

#include <rte_flow.h>
#include <rte_version.h>

#include "puppet.h"

#define MAX_LIST 1024
#define MAX_STEPS 16
#define MAX_ITEM_SIZE 64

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
/* Asks for Toeplitz by name, and answers whether the port then reports it. */
COMMAND(name_toeplitz)
{
	struct rte_eth_rss_conf conf = {.rss_hf = get_number(request, "types", 0),
					.algorithm = RTE_ETH_HASH_FUNCTION_TOEPLITZ};
	int ret = rte_eth_dev_rss_hash_update(port, &conf);

	if (ret == 0)
		ret = rte_eth_dev_rss_hash_conf_get(port, &conf);
	return json_integer(ret < 0 ? ret : conf.algorithm == RTE_ETH_HASH_FUNCTION_TOEPLITZ);
}
#endif

COMMAND(get_rss)
{
	uint8_t key[UINT8_MAX];
	struct rte_eth_rss_conf conf = {.rss_key = key, .rss_key_len = sizeof(key)};
	const int ret = rte_eth_dev_rss_hash_conf_get(port, &conf);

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

/* A flow rule, with all that it points to. */
static struct {
	struct rte_flow_attr attr;
	struct rte_flow_item items[MAX_STEPS];
	struct rte_flow_action actions[MAX_STEPS];
	uint64_t item_data[MAX_STEPS][3][MAX_ITEM_SIZE / sizeof(uint64_t)];
	union {
		struct rte_flow_action_queue queue;
		struct rte_flow_action_mark mark;
		struct rte_flow_action_rss rss;
	} confs[MAX_STEPS];
	uint16_t queues[MAX_LIST];
	uint8_t key[UINT8_MAX];
} rule;

static int
type_named(enum rte_flow_conv_op op, const json_t *step)
{
	const char *name;

	for (uintptr_t type = 0; rte_flow_conv(op, &name, sizeof(name), (void *)type, NULL) >= 0;
	     type++)
		if (name != NULL && strcmp(name, get_text(step, "type", "")) == 0)
			return type;
	rte_exit(EXIT_FAILURE, "no item or action is called %s\n", get_text(step, "type", ""));
}

static const void *
item_part(const json_t *item, const char *key, void *room)
{
	return from_hex(json_object_get(item, key), room, MAX_ITEM_SIZE) > 0 ? room : NULL;
}

static struct rte_flow_action_rss
read_rss(const json_t *action)
{
	const json_t *queues = json_object_get(action, "queues");
	const size_t key_size =
		from_hex(json_object_get(action, "key"), rule.key, sizeof(rule.key));

	RTE_VERIFY(json_array_size(queues) <= MAX_LIST);
	for (size_t i = 0; i < json_array_size(queues); i++)
		rule.queues[i] = json_integer_value(json_array_get(queues, i));
	return (struct rte_flow_action_rss){.func = get_number(action, "function", 0),
					    .level = get_number(action, "level", 0),
					    .types = get_number(action, "types", 0),
					    .key_len = get_number(action, "key_len", key_size),
					    .key = key_size > 0 ? rule.key : NULL,
					    .queue_num = json_array_size(queues),
					    .queue = rule.queues};
}

/* Types are named as in rte_flow_conv(). An item's spec, mask and last are its struct's bytes. */
static void
read_rule(const json_t *request)
{
	const json_t *items = json_object_get(request, "pattern");
	const json_t *actions = json_object_get(request, "actions");

	RTE_VERIFY(json_array_size(items) < MAX_STEPS && json_array_size(actions) < MAX_STEPS);
	memset(&rule, 0, sizeof(rule));
	rule.attr = (struct rte_flow_attr){.group = get_number(request, "group", 0),
					   .priority = get_number(request, "priority", 0),
					   .ingress = get_number(request, "ingress", 1),
					   .egress = get_number(request, "egress", 0),
					   .transfer = get_number(request, "transfer", 0)};
	for (size_t i = 0; i < json_array_size(items); i++) {
		const json_t *item = json_array_get(items, i);

		rule.items[i] = (struct rte_flow_item){
			.type = type_named(RTE_FLOW_CONV_OP_ITEM_NAME_PTR, item),
			.spec = item_part(item, "spec", rule.item_data[i][0]),
			.mask = item_part(item, "mask", rule.item_data[i][1]),
			.last = item_part(item, "last", rule.item_data[i][2])};
	}
	for (size_t i = 0; i < json_array_size(actions); i++) {
		const json_t *action = json_array_get(actions, i);

		rule.actions[i].type = type_named(RTE_FLOW_CONV_OP_ACTION_NAME_PTR, action);
		rule.actions[i].conf = json_object_size(action) > 1 ? &rule.confs[i] : NULL;
		if (rule.actions[i].type == RTE_FLOW_ACTION_TYPE_RSS)
			rule.confs[i].rss = read_rss(action);
		else if (rule.actions[i].type == RTE_FLOW_ACTION_TYPE_QUEUE)
			rule.confs[i].queue.index = get_number(action, "index", 0);
		else
			rule.confs[i].mark.id = get_number(action, "id", 0);
	}
}

static struct rte_flow_error error;

/* The last error: its type, its message, and which item or action it blames, or -1. */
COMMAND(flow_error)
{
	int cause = -1;

	for (int i = 0; i < MAX_STEPS; i++)
		if (error.cause == &rule.items[i] || error.cause == &rule.actions[i])
			cause = i;
	return json_pack("{si si ss?}", "type", error.type, "cause", cause, "message",
			 error.message);
}

COMMAND(flow_validate)
{
	read_rule(request);
	return json_integer(rte_flow_validate(port, &rule.attr, rule.items, rule.actions, &error));
}

/* Answers with the rule's address. */
COMMAND(flow_create)
{
	const struct rte_flow *flow;

	read_rule(request);
	flow = rte_flow_create(port, &rule.attr, rule.items, rule.actions, &error);
	return json_integer(flow != NULL ? (intptr_t)flow : -rte_errno);
}

CALL(flow_destroy,
     rte_flow_destroy(port, (void *)(uintptr_t)get_number(request, "flow", 0), &error))
CALL(flow_flush, rte_flow_flush(port, &error))
CALL(flow_isolate, rte_flow_isolate(port, get_number(request, "on", 1), &error))
