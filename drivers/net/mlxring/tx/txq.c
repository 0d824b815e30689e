/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>

#include <rte_malloc.h>

#include "burst.h"
#include "log.h"
#include "port/port.h"
#include "registration/mr.h"
#include "rx/strides.h"

/* Frees a queue that ethdev no longer has, or else keeps it for a later try. */
static int
discard(struct mx_port *port, struct mx_txq *txq, bool abandon)
{
	const int ret = mx_txq_destroy(port, txq);

	if (ret < 0 && !abandon) {
		LIST_INSERT_HEAD(&port->queues.released_tx, txq, released);
	} else {
		rte_free(txq->senders);
		rte_free(txq);
	}
	return ret;
}

int
mx_txq_free_released(struct mx_port *port, bool abandon)
{
	struct mx_txq *txq, *next;
	int result = 0;

	for (txq = LIST_FIRST(&port->queues.released_tx); txq != NULL; txq = next) {
		int ret;

		next = LIST_NEXT(txq, released);
		LIST_REMOVE(txq, released);
		ret = discard(port, txq, abandon);
		result = RTE_MIN(result, ret);
	}
	return result;
}

/* ethdev releases a queue before it asks for the new one. If that fails, the old one lives on. */
static void
install(struct mx_port *port, uint16_t index, struct mx_txq *txq)
{
	pthread_mutex_lock(&port->adapter->lock);
	if (txq == NULL && port->data->dev_started) {
		LIST_FOREACH(txq, &port->queues.released_tx, released)
			if (txq->index == index)
				break;
		if (txq != NULL)
			LIST_REMOVE(txq, released);
	}
	mx_txq_free_released(port, false);
	port->data->tx_queues[index] = txq;
	pthread_mutex_unlock(&port->adapter->lock);
}

int
mx_txq_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descs, unsigned int socket,
	     const struct rte_eth_txconf *conf)
{
	struct mx_port *port = mx_port_of(dev);
	uint32_t size = rte_align32pow2(RTE_MAX(descs, MX_TXQ_MIN_DESCS));
	/* Every signal that can be outstanding for either reason or a clean-up, and one error. */
	uint32_t cq_size = rte_align32pow2(size / MX_TX_SIGNAL_PACKETS + MX_TX_SIGNALS_PER_LAP + 2);
	size_t mbufs_size = (size + MX_TX_BATCH) * sizeof(struct rte_mbuf *);
	struct mx_txq *txq;

	txq = mx_queue_alloc(port, port->family->txq_size,
			     mbufs_size + cq_size * sizeof(*txq->signals), socket);
	if (txq == NULL) {
		install(port, index, NULL);
		return -ENOMEM;
	}
	txq->mbufs = mx_queue_tail(txq, port->family->txq_size);
	txq->signals = RTE_PTR_ADD(txq->mbufs, mbufs_size);
	txq->cq.size = cq_size;
	txq->signal_mask = cq_size - 1;
	txq->size = size;
	txq->signal_packets =
		RTE_MAX(RTE_MIN(port->family->tx_signal_packets, size / 4), MX_TX_SIGNAL_PACKETS);
	txq->offloads = conf->offloads;
	txq->deferred = conf->tx_deferred_start;
	txq->family = port->family->id;
	txq->port_id = dev->data->port_id;
	txq->index = index;
	txq->home.socket = socket;
	snprintf(txq->home.owner, sizeof(txq->home.owner), "port %u txq %u", txq->port_id, index);
	install(port, index, txq);
	return 0;
}

void
mx_txq_release(struct rte_eth_dev *dev, uint16_t index)
{
	struct mx_port *port = mx_port_of(dev);
	struct mx_txq *txq = dev->data->tx_queues[index];

	pthread_mutex_lock(&port->adapter->lock);
	dev->data->tx_queues[index] = NULL;
	if (txq != NULL && dev->data->dev_started)
		LIST_INSERT_HEAD(&port->queues.released_tx, txq, released);
	else if (txq != NULL)
		discard(port, txq, false);
	pthread_mutex_unlock(&port->adapter->lock);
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
	info->conf.tx_rs_thresh = txq->signal_packets;
	info->conf.tx_deferred_start = txq->deferred;
	info->conf.offloads = offloads(dev->data, txq);
}

