/* SPDX-License-Identifier: BSD-3-Clause */

/* The way of a CQE to memory, on which a fault can delay or corrupt it. */

#ifndef MLXSIM_DEVICE_QUEUE_COMPLETION_H
#define MLXSIM_DEVICE_QUEUE_COMPLETION_H

#include <string.h>

#include "base/bits.h"
#include "device/fault/fault.h"
#include "device/memory/memory.h"

#define MAX_CQE_SIZE 64

/* A write to a CQ's ring. */
struct cq_write {
	struct object *cq;
	const struct window *ring;
	uint8_t *to;
	size_t size;
	/* Optional. Raises the CQ's event, if one is due. */
	void (*notify)(struct object *cq, bool failed);
	bool failed;
};

/* Where a finished CQE, or a block, has each part. A part that it lacks is left out. */
struct cqe_map {
	enum side side;
	uint8_t *cqe;
	size_t size;
	uint32_t fields[PART_ANY];
	/* Of a block. A part that the mini CQEs have too may be corrupted there. */
	uint8_t *minis;
	size_t mini_size;
	unsigned int mini_count;
	uint32_t mini_fields[PART_ANY];
};

/* Gives the faults their chance at a completion, before any of it is written. */
void completion_expose(struct object *cq, const struct cqe_map *map);
void completion_delay(const struct cq_write *write, const uint8_t *bytes);
/* Makes the delayed writes, in order. */
void completions_release(struct nic *nic);
/* Drops those of a CQ that goes. */
void completions_forget(const struct object *cq);

/* The last byte has a CQE's owner bit, which publishes the frames and all that came before it. */
static inline void
completion_store(const struct cq_write *write, const uint8_t *bytes)
{
	memcpy(write->to, bytes, write->size - 1);
	__atomic_store_n(write->to + write->size - 1, bytes[write->size - 1], __ATOMIC_RELEASE);
	if (write->notify != NULL)
		write->notify(write->cq, write->failed);
}

static inline void
completion_write(const struct cq_write *write, const uint8_t *bytes)
{
	if (write->cq->nic->faults.delay.active)
		completion_delay(write, bytes);
	else
		completion_store(write, bytes);
}

#endif
