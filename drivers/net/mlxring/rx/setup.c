/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns what the application asks of an Rx queue into the settings of its ring. */

#include <errno.h>

#include <rte_malloc.h>

#include "rxq.h"

#define MIN_WQES 2u

/* These offloads do not affect the ring, so the members of a group may differ in them. */
#define RINGLESS_OFFLOADS (RTE_ETH_RX_OFFLOAD_VLAN | RTE_ETH_RX_OFFLOAD_RSS_HASH)

int
mx_rxq_check_mtu(const struct mx_rxq *rxq, uint16_t mtu)
{
	const struct mx_port *port = rxq->rx->port;
	const unsigned int frame = mx_rxq_frame_size(rxq, mtu);

	if (frame <= rxq->settings.room || rxq->settings.discards_rest)
		return 0;
	if ((rxq->settings.offloads & RTE_ETH_RX_OFFLOAD_SCATTER) != 0)
		return MX_FAIL(EBUSY,
			       "%s: Rx queue %u was started for frames of up to %u bytes; stop the "
			       "port to set MTU %u",
			       port->data->name, rxq->index, rxq->settings.room, mtu);
	if (mx_rx_splits(&rxq->settings))
		return MX_FAIL(EINVAL,
			       "%s: MTU %u needs %u bytes, but the split buffers have %u; enlarge "
			       "them, or enable scatter",
			       port->data->name, mtu, frame, rxq->settings.room);
	return MX_FAIL(EINVAL,
		       "%s: MTU %u needs mbufs with %u bytes of data room, but pool %s has %u; "
		       "enlarge them (testpmd: --mbuf-size), lower the MTU or enable scatter",
		       port->data->name, mtu, frame + rxq->settings.parts[0].offset,
		       rxq->settings.pool->name,
		       rxq->settings.room + rxq->settings.parts[0].offset);
}

/* Works out how many mbufs a WQE needs for the MTU, and from that the number of WQEs. */
static int
plan_ring(const struct mx_port *port, struct mx_rxq *rxq)
{
	struct mx_rx_settings *settings = &rxq->settings;
	const unsigned int frame = mx_rxq_packet_size(rxq);
	/* A list's link takes the place of one segment. */
	const unsigned int most =
		port->limits.rx_segments - (settings->kind == MX_RING_LIST) - settings->holes;
	const bool scatter = (settings->offloads & RTE_ETH_RX_OFFLOAD_SCATTER) != 0;
	unsigned int segments = 0;

	settings->room = 0;
	do {
		const struct mx_rx_part *part = mx_rx_part(settings, segments++);

		settings->room += part->skip + part->length;
	} while (segments < settings->part_count ||
		 (scatter && settings->room < frame && !settings->discards_rest));
	if (mx_parts_check(port, rxq, segments) < 0)
		return -ENOTSUP;
	if (mx_lro_check_room(port, rxq, segments > most) < 0)
		return -EINVAL;
	if (segments > most)
		return MX_FAIL(
			EINVAL,
			"%s: MTU %u needs %u mbufs for a packet, but the adapter fills at most "
			"%u; enlarge them (testpmd: --mbuf-size) or lower the MTU",
			port->data->name, port->data->mtu, segments, most);
	settings->segments = segments;
	settings->size = rxq->settings.descs / rte_align32pow2(segments);
	if (settings->size < MIN_WQES)
		return MX_FAIL(EINVAL,
			       "%s: Rx queue %u needs %u mbufs for a packet; give it at least %u "
			       "descriptors",
			       port->data->name, rxq->index, segments,
			       MIN_WQES * rte_align32pow2(segments));
	settings->free_thresh = RTE_MAX(RTE_MIN(rxq->wanted_thresh, settings->size / 4), 1u);
	return mx_rxq_check_mtu(rxq, port->data->mtu);
}

/*
 * Whether every buffer ends with a cache line, so that a frame's padding stays inside it. No source
 * says that the adapter stops padding at the end of a buffer.
 */
static bool
has_room_to_pad(const struct mx_rx_settings *settings)
{
	/* A stride is a power of two, no shorter than the headroom that precedes the first. */
	if (mx_rx_has_stride_buffers(settings))
		return RTE_PKTMBUF_HEADROOM > 0 && RTE_PKTMBUF_HEADROOM % RTE_CACHE_LINE_SIZE == 0;
	for (unsigned int i = 0; i < settings->segments; i++) {
		const struct mx_rx_part *part = mx_rx_part(settings, i);
		const size_t end = sizeof(struct rte_mbuf) + rte_pktmbuf_priv_size(part->pool) +
				   part->offset + part->length;

		if (end % RTE_CACHE_LINE_SIZE != 0 || mx_pool_is_pinned(part->pool) ||
		    (part->pool->flags & RTE_MEMPOOL_F_NO_CACHE_ALIGN) != 0)
			return false;
	}
	return true;
}

