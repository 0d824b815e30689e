/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow_tables.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "device/mlx5/firmware.h"

#define LOG_TABLE_SIZE 16
#define TABLE_SIZE (1 << LOG_TABLE_SIZE)
#define LARGE_GROUPS 6
#define LARGE_GROUP_SIZE (TABLE_SIZE / (LARGE_GROUPS + 1))
#define LEVELS (LEVEL_LEFTOVERS + 1)
/* One more destination or counter than firmware takes, so that the refusal is firmware's. */
#define MAX_TARGETS ((1 << LOG_MAX_DESTINATIONS) + 2)

struct auto_group {
	union match mask;
	unsigned int criteria;
	uint32_t id;
	unsigned int first;
	unsigned int size;
	unsigned int entries;
};

/* Its number is its type and its level. */
struct auto_table {
	struct object base;
	enum table_type type;
	unsigned int level;
	uint32_t id; /* 0 until firmware has made the table */
	struct auto_group *large[LARGE_GROUPS]; /* oldest first */
	unsigned int large_count;
	struct index entries; /* by the hashes of their masks and values */
	/* For each index: whether a group covers it, and whether an entry has it. */
	bool grouped[TABLE_SIZE];
	bool filled[TABLE_SIZE];
};

struct shared_target {
	struct target target;
	unsigned int rules;
};

struct shared_entry {
	struct index_entry by_hash;
	struct auto_table *table;
	struct auto_group *group;
	unsigned int index;
	union match value;
	struct treatment treatment;
	unsigned int rules;
	struct shared_target *targets;
	unsigned int target_count;
};

static void release_table(struct object *object);

static struct object_class auto_table_class = {
	.name = "priority",
	.size = sizeof(struct auto_table),
	.first_number = TABLE_TYPES * LEVELS,
	.limit = TABLE_TYPES * LEVELS,
	.implicit = true,
	.release = release_table,
};

/* The errors are those of Linux's cmd_status_to_err(). */
int
kernel_flow_command(struct nic *nic, enum opcode opcode, uint8_t *in, size_t length, uint32_t *id)
{
	uint8_t reply[HEADER_SIZE] = {0};
	struct mailbox mailbox = {
		.context = &nic->kernel,
		.in = in,
		.in_length = length,
		.out = reply,
		.out_length = sizeof(reply),
	};

	set(in, IN_OPCODE, opcode);
	firmware_execute(&mailbox);
	if (mailbox.status != STATUS_OK)
		return mailbox.status == STATUS_LIMIT ? -ENOMEM : -EINVAL;
	if (id != NULL)
		*id = get(reply, OUT_NUMBER);
	return 0;
}

static int
table_command(const struct auto_table *table, enum opcode opcode, uint8_t *in, size_t length,
	      uint32_t *id)
{
	set(in, FLOW_TABLE_TYPE, table->type);
	set(in, FLOW_TABLE_ID, table->id);
	return kernel_flow_command(table->base.nic, opcode, in, length, id);
}

static struct auto_table *
table_at(const struct nic *nic, enum table_type type, unsigned int level)
{
	return object_by_number(&nic->kernel, &auto_table_class, type * LEVELS + level);
}

/* Returns the table before this one for a step of -1, or after it for a step of 1, or NULL. */
static struct auto_table *
neighbour(const struct auto_table *table, int step)
{
	struct auto_table *found = NULL;

	for (unsigned int level = table->level + step; found == NULL && level < LEVELS;
	     level += step)
		found = table_at(table->base.nic, table->type, level);
	return found;
}

static void
describe_miss(uint8_t *in, const struct auto_table *next)
{
	if (next == NULL)
		return;
	set(in, TABLE_MISS_ACTION, MISS_FORWARD);
	set(in, TABLE_MISS_ID, next->id);
}

