/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The tables in which Linux keeps the rules of programs (fs_core.c), made by firmware commands.
 *
 * Each priority is a table, which exists while it has a rule. A miss leads to the table of the next
 * level, and the first table is the root. Groups come and go with their entries, and equal rules
 * share an entry. The manual's page "mlxsim-steering" has the details that a program can observe.
 */

#ifndef MLXSIM_PRELOAD_MLX5_FLOW_TABLES_H
#define MLXSIM_PRELOAD_MLX5_FLOW_TABLES_H

#include "device/core/object.h"
#include "device/mlx5/match.h"

#define LAST_PRIORITY 15

/* Each priority has two levels. The first is for rules with IBV_FLOW_ATTR_FLAGS_DONT_TRAP. */
#define LEVEL_OF_PRIORITY(priority) (2 * (priority) + 1)

enum {
	LEVEL_MULTICAST = LEVEL_OF_PRIORITY(LAST_PRIORITY) + 1,
	/* The netdev is not modelled, so its table is empty. */
	LEVEL_NETDEV,
	LEVEL_LEFTOVERS,
};

enum target_kind {
	TARGET_NONE,
	TARGET_TABLE = DESTINATION_TABLE,
	TARGET_TIR = DESTINATION_TIR,
	TARGET_FLOW_COUNTER,
};

struct target {
	enum target_kind kind;
	uint32_t id;
};

/* The part of an entry on which equal rules must agree. */
struct treatment {
	unsigned int actions; /* without ACTION_COUNT */
	uint32_t flow_tag;
	uint32_t rewrite;
	uint32_t reformat;
};

struct rule_request {
	enum table_type type;
	unsigned int level;
	unsigned int criteria;
	union match mask;
	union match value;
	struct treatment treatment;
	bool has_tag;
	struct target destination;
	struct target counter;
};

/* What a rule has added to the tables. */
struct placement {
	struct shared_entry *entry; /* NULL if nothing */
	struct target targets[2];
};

/* Sends a command as the kernel. Returns 0 or a negative errno. "id" may be NULL. */
int kernel_flow_command(struct nic *nic, enum opcode opcode, uint8_t *in, size_t length,
			uint32_t *id);

/* Makes a table exist for as long as the user does. Returns its firmware id or a negative errno. */
int flow_tables_use(struct object *user, enum table_type type, unsigned int level);
/* The rule uses the table, even after a failure. Returns 0 or a negative errno. */
int flow_tables_add(struct object *rule, const struct rule_request *request,
		    struct placement *placement);
void flow_tables_remove(struct placement *placement);

#endif
