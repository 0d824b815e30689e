/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What a wary queue may read of a packet. A queue is wary once the process has device memory, or
 * has registered net_mlx5's flag against inlining. Other queues take every packet for readable.
 *
 * A run reads only its packets' first segments, so mx_tx_sort() looks only at those. Whatever reads
 * further, or parses headers, asks mx_tx_readable().
 */

#ifndef MX_TX_WARY_H
#define MX_TX_WARY_H

#include "headers.h"
#include "txq.h"

/* What the driver may do with a segment's bytes. */
enum mx_access {
	MX_ACCESS_FREE,
	MX_ACCESS_NEEDED, /* it has the flag, so only what the adapter needs is inlined */
	MX_ACCESS_NONE, /* it is device memory, or has no key that could tell */
};

static __rte_always_inline enum mx_access
mx_access_to(struct mx_keys *keys, uint64_t no_inline_flag, const struct rte_mbuf *mbuf)
{
	if (!mx_has_own_buffer(mbuf) && likely(mbuf->data_len > 0) &&
	    (!mx_keys_find(keys, mbuf, rte_pktmbuf_mtod(mbuf, uintptr_t), mbuf->data_len) ||
	     keys->current.device))
		return MX_ACCESS_NONE;
	return (mbuf->ol_flags & no_inline_flag) != 0 ? MX_ACCESS_NEEDED : MX_ACCESS_FREE;
}

/* Whether any WQE needs the first bytes of a packet with these honoured ol_flags. */
static __rte_always_inline bool
mx_tx_needs_start(const struct mx_txq *txq, uint64_t flags)
{
	const struct mx_wqe_shape *shape = &txq->shape;

	return shape->min_inline > 0 || shape->copies_address ||
	       (flags & RTE_MBUF_F_TX_TCP_SEG) != 0 ||
	       ((flags & RTE_MBUF_F_TX_VLAN) != 0 && !shape->inserts_vlan);
}

/*
 * Returns how many of the n packets may be offered to one run, and gives their access. Returns 0 if
 * the first cannot be sent, which the general path then finds out too.
 */
uint32_t mx_tx_sort(struct mx_txq *txq, struct rte_mbuf *const *pkts, uint32_t n,
		    enum mx_access *access);

/*
 * How many of a packet's bytes precede its first segment with an access worse than this one. Like
 * rte_eth_tx_prepare(), this changes nothing in the queue.
 */
uint32_t mx_tx_reach(const struct mx_txq *txq, const struct rte_mbuf *packet, enum mx_access worst);

static __rte_always_inline uint32_t
mx_tx_readable(const struct mx_txq *txq, const struct rte_mbuf *packet)
{
	return unlikely(txq->wary) ? mx_tx_reach(txq, packet, MX_ACCESS_NEEDED) : packet->pkt_len;
}

static __rte_always_inline bool
mx_tx_may_inline_whole(const struct mx_txq *txq, const struct rte_mbuf *packet)
{
	return likely(!txq->wary) || mx_tx_reach(txq, packet, MX_ACCESS_FREE) == packet->pkt_len;
}

/* mx_tx_l2_is_plain() for a wary queue. */
bool mx_tx_l2_seems_plain(const struct mx_txq *txq, const struct rte_mbuf *packet, bool gets_tag);

/* Whether l2_len covers only what the adapter steps over. */
static __rte_always_inline bool
mx_tx_l2_is_plain(const struct mx_txq *txq, const struct rte_mbuf *packet, bool gets_tag)
{
	if (likely(packet->l2_len <= RTE_ETHER_HDR_LEN))
		return true;
	return unlikely(txq->wary) ? mx_tx_l2_seems_plain(txq, packet, gets_tag)
				   : mx_tx_l2_has_only_tags(packet, gets_tag);
}

/* For a queue that has just been given its device objects. */
void mx_txq_plan_wariness(struct mx_txq *txq);

#endif
