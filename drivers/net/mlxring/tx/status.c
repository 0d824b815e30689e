/* SPDX-License-Identifier: BSD-3-Clause */

/* Finishes a Tx queue's sent packets outside a burst. */

#include <rte_cycles.h>

#include "burst.h"
#include "ops.h"

/* An idle adapter answers within microseconds. */
#define LONGEST_WAIT_MS 10
/* While a stop waits, each sleep doubles the time so far, within these bounds and this total. */
#define DRAIN_SHORTEST_US 10u
#define DRAIN_LONGEST_US 5000u
#define DRAIN_TOTAL_US 500000u

/* Frees at most that many of the completed packets. */
static uint32_t
reap(struct mx_txq *txq, uint32_t most)
{
	const struct mx_tx_ops *family = mx_tx_ops(txq);
	const uint32_t index = family->poll(txq), start = txq->tail.packets;

	if (index == txq->cq_tail)
		return 0;
	/* The completions stay in the CQ until all of their packets are freed. */
	if (mx_txq_finished(txq, index).packets - start > most)
		mx_txq_free_mbufs(txq, start + most);
	else
		family->complete(txq, index);
	return txq->tail.packets - start;
}

static bool
awaits_completion(const struct mx_txq *txq)
{
	return txq->cq_tail != txq->cq_head;
}

int
mx_tx_done_cleanup(void *queue, uint32_t most)
{
	const uint64_t patience = rte_get_timer_hz() * LONGEST_WAIT_MS / MS_PER_S;
	struct mx_txq *txq = queue;
	uint32_t freed;
	uint64_t start;

	if (txq == NULL)
		return -EINVAL;
	if (!mx_txq_is_open(txq))
		return 0;
	most = most != 0 ? most : UINT32_MAX;
	freed = reap(txq, most);
	/* The last packets may have asked for no completion. If none is due, ask for one now. */
	if (freed == most || txq->path == MX_TX_FAILED || awaits_completion(txq) ||
	    txq->head.packets == txq->tail.packets)
		return freed;
	mx_tx_ops(txq)->signal(txq);
	start = rte_get_timer_cycles();
	while (freed < most && txq->path != MX_TX_FAILED && awaits_completion(txq) &&
	       rte_get_timer_cycles() - start < patience)
		freed += reap(txq, most - freed);
	return freed;
}

void
mx_txq_drain(struct mx_txq *txq, unsigned int *slept_us)
{
	while (txq != NULL && mx_txq_path(txq) >= MX_TX_PLAIN) {
		const unsigned int pause_us =
			RTE_MIN(RTE_MAX(*slept_us, DRAIN_SHORTEST_US), DRAIN_LONGEST_US);

		reap(txq, UINT32_MAX);
		if (txq->path == MX_TX_FAILED || txq->head.blocks == txq->tail.blocks)
			return;
		/* The last packets asked for no completion. */
		if (txq->signalled.blocks != txq->head.blocks && mx_txq_free_blocks(txq) > 0 &&
		    txq->cq_head - txq->cq_tail < txq->signal_mask)
			mx_tx_ops(txq)->signal(txq);
		if (*slept_us >= DRAIN_TOTAL_US)
			return;
		/* An adapter that has gone, or a queue that is in error, is not worth the wait. */
		if (pause_us == DRAIN_LONGEST_US &&
		    (mx_adapter_is_gone(txq->port->adapter) || mx_txq_check(txq) < 0))
			return;
		rte_delay_us_sleep(pause_us);
		*slept_us += pause_us;
	}
}

/* Offset 0 is the descriptor for the next packet, so the newest packet has the highest offset. */
int
mx_tx_descriptor_status(void *queue, uint16_t offset)
{
	struct mx_txq *txq = queue;

	if (txq == NULL || offset >= txq->size)
		return -EINVAL;
	if (!mx_txq_is_open(txq))
		return RTE_ETH_TX_DESC_UNAVAIL;
	reap(txq, UINT32_MAX);
	return offset < mx_txq_free_descs(txq) ? RTE_ETH_TX_DESC_DONE : RTE_ETH_TX_DESC_FULL;
}
