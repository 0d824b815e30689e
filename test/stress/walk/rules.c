/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * RSS and flow rules. A port gets one rule for each priority, so that every frame has one winner.
 */

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include <rte_errno.h>
#include <rte_flow.h>

#include "walk.h"

#define L4_TYPES (PORT_RSS_TYPES & (RTE_ETH_RSS_UDP | RTE_ETH_RSS_TCP))

/* ConnectX-3 would widen the last two sets. */
void
rss_randomize(struct rss *rss)
{
	static const uint64_t types[] = {0,
					 PORT_RSS_TYPES,
					 PORT_RSS_TYPES,
					 PORT_RSS_TYPES & ~L4_TYPES,
					 PORT_RSS_TYPES & RTE_ETH_RSS_TCP,
					 PORT_RSS_TYPES & RTE_ETH_RSS_UDP};

	rss->types = types[roll(0, RTE_DIM(types) - (walk.mlx4 ? 3 : 1))];
	for (unsigned int i = 0; i < sizeof(rss->key); i++)
		rss->key[i] = roll(0, UINT8_MAX);
}

static int
update_table(const struct port *port, struct rss *rss)
{
	struct rte_eth_rss_reta_entry64 groups[MAX_TABLE / RTE_ETH_RETA_GROUP_SIZE];

	memset(groups, 0xff, sizeof(groups));
	rss->size = walk.mlx4 ? 1 : 1 << roll(0, rte_log2_u32(MAX_TABLE));
	for (unsigned int i = 0; i < rss->size; i++) {
		rss->table[i] = roll(0, port->config.rx_queues - 1);
		groups[i / RTE_ETH_RETA_GROUP_SIZE].reta[i % RTE_ETH_RETA_GROUP_SIZE] =
			rss->table[i];
	}
	call_begin(ANY_COMMAND, "rte_eth_dev_rss_reta_update(%c, %u entries)", port->name,
		   rss->size);
	return rte_eth_dev_rss_reta_update(port->id, groups, rss->size);
}

static int
update_hash(const struct port *port, struct rss *rss)
{
	struct rte_eth_rss_conf conf = {.rss_key = rss->key, .rss_key_len = sizeof(rss->key)};

	rss_randomize(rss);
	conf.rss_hf = rss->types;
	call_begin(ANY_COMMAND, "rte_eth_dev_rss_hash_update(%c, %#" PRIx64 ")", port->name,
		   rss->types);
	return rte_eth_dev_rss_hash_update(port->id, &conf);
}

/* ethdev allows these calls only in a port that was configured with RSS. */
void
step_change_rss(struct port *port)
{
	struct rss rss = port->rss;
	struct rte_eth_conf conf;
	bool is_member = false;
	int ret;

	CHECK_EQ(rte_eth_dev_conf_get(port->id, &conf), 0);
	if (conf.rxmode.mq_mode != RTE_ETH_MQ_RX_RSS)
		return;
	for (uint16_t i = 0; port->started && i < port->config.rx_queues; i++)
		is_member |= port->rxqs[i].setup.in_group;
	ret = one_in(2) ? update_table(port, &rss) : update_hash(port, &rss);
	if (walk.mlx4) {
		call_end_refused(ret, ENOTSUP);
	} else if (is_member && rss.types != port->rss.types) {
		call_end_refused(ret, EBUSY);
	} else if (call_end(ret, false)) {
		if (rss.types != port->rss.types)
			rings_outdate_hashes(port);
		for (unsigned int i = 0; i < QUEUES; i++)
			port->rxqs[i].has_been_changed = true;
		port->rss = rss;
	}
}

static void
choose_target(const struct port *port, struct rss *target)
{
	const uint16_t queues = port->config.rx_queues;

	if (one_in(5))
		return;
	target->size = 1;
	if (port->config.has_hairpin && one_in(3)) {
		target->table[0] = queues;
		return;
	}
	if (queues > 1 && one_in(2)) {
		rss_randomize(target);
		target->types = PORT_RSS_TYPES;
		target->size = rte_align32prevpow2(roll(2, queues));
	}
	/* ConnectX-3 spreads over consecutive queues. */
	for (unsigned int i = 0; i < target->size; i++)
		target->table[i] = walk.mlx4 && target->size > 1 ? i : roll(0, queues - 1);
}

