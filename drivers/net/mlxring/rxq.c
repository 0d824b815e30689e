/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>

#include <rte_malloc.h>

#include "log.h"
#include "mr.h"
#include "port.h"
#include "rxq.h"

#define DEFAULT_FREE_THRESH 32u

static uint64_t
rearm_value(const struct mx_rxq *rxq)
{
	struct rte_mbuf mbuf = {
		.data_off = RTE_PKTMBUF_HEADROOM, .nb_segs = 1, .port = rxq->port_id};
	uint64_t value;

	rte_mbuf_refcnt_set(&mbuf, 1);
	memcpy(&value, RTE_PTR_ADD(&mbuf, offsetof(struct rte_mbuf, rearm_data)), sizeof(value));
	return value;
}

int
mx_rxq_check_mtu(const struct mx_port *port, const struct mx_rxq *rxq, uint16_t mtu)
{
	unsigned int frame = mtu + RTE_ETHER_HDR_LEN;

	if (frame <= rxq->room)
		return 0;
	return MX_FAIL(EINVAL,
		       "%s: MTU %u needs mbufs with %u bytes of data room, but pool %s has %u; "
		       "enlarge them (testpmd: --mbuf-size) or lower the MTU",
		       port->data->name, mtu, frame + RTE_PKTMBUF_HEADROOM,
		       rxq->settings.pool->name, rxq->room + RTE_PKTMBUF_HEADROOM);
}

int
mx_rxq_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descs, unsigned int socket,
	     const struct rte_eth_rxconf *conf, struct rte_mempool *pool)
{
	struct mx_port *port = mx_port_of(dev);
	uint32_t size = rte_align32pow2(RTE_MAX(descs, MX_RXQ_MIN_DESCS));
	bool shared = conf->share_group != 0 || port->limits.always_shares;
	enum mx_ring kind = port->args.srq == MX_RING_LIST ? MX_RING_LIST : MX_RING_CYCLIC;
	enum mx_ring ring = shared ? kind : MX_RING_PRIVATE;
	struct mx_rxq *rxq;
	int ret;

	if (conf->rx_deferred_start)
		return MX_FAIL(ENOTSUP,
			       "%s: deferred start is not supported; clear rx_deferred_start",
			       dev->data->name);
	rxq = mx_queue_alloc(port, port->family->rxq_size,
			     shared ? 0 : size * sizeof(struct rte_mbuf *), socket);
	if (rxq == NULL)
		return -ENOMEM;
	rxq->mbufs = mx_queue_tail(rxq, port->family->rxq_size);
	rxq->settings = (struct mx_rxq_settings){
		.pool = pool,
		.rss_types = port->rss.types,
		.size = size,
		.free_thresh = RTE_MIN(conf->rx_free_thresh != 0 ? conf->rx_free_thresh
								 : DEFAULT_FREE_THRESH,
				       size / 4),
		.ring = ring,
		/* Mini CQEs name no WQE, and a list's are not consecutive. */
		.compress = port->limits.compresses && port->args.rxq_cqe_comp_en &&
			    ring != MX_RING_LIST,
	};
	rxq->classes = port->queues.classes;
	rxq->port_id = dev->data->port_id;
	rxq->index = index;
	rxq->home.socket = socket;
	snprintf(rxq->home.owner, sizeof(rxq->home.owner), "port %u rxq %u", rxq->port_id, index);
	rxq->share_group = conf->share_group;
	rxq->share_qid = conf->share_qid;
	rxq->room = rte_pktmbuf_data_room_size(pool) - RTE_PKTMBUF_HEADROOM;
	rxq->rearm.data = rearm_value(rxq);
	rxq->rearm.ol_flags = mx_pool_is_pinned(pool) ? RTE_MBUF_F_EXTERNAL : 0;
	ret = mx_rxq_check_mtu(port, rxq, dev->data->mtu);
	if (ret == 0 && shared) {
		pthread_mutex_lock(&port->adapter->lock);
		ret = mx_share_add(port, rxq);
		pthread_mutex_unlock(&port->adapter->lock);
	}
	if (ret < 0) {
		rte_free(rxq);
		return ret;
	}
	dev->data->rx_queues[index] = rxq;
	return 0;
}

void
mx_rxq_release(struct rte_eth_dev *dev, uint16_t index)
{
	struct mx_adapter *adapter = mx_port_of(dev)->adapter;
	struct mx_rxq *rxq = dev->data->rx_queues[index];

	if (rxq != NULL && rxq->settings.ring != MX_RING_PRIVATE) {
		pthread_mutex_lock(&adapter->lock);
		mx_share_remove(rxq);
		pthread_mutex_unlock(&adapter->lock);
	}
	rte_free(rxq);
	dev->data->rx_queues[index] = NULL;
}

