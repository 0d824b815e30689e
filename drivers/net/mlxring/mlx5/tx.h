/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX5_TX_H
#define MX5_TX_H

#include "desc.h"
#include "tx/txq.h"

/* The burst size that net_mlx5 recommends, and by which sq_db_nc=2 judges */
#define MX5_FULL_BURST 64

struct mx5_txq {
	struct mx_txq base;
	struct mx5_wqe_header *last; /* the newest WQE */
	uint32_t number; /* the SQ's, in its place in a WQE's queue_size */
	uint16_t batch; /* packets per multi-packet WQE; 0 if each has its own */
	/* The longest packets that are inlined whole, in either kind of WQE */
	uint16_t inline_send;
	uint16_t inline_mpw;
	uint16_t never_inlined; /* the shortest valid packet that neither kind inlines */
	uint16_t packet_blocks; /* for a WQE with one data segment, and its WAIT if it can have one
				 */
	/* When a barrier follows the doorbell. With an uncached page, neither is set. */
	bool always_flushes;
	bool flushes_lazily;
	uint32_t rung_packets; /* for flushes_lazily: the packet count at the last doorbell */
	volatile rte_be32_t *record;
	rte_be64_t wait_mask; /* the bits of a time that a WAIT compares */
};

/* Whether a barrier must push the doorbell that was just written out of the processor. */
static __rte_always_inline bool
mx5_doorbell_needs_flush(struct mx5_txq *txq)
{
	uint32_t packets;

	if (likely(txq->always_flushes))
		return true;
	if (!txq->flushes_lazily)
		return false;
	/* A full burst suggests that another follows, whose first barrier will do the work. */
	packets = (uint32_t)txq->base.stats.total.packets - txq->rung_packets;
	txq->rung_packets += packets;
	return packets == 0 || packets % MX5_FULL_BURST != 0;
}

uint16_t mx5_tx_burst(void *queue, struct rte_mbuf **pkts, uint16_t n);
uint16_t mx5_tx_burst_avx2(void *queue, struct rte_mbuf **pkts, uint16_t n);
void mx5_tx_signal(struct mx_txq *txq);

#endif
