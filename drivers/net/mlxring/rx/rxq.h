/* SPDX-License-Identifier: BSD-3-Clause */

/* An Rx queue as the application has set it up, and all the Rx queues of a port. */

#ifndef MX_RX_RXQ_H
#define MX_RX_RXQ_H

#include "base/rss.h"
#include "group.h"

#define MX_RXQ_MIN_DESCS 16

/* Whether a queue strips VLAN tags. */
enum mx_strip {
	MX_STRIP_AS_PORT,
	MX_STRIP_ON,
	MX_STRIP_OFF,
};

/* What a port's Rx queues have in common. */
struct mx_rx {
	struct mx_type_fields types[MX_HEADER_CODES];
	/* Queues without a ring point here. It is always stopped, so their bursts return 0. */
	struct mx_rx_ring no_ring;
	struct mx_port *port;
	LIST_ENTRY(mx_rx) link;
	uint64_t rss_types;
	uint64_t dropped_at_stop; /* frames that had arrived and were not polled */
	struct mx_shortage shortage; /* why the latest start failed, if it was for want of mbufs */
	/* The port has flow rules, so its queues need a path with extras. */
	bool follows_flows;
};

/* This is what ethdev passes to a burst function. */
struct mx_rxq {
	struct mx_rx_ring *ring; /* its own or its group's; no_ring while the port is stopped */
	struct mx_member *member; /* NULL unless that ring is shared */
	bool running;
	struct mx_rx *rx;
	uint16_t index;
	struct mx_placement placement;
	struct mx_queue_stats stats; /* total omits the present ring; see mx_rxq_counters() */
	struct mx_rx_settings settings;
	uint64_t own_offloads; /* the queue's offloads, in addition to the port's */
	enum mx_strip strip;
	uint16_t wanted_thresh;
	uint16_t share_group;
	uint16_t share_qid;
	bool deferred;
	bool has_stopped; /* since it was set up */
	/*
	 * Hashes of the warnings about its latest plans, for stride buffers and for mbufs as
	 * strides.
	 */
	uint32_t stride_warnings;
	uint32_t mbuf_stride_warnings;
	struct mx_hairpin
		*hairpin; /* If this is set, the queue has no pool and never gets a ring. */
	LIST_ENTRY(mx_rxq) sharer;
	LIST_ENTRY(mx_rxq) released; /* in ethdev/'s list of released queues */
};

/* The caller of any function that changes something holds the adapter's lock. */

/* receiver.c */
void mx_rx_open(struct mx_rx *rx, struct mx_port *port);
/* At the adapter's last port, this also forgets the rings that the adapter would not destroy. */
void mx_rx_close(struct mx_rx *rx);
/*
 * Destroys the adapter's rings and members that are no longer in use. Fails only if the adapter
 * refuses to destroy one of this port's.
 */
int mx_rx_sweep(struct mx_rx *rx);
/* The frames that were waiting for the port's queues when they stopped. */
uint64_t mx_rx_dropped_at_stop(const struct mx_rx *rx);
/* The frames that a stopped port has left in shared rings will not count for it any more. */
void mx_rx_disown(const struct mx_rx *rx);

/* ptype.c. Rebuilds the port's table of packet types and RSS flags for this RSS setting. */
void mx_rx_follow_rss(struct mx_rx *rx, const struct mx_rss *rss);

/* setup.c */
int mx_rxq_setup(struct mx_rx *rx, uint16_t index, uint16_t descs, unsigned int socket,
		 const struct rte_eth_rxconf *conf, struct rte_mempool *pool, struct mx_rxq **rxq);
/* The queue must have no ring. */
void mx_rxq_free(struct mx_rxq *rxq);
/* Derives the settings from the port's present configuration. */
int mx_rxq_plan(struct mx_rxq *rxq);
/* The last step of that: how the queue's completions are compressed, if they are. */
void mx_rxq_plan_blocks(struct mx_rxq *rxq);
int mx_rxq_check_mtu(const struct mx_rxq *rxq, uint16_t mtu);
void mx_rxq_info(const struct mx_rxq *rxq, struct rte_eth_rxq_info *info);

/* stride_plan.c. Plans a striding ring and returns true, if striding is wanted and possible. */
bool mx_strides_plan(const struct mx_port *port, struct mx_rxq *rxq);
/* Turns the plan of a ring that scatters into one with mbufs as strides, if wanted and possible. */
void mx_mbuf_strides_plan(const struct mx_port *port, struct mx_rxq *rxq);

/* lro_plan.c */
/* Sets lro_size to what the application asks for. The ring's plan then has to find room for it. */
int mx_lro_plan(const struct mx_port *port, struct mx_rxq *rxq);
/* For a ring that does not stride: fails if it is LRO that needs more than a WQE can have. */
int mx_lro_check_room(const struct mx_port *port, const struct mx_rxq *rxq,
		      bool has_too_many_mbufs);

