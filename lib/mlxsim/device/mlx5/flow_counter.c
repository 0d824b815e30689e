/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Flow counters, single or in bulks. A query puts them in its reply, or writes them to memory.
 *
 * ASSUMED: a counter counts a frame as it reaches the entry, before any edit and without its FCS.
 */

#include <stdlib.h>

#include "flow_table.h"

/* net_mlx5 tells the counters of bulks from single ones by this bound. */
#define FIRST_BULK_ID 0x800000
#define BULK_PLACES (FIRST_BULK_ID / COUNTER_BULK)

struct flow_counter {
	struct object base;
	struct steering *steering;
	uint32_t size;
	struct tally *tallies;
};

static void
release_counter(struct object *object)
{
	struct flow_counter *counter = (struct flow_counter *)object;

	if (counter->steering == NULL)
		return;
	counter->steering->counters -= counter->size;
	steering_release(counter->steering);
	free(counter->tallies);
}

struct object_class flow_counter_class = {
	.name = "flow counter",
	.kind = KIND_FIRMWARE,
	.size = sizeof(struct flow_counter),
	.first_number = 0x1000,
	.limit = FIRST_BULK_ID - 0x1000,
	.release = release_counter,
};

static uint32_t
free_bulk_id(const struct nic *nic)
{
	static uint32_t issued;
	uint32_t id;

	do
		id = FIRST_BULK_ID + issued++ % BULK_PLACES * COUNTER_BULK;
	while (object_by_number(&nic->kernel, &flow_counter_class, id) != NULL);
	return id;
}

bool
flow_counter_create(struct mailbox *mailbox)
{
	struct flow_counter *counter = (struct flow_counter *)mailbox->object;
	struct nic *nic = counter->base.nic;
	const unsigned int bulk = get(mailbox->in, FLOW_COUNTER_BULK) * COUNTER_BULK_UNIT;

	if (get(mailbox->in, FLOW_COUNTER_LOG_BULK) != 0)
		return FLOW_UNADVERTISED(mailbox, "flow_counter_bulk_log_size");
	if (bulk != 0 && (bulk != COUNTER_BULK || !can_allocate_bulks(nic->config)))
		return FLOW_UNADVERTISED(mailbox, "a bulk of %u counters", bulk);
	counter->size = bulk != 0 ? bulk : 1;
	counter->steering = steering_hold(nic);
	counter->steering->counters += counter->size;
	if (counter->steering->counters > max_flow_counters(nic->config))
		return flow_exhausted(mailbox, "flow counters");
	counter->tallies = must_zalloc(counter->size * sizeof(struct tally));
	if (bulk != 0)
		object_renumber(&counter->base, free_bulk_id(nic));
	return true;
}

struct tally *
flow_counter_find(const struct context *context, uint32_t id, struct object **object)
{
	const uint32_t offset = id < FIRST_BULK_ID ? 0 : id % COUNTER_BULK;
	struct flow_counter *counter = object_by_number(context, &flow_counter_class, id - offset);

	if (counter == NULL)
		return NULL;
	*object = &counter->base;
	return &counter->tallies[offset];
}

uint32_t
flow_counter_size(const struct object *counter)
{
	return ((const struct flow_counter *)counter)->size;
}

static bool
check_query(struct mailbox *mailbox, uint32_t first, uint32_t asked)
{
	const bool to_memory = get(mailbox->in, FLOW_QUERY_TO_MEMORY);
	const uint32_t count = asked != 0 ? asked : 1;
	struct object *counter;

	if (to_memory && !can_allocate_bulks(mailbox->context->nic->config))
		return FLOW_UNADVERTISED(mailbox, "dump_to_memory");
	if (count > 1 << LOG_MAX_COUNTER_QUERY)
		return FLOW_UNADVERTISED(mailbox, "a query of %u counters", count);
	if (asked != 0 && (first | count) % FLOW_QUERY_ALIGNMENT != 0)
		return FLOW_BAD(mailbox,
				"a bulk query's first id and count must be multiples of %u",
				FLOW_QUERY_ALIGNMENT);
	if (!to_memory && mailbox->out_length < HEADER_SIZE + (size_t)count * TALLY_SIZE) {
		FLOW_BAD(mailbox, "a reply of %zu bytes for %u counters", mailbox->out_length,
			 count);
		mailbox->status = STATUS_BAD_OUTPUT_LENGTH;
		return false;
	}
	/* Linux asks for whole ranges of ids, whoever owns them and whether they are in use. */
	if (asked != 0 && context_is_kernel(mailbox->context))
		return true;
	for (uint32_t id = first; id != first + count; id++)
		if (flow_counter_find(mailbox->context, id, &counter) == NULL)
			return flow_lacks(mailbox, &flow_counter_class, id);
	return true;
}

/*
 * ASSUMED: firmware writes only through a key that the program has made by a command. net_mlx5
 * wraps its MR in such a key for this purpose.
 */
static bool
dump(struct mailbox *mailbox, const uint8_t *values, size_t length)
{
	const uint32_t key = get(mailbox->in, FLOW_QUERY_KEY);
	const struct registration *mr = mr_find(mailbox->context, key);

	if (mr == NULL || mr->umem == NULL)
		return flow_refuse(mailbox, RULE_WRONG_KEY, "CREATE_MKEY has made no key %#x", key);
	if (!dma_write(&(struct dma_agent){&mr->base, mr->pd, false}, key,
		       get(mailbox->in, FLOW_QUERY_ADDRESS), values, length))
		mailbox->status = STATUS_BAD_PARAMETER;
	return mailbox->status == STATUS_OK;
}

bool
flow_counter_query(struct mailbox *mailbox)
{
	static uint8_t dumped[TALLY_SIZE << LOG_MAX_COUNTER_QUERY];
	const uint32_t first = get(mailbox->in, FLOW_QUERY_ID);
	const uint32_t asked = get(mailbox->in, FLOW_QUERY_COUNT);
	const uint32_t count = asked != 0 ? asked : 1;
	uint8_t *values =
		get(mailbox->in, FLOW_QUERY_TO_MEMORY) ? dumped : mailbox->out + HEADER_SIZE;
	struct object *counter;

	if (!check_query(mailbox, first, asked))
		return false;
	for (uint32_t i = 0; i < count; i++) {
		const struct tally *tally =
			flow_counter_find(mailbox->context, first + i, &counter);

		set(values + i * TALLY_SIZE, TALLY_PACKETS, tally != NULL ? tally->packets : 0);
		set(values + i * TALLY_SIZE, TALLY_BYTES, tally != NULL ? tally->bytes : 0);
	}
	if (values == dumped && !dump(mailbox, values, count * TALLY_SIZE))
		return false;
	for (uint32_t i = 0; i < count && get(mailbox->in, FLOW_QUERY_CLEAR); i++) {
		struct tally *tally = flow_counter_find(mailbox->context, first + i, &counter);

		if (tally != NULL)
			*tally = (struct tally){0};
	}
	return true;
}
