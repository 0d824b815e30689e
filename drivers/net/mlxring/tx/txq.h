/* SPDX-License-Identifier: BSD-3-Clause */

/* The part of a Tx queue that every family has: an SQ of 64-byte blocks, its CQ and its mbufs. */

#ifndef MX_TXQ_H
#define MX_TXQ_H

#include <sys/queue.h>

#include "base/counters.h"
#include "base/limits.h"
#include "memory/keys.h"
#include "queue/cq.h"
#include "queue/data_seg.h"
#include "queue/placement.h"
#include "queue/retry.h"

#define MX_TXQ_MIN_DESCS 64
#define MX_SEGS_PER_BLOCK 4u

/* The most packets in a batch. mbufs[] has this many spare slots, so a batch need not wrap. */
#define MX_TX_BATCH 32u

/* A WQE asks for a completion once signal_packets have been sent. This is its lowest value. */
#define MX_TX_SIGNAL_PACKETS 32u
/*
 * Long WQEs can fill the SQ before signal_packets are sent. So used blocks also trigger a request
 * for a completion, up to this many times for each lap of the SQ.
 */
#define MX_TX_SIGNALS_PER_LAP 4u

/* What a burst does with a queue. */
enum mx_tx_path {
	MX_TX_STOPPED,
	MX_TX_FAILED,
	MX_TX_PLAIN,
	MX_TX_EXTRAS, /* ol_flags request offloads, or packets are inlined */
	MX_TX_WARY, /* as MX_TX_EXTRAS, but a run must not read some of the packets */
	MX_TX_TIMED, /* packets may also have a time to be sent at */
};

/* How a family lays a WQE out. */
struct mx_wqe_shape {
	uint8_t max_segs; /* the longest WQE, in segments of 16 bytes */
	uint8_t header_segs; /* before the first data segment, if nothing is inlined */
	uint8_t inline_offset; /* where inlined bytes start */
	uint8_t min_inline; /* bytes that the adapter demands there */
	uint8_t padded_to; /* a shorter frame is copied into its WQE, and padded there */
	bool inserts_vlan; /* the adapter can tag a packet that has nothing inlined */
	bool copies_address; /* a WQE has a copy of its frame's destination address */
};

/* A place in the queue. Both counts run freely and are masked at each use. */
struct mx_tx_place {
	uint32_t packets;
	uint32_t blocks;
};

/* See schedule.h. Times are in ticks of the port's clock. */
struct mx_schedule {
	uint64_t flag; /* in the ol_flags of a packet that has a time; 0 without the offload */
	int offset; /* of that time in the mbuf */
	uint32_t held_blocks; /* the queue's head, just after it took its newest wait */
	uint64_t held_until; /* that wait's time, or 0 */
	uint64_t asked; /* the time of the newest packet that had one */
	uint64_t horizon;
	int64_t skew;
};

/* This is the first member of each family's Tx queue struct. */
struct mx_txq {
	struct mx_tx_place head; /* next to send */
	struct mx_tx_place tail; /* oldest not yet completed */
	struct mx_tx_place signalled; /* the newest request for a completion */
	uint32_t size; /* packets */
	uint32_t blocks;
	uint32_t usable_blocks;
	uint32_t signal_packets;
	uint32_t signal_blocks;
	uint32_t cq_head;
	uint32_t cq_tail;
	uint32_t signal_mask;
	enum mx_tx_path path;
	bool fast_free;
	bool wary; /* some packets may not be read; see wary.h */
	uint64_t honoured_flags; /* the ol_flags that the queue's offloads enable */
	struct mx_data_seg *segs; /* the SQ */
	struct rte_mbuf **mbufs; /* a chain takes one slot */
	struct mx_tx_place *signals; /* by CQ index: what each completion will finish */
	struct mx_cq cq;
	struct mx_queue_stats stats;
	struct mx_keys keys;

	struct mx_wqe_shape shape;
	uint32_t tso_bytes;
	uint32_t mbps; /* its rate limit, or 0 */
	struct mx_schedule schedule;
	uint64_t no_inline_flag; /* 0 unless the application has it, and the queue inlines */
	struct mx_retry retry;
	struct mx_log_limit drop_log;
	struct mx_tx_tunnels tunnels;
	/* NULL until a secondary sends. Then, by slot, the mx_sender of each packet. */
	uint32_t *senders;
	uint32_t watched_cq_tail; /* these two serve mx_txq_watch() */
	uint64_t watched_since;
	uint32_t unsent_from; /* if has_unsent, the device has sent no WQE from this block on */
	bool has_unsent;
	bool end_known; /* the device is known to have sent every WQE before unsent_from */
	bool error_known; /* the present failure needs no further log line */
	bool needs_extras; /* the family needs MX_TX_EXTRAS even without offloads */
	bool inlines; /* short packets go inside their WQEs */
	bool deferred;
	bool created; /* it has device objects */
	bool lingers; /* it has stopped, but the adapter would not destroy its objects */
	LIST_ENTRY(mx_txq) released; /* in ethdev/'s list of released queues */
	struct mx_hairpin *hairpin; /* If this is set, the queue itself is never created. */
	struct mx_port *port;
	uint64_t offloads;
	uint16_t port_id;
	uint16_t index;
	struct mx_placement placement;
	struct rte_mbuf stand_in; /* for packets whose pool has gone */
};

