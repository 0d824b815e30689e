/* SPDX-License-Identifier: BSD-3-Clause */

/* What the handlers of flow steering's commands share. */

#ifndef MLXSIM_DEVICE_MLX5_FLOW_COMMAND_H
#define MLXSIM_DEVICE_MLX5_FLOW_COMMAND_H

#include "flow_layout.h"
#include "mailbox.h"

struct flow_table;

#define TABLE_POOLS 5 /* see flow_table.c */

/* An adapter has one of these for as long as it has a table or a counter. */
struct steering {
	struct object base;
	struct {
		struct flow_table *root; /* where frames start */
		struct flow_table *at_level_0;
		uint32_t entries;
	} tables[TABLE_TYPES];
	uint32_t pooled[TABLE_POOLS]; /* the room that tables have taken from each pool */
	uint32_t counters;
};

/* Returns NULL if the adapter has neither a table nor a counter. */
const struct steering *steering_of(const struct nic *nic);
struct steering *steering_hold(struct nic *nic);
void steering_release(struct steering *steering);

/* Fails a command and returns false. Unless the kernel sent it, this also reports the rule. */
bool flow_refuse(struct mailbox *mailbox, enum rule rule, const char *format, ...) PRINTF(3);
/* Fails a command that asks for more than is left. No rule is broken. */
bool flow_exhausted(struct mailbox *mailbox, const char *what);
/* Fails a command that names an object which its context lacks. */
bool flow_lacks(struct mailbox *mailbox, const struct object_class *class, uint32_t number);
/* Returns the object, or fails the command and returns NULL. */
void *flow_find(struct mailbox *mailbox, const struct object_class *class, uint32_t number);
/* Checks that a mailbox holds the list that it announces. */
bool flow_mailbox_holds(struct mailbox *mailbox, size_t length);

#define FLOW_BAD(mailbox, ...) flow_refuse(mailbox, RULE_BAD_COMMAND, __VA_ARGS__)
#define FLOW_UNADVERTISED(mailbox, ...) flow_refuse(mailbox, RULE_UNADVERTISED, __VA_ARGS__)

#endif
