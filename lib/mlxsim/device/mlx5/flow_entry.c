/* SPDX-License-Identifier: BSD-3-Clause */

/* The entries of flow tables: SET_FLOW_TABLE_ENTRY, and finding the entry for a frame. */

#include <stdlib.h>
#include <string.h>

#include "flow_edit.h"
#include "flow_table.h"
#include "steering.h"

#define MAX_DESTINATIONS (1 << LOG_MAX_DESTINATIONS)

static void
release_entry(struct object *object)
{
	struct flow_entry *entry = (struct flow_entry *)object;
	struct flow_table *table;

	if (entry->group == NULL)
		return;
	table = entry->group->table;
	index_remove(&table->entries, &entry->by_index);
	index_remove(&entry->group->mask->entries, &entry->by_value);
	table->steering->tables[table->type].entries--;
	free(entry->verdict.destinations);
}

/* Commands name an entry by its table and its index, so its number appears only in reports. */
struct object_class flow_entry_class = {
	.name = "flow entry",
	.kind = KIND_FIRMWARE,
	.size = sizeof(struct flow_entry),
	.limit = UINT32_MAX,
	.release = release_entry,
};

struct object *
flow_entry_subject(const struct mailbox *mailbox)
{
	const struct flow_table *table = (const struct flow_table *)flow_table_subject(mailbox);
	struct index_entry *at =
		table != NULL ? index_find(&table->entries, get(mailbox->in, ENTRY_INDEX)) : NULL;

	return at != NULL ? &CONTAINER_OF(at, struct flow_entry, by_index)->base : NULL;
}

/*
 * Linux gives two entries of one group the same value when it replaces a rule. ASSUMED: the lower
 * index wins there too.
 */
static const struct flow_entry *
first_matching(const struct flow_mask *mask, const union match *value)
{
	const struct flow_entry *best = NULL;

	for (struct index_entry *at =
		     index_find(&mask->entries, match_hash(&mask->bits, mask->words, value));
	     at != NULL; at = index_next(at)) {
		const struct flow_entry *entry = CONTAINER_OF(at, struct flow_entry, by_value);

		if ((best == NULL || entry->index < best->index) &&
		    match_equal_under(&mask->bits, mask->words, &entry->value, value))
			best = entry;
	}
	return best;
}

const struct flow_entry *
flow_entry_matching(const struct flow_table *table, const union match *key)
{
	const struct flow_entry *best = NULL;
	const struct flow_mask *mask;

	LIST_FOREACH(mask, &table->masks, link) {
		const struct flow_entry *entry =
			mask->entries.count > 0 ? first_matching(mask, key) : NULL;

		if (entry != NULL && (best == NULL || entry->index < best->index))
			best = entry;
	}
	return best;
}

static bool
read_actions(struct mailbox *mailbox, const struct flow_table *table, struct verdict *verdict)
{
	const unsigned int actions = get(mailbox->in, ENTRY_ACTIONS);

	if (actions & ~table_actions(table->base.nic->config, table->type))
		return FLOW_UNADVERTISED(mailbox, "actions %#x in this type of table", actions);
	if (actions & ~table->actions)
		return FLOW_BAD(mailbox, "a decap or reformat in a table that was created without");
	verdict->actions = actions;
	verdict->vlan_tag = get(mailbox->in, ENTRY_VLAN_TAG);
	verdict->rewrite = verdict->reformat = NULL;
	if (actions & ACTION_REWRITE) {
		verdict->rewrite =
			flow_find(mailbox, &rewrite_class, get(mailbox->in, ENTRY_REWRITE));
		if (verdict->rewrite == NULL)
			return false;
		if (rewrite_table_type(verdict->rewrite) != table->type)
			return FLOW_BAD(mailbox, "a header modification for another type of table");
	}
	if (actions & ACTION_REFORMAT) {
		verdict->reformat =
			flow_find(mailbox, &reformat_class, get(mailbox->in, ENTRY_REFORMAT));
		if (verdict->reformat == NULL)
			return false;
		if (!reformat_suits(verdict->reformat, table->type))
			return FLOW_UNADVERTISED(mailbox, "this reformat in this type of table");
	}
	return true;
}

static const uint8_t *
target_at(const struct mailbox *mailbox, unsigned int position)
{
	return mailbox->in + ENTRY_MAILBOX_SIZE + position * TARGET_SIZE;
}

