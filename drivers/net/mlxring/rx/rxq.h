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

#include "ptype.h"
#include "queue/cq.h"
#include "queue/data_seg.h"
#include "queue/home.h"
#include "queue/recovery.h"
#include "registration/keys.h"
#include "stats/stats.h"

#define MX_RXQ_MIN_DESCS 16
#define MX_MAX_SPLIT 8
#define MX_MAX_RX_SEGMENTS 32u

enum mx_ring {
	MX_RING_PRIVATE, /* completes in order */
	MX_RING_CYCLIC, /* shared: completes in any order, but is posted in order */
	MX_RING_LIST, /* shared: any order both ways */
};

/* What a burst does with a queue. The control path may change it while the queue is polled. */
enum mx_rx_path {
	MX_RX_STOPPED,
	MX_RX_FAILED,
	MX_RX_STRIDING,
	MX_RX_STRIDING_EXTRAS,
	MX_RX_PLAIN,
	MX_RX_EXTRAS, /* packets need more than their length, type and hash */
	MX_RX_MEMBER, /* the group's path applies */
};

/* Whether a queue strips VLAN tags. */
enum mx_strip {
	MX_STRIP_AS_PORT,
	MX_STRIP_ON,
	MX_STRIP_OFF,
};

struct mx_rx_extras {
	uint64_t checksum_flags; /* those to report */
	uint64_t timestamp_flag; /* 0 without timestamps */
	int timestamp_offset;
	uint8_t crc_size; /* bytes that the adapter counts and the mbuf does not */
	bool follows_flows;
	bool drops_echoes;
};

/* Where one segment of a packet goes. */
struct mx_rx_part {
	struct rte_mempool *pool;
	uint16_t offset;
	uint16_t length;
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
	uint64_t dropped; /* frames that were still waiting when the member stopped */
	rte_be32_t tag; /* written by start and stop alone */
	bool failed;
};

/* A member that has stopped, while the group's CQ may still have completions for it. */
struct mx_leaver {
	rte_be32_t tag;
	uint16_t port_id;
};

/* What a CQ holds that no burst has taken yet. Flushes and fillers are no frames. */
struct mx_waiting {
	uint32_t completions;
	uint32_t frames;
};

struct mx_members {
	struct mx_class_fields classes[MX_CLASSES];
	struct mx_member *hints[UINT8_MAX + 1]; /* by a tag's last byte */
	struct mx_member by_port[RTE_MAX_ETHPORTS];
	struct mx_leaver leavers[UINT8_MAX + 1]; /* the latest ones */
	uint8_t next_leaver;
	unsigned int started;
};

/* Members must agree on these. */
struct mx_rxq_settings {
	struct rte_mempool *pool;
	uint64_t rss_types;
	uint64_t offloads;
	uint32_t size; /* WQEs, or strides */
	uint16_t segments; /* mbufs for each */
	uint16_t free_thresh;
	enum mx_ring ring;
	uint8_t log_strides; /* in a WQE; 0 unless the queue strides */
	uint8_t log_stride_size;
	bool compress;
	bool interrupts;
};

/* A family's own queue starts with this. Indices run freely and are masked at each use. */
struct mx_rxq {
	enum mx_rx_path path;
	uint32_t origin; /* the index at which the device counts WQE 0 */
	uint32_t head; /* WQEs posted */
	uint32_t tail; /* completions consumed; the CQ has a slot for each WQE */
	uint32_t refused; /* completions that named no posted WQE */
	uint32_t refill_at; /* post again once this many slots are empty */
	uint16_t longest; /* frame that a WQE can hold */
	struct mx_rxq_settings settings;
	struct mx_cq cq;
	/* Each WQE's first, or NULL in a shared ring if it is not posted; then the later ones */
	struct rte_mbuf **mbufs;
	struct mx_data_seg *wqes;
	volatile rte_be32_t *record;
	/* From an mbuf to its data. 0 unless that and the key are the same for the whole pool. */
	uint64_t data_offset;
	struct mx_rearm rearm;
	const struct mx_class_fields *classes;
	struct mx_queue_stats stats;
	struct mlxring_srq *list;
	struct mx_members *members;
	struct mx_rxq *group;
	struct mx_rx_extras extras;

