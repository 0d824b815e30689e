/* SPDX-License-Identifier: BSD-3-Clause */

#include "fault.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "setup/shared.h"

#define MAX_REPORTS_PER_KIND 10

static uint64_t seed;
static bool seed_is_known; /* The user gave the seed, or has been shown it. */
/* Seeds each new fault's own random generator, so that a fault repeats whatever the others do. */
static uint64_t streams;
static uint64_t passes;
static unsigned int clearings;

/* Vigna's SplitMix64. */
static uint64_t
next_random(uint64_t *state)
{
	uint64_t value = *state += UINT64_C(0x9e3779b97f4a7c15);

	value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
	return value ^ value >> 31;
}

uint64_t
fault_random(struct fault *fault)
{
	return next_random(&fault->random);
}

void
faults_set_seed(uint64_t value)
{
	seed = streams = value;
	seed_is_known = true;
}

static const char *
add(const char *text, struct fault_tally *tally)
{
	struct fault fault = {.tally = tally};
	const char *error = fault_parse(&fault.spec, text, &sim.config);
	struct fault_state *state;

	if (error != NULL)
		return error;
	state = &sim.nics[fault.spec.nic].faults;
	fault.random = next_random(&streams);
	state->set = must_realloc(state->set, (state->count + 1) * sizeof(fault));
	state->set[state->count++] = fault;
	return NULL;
}

const char *
faults_init(void)
{
	const char *given = getenv(ENV_SEED);
	const char *list = getenv(ENV_FAULTS);
	const char *error = given != NULL ? seed_parse(&seed, given) : NULL;
	char *copy = list != NULL ? strdup(list) : NULL;
	char *rest = copy;

	streams = seed;
	seed_is_known = list != NULL;
	for (unsigned int i = 0; i < MAX_FAULTS && rest != NULL && error == NULL; i++)
		error = add(strsep(&rest, " "), &shared->faults[i]);
	free(copy);
	return error;
}

/* Drops the faults that can strike no more, so that a program may add faults without end. */
static void
drop_spent(struct nic *nic)
{
	struct fault *fault, *kept = nic->faults.set;

	FAULT_FOREACH(fault, nic)
		if (fault->strikes < fault->spec.count || fault->pending || fault->tally != NULL)
			*kept++ = *fault;
	nic->faults.count = kept - nic->faults.set;
}

int
faults_add(const char *text)
{
	const char *error;

	for (unsigned int i = 0; i < sim.config.nic_count; i++)
		drop_spent(&sim.nics[i]);
	error = add(text, NULL);
	if (error != NULL) {
		dprintf(STDERR_FILENO, "mlxsim: fault %s: %s\n", text, error);
		return -EINVAL;
	}
	if (!seed_is_known)
		dprintf(STDERR_FILENO, SEED_FORMAT, seed);
	seed_is_known = true;
	return 0;
}

void
faults_forget(void)
{
	clearings++;
	for (unsigned int i = 0; i < sim.config.nic_count; i++) {
		sim.nics[i].faults.count = 0;
		sim.nics[i].faults.compresses_errors = false;
	}
}

bool
fault_strikes(struct fault *fault)
{
	const struct fault_spec *spec = &fault->spec;

	if (fault->tally != NULL)
		fault->tally->chances++;
	if (++fault->chances < spec->at || fault->strikes == spec->count ||
	    (fault->chances - spec->at) % spec->every != 0 || fault_random(fault) % spec->rate != 0)
		return false;
	fault->strikes++;
	return true;
}

void
fault_report(const struct fault *fault, const char *format, ...)
{
	static unsigned int reports[FAULT_KINDS];
	const enum fault_kind kind = fault->spec.kind;
	struct nic *nic = &sim.nics[fault->spec.nic];
	char detail[128];
	va_list args;

	nic->faults.counters.injected++;
	if (fault->tally != NULL)
		fault->tally->injected++;
	if (reports[kind] == MAX_REPORTS_PER_KIND)
		return;
	va_start(args, format);
	vsnprintf(detail, sizeof(detail), format, args);
	va_end(args);
	dprintf(STDERR_FILENO, "mlxsim: injected: %s: %s: %s%s\n", fault_name(kind), nic->name,
		detail,
		++reports[kind] == MAX_REPORTS_PER_KIND ? " (no more of these are shown)" : "");
}

struct deadline
fault_deadline(const struct fault *fault)
{
	const struct fault_spec *spec = &fault->spec;

	return (struct deadline){
		.pass = spec->passes == UNSET ? UNSET : passes + spec->passes,
		.ns = spec->ms == UNSET ? UNSET : now_ns() + spec->ms * 1000000,
		.clearings = clearings,
	};
}

bool
deadline_has_passed(const struct deadline *deadline)
{
	return deadline->clearings != clearings || passes >= deadline->pass ||
	       (deadline->ns != UNSET && now_ns() >= deadline->ns);
}

void
faults_count_pass(void)
{
	passes++;
}

/* The queue's index among the adapter's queues of that side, counted from the oldest. */
static unsigned int
place_of(const struct object *queue, enum side side)
{
	unsigned int older = 0;

	for (const struct object *other = LIST_NEXT(queue, link); other != NULL;
	     other = LIST_NEXT(other, link))
		older += queue->nic->family->is_queue(other, side);
	return older;
}

bool
fault_aims_at(const struct fault *fault, const struct object *queue, enum side side)
{
	return fault->spec.queue == UNSET || fault->spec.queue == place_of(queue, side);
}

enum syndrome
faults_draw_syndrome(struct object *queue, enum side side)
{
	const enum fault_kind kind = side == SIDE_RX ? FAULT_RX_ERROR : FAULT_TX_ERROR;
	struct fault *fault, *struck = NULL;
	struct nic *nic = queue->nic;

	if (context_is_kernel(queue->context))
		return SYNDROME_NONE;
	FAULT_FOREACH(fault, nic)
		if (fault->spec.kind == kind && fault_aims_at(fault, queue, side) &&
		    fault_strikes(fault))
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
