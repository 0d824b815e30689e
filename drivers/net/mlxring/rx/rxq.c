/* SPDX-License-Identifier: BSD-3-Clause */

/* The life of an Rx queue in a started port. */

#include <errno.h>

#include <rte_errno.h>
#include <rte_mbuf_dyn.h>

#include "log.h"
#include "port/port.h"
#include "registration/mr.h"
#include "strides.h"

#define EXTRA_OFFLOADS                                                 \
	(RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_VLAN_STRIP | \
	 RTE_ETH_RX_OFFLOAD_KEEP_CRC | RTE_ETH_RX_OFFLOAD_TIMESTAMP)

int
mx_rxq_geometry(const struct mx_rxq *rxq, struct mlxring_geometry *geometry)
{
	const struct mx_rxq_settings *settings = &rxq->settings;

	/* A striding WQE has a header in place of its first segment. */
	if (mx_rxq_is_striding(rxq))
		return mlxring_rq_geometry(rxq->family, settings->size >> settings->log_strides, 2,
					   geometry);
	/* Pinned memory meets no page fault, so a list needs no wait queue. */
	if (settings->ring == MX_RING_LIST)
		return mlxring_srq_geometry(rxq->family, settings->size - 1, settings->segments, 0,
					    geometry);
	return mlxring_rq_geometry(rxq->family, settings->size, settings->segments, geometry);
}

int
mx_rxq_adopt(struct mx_rxq *rxq, const struct mlxring_geometry *geometry, void *slots, void *record)
{
	rxq->wqes = slots;
	rxq->wqe_segs = geometry->sges;
	rxq->record = record;
	if (rxq->settings.ring == MX_RING_LIST &&
	    mlxring_srq_open(geometry, slots, record, rxq->home.socket, &rxq->list) < 0)
		return MX_FAIL(
			ENOMEM,
			"port %u: socket %d is out of memory; raise --socket-mem or --socket-limit",
			rxq->port_id, rxq->home.socket);
	return 0;
}

static int
prepare_extras(const struct mx_port *port, struct mx_rxq *rxq)
{
	const uint64_t offloads = rxq->settings.offloads;
	struct mx_rx_extras *extras = &rxq->extras;

	*extras = (struct mx_rx_extras){.drops_echoes = port->limits.echoes};
	/* Any one of the offloads turns both on, as in the stock drivers. */
	if ((offloads & RTE_ETH_RX_OFFLOAD_CHECKSUM) != 0)
		extras->checksum_flags = RTE_MBUF_F_RX_IP_CKSUM_GOOD | RTE_MBUF_F_RX_L4_CKSUM_GOOD;
	if ((offloads & RTE_ETH_RX_OFFLOAD_KEEP_CRC) != 0)
		extras->crc_size = RTE_ETHER_CRC_LEN;
	if ((offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) != 0 &&
	    rte_mbuf_dyn_rx_timestamp_register(&extras->timestamp_offset, &extras->timestamp_flag) <
		    0)
		return MX_FAIL(
			rte_errno,
			"%s: mbufs have no room for a timestamp; register fewer dynamic fields",
			port->data->name);
	return 0;
}

static void
release_pools(struct mx_port *port, struct mx_rxq *rxq, uint16_t parts)
{
	while (parts > 0)
		mx_mr_release_pool(port->adapter->mrs, rxq->parts[--parts].pool);
	mx_strides_close(rxq);
	rxq->holds_pools = false;
}

int
mx_rxq_open(struct mx_port *port, struct mx_rxq *rxq)
{
	int ret = prepare_extras(port, rxq);
	uint16_t held = 0;

	while (ret == 0 && held < rxq->part_count) {
		ret = mx_mr_hold_pool(port->adapter->mrs, rxq->parts[held].pool);
		held += ret == 0;
	}
	if (ret == 0 && mx_rxq_is_striding(rxq))
		ret = mx_strides_open(port, rxq);
	if (ret == 0)
		ret = port->family->rxq_create(port, rxq);
	if (ret < 0) {
		release_pools(port, rxq, held);
		return ret;
	}
	rxq->holds_pools = true;
	rxq->head = 0;
	rxq->tail = 0;
	rxq->longest = RTE_MIN(rxq->room, (uint32_t)UINT16_MAX);
	rxq->lost_track = false;
	memset(rxq->mbufs, 0, rxq->descs * sizeof(struct rte_mbuf *));
	mx_keys_init(&rxq->keys, port->adapter->mrs);
	return 0;
}

int
mx_rxq_close(struct mx_port *port, struct mx_rxq *rxq)
{
	const int ret = port->family->rxq_destroy(port, rxq);

	/* A ring that lives on can still give up its mbufs, once nothing receives into it. */
	if (rxq->holds_pools && (ret == 0 || rxq->settings.ring != MX_RING_PRIVATE ||
				 port->family->rxq_set_ready(port, rxq, false) == 0)) {
		mx_rxq_empty(rxq);
		/* Stride buffers that no mbuf holds stay for as long as their registration does. */
		if (rxq->strides != NULL && rxq->strides->users == 1 &&
		    mx_mr_drop_pool(port->adapter->mrs, rxq->strides->pool) < 0)
			return -EBUSY;
		release_pools(port, rxq, rxq->part_count);
	}
	mlxring_srq_close(rxq->list);
	rxq->list = NULL;
	return ret;
}

