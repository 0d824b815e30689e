/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX5_RX_LRO_H
#define MX5_RX_LRO_H

#include "rx/ring.h"

/* Mends those of n filled mbufs that LRO has merged. Their CQEs lie stride apart. */
void mx5_mend_merged(struct mx_rx_ring *ring, struct rte_mbuf *const *pkts, size_t n,
		     const void *cqe, size_t stride);

#endif
