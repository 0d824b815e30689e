/* SPDX-License-Identifier: BSD-3-Clause */

/* Rules in the root table, through verbs and through libmlx5's matchers. */

#include <arpa/inet.h>

#include "sequence.h"
#include "support/fields.h"

#define MATCH_SIZE 192
#define OUTER_HEADERS 1

union match {
	struct mlx5dv_flow_match_parameters parameters;
	uint8_t room[sizeof(struct mlx5dv_flow_match_parameters) + 2 * MATCH_SIZE];
};

static struct ibv_qp *
receiver(void)
{
	return need(ANY("kind", QP, RSS_QP))->object;
}

static void
create_verbs_flow(void)
{
	static bool has_default_rule;
	struct ibv_qp *qp = receiver();
	struct {
		struct ibv_flow_attr attributes;
		struct ibv_flow_spec_eth eth;
		struct ibv_flow_spec_ipv4 ipv4;
		struct ibv_flow_spec_tcp_udp udp;
	} rule = {
		.attributes.priority = USUALLY("priority", 0, 1, 15, 16),
		.attributes.port = USUALLY("port", 1, 0, 2),
		.attributes.num_of_specs = ANY("specs", 0, 1, 2, 3),
		.eth = {.type = IBV_FLOW_SPEC_ETH, .size = sizeof(rule.eth)},
		.eth.val.dst_mac = {USUALLY("first_byte", 2, 1), 0, 0, 0, 0, ANY("mac", 1, 2)},
		.eth.mask.dst_mac = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff},
		.ipv4 = {.type = IBV_FLOW_SPEC_IPV4, .size = sizeof(rule.ipv4)},
		.ipv4.val.dst_ip = htonl(1),
		.ipv4.mask.dst_ip = UINT32_MAX,
		.udp = {.type = IBV_FLOW_SPEC_UDP, .size = sizeof(rule.udp)},
		.udp.val.dst_port = htons(7),
		.udp.mask.dst_port = UINT16_MAX,
	};

	/* In Linux 6.12, their table has too high a level for an entry with two destinations. */
	if (rule.attributes.num_of_specs == 0 && !has_default_rule)
		rule.attributes.type = ANY("type", IBV_FLOW_ATTR_NORMAL, IBV_FLOW_ATTR_ALL_DEFAULT,
					   IBV_FLOW_ATTR_MC_DEFAULT);
	if (keep(FLOW, ibv_create_flow(qp, &rule.attributes)) != NULL)
		has_default_rule |= rule.attributes.type != IBV_FLOW_ATTR_NORMAL;
}

/* The one field is the end of the destination's MAC address. */
static union match
match_on(uint16_t bits)
{
	union match match = {0};

	match.parameters.match_sz = USUALLY("match_size", MATCH_SIZE, 64, 2 * MATCH_SIZE);
	put(match.room + sizeof(match.parameters), 0x60, 16, bits);
	return match;
}

static void
create_matcher(void)
{
	union match mask = match_on(ANY("mask", 0xffff, 0xffff, 0xff, 0));
	struct mlx5dv_flow_matcher_attr attributes = {
		.type = IBV_FLOW_ATTR_NORMAL,
		.flags = USUALLY("flags", 0, IBV_FLOW_ATTR_FLAGS_EGRESS),
		.priority = USUALLY("priority", 0, 1, 15, 16, 100),
		.match_criteria_enable = USUALLY("criteria", OUTER_HEADERS, 0, 7),
		.match_mask = &mask.parameters,
	};

	keep(MATCHER, mlx5dv_create_flow_matcher(context, &attributes));
}

static struct mlx5dv_flow_action_attr
fate(void)
{
	struct mlx5dv_flow_action_attr action = {
		.type = ANY("action", MLX5DV_FLOW_ACTION_DROP, MLX5DV_FLOW_ACTION_DEST_IBV_QP,
			    MLX5DV_FLOW_ACTION_DEFAULT_MISS, MLX5DV_FLOW_ACTION_DEST_DEVX,
			    MLX5DV_FLOW_ACTION_DEST_DEVX, MLX5DV_FLOW_ACTION_DEST_DEVX)};

	if (action.type == MLX5DV_FLOW_ACTION_DEST_IBV_QP)
		action.qp = receiver();
	if (action.type == MLX5DV_FLOW_ACTION_DEST_DEVX)
		action.obj = need(ANY("kind", DEVX_TIR, DEVX_TIR, DEVX_TABLE, DEVX_TABLE, DEVX_RQ))
				     ->object;
	return action;
}

static struct mlx5dv_flow_action_attr
side_effect(bool drops)
{
	struct mlx5dv_flow_action_attr action = {.type = MLX5DV_FLOW_ACTION_COUNTERS_DEVX};

	/* Linux warns if firmware refuses a rule that has neither a destination nor a counter. */
	if (!drops)
		action.type = ANY("also", MLX5DV_FLOW_ACTION_TAG, MLX5DV_FLOW_ACTION_COUNTERS_DEVX,
				  MLX5DV_FLOW_ACTION_IBV_FLOW_ACTION);
	if (action.type == MLX5DV_FLOW_ACTION_TAG)
		action.tag_value = USUALLY("tag", 5, 6, 1 << 24);
	else if (action.type == MLX5DV_FLOW_ACTION_COUNTERS_DEVX)
		action.obj = need(USUALLY("counter", DEVX_FLOW_COUNTER, DEVX_COUNTER))->object;
	else
		action.action = need(FLOW_ACTION)->object;
	return action;
}

static void
create_flow(void)
{
	struct mlx5dv_flow_matcher *matcher = need(MATCHER)->object;
	union match value = match_on(ANY("value", 0, 1, 2, 0x100));
	struct mlx5dv_flow_action_attr actions[3] = {fate()};
	const size_t count = ANY("actions", 1, 2, 2, 3);

	for (size_t i = 1; i < count; i++)
		actions[i] = side_effect(actions[0].type == MLX5DV_FLOW_ACTION_DROP);
	keep(FLOW, mlx5dv_create_flow(matcher, &value.parameters, count, actions));
}

const struct call flow_calls[] = {
	{"create_verbs_flow", 6, create_verbs_flow},
	{"create_matcher", 3, create_matcher},
	{"create_flow", 12, create_flow},
	{0},
};