int
mx_rxq_plan(struct mx_rxq *rxq)
{
	const struct mx_port *port = rxq->rx->port;
	struct mx_rx_settings *settings = &rxq->settings;
	const bool wants_padding = port->limits.pads && port->args.rxq_pkt_pad_en;
	int ret;

	settings->rss_types = rxq->rx->rss_types;
	settings->offloads = mx_rxq_offloads(rxq) & ~RINGLESS_OFFLOADS;
	settings->interrupts = port->data->dev_conf.intr_conf.rxq;
	/*
	 * Mini CQEs have no timestamp. They also name no WQE, so they need consecutive WQEs, which
	 * a list lacks.
	 */
	settings->compress = port->limits.compresses && port->args.rxq_cqe_comp_en &&
			     settings->kind != MX_RING_LIST &&
			     (settings->offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) == 0;
	ret = mx_lro_plan(port, rxq);
	if (ret == 0 && !mx_strides_plan(port, rxq))
		ret = plan_ring(port, rxq);
	if (ret < 0)
		return ret;
	mx_mbuf_strides_plan(port, rxq);
	/* A striding WQE may hold less than LRO was allowed. */
	settings->lro_size = RTE_MIN(settings->lro_size, settings->room);
	mx_rxq_plan_blocks(rxq);
	settings->pads = wants_padding && has_room_to_pad(settings);
	if (wants_padding && !settings->pads)
		MX_LOG(INFO,
		       "%s: Rx queue %u is not padded, since a buffer may end inside a cache line",
		       port->data->name, rxq->index);
	return 0;
}

int
mx_rxq_setup(struct mx_rx *rx, uint16_t index, uint16_t descs, unsigned int socket,
	     const struct rte_eth_rxconf *conf, struct rte_mempool *pool, struct mx_rxq **created)
{
	const struct mx_port *port = rx->port;
	const bool shared = conf->share_group != 0 || port->limits.always_shares;
	const enum mx_ring_kind kind =
		port->args.srq == MX_RING_LIST ? MX_RING_LIST : MX_RING_CYCLIC;
	const bool strips = (conf->offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP) != 0;
	struct mx_rxq *rxq = mx_queue_alloc(port, sizeof(*rxq), 0, socket);
	int ret;

	if (rxq == NULL)
		return -ENOMEM;
	*rxq = (struct mx_rxq){
		.ring = &rx->no_ring,
		.rx = rx,
		.index = index,
		.placement.socket = socket,
		.settings.kind = shared ? kind : MX_RING_PRIVATE,
		.settings.descs = rte_align32pow2(RTE_MAX(descs, MX_RXQ_MIN_DESCS)),
		.own_offloads = conf->offloads & ~RTE_ETH_RX_OFFLOAD_VLAN_STRIP,
		.strip = strips ? MX_STRIP_ON : MX_STRIP_AS_PORT,
		.wanted_thresh =
			conf->rx_free_thresh != 0 ? conf->rx_free_thresh : MX_RX_USUAL_REFILL,
		.share_group = conf->share_group,
		.share_qid = conf->share_qid,
		.deferred = conf->rx_deferred_start,
	};
	snprintf(rxq->placement.owner, sizeof(rxq->placement.owner), "port %u rxq %u",
		 port->data->port_id, index);
	ret = mx_parts_read(port, &rxq->settings, conf, pool);
	if (ret == 0)
		ret = mx_rxq_plan(rxq);
	if (ret == 0 && shared)
		ret = mx_sharers_add(rxq);
	if (ret < 0)
		rte_free(rxq);
	else
		*created = rxq;
	return ret;
}

void
mx_rxq_free(struct mx_rxq *rxq)
{
	if (rxq->settings.kind != MX_RING_PRIVATE)
		LIST_REMOVE(rxq, sharer);
	rte_free(rxq);
}

void
mx_rxq_info(const struct mx_rxq *rxq, struct rte_eth_rxq_info *info)
{
	info->mp = rxq->settings.pool;
	info->nb_desc = rxq->settings.descs;
	info->rx_buf_size = rxq->settings.parts[0].length;
	info->scattered_rx = rxq->settings.segments > 1 ||
			     (mx_rx_is_striding(&rxq->settings) &&
			      (rxq->settings.offloads & RTE_ETH_RX_OFFLOAD_SCATTER) != 0);
	info->conf.rx_free_thresh = rxq->settings.free_thresh;
	info->conf.rx_drop_en = 1;
	info->conf.rx_deferred_start = rxq->deferred;
	info->conf.share_group = rxq->share_group;
	info->conf.share_qid = rxq->share_qid;
	info->conf.offloads = mx_rxq_offloads(rxq);
}