static struct rule
random_rule(const struct port *port)
{
	struct rule rule = {0};

	rule.address = one_in(2) ? port->own_address : roll(0, ADDRESSES - 1);
	rule.vlan = one_in(4) ? vlan_ids[roll(1, VLANS - 1)] : NO_VLAN;
	if (one_in(2))
		rule.ip_version = walk.mlx4 || one_in(2) ? 4 : 6;
	if (rule.ip_version != 0 && one_in(2))
		rule.protocol = IPPROTO_TCP;
	choose_target(port, &rule.target);
	if (!walk.mlx4 && rule.target.size > 0 && one_in(2))
		rule.mark = roll(1, 1000);
	return rule;
}

static struct rte_flow *
create(const struct port *port, const struct rule *rule, uint32_t priority)
{
	const struct rte_flow_attr attr = {.ingress = 1, .priority = priority};
	const struct rte_flow_item_eth eth = {.hdr.dst_addr = unicast_address(port, rule->address)};
	const struct rte_flow_item_eth eth_mask = {
		.hdr.dst_addr = {{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}}};
	const struct rte_flow_item_vlan vlan = {.hdr.vlan_tci = rte_cpu_to_be_16(rule->vlan)};
	const struct rte_flow_action_queue queue = {rule->target.table[0]};
	const struct rte_flow_action_mark mark = {rule->mark};
	const struct rte_flow_action_rss rss = {.types = rule->target.types,
						.key_len = sizeof(rule->target.key),
						.queue_num = rule->target.size,
						.key = rule->target.key,
						.queue = rule->target.table};
	struct rte_flow_item items[5] = {{RTE_FLOW_ITEM_TYPE_ETH, &eth, NULL, &eth_mask}};
	struct rte_flow_action actions[3] = {0}, *action = actions;
	struct rte_flow_item *item = items + 1;

	if (rule->vlan != NO_VLAN)
		*item++ = (struct rte_flow_item){.type = RTE_FLOW_ITEM_TYPE_VLAN, .spec = &vlan};
	if (rule->ip_version != 0)
		item++->type =
			rule->ip_version == 4 ? RTE_FLOW_ITEM_TYPE_IPV4 : RTE_FLOW_ITEM_TYPE_IPV6;
	if (rule->protocol != 0)
		item->type = RTE_FLOW_ITEM_TYPE_TCP;
	if (rule->mark != 0)
		*action++ = (struct rte_flow_action){RTE_FLOW_ACTION_TYPE_MARK, &mark};
	if (rule->target.size == 0)
		action->type = RTE_FLOW_ACTION_TYPE_DROP;
	else if (rule->target.types == 0)
		*action = (struct rte_flow_action){RTE_FLOW_ACTION_TYPE_QUEUE, &queue};
	else
		*action = (struct rte_flow_action){RTE_FLOW_ACTION_TYPE_RSS, &rss};
	return rte_flow_create(port->id, &attr, items, actions, NULL);
}

static void
add_rule(struct port *port, uint32_t priority)
{
	struct rule rule = random_rule(port);

	call_begin(ANY_COMMAND,
		   "rte_flow_create(%c, priority %u): address %u, VLAN %d, IP %u, protocol %u; "
		   "%u queues, first %u, mark %u",
		   port->name, priority, rule.address, rule.vlan, rule.ip_version, rule.protocol,
		   rule.target.size, rule.target.table[0], rule.mark);
	rule.handle = create(port, &rule, priority);
	if (call_end(rule.handle != NULL ? 0 : -rte_errno, false)) {
		port->rules[priority] = rule;
		tally("flow rules made");
	}
}

static void
flush(struct port *port)
{
	call_begin(ANY_COMMAND, "rte_flow_flush(%c)", port->name);
	if (call_end(rte_flow_flush(port->id, NULL), false))
		memset(port->rules, 0, sizeof(port->rules));
}

void
step_change_rules(struct port *port)
{
	const uint32_t priority = roll(0, PRIORITIES - 1);
	struct rule *rule = &port->rules[priority];

	if (one_in(8)) {
		flush(port);
	} else if (rule->handle != NULL) {
		call_begin(ANY_COMMAND, "rte_flow_destroy(%c, priority %u)", port->name, priority);
		if (call_end(rte_flow_destroy(port->id, rule->handle, NULL), false))
			rule->handle = NULL;
	} else if (port->configured) {
		add_rule(port, priority);
	}
}
