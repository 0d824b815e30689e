/* SPDX-License-Identifier: BSD-3-Clause */

/* The receive loop. Each instruction set supplies the three steps that touch every packet. */

#ifndef MX5_RX_H
#define MX5_RX_H

#include <string.h>

#include "desc.h"
#include "rxq.h"

#define MX5_PREFETCH_CQES 4

/* What a packet's class decides, laid out like an mbuf from rearm_data on. */
struct mx5_class_fields {
	uint64_t unused_rearm;
	uint64_t ol_flags;
	uint32_t packet_type;
} __rte_aligned(32);

/* A compressed block that a burst may end in the middle of. */
struct mx5_block {
	uint32_t left; /* packets */
	uint32_t next; /* in minis */
	const struct mx5_class_fields *class; /* NULL: the packets are bad */
	/* A copy, so that each slot can go back to the device once its packet is taken. */
	struct mx5_mini_cqe minis[MX5_MINI_CQES];
};

struct mx5_rxq {
	struct mx_rxq base;
	struct mx5_cqe *cqes;
	volatile rte_be32_t *cq_record;
	const struct mx5_class_fields *classes;
	struct mx5_block block;
};

uint16_t mx5_rx_burst(void *queue, struct rte_mbuf **pkts, uint16_t n);
uint16_t mx5_rx_burst_avx2(void *queue, struct rte_mbuf **pkts, uint16_t n);

/* Consumes and counts the bad packet at the tail. */
void mx5_rx_drop(struct mx5_rxq *rxq) __rte_cold;

/*
 * Delivers from slot on, while completions have the same op_own as the first, which is ready.
 * Returns how many of n, and adds up their bytes.
 */
typedef uint32_t mx5_plain_fn(struct mx5_rxq *rxq, uint32_t slot, uint8_t op_own,
			      struct rte_mbuf **pkts, uint32_t n);

/* Delivers n packets from the block's next mini CQEs, and adds up their bytes. */
typedef void mx5_mini_fn(struct mx5_rxq *rxq, uint32_t slot, struct rte_mbuf **pkts, uint32_t n);

static __rte_always_inline void
mx5_block_load(struct mx5_rxq *rxq, uint32_t index)
{
	memcpy(rxq->block.minis, &rxq->cqes[index & (rxq->base.size - 1)],
	       sizeof(rxq->block.minis));
	rxq->block.next = 0;
}

static __rte_always_inline bool
mx5_block_open(struct mx5_rxq *rxq, const struct mx5_cqe *title, uint8_t op_own)
{
	uint32_t packets = rte_be_to_cpu_32(title->byte_count);

	if (unlikely(packets == 0 || packets > rxq->base.head - rxq->base.tail)) {
		mx_rxq_fail(&rxq->base, "a compressed block of length", packets);
		return false;
	}
	rxq->block.left = packets;
	rxq->block.class = likely(MX5_CQE_OPCODE(op_own) == MLX5_CQE_RESP_SEND)
				   ? &rxq->classes[mx5_cqe_class(title)]
				   : NULL;
	mx5_block_load(rxq, rxq->base.tail + 1);
	return true;
}

/* Moves past n packets of the block. */
static __rte_always_inline void
mx5_block_advance(struct mx5_rxq *rxq, uint32_t n)
{
	rxq->base.tail += n;
	rxq->block.left -= n;
	rxq->block.next += n;
	if (rxq->block.next == MX5_MINI_CQES && rxq->block.left > 0)
		mx5_block_load(rxq, rxq->base.tail);
}

static __rte_always_inline uint16_t
mx5_rx_loop(struct mx5_rxq *rxq, struct rte_mbuf **pkts, uint32_t wanted, mx5_plain_fn *plain,
	    mx5_mini_fn *mini, mx_post_fn *post)
{
	struct mx_rxq *base = &rxq->base;
	const uint32_t start = base->tail;
	/* Whatever the device writes, only posted slots are delivered. */
	const uint32_t end = start + RTE_MIN(wanted, base->head - start);
	uint32_t got = 0;

	while (base->tail != end) {
		uint32_t slot = base->tail & (base->size - 1);
		uint32_t n = RTE_MIN(end - base->tail, base->size - slot);

		if (rxq->block.left == 0) {
			uint8_t op_own = mx5_cqe_op_own(&rxq->cqes[slot]);

			if (!mx5_cqe_is_ready(op_own, base->tail, base->size))
				break;
			rte_io_rmb(); /* The other fields are valid only once op_own says so. */
			if (op_own >> 2 == MLX5_CQE_RESP_SEND << 2) {
				n = plain(rxq, slot, op_own, &pkts[got], n);
				base->tail += n;
				got += n;
				continue;
			}
			if ((op_own & MX5_CQE_FORMAT_MASK) == MX5_CQE_COMPRESSED &&
			    !mx5_block_open(rxq, &rxq->cqes[slot], op_own))
				break;
		}
		if (likely(rxq->block.left > 0 && rxq->block.class != NULL)) {
			n = RTE_MIN(n, RTE_MIN(rxq->block.left, MX5_MINI_CQES - rxq->block.next));
			mini(rxq, slot, &pkts[got], n);
			mx5_block_advance(rxq, n);
			got += n;
		} else {
			mx5_rx_drop(rxq);
		}
	}
	if (base->tail != start) {
		base->stats.total.packets += got;
		/* Before the refill, so that every posted WQE has a free CQ slot. */
		mx5_cq_release(rxq->cq_record, base->tail);
	}
	mx_rxq_refill(base, post);
	return got;
}

/* A block's slots hold no valid op_own, and would pass for completions on a later lap. */
static __rte_always_inline void
mx5_cqe_invalidate(struct mx5_cqe *cqe)
{
	cqe->op_own = MX5_CQE_EMPTY;
}

#endif
