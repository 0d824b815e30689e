/* SPDX-License-Identifier: BSD-3-Clause */

/* Returns a failed Tx queue to service. */

#include "burst.h"
#include "port/port.h"

void
mx_txq_fail(struct mx_txq *txq, unsigned int syndrome, uint16_t block)
{
	mx_report_syndrome(&txq->trouble, txq->home.owner, syndrome);
	txq->failed_block = block;
	txq->path = MX_TX_FAILED;
}

/* The WQEs before the one that failed have been sent, though they asked for no completion. */
static uint32_t
count_unsent(const struct mx_family *family, const struct mx_txq *txq)
{
	const uint32_t sent = (txq->failed_block - txq->tail.blocks) & (txq->blocks - 1);
	uint32_t unsent = 0, packets;

	for (uint32_t at = 0, next; at < txq->head.blocks - txq->tail.blocks; at = next) {
		next = at + family->tx_read_wqe(txq, txq->tail.blocks + at, &packets);
		unsent += at >= sent ? packets : 0;
	}
	return unsent;
}

int
mx_txq_restart(struct mx_port *port, struct mx_txq *txq)
{
	int ret;

	if (txq->path != MX_TX_FAILED)
		return 0;
	ret = port->family->txq_set_ready(port, txq, false);
	if (ret < 0)
		return ret;
	txq->stats.total.errors += count_unsent(port->family, txq);
	mx_txq_free(txq, txq->head.packets);
	txq->head = txq->tail = txq->signalled = (struct mx_tx_mark){0};
	txq->cq_head = txq->cq_tail;
	mx_cq_release(&txq->cq, txq->cq_tail);
	ret = port->family->txq_set_ready(port, txq, true);
	if (ret == 0)
		mx_txq_run(port, txq);
	return ret;
}
