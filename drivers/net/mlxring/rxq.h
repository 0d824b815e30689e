/* SPDX-License-Identifier: BSD-3-Clause */

/* The part of an Rx queue that every family has: a cyclic ring of posted mbufs. */

#ifndef MX_RXQ_H
#define MX_RXQ_H

#include <rte_atomic.h>

#include "data_seg.h"
#include "keys.h"
#include "stats.h"

#define MX_RXQ_MIN_DESCS 16

/* A family's own queue starts with this. Indices run freely and are masked at each use. */
struct mx_rxq {
	uint32_t head; /* next slot to post */
	uint32_t tail; /* next slot to complete */
	uint32_t size;
	uint32_t refill_at; /* post again once this many slots are empty */
	struct rte_mbuf **mbufs;
	struct mx_data_seg *wqes;
	volatile rte_be32_t *record;
	struct rte_mempool *pool;
	/* From an mbuf to its data. 0 unless that and the key are the same for the whole pool. */
	uint64_t data_offset;
	/* The first values of an mbuf's rearm_data and ol_flags, which are adjacent. */
	uint64_t rearm;
	uint64_t ol_flags;
	struct mx_queue_stats stats;

	struct mx_keys keys;
	uint16_t room; /* bytes for a frame */
	uint16_t free_thresh;
	uint16_t port_id;
	uint16_t index;
	int socket;
	bool failed;
};

struct mx_port;

int mx_rxq_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descs, unsigned int socket,
		 const struct rte_eth_rxconf *conf, struct rte_mempool *pool);
void mx_rxq_release(struct rte_eth_dev *dev, uint16_t index);
void mx_rxq_info(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_rxq_info *info);
int mx_rxq_check_mtu(const struct mx_port *port, const struct mx_rxq *rxq, uint16_t mtu);
int mx_rxq_start(struct mx_port *port, uint16_t index);
void mx_rxq_stop(struct mx_port *port, uint16_t index);

/* Takes a queue out of service after an error that stops the device's ring. */
void mx_rxq_fail(struct mx_rxq *rxq, const char *what, unsigned int code) __rte_cold;

/* Posts up to n slots from head without a wrap, for any pool and however few mbufs it has. */
uint32_t mx_rxq_post_slowly(struct mx_rxq *rxq, uint32_t n);

/* Writes the addresses of n mbufs, at a constant offset, into WQEs that are otherwise ready. */
typedef void mx_post_fn(struct mx_data_seg *wqes, struct rte_mbuf *const *mbufs, uint32_t n,
			uint64_t offset);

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

/* Call at the end of every poll, empty ones too: that is what ends a shortage of mbufs. */
static __rte_always_inline void
mx_rxq_refill(struct mx_rxq *rxq, mx_post_fn *post)
{
	uint32_t empty = rxq->size - (rxq->head - rxq->tail);
	uint32_t slot, n;

	if (empty < rxq->refill_at)
		return;
	do {
		slot = rxq->head & (rxq->size - 1);
		n = RTE_MIN(empty, rxq->size - slot);
		if (likely(rxq->data_offset != 0 &&
			   rte_mempool_get_bulk(rxq->pool, (void **)&rxq->mbufs[slot], n) == 0)) {
			post(&rxq->wqes[slot], &rxq->mbufs[slot], n, rxq->data_offset);
			rxq->head += n;
		} else if (mx_rxq_post_slowly(rxq, n) < n) {
			break;
		}
		empty -= n;
	} while (unlikely(empty > 0));
	mx_rxq_publish(rxq);
}

#endif
