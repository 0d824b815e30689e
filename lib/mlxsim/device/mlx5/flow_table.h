/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Flow tables, their groups and entries, and counters, as firmware keeps them.
 *
 * A group gives a mask to a range of a table's indexes. An entry has an index, a value and actions.
 * Of the entries that a frame matches, the one with the lowest index wins.
 *
 * The manual's page "mlxsim-steering" lists what firmware refuses. A program breaks a rule with
 * such a command. The kernel does not, since it passes on what its users ask for and leaves the
 * judgement to firmware.
 */

#ifndef MLXSIM_DEVICE_MLX5_FLOW_TABLE_H
#define MLXSIM_DEVICE_MLX5_FLOW_TABLE_H

#include "flow_command.h"
#include "match.h"

struct flow_table {
	struct object base;
	struct steering *steering;
	enum table_type type;
	unsigned int level;
	unsigned int log_size;
	unsigned int actions; /* that its entries may have */
	struct flow_table *miss; /* NULL for the default: drop on receive, allow on send */
	void *groups; /* a tree of search.h, by range of indexes */
	LIST_HEAD(, flow_mask) masks;
	struct index masks_by_hash;
	struct index entries; /* by their indexes */
};

/* The groups of a table that have the same mask are searched as one. */
struct flow_mask {
	LIST_ENTRY(flow_mask) link;
	struct index_entry by_hash;
	union match bits;
	uint64_t words; /* from match_words() */
	unsigned int groups;
	struct index entries; /* by the hashes of their values */
};

struct flow_group {
	struct object base;
	struct flow_table *table;
	struct flow_mask *mask;
	uint32_t first_index;
	uint32_t last_index;
};

struct tally {
	uint64_t packets;
	uint64_t bytes;
};

/* What an entry does. A member is unset unless its action is among the actions. */
struct verdict {
	unsigned int actions;
	uint32_t flow_tag;
	uint32_t vlan_tag;
	struct object *rewrite;
	struct object *reformat;
	struct object *counter;
	struct tally *tally; /* in that counter, which may be a bulk */
	bool jumps; /* one of the destinations is a table */
	unsigned int destination_count;
	struct object **destinations; /* tables and TIRs */
};

struct flow_entry {
	struct object base;
	struct flow_group *group;
	uint32_t index;
	struct index_entry by_index;
	struct index_entry by_value;
	union match value;
	struct verdict verdict;
};

extern struct object_class flow_table_class, flow_group_class, flow_entry_class, flow_counter_class;

/* flow_table.c. A subject is the object that a mailbox names, or NULL. */
bool flow_table_create(struct mailbox *mailbox);
bool flow_table_modify(struct mailbox *mailbox);
bool flow_table_set_root(struct mailbox *mailbox);
struct object *flow_table_subject(const struct mailbox *mailbox);
/* Like the subject, but refuses the command if there is none. */
struct flow_table *flow_table_named(struct mailbox *mailbox);
/* Checks that frames may go from one table to another. */
bool flow_table_may_lead(struct mailbox *mailbox, const struct flow_table *from,
			 const struct flow_table *to, bool ignore_level);
bool flow_group_create(struct mailbox *mailbox);
struct object *flow_group_subject(const struct mailbox *mailbox);

/* flow_entry.c */
bool flow_entry_create(struct mailbox *mailbox);
bool flow_entry_modify(struct mailbox *mailbox);
struct object *flow_entry_subject(const struct mailbox *mailbox);
/* Returns the entry that wins, or NULL. This takes one look-up for each mask of the table. */
const struct flow_entry *flow_entry_matching(const struct flow_table *table,
					     const union match *key);

/* flow_counter.c */
bool flow_counter_create(struct mailbox *mailbox);
bool flow_counter_query(struct mailbox *mailbox);
/* Finds a single counter or one in a bulk, and its object. Returns NULL if the context has none. */
struct tally *flow_counter_find(const struct context *context, uint32_t id, struct object **object);
/* Returns the number of counters in a single counter or a bulk. */
uint32_t flow_counter_size(const struct object *counter);

#endif
