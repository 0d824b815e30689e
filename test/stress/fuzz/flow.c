/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Any rte_flow rule is either refused with a message, or gives a rule that the port can hold. Each
 * argument is a heap block of its exact size, so that a read beyond it is seen.
 */

#include <errno.h>
#include <stdlib.h>

#include "ethdev/families.h"
#include "flow/parse.h"
#include "input.h"

#define MAX_ENTRIES 10
#define ITEM(name, item)                                                       \
	{                                                                      \
		RTE_FLOW_ITEM_TYPE_##name, sizeof(struct rte_flow_item_##item) \
	}

static void *blocks[8 * MAX_ENTRIES];
static unsigned int block_count;

static void *
block(size_t size)
{
	/* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): 0 is an exact size too */
	return blocks[block_count++] = calloc(1, size);
}

/* Mostly zeros, as a real mask is. */
static void *
sparse_block(struct input *input, size_t size)
{
	void *bytes = block(size);

	input_spoil(input, bytes, size);
	return bytes;
}

static struct rte_flow_item
read_item(struct input *input)
{
	static const struct {
		enum rte_flow_item_type type;
		size_t size;
	} kinds[] = {{RTE_FLOW_ITEM_TYPE_VOID, 1},
		     ITEM(ETH, eth),
		     ITEM(VLAN, vlan),
		     ITEM(IPV4, ipv4),
		     ITEM(IPV6, ipv6),
		     ITEM(TCP, tcp),
		     ITEM(UDP, udp),
		     ITEM(VXLAN, vxlan),
		     ITEM(GRE, gre),
		     ITEM(ICMP, icmp)};
	const unsigned int kind = input_byte(input) % RTE_DIM(kinds), parts = input_byte(input);
	struct rte_flow_item item = {.type = kinds[kind].type};

	item.spec = (parts & 1) != 0 ? sparse_block(input, kinds[kind].size) : NULL;
	item.mask = (parts & 6) == 6 ? sparse_block(input, kinds[kind].size) : NULL;
	item.last = parts >= 0xf0 ? sparse_block(input, kinds[kind].size) : NULL;
	return item;
}

static struct rte_flow_action_rss *
read_rss(struct input *input)
{
	static const uint64_t types[] = {0,
					 RTE_ETH_RSS_IP,
					 RTE_ETH_RSS_UDP,
					 RTE_ETH_RSS_IPV6,
					 RTE_ETH_RSS_NONFRAG_IPV4_TCP,
					 MX_RSS_TYPES,
					 UINT64_MAX};
	static const uint32_t counts[] = {1, 2, 3, 4, 8, 0, 128, 129, 512, 513};
	static const uint32_t key_sizes[] = {0, MX_RSS_KEY_SIZE, 1, MX_RSS_KEY_SIZE + 1};
	struct rte_flow_action_rss *rss = block(sizeof(*rss));
	const uint8_t nulls = input_byte(input);
	uint16_t *queues;

	rss->func = input_byte(input) % RTE_ETH_HASH_FUNCTION_MAX;
	rss->level = input_byte(input) % 4;
	rss->types = INPUT_PICK(input, types);
	rss->key_len = INPUT_PICK(input, key_sizes);
	rss->key = nulls == 1 ? NULL : block(rss->key_len);
	rss->queue_num = INPUT_PICK(input, counts);
	queues = block(rss->queue_num * sizeof(*queues));
	for (uint32_t i = 0; i < RTE_MIN(rss->queue_num, 8u); i++)
		queues[i] = (i + input_byte(input)) % 9;
	rss->queue = nulls == 2 ? NULL : queues;
	return rss;
}

