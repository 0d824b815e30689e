/* SPDX-License-Identifier: BSD-3-Clause */

/* What an Rx queue is asked to be: its pools, size and offloads. */

#include <errno.h>

#include <rte_malloc.h>

#include "log.h"
#include "port/port.h"
#include "strides.h"

#define DEFAULT_FREE_THRESH 32u
#define MIN_WQES 2u

/* These are no matter of a ring, so members may differ in them. */
#define RINGLESS_OFFLOADS (RTE_ETH_RX_OFFLOAD_VLAN | RTE_ETH_RX_OFFLOAD_RSS_HASH)

static uint64_t
rearm_value(const struct mx_rxq *rxq)
{
	struct rte_mbuf mbuf = {
		.data_off = rxq->parts[0].offset, .nb_segs = 1, .port = rxq->port_id};
	uint64_t value;

	rte_mbuf_refcnt_set(&mbuf, 1);
	memcpy(&value, RTE_PTR_ADD(&mbuf, offsetof(struct rte_mbuf, rearm_data)), sizeof(value));
	return value;
}

uint64_t
mx_rxq_offloads(const struct mx_port *port, const struct mx_rxq *rxq)
{
	const uint64_t offloads = port->data->dev_conf.rxmode.offloads | rxq->own_offloads;

	if (rxq->strip == MX_STRIP_OFF)
		return offloads & ~RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
	return offloads | (rxq->strip == MX_STRIP_ON ? RTE_ETH_RX_OFFLOAD_VLAN_STRIP : 0);
}

/* The adapter takes a frame of the full MTU with a VLAN tag too. */
static unsigned int
frame_size(const struct mx_rxq *rxq, uint16_t mtu)
{
	const bool crc = (rxq->settings.offloads & RTE_ETH_RX_OFFLOAD_KEEP_CRC) != 0;

	return mtu + RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN + (crc ? RTE_ETHER_CRC_LEN : 0);
}

int
mx_rxq_check_mtu(const struct mx_port *port, const struct mx_rxq *rxq, uint16_t mtu)
{
	const unsigned int frame = frame_size(rxq, mtu);

	if (frame <= rxq->room)
		return 0;
	if ((rxq->settings.offloads & RTE_ETH_RX_OFFLOAD_SCATTER) != 0)
		return MX_FAIL(EBUSY,
			       "%s: Rx queue %u was started for frames of up to %u bytes; stop the "
			       "port to set MTU %u",
			       port->data->name, rxq->index, rxq->room, mtu);
	if (rxq->part_count > 1)
		return MX_FAIL(EINVAL,
			       "%s: MTU %u needs %u bytes, but the split buffers have %u; enlarge "
			       "them, or enable scatter",
			       port->data->name, mtu, frame, rxq->room);
	return MX_FAIL(EINVAL,
		       "%s: MTU %u needs mbufs with %u bytes of data room, but pool %s has %u; "
		       "enlarge them (testpmd: --mbuf-size), lower the MTU or enable scatter",
		       port->data->name, mtu, frame + rxq->parts[0].offset,
		       rxq->settings.pool->name, rxq->room + rxq->parts[0].offset);
}

/* Counts the segments of a WQE and their room, and from that the WQEs. */
static int
plan_ring(const struct mx_port *port, struct mx_rxq *rxq)
{
	struct mx_rxq_settings *settings = &rxq->settings;
	const unsigned int frame = frame_size(rxq, port->data->mtu);
	/* A list's link takes the place of one segment. */
	const unsigned int most = port->limits.rx_segments - (settings->ring == MX_RING_LIST);
	const bool scatter = (settings->offloads & RTE_ETH_RX_OFFLOAD_SCATTER) != 0;
	unsigned int segments = 1;

	rxq->room = rxq->parts[0].length;
	while (segments < rxq->part_count || (scatter && rxq->room < frame))
		rxq->room += mx_rxq_part(rxq, segments++)->length;
	if (segments > most)
		return MX_FAIL(
			EINVAL,
			"%s: MTU %u needs %u mbufs for a packet, but the adapter fills at most "
			"%u; enlarge them (testpmd: --mbuf-size) or lower the MTU",
			port->data->name, port->data->mtu, segments, most);
	settings->segments = segments;
	settings->size = rxq->descs / rte_align32pow2(segments);
	if (settings->size < MIN_WQES)
		return MX_FAIL(EINVAL,
			       "%s: Rx queue %u needs %u mbufs for a packet; give it at least %u "
			       "descriptors",
			       port->data->name, rxq->index, segments,
			       MIN_WQES * rte_align32pow2(segments));
	settings->free_thresh = RTE_MAX(RTE_MIN(rxq->wanted_thresh, settings->size / 4), 1u);
	return mx_rxq_check_mtu(port, rxq, port->data->mtu);
}