static struct object *
read_destination(struct mailbox *mailbox, const struct flow_table *table, const uint8_t *target)
{
	const unsigned int type = get(target, DESTINATION_TYPE);
	struct flow_table *next;

	if (type == DESTINATION_TIR && table->type == TABLE_RX)
		return flow_find(mailbox, &tir_class, get(target, DESTINATION_ID));
	if (type != DESTINATION_TABLE) {
		FLOW_UNADVERTISED(mailbox, "a destination of type %u in this type of table", type);
		return NULL;
	}
	next = flow_find(mailbox, &flow_table_class, get(target, DESTINATION_ID));
	if (next == NULL ||
	    !flow_table_may_lead(mailbox, table, next, get(mailbox->in, ENTRY_IGNORE_LEVEL)))
		return NULL;
	return &next->base;
}

/* verdict->destinations has room for the most that there can be. */
static bool
read_destinations(struct mailbox *mailbox, const struct flow_table *table, struct verdict *verdict)
{
	const unsigned int count = get(mailbox->in, ENTRY_DESTINATION_COUNT);

	if (count > (table->type == TABLE_RX ? MAX_DESTINATIONS : 1))
		return FLOW_UNADVERTISED(mailbox, "%u destinations", count);
	if (count > 1 && table->level > MAX_MULTIPATH_LEVEL)
		return FLOW_BAD(mailbox, "several destinations in a table of level %u",
				table->level);
	verdict->destination_count = count;
	verdict->jumps = false;
	for (unsigned int i = 0; i < count; i++) {
		verdict->destinations[i] = read_destination(mailbox, table, target_at(mailbox, i));
		if (verdict->destinations[i] == NULL)
			return false;
		verdict->jumps |= verdict->destinations[i]->class == &flow_table_class;
	}
	return true;
}

static bool
read_counter(struct mailbox *mailbox, struct verdict *verdict)
{
	const unsigned int count = get(mailbox->in, ENTRY_COUNTER_COUNT);
	uint32_t id;

	verdict->counter = NULL;
	verdict->tally = NULL;
	if (count == 0)
		return true;
	if (count > 1)
		return FLOW_UNADVERTISED(mailbox, "%u counters in one entry", count);
	id = get(target_at(mailbox, get(mailbox->in, ENTRY_DESTINATION_COUNT)), TARGET_COUNTER);
	verdict->tally = flow_counter_find(mailbox->context, id, &verdict->counter);
	return verdict->tally != NULL || flow_lacks(mailbox, &flow_counter_class, id);
}

static bool
check_verdict(struct mailbox *mailbox, const struct flow_table *table,
	      const struct verdict *verdict)
{
	const unsigned int actions = verdict->actions;

	if (__builtin_popcount(actions & ACTION_FATES) != 1)
		return FLOW_BAD(mailbox, "an entry needs exactly one of allow, drop and forward");
	if (!(actions & ACTION_FORWARD) != (verdict->destination_count == 0))
		return FLOW_BAD(mailbox, "the forward action and destinations need each other");
	if (!(actions & ACTION_COUNT) != (verdict->counter == NULL))
		return FLOW_BAD(mailbox, "the count action and a counter need each other");
	if ((actions & ACTION_DROP) && (actions & ACTION_EDITS))
		return FLOW_BAD(mailbox, "an entry that both edits and drops");
	if ((actions & ACTION_DECAP) && (actions & ACTION_REFORMAT))
		return FLOW_BAD(mailbox, "an entry with both a decap and a reformat");
	if ((actions & (ACTION_DECAP | ACTION_REFORMAT)) &&
	    table->base.nic->config->reformat_ends && verdict->jumps)
		return FLOW_UNADVERTISED(mailbox, "a decap or reformat that leads to a table");
	if (verdict->flow_tag != 0 && table->type != TABLE_RX)
		return FLOW_UNADVERTISED(mailbox, "a flow tag in a transmit table");
	return true;
}

static void
adopt_verdict(struct mailbox *mailbox, struct flow_group *group, const struct verdict *verdict)
{
	struct flow_entry *entry = (struct flow_entry *)mailbox->object;
	struct object *const used[] = {&group->base, verdict->rewrite, verdict->reformat,
				       verdict->counter};
	const unsigned int count = verdict->destination_count;

	free(entry->verdict.destinations);
	entry->verdict = *verdict;
	entry->verdict.destinations =
		count > 0 ? must_zalloc(count * sizeof(struct object *)) : NULL;
	object_drop_uses(&entry->base);
	for (size_t i = 0; i < ARRAY_SIZE(used); i++)
		if (used[i] != NULL)
			mailbox_depend(mailbox, used[i]);
	for (unsigned int i = 0; i < count; i++) {
		entry->verdict.destinations[i] = verdict->destinations[i];
		mailbox_depend(mailbox, verdict->destinations[i]);
	}
}