	struct mx_strides *strides;
	struct mx_keys keys;
	/* The last part serves all further segments. */
	struct mx_rx_part parts[MX_MAX_SPLIT + 1];
	uint16_t part_count; /* as set up, without that last one */
	uint16_t wqe_segs; /* data segments that a WQE has room for */
	uint32_t room; /* bytes for a frame */
	uint32_t descs;
	uint16_t wanted_thresh;
	uint64_t own_offloads; /* beyond the port's */
	enum mx_strip strip;
	int event_fd;
	enum mlxring_family family;
	uint16_t port_id;
	uint16_t index;
	struct mx_home home;
	enum mx_rx_path working_path; /* what path is, unless it has failed */
	struct mx_trouble trouble;
	struct mx_log_limit drop_log;
	bool lost_track; /* of its CQ */
	bool deferred;
	bool planned; /* what keeps it from striding as asked has been logged */
	bool created; /* it has device objects; after a stop, those that the adapter would not
			 destroy */
	bool holds_pools; /* its ring has their keys, and may have their mbufs */
	LIST_ENTRY(mx_rxq) released;

	/* For a member; a group has only the link */
	LIST_ENTRY(mx_rxq) link;
	uint16_t share_group;
	uint16_t share_qid;
	bool has_stopped; /* since it was set up */
	struct mx_counters at_start; /* the group's counters for it */
};

struct mx_port;

/* setup.c */
int mx_rxq_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descs, unsigned int socket,
		 const struct rte_eth_rxconf *conf, struct rte_mempool *pool);
void mx_rxq_release(struct rte_eth_dev *dev, uint16_t index);
/* Frees the queues that ethdev has released, unless the adapter still will not destroy them. */
int mx_rxq_free_released(struct mx_port *port);
/* Gives up on the rest, when the port closes. */
void mx_rxq_abandon_released(struct mx_port *port);
void mx_rxq_info(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_rxq_info *info);
uint64_t mx_rxq_offloads(const struct mx_port *port, const struct mx_rxq *rxq);
/* Derives the settings from the port's present configuration. */
int mx_rxq_plan(const struct mx_port *port, struct mx_rxq *rxq);
int mx_rxq_check_mtu(const struct mx_port *port, const struct mx_rxq *rxq, uint16_t mtu);

/* rxq.c. The caller of all but the ethdev operations holds the adapter's lock. */
/* A queue has device objects from the start of its port to the stop, and mbufs while it runs. */
int mx_rxq_create(struct mx_port *port, struct mx_rxq *rxq);
/* After a failure the queue is stopped all the same, and the call can be repeated. */
int mx_rxq_destroy(struct mx_port *port, struct mx_rxq *rxq);
int mx_rxq_run(struct mx_port *port, struct mx_rxq *rxq);
int mx_rxq_start(struct rte_eth_dev *dev, uint16_t index);
int mx_rxq_stop(struct rte_eth_dev *dev, uint16_t index);
/* Moves a running queue to the path that its offloads and the port's flow rules need. */
void mx_rxq_choose_path(const struct mx_port *port, struct mx_rxq *rxq);
/* Creates the ring of a private queue or a group; and the reverse. */
int mx_rxq_open(struct mx_port *port, struct mx_rxq *rxq);
int mx_rxq_close(struct mx_port *port, struct mx_rxq *rxq);
/* A pool is being freed. A ring that still has its mbufs must never give them back. */
void mx_rxq_forget_pool(struct mx_port *port, struct mx_rxq *ring, const struct rte_mempool *pool);
/* For a family's rxq_create(): the shape of the ring; and takes charge of the new one. */
int mx_rxq_geometry(const struct mx_rxq *rxq, struct mlxring_geometry *geometry);
int mx_rxq_adopt(struct mx_rxq *rxq, const struct mlxring_geometry *geometry, void *slots,
		 void *record);

/* reset.c; the caller holds the adapter's lock. */
/*
 * Ends the reception of a private queue or a member. The former gives up its mbufs, and adds the
 * frames that were waiting to *dropped.
 */
