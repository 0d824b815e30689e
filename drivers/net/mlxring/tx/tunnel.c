/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>
#include <string.h>

#include <rte_ip.h>

#include "batch.h"

/* Whether the adapter finds the first IP header by itself. */
static bool
reaches_outer(const struct mx_txq *txq, const struct mx_tx_headers *headers)
{
	const uint8_t known = txq->tunnels.mpls ? MX_LINK_MPLS : 0;

	return headers->outer_l3 != 0 && (headers->outer_link & ~known) == 0;
}

/* Whether the adapter finds the second IP header by itself. */
static bool
reaches_inner(const struct mx_txq *txq, const struct mx_tx_headers *headers)
{
	return (txq->tunnels.parsed & headers->kind) != 0 && headers->inner_l3 != 0 &&
	       (headers->outer_link | headers->inner_link) == 0 &&
	       !(headers->outer_ipv6 && txq->tunnels.only_ipv4);
}

/* Returns false if a WQE cannot hold the offsets. They count a tag that the driver inserts. */
static bool
find_offsets(const struct mx_txq *txq, const struct rte_mbuf *packet,
	     const struct mx_tx_headers *headers, struct mx_tunnel_plan *plan)
{
	const uint64_t flags = packet->ol_flags & txq->honoured_flags;
	const bool tso = (flags & RTE_MBUF_F_TX_TCP_SEG) != 0;
	const bool udp = headers->protocol == IPPROTO_UDP;
	const bool l4 = tso || (flags & RTE_MBUF_F_TX_L4_MASK) != 0;
	const uint32_t tag = (flags & RTE_MBUF_F_TX_VLAN) != 0 ? RTE_VLAN_HLEN : 0;
	const uint32_t outer_l3 = headers->outer_l3 + tag, outer_l4 = headers->outer_l4 + tag;
	const uint32_t inner_l3 = mx_tx_l3_offset(packet) + tag;
	const uint32_t inner_l4 = inner_l3 + packet->l3_len;

	if (!(tso ? txq->tunnels.offsets_for_tso : txq->tunnels.offsets) ||
	    (outer_l3 | outer_l4 | inner_l3 | inner_l4) % 2 != 0 || inner_l4 / 2 > UINT8_MAX ||
	    (l4 && packet->l3_len < sizeof(struct rte_ipv4_hdr)))
		return false;
	plan->offsets[0] = udp ? outer_l4 / 2 : 0;
	plan->offsets[1] = outer_l3 / 2;
	plan->offsets[2] = l4 ? inner_l4 / 2 : 0;
	plan->offsets[3] = inner_l3 / 2;
	plan->kinds = (headers->outer_ipv6 ? MX_OUTER_IPV6 : 0) | (udp ? MX_OUTER_UDP : 0) |
		      (headers->named_version == 6 ? MX_INNER_IPV6 : 0);
	if (!tso && (flags & RTE_MBUF_F_TX_L4_MASK) == RTE_MBUF_F_TX_UDP_CKSUM)
		plan->kinds |= MX_INNER_UDP;
	return true;
}

/* For a packet whose requests concern only its first IP header and what that carries. */
static enum mx_tunnel_way
way_to_outer(const struct mx_txq *txq, const struct rte_mbuf *packet,
	     const struct mx_tx_headers *headers, bool tso)
{
	if (tso && (headers->outer_link & MX_LINK_PPPOE) != 0)
		return MX_TUNNEL_UNSPLITTABLE;
	if (tso && headers->outer_l3 != 0 && headers->outer_l3 != packet->l2_len)
		return MX_TUNNEL_MISPLACED;
	return reaches_outer(txq, headers) ? MX_TUNNEL_PARSED : MX_TUNNEL_SOFTWARE;
}

