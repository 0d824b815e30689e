/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Creating flow rules, with the checks of Linux's mlx4_ib and of a VF's host.
 *
 * The host gives EINVAL for a VF's rule that has no spec, as a default rule usually has none. It
 * does the same if the destination is neither a group address nor a unicast address of the VF's
 * netdevs; "bridge fdb add MAC dev simN self" adds one. net_mlx4's promiscuous rule passes, since
 * it is a default rule whose spec has the destination ff:00:00:00:00:00 and no mask.
 */

#include <errno.h>
#include <netinet/in.h>
#include <string.h>

#include "device/wire/ends.h"
#include "methods.h"
#include "preload/netdev/addresses.h"
#include "preload/uverbs/flow.h"

#define VLAN_ID_MASK 0x0fff
#define IS_PARTIAL(mask) \
	(!bytes_are_all(&(mask), sizeof(mask), 0) && !bytes_are_all(&(mask), sizeof(mask), 0xff))

/*
 * Linux's parse_flow_attr() passes on only the destination and the VLAN id, and ignores the rest.
 */
static void
keep_destination_and_vlan(struct flowspec_eth *eth)
{
	memset(eth->src_mac, 0, sizeof(eth->src_mac));
	eth->ether_type = 0;
	eth->vlan_tag &= htons(VLAN_ID_MASK);
}

static int
check_spec(const struct flowspec *spec)
{
	const struct flowspec_fields *mask = &spec->mask;

	if (spec->priority > MAX_FLOW_PRIORITY)
		return refuse(EINVAL, "a flow rule at priority %u", spec->priority);
	if (mask->ipv4.proto || mask->ipv4.tos || mask->ipv4.ttl || mask->ipv4.flags)
		return refuse(EINVAL, "an IPv4 spec with more than addresses");
	/*
	 * ASSUMED: firmware refuses partial masks. net_mlx4 refuses them itself, and so never sends
	 * one.
	 */
	if (IS_PARTIAL(mask->eth.dst_mac) || IS_PARTIAL(mask->ipv4.src_ip) ||
	    IS_PARTIAL(mask->ipv4.dst_ip) || IS_PARTIAL(mask->ports.src_port) ||
	    IS_PARTIAL(mask->ports.dst_port) ||
	    (mask->eth.vlan_tag != 0 && mask->eth.vlan_tag != htons(VLAN_ID_MASK)))
		return refuse(EINVAL, "a flow spec with a mask on part of a field");
	if (spec->l4_protocol == IPPROTO_UDP && mask->ports.dst_port != 0 && spec->priority != 0)
		return refuse(EINVAL, "a UDP destination port at a priority other than 0");
	if (spec->type == FLOWSPEC_NORMAL && !spec->has_eth)
		return refuse(EINVAL, "a normal flow rule without an Ethernet spec");
	return 0;
}

/*
 * A VF's rules pass through the host's mlx4_QP_FLOW_STEERING_ATTACH_wrapper(), which looks at the
 * first spec but not at the rule's type or masks. A VF owns the addresses of its netdevs.
 */
static int
check_on_host(const struct nic *nic, const struct flowspec *spec)
{
	if (!spec->has_eth && !spec->has_ipv4 && spec->l4_protocol == 0)
		return refuse(EINVAL, "a VF's rule without specs, which a Linux host refuses");
	if (!spec->has_eth || (spec->unmasked_mac[0] & 1))
		return 0;
	for (unsigned int port = 1; port <= nic->config->port_count; port++)
		if (netdev_has_address(wire_end(nic, port), spec->unmasked_mac))
			return 0;
	return refuse(EINVAL, "a rule for a unicast MAC that the VF does not own");
}

int
mlx4_flow_create(struct verbs_command *command)
{
	struct flowspec spec;
	struct flow *flow;
	int ret = flowspec_read(command, &spec);

	if (ret < 0)
		return ret;
	keep_destination_and_vlan(&spec.value.eth);
	keep_destination_and_vlan(&spec.mask.eth);
	ret = check_spec(&spec);
	if (ret == 0 && command->context->nic->config->vf)
		ret = check_on_host(command->context->nic, &spec);
	if (ret < 0)
		return ret;
	flow = object_create(command->context, &mlx4_flow_class);
	if (flow == NULL)
		return -ENOMEM;
	flow->spec = spec;
	object_use(&flow->base, spec.qp);
	flowspec_reply(command, &flow->base);
	return 0;
}
