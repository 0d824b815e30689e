/* SPDX-License-Identifier: BSD-3-Clause */

/* The part of a Tx queue that every family has: the mbufs that the device has not finished. */

#ifndef MX_TXQ_H
#define MX_TXQ_H

#include "keys.h"
#include "stats.h"

#define MX_TXQ_MIN_DESCS 64

/* The most packets that are stored in one go. They may overhang the end of the mbuf ring. */
#define MX_TX_BATCH 32u

/* A completion is asked for once this many packets have gone without one. */
#define MX_TX_SIGNAL_PACKETS 32u

/* A family's own queue starts with this. Indices run freely and are masked at each use. */
struct mx_txq {
	uint32_t head; /* next packet to send */
	uint32_t tail; /* oldest packet not yet freed */
	uint32_t size;
	bool fast_free;
	bool failed;
	struct rte_mbuf **mbufs; /* a chain takes one slot */
	struct mx_queue_stats stats;
	struct mx_keys keys;

	uint64_t offloads;
	uint16_t port_id;
	uint16_t index;
	int socket;
};

struct mx_port;

int mx_txq_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descs, unsigned int socket,
		 const struct rte_eth_txconf *conf);
void mx_txq_release(struct rte_eth_dev *dev, uint16_t index);
void mx_txq_info(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_txq_info *info);
int mx_txq_start(struct mx_port *port, uint16_t index);
void mx_txq_stop(struct mx_port *port, uint16_t index);

/* Takes a queue out of service after an error completion. */
void mx_txq_fail(struct mx_txq *txq, unsigned int syndrome) __rte_cold;

/* Where the caller stores up to MX_TX_BATCH mbufs before mx_txq_commit(). */
static __rte_always_inline struct rte_mbuf **
mx_txq_slots(const struct mx_txq *txq)
{
	return &txq->mbufs[txq->head & (txq->size - 1)];
}

static __rte_always_inline void
mx_txq_commit(struct mx_txq *txq, uint32_t packets, uint64_t bytes)
{
	uint32_t end = (txq->head & (txq->size - 1)) + packets;

	for (uint32_t i = txq->size; unlikely(i < end); i++)
		txq->mbufs[i - txq->size] = txq->mbufs[i];
	txq->head += packets;
	txq->stats.total.packets += packets;
	txq->stats.total.bytes += bytes;
}

/* Whether a sent mbuf can go back to this pool as it is. */
static __rte_always_inline bool
mx_mbuf_is_plain(const struct rte_mbuf *mbuf, const struct rte_mempool *pool)
{
	return mbuf->pool == pool && rte_mbuf_refcnt_read(mbuf) == 1 && mbuf->nb_segs == 1 &&
	       RTE_MBUF_DIRECT(mbuf);
}

static __rte_always_inline void
mx_txq_free_run(const struct mx_txq *txq, struct rte_mbuf **mbufs, uint32_t n)
{
	while (n > 0) {
		struct rte_mempool *pool = mbufs[0]->pool;
		/* Fast free promises one pool and a reference count of 1. */
		uint32_t plain = txq->fast_free ? n : 0;

		while (plain < n && mx_mbuf_is_plain(mbufs[plain], pool))
			plain++;
		if (likely(plain > 0)) {
			rte_mempool_put_bulk(pool, (void **)mbufs, plain);
		} else {
			rte_pktmbuf_free_bulk(mbufs, n);
			return;
		}
		mbufs += plain;
		n -= plain;
	}
}

/* Frees the packets before index done. */
static __rte_always_inline void
mx_txq_free(struct mx_txq *txq, uint32_t done)
{
	while (txq->tail != done) {
		uint32_t slot = txq->tail & (txq->size - 1);
		uint32_t n = RTE_MIN(done - txq->tail, txq->size - slot);

		txq->tail += n;
		mx_txq_free_run(txq, &txq->mbufs[slot], n);
	}
}

#endif
