/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX5_TX_H
#define MX5_TX_H

#include "desc.h"
#include "txq.h"

struct mx5_txq {
	struct mx_txq base;
	struct mx5_wqe_header *last; /* the newest WQE */
	uint32_t number;
	uint16_t batch; /* packets per WQE on the fast path; 0 closes it */
	uint8_t inline_size;
	uint8_t wqe_segs;
	volatile rte_be32_t *record;
};

uint16_t mx5_tx_burst(void *queue, struct rte_mbuf **pkts, uint16_t n);

#endif
