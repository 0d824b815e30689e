/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Walks an Rx CQ, whose compressed blocks have either of the layouts that desc.h describes. The
 * argument enhanced tells which. It is a constant where speed matters most.
 */

#ifndef MX5_RX_H
#define MX5_RX_H

#include <string.h>

#include "desc.h"
#include "rx/recovery.h"

/* In the enhanced layout, the search for a block's further arrays ends after this many packets. */
#define MX5_LONGEST_SEARCH 64u
/* In that layout, the slots that arrays skip are marked in two out of this many laps. */
#define MX5_LAPS_BETWEEN_MARKS 128u

/*
 * A compressed block that a burst may end in the middle of. In the enhanced layout this is a row of
 * arrays of which only the last may be short, so that it looks like a block of the basic layout.
 */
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

/* The mini CQEs in a full array, and so the distance from one array to the next. */
static __rte_always_inline uint32_t
mx5_array_size(const bool enhanced)
{
	return enhanced ? MX5_ENHANCED_MINI_CQES : MX5_MINI_CQES;
}

/* Whether the device has written entry index of an Rx CQ. Gives the byte that tells, and op_own. */
static __rte_always_inline bool
mx5_look_at(const struct mx_cq *cq, uint32_t index, uint8_t *validity, uint8_t *op_own,
	    const bool enhanced)
{
	const struct mx5_cqe *cqe = mx5_cqe_at(cq, index);

	if (enhanced) {
		const uint16_t ending = mx5_cqe_ending(cqe);

		*validity = MX5_ENDING_LAP(ending);
		*op_own = MX5_ENDING_OP_OWN(ending);
		return *validity == mx5_lap(cq, index);
	}
	*validity = *op_own = mx5_cqe_op_own(cqe);
	return mx5_cqe_is_ready(cq, index, *op_own);
}

/* Reads the op_own of entry index. If that entry is not written yet, the ring rests on it. */
static __rte_always_inline bool
mx5_poll(struct mx_rx_ring *ring, uint32_t index, uint8_t *op_own, const bool enhanced)
{
	const struct mx5_cqe *cqe = mx5_cqe_at(&ring->cq, index);
	uint8_t validity;

	if (!mx5_look_at(&ring->cq, index, &validity, op_own, enhanced)) {
		mx_ring_rest(ring, enhanced ? &cqe->lap : &cqe->op_own, validity);
		return false;
	}
	rte_io_rmb(); /* The other fields are valid only once op_own or the lap says so. */
	return true;
}

/* Marks n slots from the tail as empty, so that they cannot pass for CQEs on a later lap. */
static __rte_always_inline void
mx5_clear_slots(struct mx_rx_ring *ring, uint32_t n, const bool enhanced)
{
	const struct mx_cq cq = ring->cq;
	const uint32_t tail = ring->tail;

	for (uint32_t i = 0; i < n; i++) {
		if (enhanced)
			mx5_cqe_at(&cq, tail + i)->lap = mx5_lap(&cq, tail) - 1;
		else
			mx5_cqe_at(&cq, tail + i)->op_own = MX5_CQE_EMPTY;
	}
}

/* In the enhanced layout, any whole CQE is the title of the arrays that may follow it. */
static __rte_always_inline void
mx5_keep_title(struct mx5_block *block, const struct mx5_cqe *cqe)
{
	block->title = *cqe;
	block->wqe_index = rte_be_to_cpu_16(cqe->wqe_counter) + 1;
}

/* Copies the array of mini CQEs in this slot. */
static __rte_always_inline void
mx5_block_load(struct mx5_block *block, const struct mx5_cqe *slot)
{
	memcpy(block->minis, slot, sizeof(block->minis));
}

/*
 * Counts the packets in a row of arrays, or returns 0 if one is overfull. The CQ has this many
 * slots from first on. Full arrays all end alike, so the next one's address never waits for a load.
 */
static __rte_always_inline uint32_t
mx5_count_arrays(const struct mx5_cqe *first, uint32_t slots)
{
	const uint32_t limit = RTE_MIN(slots, MX5_LONGEST_SEARCH);
	uint32_t ending = mx5_cqe_ending(first), last;
	const uint32_t full = MX5_ENDING_WITH_MINIS(ending, MX5_ENHANCED_MINI_CQES);
	size_t packets = 0;

	while (ending == full && (packets += MX5_ENHANCED_MINI_CQES) < limit)
		ending = mx5_cqe_ending(mx5_cqe_after(first, packets));
	rte_io_rmb(); /* An array's mini CQEs are valid only once its lap says so. */
	if (ending == full || MX5_ENDING_WITH_MINIS(ending, MX5_ENHANCED_MINI_CQES) != full)
		return packets;
	last = MX5_ARRAY_MINIS(MX5_ENDING_OP_OWN(ending));
	return last <= MX5_ENHANCED_MINI_CQES ? packets + last : 0;
}

/*
 * A slot that arrays have skipped for 256 laps holds a lap that is valid again, and no source says
 * that the adapter prevents that. So now and then the driver marks all the slots of its blocks. It
 * does so for two laps, because a block may start in one lap and end in the next.
 */
static __rte_always_inline void
mx5_renew_laps(struct mx_rx_ring *ring, uint32_t packets)
{
	if (unlikely((mx5_lap(&ring->cq, ring->tail) + 2) % MX5_LAPS_BETWEEN_MARKS < 2))
		mx5_clear_slots(ring, packets, true);
}

/*
 * Whether an array directly follows the whole CQE at the tail, which can then be taken in one run
 * with the array. That needs a mini CQE with the CQE's hash.
 */
