/* SPDX-License-Identifier: BSD-3-Clause */

/* Modes, addresses and VLANs. The oracle changes only if the call succeeds. */

#include <errno.h>

#include <rte_flow.h>

#include "walk.h"

static void
set_promiscuous(struct port *port, bool on)
{
	call_begin(ANY_COMMAND, "%c turns promiscuous mode %s", port->name, on ? "on" : "off");
	if (call_end((on ? rte_eth_promiscuous_enable : rte_eth_promiscuous_disable)(port->id),
		     false))
		port->promiscuous = on;
}

static void
set_all_multicast(struct port *port, bool on)
{
	call_begin(ANY_COMMAND, "%c turns all-multicast mode %s", port->name, on ? "on" : "off");
	if (call_end((on ? rte_eth_allmulticast_enable : rte_eth_allmulticast_disable)(port->id),
		     false))
		port->all_multicast = on;
}

static void
isolate(struct port *port, bool on)
{
	call_begin(ANY_COMMAND, "rte_flow_isolate(%c, %d)", port->name, on);
	if (call_end(rte_flow_isolate(port->id, on, NULL), false))
		port->isolated = on;
}

void
step_change_mode(struct port *port)
{
	if (one_in(3))
		set_promiscuous(port, one_in(3));
	else if (one_in(2))
		set_all_multicast(port, one_in(3));
	else
		isolate(port, one_in(6));
}

static void
set_groups(struct port *port, unsigned int groups)
{
	struct rte_ether_addr list[GROUPS];
	unsigned int count = 0;

	for (unsigned int i = 0; i < GROUPS; i++)
		if (has(groups, RTE_BIT32(i)))
			list[count++] = group_address(i);
	call_begin(ANY_COMMAND, "rte_eth_dev_set_mc_addr_list(%c, set %#x)", port->name, groups);
	if (call_end(rte_eth_dev_set_mc_addr_list(port->id, count > 0 ? list : NULL, count), false))
		port->groups = groups;
}

static void
remove_address(struct port *port, unsigned int index)
{
	struct rte_ether_addr address = unicast_address(port, index);

	call_begin(ANY_COMMAND, "rte_eth_dev_mac_addr_remove(%c, address %u)", port->name, index);
	if (call_end(rte_eth_dev_mac_addr_remove(port->id, &address), false))
		port->more_addresses &= ~RTE_BIT32(index);
}

void
step_change_addresses(struct port *port)
{
	const unsigned int index = roll(0, ADDRESSES - 1);
	struct rte_ether_addr address = unicast_address(port, index);

	if (index == port->own_address) {
		set_groups(port, roll(0, RTE_BIT32(GROUPS) - 1));
	} else if (has(port->more_addresses, RTE_BIT32(index))) {
		remove_address(port, index);
	} else if (one_in(3)) {
		call_begin(ANY_COMMAND, "rte_eth_dev_default_mac_addr_set(%c, address %u)",
			   port->name, index);
		if (call_end(rte_eth_dev_default_mac_addr_set(port->id, &address), false))
			port->own_address = index;
	} else {
		call_begin(ANY_COMMAND, "rte_eth_dev_mac_addr_add(%c, address %u)", port->name,
			   index);
		if (call_end(rte_eth_dev_mac_addr_add(port->id, &address, 0), false))
			port->more_addresses |= RTE_BIT32(index);
	}
}

/* A queue that refuses its new setting is restarted at its next poll, and counts what waited. */
static void
await_restart(struct port *port, uint16_t queue)
{
	port->rxqs[queue].suspect = true;
	ring_risk_waiting(port->rxqs[queue].ring);
	rxq_drain(port, queue);
}

static bool
may_be_in_error(const struct rxq *rxq)
{
	return rxq->running && rxq->suspect;
}

static void
set_vlan_offloads(struct port *port, bool strip, bool filter)
{
	const uint64_t both = RTE_ETH_RX_OFFLOAD_VLAN_STRIP | RTE_ETH_RX_OFFLOAD_VLAN_FILTER;
	const uint64_t before = port->config.rx_offloads;
	const int mask = (strip ? RTE_ETH_VLAN_STRIP_OFFLOAD : 0) |
			 (filter ? RTE_ETH_VLAN_FILTER_OFFLOAD : 0);
	bool may_refuse = false;

	for (uint16_t i = 0; i < QUEUES; i++)
		may_refuse |= may_be_in_error(&port->rxqs[i]);
	call_begin(ANY_COMMAND, "rte_eth_dev_set_vlan_offload(%c, strip %d, filter %d)", port->name,
		   strip, filter);
	if (!call_end(rte_eth_dev_set_vlan_offload(port->id, mask), may_refuse)) {
		for (uint16_t i = 0; i < QUEUES; i++)
			if (may_be_in_error(&port->rxqs[i]))
				await_restart(port, i);
		return;
	}
	port->config.rx_offloads = (before & ~both) | (strip ? RTE_ETH_RX_OFFLOAD_VLAN_STRIP : 0) |
				   (filter ? RTE_ETH_RX_OFFLOAD_VLAN_FILTER : 0);
	if (strip != has(before, RTE_ETH_RX_OFFLOAD_VLAN_STRIP))
		for (unsigned int i = 0; i < QUEUES; i++)
			port->rxqs[i].strip = STRIP_AS_PORT;
}

static void
strip_on_queue(struct port *port, uint16_t queue, bool on)
{
	struct rxq *rxq = &port->rxqs[queue];

	call_begin(ANY_COMMAND, "rte_eth_dev_set_vlan_strip_on_queue(%c, %u, %d)", port->name,
		   queue, on);
	if (!call_end(rte_eth_dev_set_vlan_strip_on_queue(port->id, queue, on), !rxq->set_up) ||
	    !rxq->set_up)
		return;
	/* ethdev lets no driver report a failure here, so the setting always takes effect. */
	rxq->strip = on ? STRIP_ON : STRIP_OFF;
	if (rxq->running && (rxq->suspect || call_was_struck()))
		await_restart(port, queue);
}

static void
filter_vlan(struct port *port, unsigned int index, bool on)
{
	int ret;

	call_begin(ANY_COMMAND, "rte_eth_dev_vlan_filter(%c, %d, %d)", port->name, vlan_ids[index],
		   on);
	ret = rte_eth_dev_vlan_filter(port->id, vlan_ids[index], on);
	if (!has(port->config.rx_offloads, RTE_ETH_RX_OFFLOAD_VLAN_FILTER))
		call_end_refused(ret, ENOSYS);
	else if (call_end(ret, false))
		port->vlans = (port->vlans & ~RTE_BIT32(index)) | on << index;
}

void
step_change_vlans(struct port *port)
{
	const bool can_strip = has(port->info.rx_offload_capa, RTE_ETH_RX_OFFLOAD_VLAN_STRIP);
	const bool on = one_in(2);

	if (one_in(2))
		filter_vlan(port, roll(0, VLANS - 1), on);
	else if (can_strip && one_in(3))
		strip_on_queue(port, roll(0, port->config.rx_queues - 1), on);
	else
		set_vlan_offloads(port, can_strip && on, one_in(2));
}
