/* SPDX-License-Identifier: BSD-3-Clause */

/* Works out which filters a port needs, from its addresses, VLANs and modes. */

#include <errno.h>

#include <rte_alarm.h>

#include "rules.h"

#define ANY_VLAN (-1)
#define NO_VLAN (-2)
#define VLANS_PER_WORD 64

static const struct rte_ether_addr group_bit = {{0x01}}, no_bits;
/* IPv6 neighbour discovery needs these. */
static const struct rte_ether_addr ipv6_multicast = {{0x33, 0x33}}, ipv6_prefix = {{0xff, 0xff}};

static int
want(struct mx_steering *steering, const struct rte_ether_addr *addr,
     const struct rte_ether_addr *mask, int vlan)
{
	struct mx_rule rule = mx_filter_for(addr, mask);

	if (vlan != ANY_VLAN)
		rule.match.mask.outer.tagged = UINT8_MAX;
	if (vlan >= 0) {
		rule.match.value.outer.tagged = 1;
		rule.match.value.outer.tci = rte_cpu_to_be_16(vlan);
		rule.match.mask.outer.tci = MX_VLAN_ID_MASK;
	}
	return mx_filter_claim(steering, &rule, steering->own, MX_NEEDED);
}

static int
want_addresses(struct mx_steering *steering, int vlan)
{
	const struct rte_eth_dev_data *data = steering->port->data;
	int ret = want(steering, &mx_all_ones, &mx_all_ones, vlan);

	for (uint32_t i = 0; ret == 0 && i < MX_MAX_MAC_ADDRS; i++)
		if (!rte_is_zero_ether_addr(&data->mac_addrs[i]))
			ret = want(steering, &data->mac_addrs[i], &mx_all_ones, vlan);
	for (uint32_t i = 0; ret == 0 && i < steering->multicast.count; i++)
		ret = want(steering, &steering->multicast.addrs[i], &mx_all_ones, vlan);
	if (ret == 0 && steering->port->limits.masks_addresses)
		ret = want(steering, &ipv6_multicast, &ipv6_prefix, vlan);
	return ret;
}

/*
 * Adds the filters for promiscuous and all-multicast mode. These get only the frames that no other
 * rule takes, so the filters for addresses stay in place too. On mlx5, one filter for all frames
 * would beat every multicast rule of the other ports, so promiscuous mode has one filter for
 * unicast and one for multicast.
 */
static int
want_modes(struct mx_steering *steering)
{
	const struct rte_eth_dev_data *data = steering->port->data;
	int ret = 0;

	if (data->promiscuous && !steering->port->limits.masks_addresses)
		return want(steering, &no_bits, &no_bits, ANY_VLAN);
	if (data->promiscuous || data->all_multicast)
		ret = want(steering, &group_bit, &group_bit, ANY_VLAN);
	return ret == 0 && data->promiscuous ? want(steering, &no_bits, &group_bit, ANY_VLAN) : ret;
}

static int
want_all(struct mx_steering *steering)
{
	const struct rte_eth_dev_data *data = steering->port->data;
	const uint64_t *vlans = data->vlan_filter_conf.ids;
	const bool by_vlan = (data->dev_conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER) &&
			     !data->promiscuous &&
			     !mx_is_filled(vlans, sizeof(data->vlan_filter_conf.ids), 0);
	int ret = by_vlan ? 0 : want_addresses(steering, ANY_VLAN);

	for (int id = 0; ret == 0 && by_vlan && id <= RTE_ETHER_MAX_VLAN_ID; id++)
		if ((vlans[id / VLANS_PER_WORD] & RTE_BIT64(id % VLANS_PER_WORD)) != 0)
			ret = want_addresses(steering, id);
	/* As in Linux, id 0 stands for untagged frames too. */
	if (ret == 0 && by_vlan && (vlans[0] & RTE_BIT64(0)) != 0 && steering->ops->untagged)
		ret = want_addresses(steering, NO_VLAN);
	return ret < 0 ? ret : want_modes(steering);
}

/* Linux sends no event when an interface joins a multicast group, so the driver polls. */
#define WATCH_PERIOD_US 1000000

static void
look_again(void *arg)
{
	struct mx_steering *steering = arg;

	/* Waiting would deadlock with a stop, which holds the lock while it cancels this alarm. */
	if (pthread_mutex_trylock(&steering->port->adapter->lock) != 0) {
		rte_eal_alarm_set(WATCH_PERIOD_US, look_again, steering);
		return;
	}
	steering->watches = false;
	if (!steering->port->adapter->failed)
		mx_steer_update(steering);
	pthread_mutex_unlock(&steering->port->adapter->lock);
}

void
mx_filters_stop(struct mx_steering *steering)
{
	if (steering->watches)
		rte_eal_alarm_cancel(look_again, steering);
	steering->watches = false;
}

/* New filters are added before old ones go, so no frame that both sets accept is lost. */
int
mx_filters_follow(struct mx_steering *steering)
{
	int ret = steering->isolated ? 0 : want_all(steering);

	if (ret == 0 && mx_interface_competes(steering)) {
		if (!steering->watches)
			steering->watches =
				rte_eal_alarm_set(WATCH_PERIOD_US, look_again, steering) == 0;
		ret = mx_interface_borrow(steering);
	}
	if (ret == 0)
		ret = mx_filters_withdraw(steering);
	mx_filters_sweep(steering, ret < 0);
	return ret;
}

int
mx_steer_update(struct mx_steering *steering)
{
	int ret;

	mx_rules_settle(steering);
	ret = mx_filters_follow(steering);
	mx_rules_settle(steering);
	return ret;
}

/*
 * A virtual function's host can refuse promiscuous or all-multicast mode. If the application turned
 * a mode on while the port was stopped, the refusal shows only now. The port then starts without
 * it.
 */
int
mx_filters_start(struct mx_steering *steering)
{
	struct rte_eth_dev_data *data = steering->port->data;
	const bool promiscuous = data->promiscuous, all_multicast = data->all_multicast;
	int ret = mx_steer_update(steering);

	if (ret == -ENOTSUP && data->promiscuous) {
		data->promiscuous = 0;
		ret = mx_steer_update(steering);
	}
	if (ret == -ENOTSUP && data->all_multicast) {
		data->all_multicast = 0;
		ret = mx_steer_update(steering);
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
