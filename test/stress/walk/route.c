/* SPDX-License-Identifier: BSD-3-Clause */

/* A naive classifier: the ports and queues that doc/guide/steering.md gives a frame to. */

#include "walk.h"

/* Why a port wants a frame. Between two ports, the earlier reason wins a unicast frame. */
enum claim {
	BY_RULE,
	BY_ADDRESS,
	BY_MODE,
	UNWANTED,
};

const int16_t vlan_ids[VLANS] = {0, 42, 4000};

struct rte_ether_addr
unicast_address(const struct port *port, unsigned int index)
{
	return (struct rte_ether_addr){{0x02, 0, 0, 0x77, 0x0a + (port - walk.ports), index}};
}

struct rte_ether_addr
group_address(unsigned int index)
{
	return (struct rte_ether_addr){{0x01, 0x00, 0x5e, 0x01, 0x02, index}};
}

static bool
is_sent_to(const struct packet *packet, struct rte_ether_addr address)
{
	return rte_is_same_ether_addr(&packet->frame.dst, &address);
}

/* A rule is suspended while the port lacks one of its queues, or they are of two kinds. */
static bool
is_in_force(const struct port *port, const struct rule *rule)
{
	for (unsigned int i = 0; i < rule->target.size; i++)
		if (rule->target.table[i] >= port->config.rx_queues &&
		    !hairpin_takes(port, &rule->target))
			return false;
	return rule->handle != NULL;
}

static const struct rule *
first_rule(const struct port *port, const struct packet *packet)
{
	for (const struct rule *rule = port->rules; rule < port->rules + PRIORITIES; rule++)
		if (is_in_force(port, rule) &&
		    is_sent_to(packet, unicast_address(port, rule->address)) &&
		    (rule->vlan == NO_VLAN || rule->vlan == packet->vlan) &&
		    (rule->ip_version == 0 || rule->ip_version == packet_ip_version(packet)) &&
		    (rule->protocol == 0 || rule->protocol == packet_protocol(packet)))
			return rule;
	return NULL;
}

static bool
filters_vlans(const struct port *port)
{
	return has(port->config.rx_offloads, RTE_ETH_RX_OFFLOAD_VLAN_FILTER) && port->vlans != 0 &&
	       !port->promiscuous;
}

static bool
accepts_vlan(const struct port *port, const struct packet *packet)
{
	const int id = packet->vlan == NO_VLAN && !walk.mlx4 ? 0 : packet->vlan;

	for (unsigned int i = 0; i < VLANS; i++)
		if (has(port->vlans, RTE_BIT32(i)) && vlan_ids[i] == id)
			return true;
	return !filters_vlans(port);
}

static bool
accepts_address(const struct port *port, const struct packet *packet)
{
	const unsigned int addresses = port->more_addresses | RTE_BIT32(port->own_address);

	for (unsigned int i = 0; i < ADDRESSES; i++)
		if (has(addresses, RTE_BIT32(i)) && is_sent_to(packet, unicast_address(port, i)))
			return true;
	for (unsigned int i = 0; i < GROUPS; i++)
		if (has(port->groups, RTE_BIT32(i)) && is_sent_to(packet, group_address(i)))
			return true;
	return rte_is_broadcast_ether_addr(&packet->frame.dst);
}

static enum claim
claim_of(const struct port *port, const struct packet *packet)
{
	const struct rte_ether_addr *dst = &packet->frame.dst;

	if (!port->started)
		return UNWANTED;
	if (first_rule(port, packet) != NULL)
		return BY_RULE;
	if (port->isolated)
		return UNWANTED;
	if (accepts_address(port, packet) && accepts_vlan(port, packet))
		return BY_ADDRESS;
	if (port->promiscuous || (port->all_multicast && rte_is_multicast_ether_addr(dst)))
		return BY_MODE;
	return UNWANTED;
}

bool
rxq_strips(const struct port *port, const struct rxq *rxq)
{
	if (rxq->strip != STRIP_AS_PORT)
		return rxq->strip == STRIP_ON;
	return has(port->config.rx_offloads, RTE_ETH_RX_OFFLOAD_VLAN_STRIP);
}

static void
add_copy(struct port *port, const struct packet *packet, struct route *route)
{
	const struct rule *rule = first_rule(port, packet);
	const struct rss *rss = rule != NULL ? &rule->target : &port->rss;
	struct arrival arrival = {.packet = *packet, .port = port};

	if (hairpin_takes(port, rss))
		route->turns = port;
	if (rss->size == 0 || route->turns != NULL)
		return;
	arrival.hashed = frame_rss_hash(&packet->frame, rss->types, rss->key, &arrival.hash);
	arrival.queue = rss->table[arrival.hashed ? arrival.hash % rss->size : 0];
	arrival.mark = rule != NULL ? rule->mark : 0;
	arrival.may_merge = true;
	for (unsigned int i = 0; i < rss->size; i++)
		arrival.may_merge &= has(rxq_offloads(port, &port->rxqs[rss->table[i]].setup),
					 RTE_ETH_RX_OFFLOAD_TCP_LRO);
	arrival.stripped = packet->vlan != NO_VLAN && rxq_strips(port, &port->rxqs[arrival.queue]);
	if (port->rxqs[arrival.queue].running)
		route->arrivals[route->copies++] = arrival;
}

/* Two ports each get a copy of a multicast frame only if their filters for it are the same. */
static bool
have_equal_filters(const enum claim claims[PORTS])
{
	const struct port *a = &walk.ports[0], *b = &walk.ports[1];

	return claims[0] == BY_ADDRESS && claims[1] == BY_ADDRESS &&
	       filters_vlans(a) == filters_vlans(b) && !a->promiscuous && !b->promiscuous &&
	       !a->all_multicast && !b->all_multicast;
}

bool
route_find(const struct packet *packet, struct route *route)
{
	const enum claim claims[] = {claim_of(&walk.ports[0], packet),
				     claim_of(&walk.ports[1], packet)};
	const enum claim best = RTE_MIN(claims[0], claims[1]);

	route->copies = 0;
	route->turns = NULL;
	if (rte_is_multicast_ether_addr(&packet->frame.dst) && claims[0] != UNWANTED &&
	    claims[1] != UNWANTED && !have_equal_filters(claims))
		return false;
	/* The interface's MTU leaves room for one tag. */
	if (packet_cable_bytes(packet) >
	    walk.interface_mtu + RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN + 0u)
		return true;
	for (unsigned int i = 0; i < PORTS; i++)
		if (claims[i] == best && best != UNWANTED)
			add_copy(&walk.ports[i], packet, route);
	return true;
}
