/* SPDX-License-Identifier: BSD-3-Clause */

/* Sending without vector instructions. */

#ifndef MX_TX_SCALAR_H
#define MX_TX_SCALAR_H

#include "batch.h"

#define MX_TX_NAME(name) name

/* A vector version takes packets four at a time, as mx_gather_known() would. */
static __rte_always_inline void
mx_gather_fours(struct mx_batch *batch __rte_unused, const struct mx_key *keys __rte_unused,
		const bool two_keys __rte_unused)
{
}

#endif
