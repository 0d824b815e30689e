/* SPDX-License-Identifier: BSD-3-Clause */

/* Allocates a Tx queue with the size and offloads that the application asks for. */

#include <rte_malloc.h>

#include "ops.h"

const struct mx_tx_ops *mx_tx_families[MX_FAMILIES];

struct mx_txq *
mx_txq_setup(struct mx_port *port, uint16_t index, uint16_t descs, unsigned int socket,
	     const struct rte_eth_txconf *conf)
{
	const struct mx_tx_ops *ops = mx_tx_families[port->family];
	const uint32_t size = rte_align32pow2(RTE_MAX(descs, MX_TXQ_MIN_DESCS));
	/*
	 * The CQ has room for every completion that packets, blocks or a clean-up can request, and
	 * for one error.
	 */
	const uint32_t cq_size =
		rte_align32pow2(size / MX_TX_SIGNAL_PACKETS + MX_TX_SIGNALS_PER_LAP + 2);
	const size_t mbufs_size = (size + MX_TX_BATCH) * sizeof(struct rte_mbuf *);
	struct mx_txq *txq = mx_queue_alloc(port, ops->size,
					    mbufs_size + cq_size * sizeof(*txq->signals), socket);

	if (txq == NULL)
		return NULL;
	txq->mbufs = mx_queue_trailer(txq, ops->size);
	txq->signals = RTE_PTR_ADD(txq->mbufs, mbufs_size);
	txq->cq.size = cq_size;
	txq->signal_mask = cq_size - 1;
	txq->size = size;
	txq->signal_packets = RTE_MAX(RTE_MIN(ops->signal_packets, size / 4), MX_TX_SIGNAL_PACKETS);
	txq->offloads = conf->offloads;
	txq->deferred = conf->tx_deferred_start;
	txq->port = port;
	txq->port_id = port->data->port_id;
	txq->index = index;
	txq->placement.socket = socket;
	snprintf(txq->placement.owner, sizeof(txq->placement.owner), "port %u txq %u", txq->port_id,
		 index);
	return txq;
}

void
mx_txq_free(struct mx_txq *txq)
{
	rte_free(txq->senders);
	rte_free(txq);
}

void
mx_txq_info(const struct mx_txq *txq, struct rte_eth_txq_info *info)
{
	info->nb_desc = txq->size;
	info->conf.tx_rs_thresh = txq->signal_packets;
	info->conf.tx_deferred_start = txq->deferred;
	info->conf.offloads = mx_txq_offloads(txq);
}
