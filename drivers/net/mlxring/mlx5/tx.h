/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX5_TX_H
#define MX5_TX_H

#include "desc.h"
#include "tx/txq.h"

struct mx5_txq {
	struct mx_txq base;
	struct mx5_wqe_header *last; /* the newest WQE */
	uint32_t number;
	uint16_t batch; /* packets per multi-packet WQE; 0 if each has its own */
	/* The longest packets that are inlined whole, in either kind of WQE */
	uint16_t inline_send;
	uint16_t inline_mpw;
	uint16_t packet_blocks; /* for a WQE with one data segment */
	volatile rte_be32_t *record;
};

uint16_t mx5_tx_burst(void *queue, struct rte_mbuf **pkts, uint16_t n);
uint16_t mx5_tx_burst_avx2(void *queue, struct rte_mbuf **pkts, uint16_t n);
void mx5_tx_signal(struct mx_txq *txq);

#endif
