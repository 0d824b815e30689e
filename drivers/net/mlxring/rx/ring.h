/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A receive ring with its CQ and its mbufs: all that a burst works on. A private queue has a ring
 * of its own, and the members of a group have one together.
 *
 * Indices run freely and are masked at each use:
 *
 *        origin               tail                           head
 *     -----+--------------------+------------------------------+------->
 *          | consumed by bursts | posted, or done and not taken | empty
 *
 * A reset restarts the adapter's count of WQEs but not its CQ index, so origin holds the index at
 * which the adapter counts WQE 0. In a shared ring, a completion that names no posted WQE moves the
 * tail but frees no WQE; refused counts those.
 */

#ifndef MX_RX_RING_H
#define MX_RX_RING_H

#include <sys/queue.h>

#include <mlxring_srq.h>

#include "base/counters.h"
#include "memory/keys.h"
#include "ptype.h"
#include "queue/cq.h"
#include "queue/data_seg.h"
#include "queue/placement.h"
#include "queue/retry.h"
#include "settings.h"

/*
 * What a burst does with a ring. Each working path is followed here by its twin with extras, which
 * adds offload results, flow marks and further segments to the mbufs. An error moves a ring to a
 * failed path, until a burst restarts it. The control path may change the path while the ring is
 * polled.
 */
enum mx_rx_path {
	MX_RX_STOPPED,
	MX_RX_FAILED,
	MX_RX_SHARED_FAILED, /* some member has failed, and the others go on */
	MX_RX_PLAIN, /* the first working path */
	MX_RX_EXTRAS,
	MX_RX_ENHANCED, /* as MX_RX_PLAIN, with the enhanced layout of compressed blocks */
	MX_RX_ENHANCED_EXTRAS,
	MX_RX_STRIDING,
	MX_RX_STRIDING_EXTRAS,
	MX_RX_SHARED,
	MX_RX_SHARED_EXTRAS,
	MX_RX_MBUF_STRIDES, /* has no twin, and always adds extras */
	MX_RX_SELECTIVE, /* likewise; WQEs start with a hole, which may take a whole frame */
};

struct mx_rx_extras {
	uint64_t result_flags; /* the checksum and VLAN flags that mbufs may get */
	uint64_t timestamp_flag; /* 0 without timestamps */
	int timestamp_offset;
	uint32_t clock_gap; /* see struct mx_clock */
	uint8_t crc_size; /* bytes that the adapter counts and the mbuf does not */
	/*
	 * Each completion decides its mark and its RSS flag, because the port has had flow rules or
	 * mini CQEs have no hash.
	 */
	bool follows_flows;
	bool has_rarer; /* timestamp_flag, crc_size or follows_flows is set */
	bool has_lro;
	bool has_second_pass; /* has_rarer or has_lro is set, or WQEs have several segments */
	bool closes_holes; /* a hole lies before some mbuf, so lengths count discarded bytes */
	/* Drops the port's own multicast frames when the adapter loops them back. */
	bool drops_echoes;
};

/*
 * A ring is idle once a burst has found the CQ empty and left no refill due. Until the status byte
 * of the next CQE changes, a poll has nothing else to look at.
 */
struct mx_idle {
	const volatile uint8_t *status;
	uint32_t seen; /* the value of that byte, or MX_NOT_IDLE */
};

#define MX_NOT_IDLE UINT32_MAX

/* The initial values of an mbuf's rearm_data and ol_flags, which are adjacent. */
struct mx_rearm {
	uint64_t data;
	uint64_t ol_flags;
};

/*
 * What a CQ holds that no burst has taken yet. A flush or a striding RQ's filler is a completion
 * but not a frame.
 */
struct mx_waiting {
	uint32_t completions;
	uint32_t frames;
};

/* Takes the place of a port's id, which ethdev reuses, in whatever outlives the port. */
#define MX_CLOSED_PORT UINT16_MAX

/* This is the first member of each family's ring struct. */
struct mx_rx_ring {
	enum mx_rx_path path;
	uint32_t origin;
	struct mx_idle idle;
	uint32_t head;
	uint32_t tail; /* also the CQ's index, since the CQ has a slot for each WQE */
	uint32_t refused;
	uint32_t refill_at; /* post again once this many slots are empty */
	uint16_t longest; /* the length of the longest frame that a WQE can hold */
	uint16_t wqe_segs; /* data segments that a WQE has room for */
	bool prefetches; /* each frame's first cache line */
	struct mx_cq cq;
	/*
	 * mbufs[i] is the first mbuf of WQE i; in a shared ring it is NULL until the WQE is posted.
	 * Scatter's further mbufs start at mbufs[settings.size].
	 */
	struct rte_mbuf **mbufs;
	/* For each WQE, how many of its further mbufs are in place. They are its last ones. */
	uint8_t *unused;
	struct mx_data_seg *wqes;
	volatile rte_be32_t *record;
	/* The distance from an mbuf to its data. 0 unless it, and the key, suit the whole pool. */
	uint64_t data_offset;
	struct mx_rearm rearm;
	const struct mx_type_fields *types; /* by header code */
	struct mx_counters counters; /* in a shared ring, only what no single member caused */
	struct mlxring_srq *list;
	struct mx_group *group; /* NULL in a private ring */
	struct mx_strides *strides;
	struct mx_rx_extras extras;
	struct mx_keys keys;
	struct mx_rx_settings settings;

