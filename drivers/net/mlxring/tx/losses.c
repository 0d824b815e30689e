/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds out what a Tx queue has not sent, after an error or at a stop, and accounts for it. */

#include "burst.h"
#include "ops.h"

void
mx_txq_fail(struct mx_txq *txq, unsigned int syndrome)
{
	if (!txq->error_known)
		mx_report_syndrome(&txq->retry, txq->placement.owner, syndrome);
	txq->error_known = true;
	if (txq->path != MX_TX_STOPPED)
		txq->path = MX_TX_FAILED;
}

bool
mx_txq_not_sent(struct mx_txq *txq, uint32_t block, uint32_t mask)
{
	const uint32_t before = (block - txq->tail.blocks) & mask;

	if (txq->end_known || before > txq->head.blocks - txq->tail.blocks)
		return false;
	if (!txq->has_unsent || (int32_t)(txq->tail.blocks + before - txq->unsent_from) < 0)
		txq->unsent_from = txq->tail.blocks + before;
	txq->has_unsent = true;
	return true;
}

void
mx_txq_sent_up_to(struct mx_txq *txq, uint32_t block, uint32_t mask)
{
	if (mx_txq_not_sent(txq, block, mask))
		txq->end_known = true;
}

void
mx_txq_find_end(struct mx_txq *txq)
{
	uint32_t index;

	if (txq->head.blocks == txq->tail.blocks)
		return;
	mx_tx_ops(txq)->poll(txq);
	/* Try twice, so that one refused command does not make sent packets count as lost. */
	for (int i = 0; i < 2 && !txq->end_known && !mx_adapter_is_gone(txq->port->adapter); i++)
		mx_tx_ops(txq)->halt(txq->port, txq);
	/* If the device has not told, all packets after the last good completion count as lost. */
	index = mx_tx_ops(txq)->poll(txq);
	mx_txq_sent_up_to(txq,
			  (index != txq->cq_tail ? mx_txq_finished(txq, index) : txq->tail).blocks,
			  UINT32_MAX);
}

void
mx_txq_write_off(struct mx_txq *txq)
{
	struct mx_counters *total = &txq->stats.total, *origin = &txq->stats.origin, lost = {0};

	for (uint32_t block = txq->tail.blocks; (int32_t)(txq->head.blocks - block) > 0;) {
		const bool sent = (int32_t)(txq->unsent_from - block) > 0;

		block += mx_tx_ops(txq)->read_wqe(txq, block,
						  sent ? &(struct mx_counters){0} : &lost);
	}
	total->packets -= lost.packets;
	total->bytes -= lost.bytes;
	total->errors += lost.errors;
	/* Some lost packets may predate a reset of the statistics, which must not go negative. */
	origin->packets = RTE_MIN(origin->packets, total->packets);
	origin->bytes = RTE_MIN(origin->bytes, total->bytes);
	txq->head.blocks = txq->tail.blocks = 0;
	txq->signalled = txq->head;
	txq->has_unsent = false;
	txq->end_known = false;
}

int
mx_txq_check(struct mx_txq *txq)
{
	enum mx_tx_path path = mx_txq_path(txq);
	const int ret = path >= MX_TX_PLAIN && mx_tx_ops(txq)->is_in_error != NULL
				? mx_tx_ops(txq)->is_in_error(txq->port, txq)
				: 0;

	if (ret > 0)
		__atomic_compare_exchange_n(&txq->path, &path, MX_TX_FAILED, false,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED);
	return RTE_MIN(ret, 0);
}