/* Replaces the chosen parts of the entry's verdict, or changes nothing. */
static bool
set_verdict(struct mailbox *mailbox, struct flow_group *group, unsigned int parts)
{
	const uint8_t *in = mailbox->in;
	const struct flow_table *table = group->table;
	const size_t targets = get(in, ENTRY_DESTINATION_COUNT) + get(in, ENTRY_COUNTER_COUNT);
	struct verdict verdict = ((const struct flow_entry *)mailbox->object)->verdict;
	struct object *destinations[MAX_DESTINATIONS];

	if (get(in, ENTRY_EXTENDED_DESTINATIONS))
		return FLOW_UNADVERTISED(mailbox, "extended destinations");
	if (get(in, ENTRY_IGNORE_LEVEL) && !can_ignore_levels(table->base.nic->config))
		return FLOW_UNADVERTISED(mailbox, "ignore_flow_level");
	for (unsigned int i = 0; i < verdict.destination_count; i++)
		destinations[i] = verdict.destinations[i];
	verdict.destinations = destinations;
	if (parts & MODIFY_ENTRY_FLOW_TAG)
		verdict.flow_tag = get(in, ENTRY_FLOW_TAG);
	if (!flow_mailbox_holds(mailbox, ENTRY_MAILBOX_SIZE + targets * TARGET_SIZE) ||
	    ((parts & MODIFY_ENTRY_ACTIONS) && !read_actions(mailbox, table, &verdict)) ||
	    ((parts & MODIFY_ENTRY_DESTINATIONS) && !read_destinations(mailbox, table, &verdict)) ||
	    ((parts & MODIFY_ENTRY_COUNTERS) && !read_counter(mailbox, &verdict)) ||
	    !check_verdict(mailbox, table, &verdict))
		return false;
	adopt_verdict(mailbox, group, &verdict);
	return true;
}

static bool
read_value(struct mailbox *mailbox, const struct flow_group *group, union match *value)
{
	const uint8_t *parameters = field_at(mailbox->in, ENTRY_VALUE);
	const int stray = match_stray_bit(parameters, field_bytes(ENTRY_VALUE), &group->mask->bits);

	memcpy(value, parameters, sizeof(*value));
	return stray < 0 || FLOW_BAD(mailbox, "bit %#x of the value is outside the mask", stray);
}

static bool
check_place(struct mailbox *mailbox, const struct flow_group *group, const struct flow_entry *entry)
{
	const struct flow_table *table = group->table;

	if (entry->index < group->first_index || entry->index > group->last_index)
		return FLOW_BAD(mailbox, "index %u is outside group %#x", entry->index,
				group->base.number);
	if (index_find(&table->entries, entry->index) != NULL)
		return FLOW_BAD(mailbox, "index %u has an entry already", entry->index);
	if (table->steering->tables[table->type].entries >> table->base.nic->config->log_max_flows)
		return flow_exhausted(mailbox, "flow entries");
	return true;
}

bool
flow_entry_create(struct mailbox *mailbox)
{
	struct flow_entry *entry = (struct flow_entry *)mailbox->object;
	struct flow_table *table = flow_table_named(mailbox);
	struct flow_group *group;

	if (table == NULL)
		return false;
	if (get(mailbox->in, IN_OP_MOD) != 0)
		return FLOW_BAD(mailbox, "an unknown opcode modifier");
	group = flow_find(mailbox, &flow_group_class, get(mailbox->in, ENTRY_GROUP));
	if (group == NULL)
		return false;
	if (group->table != table)
		return FLOW_BAD(mailbox, "group %#x is in another table", group->base.number);
	entry->index = get(mailbox->in, ENTRY_INDEX);
	if (!read_value(mailbox, group, &entry->value) || !check_place(mailbox, group, entry) ||
	    !set_verdict(mailbox, group, MODIFY_ENTRY_ALL))
		return false;
	entry->group = group;
	index_add(&table->entries, &entry->by_index, entry->index);
	index_add(&group->mask->entries, &entry->by_value,
		  match_hash(&group->mask->bits, group->mask->words, &entry->value));
	table->steering->tables[table->type].entries++;
	return true;
}

bool
flow_entry_modify(struct mailbox *mailbox)
{
	struct flow_entry *entry = (struct flow_entry *)mailbox->object;
	const unsigned int parts = get(mailbox->in, ENTRY_MODIFY_MASK);
	union match value;

	if (parts & ~MODIFY_ENTRY_ALL)
		return FLOW_UNADVERTISED(mailbox, "modify_enable_mask %#x", parts);
	if (!read_value(mailbox, entry->group, &value))
		return false;
	if (get(mailbox->in, ENTRY_GROUP) != entry->group->base.number ||
	    !match_equal(&value, &entry->value))
		return FLOW_BAD(mailbox, "an entry cannot change its group or its value");
	return set_verdict(mailbox, entry->group, parts);
}