/* By port: its send doorbell, where this process has mapped it. */
extern volatile void *mx_doorbells[RTE_MAX_ETHPORTS];

/* The caller of any function that changes a queue outside a burst holds the adapter's lock. */

/* setup.c. Returns NULL if EAL is out of memory. */
struct mx_txq *mx_txq_setup(struct mx_port *port, uint16_t index, uint16_t descs,
			    unsigned int socket, const struct rte_eth_txconf *conf);
void mx_txq_free(struct mx_txq *txq);
void mx_txq_info(const struct mx_txq *txq, struct rte_eth_txq_info *info);

/* run.c */
/* Gives the queue its device objects. Without may_free_fast, it ignores that offload. */
int mx_txq_create(struct mx_txq *txq, bool may_free_fast);
void mx_txq_run(struct mx_txq *txq);
/* The queue may be running. It stays wary until it is stopped. */
void mx_txq_make_wary(struct mx_txq *txq);
/* After a failure the queue is stopped all the same, and the call can be repeated. */
int mx_txq_destroy(struct mx_txq *txq);
/* For a family's create(). page is the offset at which the doorbell's page was mapped. */
void mx_set_doorbell(struct mx_port *port, void *doorbell, off_t page);

/* recovery.c */
/* For a burst that finds its queue failed. Tries a restart; if that fails, a later burst does. */
void mx_txq_recover(struct mx_txq *txq) __rte_cold;
/* The primary process's part of a recovery. */
mx_restart_fn mx_txq_restart;
/*
 * For a burst that sent nothing while a completion is due. If none comes for a while, this asks the
 * device whether the queue is in error.
 */
void mx_txq_watch(struct mx_txq *txq) __rte_cold;

static inline uint64_t
mx_txq_offloads(const struct mx_txq *txq)
{
	return txq->offloads | txq->port->data->dev_conf.txmode.offloads;
}

/* The queue may be started while it is polled. */
static __rte_always_inline enum mx_tx_path
mx_txq_path(const struct mx_txq *txq)
{
	return __atomic_load_n(&txq->path, __ATOMIC_ACQUIRE);
}

/* Restarts a failed queue if it can. */
static __rte_always_inline bool
mx_txq_is_open(struct mx_txq *txq)
{
	if (unlikely(mx_txq_path(txq) == MX_TX_FAILED))
		mx_txq_recover(txq);
	return mx_txq_path(txq) >= MX_TX_PLAIN;
}

/* losses.c */
/* For a burst that meets a bad completion. */
void mx_txq_fail(struct mx_txq *txq, unsigned int syndrome) __rte_cold;
/*
 * Notes that the device has sent no WQE from this block on. Only the bits of block within mask
 * count. Returns false if the block is not in use, or the end of the sent WQEs is known already.
 */
bool mx_txq_not_sent(struct mx_txq *txq, uint32_t block, uint32_t mask) __rte_cold;
/* Like mx_txq_not_sent(), and the device has sent every earlier WQE not yet noted as unsent. */
void mx_txq_sent_up_to(struct mx_txq *txq, uint32_t block, uint32_t mask) __rte_cold;
/* Halts a queue that has WQEs left, and finds out which of them it had sent. */
void mx_txq_find_end(struct mx_txq *txq);
/* After mx_txq_find_end(): counts the unsent packets as errors instead, and empties the SQ. */
void mx_txq_write_off(struct mx_txq *txq);
/* Asks the device whether the queue is in error. If so, its next burst restarts it. */
int mx_txq_check(struct mx_txq *txq);

/* senders.c. Sends the external buffers of n packets from this slot on back to their processes. */
void mx_txq_return_buffers(struct mx_txq *txq, uint32_t slot, uint32_t n);

/* status.c */
/* Before a stop: waits for the packets to leave. The queues of one stop share *slept_us. */
void mx_txq_drain(struct mx_txq *txq, unsigned int *slept_us);
int mx_tx_done_cleanup(void *queue, uint32_t most);
int mx_tx_descriptor_status(void *queue, uint16_t offset);

/* orphans.c. For a pool that is being freed. The queues of one such event share *waited. */
void mx_txq_forget_pool(struct mx_txq *txq, struct rte_mempool *pool, bool *waited);

#endif
