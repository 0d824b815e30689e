/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_eal_memconfig.h>
#include <rte_tailq.h>

#include "pool_walk.h"

/* rte_mempool_free() unlinks a pool under this lock, which rte_mempool_walk() does not take. */
void
mx_pool_walk(void (*visit)(struct rte_mempool *pool, void *arg), void *arg)
{
	const struct rte_tailq_entry_head *pools = &rte_eal_tailq_lookup("RTE_MEMPOOL")->tailq_head;
	const struct rte_tailq_entry *entry;

	rte_mcfg_tailq_read_lock();
	TAILQ_FOREACH(entry, pools, next)
		visit(entry->data, arg);
	rte_mcfg_tailq_read_unlock();
}
