/* SPDX-License-Identifier: BSD-3-Clause */

/* The operations that tell the adapter on which UDP ports to find tunnels. */

#include <errno.h>

#include <rte_geneve.h>

#include "ethdev.h"

/* The adapter finds the other tunnels only on their usual ports, so those need no change. */
static int
change_tunnel_port(struct rte_eth_dev *dev, const struct rte_eth_udp_tunnel *tunnel,
		   int (*change)(struct mx_steering *steering, uint16_t number))
{
	const struct mx_rule_limits *limits = &mx_port_of(dev)->limits.rules[0];
	const uint16_t number = tunnel->udp_port;

	if (tunnel->prot_type == RTE_ETH_TUNNEL_TYPE_VXLAN &&
	    mx_can(limits, MX_CAN_MATCH_VXLAN_AND_GRE))
		return MX_LOCKED(dev, change(mx_steering_of(dev), number));
	if (tunnel->prot_type == RTE_ETH_TUNNEL_TYPE_VXLAN_GPE &&
	    number == RTE_VXLAN_GPE_DEFAULT_PORT && mx_can(limits, MX_CAN_MATCH_VXLAN_GPE))
		return 0;
	if (tunnel->prot_type == RTE_ETH_TUNNEL_TYPE_GENEVE && number == RTE_GENEVE_DEFAULT_PORT &&
	    mx_can(limits, MX_CAN_MATCH_GENEVE))
		return 0;
	return MX_FAIL(ENOTSUP,
		       "%s: the adapter cannot find this tunnel on UDP port %u; only VXLAN can "
		       "have other ports, on ConnectX-4 and later",
		       dev->data->name, number);
}

int
mx_tunnel_port_add(struct rte_eth_dev *dev, struct rte_eth_udp_tunnel *tunnel)
{
	return change_tunnel_port(dev, tunnel, mx_vxlan_port_add);
}

int
mx_tunnel_port_delete(struct rte_eth_dev *dev, struct rte_eth_udp_tunnel *tunnel)
{
	return change_tunnel_port(dev, tunnel, mx_vxlan_port_delete);
}
