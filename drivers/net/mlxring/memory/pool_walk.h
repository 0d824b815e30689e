/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_POOL_WALK_H
#define MX_POOL_WALK_H

#include <rte_mempool.h>

/*
 * Like rte_mempool_walk(), but another thread that frees a pool has to wait until the walk ends. A
 * burst can free one, with the last frame of a stride buffer. visit must not allocate from EAL.
 */
void mx_pool_walk(void (*visit)(struct rte_mempool *pool, void *arg), void *arg);

#endif