static struct rte_flow_action
read_action(struct input *input)
{
	static const enum rte_flow_action_type types[] = {
		RTE_FLOW_ACTION_TYPE_QUEUE, RTE_FLOW_ACTION_TYPE_RSS,  RTE_FLOW_ACTION_TYPE_DROP,
		RTE_FLOW_ACTION_TYPE_MARK,  RTE_FLOW_ACTION_TYPE_FLAG, RTE_FLOW_ACTION_TYPE_VOID,
		RTE_FLOW_ACTION_TYPE_COUNT};
	struct rte_flow_action action = {.type = INPUT_PICK(input, types)};

	if (input_byte(input) == 1)
		return action;
	if (action.type == RTE_FLOW_ACTION_TYPE_QUEUE)
		action.conf = sparse_block(input, sizeof(struct rte_flow_action_queue));
	else if (action.type == RTE_FLOW_ACTION_TYPE_MARK)
		action.conf = sparse_block(input, sizeof(struct rte_flow_action_mark));
	else if (action.type == RTE_FLOW_ACTION_TYPE_RSS)
		action.conf = read_rss(input);
	return action;
}

static void
check_rule(const struct mx_flow_scope *scope, const struct mx_rule *rule, const struct mx_rss *rss)
{
	const uint8_t *value = (const uint8_t *)&rule->match.value;
	const uint8_t *mask = (const uint8_t *)&rule->match.mask;
	struct mx_match parts[MX_HASH_CLASSES];
	const unsigned int classes = mx_match_split(&rule->match, rss->types, rss->inner, parts);

	for (size_t i = 0; i < sizeof(rule->match.value); i++)
		RTE_VERIFY((value[i] & ~mask[i]) == 0);
	RTE_VERIFY(rule->priority < scope->family->priorities);
	RTE_VERIFY(rule->action_count <= (scope->family->marks ? MX_MAX_ACTIONS : 0));
	for (uint32_t i = 0; i < rule->action_count; i++)
		RTE_VERIFY(rule->actions[i].type == MX_ACTION_MARK &&
			   rule->actions[i].value <= MX_FLOW_TAG_FLAG);
	RTE_VERIFY((rss->types & ~scope->limits->rss_types) == 0);
	RTE_VERIFY(rss->table_size <= scope->limits->rss_table);
	RTE_VERIFY(rss->table_size == 0 || rte_is_power_of_2(rss->table_size));
	for (uint32_t i = 0; i < rss->table_size; i++)
		RTE_VERIFY(rss->table[i] < scope->queues);
	RTE_VERIFY(classes != 0);
	for (unsigned int i = 0; i < MX_HASH_CLASSES; i++)
		RTE_VERIFY((classes & 1u << i) == 0 || mx_match_overlaps(&parts[i], &rule->match));
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = {data, size};
	const uint8_t mode = input_byte(&input);
	const struct mx_limits limits = {.rss_table = (mode & 2) != 0 ? 128 : MX_MAX_RSS_TABLE,
					 .rss_types = MX_RSS_TYPES,
					 .tunnels = (mode & 4) == 0};
	const struct mx_flow_scope scope = {
		mx_families[(mode & 1) != 0 ? MLXRING_MLX4 : MLXRING_MLX5].steering, &limits,
		8 - mode / 8 % 9};
	const unsigned int item_count = input_byte(&input) % MAX_ENTRIES;
	const unsigned int action_count = input_byte(&input) % 4;
	struct rte_flow_item *items = block((item_count + 1) * sizeof(*items));
	struct rte_flow_action *actions = block((action_count + 1) * sizeof(*actions));
	struct rte_flow_attr attr = {.ingress = 1};
	struct rte_flow_error error = {0};
	struct mx_rule rule;
	struct mx_rss rss;
	int ret;

	for (unsigned int i = 0; i < action_count; i++)
		actions[i] = read_action(&input);
	for (unsigned int i = 0; i < item_count; i++)
		items[i] = read_item(&input);
	input_spoil(&input, &attr, sizeof(attr));
	ret = mx_flow_parse(&scope, &attr, items, actions, &rule, &rss, &error);
	if (ret == 0)
		check_rule(&scope, &rule, &rss);
	else
		RTE_VERIFY((ret == -EINVAL || ret == -ENOTSUP) && error.message != NULL);
	while (block_count > 0)
		free(blocks[--block_count]);
	return 0;
}