void
mx_rxq_info(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_rxq_info *info)
{
	const struct mx_rxq *rxq = dev->data->rx_queues[index];

	info->mp = rxq->settings.pool;
	info->nb_desc = rxq->settings.size;
	info->rx_buf_size = rxq->room;
	info->conf.rx_free_thresh = rxq->settings.free_thresh;
	info->conf.rx_drop_en = 1;
	info->conf.share_group = rxq->share_group;
	info->conf.share_qid = rxq->share_qid;
	info->conf.offloads = dev->data->dev_conf.rxmode.offloads;
}

int
mx_rxq_adopt_list(struct mx_rxq *rxq, const struct mlxring_geometry *geometry, void *slots,
		  void *record)
{
	if (mlxring_srq_open(geometry, slots, record, rxq->home.socket, &rxq->list) < 0)
		return MX_FAIL(
			ENOMEM,
			"port %u: socket %d is out of memory; raise --socket-mem or --socket-limit",
			rxq->port_id, rxq->home.socket);
	return 0;
}

int
mx_rxq_open(struct mx_port *port, struct mx_rxq *rxq)
{
	struct rte_mempool *pool = rxq->settings.pool;
	int ret = mx_mr_add_pool(port->adapter->mrs, pool);
	uint32_t lacking;

	if (ret == 0)
		ret = port->family->rxq_create(port, rxq);
	if (ret < 0)
		return ret;
	rxq->head = 0;
	rxq->tail = 0;
	rxq->failed = false;
	rxq->refill_at = rxq->settings.free_thresh;
	mx_keys_init(&rxq->keys, port->adapter->mrs);
	lacking = mx_rxq_fill(rxq);
	if (lacking == 0)
		return 0;
	ret = MX_FAIL(ENOMEM,
		      "%s: Rx queue %u needs %u mbufs, but pool %s has %u free of %u; "
		      "enlarge the pool, or use fewer queues or descriptors",
		      port->data->name, rxq->index, rxq->head + lacking, pool->name, rxq->head,
		      pool->size);
	mx_rxq_close(port, rxq);
	return ret;
}

void
mx_rxq_close(struct mx_port *port, struct mx_rxq *rxq)
{
	if (port->family->rxq_destroy(port, rxq) == 0)
		mx_rxq_empty(rxq);
	mlxring_srq_close(rxq->list);
}

int
mx_rxq_start(struct mx_port *port, uint16_t index)
{
	struct mx_rxq *rxq = port->data->rx_queues[index];
	int ret;

	if (rxq == NULL)
		return MX_FAIL(EINVAL,
			       "%s: Rx queue %u is not set up; call rte_eth_rx_queue_setup()",
			       port->data->name, index);
	ret = mx_rxq_check_mtu(port, rxq, port->data->mtu);
	if (ret < 0)
		return ret;
	/* A port can be configured again without setting its queues up again. */
	rxq->settings.rss_types = port->rss.types;
	ret = rxq->settings.ring == MX_RING_PRIVATE ? mx_rxq_open(port, rxq)
						    : mx_share_start(port, rxq);
	if (ret == 0)
		port->data->rx_queue_state[index] = RTE_ETH_QUEUE_STATE_STARTED;
	return ret;
}

void
mx_rxq_stop(struct mx_port *port, uint16_t index)
{
	struct mx_rxq *rxq = port->data->rx_queues[index];

	if (port->data->rx_queue_state[index] != RTE_ETH_QUEUE_STATE_STARTED)
		return;
	port->data->rx_queue_state[index] = RTE_ETH_QUEUE_STATE_STOPPED;
	if (rxq->settings.ring == MX_RING_PRIVATE)
		mx_rxq_close(port, rxq);
	else
		mx_share_stop(port, rxq);
}

void
mx_rxq_fail(struct mx_rxq *rxq, const char *what, unsigned int code)
{
	bool shared = rxq->settings.ring != MX_RING_PRIVATE;

	if (!rxq->failed)
		MX_LOG(ERR, "port %u: Rx queue %u stopped on %s %#x; stop and start %s",
		       rxq->port_id, rxq->index, what, code,
		       shared ? "every port that shares it" : "the port");
	rxq->failed = true;
	/* The other members of a group may still be receiving. */
	if (!shared)
		rxq->refill_at = UINT32_MAX;
}