void
mx_rxq_forget_pool(struct mx_port *port, struct mx_rxq *ring, const struct rte_mempool *pool)
{
	for (uint16_t i = 0; ring != NULL && ring->holds_pools && i < ring->part_count; i++)
		if (ring->parts[i].pool == pool)
			release_pools(port, ring, ring->part_count);
}

int
mx_rxq_create(struct mx_port *port, struct mx_rxq *rxq)
{
	/* A port can be configured again without setting its queues up again. */
	int ret = mx_rxq_plan(port, rxq);

	if (ret == 0)
		ret = rxq->settings.ring == MX_RING_PRIVATE ? mx_rxq_open(port, rxq)
							    : mx_share_join(port, rxq);
	rxq->created = ret == 0;
	return ret;
}

static void
set_path(struct mx_rxq *rxq, enum mx_rx_path path)
{
	__atomic_store_n(&rxq->path, path, __ATOMIC_RELEASE);
}

static void
mark_stopped(struct mx_port *port, struct mx_rxq *rxq)
{
	set_path(rxq, MX_RX_STOPPED);
	rxq->working_path = MX_RX_STOPPED;
	port->data->rx_queue_state[rxq->index] = RTE_ETH_QUEUE_STATE_STOPPED;
}

int
mx_rxq_destroy(struct mx_port *port, struct mx_rxq *rxq)
{
	int ret;

	if (rxq == NULL || !rxq->created)
		return 0;
	if (rxq->settings.ring == MX_RING_PRIVATE && rxq->path != MX_RX_STOPPED)
		port->dropped_at_stop += port->family->rx_waiting(rxq, MX_NO_TAG).frames;
	mark_stopped(port, rxq);
	ret = rxq->settings.ring == MX_RING_PRIVATE ? mx_rxq_close(port, rxq)
						    : mx_share_leave(port, rxq);
	rxq->created = ret < 0;
	return ret;
}

/* A ring never goes back to the plain path, since its pending packets may still need the other. */
void
mx_rxq_choose_path(const struct mx_port *port, struct mx_rxq *rxq)
{
	struct mx_rxq *ring = mx_rxq_ring(rxq);
	const enum mx_rx_path plain = mx_rxq_is_striding(ring) ? MX_RX_STRIDING : MX_RX_PLAIN;
	const enum mx_rx_path full =
		mx_rxq_is_striding(ring) ? MX_RX_STRIDING_EXTRAS : MX_RX_EXTRAS;
	const bool extras = (mx_rxq_offloads(port, rxq) & EXTRA_OFFLOADS) != 0 ||
			    rxq->settings.segments > 1 || port->queues.follows_flows ||
			    port->limits.echoes;
	enum mx_rx_path present = mx_rxq_path(ring);

	ring->extras.follows_flows |= port->queues.follows_flows;
	ring->working_path = extras || ring->working_path == full ? full : plain;
	/* A burst may find an error meanwhile. The recovery then takes the new path. */
	if (present != MX_RX_FAILED)
		__atomic_compare_exchange_n(&ring->path, &present, ring->working_path, false,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED);
	if (ring != rxq)
		set_path(rxq, MX_RX_MEMBER);
}

int
mx_rxq_run(struct mx_port *port, struct mx_rxq *rxq)
{
	const bool private = rxq->settings.ring == MX_RING_PRIVATE;
	int ret = private ? mx_rxq_fill(port, rxq) : 0;

	if (ret == 0)
		ret = mx_rxq_resume(port, rxq);
	if (ret < 0) {
		if (private)
			mx_rxq_empty(rxq);
		return ret;
	}
	mx_rxq_choose_path(port, rxq);
	port->data->rx_queue_state[rxq->index] = RTE_ETH_QUEUE_STATE_STARTED;
	return 0;
}

int
mx_rxq_start(struct rte_eth_dev *dev, uint16_t index)
{
	struct mx_port *port = mx_port_of(dev);
	int ret;

	pthread_mutex_lock(&port->adapter->lock);
	ret = mx_rxq_run(port, dev->data->rx_queues[index]);
	pthread_mutex_unlock(&port->adapter->lock);
	return ret;
}

int
mx_rxq_stop(struct rte_eth_dev *dev, uint16_t index)
{
	struct mx_port *port = mx_port_of(dev);
	struct mx_rxq *rxq = dev->data->rx_queues[index];
	int ret;

	pthread_mutex_lock(&port->adapter->lock);
	ret = mx_rxq_reset(port, rxq, &port->dropped_at_stop);
	if (ret == 0)
		mark_stopped(port, rxq);
	pthread_mutex_unlock(&port->adapter->lock);
	return ret;
}
