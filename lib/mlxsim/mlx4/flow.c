/* SPDX-License-Identifier: BSD-3-Clause */

/* Device-managed flow steering. */

#include <errno.h>
#include <netinet/in.h>
#include <string.h>

#include "queues.h"
#include "uverbs/flowspec.h"
#include "wire/addresses.h"
#include "wire/wire.h"

#define VLAN_ID_MASK 0x0fff
#define TWIN_PRIORITY_MASK 0xff

/* After every priority that a program can ask for. */
enum {
	RANK_NETDEV = MAX_FLOW_PRIORITY + 1,
	RANK_MC_DEFAULT,
	RANK_ALL_DEFAULT,
};

struct flow {
	struct object base;
	struct flowspec spec;
};

static struct object_class flow_class = {
	.name = "flow rule",
	.uverbs_type = UVERBS_OBJECT_FLOW,
	.size = sizeof(struct flow),
	.first_number = 0xb0000,
	.limit = 1 << 16,
};

static bool
is_all(const void *field, size_t size, uint8_t byte)
{
	for (size_t i = 0; i < size; i++)
		if (((const uint8_t *)field)[i] != byte)
			return false;
	return true;
}

#define IS_PARTIAL(mask) (!is_all(&(mask), sizeof(mask), 0) && !is_all(&(mask), sizeof(mask), 0xff))

/* Linux's parse_flow_attr() passes on only these two, and refuses none of the others. */
static void
keep_destination_and_vlan(struct ib_uverbs_flow_eth_filter *eth)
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
	/* ASSUMED: firmware refuses these. net_mlx4 does so itself, and never sends them. */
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

static bool
has_only_eth(const struct flowspec *spec)
{
	return spec->has_eth && !spec->has_ipv4 && spec->l4_protocol == 0;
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
mlx4_flow_create(struct command *command)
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
	flow = object_create(command->context, &flow_class);
	if (flow == NULL)
		return -ENOMEM;
	flow->spec = spec;
	object_use(&flow->base, spec.qp);
	flowspec_reply(command, &flow->base);
	return 0;
}

/*
 * ASSUMED: no rule of the program matches a frame that the adapter sees as a tunnel. That is why
 * Linux's mlx4_ib_tunnel_steer_add() adds one, for the MAC of each rule that has only that spec.
 */
static bool
tunnel_twin_matches(const struct flowspec *spec, const struct packet *packet)
{
	return has_only_eth(spec) && memcmp(spec->unmasked_mac, packet->data, ETH_ALEN) == 0;
}

/* ASSUMED: a default rule's specs and priority count for nothing. */
static bool
applies(const struct flowspec *spec, const struct packet *packet)
{
	const bool multicast = packet->data[0] & 1;

	/* In a bond, Linux repeats each rule on the second port. */
	if (spec->port != packet->port && !spec->qp->nic->config->bond)
		return false;
	if (spec->type == FLOWSPEC_NORMAL && is_offloaded_tunnel(spec->qp->nic, packet))
		return tunnel_twin_matches(spec, packet);
	if (spec->type == FLOWSPEC_NORMAL)
		return flowspec_matches(spec, packet);
	return spec->type == FLOWSPEC_ALL_DEFAULT || multicast;
}

/* The lowest wins. */
static unsigned int
rank(const struct flowspec *spec, const struct packet *packet)
{
	const struct nic *nic = spec->qp->nic;

	if (spec->type != FLOWSPEC_NORMAL)
		return spec->type == FLOWSPEC_MC_DEFAULT ? RANK_MC_DEFAULT : RANK_ALL_DEFAULT;
	if (is_offloaded_tunnel(nic, packet))
		return spec->priority & TWIN_PRIORITY_MASK;
	/* With SR-IOV, mlx4_handle_eth_header_mcast_prio() lets every function share a group. */
	if ((nic->config->vf || nic->config->sriov) && has_only_eth(spec) &&
	    (spec->unmasked_mac[0] & 1))
		return RANK_NETDEV;
	return spec->priority;
}

/* Linux's Ethernet driver has normal rules for these. They yield to ours, but not to a default. */
static bool
netdev_takes(const struct nic *nic, const struct packet *packet)
{
	return is_all(packet->data, ETH_ALEN, 0xff) || wire_is_for_netdev(nic, packet) ||
	       wire_is_for_netdev_group(nic, packet);
}

static bool
has_newer_twin(const struct flow *flow)
{
	const struct flow *other;

	OBJECT_FOREACH(other, flow->base.nic, &flow_class)
		if (other->spec.qp == flow->spec.qp && flowspec_equal(&other->spec, &flow->spec))
			break;
	return other != flow;
}

/* ASSUMED: the oldest of the best rules wins, and rules equal to it give each QP a copy. */
void
mlx4_flow_receive(struct nic *nic, const struct packet *packet)
{
	const struct flowspec *best = NULL;
	const struct flow *flow;

	OBJECT_FOREACH(flow, nic, &flow_class)
		if ((best == NULL || rank(&flow->spec, packet) <= rank(best, packet)) &&
		    applies(&flow->spec, packet))
			best = &flow->spec;
	if (best == NULL || (best->type != FLOWSPEC_NORMAL && netdev_takes(nic, packet))) {
		nic->counters.rx_no_rule++;
		return;
	}
	OBJECT_FOREACH(flow, nic, &flow_class) {
		if (!flowspec_equal(&flow->spec, best) || has_newer_twin(flow))
			continue;
		if (flow->spec.qp->class == &mlx4_rss_class)
			mlx4_rss_receive(flow->spec.qp, packet);
		else
			mlx4_rq_receive((struct qp *)flow->spec.qp, packet, 0);
	}
}
