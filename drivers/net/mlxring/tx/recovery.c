/* SPDX-License-Identifier: BSD-3-Clause */

/* Returns a failed Tx queue to service, and notices one that has failed silently. */

#include <rte_cycles.h>

#include "burst.h"
#include "ops.h"

#define PATIENCE_MS 100

/* This frees no mbufs. mx_txq_recover() does, in the process that sent them. */
int
mx_txq_restart(void *queue)
{
	struct mx_txq *txq = queue;
	int ret = mx_txq_check(txq);

	if (txq->path != MX_TX_FAILED)
		return ret;
	mx_txq_find_end(txq);
	if (!txq->error_known)
		mx_txq_fail(txq, MX_SYNDROME_FLUSH);
	ret = mx_tx_ops(txq)->set_ready(txq->port, txq, false);
	if (ret < 0)
		return ret;
	mx_txq_write_off(txq);
	txq->cq_head = txq->cq_tail;
	mx_cq_release(&txq->cq, txq->cq_tail);
	ret = mx_tx_ops(txq)->set_ready(txq->port, txq, true);
	if (ret == 0)
		mx_txq_run(txq);
	return ret;
}

void
mx_txq_recover(struct mx_txq *txq)
{
	if (mx_retry_restart(&txq->retry, txq->port, MX_ASK_RESTART_TX, txq->index, mx_txq_restart,
			     txq) &&
	    txq->head.blocks == txq->tail.blocks)
		mx_txq_free_mbufs(txq, txq->head.packets);
}

/* Firmware need not raise an event for a queue that fails without a completion. */
void
mx_txq_watch(struct mx_txq *txq)
{
	const uint64_t now = rte_get_timer_cycles();
	const bool moved = txq->watched_since == 0 || txq->watched_cq_tail != txq->cq_tail;

	if (!moved && now - txq->watched_since < rte_get_timer_hz() / MS_PER_S * PATIENCE_MS)
		return;
	txq->watched_cq_tail = txq->cq_tail;
	txq->watched_since = now;
	if (!moved)
		mx_txq_recover(txq);
}
