/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>

#include <rte_malloc.h>

#include "log.h"
#include "mr.h"
#include "port.h"
#include "tx_burst.h"

int
mx_txq_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descs, unsigned int socket,
	     const struct rte_eth_txconf *conf)
{
	struct mx_port *port = mx_port_of(dev);
	uint32_t size = rte_align32pow2(RTE_MAX(descs, MX_TXQ_MIN_DESCS));
	/* Every signal that can be outstanding for either reason, and one error. */
	uint32_t cq_size = rte_align32pow2(size / MX_TX_SIGNAL_PACKETS + MX_TX_SIGNALS_PER_LAP + 1);
	size_t mbufs_size = (size + MX_TX_BATCH) * sizeof(struct rte_mbuf *);
	struct mx_txq *txq;

	if (conf->tx_deferred_start)
		return MX_FAIL(ENOTSUP,
			       "%s: deferred start is not supported; clear tx_deferred_start",
			       dev->data->name);
	txq = mx_queue_alloc(port, port->family->txq_size,
			     mbufs_size + cq_size * sizeof(*txq->signals), socket);
	if (txq == NULL)
		return -ENOMEM;
	txq->mbufs = mx_queue_tail(txq, port->family->txq_size);
	txq->signals = RTE_PTR_ADD(txq->mbufs, mbufs_size);
	txq->cq.size = cq_size;
	txq->size = size;
	txq->offloads = conf->offloads;
	txq->port_id = dev->data->port_id;
	txq->index = index;
	txq->home.socket = socket;
	snprintf(txq->home.owner, sizeof(txq->home.owner), "port %u txq %u", txq->port_id, index);
	dev->data->tx_queues[index] = txq;
	return 0;
}

void
mx_txq_release(struct rte_eth_dev *dev, uint16_t index)
{
	rte_free(dev->data->tx_queues[index]);
	dev->data->tx_queues[index] = NULL;
}

static uint64_t
offloads(const struct rte_eth_dev_data *data, const struct mx_txq *txq)
{
	return txq->offloads | data->dev_conf.txmode.offloads;
}

void
mx_txq_info(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_txq_info *info)
{
	const struct mx_txq *txq = dev->data->tx_queues[index];

	info->nb_desc = txq->size;
	info->conf.tx_rs_thresh = MX_TX_SIGNAL_PACKETS;
	info->conf.offloads = offloads(dev->data, txq);
}

int
mx_txq_start(struct mx_port *port, uint16_t index)
{
	struct mx_txq *txq = port->data->tx_queues[index];
	int ret;

	if (txq == NULL)
		return MX_FAIL(EINVAL,
			       "%s: Tx queue %u is not set up; call rte_eth_tx_queue_setup()",
			       port->data->name, index);
	ret = port->family->txq_create(port, txq);
	if (ret < 0)
		return ret;
	txq->head = txq->tail = txq->signalled = (struct mx_tx_mark){0};
	txq->cq_head = txq->cq_tail = 0;
	txq->failed = false;
	txq->fast_free = (offloads(port->data, txq) & RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE) != 0;
	mx_keys_init(&txq->keys, port->adapter->mrs);
	port->data->tx_queue_state[index] = RTE_ETH_QUEUE_STATE_STARTED;
	return 0;
}

void
mx_txq_stop(struct mx_port *port, uint16_t index)
{
	struct mx_txq *txq = port->data->tx_queues[index];

	if (port->data->tx_queue_state[index] != RTE_ETH_QUEUE_STATE_STARTED)
		return;
	port->data->tx_queue_state[index] = RTE_ETH_QUEUE_STATE_STOPPED;
	if (port->family->txq_destroy(port, txq) == 0)
		mx_txq_free(txq, txq->head.packets);
}

void
mx_txq_fail(struct mx_txq *txq, unsigned int syndrome)
{
	if (txq->failed)
		return;
	MX_LOG(ERR, "port %u: Tx queue %u stopped on syndrome %#x; stop and start the port",
	       txq->port_id, txq->index, syndrome);
	txq->failed = true;
	txq->stats.total.errors++;
}
