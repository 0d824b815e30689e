/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The part of an Rx queue that every family has.
 *
 * A private queue has a ring of its own. A member of a share group has none: while it is started
 * it points to the group's queue, which is made for the first member and goes with the last.
 */

#ifndef MX_RXQ_H
#define MX_RXQ_H

#include <sys/queue.h>

#include <mlxring_srq.h>

#include "cq.h"
#include "data_seg.h"
#include "home.h"
#include "keys.h"
#include "ptype.h"
#include "stats.h"

#define MX_RXQ_MIN_DESCS 16

enum mx_ring {
	MX_RING_PRIVATE, /* completes in order */
	MX_RING_CYCLIC, /* shared: completes in any order, but is posted in order */
	MX_RING_LIST, /* shared: any order both ways */
};

/* The first values of an mbuf's rearm_data and ol_flags, which are adjacent. */
struct mx_rearm {
	uint64_t data;
	uint64_t ol_flags;
};

/* Flow tags. A mark travels as its id plus one, so that 0 can mean none. */
#define MX_FLOW_TAG_FLAG 0xffffffu
#define MX_MAX_MARK (MX_FLOW_TAG_FLAG - 2)

/* A completion's tag has 24 bits, so this one matches none. */
#define MX_NO_TAG UINT32_MAX

/* A group may be polled while members come and go, so this outlives its port. */
struct mx_member {
	struct mx_rearm rearm;
	struct mx_counters counters; /* written by the burst function alone */
	rte_be32_t tag; /* written by start and stop alone */
};

struct mx_members {
	struct mx_class_fields classes[MX_CLASSES];
	struct mx_member *hints[UINT8_MAX + 1]; /* by a tag's last byte */
	struct mx_member by_port[RTE_MAX_ETHPORTS];
	unsigned int started;
};

/* Members must agree on these. */
struct mx_rxq_settings {
	struct rte_mempool *pool;
	uint64_t rss_types;
	uint32_t size;
	uint16_t free_thresh;
	enum mx_ring ring;
	bool compress;
};

/* A family's own queue starts with this. Indices run freely and are masked at each use. */
struct mx_rxq {
	struct mx_rxq *group;
	uint32_t head; /* WQEs posted */
	uint32_t tail; /* completions consumed; the CQ has a slot for each WQE */
	uint32_t refused; /* completions that named no posted WQE */
	uint32_t refill_at; /* post again once this many slots are empty */
	struct mx_rxq_settings settings;
	struct mx_cq cq;
	struct rte_mbuf **mbufs; /* in a shared ring, NULL where nothing is posted */
	struct mx_data_seg *wqes;
	volatile rte_be32_t *record;
	/* From an mbuf to its data. 0 unless that and the key are the same for the whole pool. */
	uint64_t data_offset;
	struct mx_rearm rearm;
	const struct mx_class_fields *classes;
	struct mx_queue_stats stats;
	struct mlxring_srq *list;
	struct mx_members *members;

	struct mx_keys keys;
	uint16_t room; /* bytes for a frame */
	uint16_t port_id;
	uint16_t index;
	struct mx_home home;
	bool failed;

	/* For a member */
	LIST_ENTRY(mx_rxq) link;
	uint16_t share_group;
	uint16_t share_qid;
	bool has_stopped; /* since it was set up */
	struct mx_counters at_start; /* the group's counters for it */
};

struct mx_port;

/* rxq.c */
int mx_rxq_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descs, unsigned int socket,
		 const struct rte_eth_rxconf *conf, struct rte_mempool *pool);
void mx_rxq_release(struct rte_eth_dev *dev, uint16_t index);
void mx_rxq_info(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_rxq_info *info);
int mx_rxq_check_mtu(const struct mx_port *port, const struct mx_rxq *rxq, uint16_t mtu);
int mx_rxq_start(struct mx_port *port, uint16_t index);
void mx_rxq_stop(struct mx_port *port, uint16_t index);
/* Creates and fills the ring of a private queue or a group; and the reverse. */
int mx_rxq_open(struct mx_port *port, struct mx_rxq *rxq);
void mx_rxq_close(struct mx_port *port, struct mx_rxq *rxq);
/* For a family's rxq_create(): takes charge of a new linked ring. */
int mx_rxq_adopt_list(struct mx_rxq *rxq, const struct mlxring_geometry *geometry, void *slots,
		      void *record);
/* Takes a queue out of service after an error that stops the device's ring. */
void mx_rxq_fail(struct mx_rxq *rxq, const char *what, unsigned int code) __rte_cold;

/* share.c; the caller holds the adapter's lock. */
int mx_share_add(struct mx_port *port, struct mx_rxq *member);
void mx_share_remove(struct mx_rxq *member);
int mx_share_start(struct mx_port *port, struct mx_rxq *member);
void mx_share_stop(struct mx_port *port, struct mx_rxq *member);
/* A queue's totals, with its part of its group's. */
struct mx_counters mx_rxq_counters(const struct mx_rxq *rxq);

/* refill.c */
/* Posts up to n slots from head without a wrap, for any pool and however few mbufs it has. */
uint32_t mx_rxq_post_slowly(struct mx_rxq *rxq, uint32_t n);
void mx_rxq_refill_list(struct mx_rxq *rxq);
/* Posts a new ring. Returns how many mbufs it lacks. */
uint32_t mx_rxq_fill(struct mx_rxq *rxq);
void mx_rxq_empty(struct mx_rxq *rxq);

static __rte_always_inline uint32_t
mx_rxq_posted(const struct mx_rxq *rxq, const enum mx_ring ring)
{
	return rxq->head - rxq->tail + (ring == MX_RING_PRIVATE ? 0 : rxq->refused);
}

/* Writes the addresses of n mbufs, at a constant offset, into WQEs that are otherwise ready. */
static __rte_always_inline void
mx_post_scalar(struct mx_data_seg *wqes, struct rte_mbuf *const *mbufs, uint32_t n, uint64_t offset)
{
	for (uint32_t i = 0; i < n; i++)
		wqes[i].addr = rte_cpu_to_be_64((uintptr_t)mbufs[i] + offset);
}

static __rte_always_inline void
mx_rxq_publish(struct mx_rxq *rxq)
{
	rte_io_wmb(); /* The NIC must see the WQEs before the counter that covers them. */
	*rxq->record = rte_cpu_to_be_32(rxq->head & UINT16_MAX);
}

#endif
