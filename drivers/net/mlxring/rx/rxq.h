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
	/* Always stopped. It stands in for the ring of every queue that has none. */
	struct mx_rx_ring no_ring;
	struct mx_port *port;
	LIST_ENTRY(mx_rx) link;
	uint64_t rss_types;
	uint64_t dropped_at_stop; /* frames that had arrived and were not polled */
	struct mx_shortage shortage; /* why the latest start failed, if it was for want of mbufs */
	bool follows_flows;
};

/* This is what ethdev passes to a burst function. */
struct mx_rxq {
	struct mx_rx_ring *ring; /* from the port's start to its stop: its own, or its group's */
	struct mx_member *member; /* NULL unless that ring is shared */
	bool running;
	struct mx_rx *rx;
	uint16_t index;
	struct mx_placement placement;
	struct mx_queue_stats stats; /* the total is that of its earlier rings */
	struct mx_rx_settings settings;
	uint64_t own_offloads; /* beyond the port's */
	enum mx_strip strip;
	uint16_t wanted_thresh;
	uint16_t share_group;
	uint16_t share_qid;
	bool deferred;
	bool has_stopped; /* since it was set up */
	bool striding_warned;
	LIST_ENTRY(mx_rxq) sharer;
	LIST_ENTRY(mx_rxq) released; /* for ethdev/ */
};

/* The caller of any function that changes something holds the adapter's lock. */

/* receiver.c */
void mx_rx_open(struct mx_rx *rx, struct mx_port *port);
/* With the adapter's last port, this gives up on what the adapter would not destroy. */
void mx_rx_close(struct mx_rx *rx);
/* Destroys the rings and members that are out of use. Fails if one of this port's has to stay. */
int mx_rx_sweep(struct mx_rx *rx);
/* The frames that were waiting for the port's queues when they stopped. */
uint64_t mx_rx_dropped_at_stop(const struct mx_rx *rx);

/* ptype.c. Makes the port's packet types and hash flags suit this RSS. */
void mx_rx_follow_rss(struct mx_rx *rx, const struct mx_rss *rss);

/* setup.c */
int mx_rxq_setup(struct mx_rx *rx, uint16_t index, uint16_t descs, unsigned int socket,
		 const struct rte_eth_rxconf *conf, struct rte_mempool *pool, struct mx_rxq **rxq);
/* The queue must have no ring. */
void mx_rxq_free(struct mx_rxq *rxq);
/* Derives the settings from the port's present configuration. */
int mx_rxq_plan(struct mx_rxq *rxq);
int mx_rxq_check_mtu(const struct mx_rxq *rxq, uint16_t mtu);
void mx_rxq_info(const struct mx_rxq *rxq, struct rte_eth_rxq_info *info);

/* stride_plan.c. Makes the settings those of a striding ring, if that is asked for and possible. */
bool mx_strides_plan(const struct mx_port *port, struct mx_rxq *rxq);

/* share.c */
/* Lists a new queue among the adapter's sharers, unless it cannot share with its peers. */
int mx_share_add(struct mx_rxq *rxq);
/* Finds the ring that the queue's peers use. *ring is NULL if none of them is started. */
int mx_share_ring(const struct mx_rxq *rxq, struct mx_rx_ring **ring);

/* run.c. A queue has a ring from the start of its port to the stop, and mbufs while it runs. */
int mx_rxq_create(struct mx_rxq *rxq);
/* Leaves the queue's ring or member to the next sweep. */
void mx_rxq_destroy(struct mx_rxq *rxq);
int mx_rxq_start(struct mx_rxq *rxq);
int mx_rxq_stop(struct mx_rxq *rxq);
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
