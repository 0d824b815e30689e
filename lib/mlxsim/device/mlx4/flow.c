/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Device-managed flow steering.
 *
 * A normal rule matches the destination MAC and VLAN id, IPv4 addresses, and TCP or UDP ports, each
 * whole or not at all. The lowest priority number wins; then come MC_DEFAULT and ALL_DEFAULT. There
 * are no actions: a rule drops by leading to a QP in RESET. A rule may match a VLAN id and no MAC,
 * for which the model demands neither firmware 2.42.5016 nor STEER_FORCE_VLAN.
 *
 * Default rules get no broadcasts, and no frames for the netdev's own MAC or for a group that the
 * netdev has joined. Linux's Ethernet driver has normal rules for those, and they count as
 * rx_no_rule.
 *
 * In VXLAN offload mode, a tunnel matches only default rules and rules with nothing but an Ethernet
 * spec. Of the latter, only the whole destination MAC and the low 8 bits of the priority count.
 *
 * With SR-IOV, a rule with nothing but a multicast MAC comes after all other normal rules. Linux's
 * Ethernet driver then gets its own multicast back from the adapter. The model returns none to a
 * program, whose rules do not allow loopback as that driver's do. But a program's receive queue
 * also lacks the source check that stops the echo, so an adapter may differ.
 */

#include <string.h>

#include "device/wire/wire.h"
#include "queues.h"

#define TWIN_PRIORITY_MASK 0xff

/* After every priority that a program can ask for. */
enum {
	RANK_NETDEV = MAX_FLOW_PRIORITY + 1,
	RANK_MC_DEFAULT,
	RANK_ALL_DEFAULT,
};

struct object_class mlx4_flow_class = {
	.name = "flow rule",
	.kind = KIND_FLOW,
	.size = sizeof(struct flow),
	.first_number = 0xb0000,
	.limit = 1 << 16,
};

static bool
has_only_eth(const struct flowspec *spec)
{
	return spec->has_eth && !spec->has_ipv4 && spec->l4_protocol == 0;
}

/*
 * ASSUMED: no rule of the program matches a frame that the adapter sees as a tunnel. That is why
 * Linux's mlx4_ib_tunnel_steer_add() adds a twin for tunnels to each rule that has only an Ethernet
 * spec. The twin matches the destination MAC.
 */
static bool
tunnel_twin_matches(const struct flowspec *spec, const struct packet *packet)
{
	return has_only_eth(spec) && memcmp(spec->unmasked_mac, packet->data, ETH_ALEN) == 0;
}

/* ASSUMED: the adapter ignores a default rule's specs and priority. */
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

/* Of the rules that apply to a frame, the one with the lowest rank wins. */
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

/*
 * Whether a rule of Linux's Ethernet driver matches the frame. Such a rule loses to the program's
 * normal rules, but wins over its default rules.
 */
static bool
netdev_takes(const struct nic *nic, const struct packet *packet)
{
	return bytes_are_all(packet->data, ETH_ALEN, 0xff) || wire_is_for_netdev(nic, packet) ||
	       wire_is_for_netdev_group(nic, packet);
}

static bool
has_newer_twin(const struct flow *flow)
{
	const struct flow *other;

	OBJECT_FOREACH(other, flow->base.nic, &mlx4_flow_class)
		if (other->spec.qp == flow->spec.qp && flowspec_equal(&other->spec, &flow->spec))
			break;
	return other != flow;
}

/*
 * ASSUMED: the oldest rule of the best rank wins. Each QP with an equal rule gets a copy of the
 * frame.
 */
void
mlx4_flow_receive(struct nic *nic, const struct packet *packet)
{
	const struct flowspec *best = NULL;
	const struct flow *flow;

	OBJECT_FOREACH(flow, nic, &mlx4_flow_class)
		if ((best == NULL || rank(&flow->spec, packet) <= rank(best, packet)) &&
		    applies(&flow->spec, packet))
			best = &flow->spec;
	if (best == NULL || (best->type != FLOWSPEC_NORMAL && netdev_takes(nic, packet))) {
		nic->counters.rx_no_rule++;
		return;
	}
	OBJECT_FOREACH(flow, nic, &mlx4_flow_class) {
		if (!flowspec_equal(&flow->spec, best) || has_newer_twin(flow))
			continue;
		if (flow->spec.qp->class == &mlx4_rss_class)
			mlx4_rss_receive(flow->spec.qp, packet);
		else
			mlx4_rq_receive((struct qp *)flow->spec.qp, packet, 0);
	}
}
