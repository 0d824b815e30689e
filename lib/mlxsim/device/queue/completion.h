/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Writing a CQE to memory. A fault can delay or corrupt the write.
 *
 * A delay holds back CQEs and their events, but not the data. A removal writes the waiting CQEs,
 * and so does any command that modifies or destroys. A frame with a corrupt CQE counts as received.
 *
 * The title of a block of errors has the error opcode. A fault's key "compressed" stays in force
 * until clear_faults(), or until a receive fault without that key strikes.
 */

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

/*
 * Where the parts of a finished CQE or compressed block lie. A part that is absent has the field 0.
 */
struct cqe_map {
	enum side side;
	uint8_t *cqe;
	size_t size;
	uint32_t fields[PART_ANY];
	/* For a compressed block. A fault may corrupt a part in the title or in a mini CQE. */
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
/* Drops the delayed writes of a CQ that is being destroyed. */
void completions_forget(const struct object *cq);

/*
 * The last two bytes hold the owner bit, or the count of laps that replaces it. Their release store
 * publishes the frame and the rest of the CQE.
 */
static inline void
completion_store(const struct cq_write *write, const uint8_t *bytes)
{
	uint16_t end;
	const size_t before = write->size - sizeof(end);

	memcpy(write->to, bytes, before);
	memcpy(&end, bytes + before, sizeof(end));
	__atomic_store_n((uint16_t *)(write->to + before), end, __ATOMIC_RELEASE);
	if (sim.watcher != NULL)
		sim.watcher(write->to, write->size, true);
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
