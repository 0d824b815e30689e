/* SPDX-License-Identifier: BSD-3-Clause */

/* The operations that say which frames a port wants: addresses, modes and VLANs. */

#include <errno.h>

#include "ethdev.h"

/*
 * Sets a setting, updates the filters, and restores the setting if that fails. ethdev records a
 * setting only after the driver has accepted it, but the update must already see the new value.
 */
#define CHANGE_BY(update, dev, setting, value)              \
	__extension__({                                     \
		mx_lock(dev);                               \
		const __typeof__(value) before = (setting); \
		(setting) = (value);                        \
		const int result = (update);                \
		if (result < 0)                             \
			(setting) = before;                 \
		mx_unlock(dev);                             \
		result;                                     \
	})
#define CHANGE(dev, setting, value) \
	CHANGE_BY(mx_steer_update(mx_steering_of(dev)), dev, setting, value)

#define VLANS_PER_WORD 64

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
	const struct rte_ether_addr old = dev->data->mac_addrs[index];

	return CHANGE_BY(mx_steer_update_address(mx_steering_of(dev), &old, addr), dev,
			 dev->data->mac_addrs[index], *addr);
}

/* ethdev forgets the address whatever happens, so its filters have to go even after a failure. */
void
mx_mac_remove(struct rte_eth_dev *dev, uint32_t index)
{
	struct rte_ether_addr addr = dev->data->mac_addrs[index], none = {0};
	struct mx_steering *steering = mx_steering_of(dev);

	if (mx_mac_add(dev, &none, index, 0) == 0)
		return;
	mx_lock(dev);
	dev->data->mac_addrs[index] = none;
	if (!mx_steer_needs_address(steering, &addr))
		mx_steer_forget_address(steering, &addr);
	mx_unlock(dev);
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
	return CHANGE(dev, mx_steering_of(dev)->multicast, list);
}

int
mx_vlan_filter_set(struct rte_eth_dev *dev, uint16_t id, int on)
{
	uint64_t *word = &dev->data->vlan_filter_conf.ids[id / VLANS_PER_WORD];
	const uint64_t bit = RTE_BIT64(id % VLANS_PER_WORD);
	const struct mx_port *port = mx_port_of(dev);
	const int ret =
		on ? MX_LOCKED(dev, mx_esxi_admit_vlan(&port->adapter->esxi, port->ifindex, id))
		   : 0;

	if (ret < 0)
		return ret;
	if (id == 0 && on && !mx_steering_of(dev)->ops->untagged)
		MX_LOG(WARNING,
		       "%s: ConnectX-3 has no rule for the lack of a tag, so VLAN id 0 may not "
		       "admit untagged frames; to receive them, turn the VLAN filter off",
		       dev->data->name);
	return CHANGE_BY(mx_steer_update_vlan(mx_steering_of(dev), id), dev, *word,
			 on ? *word | bit : *word & ~bit);
}

int
mx_filters_isolate(struct rte_eth_dev *dev, bool isolated)
{
	return CHANGE(dev, mx_steering_of(dev)->isolated, isolated);
}
