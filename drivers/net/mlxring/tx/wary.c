/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_mbuf_dyn.h>
#include <rte_memzone.h>

#include "batch.h"
#include "memory/device_memory.h"

/* RTE_PMD_MLX5_FINE_GRANULARITY_INLINE. The application registers it before it starts a port. */
#define NO_INLINE_NAME "mlx5_fine_granularity_inline"
/* DPDK lists the flags in this memzone. A look-up would reserve it, and nothing ever frees it. */
#define FLAGS_ZONE "rte_mbuf_dyn"

void
mx_txq_plan_wariness(struct mx_txq *txq)
{
	const int bit = txq->inlines && rte_memzone_lookup(FLAGS_ZONE) != NULL
				? rte_mbuf_dynflag_lookup(NO_INLINE_NAME, NULL)
				: -1;

	txq->no_inline_flag = bit >= 0 ? RTE_BIT64(bit) : 0;
	txq->wary = txq->no_inline_flag != 0 || mx_have_device_memory();
}

uint32_t
mx_tx_sort(struct mx_txq *txq, struct rte_mbuf *const *pkts, uint32_t n, enum mx_access *access)
{
	const struct mx_tx_match match = mx_tx_match(txq, pkts[0], true);
	const uint64_t flag = txq->no_inline_flag;
	const enum mx_access first = mx_access_to(&txq->keys, flag, pkts[0]);
	size_t i = 1;

	*access = first;
	if (first == MX_ACCESS_NONE && mx_tx_needs_start(txq, match.flags))
		return 0;
	n = RTE_MIN(n, MX_TX_BATCH);
	/* Packets tend to lie alike, which two short loops can tell. */
	if (first == MX_ACCESS_FREE) {
		while (i < n && mx_has_own_buffer(pkts[i]) && (pkts[i]->ol_flags & flag) == 0)
			i++;
	} else if (first == MX_ACCESS_NONE && txq->keys.current.device) {
		const struct mx_key key = txq->keys.current;

#pragma GCC unroll 4
		for (; i < n; i++)
			if (!mx_key_spans(&key, rte_pktmbuf_mtod(pkts[i], uintptr_t)))
				break;
	}
	while (i < n && mx_tx_matches(pkts[i], match) &&
	       mx_access_to(&txq->keys, flag, pkts[i]) == first)
		i++;
	return i;
}

uint32_t
mx_tx_reach(const struct mx_txq *txq, const struct rte_mbuf *packet, enum mx_access worst)
{
	struct mx_keys keys = {.adapter = txq->keys.adapter, .table = txq->keys.table};
	uint32_t reach = 0;

	for (const struct rte_mbuf *mbuf = packet; mbuf != NULL; mbuf = mbuf->next) {
		if (mx_access_to(&keys, txq->no_inline_flag, mbuf) > worst)
			return RTE_MIN(reach, packet->pkt_len);
		reach += mbuf->data_len;
	}
	return packet->pkt_len;
}

/*
 * Without the bytes, four more than Ethernet could be a tag or an MPLS label, and eight could also
 * be PPPoE. So either the adapter must step over both, or the packet's type must tell.
 */
bool
mx_tx_l2_seems_plain(const struct mx_txq *txq, const struct rte_mbuf *packet, bool gets_tag)
{
	const uint32_t type = packet->packet_type & RTE_PTYPE_L2_MASK;

	if (mx_tx_readable(txq, packet) >= packet->l2_len)
		return mx_tx_l2_has_only_tags(packet, gets_tag);
	if (packet->l2_len == RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN)
		return txq->tunnels.mpls || type == RTE_PTYPE_L2_ETHER_VLAN;
	return packet->l2_len == RTE_ETHER_HDR_LEN + MX_MOST_TAGS * RTE_VLAN_HLEN && !gets_tag &&
	       type == RTE_PTYPE_L2_ETHER_QINQ;
}