int
mx_rxq_plan(const struct mx_port *port, struct mx_rxq *rxq)
{
	struct mx_rxq_settings *settings = &rxq->settings;

	settings->rss_types = port->rss.types;
	settings->offloads = mx_rxq_offloads(port, rxq) & ~RINGLESS_OFFLOADS;
	settings->interrupts = port->data->dev_conf.intr_conf.rxq;
	/* Mini CQEs have no time and name no WQE, and a list's WQEs are not consecutive. */
	settings->compress = port->limits.compresses && port->args.rxq_cqe_comp_en &&
			     settings->ring != MX_RING_LIST &&
			     (settings->offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) == 0;
	return mx_strides_plan(port, rxq) ? 0 : plan_ring(port, rxq);
}

static struct mx_rx_part
part_of(struct rte_mempool *pool, uint16_t offset, uint16_t length)
{
	return (struct mx_rx_part){
		pool, offset, length != 0 ? length : rte_pktmbuf_data_room_size(pool) - offset};
}

/* Only a packet's first segment has headroom. */
static int
read_parts(const struct mx_port *port, struct mx_rxq *rxq, const struct rte_eth_rxconf *conf,
	   struct rte_mempool *pool)
{
	rxq->part_count = pool != NULL ? 1 : conf->rx_nseg;
	if (pool != NULL)
		rxq->parts[0] = part_of(pool, RTE_PKTMBUF_HEADROOM, 0);
	else if (conf->rx_nseg == 0 || conf->share_group != 0)
		return MX_FAIL(ENOTSUP, "%s: %s; give the queue one pool", port->data->name,
			       conf->rx_nseg == 0 ? "the adapter cannot choose a pool by size"
						  : "a shared queue cannot split its buffers");
	for (uint16_t i = 0; pool == NULL && i < conf->rx_nseg; i++) {
		const struct rte_eth_rxseg_split *split = &conf->rx_seg[i].split;

		rxq->parts[i] =
			part_of(split->mp, split->offset + (i == 0 ? RTE_PKTMBUF_HEADROOM : 0),
				split->length);
	}
	for (uint16_t i = 0; i < rxq->part_count; i++)
		if (rxq->parts[i].length == 0)
			return MX_FAIL(EINVAL,
				       "%s: pool %s has no room for segment %u; enlarge its mbufs",
				       port->data->name, rxq->parts[i].pool->name, i);
	rxq->parts[rxq->part_count] = part_of(rxq->parts[rxq->part_count - 1].pool, 0, 0);
	rxq->settings.pool = rxq->parts[0].pool;
	rxq->rearm.data = rearm_value(rxq);
	rxq->rearm.ol_flags = mx_pool_is_pinned(rxq->settings.pool) ? RTE_MBUF_F_EXTERNAL : 0;
	return 0;
}

static struct mx_rxq *
allocate(struct mx_port *port, uint16_t index, uint16_t descs, unsigned int socket,
	 const struct rte_eth_rxconf *conf)
{
	const uint32_t size = rte_align32pow2(RTE_MAX(descs, MX_RXQ_MIN_DESCS));
	const bool shared = conf->share_group != 0 || port->limits.always_shares;
	const enum mx_ring kind = port->args.srq == MX_RING_LIST ? MX_RING_LIST : MX_RING_CYCLIC;
	struct mx_rxq *rxq = mx_queue_alloc(port, port->family->rxq_size,
					    shared ? 0 : size * sizeof(struct rte_mbuf *), socket);

	if (rxq == NULL)
		return NULL;
	*rxq = (struct mx_rxq){
		.settings.ring = shared ? kind : MX_RING_PRIVATE,
		.mbufs = mx_queue_tail(rxq, port->family->rxq_size),
		.classes = port->queues.classes,
		.descs = size,
		.wanted_thresh =
			conf->rx_free_thresh != 0 ? conf->rx_free_thresh : DEFAULT_FREE_THRESH,
		.own_offloads = conf->offloads & ~RTE_ETH_RX_OFFLOAD_VLAN_STRIP,
		.strip = (conf->offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP) != 0 ? MX_STRIP_ON
									       : MX_STRIP_AS_PORT,
		.family = port->family->id,
		.port_id = port->data->port_id,
		.index = index,
		.home.socket = socket,
		.deferred = conf->rx_deferred_start,
		.share_group = conf->share_group,
		.share_qid = conf->share_qid,
	};
	snprintf(rxq->home.owner, sizeof(rxq->home.owner), "port %u rxq %u", rxq->port_id, index);
	return rxq;
}

static void
free_queue(struct mx_rxq *rxq)
{
	if (rxq->settings.ring != MX_RING_PRIVATE)
		mx_share_remove(rxq);
	rte_free(rxq);
}

/* Frees a queue that ethdev no longer has, or else keeps it for a later try. */
static int
discard(struct mx_port *port, struct mx_rxq *rxq)
{
	const int ret = mx_rxq_destroy(port, rxq);

	if (ret < 0)
		LIST_INSERT_HEAD(&port->queues.released, rxq, released);
	else
		free_queue(rxq);
	return ret;
}