	rte_be32_t null_key;
	rte_be32_t part_keys[MX_MAX_SPLIT + 1];
	bool has_part_keys; /* each part's pool has one key, so a refill looks none up */
	enum mx_rx_path working_path; /* the path to return to after a failure */
	struct mx_retry retry;
	struct mx_log_limit drop_log;
	bool lost_track; /* the driver no longer knows where the next completion lies */
	bool holds_pools; /* the ring keeps its pools registered, and may hold their mbufs */
	bool in_use; /* once false, mx_rings_sweep() destroys the ring */
	uint8_t validity; /* the offset in a CQE of the byte that makes it valid */
	enum mlxring_family family;
	uint16_t port_id; /* of its queue; in a group, of the member that left last */
	uint16_t index;
	const struct rte_ether_addr *addresses; /* the port's MACs, in a private ring */
	int event_fd;
	struct mx_placement placement;
	LIST_ENTRY(mx_rx_ring) link;
};

/* ring.c. The caller holds the adapter's lock. */
/* Allocates a ring, with extra bytes for the caller at mx_queue_trailer(). It has no mbufs yet. */
int mx_ring_create(struct mx_port *port, const struct mx_rx_settings *settings,
		   const struct mx_placement *placement, uint16_t index, size_t extra, bool strip,
		   struct mx_rx_ring **ring);
/*
 * Destroys all the adapter's rings that are no longer in use. Fails only if the adapter refuses to
 * destroy a ring of this port.
 */
int mx_rings_sweep(struct mx_port *port);
/* For a pool that is being freed: keeps every ring from putting mbufs back into it later. */
void mx_rings_forget_pool(struct mx_adapter *adapter, const struct rte_mempool *pool);
/*
 * For a family's create(). The first gives the shape of the WQE ring to allocate. The second tells
 * the ring where its WQEs and its doorbell record then lie.
 */
int mx_ring_geometry(const struct mx_rx_ring *ring, struct mlxring_geometry *geometry);
int mx_ring_adopt(struct mx_rx_ring *ring, const struct mlxring_geometry *geometry, void *slots,
		  void *record);

/* refill.c */
/*
 * Posts up to n WQEs from head on, and returns how many. They must not wrap. Unlike the bulk
 * refill, this copes with any pool, and with a pool that has fewer than n mbufs.
 */
uint32_t mx_ring_post_slowly(struct mx_rx_ring *ring, uint32_t n);
void mx_ring_refill_list(struct mx_rx_ring *ring);
/*
 * Writes a data segment for each of n mbufs, and returns how many it wrote. It stops at an mbuf
 * whose memory has no key, and puts that mbuf and the later ones back in the pool.
 */
uint32_t mx_ring_describe(struct mx_rx_ring *ring, struct rte_mbuf **mbufs,
			  struct mx_data_seg *segs, uint32_t n);

/* fill.c */
/* What a ring lacked when it could not be filled. */
struct mx_shortage {
	const struct rte_mempool *pool; /* NULL if there has been no shortage */
	uint16_t queue;
	unsigned int needed;
	unsigned int found;
};

/*
 * Writes all the WQEs of an empty ring. Only a list also publishes them to the device. If the pools
 * are short, this logs nothing, fills in *shortage and fails; the caller then empties the ring.
 */
int mx_ring_fill(struct mx_rx_ring *ring, struct mx_shortage *shortage);
/* Writes as many WQEs as the pools have mbufs for, in a ring that has been reset. */
void mx_ring_post_all(struct mx_rx_ring *ring);
void mx_ring_empty(struct mx_rx_ring *ring);

/* scatter.c */
/*
 * Posts n WQEs of a cyclic ring with a data_offset or part_keys from slot on, in batches.
 * Returns how many, which is fewer if the pool is short.
 */
uint32_t mx_ring_renew_chains(struct mx_rx_ring *ring, uint32_t slot, struct mx_data_seg *wqe,
			      uint32_t n);
