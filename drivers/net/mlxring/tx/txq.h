/* SPDX-License-Identifier: BSD-3-Clause */

/* The part of a Tx queue that every family has: an SQ of 64-byte blocks, its CQ and its mbufs. */

#ifndef MX_TXQ_H
#define MX_TXQ_H

#include "queue/cq.h"
#include "queue/data_seg.h"
#include "queue/home.h"
#include "queue/recovery.h"
#include "registration/keys.h"
#include "stats/stats.h"

#define MX_TXQ_MIN_DESCS 64
#define MX_SEGS_PER_BLOCK 4u

/* The most packets that are stored in one go. They may overhang the end of the mbuf ring. */
#define MX_TX_BATCH 32u

/* A completion is asked for once signal_packets have gone without one. This is the least. */
#define MX_TX_SIGNAL_PACKETS 32u
/* Long WQEs fill the SQ with few packets, so one is also due, at most this often per lap. */
#define MX_TX_SIGNALS_PER_LAP 4u

/* The last packets were accepted without a completion to wait for. A stop lets them leave. */
#define MX_TX_DRAIN_US 1000

/* What a burst does with a queue. */
enum mx_tx_path {
	MX_TX_STOPPED,
	MX_TX_FAILED,
	MX_TX_PLAIN,
	MX_TX_EXTRAS, /* packets' flags count, or their bytes are inlined */
};

/* How a family lays a WQE out. */
struct mx_wqe_shape {
	uint8_t max_segs; /* of 16 bytes, in all */
	uint8_t header_segs; /* before the first data segment, if nothing is inlined */
	uint8_t inline_offset; /* where inlined bytes start */
	uint8_t min_inline; /* bytes that the adapter demands there */
	bool inserts_vlan; /* into a packet that has nothing inlined */
};

/* A place in the queue. Both counts run freely and are masked at each use. */
struct mx_tx_mark {
	uint32_t packets;
	uint32_t blocks;
};

/* A family's own queue starts with this. */
struct mx_txq {
	struct mx_tx_mark head; /* next to send */
	struct mx_tx_mark tail; /* oldest not yet completed */
	struct mx_tx_mark signalled; /* the newest request for a completion */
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
	uint64_t honoured_flags; /* of ol_flags */
	struct mx_data_seg *segs; /* the SQ */
	struct rte_mbuf **mbufs; /* a chain takes one slot */
	struct mx_tx_mark *signals; /* by CQ index: what each completion will finish */
	struct mx_cq cq;
	struct mx_queue_stats stats;
	struct mx_keys keys;

	struct mx_wqe_shape shape;
	uint32_t tso_bytes;
	struct mx_trouble trouble;
	uint16_t failed_block;
	bool tunnels;
	bool needs_extras; /* says the family */
	bool deferred;
	bool created; /* it has device objects */
	enum mlxring_family family;
	uint64_t offloads;
	uint16_t port_id;
	uint16_t index;
	struct mx_home home;
	struct rte_mbuf stand_in; /* for packets whose pool has gone */
};

/* By port: its send doorbell, where this process has mapped it. */
extern volatile void *mx_doorbells[RTE_MAX_ETHPORTS];

struct mx_port;

int mx_txq_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descs, unsigned int socket,
		 const struct rte_eth_txconf *conf);
void mx_txq_release(struct rte_eth_dev *dev, uint16_t index);
void mx_txq_info(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_txq_info *info);
int mx_txq_create(struct mx_port *port, struct mx_txq *txq);
void mx_txq_run(struct mx_port *port, struct mx_txq *txq);
void mx_txq_destroy(struct mx_port *port, struct mx_txq *txq);
int mx_txq_start(struct rte_eth_dev *dev, uint16_t index);
int mx_txq_stop(struct rte_eth_dev *dev, uint16_t index);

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

/* status.c */
int mx_tx_done_cleanup(void *queue, uint32_t most);
int mx_tx_descriptor_status(void *queue, uint16_t offset);

/* orphans.c. A mempool callback; arg is the adapter. */
void mx_tx_on_pool_event(enum rte_mempool_event event, struct rte_mempool *pool, void *arg);

/* Frees sent packets of any kind. */
void mx_free_any(struct rte_mbuf **mbufs, uint32_t n);

#endif