static enum mx_tunnel_way
way_to_inner(const struct mx_txq *txq, const struct rte_mbuf *packet,
	     const struct mx_tx_headers *headers, bool tso, struct mx_tunnel_plan *plan)
{
	const uint32_t l3 = mx_tx_l3_offset(packet);
	const bool named = (packet->ol_flags & MX_TUNNEL_FLAGS) != 0;
	const bool parsed = reaches_inner(txq, headers);
	const bool nested = headers->inner_l3 != 0 && headers->inner_l3 < l3;
	const bool pppoe = ((headers->outer_link | headers->inner_link) & MX_LINK_PPPOE) != 0;

	/* Applications of the stock drivers may name a tunnel, and leave its lengths out. */
	if (named && parsed && !tso && l3 < headers->inner_l3)
		return MX_TUNNEL_PARSED;
	if ((headers->named_version != 4 && headers->named_version != 6) || l3 < headers->inner_l3)
		return MX_TUNNEL_MISPLACED;
	if (tso && (nested || pppoe || headers->numbered || headers->outer_checksum != 0))
		return MX_TUNNEL_UNSPLITTABLE;
	/* An adapter would take the middle one of three IP headers for the inner one. */
	if (nested || pppoe || headers->outer_l3 == 0 || l3 < headers->outer_l4)
		return MX_TUNNEL_SOFTWARE;
	/*
	 * Tunnel flags promise that the outer headers stay right when the adapter has done its
	 * part. Without the flags, an outer checksum may be stale, and an unknown header may hold a
	 * length.
	 */
	if (!named && (headers->outer_checksum != 0 || headers->inner_l3 == 0))
		return MX_TUNNEL_SOFTWARE;
	/* Linux gives offsets for Geneve on every adapter, and so does this driver. */
	if ((!parsed || headers->kind == RTE_ETH_TX_OFFLOAD_GENEVE_TNL_TSO) &&
	    find_offsets(txq, packet, headers, plan))
		return MX_TUNNEL_OFFSETS;
	return parsed ? MX_TUNNEL_PARSED : MX_TUNNEL_SOFTWARE;
}

struct mx_tunnel_plan
mx_tunnel_plan(const struct mx_txq *txq, const struct rte_mbuf *packet)
{
	uint64_t flags = packet->ol_flags & txq->honoured_flags;
	const bool tso = (flags & RTE_MBUF_F_TX_TCP_SEG) != 0;
	const uint32_t readable = mx_tx_readable(txq, packet);
	const bool is_cut = readable < packet->pkt_len;
	struct mx_tunnel_plan plan = {0};
	struct mx_tx_headers headers;

	/* The search ends with the first byte of the IP header that the lengths name. */
	if (unlikely(is_cut) && readable <= mx_tx_l3_offset(packet))
		return (struct mx_tunnel_plan){.way = MX_TUNNEL_UNREADABLE};
	mx_tx_find_headers(packet, readable, (flags & RTE_MBUF_F_TX_VLAN) != 0, &headers);
	/* An l2_len that spans the first IP header asks for the checksums of a later one. */
	if (headers.outer_l3 != 0 && packet->l2_len >= headers.outer_l4)
		flags |= RTE_MBUF_F_TX_TUNNEL_IP;
	plan.checksums = mx_tx_checksums(flags);
	if ((plan.checksums & MX_CHECKSUM_INNER) == 0) {
		plan.way = way_to_outer(txq, packet, &headers, tso);
	} else {
		plan.way = way_to_inner(txq, packet, &headers, tso, &plan);
		/* TSO changes the outer IPv4 header, whether or not its checksum is asked for. */
		plan.checksums |= tso && !headers.outer_ipv6 ? MX_CHECKSUM_L3 : 0;
	}
	if (plan.way >= MX_TUNNEL_SOFTWARE)
		plan.checksums = 0;
	if (plan.way == MX_TUNNEL_SOFTWARE && is_cut && !tso)
		plan.way = MX_TUNNEL_UNREADABLE;
	return plan;
}

static bool
is_like(const struct rte_mbuf *packet, struct mx_tx_match match)
{
	return packet->nb_segs == 1 && mx_tx_matches(packet, match);
}