/* Gives a slot the mbufs that it lacks, and describes them in its WQE. */
bool mx_ring_post_chain(struct mx_rx_ring *ring, uint32_t slot, struct mx_data_seg *wqe);
/* Spreads a packet's length over as many of its slot's mbufs as it has filled. */
void mx_ring_take_chain(struct mx_rx_ring *ring, uint32_t slot, struct rte_mbuf *packet);
void mx_ring_free_chains(struct mx_rx_ring *ring);

/* split.c */
/* Sets has_part_keys, for a full ring without a data_offset. */
void mx_ring_prepare_split(struct mx_rx_ring *ring);
/* Gives n WQEs all the mbufs that they lack, or none. They lack at most MX_CHAIN_BATCH. */
bool mx_ring_renew_split(struct mx_rx_ring *ring, uint32_t slot, struct mx_data_seg *wqe, size_t n);
/* Takes the discarded bytes off the lengths of n packets, before those are spread over mbufs. */
void mx_ring_close_holes(struct mx_rx_ring *ring, struct rte_mbuf *const *pkts, size_t n);
/* Frees the packets of which nothing was kept. Returns how many others there are. */
uint16_t mx_ring_drop_empty(struct mx_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n);

#define MX_CHAIN_BATCH 256

/* Segment i of a slot is element i - 1. */
static inline struct rte_mbuf **
mx_later_mbufs(const struct mx_rx_ring *ring, uint32_t slot)
{
	return &ring->mbufs[ring->settings.size + slot * (ring->settings.segments - 1u)];
}

static inline void
mx_put_back(struct rte_mbuf **mbufs, unsigned int n)
{
	while (n > 0)
		rte_mbuf_raw_free(mbufs[--n]);
}

static inline bool
mx_ring_has_failed(const struct mx_rx_ring *ring)
{
	const enum mx_rx_path path = __atomic_load_n(&ring->path, __ATOMIC_ACQUIRE);

	return path == MX_RX_FAILED || path == MX_RX_SHARED_FAILED;
}

static __rte_always_inline enum mx_rx_path
mx_ring_path(const struct mx_rx_ring *ring)
{
	return __atomic_load_n(&ring->path, __ATOMIC_ACQUIRE);
}

static __rte_always_inline bool
mx_ring_is_idle(const struct mx_rx_ring *ring, enum mx_rx_path path)
{
	return path >= MX_RX_PLAIN && *ring->idle.status == ring->idle.seen;
}

/* status belongs to the CQE at the tail, and its value says that the CQE is not ready. */
static __rte_always_inline void
mx_ring_rest(struct mx_rx_ring *ring, const uint8_t *status, uint8_t value)
{
	ring->idle = (struct mx_idle){status, value};
}

/* Whatever moves the tail, or leaves a refill due, must call this. */
static __rte_always_inline void
mx_ring_wake(struct mx_rx_ring *ring)
{
	ring->idle.seen = MX_NOT_IDLE;
}

/*
 * Returns how many WQEs from head on can be posted before mbufs[] or the WQE ring wraps. Gives
 * head's place in mbufs[] as *slot, and in the WQE ring as *wqe; the two differ after a reset.
 */
static __rte_always_inline uint32_t
mx_ring_row(const struct mx_rx_ring *ring, uint32_t *slot, uint32_t *wqe)
{
	*slot = ring->head & (ring->settings.size - 1);
	*wqe = (ring->head - ring->origin) & (ring->settings.size - 1);
	return ring->settings.size - RTE_MAX(*slot, *wqe);
}

static __rte_always_inline uint32_t
mx_ring_posted(const struct mx_rx_ring *ring, const enum mx_ring_kind kind)
{
	return ring->head - ring->tail + (kind == MX_RING_PRIVATE ? 0 : ring->refused);
}

/* Writes the addresses of n mbufs, at a constant offset, into WQEs that are otherwise ready. */
static __rte_always_inline void
mx_post_scalar(struct mx_data_seg *wqes, struct rte_mbuf *const *mbufs, uint32_t n, uint64_t offset)
{
	for (size_t i = 0; i < n; i++)
		wqes[i].addr = rte_cpu_to_be_64((uintptr_t)mbufs[i] + offset);
}

static __rte_always_inline void
mx_ring_publish_wqes(struct mx_rx_ring *ring, uint32_t wqes)
{
	rte_io_wmb(); /* The NIC must see the WQEs before the counter that covers them. */
	*ring->record = rte_cpu_to_be_32(wqes & UINT16_MAX);
}

static __rte_always_inline void
mx_ring_publish(struct mx_rx_ring *ring)
{
	mx_ring_publish_wqes(ring, ring->head - ring->origin);
}

#endif
