/* SPDX-License-Identifier: BSD-3-Clause */

#include "completion.h"

#include <inttypes.h>

#define MAX_CORRUPT_BYTES 8

struct delayed_write {
	struct cq_write write;
	uint8_t bytes[MAX_CQE_SIZE];
};

void
completion_delay(const struct cq_write *write, const uint8_t *bytes)
{
	struct fault_state *state = &write->cq->nic->faults;
	struct delayed_write *entry;

	if (state->delayed_count == state->delayed_room) {
		state->delayed_room = 2 * state->delayed_room + 1;
		state->delayed = must_realloc(state->delayed, state->delayed_room * sizeof(*entry));
	}
	entry = &state->delayed[state->delayed_count++];
	entry->write = *write;
	memcpy(entry->bytes, bytes, write->size);
}

void
completions_release(struct nic *nic)
{
	struct fault_state *state = &nic->faults;

	for (size_t i = 0; i < state->delayed_count; i++) {
		const struct delayed_write *entry = &state->delayed[i];

		if (window_reach(entry->write.ring, entry->write.cq))
			completion_store(&entry->write, entry->bytes);
	}
	state->delayed_count = 0;
}

void
completions_forget(const struct object *cq)
{
	struct fault_state *state = &cq->nic->faults;
	size_t kept = 0;

	for (size_t i = 0; i < state->delayed_count; i++)
		if (state->delayed[i].write.cq != cq)
			state->delayed[kept++] = state->delayed[i];
	state->delayed_count = kept;
}

static bool
has_part(const struct cqe_map *map, enum cqe_part part)
{
	return part == PART_ANY || part == PART_BYTES || map->fields[part] != 0 ||
	       map->mini_fields[part] != 0;
}

/*
 * Picks a wrong value, mostly near the right one or the ends of the range, where bounds checks
 * fail.
 */
static uint64_t
wild_value(struct fault *fault, uint64_t right, uint64_t mask)
{
	const uint64_t any = fault_random(fault);
	const uint64_t choices[] = {
		0, 1, mask, right + 1, right - 1, right + any % 256, UINT64_C(1) << any % 32, any,
	};
	const uint64_t value = choices[fault_random(fault) % ARRAY_SIZE(choices)] & mask;

	return value != right ? value : ~right & mask;
}

static uint8_t *
any_mini(struct fault *fault, const struct cqe_map *map)
{
	return map->minis + fault_random(fault) % map->mini_count * map->mini_size;
}

static void
corrupt_bytes(struct fault *fault, const struct object *cq, const struct cqe_map *map)
{
	const bool in_mini = map->mini_count > 0 && fault_random(fault) % 2 == 0;
	uint8_t *bytes = in_mini ? any_mini(fault, map) : map->cqe;
	const size_t size = in_mini ? map->mini_size : map->size;
	const size_t first = fault_random(fault) % size;
	size_t end = first + 1 + fault_random(fault) % MAX_CORRUPT_BYTES;

	end = end < size ? end : size;
	for (size_t at = first; at < end; at++)
		bytes[at] ^= 1 + fault_random(fault) % UINT8_MAX;
	fault_report(fault, "bytes %zu to %zu of a %sCQE of CQ %#x", first, end - 1,
		     in_mini ? "mini " : "", cq->number);
}

static void
corrupt_field(struct fault *fault, const struct object *cq, const struct cqe_map *map,
	      enum cqe_part part)
{
	const bool in_mini = map->mini_fields[part] != 0 &&
			     (map->fields[part] == 0 || fault_random(fault) % 2 == 0);
	const uint32_t field = in_mini ? map->mini_fields[part] : map->fields[part];
	const uint64_t mask = (UINT64_C(1) << field_width(field)) - 1;
	uint8_t *bytes = in_mini ? any_mini(fault, map) : map->cqe;
	const uint64_t right = get(bytes, field);

	set(bytes, field,
	    fault->spec.value != UNSET ? fault->spec.value : wild_value(fault, right, mask));
	fault_report(fault, "%s %#" PRIx64 " for %#" PRIx64 " in a %sCQE of CQ %#x",
		     cqe_part_name(part), get(bytes, field), right, in_mini ? "mini " : "",
		     cq->number);
}

static void
corrupt(struct fault *fault, struct object *cq, const struct cqe_map *map)
{
	enum cqe_part part = fault->spec.field;

	while (part == PART_ANY || !has_part(map, part))
		part = fault_random(fault) % PART_ANY;
	if (part == PART_BYTES)
		corrupt_bytes(fault, cq, map);
	else
		corrupt_field(fault, cq, map, part);
	cq->misleading |= 1U << map->side;
	cq->nic->faults.counters.corrupted++;
}

static void
delay(const struct fault *fault, const struct object *cq)
{
	struct fault_state *state = &cq->nic->faults;

	state->delay = (struct effect){true, fault_deadline(fault)};
	state->counters.delays++;
	fault_report(fault, "a completion of CQ %#x waits, and all later ones", cq->number);
}

void
completion_expose(struct object *cq, const struct cqe_map *map)
{
	struct nic *nic = cq->nic;
	struct fault *fault;

	if (context_is_kernel(cq->context))
		return;
	FAULT_FOREACH(fault, nic) {
		const struct fault_spec *spec = &fault->spec;

		if (spec->side != UNSET && spec->side != map->side)
			continue;
		if (spec->kind == FAULT_CORRUPT && has_part(map, spec->field) &&
		    fault_strikes(fault))
			corrupt(fault, cq, map);
		if (spec->kind == FAULT_DELAY && !nic->faults.delay.active && fault_strikes(fault))
			delay(fault, cq);
	}
}
