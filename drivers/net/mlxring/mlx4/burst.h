/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX4_BURST_H
#define MX4_BURST_H

#include "desc.h"
#include "rx/ring.h"
#include "tx/txq.h"

struct mx4_txq {
	struct mx_txq base;
	rte_be32_t doorbell_value;
};

uint16_t mx4_rx_burst(void *queue, struct rte_mbuf **pkts, uint16_t n);
uint16_t mx4_rx_burst_avx2(void *queue, struct rte_mbuf **pkts, uint16_t n);
uint16_t mx4_rx_burst_neon(void *queue, struct rte_mbuf **pkts, uint16_t n);
uint16_t mx4_tx_burst(void *queue, struct rte_mbuf **pkts, uint16_t n);
uint16_t mx4_tx_burst_avx2(void *queue, struct rte_mbuf **pkts, uint16_t n);
/* Counts the good completions at the tail, up to n, that come before the first echo; see echo.c. */
uint32_t mx4_before_echo(struct mx_rx_ring *ring, uint32_t n);
void mx4_tx_signal(struct mx_txq *txq);

/*
 * Stamps the SQ's blocks from first up to end, which may wrap, so that the device's prefetch takes
 * none of them for a valid WQE.
 */
static __rte_always_inline void
mx4_stamp(struct mx_txq *txq, uint32_t first, uint32_t end)
{
	while (first != end) {
		uint32_t slot = first & (txq->blocks - 1),
			 n = RTE_MIN(end - first, txq->blocks - slot);
		rte_be32_t stamp = (first & txq->blocks) != 0 ? RTE_BE32(MX4_STAMP | MX4_WQE_OWNER)
							      : RTE_BE32(MX4_STAMP);
		struct mx_data_seg *block = &txq->segs[slot * MX_SEGS_PER_BLOCK];

#pragma GCC unroll 8
		for (size_t i = 0; i < n; i++)
			block[i * MX_SEGS_PER_BLOCK].byte_count = stamp;
		first += n;
	}
}

#endif
