/* SPDX-License-Identifier: BSD-3-Clause */

/* Sending without vector instructions. */

#ifndef MX_TX_SCALAR_H
#define MX_TX_SCALAR_H

#include "plan.h"

#define MX_TX_NAME(name) name

/* A vector version takes packets four at a time, as mx_txq_gather() would. Returns how many. */
static __rte_always_inline size_t
mx_gather_fours(struct mx_txq *txq __rte_unused, struct rte_mbuf **pkts __rte_unused,
		size_t n __rte_unused, struct rte_mbuf **slots __rte_unused,
		struct mx_data_seg *segs __rte_unused, const size_t stride __rte_unused,
		const uint16_t shortest __rte_unused, const bool offloads __rte_unused)
{
	return 0;
}

#endif
