/* SPDX-License-Identifier: BSD-3-Clause */

/* Flow tables and their groups. */

#include "flow_table.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/*
 * By Linux's fs_ft_pool.c, firmware has a pool of tables for each of these sizes, and each pool has
 * room for 2^24 entries. ASSUMED: a table takes the next size up, and gets nothing from another
 * pool when its own is empty. One above the largest size takes as much of that pool as it needs.
 */
static const unsigned int log_pool_sizes[TABLE_POOLS] = {0, 7, 16, 20, 22};
#define POOL_ROOM (1U << 24)

static unsigned int
pool_of(const struct flow_table *table)
{
	unsigned int pool = 0;

	while (pool + 1 < TABLE_POOLS && log_pool_sizes[pool] < table->log_size)
		pool++;
	return pool;
}

static uint32_t
room_of(const struct flow_table *table)
{
	const unsigned int log_size = log_pool_sizes[pool_of(table)];

	return 1U << (log_size > table->log_size ? log_size : table->log_size);
}

/* Linux destroys its last root without disconnecting it first. */
static void
release_table(struct object *object)
{
	struct flow_table *table = (struct flow_table *)object;
	struct steering *steering = table->steering;

	if (steering == NULL)
		return;
	if (steering->tables[table->type].root == table)
		steering->tables[table->type].root = NULL;
	if (table->level == 0)
		steering->tables[table->type].at_level_0 = NULL;
	steering->pooled[pool_of(table)] -= room_of(table);
	steering_release(steering);
}

struct object_class flow_table_class = {
	.name = "flow table",
	.kind = KIND_FIRMWARE,
	.size = sizeof(struct flow_table),
	.first_number = 0xd0000,
	.limit = 1 << LOG_MAX_TABLES,
	.release = release_table,
};

struct object *
flow_table_subject(const struct mailbox *mailbox)
{
	struct flow_table *table = object_by_number(mailbox->context, &flow_table_class,
						    get(mailbox->in, FLOW_TABLE_ID));

	if (table == NULL || table->type != get(mailbox->in, FLOW_TABLE_TYPE) ||
	    get(mailbox->in, FLOW_OTHER_VPORT))
		return NULL;
	return &table->base;
}

struct flow_table *
flow_table_named(struct mailbox *mailbox)
{
	struct object *table = flow_table_subject(mailbox);

	if (table == NULL) {
		FLOW_BAD(mailbox, "this context has no flow table %#" PRIx64 " of type %" PRIu64,
			 get(mailbox->in, FLOW_TABLE_ID), get(mailbox->in, FLOW_TABLE_TYPE));
		mailbox->status = STATUS_BAD_RESOURCE;
	}
	return (struct flow_table *)table;
}

bool
flow_table_may_lead(struct mailbox *mailbox, const struct flow_table *from,
		    const struct flow_table *to, bool ignore_level)
{
	if (to->type != from->type)
		return FLOW_BAD(mailbox, "table %#x is of another type", to->base.number);
	if (to->level <= (ignore_level ? 0 : from->level))
		return FLOW_BAD(mailbox, "a table of level %u cannot lead to one of level %u",
				from->level, to->level);
	return true;
}

static bool
set_miss(struct mailbox *mailbox, struct flow_table *table)
{
	const unsigned int action = get(mailbox->in, TABLE_MISS_ACTION);
	struct flow_table *miss = NULL;

	if (action > MISS_FORWARD)
		return FLOW_UNADVERTISED(mailbox, "miss action %u", action);
	if (action == MISS_FORWARD) {
		miss = flow_find(mailbox, &flow_table_class, get(mailbox->in, TABLE_MISS_ID));
		if (miss == NULL || !flow_table_may_lead(mailbox, table, miss, false))
			return false;
	}
	object_drop_uses(&table->base);
	if (miss != NULL)
		object_use(&table->base, &miss->base);
	table->miss = miss;
	return true;
}

static bool
read_actions(struct mailbox *mailbox, struct flow_table *table)
{
	const unsigned int optional = ACTION_REFORMAT | ACTION_DECAP;
	const unsigned int asked = get(mailbox->in, TABLE_REFORMAT) * ACTION_REFORMAT |
				   get(mailbox->in, TABLE_DECAP) * ACTION_DECAP;
	const unsigned int possible = table_actions(table->base.nic->config, table->type);

	if (asked & ~possible)
		return FLOW_UNADVERTISED(mailbox, "decap_en or reformat_en in this type of table");
	table->actions = (possible & ~optional) | asked;
	return true;
}

bool
flow_table_create(struct mailbox *mailbox)
{
	const uint8_t *in = mailbox->in;
	struct flow_table *table = (struct flow_table *)mailbox->object;
	const struct steering *steering = steering_of(table->base.nic);

	if (get(in, FLOW_TABLE_TYPE) >= TABLE_TYPES || get(in, FLOW_OTHER_VPORT))
		return FLOW_UNADVERTISED(mailbox,
					 "a table other than the function's own NIC tables");
	if (get(in, TABLE_SOFTWARE_OWNED) || get(in, TABLE_TERMINATES))
		return FLOW_UNADVERTISED(mailbox, "software steering, or a termination table");
	table->type = get(in, FLOW_TABLE_TYPE);
	table->level = get(in, TABLE_LEVEL);
	table->log_size = get(in, TABLE_LOG_SIZE);
	if (table->log_size > LOG_MAX_TABLE_SIZE)
		return FLOW_UNADVERTISED(mailbox, "a table of 2^%u entries", table->log_size);
	if (table->level == 0 && steering != NULL &&
	    steering->tables[table->type].at_level_0 != NULL)
		return FLOW_BAD(mailbox, "a second table of level 0");
	if (steering != NULL && steering->pooled[pool_of(table)] + room_of(table) > POOL_ROOM)
		return flow_exhausted(mailbox, "tables of that size");
	if (!read_actions(mailbox, table) || !set_miss(mailbox, table))
		return false;
	table->steering = steering_hold(table->base.nic);
	table->steering->pooled[pool_of(table)] += room_of(table);
	if (table->level == 0)
		table->steering->tables[table->type].at_level_0 = table;
	return true;
}

