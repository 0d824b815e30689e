/* SPDX-License-Identifier: BSD-3-Clause */

/* A batch is a run of one-segment packets that ask for the same offloads. */

#ifndef MX_TX_BATCH_H
#define MX_TX_BATCH_H

#include "plan.h"

/* How a kind of WQE takes a batch. Each member is a constant where the kind is written. */
struct mx_batch_kind {
	uint16_t stride; /* from one packet's data segment to the next one's, in segments */
	uint16_t shortest; /* the shortest packet */
	uint16_t skip; /* the bytes at each packet's start that its data segment leaves out */
	bool flagged; /* the queue may honour ol_flags, so they have to be compared */
};

/* A packet matches if its ol_flags have these values under the mask. */
struct mx_tx_match {
	uint64_t mask;
	uint64_t flags;
};

/* What a packet must match to share a batch with this one. */
static __rte_always_inline struct mx_tx_match
mx_tx_match(const struct mx_txq *txq, const struct rte_mbuf *first, const bool flagged)
{
	/* A WQE has one bit for the TCP and UDP checksums, so their difference does not matter. */
	const uint64_t either = (first->ol_flags & RTE_MBUF_F_TX_TCP_CKSUM) << 1;
	const uint64_t mask = flagged ? txq->honoured_flags & ~either : 0;

	static_assert(RTE_MBUF_F_TX_UDP_CKSUM == 3 * RTE_MBUF_F_TX_TCP_CKSUM, "the next bit up");
	return (struct mx_tx_match){mask, first->ol_flags & mask};
}

static __rte_always_inline bool
mx_tx_matches(const struct rte_mbuf *packet, struct mx_tx_match match)
{
	return (packet->ol_flags & match.mask) == match.flags;
}

/* Whether a packet can be in a batch, wherever its data lies. */
static __rte_always_inline bool
mx_is_usual(const struct rte_mbuf *packet, struct mx_tx_match match, const size_t shortest)
{
	return packet->nb_segs == 1 && packet->data_len - shortest <= MX_MAX_FRAME - shortest &&
	       mx_tx_matches(packet, match);
}

/* A batch while it is gathered. Packet i goes to slots[i], and its data segment to segs. */
struct mx_batch {
	struct rte_mbuf **pkts;
	struct rte_mbuf **slots;
	struct mx_data_seg *segs;
	struct mx_batch_kind kind;
	struct mx_tx_match match;
	size_t offered;
	size_t taken;
	uint64_t bytes;
};

#endif