/* parts.c */
/* Fills in a new queue's parts and holes. pool is NULL if conf splits the buffers. */
int mx_parts_read(const struct mx_port *port, struct mx_rx_settings *settings,
		  const struct rte_eth_rxconf *conf, struct rte_mempool *pool);
/*
 * For a ring with this many mbufs in a WQE: fails if the queue needs bytes that are discarded, or
 * lie in device memory.
 */
int mx_parts_check(const struct mx_port *port, const struct mx_rxq *rxq, unsigned int segments);

/* share.c */
/*
 * Adds a new queue to adapter->sharers. Fails if its settings differ from its peers', which are the
 * queues with the same share_group and share_qid.
 */
int mx_sharers_add(struct mx_rxq *rxq);
/* Finds the ring that the queue's peers use. *ring is NULL if none of them is started. */
int mx_sharers_ring(const struct mx_rxq *rxq, struct mx_rx_ring **ring);

/* run.c. A queue has a ring from the start of its port to the stop, and mbufs while it runs. */
int mx_rxq_create(struct mx_rxq *rxq);
/* Detaches the queue from its ring or member, which the next mx_rx_sweep() destroys. */
void mx_rxq_destroy(struct mx_rxq *rxq);
int mx_rxq_start(struct mx_rxq *rxq);
int mx_rxq_stop(struct mx_rxq *rxq);
/*
 * Waits until LRO has completed the segments that it holds for the queue, so that a stop can count
 * them. Returns false at once if it can hold none. One wait serves all the queues of a port.
 */
bool mx_rxq_await_merges(const struct mx_rxq *rxq);
/* Moves a running queue's ring to the path that its offloads and the port's flow rules need. */
void mx_rxq_choose_path(struct mx_rxq *rxq);
/* After a failure the queue has the new setting, and the device the old one. */
int mx_rxq_set_strip(struct mx_rxq *rxq, enum mx_strip strip);
/* All that the queue has counted. */
struct mx_counters mx_rxq_counters(const struct mx_rxq *rxq);

static inline bool
mx_rxq_has_ring(const struct mx_rxq *rxq)
{
	return rxq->ring != &rxq->rx->no_ring;
}

static __rte_always_inline bool
mx_rxq_is_running(const struct mx_rxq *rxq)
{
	return __atomic_load_n(&rxq->running, __ATOMIC_ACQUIRE);
}

static inline uint64_t
mx_rxq_offloads(const struct mx_rxq *rxq)
{
	const uint64_t offloads = rxq->rx->port->data->dev_conf.rxmode.offloads | rxq->own_offloads;

	if (rxq->strip == MX_STRIP_OFF)
		return offloads & ~RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
	return offloads | (rxq->strip == MX_STRIP_ON ? RTE_ETH_RX_OFFLOAD_VLAN_STRIP : 0);
}

static inline bool
mx_rxq_strips_vlan(const struct mx_rxq *rxq)
{
	return (mx_rxq_offloads(rxq) & RTE_ETH_RX_OFFLOAD_VLAN_STRIP) != 0;
}

/* The adapter takes a frame of the full MTU with a VLAN tag too. */
static inline unsigned int
mx_rxq_frame_size(const struct mx_rxq *rxq, uint16_t mtu)
{
	const bool crc = (rxq->settings.offloads & RTE_ETH_RX_OFFLOAD_KEEP_CRC) != 0;

	return mtu + RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN + (crc ? RTE_ETHER_CRC_LEN : 0);
}

/* The longest packet that the queue is to receive, merged or not. */
static inline unsigned int
mx_rxq_packet_size(const struct mx_rxq *rxq)
{
	const unsigned int frame = mx_rxq_frame_size(rxq, rxq->rx->port->data->mtu);

	return RTE_MAX(frame, rxq->settings.lro_size);
}

/* The first values of the mbufs that the queue delivers. */
static inline struct mx_rearm
mx_rxq_rearm(const struct mx_rxq *rxq)
{
	struct rte_mbuf mbuf = {.data_off = rxq->settings.parts[0].offset,
				.nb_segs = 1,
				.port = rxq->rx->port->data->port_id};
	struct mx_rearm rearm = {
		.ol_flags = mx_pool_is_pinned(rxq->settings.pool) ? RTE_MBUF_F_EXTERNAL : 0};

	rte_mbuf_refcnt_set(&mbuf, 1);
	memcpy(&rearm.data, RTE_PTR_ADD(&mbuf, offsetof(struct rte_mbuf, rearm_data)),
	       sizeof(rearm.data));
	return rearm;
}

#endif
