/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX5_RX_H
#define MX5_RX_H

#include <string.h>

#include "desc.h"
#include "rx/recovery.h"

/* A compressed block that a burst may end in the middle of. */
struct mx5_block {
	uint32_t left; /* packets not yet taken */
	uint32_t next; /* the index in minis of the next packet */
	uint32_t wqe_index; /* of the next packet, in a shared ring */
	/* Copies, so that each slot can go back to the device once its packet is taken. */
	struct mx5_cqe title;
	struct mx5_mini_cqe minis[MX5_MINI_CQES];
};

struct mx5_rx_ring {
	struct mx_rx_ring base;
	struct mx5_block block;
};

/* Reads the op_own of entry index. If the device has not written that entry, the ring rests on it.
 */
static __rte_always_inline bool
mx5_poll(struct mx_rx_ring *ring, uint32_t index, uint8_t *op_own)
{
	const struct mx5_cqe *cqe = mx5_cqe_at(&ring->cq, index);

	*op_own = mx5_cqe_op_own(cqe);
	if (!mx5_cqe_is_ready(&ring->cq, index, *op_own)) {
		mx_ring_rest(ring, &cqe->op_own, *op_own);
		return false;
	}
	rte_io_rmb(); /* The other fields are valid only once op_own says so. */
	return true;
}

/* Copies the array of mini CQEs in this slot. */
static __rte_always_inline void
mx5_block_load(struct mx5_block *block, const struct mx5_cqe *slot)
{
	memcpy(block->minis, slot, sizeof(block->minis));
}

/* Starts on the block whose title is at the tail. A count of 0, or above most, is corrupt. */
static __rte_always_inline bool
mx5_block_open(struct mx5_rx_ring *ring, const struct mx5_cqe *title, uint32_t most)
{
	const uint32_t packets = rte_be_to_cpu_32(title->byte_count);

	if (unlikely(packets - 1 >= most)) {
		mx_ring_lose_track(&ring->base, "a compressed block of length", packets);
		return false;
	}
	ring->block.left = packets;
	ring->block.title = *title;
	ring->block.next = 0;
	mx5_block_load(&ring->block, mx5_cqe_at(&ring->base.cq, ring->base.tail + 1));
	return true;
}

/* Consumes n packets of the block. If they end inside a later array, the caller has loaded it. */
static __rte_always_inline void
mx5_block_advance(struct mx5_rx_ring *ring, uint32_t n)
{
	ring->base.tail += n;
	ring->block.left -= n;
	ring->block.next = (ring->block.next + n) % MX5_MINI_CQES;
	if (ring->block.next == 0 && ring->block.left > 0)
		mx5_block_load(&ring->block, mx5_cqe_at(&ring->base.cq, ring->base.tail));
}

/* Marks n slots from the tail as empty, or a block's slots would pass for CQEs on a later lap. */
static __rte_always_inline void
mx5_clear_slots(struct mx_rx_ring *ring, uint32_t n)
{
	const struct mx_cq cq = ring->cq;
	const uint32_t tail = ring->tail;

	for (uint32_t i = 0; i < n; i++)
		mx5_cqe_at(&cq, tail + i)->op_own = MX5_CQE_EMPTY;
}

uint16_t mx5_rx_burst(void *queue, struct rte_mbuf **pkts, uint16_t n);
uint16_t mx5_rx_burst_avx2(void *queue, struct rte_mbuf **pkts, uint16_t n);
uint16_t mx5_rx_burst_neon(void *queue, struct rte_mbuf **pkts, uint16_t n);

/* rx_mbuf_strides.c */
uint16_t mx5_rx_mbuf_strides(struct mx5_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n);
uint16_t mx5_rx_mbuf_strides_avx2(struct mx5_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n);
uint16_t mx5_rx_mbuf_strides_neon(struct mx5_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n);

/* rx_striding.c */
uint16_t mx5_rx_striding(struct mx5_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n,
			 enum mx_rx_path path);
uint16_t mx5_rx_striding_avx2(struct mx5_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n,
			      enum mx_rx_path path);
uint16_t mx5_rx_striding_neon(struct mx5_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n,
			      enum mx_rx_path path);

#endif
