/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Arming a CQ, and the one event that follows.
 *
 * The event comes at once if the CQ has entries from the given index on, and otherwise with the
 * next entry. An index beyond the last CQE is a bad doorbell.
 */

#include "queues.h"

/* The acquire pairs with the barrier between the record and the doorbell. */
static uint32_t
arm_record(const struct cq *cq)
{
	return __atomic_load_n((uint32_t *)(cq->dbrec.addr + CQ_ARM_RECORD), __ATOMIC_ACQUIRE);
}

static uint32_t
field_of(uint32_t word, uint32_t field)
{
	return get((const uint8_t *)&word, field);
}

static void
fire(struct cq *cq)
{
	cq->arming.command = 0;
	cq->arming.events++;
	object_raise(&cq->base, RAISED_COMPLETION);
}

/* Whether entries at or after the index have been written, up to the given end. */
static bool
is_ahead(uint32_t end, uint32_t index)
{
	const uint32_t distance = (end - index) & CQ_RECORD_MASK;

	return distance != 0 && distance <= CQ_RECORD_MASK / 2;
}

/*
 * A request's sequence number is one more than the number of events that the program has read.
 * ASSUMED: the adapter ignores a request that was written before the last event was read.
 */
static void
arm(struct cq *cq, uint32_t dbrec)
{
	const unsigned int command = field_of(dbrec, ARM_COMMAND);
	const unsigned int sequence = field_of(dbrec, ARM_SEQUENCE);
	const uint32_t index = field_of(dbrec, ARM_INDEX);
	struct arming *arming = &cq->arming;

	arming->dbrec = dbrec;
	if (arming->events > 0 && sequence == arming->events % ARM_SEQUENCES)
		return;
	if ((command != ARM_SOLICITED && command != ARM_NEXT) ||
	    sequence != (arming->events + 1) % ARM_SEQUENCES || is_ahead(index, cq->producer)) {
		rule_broken(RULE_BAD_DOORBELL, &cq->base,
			    "armed with command %u, sequence number %u and index %u, after %u "
			    "events and %u entries",
			    command, sequence, index, arming->events,
			    cq->producer & CQ_RECORD_MASK);
		return;
	}
	if (arming->command != ARM_NEXT)
		arming->command = command;
	if (command == ARM_NEXT ? is_ahead(cq->producer, index)
				: arming->has_error && is_ahead(arming->error_end, index))
		fire(cq);
}

/*
 * The doorbell's first word is the arm record with the CQ's number in place of the index. Its
 * second word is the index.
 */
static void
check_doorbell(const struct cq *cq, const uint32_t doorbell[2], uint32_t dbrec)
{
	uint32_t joined = doorbell[0];

	set((uint8_t *)&joined, ARM_INDEX, field_of(doorbell[1], ARM_INDEX));
	if (joined != dbrec)
		rule_broken(RULE_BAD_DOORBELL, &cq->base,
			    "the doorbell says %#x, but the arm record %#x", be32toh(joined),
			    be32toh(dbrec));
}

void
mlx4_arm_doorbell(struct cq *cq, const uint32_t doorbell[2])
{
	const bool named = doorbell != NULL;
	uint32_t dbrec;

	if (named ? !window_reach(&cq->dbrec, &cq->base) : window_is_stale(&cq->dbrec))
		return;
	dbrec = arm_record(cq);
	/* With a device thread, the record may belong to the next doorbell already. */
	if (named && sim.config.stepped)
		check_doorbell(cq, doorbell, dbrec);
	if (named || dbrec != cq->arming.dbrec)
		arm(cq, dbrec);
}

void
mlx4_arm_watch(struct cq *cq)
{
	if (!cq->has_listener || window_is_stale(&cq->dbrec) || arm_record(cq) == cq->arming.dbrec)
		return;
	cq->arming.dbrec = arm_record(cq);
	rule_broken(RULE_MISSING_DOORBELL, &cq->base,
		    "its arm record has changed, but no doorbell has followed");
}

/*
 * No Ethernet frame is solicited, so only an error fires a CQ that is armed for solicited events.
 */
void
mlx4_arm_completion(struct cq *cq, bool error)
{
	if (error) {
		cq->arming.has_error = true;
		cq->arming.error_end = cq->producer;
	}
	if (cq->arming.command == ARM_NEXT || (cq->arming.command == ARM_SOLICITED && error))
		fire(cq);
}