/* Makes the table before this one, or else the root, lead to "next". */
static void
lead_to(const struct auto_table *table, const struct auto_table *next)
{
	const struct auto_table *previous = neighbour(table, -1);
	uint8_t in[FLOW_MAILBOX_SIZE] = {0};

	if (previous != NULL) {
		set(in, TABLE_MODIFY_MASK, MODIFY_TABLE_MISS);
		describe_miss(in, next);
		table_command(previous, MODIFY_FLOW_TABLE, in, sizeof(in), NULL);
	} else if (next != NULL) {
		table_command(next, SET_FLOW_TABLE_ROOT, in, sizeof(in), NULL);
	}
}

static int
create_table(struct auto_table *table)
{
	const struct nic_config *config = table->base.nic->config;
	/* In switchdev mode, Linux leaves tunnels to the e-switch. */
	const unsigned int actions = config->switchdev ? 0 : table_actions(config, table->type);
	uint8_t in[FLOW_MAILBOX_SIZE] = {0};
	int ret;

	set(in, TABLE_LEVEL, table->level);
	set(in, TABLE_LOG_SIZE, LOG_TABLE_SIZE);
	set(in, TABLE_REFORMAT, !!(actions & ACTION_REFORMAT));
	set(in, TABLE_DECAP, !!(actions & ACTION_DECAP));
	describe_miss(in, neighbour(table, 1));
	ret = table_command(table, CREATE_FLOW_TABLE, in, sizeof(in), &table->id);
	if (ret == 0)
		lead_to(table, table);
	return ret;
}

static void
release_table(struct object *object)
{
	const struct auto_table *table = (const struct auto_table *)object;
	uint8_t in[FLOW_MAILBOX_SIZE] = {0};

	if (table->id == 0)
		return;
	lead_to(table, neighbour(table, 1));
	table_command(table, DESTROY_FLOW_TABLE, in, sizeof(in), NULL);
}

int
flow_tables_use(struct object *user, enum table_type type, unsigned int level)
{
	struct auto_table *table = table_at(user->nic, type, level);

	if (table == NULL) {
		int ret;

		table = object_create(&user->nic->kernel, &auto_table_class);
		table->type = type;
		table->level = level;
		object_renumber(&table->base, type * LEVELS + level);
		ret = create_table(table);
		if (ret < 0) {
			object_destroy(&table->base);
			return ret;
		}
	}
	object_use(user, &table->base);
	return table->id;
}

/* Returns the first index from which this many are in no group, or -1. */
static int
first_gap(const struct auto_table *table, unsigned int size)
{
	const bool *const end = table->grouped + TABLE_SIZE;

	for (const bool *at = table->grouped;;) {
		const bool *gap = memchr(at, false, end - at);

		if (gap == NULL || end - gap < (ptrdiff_t)size)
			return -1;
		at = memchr(gap, true, size);
		if (at == NULL)
			return gap - table->grouped;
	}
}

static int
create_group(struct auto_table *table, const struct rule_request *request,
	     struct auto_group **result)
{
	const unsigned int size = table->large_count < LARGE_GROUPS ? LARGE_GROUP_SIZE : 1;
	const int first = first_gap(table, size);
	uint8_t in[GROUP_MAILBOX_SIZE] = {0};
	struct auto_group *group;
	uint32_t id;
	int ret;

	if (first < 0) {
		refuse(ENOSPC, "the table of this priority has no room for another group");
		return -ENOSPC;
	}
	set(in, GROUP_FIRST_INDEX, first);
	set(in, GROUP_LAST_INDEX, first + size - 1);
	set(in, GROUP_CRITERIA, request->criteria);
	memcpy(field_at(in, GROUP_MASK), &request->mask, sizeof(request->mask));
	ret = table_command(table, CREATE_FLOW_GROUP, in, sizeof(in), &id);
	if (ret < 0)
		return ret;
	group = *result = must_zalloc(sizeof(*group));
	*group = (struct auto_group){request->mask, request->criteria, id, first, size, 0};
	memset(table->grouped + first, true, size);
	if (size > 1)
		table->large[table->large_count++] = group;
	return 0;
}

