/* SPDX-License-Identifier: BSD-3-Clause */

/* Accounts for what a Tx queue has lost, and returns a failed queue to service. */

#include <rte_cycles.h>

#include "burst.h"
#include "port/port.h"

#define PATIENCE_MS 100

void
mx_txq_fail(struct mx_txq *txq, unsigned int syndrome)
{
	if (!txq->error_known)
		mx_report_syndrome(&txq->trouble, txq->home.owner, syndrome);
	txq->error_known = true;
	if (txq->path != MX_TX_STOPPED)
		txq->path = MX_TX_FAILED;
}

void
mx_txq_sent_up_to(struct mx_txq *txq, uint32_t block, uint32_t mask)
{
	const uint32_t sent = (block - txq->tail.blocks) & mask;

	if (txq->end_known || sent > txq->head.blocks - txq->tail.blocks)
		return;
	txq->end_known = true;
	txq->unsent_from = txq->tail.blocks + sent;
}

void
mx_txq_find_end(struct mx_port *port, struct mx_txq *txq)
{
	uint32_t index;

	if (txq->head.blocks == txq->tail.blocks)
		return;
	port->family->tx_poll(txq);
	/* One refused command must not turn the packets that have left into lost ones. */
	for (int i = 0; i < 2 && !txq->end_known && !mx_adapter_is_gone(port->adapter); i++)
		port->family->txq_halt(port, txq);
	/* Without the device's word, every packet since the last good completion counts as lost. */
	index = port->family->tx_poll(txq);
	mx_txq_sent_up_to(txq,
			  (index != txq->cq_tail ? mx_txq_finished(txq, index) : txq->tail).blocks,
			  UINT32_MAX);
}

void
mx_txq_write_off(const struct mx_port *port, struct mx_txq *txq)
{
	struct mx_counters *total = &txq->stats.total, *origin = &txq->stats.origin, lost = {0};

	for (uint32_t block = txq->tail.blocks; (int32_t)(txq->head.blocks - block) > 0;) {
		const bool sent = (int32_t)(txq->unsent_from - block) > 0;

		block += port->family->tx_read_wqe(txq, block,
						   sent ? &(struct mx_counters){0} : &lost);
	}
	total->packets -= lost.packets;
	total->bytes -= lost.bytes;
	total->errors += lost.errors;
	/* The lost packets are the newest, but some may have come before a reset of the counts. */
	origin->packets = RTE_MIN(origin->packets, total->packets);
	origin->bytes = RTE_MIN(origin->bytes, total->bytes);
	txq->head.blocks = txq->tail.blocks = 0;
	txq->signalled = txq->head;
	txq->end_known = false;
}

int
mx_txq_check(struct mx_port *port, struct mx_txq *txq)
{
	enum mx_tx_path path = mx_txq_path(txq);
	const int ret = path >= MX_TX_PLAIN && port->family->txq_is_in_error != NULL
				? port->family->txq_is_in_error(port, txq)
				: 0;

	if (ret > 0)
		__atomic_compare_exchange_n(&txq->path, &path, MX_TX_FAILED, false,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED);
	return RTE_MIN(ret, 0);
}

/* The packets stay in the queue, for the process that sent them to free. */
int
mx_txq_restart(struct mx_port *port, struct mx_txq *txq)
{
	int ret = mx_txq_check(port, txq);

	if (txq->path != MX_TX_FAILED)
		return ret;
	mx_txq_find_end(port, txq);
	if (!txq->error_known)
		mx_txq_fail(txq, MX_SYNDROME_FLUSH);
	ret = port->family->txq_set_ready(port, txq, false);
	if (ret < 0)
		return ret;
	mx_txq_write_off(port, txq);
	txq->cq_head = txq->cq_tail;
	mx_cq_release(&txq->cq, txq->cq_tail);
	ret = port->family->txq_set_ready(port, txq, true);
	if (ret == 0)
		mx_txq_run(port, txq);
	return ret;
}

void
mx_txq_recover(struct mx_txq *txq)
{
	if (mx_queue_retry(&txq->trouble, txq->port_id, false, txq->index) &&
	    txq->head.blocks == txq->tail.blocks)
		mx_txq_free(txq, txq->head.packets);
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
