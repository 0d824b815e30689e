/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX5_TX_H
#define MX5_TX_H

#include "desc.h"
#include "txq.h"

/* Header bytes that an adapter can demand inside the WQE: Ethernet and VLAN, IPv6, TCP. */
#define MX5_L2_INLINE 18u
#define MX5_L3_INLINE (MX5_L2_INLINE + 40u)
#define MX5_MAX_INLINE (MX5_L3_INLINE + 20u)

/* Long WQEs fill the SQ with few packets, so a completion is also due this often per lap. */
#define MX5_SIGNALS_PER_LAP 4u

/* What is finished once a signalled WQE completes. */
struct mx5_signal {
	uint32_t packets;
	uint32_t blocks;
};

/* The SQ counts in 64-byte blocks. Indices run freely and are masked at each use. */
struct mx5_txq {
	struct mx_txq base;
	struct mx_data_seg *segs; /* the SQ */
	struct mx5_wqe_header *last; /* the newest WQE */
	uint32_t head;
	uint32_t tail;
	uint32_t blocks;
	uint32_t number;
	uint16_t batch; /* packets per WQE on the fast path; 0 closes it */
	uint8_t inline_size;
	uint8_t wqe_segs;
	struct mx5_signal signalled; /* the newest request for a completion */
	volatile rte_be32_t *record;
	volatile uint64_t *doorbell;

	const struct mx5_cqe *cqes;
	struct mx5_signal *signals; /* one for each CQ slot */
	uint32_t cq_head;
	uint32_t cq_tail;
	uint32_t cq_size;
	volatile rte_be32_t *cq_record;
};

uint16_t mx5_tx_burst(void *queue, struct rte_mbuf **pkts, uint16_t n);

#endif