uint32_t
mx_tunnel_run(const struct mx_txq *txq, struct rte_mbuf *const *pkts, uint32_t n,
	      struct mx_tunnel_plan *plan)
{
	const struct mx_tx_match match = mx_tx_match(txq, pkts[0], true);
	uint32_t i = 1;

	*plan = mx_tunnel_plan(txq, pkts[0]);
	if (plan->way >= MX_TUNNEL_SOFTWARE)
		return 0;
	for (; i < RTE_MIN(n, MX_TX_BATCH) && is_like(pkts[i], match); i++) {
		const struct mx_tunnel_plan next = mx_tunnel_plan(txq, pkts[i]);

		if (memcmp(&next, plan, offsetof(struct mx_tunnel_plan, checksums)) != 0)
			break;
	}
	return i;
}

/* The places of two tags, after the Ethernet addresses. The packet must have those bytes. */
static __rte_always_inline uint64_t
read_tags(const struct rte_mbuf *packet)
{
	uint64_t tags;

	memcpy(&tags, rte_pktmbuf_mtod_offset(packet, const void *, 2 * RTE_ETHER_ADDR_LEN),
	       sizeof(tags));
	return tags;
}

/* How many packets have the l2_len of the first, which is plain, and tags of the same types. */
static __rte_always_inline size_t
count_alike(struct rte_mbuf *const *pkts, size_t n)
{
	const uint16_t longest = RTE_ETHER_HDR_LEN + MX_MOST_TAGS * RTE_VLAN_HLEN;
	const uint64_t l2_len = pkts[0]->l2_len;
	const uint64_t types =
		l2_len == longest ? RTE_BE64(0xffff0000ffff0000) : RTE_BE64(0xffff000000000000);
	const uint64_t tags = pkts[0]->data_len >= longest ? read_tags(pkts[0]) : 0;
	size_t i;

#pragma GCC unroll 4
	for (i = 0; i < n; i++)
		if (pkts[i]->l2_len != l2_len || pkts[i]->data_len < longest ||
		    ((read_tags(pkts[i]) ^ tags) & types) != 0)
			break;
	return i;
}

bool
mx_tx_have_only_tags(const struct mx_txq *txq, struct rte_mbuf *const *pkts, size_t n)
{
	const uint64_t inserts = txq->honoured_flags & RTE_MBUF_F_TX_VLAN;
	/*
	 * Packets tend to be alike. Any of them may get a tag, though, if the queue inserts tags.
	 */
	size_t i = !txq->wary && mx_tx_l2_is_plain(txq, pkts[0], inserts != 0)
			   ? count_alike(pkts, n)
			   : 0;

	while (i < n && mx_tx_l2_is_plain(txq, pkts[i], (pkts[i]->ol_flags & inserts) != 0))
		i++;
	return i == n;
}

uint32_t
mx_tx_batchable(const struct mx_txq *txq, struct rte_mbuf *const *pkts, uint32_t n)
{
	const struct mx_tx_match match = mx_tx_match(txq, pkts[0], true);
	const uint64_t flags = pkts[0]->ol_flags & txq->honoured_flags;
	const int checksums = mx_tx_checksums(flags);
	uint32_t i = 0;

	/* No batch takes TSO, and a batch with inner checksums goes through mx_tunnel_run(). */
	if (checksums <= 0 || (flags & RTE_MBUF_F_TX_TCP_SEG) != 0 ||
	    (checksums & MX_CHECKSUM_INNER) != 0)
		return n;
	for (; i < RTE_MIN(n, MX_TX_BATCH) && is_like(pkts[i], match); i++) {
		struct mx_tunnel_plan plan;

		if (likely(mx_tx_is_plain(txq, pkts[i], flags)))
			continue;
		plan = mx_tunnel_plan(txq, pkts[i]);
		if (plan.way != MX_TUNNEL_PARSED || plan.checksums != checksums)
			break;
	}
	return i;
}
