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
		       port->data->name, mtu, frame + RTE_PKTMBUF_HEADROOM, rxq->pool->name,
		       rxq->room + RTE_PKTMBUF_HEADROOM);
}

int
mx_rxq_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descs, unsigned int socket,
	     const struct rte_eth_rxconf *conf, struct rte_mempool *pool)
{
	struct mx_port *port = mx_port_of(dev);
	uint32_t size = rte_align32pow2(RTE_MAX(descs, MX_RXQ_MIN_DESCS));
	struct mx_rxq *rxq;
	int ret;

	if (conf->rx_deferred_start)
		return MX_FAIL(ENOTSUP,
			       "%s: deferred start is not supported; clear rx_deferred_start",
			       dev->data->name);
	rxq = mx_queue_alloc(port, port->family->rxq_size, size, socket);
	if (rxq == NULL)
		return -ENOMEM;
	rxq->mbufs = RTE_PTR_ADD(rxq, RTE_CACHE_LINE_ROUNDUP(port->family->rxq_size));
	rxq->size = size;
	rxq->pool = pool;
	rxq->port_id = dev->data->port_id;
	rxq->index = index;
	rxq->socket = socket;
	rxq->free_thresh = RTE_MIN(
		conf->rx_free_thresh != 0 ? conf->rx_free_thresh : DEFAULT_FREE_THRESH, size / 4);
	rxq->room = rte_pktmbuf_data_room_size(pool) - RTE_PKTMBUF_HEADROOM;
	rxq->rearm = rearm_value(rxq);
	rxq->ol_flags = mx_pool_is_pinned(pool) ? RTE_MBUF_F_EXTERNAL : 0;
	ret = mx_rxq_check_mtu(port, rxq, dev->data->mtu);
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
	rte_free(dev->data->rx_queues[index]);
	dev->data->rx_queues[index] = NULL;
}

void
mx_rxq_info(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_rxq_info *info)
{
	const struct mx_rxq *rxq = dev->data->rx_queues[index];

	info->mp = rxq->pool;
	info->nb_desc = rxq->size;
	info->rx_buf_size = rxq->room;
	info->conf.rx_free_thresh = rxq->free_thresh;
	info->conf.rx_drop_en = 1;
	info->conf.offloads = dev->data->dev_conf.rxmode.offloads;
}

static uint32_t
post_with_keys(struct mx_rxq *rxq, uint32_t slot, uint32_t n)
{
	struct rte_mbuf **mbufs = &rxq->mbufs[slot];

	mx_keys_refresh(&rxq->keys);
	for (uint32_t i = 0; i < n; i++) {
		uintptr_t addr = (uintptr_t)mbufs[i]->buf_addr + RTE_PKTMBUF_HEADROOM;

		if (unlikely(!mx_keys_find(&rxq->keys, mbufs[i], addr, rxq->room))) {
			rte_mempool_put_bulk(rxq->pool, (void **)&mbufs[i], n - i);
			return i;
		}
		rxq->wqes[slot + i] = (struct mx_data_seg){
			.byte_count = rte_cpu_to_be_32(rxq->room),
			.lkey = rxq->keys.current.lkey,
			.addr = rte_cpu_to_be_64(addr),
		};
	}
	return n;
}

uint32_t
mx_rxq_post_slowly(struct mx_rxq *rxq, uint32_t n)
{
	uint32_t slot = rxq->head & (rxq->size - 1);
	struct rte_mbuf **mbufs = &rxq->mbufs[slot];
	uint32_t taken = n, posted;

	if (rte_mempool_get_bulk(rxq->pool, (void **)mbufs, n) < 0)
		for (taken = 0; taken < n; taken++)
			if (rte_mempool_get(rxq->pool, (void **)&mbufs[taken]) < 0)
				break;
	if (rxq->data_offset != 0) {
		mx_post_scalar(&rxq->wqes[slot], mbufs, taken, rxq->data_offset);
		posted = taken;
	} else {
		posted = post_with_keys(rxq, slot, taken);
	}
	rxq->head += posted;
	rxq->stats.total.no_mbuf += n - posted;
	return posted;
}

/* For a full ring. Returns 0 unless refill can do without reading mbufs and looking keys up. */
static uint64_t
prepare_fast_refill(struct mx_rxq *rxq)
{
	size_t offset = sizeof(struct rte_mbuf) + rte_pktmbuf_priv_size(rxq->pool);

	if (!mx_keys_load_pool(&rxq->keys, rxq->pool))
		return 0;
	for (uint32_t i = 0; i < rxq->size; i++) {
		if (rxq->mbufs[i]->buf_addr != RTE_PTR_ADD(rxq->mbufs[i], offset))
			return 0;
		rxq->wqes[i].lkey = rxq->keys.current.lkey;
	}
	return offset + RTE_PKTMBUF_HEADROOM;
}

int
mx_rxq_start(struct mx_port *port, uint16_t index)
{
	struct mx_rxq *rxq = port->data->rx_queues[index];
	uint32_t posted;
	int ret;

	if (rxq == NULL)
		return MX_FAIL(EINVAL,
			       "%s: Rx queue %u is not set up; call rte_eth_rx_queue_setup()",
			       port->data->name, index);
	ret = mx_rxq_check_mtu(port, rxq, port->data->mtu);
	if (ret == 0)
		ret = mx_mr_add_pool(port->adapter->mrs, rxq->pool);
	if (ret == 0)
		ret = port->family->rxq_create(port, rxq);
	if (ret < 0)
		return ret;
	port->data->rx_queue_state[index] = RTE_ETH_QUEUE_STATE_STARTED;
	rxq->head = 0;
	rxq->tail = 0;
	rxq->failed = false;
	rxq->data_offset = 0;
	rxq->refill_at = rxq->free_thresh;
	mx_keys_init(&rxq->keys, port->adapter->mrs);
	posted = mx_rxq_post_slowly(rxq, rxq->size);
	if (posted < rxq->size) {
		rxq->stats.total.no_mbuf -= rxq->size - posted;
		mx_rxq_stop(port, index);
		return MX_FAIL(ENOMEM,
			       "%s: Rx queue %u needs %u mbufs, but pool %s has %u free of %u; "
			       "enlarge the pool, or use fewer queues or descriptors",
			       port->data->name, index, rxq->size, rxq->pool->name, posted,
			       rxq->pool->size);
	}
	rxq->data_offset = prepare_fast_refill(rxq);
	mx_rxq_publish(rxq);
	return 0;
}

void
mx_rxq_stop(struct mx_port *port, uint16_t index)
{
	struct mx_rxq *rxq = port->data->rx_queues[index];

	if (port->data->rx_queue_state[index] != RTE_ETH_QUEUE_STATE_STARTED)
		return;
	port->data->rx_queue_state[index] = RTE_ETH_QUEUE_STATE_STOPPED;
	if (port->family->rxq_destroy(port, rxq) < 0)
		return;
	for (; rxq->tail != rxq->head; rxq->tail++)
		rte_mempool_put(rxq->pool, rxq->mbufs[rxq->tail & (rxq->size - 1)]);
}

void
mx_rxq_fail(struct mx_rxq *rxq, const char *what, unsigned int code)
{
	if (!rxq->failed)
		MX_LOG(ERR, "port %u: Rx queue %u stopped on %s %#x; stop and start the port",
		       rxq->port_id, rxq->index, what, code);
	rxq->failed = true;
	rxq->refill_at = UINT32_MAX;
}