static __rte_always_inline bool
mx5_leads_arrays(const struct mx_rx_ring *ring, const struct mx5_cqe *cqe, const bool enhanced)
{
	uint16_t next;

	if (!enhanced || mx_cq_row(&ring->cq, ring->tail) == 1)
		return false;
	next = mx5_cqe_ending(mx5_cqe_after(cqe, 1));
	return mx5_is_compressed(MX5_ENDING_OP_OWN(next)) && MX5_ENDING_LAP(next) == cqe->lap &&
	       !mx_rx_minis_lack_hash(&ring->settings);
}

/* Prepares the enhanced block that starts at first, and returns the count of its packets. */
static __rte_always_inline uint32_t
mx5_open_arrays(struct mx5_rx_ring *ring, const struct mx5_cqe *first)
{
	const uint32_t slots = mx_cq_row(&ring->base.cq, ring->base.tail);
	struct mx5_block *block = &ring->block;

	/* Each branch counts by itself, so that no array's address waits for first's cache miss. */
	if (mx5_is_compressed(first->op_own)) {
		block->next = 0;
		mx5_block_load(block, first);
		return mx5_count_arrays(first, slots);
	}
	/* The title's own packet is treated as the last one of an earlier array. */
	mx5_keep_title(block, first);
	block->wqe_index--;
	block->next = MX5_ENHANCED_MINI_CQES - 1;
	block->minis[block->next] =
		(struct mx5_mini_cqe){.hash = first->hash, .byte_count = first->byte_count};
	return 1 + mx5_count_arrays(mx5_cqe_after(first, 1), slots - 1);
}

/*
 * Starts on the block at the tail, where first lies. That is its title, or in the enhanced layout
 * may be an array. A count of 0, or above most, is corrupt.
 */
static __rte_always_inline bool
mx5_block_open(struct mx5_rx_ring *ring, const struct mx5_cqe *first, uint32_t most,
	       const bool enhanced)
{
	struct mx_rx_ring *base = &ring->base;
	const uint32_t packets =
		enhanced ? mx5_open_arrays(ring, first) : rte_be_to_cpu_32(first->byte_count);

	if (unlikely(packets - 1 >= most)) {
		mx_ring_lose_track(base, "a compressed block of length", packets);
		return false;
	}
	ring->block.left = packets;
	if (enhanced) {
		mx5_renew_laps(base, packets);
		return true;
	}
	ring->block.title = *first;
	ring->block.next = 0;
	mx5_block_load(&ring->block, mx5_cqe_at(&base->cq, base->tail + 1));
	return true;
}

/* Consumes n packets of the block. If they end inside a later array, the caller has loaded it. */
static __rte_always_inline void
mx5_block_advance(struct mx5_rx_ring *ring, uint32_t n, const bool enhanced)
{
	struct mx5_block *block = &ring->block;

	ring->base.tail += n;
	block->left -= n;
	if (enhanced && block->left == 0)
		return;
	block->next = (block->next + n) % mx5_array_size(enhanced);
	if (block->next == 0 && block->left > 0)
		mx5_block_load(block, mx5_cqe_at(&ring->base.cq, ring->base.tail));
}

/*
 * The byte count that a whole CQE would have in place of this mini CQE. A flow tag displaces the
 * count of strides, which net_mlx5 then also derives from the length.
 */
static __rte_always_inline uint32_t
mx5_mini_byte_count(const struct mx_rx_settings *settings, rte_be32_t byte_count)
{
	const uint32_t word = rte_be_to_cpu_32(byte_count), length = MX5_LENGTH(word);

	if (settings->mini_format != MX_MINI_MARK)
		return word;
	return (length + (1u << settings->log_stride_size) - 1) >> settings->log_stride_size << 16 |
	       length;
}

/* rx_walk.c */
/* Consumes the completion at the tail, whether it is a whole CQE or the next of a block. */
void mx5_consume_one(struct mx5_rx_ring *ring);
/* The completion at the tail as a whole CQE. Its hash is 0 if the mini CQE has none. */
struct mx5_cqe mx5_whole_cqe(const struct mx5_rx_ring *ring);
struct mx_waiting mx5_rx_waiting(const struct mx_rx_ring *ring, rte_be32_t member_id);
void mx5_rx_discard(struct mx_rx_ring *ring, uint32_t n);

/* These are compiled once for each instruction set. */
#define MX5_FOR_EACH_ISA(type, name, ...) \
	type name(__VA_ARGS__);           \
	type name##_avx2(__VA_ARGS__);    \
	type name##_neon(__VA_ARGS__)

MX5_FOR_EACH_ISA(uint16_t, mx5_rx_burst, void *queue, struct rte_mbuf **pkts, uint16_t n);
MX5_FOR_EACH_ISA(uint16_t, mx5_rx_mbuf_strides, struct mx5_rx_ring *ring, struct rte_mbuf **pkts,
		 uint16_t n);
MX5_FOR_EACH_ISA(uint16_t, mx5_rx_striding, struct mx5_rx_ring *ring, struct rte_mbuf **pkts,
		 uint16_t n, enum mx_rx_path path);
/* mx5_deliver_minis() for mini CQEs that have a flow tag or header types in place of the hash. */
MX5_FOR_EACH_ISA(void, mx5_rx_hashless, struct mx5_rx_ring *ring, const struct mx_rearm *rearm,
		 struct mx_counters *counters, struct rte_mbuf *const *mbufs,
		 struct rte_mbuf **pkts, uint32_t n, uint32_t first_wqe);

#endif
