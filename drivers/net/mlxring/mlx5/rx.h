/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX5_RX_H
#define MX5_RX_H

#include <string.h>

#include "desc.h"
#include "rx/rxq.h"

/* A compressed block that a burst may end in the middle of. */
struct mx5_block {
	uint32_t left; /* packets */
	uint32_t next; /* in minis */
	const struct mx_class_fields *class; /* NULL: the packets are bad */
	uint32_t wqe_index; /* of the next packet, in a shared ring */
	rte_be32_t tag;
	/* Copies, so that each slot can go back to the device once its packet is taken. */
	struct mx5_cqe title;
	struct mx5_mini_cqe minis[MX5_MINI_CQES];
};

struct mx5_rxq {
	struct mx_rxq base;
	struct mx5_block block;
};

static __rte_always_inline void
mx5_block_load(struct mx5_rxq *rxq, uint32_t index)
{
	memcpy(rxq->block.minis, mx5_cqe_at(&rxq->base.cq, index), sizeof(rxq->block.minis));
	rxq->block.next = 0;
}

uint16_t mx5_rx_burst(void *queue, struct rte_mbuf **pkts, uint16_t n);
uint16_t mx5_rx_burst_avx2(void *queue, struct rte_mbuf **pkts, uint16_t n);
uint16_t mx5_rx_burst_neon(void *queue, struct rte_mbuf **pkts, uint16_t n);

/* rx_striding.c */
uint16_t mx5_rx_striding(struct mx5_rxq *rxq, struct rte_mbuf **pkts, uint16_t n,
			 enum mx_rx_path path);
void mx5_rx_discard(struct mx_rxq *rxq, uint32_t n);

#endif
