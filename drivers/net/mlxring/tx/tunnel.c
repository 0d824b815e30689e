/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>
#include <string.h>

#include <rte_ip.h>
#include <rte_udp.h>
#include <rte_vxlan.h>

#include "tunnel.h"

#define GENEVE_PORT 6081
/* With UDP and Ethernet, and the 14 words of options that any adapter with Geneve steps over */
#define LONGEST_GENEVE (8 + 8 + 14 * 4 + RTE_ETHER_HDR_LEN)

struct outer_headers {
	bool ipv6;
	uint8_t protocol;
	uint16_t udp_port;
};

static uint8_t
protocol_of(uint64_t flags)
{
	switch (flags & RTE_MBUF_F_TX_TUNNEL_MASK) {
	case RTE_MBUF_F_TX_TUNNEL_GRE:
		return IPPROTO_GRE;
	case RTE_MBUF_F_TX_TUNNEL_IPIP:
	case RTE_MBUF_F_TX_TUNNEL_IP:
	case RTE_MBUF_F_TX_TUNNEL_ESP:
		return IPPROTO_IPIP;
	default:
		return IPPROTO_UDP;
	}
}

static bool
has_outer_lengths(const struct rte_mbuf *packet)
{
	return packet->outer_l2_len != 0 && packet->outer_l3_len >= sizeof(struct rte_ipv4_hdr);
}

/* The flags do not give a tunnel's port, so this reads the packet wherever its lengths allow. */
static struct outer_headers
read_outer(const struct rte_mbuf *packet)
{
	const uint64_t tunnel = packet->ol_flags & RTE_MBUF_F_TX_TUNNEL_MASK;
	struct outer_headers outer = {
		.ipv6 = (packet->ol_flags & RTE_MBUF_F_TX_OUTER_IPV6) != 0,
		.protocol = protocol_of(packet->ol_flags),
	};
	struct rte_ipv4_hdr ip_copy;
	struct rte_udp_hdr udp_copy;
	const struct rte_ipv4_hdr *ip =
		rte_pktmbuf_read(packet, packet->outer_l2_len, sizeof(*ip), &ip_copy);
	const struct rte_udp_hdr *udp = rte_pktmbuf_read(
		packet, packet->outer_l2_len + packet->outer_l3_len, sizeof(*udp), &udp_copy);

	if (!has_outer_lengths(packet) || ip == NULL || udp == NULL) {
		if (tunnel == 0 || tunnel == RTE_MBUF_F_TX_TUNNEL_VXLAN)
			outer.udp_port = RTE_VXLAN_DEFAULT_PORT;
		else if (tunnel == RTE_MBUF_F_TX_TUNNEL_GENEVE)
			outer.udp_port = GENEVE_PORT;
		return outer;
	}
	outer.ipv6 = ip->version_ihl >> 4 == 6;
	if (!outer.ipv6)
		outer.protocol = ip->next_proto_id;
	else if (packet->outer_l3_len == sizeof(struct rte_ipv6_hdr))
		outer.protocol = ((const uint8_t *)ip)[offsetof(struct rte_ipv6_hdr, proto)];
	if (outer.protocol == IPPROTO_UDP)
		outer.udp_port = rte_be_to_cpu_16(udp->dst_port);
	return outer;
}

/* The tunnel's flag in struct mx_tx_tunnels, or 0 for a kind that no adapter parses. */
static uint64_t
kind_of(const struct rte_mbuf *packet, struct outer_headers outer)
{
	if (outer.protocol == IPPROTO_GRE)
		return RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO;
	if (outer.udp_port == RTE_VXLAN_DEFAULT_PORT)
		return RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO;
	return outer.udp_port == GENEVE_PORT && packet->l2_len <= LONGEST_GENEVE ? RTE_ETH_TX_OFFLOAD_GENEVE_TNL_TSO : 0;
}

/* Returns false if a WQE cannot hold them. A VLAN tag counts, since the driver inlines it. */
static bool
find_offsets(const struct mx_txq *txq, const struct rte_mbuf *packet, struct outer_headers outer,
	     struct mx_tunnel_plan *plan)
{
	const uint64_t flags = packet->ol_flags & txq->honoured_flags;
	const bool tso = (flags & RTE_MBUF_F_TX_TCP_SEG) != 0, udp = outer.protocol == IPPROTO_UDP;
	const bool l4 = tso || (flags & RTE_MBUF_F_TX_L4_MASK) != 0;
	const uint32_t outer_l3 =
		packet->outer_l2_len + ((flags & RTE_MBUF_F_TX_VLAN) != 0 ? RTE_VLAN_HLEN : 0);
	const uint32_t outer_l4 = outer_l3 + packet->outer_l3_len;
	const uint32_t inner_l3 = outer_l4 + packet->l2_len, inner_l4 = inner_l3 + packet->l3_len;

	if (!(tso ? txq->tunnels.offsets_for_tso : txq->tunnels.offsets) ||
	    !has_outer_lengths(packet) || (outer_l3 | outer_l4 | inner_l3 | inner_l4) % 2 != 0 ||
	    inner_l4 / 2 > UINT8_MAX)
		return false;
	*plan = (struct mx_tunnel_plan){
		.offsets = {udp ? outer_l4 / 2 : 0, outer_l3 / 2, l4 ? inner_l4 / 2 : 0,
			    inner_l3 / 2},
		.kinds = (outer.ipv6 ? MX_OUTER_IPV6 : 0) | (udp ? MX_OUTER_UDP : 0) |
			 ((packet->ol_flags & RTE_MBUF_F_TX_IPV6) != 0 ? MX_INNER_IPV6 : 0) |
			 (!tso && (flags & RTE_MBUF_F_TX_L4_MASK) == RTE_MBUF_F_TX_UDP_CKSUM
				  ? MX_INNER_UDP
				  : 0),
		.way = MX_TUNNEL_OFFSETS,
	};
	return true;
}

struct mx_tunnel_plan
mx_tunnel_plan(const struct mx_txq *txq, const struct rte_mbuf *packet)
{
	const struct outer_headers outer = read_outer(packet);
	const uint64_t kind = kind_of(packet, outer);
	const bool parsed =
		(txq->tunnels.parsed & kind) != 0 && (!outer.ipv6 || !txq->tunnels.only_ipv4);
	struct mx_tunnel_plan plan = {.way = parsed ? MX_TUNNEL_PARSED : MX_TUNNEL_SOFTWARE};

	/* Linux gives offsets for Geneve on every adapter, and so does this driver. */
	if (!parsed || kind == RTE_ETH_TX_OFFLOAD_GENEVE_TNL_TSO)
		find_offsets(txq, packet, outer, &plan);
	return plan;
}

uint32_t
mx_tunnel_run(const struct mx_txq *txq, struct rte_mbuf *const *pkts, uint32_t n,
	      struct mx_tunnel_plan *plan)
{
	uint32_t i = 1;

	*plan = mx_tunnel_plan(txq, pkts[0]);
	if (plan->way == MX_TUNNEL_SOFTWARE)
		return 0;
	for (; i < RTE_MIN(n, MX_TX_BATCH) && pkts[i]->nb_segs == 1 &&
	       ((pkts[i]->ol_flags ^ pkts[0]->ol_flags) & txq->honoured_flags) == 0;
	     i++) {
		const struct mx_tunnel_plan next = mx_tunnel_plan(txq, pkts[i]);

		if (memcmp(&next, plan, sizeof(next)) != 0)
			break;
	}
	return i;
}