static void
destroy_group(struct auto_table *table, struct auto_group *group)
{
	uint8_t in[FLOW_MAILBOX_SIZE] = {0};
	unsigned int kept = 0;

	set(in, GROUP_ID, group->id);
	table_command(table, DESTROY_FLOW_GROUP, in, sizeof(in), NULL);
	memset(table->grouped + group->first, false, group->size);
	for (unsigned int i = 0; i < table->large_count; i++)
		if (table->large[i] != group)
			table->large[kept++] = table->large[i];
	table->large_count = kept;
	free(group);
}

static bool
group_suits(const struct auto_group *group, const struct rule_request *request)
{
	return group->criteria == request->criteria && match_equal(&group->mask, &request->mask);
}

/* Linux tries the newest group first. A group of one is full for as long as it exists. */
static int
find_room(struct auto_table *table, const struct rule_request *request, struct auto_group **group)
{
	for (unsigned int i = table->large_count; i-- > 0;) {
		*group = table->large[i];
		if ((*group)->entries < (*group)->size && group_suits(*group, request))
			return 0;
	}
	return create_group(table, request, group);
}

/* Creates the entry in firmware, or modifies it. */
static int
send_entry(const struct shared_entry *entry, bool exists)
{
	uint8_t in[ENTRY_MAILBOX_SIZE + MAX_TARGETS * TARGET_SIZE];
	const size_t length = ENTRY_MAILBOX_SIZE + entry->target_count * TARGET_SIZE;
	unsigned int destinations = 0, counters = 0;

	memset(in, 0, length);
	for (unsigned int i = 0; i < entry->target_count; i++) {
		const struct target *target = &entry->targets[i].target;
		const bool counts = target->kind == TARGET_FLOW_COUNTER;
		uint8_t *place = counts ? in + length - ++counters * TARGET_SIZE
					: in + ENTRY_MAILBOX_SIZE + destinations++ * TARGET_SIZE;

		set(place, DESTINATION_TYPE, target->kind);
		set(place, counts ? TARGET_COUNTER : DESTINATION_ID, target->id);
	}
	set(in, IN_OP_MOD, exists ? OP_MOD_MODIFY_ENTRY : 0);
	set(in, ENTRY_MODIFY_MASK, exists ? MODIFY_ENTRY_ALL : 0);
	set(in, ENTRY_INDEX, entry->index);
	set(in, ENTRY_GROUP, entry->group->id);
	set(in, ENTRY_ACTIONS, entry->treatment.actions | (counters > 0 ? ACTION_COUNT : 0));
	set(in, ENTRY_FLOW_TAG, entry->treatment.flow_tag);
	set(in, ENTRY_REWRITE, entry->treatment.rewrite);
	set(in, ENTRY_REFORMAT, entry->treatment.reformat);
	set(in, ENTRY_DESTINATION_COUNT, destinations);
	set(in, ENTRY_COUNTER_COUNT, counters);
	memcpy(field_at(in, ENTRY_VALUE), &entry->value, sizeof(entry->value));
	return table_command(entry->table, SET_FLOW_TABLE_ENTRY, in, length, NULL);
}

/* Adds a rule to an entry, or with a step of -1 takes it out. Returns whether its list changed. */
static bool
count_rule(struct shared_entry *entry, const struct placement *placement, int step)
{
	bool changed = false;

	entry->rules += step;
	for (const struct target *target = placement->targets;
	     target < placement->targets + ARRAY_SIZE(placement->targets); target++) {
		unsigned int i = 0;

		if (target->kind == TARGET_NONE)
			continue;
		while (i < entry->target_count && (entry->targets[i].target.kind != target->kind ||
						   entry->targets[i].target.id != target->id))
			i++;
		if (i == entry->target_count) {
			entry->targets = must_realloc(
				entry->targets, ++entry->target_count * sizeof(*entry->targets));
			entry->targets[i] = (struct shared_target){*target, 0};
			changed = true;
		}
		entry->targets[i].rules += step;
		if (entry->targets[i].rules == 0) {
			entry->targets[i] = entry->targets[--entry->target_count];
			changed = true;
		}
	}
	return changed;
}