/* Any one of the checksum offloads turns all on, as in the stock drivers. */
static uint64_t
flags_for(uint64_t offloads)
{
	uint64_t flags = 0;

	if ((offloads & (MX_TX_CHECKSUMS | RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM | MX_TX_TSO)) != 0)
		flags |= MX_CHECKSUM_FLAGS | MX_TUNNEL_FLAGS;
	if ((offloads & MX_TX_TSO) != 0)
		flags |= RTE_MBUF_F_TX_TCP_SEG;
	if ((offloads & RTE_ETH_TX_OFFLOAD_VLAN_INSERT) != 0)
		flags |= RTE_MBUF_F_TX_VLAN;
	return flags;
}

int
mx_txq_create(struct mx_port *port, struct mx_txq *txq)
{
	const uint64_t enabled = offloads(port->data, txq);
	int ret = port->family->txq_create(port, txq);

	if (ret < 0)
		return ret;
	txq->created = true;
	txq->head = txq->tail = txq->signalled = (struct mx_tx_mark){0};
	txq->cq_head = txq->cq_tail = 0;
	/* An application that forwards cannot know that another port's mbufs need detaching. */
	txq->fast_free =
		(enabled & RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE) != 0 && !mx_strides_anywhere();
	txq->honoured_flags = flags_for(enabled);
	txq->tso_bytes = port->limits.tso_bytes;
	txq->tunnels = port->limits.tx_tunnels;
	mx_keys_init(&txq->keys, port->adapter->mrs);
	return 0;
}

void
mx_txq_run(struct mx_port *port, struct mx_txq *txq)
{
	txq->error_known = false;
	__atomic_store_n(&txq->path,
			 txq->honoured_flags != 0 || txq->needs_extras ? MX_TX_EXTRAS : MX_TX_PLAIN,
			 __ATOMIC_RELEASE);
	port->data->tx_queue_state[txq->index] = RTE_ETH_QUEUE_STATE_STARTED;
}

int
mx_txq_destroy(struct mx_port *port, struct mx_txq *txq)
{
	int ret;

	if (txq == NULL || !txq->created)
		return 0;
	if (txq->path != MX_TX_STOPPED) {
		txq->path = MX_TX_STOPPED;
		port->data->tx_queue_state[txq->index] = RTE_ETH_QUEUE_STATE_STOPPED;
		txq->error_known = true;
		mx_txq_find_end(port, txq);
		mx_txq_write_off(port, txq);
	}
	ret = port->family->txq_destroy(port, txq);
	/* A queue that lives on can still give up its packets, once it reads none of them. */
	if (ret == 0 || (txq->tail.packets != txq->head.packets &&
			 port->family->txq_set_ready(port, txq, false) == 0))
		mx_txq_free(txq, txq->head.packets);
	txq->created = txq->lingers = ret < 0;
	return ret;
}

int
mx_txq_start(struct rte_eth_dev *dev, uint16_t index)
{
	struct mx_port *port = mx_port_of(dev);
	struct mx_txq *txq = dev->data->tx_queues[index];
	int ret;

	pthread_mutex_lock(&port->adapter->lock);
	ret = txq->lingers ? mx_txq_destroy(port, txq) : 0;
	if (ret == 0 && !txq->created)
		ret = mx_txq_create(port, txq);
	if (ret == 0)
		mx_txq_run(port, txq);
	pthread_mutex_unlock(&port->adapter->lock);
	return ret;
}

/* Nothing refers to an SQ, so a stopped queue needs none. */
int
mx_txq_stop(struct rte_eth_dev *dev, uint16_t index)
{
	struct mx_port *port = mx_port_of(dev);

	struct mx_txq *txq = dev->data->tx_queues[index];
	int ret;

	pthread_mutex_lock(&port->adapter->lock);
	mx_txq_drain(port, txq, &(unsigned int){0});
	ret = mx_txq_destroy(port, txq);
	pthread_mutex_unlock(&port->adapter->lock);
	return ret;
}
