/* SPDX-License-Identifier: BSD-3-Clause */

/* The port's own rules, which follow from its addresses, VLANs and modes. */

#include <errno.h>
#include <search.h>
#include <string.h>

#include "log.h"
#include "port/port.h"
#include "rules.h"

#define ANY_VLAN (-1)
#define NO_VLAN (-2)
#define VLANS_PER_WORD 64

const struct rte_ether_addr mx_all_ones = {{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}};
static const struct rte_ether_addr group_bit = {{0x01}}, no_bits;
/* IPv6 neighbour discovery needs these. */
static const struct rte_ether_addr ipv6_multicast = {{0x33, 0x33}}, ipv6_prefix = {{0xff, 0xff}};

static int
compare_filters(const void *one, const void *other)
{
	const struct rte_flow *a = one, *b = other;

	if (a->target != b->target)
		return (uintptr_t)a->target < (uintptr_t)b->target ? -1 : 1;
	return memcmp(&a->rule.match, &b->rule.match, sizeof(a->rule.match));
}

/* Marks a filter as wanted, and adds it if it is missing. */
static int
claim(struct mx_port *port, const struct mx_rule *rule, struct mx_target *target,
      enum mx_claim reason)
{
	const struct rte_flow key = {.rule = *rule, .target = target};
	struct rte_flow *const *found = tfind(&key, &port->steering.filter_tree, compare_filters);
	struct rte_flow *filter = found != NULL ? *found : NULL;
	int ret;

	if (reason == MX_NEEDED && (filter == NULL || filter->claim != MX_NEEDED)) {
		const char *why = mx_rule_conflict(port, rule, NULL, false);

		if (why != NULL)
			return MX_FAIL(EEXIST, "%s: %s", port->data->name, why);
	}
	if (filter != NULL) {
		filter->next_claim = RTE_MAX(filter->next_claim, reason);
		return mx_rule_enforce(port, filter);
	}
	ret = mx_rule_add(port, rule, target == mx_own_target(port) ? NULL : &target->rss, &filter);
	if (ret < 0)
		return ret;
	filter->is_new = true;
	filter->next_claim = reason;
	if (tsearch(filter, &port->steering.filter_tree, compare_filters) == NULL)
		return MX_FAIL(ENOMEM, "out of memory");
	return 0;
}

static struct mx_rule
filter_for(const struct rte_ether_addr *addr, const struct rte_ether_addr *mask)
{
	return (struct mx_rule){
		.match = {.value.outer.dst_mac = *addr, .mask.outer.dst_mac = *mask},
		.priority = addr == &no_bits ? MX_PRIORITY_PROMISCUOUS : MX_PRIORITY_FILTER,
	};
}

int
mx_filter_borrow(struct mx_port *port, const struct rte_ether_addr *addr, struct mx_target *target)
{
	const struct mx_rule rule = filter_for(addr, &mx_all_ones);

	return claim(port, &rule, target, MX_BORROWED);
}

static int
want(struct mx_port *port, const struct rte_ether_addr *addr, const struct rte_ether_addr *mask,
     int vlan)
{
	struct mx_rule rule = filter_for(addr, mask);

	if (vlan != ANY_VLAN)
		rule.match.mask.outer.tagged = UINT8_MAX;
	if (vlan >= 0) {
		rule.match.value.outer.tagged = 1;
		rule.match.value.outer.tci = rte_cpu_to_be_16(vlan);
		rule.match.mask.outer.tci = MX_VLAN_ID_MASK;
	}
	return claim(port, &rule, mx_own_target(port), MX_NEEDED);
}

static int
want_addresses(struct mx_port *port, int vlan)
{
	const struct rte_eth_dev_data *data = port->data;
	int ret = want(port, &mx_all_ones, &mx_all_ones, vlan);

	for (uint32_t i = 0; ret == 0 && i < MX_MAX_MAC_ADDRS; i++)
		if (!rte_is_zero_ether_addr(&data->mac_addrs[i]))
			ret = want(port, &data->mac_addrs[i], &mx_all_ones, vlan);
	for (uint32_t i = 0; ret == 0 && i < port->steering.multicast.count; i++)
		ret = want(port, &port->steering.multicast.addrs[i], &mx_all_ones, vlan);
	if (ret == 0 && port->limits.masks_addresses)
		ret = want(port, &ipv6_multicast, &ipv6_prefix, vlan);
	return ret;
}

/*
 * The filters of the modes get only what no other rule takes, so the addresses keep theirs. On
 * mlx5, one filter for all frames would beat every multicast rule of the other ports, so
 * promiscuous mode has one for unicast and one for multicast.
 */
