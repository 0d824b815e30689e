/* SPDX-License-Identifier: BSD-3-Clause */

/* Registration of packet memory with one protection domain. */

#ifndef MX_MR_H
#define MX_MR_H

#include <infiniband/verbs.h>

#include "keys.h"

int mx_mr_table_create(struct ibv_pd *pd, struct mx_mr_table **table);
void mx_mr_table_destroy(struct mx_mr_table *table);

/* Registers the buffers of a pool, until the pool or its memory is freed. Idempotent. */
int mx_mr_add_pool(struct mx_mr_table *table, struct rte_mempool *pool);

void mx_keys_init(struct mx_keys *keys, struct mx_mr_table *table);

/* Caches the keys of an added pool. Returns true if the current one covers all of the pool. */
bool mx_keys_load_pool(struct mx_keys *keys, const struct rte_mempool *pool);

#endif
