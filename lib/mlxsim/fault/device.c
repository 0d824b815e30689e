/* SPDX-License-Identifier: BSD-3-Clause */

/* Faults of queues and of whole adapters. */

#include <string.h>

#include "fault.h"
#include "queue/completion.h"
#include "uverbs/events.h"
#include "wire/wire.h"

/* Its place among the adapter's queues of that side, from the oldest. */
static unsigned int
place_of(const struct object *queue, enum side side)
{
	unsigned int older = 0;

	for (const struct object *other = LIST_NEXT(queue, link); other != NULL;
	     other = LIST_NEXT(other, link))
		older += queue->nic->family->is_queue(other, side);
	return older;
}

static bool
aims_at(const struct fault *fault, const struct object *queue, enum side side)
{
	return fault->spec.queue == UNSET || fault->spec.queue == place_of(queue, side);
}

enum syndrome
faults_draw_syndrome(struct object *queue, enum side side)
{
	const enum fault_kind kind = side == SIDE_RX ? FAULT_RX_ERROR : FAULT_TX_ERROR;
	struct fault *fault, *struck = NULL;
	struct nic *nic = queue->nic;

	FAULT_FOREACH(fault, nic)
		if (fault->spec.kind == kind && aims_at(fault, queue, side) && fault_strikes(fault))
			struck = fault;
	if (struck == NULL)
		return SYNDROME_NONE;
	if (side == SIDE_RX)
		nic->faults.compresses_errors = struck->spec.compressed;
	queue->struck |= side == SIDE_TX || struck->spec.syndrome != SYNDROME_LENGTH;
	nic->faults.counters.error_completions++;
	fault_report(struck, "syndrome %#x on %s %#x", (unsigned int)struck->spec.syndrome,
		     queue->class->name, queue->number);
	return struck->spec.syndrome;
}

bool
faults_reorder(struct nic *nic, struct deadline *deadline)
{
	struct fault *fault, *struck = NULL;

	FAULT_FOREACH(fault, nic)
		if (fault->spec.kind == FAULT_REORDER && fault_strikes(fault))
			struck = fault;
	if (struck == NULL)
		return false;
	*deadline = fault_deadline(struck);
	nic->faults.counters.reordered++;
	fault_report(struck, "a completion of a shared ring is withheld");
	return true;
}

/* These return false if the fault has to wait. */
static bool
fail_queue(struct nic *nic, struct fault *fault, enum side side)
{
	struct object *object, *chosen = NULL;
	unsigned int candidates = 0;

	LIST_FOREACH(object, &nic->objects, link)
		if (nic->family->is_queue(object, side) && nic->family->is_ready(object) &&
		    aims_at(fault, object, side) && fault_random(fault) % ++candidates == 0)
			chosen = object;
	if (chosen == NULL)
		return false;
	nic->family->fail_queue(chosen);
	chosen->struck = true;
	if (side == SIDE_RX)
		nic->faults.compresses_errors = fault->spec.compressed;
	nic->faults.counters.queue_errors++;
	fault_report(fault, "%s %#x goes to ERR", chosen->class->name, chosen->number);
	return true;
}

static bool
stall(struct nic *nic, const struct fault *fault)
{
	nic->faults.stall = (struct effect){true, fault_deadline(fault)};
	nic->faults.counters.stalls++;
	fault_report(fault, "the adapter stops working");
	return true;
}

static const char *
outcome(int ret)
{
	return ret == 0 ? "done" : strerror(-ret);
}

static bool
flap(struct nic *nic, const struct fault *fault)
{
	const unsigned int port = fault->spec.port;
	const int ret = wire_set_cable(nic, port, false);

	nic->faults.flaps[port - 1] = (struct effect){ret == 0, fault_deadline(fault)};
	nic->faults.counters.link_flaps += ret == 0;
	fault_report(fault, "pulling the cable of port %u: %s", port, outcome(ret));
	return true;
}

static bool
remove_adapter(struct nic *nic, const struct fault *fault)
{
	const int ret = events_remove_adapter(nic);

	nic->faults.counters.removals += nic->removed;
	fault_report(fault, "removing the adapter: %s", outcome(ret));
	return true;
}

static bool
take_effect(struct nic *nic, struct fault *fault)
{
	switch (fault->spec.kind) {
	case FAULT_RX_QUEUE_ERROR:
		return fail_queue(nic, fault, SIDE_RX);
	case FAULT_TX_QUEUE_ERROR:
		return fail_queue(nic, fault, SIDE_TX);
	case FAULT_STALL:
		return stall(nic, fault);
	case FAULT_LINK_FLAP:
		return flap(nic, fault);
	default:
		return remove_adapter(nic, fault);
	}
}

void
faults_apply(struct nic *nic)
{
	struct fault *fault;

	FAULT_FOREACH(fault, nic)
		if (fault->pending)
			fault->pending = !nic->removed && !take_effect(nic, fault);
}

static bool
is_under_way(const struct nic *nic, const struct fault *fault)
{
	if (fault->spec.kind == FAULT_STALL && nic->faults.stall.active)
		return true;
	if (fault->spec.kind == FAULT_LINK_FLAP && nic->faults.flaps[fault->spec.port - 1].active)
		return true;
	return fault->pending;
}

void
faults_trigger(struct nic *nic, enum trigger trigger)
{
	struct fault *fault;

	FAULT_FOREACH(fault, nic)
		if (fault->spec.on == trigger && !is_under_way(nic, fault))
			fault->pending = fault_strikes(fault);
}

bool
faults_cut_frame(struct nic *nic, unsigned int port)
{
	const struct fault *fault;

	faults_trigger(nic, ON_FRAME);
	FAULT_FOREACH(fault, nic)
		if (fault->pending &&
		    (fault->spec.kind == FAULT_REMOVE ||
		     (fault->spec.kind == FAULT_LINK_FLAP && fault->spec.port == port)))
			return true;
	return false;
}

static bool
ends(struct effect *effect)
{
	if (!effect->active || !deadline_has_passed(&effect->end))
		return false;
	effect->active = false;
	return true;
}

void
faults_expire(struct nic *nic)
{
	ends(&nic->faults.stall);
	if (ends(&nic->faults.delay))
		completions_release(nic);
	for (unsigned int port = 1; port <= nic->config->port_count; port++)
		if (ends(&nic->faults.flaps[port - 1]))
			wire_set_cable(nic, port, true);
}

void
faults_begin_pass(struct nic *nic)
{
	faults_expire(nic);
	faults_trigger(nic, ON_PASS);
	faults_apply(nic);
}