static void
free_entry(struct shared_entry *entry)
{
	struct auto_table *table = entry->table;

	index_remove(&table->entries, &entry->by_hash);
	table->filled[entry->index] = false;
	if (--entry->group->entries == 0)
		destroy_group(table, entry->group);
	free(entry->targets);
	free(entry);
}

static uint64_t
hash_of(const struct rule_request *request)
{
	const uint64_t words = match_words(&request->mask);

	return match_hash(&request->mask, words, &request->value) +
	       3 * match_hash(&request->mask, words, &request->mask);
}

static int
create_entry(struct auto_table *table, const struct rule_request *request,
	     struct placement *placement)
{
	struct shared_entry *entry;
	struct auto_group *group;
	const bool *place;
	int ret = find_room(table, request, &group);

	if (ret != 0)
		return ret;
	place = memchr(table->filled + group->first, false, group->size);
	entry = must_zalloc(sizeof(*entry));
	entry->table = table;
	entry->group = group;
	entry->index = place - table->filled;
	entry->value = request->value;
	entry->treatment = request->treatment;
	table->filled[entry->index] = true;
	group->entries++;
	index_add(&table->entries, &entry->by_hash, hash_of(request));
	count_rule(entry, placement, 1);
	ret = send_entry(entry, false);
	if (ret < 0)
		free_entry(entry);
	else
		placement->entry = entry;
	return ret;
}

static bool
has_counter(const struct shared_entry *entry)
{
	for (unsigned int i = 0; i < entry->target_count; i++)
		if (entry->targets[i].target.kind == TARGET_FLOW_COUNTER)
			return true;
	return false;
}

static int
join_entry(struct shared_entry *entry, const struct rule_request *request,
	   struct placement *placement)
{
	const struct treatment *have = &entry->treatment, *want = &request->treatment;
	int ret = 0;

	if (((have->actions ^ want->actions) & (ACTION_DROP | ACTION_EDITS)) ||
	    have->rewrite != want->rewrite || have->reformat != want->reformat ||
	    (request->has_tag && have->flow_tag != want->flow_tag))
		return refuse(EEXIST, "an equal rule has another action or tag");
	if (have->actions != want->actions)
		return refuse(EINVAL, "an entry that would both allow and forward");
	/* Linux lists a destination once, but a counter once for each rule. */
	if (request->counter.kind != TARGET_NONE && has_counter(entry))
		return refuse(EINVAL,
			      "an equal rule counts too, and an entry has only one counter");
	if (count_rule(entry, placement, 1))
		ret = entry->target_count <= MAX_TARGETS ? send_entry(entry, true) : -EINVAL;
	if (ret < 0)
		count_rule(entry, placement, -1);
	else
		placement->entry = entry;
	return ret;
}

int
flow_tables_add(struct object *rule, const struct rule_request *request,
		struct placement *placement)
{
	const int ret = flow_tables_use(rule, request->type, request->level);
	struct auto_table *table = table_at(rule->nic, request->type, request->level);

	if (ret < 0)
		return ret;
	*placement = (struct placement){.targets = {request->destination, request->counter}};
	for (struct index_entry *at = index_find(&table->entries, hash_of(request)); at != NULL;
	     at = index_next(at)) {
		struct shared_entry *entry = CONTAINER_OF(at, struct shared_entry, by_hash);

		if (group_suits(entry->group, request) &&
		    match_equal(&entry->value, &request->value))
			return join_entry(entry, request, placement);
	}
	return create_entry(table, request, placement);
}

void
flow_tables_remove(struct placement *placement)
{
	struct shared_entry *entry = placement->entry;
	uint8_t in[FLOW_MAILBOX_SIZE] = {0};
	bool changed;

	if (entry == NULL)
		return;
	changed = count_rule(entry, placement, -1);
	if (entry->rules == 0) {
		set(in, ENTRY_INDEX, entry->index);
		table_command(entry->table, DELETE_FLOW_TABLE_ENTRY, in, sizeof(in), NULL);
		free_entry(entry);
	} else if (changed) {
		send_entry(entry, true);
	}
}
