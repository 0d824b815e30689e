/* SPDX-License-Identifier: BSD-3-Clause */

/* A program's own flow tables and counters, and the flow actions of verbs. */

#include <errno.h>
#include <stdio.h>

#include "sequence.h"
#include "support/fields.h"

#define HEADER_SIZE 16
#define TABLE_SIZE 0x40
#define GROUP_SIZE 0x400
#define ENTRY_SIZE 0x350 /* with a destination and a counter */
#define BULK 4

static void
create_table(void)
{
	uint8_t in[TABLE_SIZE] = {0};

	put(in, 0, 16, 0x930);
	put(in, 0x80, 8, USUALLY("type", 0, 1));
	/* These lie on both sides of the levels of the kernel's tables. */
	put(in, 0xc8, 8, ANY("level", 33, 1, 2, 3, 4, 31, 32));
	put(in, 0xd8, 8, 4);
	create_object(DEVX_TABLE, in, sizeof(in));
}

static void
create_group(void)
{
	const uint32_t table = number_of(DEVX_TABLE);
	uint8_t in[GROUP_SIZE] = {0};
	struct thing *group;

	put(in, 0, 16, 0x933);
	put(in, 0xa8, 24, table);
	put(in, 0x120, 32, USUALLY("last", 3, 16));
	group = create_object(DEVX_GROUP, in, sizeof(in));
	if (group != NULL)
		group->state = table;
}

static void
describe_entry(uint8_t *in, const struct thing *group, unsigned int index, unsigned int op_mod)
{
	const enum kind destination = ANY("to", DEVX_TIR, DEVX_TABLE);

	put(in, 0, 16, 0x936);
	put(in, 0x30, 16, USUALLY("op_mod", op_mod, !op_mod));
	put(in, 0xa8, 24, group->state);
	put(in, 0xd8, 8, op_mod != 0 ? 0xf : 0);
	put(in, 0x100, 32, index);
	put(in, 0x220, 32, group->number);
	put(in, 0x270, 16, 0xc); /* forward and count */
	put(in, 0x288, 24, 1);
	put(in, 0x2a8, 24, 1);
	put(in, 0x1a00, 8, destination == DEVX_TIR ? 2 : 1);
	put(in, 0x1a08, 24, number_of(destination));
	put(in, 0x1a40, 32, number_of(DEVX_FLOW_COUNTER));
}

/* Creates an entry, and then tries to change it. */
static void
create_entry(void)
{
	const struct thing *group = need(DEVX_GROUP), *entry;
	const unsigned int index = ANY("index", 0, 1, 2, 3, 4);
	uint8_t in[ENTRY_SIZE] = {0}, out[HEADER_SIZE];

	describe_entry(in, group, index, 0);
	entry = create_object(DEVX_ENTRY, in, sizeof(in));
	if (entry == NULL)
		return;
	describe_entry(in, group, index + USUALLY("other_index", 0, 8), 1);
	outcome(mlx5dv_devx_obj_modify(entry->object, in, sizeof(in), out, sizeof(out)));
}

static void
create_counter(void)
{
	const unsigned int bulk = ANY("bulk", BULK, 0);
	uint8_t in[HEADER_SIZE] = {0};
	struct thing *counter;

	put(in, 0, 16, 0x939);
	put(in, 0x78, 8, bulk);
	counter = create_object(DEVX_FLOW_COUNTER, in, sizeof(in));
	if (counter != NULL)
		counter->state = bulk;
}

/* The id after a single counter's might be in use on one side only. */
static void
query_counter(void)
{
	const struct thing *counter = need(DEVX_FLOW_COUNTER);
	uint8_t in[2 * HEADER_SIZE] = {0}, out[5 * HEADER_SIZE];

	put(in, 0, 16, 0x93b);
	put(in, 0xd0, 16, counter->state != 0 ? ANY("count", 0, 4, 8) : 0);
	put(in, 0xe0, 32, counter->number + (counter->state != 0 ? ANY("at", 0, 3, 508, 512) : 0));
	outcome(mlx5dv_devx_obj_query(counter->object, in, sizeof(in), out, sizeof(out)));
}

static void
create_rewrite(void)
{
	uint64_t steps[17] = {0};
	const uint64_t field = USUALLY("field", 0x01, 0x50, 0x49, 0xfff);

	for (size_t i = 0; i < COUNT(steps); i++)
		put((uint8_t *)&steps[i], 0, 16, 1 << 12 | field);
	keep(FLOW_ACTION,
	     mlx5dv_create_flow_action_modify_header(context, USUALLY("size", 8, 0, 12, 128, 136),
						     steps, USUALLY("type", 0, 1)));
}

static void
create_reformat(void)
{
	const unsigned int type = ANY("type", 0, 1, 2, 3);
	uint8_t header[129] = {0};
	const size_t size = type == 0 ? 0 : USUALLY("size", 14, 18, 128, sizeof(header));

	/* Types 0 and 2 remove a tunnel, which the receive tables do. */
	keep(FLOW_ACTION, mlx5dv_create_flow_action_packet_reformat(
				  context, size, size != 0 ? header : NULL, type,
				  USUALLY("table", type % 2, !(type % 2))));
}

const struct call table_calls[] = {
	{"devx_table", 3, create_table},	  {"devx_group", 2, create_group},
	{"devx_entry", 3, create_entry},	  {"flow_counter", 1, create_counter},
	{"query_flow_counter", 1, query_counter}, {"create_rewrite", 2, create_rewrite},
	{"create_reformat", 2, create_reformat},  {0},
};