bool
flow_table_modify(struct mailbox *mailbox)
{
	if (get(mailbox->in, TABLE_MODIFY_MASK) != MODIFY_TABLE_MISS)
		return FLOW_UNADVERTISED(mailbox, "changing other than the miss of a table");
	return set_miss(mailbox, (struct flow_table *)mailbox->object);
}

bool
flow_table_set_root(struct mailbox *mailbox)
{
	const unsigned int type = get(mailbox->in, FLOW_TABLE_TYPE);
	struct flow_table *table = NULL;
	struct steering *steering;

	if (type >= TABLE_TYPES)
		return FLOW_UNADVERTISED(mailbox, "tables of type %u", type);
	if (get(mailbox->in, IN_OP_MOD) != OP_MOD_DISCONNECT_ROOT) {
		table = flow_table_named(mailbox);
		if (table == NULL)
			return false;
	}
	steering = steering_hold(mailbox->context->nic);
	steering->tables[type].root = table;
	steering_release(steering);
	return true;
}

/* Groups that overlap compare as equal. */
static int
compare_ranges(const void *left, const void *right)
{
	const struct flow_group *a = left, *b = right;

	return (a->first_index > b->last_index) - (a->last_index < b->first_index);
}

static struct flow_mask *
share_mask(struct flow_table *table, const union match *bits)
{
	const uint64_t words = match_words(bits);
	const uint64_t hash = match_hash(bits, words, bits);
	struct flow_mask *mask;

	for (struct index_entry *at = index_find(&table->masks_by_hash, hash); at != NULL;
	     at = index_next(at)) {
		mask = CONTAINER_OF(at, struct flow_mask, by_hash);
		if (match_equal(&mask->bits, bits))
			return mask;
	}
	mask = must_zalloc(sizeof(*mask));
	mask->bits = *bits;
	mask->words = words;
	LIST_INSERT_HEAD(&table->masks, mask, link);
	index_add(&table->masks_by_hash, &mask->by_hash, hash);
	return mask;
}

static void
release_group(struct object *object)
{
	struct flow_group *group = (struct flow_group *)object;
	struct flow_mask *mask = group->mask;

	if (mask == NULL)
		return;
	tdelete(group, &group->table->groups, compare_ranges);
	if (--mask->groups > 0)
		return;
	LIST_REMOVE(mask, link);
	index_remove(&group->table->masks_by_hash, &mask->by_hash);
	free(mask);
}

struct object_class flow_group_class = {
	.name = "flow group",
	.kind = KIND_FIRMWARE,
	.size = sizeof(struct flow_group),
	.first_number = 0x100000,
	.limit = 1 << 23,
	.release = release_group,
};

struct object *
flow_group_subject(const struct mailbox *mailbox)
{
	struct flow_group *group =
		object_by_number(mailbox->context, &flow_group_class, get(mailbox->in, GROUP_ID));

	return group != NULL && &group->table->base == flow_table_subject(mailbox) ? &group->base
										   : NULL;
}

static bool
read_mask(struct mailbox *mailbox, const struct flow_table *table, union match *mask)
{
	const union match supported = match_supported(table->base.nic->config, table->type);
	const uint8_t *parameters = field_at(mailbox->in, GROUP_MASK);
	const int stray = match_stray_bit(parameters, field_bytes(GROUP_MASK), &supported);

	memcpy(mask, parameters, sizeof(*mask));
	if (stray >= 0)
		return FLOW_UNADVERTISED(mailbox, "matching on bit %#x of the mask", stray);
	if (match_criteria(mask) & ~get(mailbox->in, GROUP_CRITERIA))
		return FLOW_BAD(mailbox, "a mask in a section that the criteria leave out");
	return true;
}

bool
flow_group_create(struct mailbox *mailbox)
{
	struct flow_group *group = (struct flow_group *)mailbox->object;
	struct flow_table *table = flow_table_named(mailbox);
	struct flow_group *const *found;
	union match mask;

	if (table == NULL || !read_mask(mailbox, table, &mask))
		return false;
	group->first_index = get(mailbox->in, GROUP_FIRST_INDEX);
	group->last_index = get(mailbox->in, GROUP_LAST_INDEX);
	if (group->first_index > group->last_index || group->last_index >> table->log_size != 0)
		return FLOW_BAD(mailbox, "indexes %u to %u, in a table of 2^%u", group->first_index,
				group->last_index, table->log_size);
	found = tsearch(group, &table->groups, compare_ranges);
	if (found == NULL)
		return flow_exhausted(mailbox, "memory");
	if (*found != group)
		return FLOW_BAD(mailbox, "indexes %u to %u overlap group %#x", group->first_index,
				group->last_index, (*found)->base.number);
	group->table = table;
	group->mask = share_mask(table, &mask);
	group->mask->groups++;
	object_use(&group->base, &table->base);
	return true;
}
