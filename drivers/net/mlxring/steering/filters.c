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

/* One pass over some of the filters for the port's addresses and VLANs. */
struct pass {
	struct mx_steering *steering;
	const struct rte_ether_addr *addr; /* NULL for all of the port's addresses */
	bool claims; /* otherwise the filters are only put under review, so that they go */
};

static int
visit(const struct pass *pass, const struct rte_ether_addr *addr, const struct rte_ether_addr *mask,
      int vlan)
{
	struct mx_steering *steering = pass->steering;
	struct mx_rule rule = mx_filter_for(addr, mask);

	if (vlan != ANY_VLAN)
		rule.match.mask.outer.flags = MX_HAS_C_TAG;
	if (vlan >= 0) {
		rule.match.value.outer.flags = MX_HAS_C_TAG;
		rule.match.value.outer.tci = rte_cpu_to_be_16(vlan);
		rule.match.mask.outer.tci = MX_VLAN_ID_MASK;
	}
	if (pass->claims)
		return mx_filter_claim(steering, &rule, steering->own, MX_NEEDED);
	mx_filter_review(steering, &rule);
	return 0;
}

static int
visit_addresses(const struct pass *pass, int vlan)
{
	const struct mx_steering *steering = pass->steering;
	const struct rte_eth_dev_data *data = steering->port->data;
	int ret = visit(pass, pass->addr != NULL ? pass->addr : &mx_all_ones, &mx_all_ones, vlan);

	if (pass->addr != NULL)
		return ret;
	for (uint32_t i = 0; ret == 0 && i < MX_MAX_MAC_ADDRS; i++)
		if (!rte_is_zero_ether_addr(&data->mac_addrs[i]))
			ret = visit(pass, &data->mac_addrs[i], &mx_all_ones, vlan);
	for (uint32_t i = 0; ret == 0 && i < steering->multicast.count; i++)
		ret = visit(pass, &steering->multicast.addrs[i], &mx_all_ones, vlan);
	if (ret == 0 && steering->port->limits.masks_addresses)
		ret = visit(pass, &ipv6_multicast, &ipv6_prefix, vlan);
	return ret;
}

/* As in Linux, id 0 stands for untagged frames too. */
static int
visit_vlan(const struct pass *pass, int id)
{
	const int ret = visit_addresses(pass, id);

	return ret == 0 && id == 0 && pass->steering->ops->untagged ? visit_addresses(pass, NO_VLAN)
								    : ret;
}

static bool
has_vlan(const struct rte_eth_dev_data *data, int id)
{
	return (data->vlan_filter_conf.ids[id / VLANS_PER_WORD] & RTE_BIT64(id % VLANS_PER_WORD)) !=
	       0;
}

static bool
heeds_vlans(const struct rte_eth_dev_data *data)
{
	return (data->dev_conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER) != 0 &&
	       !data->promiscuous;
}

static int
visit_vlans(const struct pass *pass)
{
	const struct rte_eth_dev_data *data = pass->steering->port->data;
	int ret = 0;

	if (!heeds_vlans(data) || mx_vlan_count(data) == 0)
		return visit_addresses(pass, ANY_VLAN);
	for (int id = 0; ret == 0 && id <= RTE_ETHER_MAX_VLAN_ID; id++)
		if (has_vlan(data, id))
			ret = visit_vlan(pass, id);
	return ret;
}

/*
 * Adds the filters for promiscuous and all-multicast mode. These get only the frames that no other
 * rule takes, so the filters for addresses stay in place too. On mlx5, one filter for all frames
 * would beat every multicast rule of the other ports, so promiscuous mode has one filter for
 * unicast and one for multicast.
 */
static int
visit_modes(const struct pass *pass)
{
	const struct mx_port *port = pass->steering->port;
	const struct rte_eth_dev_data *data = port->data;
	int ret = 0;

	if (data->promiscuous && !port->limits.masks_addresses)
		return visit(pass, &no_bits, &no_bits, ANY_VLAN);
	if (data->promiscuous || data->all_multicast)
		ret = visit(pass, &group_bit, &group_bit, ANY_VLAN);
	return ret == 0 && data->promiscuous ? visit(pass, &no_bits, &group_bit, ANY_VLAN) : ret;
}

static int
claim_all(struct mx_steering *steering)
{
	const struct pass pass = {.steering = steering, .claims = true};
	const int ret = visit_vlans(&pass);

	return ret < 0 ? ret : visit_modes(&pass);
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
	int ret;

	mx_filters_review_all(steering);
	ret = steering->isolated ? 0 : claim_all(steering);
	if (ret == 0 && mx_interface_competes(steering)) {
		if (!steering->watches)
			steering->watches =
				rte_eal_alarm_set(WATCH_PERIOD_US, look_again, steering) == 0;
		ret = mx_interface_borrow(steering);
	}
	return mx_filters_conclude(steering, ret);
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

int
mx_steer_update_vlan(struct mx_steering *steering, uint16_t id)
{
	const struct rte_eth_dev_data *data = steering->port->data;
	const struct pass pass = {.steering = steering, .claims = has_vlan(data, id)};
	const unsigned int others = mx_vlan_count(data) - pass.claims;
	int ret = 0;

	/* The first id and the last one change the filters for all frames. */
	if (others == 0)
		return mx_steer_update(steering);
	steering->gates_lag |= others == MX_FEW_VLANS;
	mx_rules_settle(steering);
	if (heeds_vlans(data) && !steering->isolated)
		ret = mx_filters_conclude(steering, visit_vlan(&pass, id));
	mx_rules_settle(steering);
	return ret;
}

bool
mx_steer_needs_address(const struct mx_steering *steering, const struct rte_ether_addr *addr)
{
	for (uint32_t i = 0; i < MX_MAX_MAC_ADDRS; i++)
		if (rte_is_same_ether_addr(addr, &steering->port->data->mac_addrs[i]))
			return true;
	for (uint32_t i = 0; i < steering->multicast.count; i++)
		if (rte_is_same_ether_addr(addr, &steering->multicast.addrs[i]))
			return true;
	return rte_is_broadcast_ether_addr(addr);
}

int
mx_steer_update_address(struct mx_steering *steering, const struct rte_ether_addr *old_addr,
			const struct rte_ether_addr *new_addr)
{
	int ret = 0;

	/* The port may go on to borrow the old address, which only a full update finds out. */
	if (steering->isolated || mx_interface_competes(steering))
		return mx_steer_update(steering);
	mx_rules_settle(steering);
	if (!rte_is_zero_ether_addr(old_addr) && !mx_steer_needs_address(steering, old_addr))
		visit_vlans(&(struct pass){steering, old_addr, false});
	if (!rte_is_zero_ether_addr(new_addr))
		ret = visit_vlans(&(struct pass){steering, new_addr, true});
	ret = mx_filters_conclude(steering, ret);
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
