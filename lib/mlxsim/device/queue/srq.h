/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Shared receive rings of any family: which WQE a frame gets, and when it completes.
 *
 * A WQE of a linked ring has a 16-byte header, with the next index in bytes 2 and 3, and then data
 * segments. A cyclic RMP's WQE has the header only without basic_cyclic_rcv_wqe. The doorbell
 * record counts posts modulo 2^16, and a list starts at WQE 0. The model reads a link when it takes
 * the WQE.
 *
 * A frame takes the next WQE on arrival, or is dropped and counted in its RQ's counter set. At the
 * end of the pass, --srq-order decides which frame gets which of those WQEs; "random" has a fixed
 * seed.
 *
 * An RMP is created ready. Its RQs come and go in any order, each with its own CQ, user index and
 * counter set. An RQ in error flushes only the WQEs that its frames had already taken.
 */

#ifndef MLXSIM_DEVICE_QUEUE_SRQ_H
#define MLXSIM_DEVICE_QUEUE_SRQ_H

#include "device/memory/dma.h"

#define SRQ_LINK_SIZE 16 /* the header of a linked WQE */
#define WQE_NEXT BYTES(2, 2)
#define SRQ_CQE_SIZE 64

/* A frame for one of the queues that share a ring. */
struct srq_frame {
	struct object *member;
	const uint8_t *data;
	size_t length;
	uint8_t cqe[SRQ_CQE_SIZE]; /* Only the family's code reads and writes these bytes. */
};

struct srq_ops {
	/*
	 * Scatters the frame and finishes its CQE. The CQE reports the WQE as wqe_id: its index in
	 * a linked list, or its 16-bit count in a cyclic ring.
	 */
	void (*scatter)(struct srq_frame *frame, const uint8_t *wqe, uint16_t wqe_id);
	/* Writes the CQE. The frame's data is gone by now. */
	void (*complete)(const struct srq_frame *frame);
};

struct srq_claim;

struct srq {
	/* The family fills these in, and then calls srq_init(). */
	const struct srq_ops *ops;
	struct object *owner;
	struct window ring;
	struct window dbrec; /* The first word, big-endian, counts the posted WQEs. */
	unsigned int log_size;
	unsigned int log_stride;
	bool linked;

	bool stuck; /* A rule was broken, so the ring takes no more frames. */
	uint64_t taken;
	uint16_t next; /* the link of the WQE taken last */
	bool *busy; /* by index: taken, and not yet completed */
	uint32_t random;
	struct srq_claim *claims; /* of this pass */
	unsigned int claim_count;
	unsigned int claim_room;
	struct srq_claim *withheld;
	unsigned int withheld_count;
};

void srq_init(struct srq *srq);
/* Frees a ring that every member has left. Harmless on a zeroed ring that srq_init() never saw. */
void srq_release(struct srq *srq);
/* Fills in two regions, and returns 2. */
unsigned int srq_regions(const struct srq *srq, struct mlxsim_region *regions);

/* Takes a WQE and keeps a copy of the frame. Returns false if the ring is empty or stuck. */
bool srq_receive(struct srq *srq, const struct srq_frame *frame);
/* Pairs the frames with their WQEs and completes them. Call this at the end of every pass. */
void srq_complete(struct srq *srq);
/* Writes the withheld completions of a member that is being reset or destroyed. */
void srq_leave(struct srq *srq, const struct object *member);

#endif