static int
want_modes(struct mx_port *port)
{
	const struct rte_eth_dev_data *data = port->data;
	int ret = 0;

	if (data->promiscuous && !port->limits.masks_addresses)
		return want(port, &no_bits, &no_bits, ANY_VLAN);
	if (data->promiscuous || data->all_multicast)
		ret = want(port, &group_bit, &group_bit, ANY_VLAN);
	return ret == 0 && data->promiscuous ? want(port, &no_bits, &group_bit, ANY_VLAN) : ret;
}

static int
want_all(struct mx_port *port)
{
	const struct rte_eth_dev_data *data = port->data;
	const uint64_t *vlans = data->vlan_filter_conf.ids;
	const bool by_vlan = (data->dev_conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER) &&
			     !data->promiscuous &&
			     !mx_is_filled(vlans, sizeof(data->vlan_filter_conf.ids), 0);
	int ret = by_vlan ? 0 : want_addresses(port, ANY_VLAN);

	for (int id = 0; ret == 0 && by_vlan && id <= RTE_ETHER_MAX_VLAN_ID; id++)
		if ((vlans[id / VLANS_PER_WORD] & RTE_BIT64(id % VLANS_PER_WORD)) != 0)
			ret = want_addresses(port, id);
	/* As in Linux, id 0 stands for untagged frames too. */
	if (ret == 0 && by_vlan && (vlans[0] & RTE_BIT64(0)) != 0 &&
	    port->family->steering->untagged)
		ret = want_addresses(port, NO_VLAN);
	return ret < 0 ? ret : want_modes(port);
}

static void
retire(struct mx_port *port, struct rte_flow *filter)
{
	tdelete(filter, &port->steering.filter_tree, compare_filters);
	mx_rule_retire(port, filter);
}

/* Retires the filters that are not wanted, or to undo an update, those that are new. */
static void
sweep(struct mx_port *port, bool undo)
{
	struct rte_flow *filter, *next;

	for (filter = LIST_FIRST(&port->steering.filters); filter != NULL; filter = next) {
		const bool stays = undo ? !filter->is_new : filter->next_claim != MX_UNWANTED;

		next = LIST_NEXT(filter, link);
		if (!undo)
			filter->claim = filter->next_claim;
		filter->next_claim = MX_UNWANTED;
		filter->is_new = false;
		if (!stays)
			retire(port, filter);
	}
}

/* Takes the filters that are not wanted out of force, in the adapter and in a VF's e-switch. */
static int
withdraw_unwanted(struct mx_port *port)
{
	struct rte_flow *filter;
	int ret = 0;

	LIST_FOREACH(filter, &port->steering.filters, link)
		if (ret == 0 && filter->next_claim == MX_UNWANTED)
			ret = mx_rule_withdraw(port, filter);
	if (ret == 0 && port->steering.active)
		ret = mx_vf_listen(port);
	if (ret < 0)
		mx_rules_restore(port);
	return ret;
}

/* New filters come before old ones go, so that a frame that both accept is never lost. */
int
mx_filters_follow(struct mx_port *port)
{
	int ret = port->steering.isolated ? 0 : want_all(port);

	if (ret == 0)
		ret = mx_interface_borrow(port);
	if (ret == 0)
		ret = withdraw_unwanted(port);
	sweep(port, ret < 0);
	return ret;
}

int
mx_steer_update(struct mx_port *port)
{
	int ret;

	pthread_mutex_lock(&port->adapter->lock);
	mx_rules_settle(port);
	ret = mx_filters_follow(port);
	mx_rules_settle(port);
	pthread_mutex_unlock(&port->adapter->lock);
	return ret;
}

/* The host is first asked now, though the application turned the modes on earlier. */
int
mx_filters_start(struct mx_port *port)
{
	struct rte_eth_dev_data *data = port->data;
	const bool promiscuous = data->promiscuous, all_multicast = data->all_multicast;
	int ret = mx_steer_update(port);

	if (ret == -ENOTSUP && data->promiscuous) {
		data->promiscuous = 0;
		ret = mx_steer_update(port);
	}
	if (ret == -ENOTSUP && data->all_multicast) {
		data->all_multicast = 0;
		ret = mx_steer_update(port);
	}
	if (ret < 0) {
		data->promiscuous = promiscuous;
		data->all_multicast = all_multicast;
	}
	if (data->promiscuous != promiscuous)
		MX_LOG(WARNING, "%s: the port starts with promiscuous mode off", data->name);
	if (data->all_multicast != all_multicast)
		MX_LOG(WARNING, "%s: the port starts with all-multicast mode off", data->name);
	return ret;
}

void
mx_filters_clear(struct mx_port *port)
{
	sweep(port, false);
}

