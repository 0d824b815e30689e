/* SPDX-License-Identifier: BSD-3-Clause */

/* Creates, starts and destroys a Tx queue's device objects. */

#include <unistd.h>

#include "burst.h"
#include "ops.h"
#include "schedule.h"

volatile void *mx_doorbells[RTE_MAX_ETHPORTS];

void
mx_set_doorbell(struct mx_port *port, void *doorbell, off_t page)
{
	mx_doorbells[port->data->port_id] = doorbell;
	port->shared.doorbell_page = page;
	port->shared.doorbell_offset = (uintptr_t)doorbell % getpagesize();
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
mx_txq_create(struct mx_txq *txq, bool may_free_fast)
{
	const uint64_t enabled = mx_txq_offloads(txq);
	int ret = mx_schedule_open(txq);

	if (ret == 0)
		ret = mx_tx_ops(txq)->create(txq->port, txq);
	if (ret < 0)
		return ret;
	txq->created = true;
	txq->head = txq->tail = txq->signalled = (struct mx_tx_place){0};
	txq->cq_head = txq->cq_tail = 0;
	txq->fast_free = (enabled & RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE) != 0 && may_free_fast;
	txq->honoured_flags = flags_for(enabled);
	txq->tso_bytes = txq->port->limits.tso_bytes;
	txq->tunnels = txq->port->limits.tx_tunnels;
	mx_keys_init(&txq->keys, txq->port->adapter->mrs);
	mx_txq_plan_wariness(txq);
	return 0;
}

static enum mx_tx_path
path_for(const struct mx_txq *txq)
{
	if (txq->schedule.flag != 0)
		return MX_TX_TIMED;
	if (txq->wary && (txq->inlines || mx_tx_needs_start(txq, txq->honoured_flags)))
		return MX_TX_WARY;
	return txq->honoured_flags != 0 || txq->needs_extras ? MX_TX_EXTRAS : MX_TX_PLAIN;
}

void
mx_txq_make_wary(struct mx_txq *txq)
{
	enum mx_tx_path path = mx_txq_path(txq);

	txq->wary = true;
	/* A burst may find an error meanwhile. The recovery then takes the new path. */
	if (path >= MX_TX_PLAIN)
		__atomic_compare_exchange_n(&txq->path, &path, path_for(txq), false,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

void
mx_txq_run(struct mx_txq *txq)
{
	txq->error_known = false;
	txq->schedule.asked = txq->schedule.held_until = 0;
	__atomic_store_n(&txq->path, path_for(txq), __ATOMIC_RELEASE);
	txq->port->data->tx_queue_state[txq->index] = RTE_ETH_QUEUE_STATE_STARTED;
}

int
mx_txq_destroy(struct mx_txq *txq)
{
	int ret;

	if (txq == NULL || !txq->created)
		return 0;
	if (txq->path != MX_TX_STOPPED) {
		txq->path = MX_TX_STOPPED;
		txq->port->data->tx_queue_state[txq->index] = RTE_ETH_QUEUE_STATE_STOPPED;
		txq->error_known = true;
		mx_txq_find_end(txq);
		mx_txq_write_off(txq);
	}
	ret = mx_tx_ops(txq)->destroy(txq->port, txq);
	/* A queue that the adapter would not destroy can still free its packets, after a reset. */
	if (ret == 0 || (txq->tail.packets != txq->head.packets &&
			 mx_tx_ops(txq)->set_ready(txq->port, txq, false) == 0))
		mx_txq_free_mbufs(txq, txq->head.packets);
	txq->created = txq->lingers = ret < 0;
	return ret;
}
