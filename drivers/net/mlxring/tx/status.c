/* SPDX-License-Identifier: BSD-3-Clause */

/* Finishes a Tx queue's sent packets outside a burst. */

#include <rte_cycles.h>

#include "burst.h"
#include "family.h"

/* An idle adapter answers within microseconds. */
#define LONGEST_WAIT_MS 10

/* Frees at most that many of the completed packets. */
static uint32_t
reap(struct mx_txq *txq, uint32_t most)
{
	const struct mx_family *family = mx_family_by_id(txq->family);
	const uint32_t index = family->tx_poll(txq), start = txq->tail.packets;

	if (index == txq->cq_tail)
		return 0;
	/* The completions stay in the CQ until all of their packets are freed. */
	if (mx_txq_finished(txq, index).packets - start > most)
		mx_txq_free(txq, start + most);
	else
		family->tx_complete(txq, index);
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

	if (!mx_txq_is_open(txq))
		return 0;
	most = most != 0 ? most : UINT32_MAX;
	freed = reap(txq, most);
	/* The last packets asked for no completion. A queue that is not busy gets one for them. */
	if (freed == most || txq->path == MX_TX_FAILED || awaits_completion(txq) ||
	    txq->head.packets == txq->tail.packets)
		return freed;
	mx_family_by_id(txq->family)->tx_signal(txq);
	start = rte_get_timer_cycles();
	while (freed < most && txq->path != MX_TX_FAILED && awaits_completion(txq) &&
	       rte_get_timer_cycles() - start < patience)
		freed += reap(txq, most - freed);
	return freed;
}

/* As in net_mlx5, offsets count from the oldest packet. */
int
mx_tx_descriptor_status(void *queue, uint16_t offset)
{
	struct mx_txq *txq = queue;

	if (offset >= txq->size)
		return -EINVAL;
	if (!mx_txq_is_open(txq))
		return RTE_ETH_TX_DESC_UNAVAIL;
	reap(txq, UINT32_MAX);
	return offset < txq->head.packets - txq->tail.packets ? RTE_ETH_TX_DESC_FULL
							      : RTE_ETH_TX_DESC_DONE;
}