/* ethdev records a setting only after the driver has agreed, so the filters get it early. */
#define CHANGE(dev, setting, value)                            \
	__extension__({                                        \
		struct mx_port *changed = mx_port_of(dev);     \
		const __typeof__(value) before = (setting);    \
		int result;                                    \
                                                               \
		pthread_mutex_lock(&changed->adapter->lock);   \
		(setting) = (value);                           \
		result = mx_steer_update(changed);             \
		if (result < 0)                                \
			(setting) = before;                    \
		pthread_mutex_unlock(&changed->adapter->lock); \
		result;                                        \
	})

int
mx_promiscuous_on(struct rte_eth_dev *dev)
{
	return CHANGE(dev, dev->data->promiscuous, 1);
}

int
mx_promiscuous_off(struct rte_eth_dev *dev)
{
	return CHANGE(dev, dev->data->promiscuous, 0);
}

int
mx_all_multicast_on(struct rte_eth_dev *dev)
{
	return CHANGE(dev, dev->data->all_multicast, 1);
}

int
mx_all_multicast_off(struct rte_eth_dev *dev)
{
	return CHANGE(dev, dev->data->all_multicast, 0);
}

int
mx_mac_add(struct rte_eth_dev *dev, struct rte_ether_addr *addr, uint32_t index,
	   uint32_t pool __rte_unused)
{
	return CHANGE(dev, dev->data->mac_addrs[index], *addr);
}

static bool
needs_address(const struct mx_port *port, const struct rte_ether_addr *addr)
{
	const struct mx_multicast *groups = &port->steering.multicast;

	for (uint32_t i = 0; i < groups->count; i++)
		if (rte_is_same_ether_addr(addr, &groups->addrs[i]))
			return true;
	return rte_is_broadcast_ether_addr(addr);
}

/*
 * ethdev forgets the address whatever happens. So filters that the adapter refuses to give up are
 * retired all the same, and each later change of the port's steering tries again.
 */
void
mx_mac_remove(struct rte_eth_dev *dev, uint32_t index)
{
	const struct rte_ether_addr addr = dev->data->mac_addrs[index];
	struct mx_port *port = mx_port_of(dev);
	struct rte_flow *filter, *next;

	if (CHANGE(dev, dev->data->mac_addrs[index], no_bits) == 0 || needs_address(port, &addr))
		return;
	pthread_mutex_lock(&port->adapter->lock);
	dev->data->mac_addrs[index] = no_bits;
	for (filter = LIST_FIRST(&port->steering.filters); filter != NULL; filter = next) {
		const struct mx_match *match = &filter->rule.match;

		next = LIST_NEXT(filter, link);
		if (rte_is_same_ether_addr(&match->value.outer.dst_mac, &addr) &&
		    rte_is_broadcast_ether_addr(&match->mask.outer.dst_mac))
			retire(port, filter);
	}
	mx_rules_settle(port);
	pthread_mutex_unlock(&port->adapter->lock);
}

int
mx_mac_set(struct rte_eth_dev *dev, struct rte_ether_addr *addr)
{
	return mx_mac_add(dev, addr, 0, 0);
}

int
mx_multicast_set(struct rte_eth_dev *dev, struct rte_ether_addr *addrs, uint32_t count)
{
	struct mx_multicast list = {.count = count};

	if (count > RTE_DIM(list.addrs))
		return MX_FAIL(ENOSPC,
			       "%s: %u multicast addresses; give at most %u, or turn "
			       "all-multicast mode on",
			       dev->data->name, count, MX_MAX_MULTICAST_ADDRS);
	for (uint32_t i = 0; i < count; i++) {
		if (addrs == NULL || !rte_is_multicast_ether_addr(&addrs[i]))
			return MX_FAIL(EINVAL, "%s: entry %u of the list is no multicast address",
				       dev->data->name, i);
		list.addrs[i] = addrs[i];
	}
	return CHANGE(dev, mx_port_of(dev)->steering.multicast, list);
}

int
mx_vlan_filter_set(struct rte_eth_dev *dev, uint16_t id, int on)
{
	uint64_t *word = &dev->data->vlan_filter_conf.ids[id / VLANS_PER_WORD];
	const uint64_t bit = RTE_BIT64(id % VLANS_PER_WORD);

	if (id == 0 && on && !mx_port_of(dev)->family->steering->untagged)
		MX_LOG(WARNING,
		       "%s: ConnectX-3 has no rule for the lack of a tag, so VLAN id 0 may not "
		       "admit "
		       "untagged frames; to receive them, turn the VLAN filter off",
		       dev->data->name);
	return CHANGE(dev, *word, on ? *word | bit : *word & ~bit);
}

int
mx_filters_isolate(struct rte_eth_dev *dev, bool isolated)
{
	return CHANGE(dev, mx_port_of(dev)->steering.isolated, isolated);
}