/* In a running port, the new queue takes the old one's place in the steering tables. */
static int
replace(struct mx_port *port, struct mx_rxq *old, struct mx_rxq *rxq)
{
	int ret = mx_rxq_create(port, rxq);

	if (ret == 0) {
		port->data->rx_queues[rxq->index] = rxq;
		ret = mx_steer_retarget(port, rxq->index);
	}
	if (ret < 0) {
		/* Some tables may have followed. */
		port->data->rx_queues[rxq->index] = old;
		if (rxq->created)
			mx_steer_retarget(port, rxq->index);
	}
	discard(port, ret < 0 ? rxq : old);
	return ret;
}

static int
check_replaceable(const struct mx_port *port, const struct mx_rxq *old, const struct mx_rxq *rxq)
{
	if (!rxq->settings.interrupts && rxq->share_group == 0 && old->share_group == 0)
		return 0;
	return MX_FAIL(
		EBUSY,
		"%s: Rx queue %u is shared or has interrupts; stop the port to set it up again",
		port->data->name, rxq->index);
}

/* ethdev releases a queue before it asks for the new one, which may fail. This undoes that. */
static struct mx_rxq *
take_back(struct mx_port *port, uint16_t index)
{
	struct mx_rxq *old;

	pthread_mutex_lock(&port->adapter->lock);
	old = mx_port_rxq(port, index);
	LIST_REMOVE(old, released);
	port->data->rx_queues[index] = old;
	pthread_mutex_unlock(&port->adapter->lock);
	return old;
}

int
mx_rxq_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descs, unsigned int socket,
	     const struct rte_eth_rxconf *conf, struct rte_mempool *pool)
{
	struct mx_port *port = mx_port_of(dev);
	struct mx_rxq *old = dev->data->dev_started ? take_back(port, index) : NULL;
	struct mx_rxq *rxq = allocate(port, index, descs, socket, conf);
	int ret = rxq != NULL ? read_parts(port, rxq, conf, pool) : -ENOMEM;

	if (ret == 0)
		ret = mx_rxq_plan(port, rxq);
	if (ret == 0 && old != NULL)
		ret = check_replaceable(port, old, rxq);
	pthread_mutex_lock(&port->adapter->lock);
	if (ret == 0 && rxq->settings.ring != MX_RING_PRIVATE)
		ret = mx_share_add(port, rxq);
	if (ret < 0)
		rte_free(rxq);
	else if (old != NULL)
		ret = replace(port, old, rxq);
	else
		dev->data->rx_queues[index] = rxq;
	pthread_mutex_unlock(&port->adapter->lock);
	return ret;
}

int
mx_rxq_free_released(struct mx_port *port)
{
	struct mx_rxq *rxq, *next;
	int result = 0;

	for (rxq = LIST_FIRST(&port->queues.released); rxq != NULL; rxq = next) {
		int ret;

		next = LIST_NEXT(rxq, released);
		LIST_REMOVE(rxq, released);
		ret = discard(port, rxq);
		result = RTE_MIN(result, ret);
	}
	return result;
}

void
mx_rxq_abandon_released(struct mx_port *port)
{
	struct mx_rxq *rxq;

	while ((rxq = LIST_FIRST(&port->queues.released)) != NULL) {
		LIST_REMOVE(rxq, released);
		free_queue(rxq);
	}
}

void
mx_rxq_release(struct rte_eth_dev *dev, uint16_t index)
{
	struct mx_port *port = mx_port_of(dev);
	struct mx_rxq *rxq = dev->data->rx_queues[index];

	pthread_mutex_lock(&port->adapter->lock);
	dev->data->rx_queues[index] = NULL;
	if (rxq != NULL && rxq->created)
		LIST_INSERT_HEAD(&port->queues.released, rxq, released);
	else if (rxq != NULL)
		free_queue(rxq);
	pthread_mutex_unlock(&port->adapter->lock);
}

void
mx_rxq_info(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_rxq_info *info)
{
	const struct mx_rxq *rxq = dev->data->rx_queues[index];

	info->mp = rxq->settings.pool;
	info->nb_desc = rxq->descs;
	info->rx_buf_size = rxq->parts[0].length;
	info->scattered_rx = rxq->settings.segments > 1 ||
			     (mx_rxq_is_striding(rxq) &&
			      (rxq->settings.offloads & RTE_ETH_RX_OFFLOAD_SCATTER) != 0);
	info->conf.rx_free_thresh = rxq->settings.free_thresh;
	info->conf.rx_drop_en = 1;
	info->conf.rx_deferred_start = rxq->deferred;
	info->conf.share_group = rxq->share_group;
	info->conf.share_qid = rxq->share_qid;
	info->conf.offloads = mx_rxq_offloads(mx_port_of(dev), rxq);
}
