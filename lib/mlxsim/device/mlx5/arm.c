/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Arming a CQ.
 *
 * A program writes its request to the second word of the doorbell record, and then to offset 0x20
 * of the CQ's UAR page. It gets one event: at once if its consumer index is behind, and otherwise
 * at the next completion. A request for solicited completions waits for the next error.
 *
 * A request that repeats the last event's sequence number does nothing. One with no doorbell at all
 * gives no event, and is not reported.
 */

#include <string.h>

#include "queues.h"

/*
 * The model writes this over a request that it has taken. No real request has these reserved bits.
 */
#define ARM_TAKEN UINT32_MAX
#define ARM_SEQUENCES 4

static void
fire(struct cq *cq)
{
	cq->armed = false;
	cq->has_fired = true;
	cq->fired_sequence = get(cq->request, ARM_SEQUENCE);
	object_raise(&cq->base, RAISED_COMPLETION);
}

void
arm_completed(struct cq *cq, bool failed)
{
	if (cq->armed && (failed || !get(cq->request, ARM_SOLICITED)))
		fire(cq);
}

/*
 * Doorbells overwrite each other in their page, and a new request may equal the last one in the
 * doorbell record. To tell when a request is new, the model marks each one that it takes. An
 * adapter does not do that.
 */
static uint32_t
take_request(const struct cq *cq)
{
	if (window_is_stale(&cq->dbrec))
		return ARM_TAKEN;
	return __atomic_exchange_n((uint32_t *)(cq->dbrec.addr + RECORD_CQ_ARM), ARM_TAKEN,
				   __ATOMIC_ACQUIRE);
}

void
arm_init(struct cq *cq)
{
	if (cq->uar->page != NULL)
		take_request(cq);
	memset(cq->request, 0xff, sizeof(cq->request));
}

/*
 * ASSUMED: a CQ's first request may have any sequence number. net_mlx5 keeps counting on a new CQ.
 */
static void
arm(struct cq *cq)
{
	const unsigned int sequence = get(cq->request, ARM_SEQUENCE);

	/* The program has not yet read the event that answers this request. */
	if (cq->has_fired && sequence == cq->fired_sequence)
		return;
	if (cq->has_fired && sequence != (cq->fired_sequence + 1) % ARM_SEQUENCES) {
		rule_broken(RULE_BAD_DOORBELL, &cq->base,
			    "armed with sequence number %u after an event for %u", sequence,
			    cq->fired_sequence);
		return;
	}
	cq->armed = true;
	if (get(cq->request, ARM_CONSUMER) != (cq->producer & CQ_INDEX_MASK))
		arm_completed(cq, false);
}

/*
 * Whether a doorbell came without its request in the doorbell record. The device thread may have
 * taken that request already, and even a later one, so only step mode can compare them.
 */
static bool
lacks_request(const struct cq *cq, const uint8_t *doorbell)
{
	if (window_is_stale(&cq->dbrec))
		return false;
	if (sim.config.stepped)
		return memcmp(doorbell, cq->request, sizeof(cq->request)) != 0;
	return !cq->armed && !cq->has_fired;
}

static void
report_missing_request(const struct cq *cq)
{
	rule_broken(RULE_BAD_DOORBELL, &cq->base, "armed without a request in its record");
}

void
arm_trapped(struct cq *cq, const uint8_t *doorbell)
{
	if (memcmp(doorbell, cq->dbrec.addr + RECORD_CQ_ARM, sizeof(cq->request)) != 0) {
		report_missing_request(cq);
		return;
	}
	memcpy(cq->request, doorbell, sizeof(cq->request));
	arm(cq);
}

void
arm_doorbell(struct cq *cq, const uint8_t *doorbell)
{
	const uint32_t request = take_request(cq);

	if (request != ARM_TAKEN) {
		memcpy(cq->request, &request, sizeof(request));
		arm(cq);
	} else if (doorbell != NULL && lacks_request(cq, doorbell)) {
		report_missing_request(cq);
	}
}