int mx_rxq_reset(struct mx_port *port, struct mx_rxq *rxq, uint64_t *dropped);
/* Lets a queue receive after its creation or a reset. A private one must have its WQEs written. */
int mx_rxq_resume(struct mx_port *port, struct mx_rxq *rxq);
/* Passes over the completions of a ring that nothing receives into, and frees their mbufs. */
int mx_rxq_skip_completions(struct mx_port *port, struct mx_rxq *ring, uint64_t *dropped);

/* share.c; the caller holds the adapter's lock. */
int mx_share_add(struct mx_port *port, struct mx_rxq *member);
void mx_share_remove(struct mx_rxq *member);
int mx_share_join(struct mx_port *port, struct mx_rxq *member);
int mx_share_leave(struct mx_port *port, struct mx_rxq *member);
/* Destroys the adapter's groups that have no member left. */
int mx_share_sweep(struct mx_port *port);
void mx_share_forget_port(struct mx_port *port);
/* The frames that were waiting for the port's queues when they stopped. Takes the lock itself. */
uint64_t mx_rx_dropped_at_stop(struct mx_port *port);
/* For a burst: where the frames of a member that has stopped are counted. */
uint64_t *mx_leaver_count(struct mx_rxq *group, rte_be32_t tag) __rte_cold;
/* A queue's totals, with its part of its group's. */
struct mx_counters mx_rxq_counters(const struct mx_rxq *rxq);

/* refill.c */
/* Posts up to n slots from head without a wrap, for any pool and however few mbufs it has. */
uint32_t mx_rxq_post_slowly(struct mx_rxq *rxq, uint32_t n);
void mx_rxq_refill_list(struct mx_rxq *rxq);
/*
 * Writes all the WQEs of an empty ring; only a list also tells the device. After a failure, the
 * ring has to be emptied.
 */
int mx_rxq_fill(const struct mx_port *port, struct mx_rxq *rxq);
/* The same with as many mbufs as the pools have, for a queue that has been reset. */
void mx_rxq_post_all(struct mx_rxq *rxq);
void mx_rxq_empty(struct mx_rxq *rxq);

/* scatter.c */
/* Gives a slot the mbufs that it lacks, and describes them in its WQE. */
bool mx_rxq_post_chain(struct mx_rxq *rxq, uint32_t slot, struct mx_data_seg *wqe);
/* Spreads a packet's length over as many of its slot's mbufs as it has filled. */
void mx_rxq_take_chain(struct mx_rxq *rxq, uint32_t slot, struct rte_mbuf *packet);
void mx_rxq_free_chains(struct mx_rxq *rxq);

/* status.c */
mx_queue_count_t mx_rx_count(void *queue);
int mx_rx_descriptor_status(void *queue, uint16_t offset);
int mx_rx_monitor(void *queue, struct rte_power_monitor_cond *condition);

static inline bool
mx_rxq_strips_vlan(const struct mx_port *port, const struct mx_rxq *rxq)
{
	return (mx_rxq_offloads(port, rxq) & RTE_ETH_RX_OFFLOAD_VLAN_STRIP) != 0;
}

static inline const struct mx_rx_part *
mx_rxq_part(const struct mx_rxq *rxq, unsigned int segment)
{
	return &rxq->parts[RTE_MIN(segment, rxq->part_count)];
}

static inline struct mx_member *
mx_member_slot(const struct mx_rxq *member)
{
	return &member->group->members->by_port[member->port_id];
}

/* The queue that has the ring. */
static inline struct mx_rxq *
mx_rxq_ring(struct mx_rxq *rxq)
{
	return rxq->group != NULL ? rxq->group : rxq;
}

static __rte_always_inline enum mx_rx_path
mx_rxq_path(const struct mx_rxq *rxq)
{
	return __atomic_load_n(&rxq->path, __ATOMIC_ACQUIRE);
}

/* How many slots from head on can be posted without a wrap of the mbufs or the WQEs. */
static __rte_always_inline uint32_t
mx_rxq_row(const struct mx_rxq *rxq, uint32_t *slot, uint32_t *wqe)
{
	*slot = rxq->head & (rxq->settings.size - 1);
	*wqe = (rxq->head - rxq->origin) & (rxq->settings.size - 1);
	return rxq->settings.size - RTE_MAX(*slot, *wqe);
}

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
	*rxq->record = rte_cpu_to_be_32((rxq->head - rxq->origin) & UINT16_MAX);
}

#endif
