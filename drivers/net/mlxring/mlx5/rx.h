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
	const struct mx_type_fields *type; /* NULL: the packets are bad */
	uint32_t wqe_index; /* of the next packet, in a shared ring */
	/* Copies, so that each slot can go back to the device once its packet is taken. */
	struct mx5_cqe title;
	struct mx5_mini_cqe minis[MX5_MINI_CQES];
};

struct mx5_rx_ring {
	struct mx_rx_ring base;
	struct mx5_block block;
};

static __rte_always_inline void
mx5_block_load(struct mx5_rx_ring *ring, uint32_t index)
{
	memcpy(ring->block.minis, mx5_cqe_at(&ring->base.cq, index), sizeof(ring->block.minis));
	ring->block.next = 0;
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
	mx5_block_load(ring, ring->base.tail + 1);
	return true;
}

/* Consumes n packets of the block's present array. */
static __rte_always_inline void
mx5_block_advance(struct mx5_rx_ring *ring, uint32_t n)
{
	ring->base.tail += n;
	ring->block.left -= n;
	ring->block.next += n;
	if (ring->block.next == MX5_MINI_CQES && ring->block.left > 0)
		mx5_block_load(ring, ring->base.tail);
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

/* rx_striding.c */
uint16_t mx5_rx_striding(struct mx5_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n,
			 enum mx_rx_path path);

#endif
