/* SPDX-License-Identifier: BSD-3-Clause */

#include "effects.h"

#include <string.h>

#include "device/queue/completion.h"
#include "device/wire/wire.h"

/* Each effect below returns false if it cannot happen yet, so that the fault stays pending. */
static bool
fail_queue(struct nic *nic, struct fault *fault, enum side side)
{
	struct object *object, *chosen = NULL;
	unsigned int candidates = 0;

	LIST_FOREACH(object, &nic->objects, link)
		if (nic->family->is_queue(object, side) && nic->family->is_ready(object) &&
		    fault_aims_at(fault, object, side) && fault_random(fault) % ++candidates == 0)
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
	const int ret = sim.front_end->remove_adapter(nic);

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
concerns(const struct fault_spec *spec, enum command_class class, bool has_status)
{
	return spec->kind == FAULT_COMMAND && (spec->only == UNSET || spec->only == class) &&
	       !(spec->spare_destroys && class == COMMAND_DESTROY) &&
	       (spec->status == UNSET || has_status);
}

const struct fault *
faults_meet_command(struct nic *nic, enum command_class class, bool has_status)
{
	struct fault *fault, *struck = NULL;

	nic->faults.counters.commands++;
	nic->faults.counters.registrations += class == COMMAND_REGISTRATION;
	faults_trigger(nic, ON_COMMAND);
	faults_apply(nic);
	if (nic->removed)
		return NULL;
	FAULT_FOREACH(fault, nic)
		if (concerns(&fault->spec, class, has_status) && fault_strikes(fault))
			struck = fault;
	if (struck != NULL) {
		nic->faults.counters.failed_commands++;
		nic->faults.destroy_failed |= class == COMMAND_DESTROY;
	}
	return struck;
}

static bool
ends(struct effect *effect)
{
	if (!effect->active || !deadline_has_passed(&effect->end))
		return false;
	effect->active = false;
	return true;
}

/* Ends the stalls, delays and flaps whose time is over. */
static void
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

void
faults_clear(void)
{
	faults_forget();
	for (unsigned int i = 0; i < sim.config.nic_count; i++)
		faults_expire(&sim.nics[i]);
}
