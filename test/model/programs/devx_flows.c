/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Verbs for the objects of flow steering, whose mailboxes the script spells out.
 *
 * A MAILBOX is a length in bytes and then fields, with commas between. A field is OFFSET=HEX, or
 * OFFSET:WIDTH:VALUE. A value is a number, or the name of an object or a part with an optional +N.
 */

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "devx.h"

#define MAX_OBJECTS 48
#define MAX_MAILBOX 0x1000
#define HEADER_SIZE 16
#define ENTRY_INDEX 0x100
#define ENTRY_VALUE 0x400

static struct part objects[MAX_OBJECTS];
static unsigned int object_count;
static struct {
	uint32_t count;
	unsigned int offset;
} series = {1, 0};

/* The newest object of that name, or else a part. */
static struct part *
named(const char *name)
{
	for (unsigned int i = object_count; i-- > 0;)
		if (strcmp(objects[i].name, name) == 0)
			return &objects[i];
	return part_named(name);
}

static uint64_t
value_of(char *text)
{
	const char *first = strsep(&text, "+");

	return (isdigit(*first) ? number(first) : named(first)->number) +
	       (text != NULL ? number(text) : 0);
}

static size_t
spell(uint8_t in[MAX_MAILBOX], char *text)
{
	const size_t length = number(strsep(&text, ","));

	memset(in, 0, MAX_MAILBOX);
	while (text != NULL) {
		char *field = strsep(&text, ",");
		const bool hex = strchr(field, '=') != NULL;
		const unsigned int offset = number(strsep(&field, ":="));

		if (hex) {
			unhex(field, in + offset / 8, MAX_MAILBOX - offset / 8);
		} else {
			const unsigned int width = number(strsep(&field, ":"));

			put(in, offset, width, value_of(field));
		}
	}
	return length;
}

static void
increment(uint8_t *base, unsigned int offset)
{
	put(base, offset, 32, get(base, offset, 32) + 1);
}

/*
 * series COUNT OFFSET: the next "make" of an entry, or the next "lead", runs until it fails or has
 * run that often. The 32 bits of the value at that offset count up, and so does an entry's index.
 */
static void
start_series(char **arguments)
{
	series.count = number(arguments[0]);
	series.offset = number(arguments[1]);
}

static void
report(const char *name, uint32_t count, int error, unsigned int status)
{
	printf("{\"event\": \"flow\", \"name\": \"%s\", \"count\": %u, \"errno\": %d, \"status\": "
	       "%u}\n",
	       name, count, error, status);
	series.count = 1;
}

/* make NAME MAILBOX */
static void
make(char **arguments)
{
	uint8_t in[MAX_MAILBOX], out[HEADER_SIZE] = {0};
	const size_t length = spell(in, arguments[1]);
	struct part *part = &objects[object_count];
	uint32_t count;

	require(object_count++ < MAX_OBJECTS, "room for an object");
	part->name = arguments[0];
	for (count = 0; count < series.count; count++) {
		part->object = mlx5dv_devx_obj_create(rig.context, in, length, out, sizeof(out));
		if (part->object == NULL)
			break;
		increment(in, ENTRY_INDEX);
		increment(in, ENTRY_VALUE + series.offset);
	}
	part->number = get(out, 0x40, 32);
	report(part->name, count, part->object != NULL ? 0 : errno, out[0]);
}

/* change NAME MAILBOX */
static void
change(char **arguments)
{
	uint8_t in[MAX_MAILBOX], out[HEADER_SIZE] = {0};
	const size_t length = spell(in, arguments[1]);
	const int error =
		mlx5dv_devx_obj_modify(named(arguments[0])->object, in, length, out, sizeof(out));

	report(arguments[0], error == 0, error, out[0]);
}

/* free NAME */
static void
free_object(char **arguments)
{
	const int error = mlx5dv_devx_obj_destroy(named(arguments[0])->object);

	report(arguments[0], error == 0, error, 0);
}

/* tally NAME ROOM MAILBOX: queries with room for that many counters, and prints those not at 0. */
static void
tally(char **arguments)
{
	const size_t size = HEADER_SIZE * (1 + number(arguments[1]));
	uint8_t in[MAX_MAILBOX], *out = calloc(1, size);
	const size_t length = spell(in, arguments[2]);
	int error;

	require(out != NULL, "calloc");
	error = mlx5dv_devx_obj_query(named(arguments[0])->object, in, length, out, size);
	report(arguments[0], error == 0, error, out[0]);
	for (size_t at = HEADER_SIZE; at < size; at += HEADER_SIZE)
		if (get(out + at, 0, 64) != 0)
			printf("{\"event\": \"tally\", \"at\": %zu, \"packets\": %" PRIu64
			       ", \"bytes\": %" PRIu64 "}\n",
			       at / HEADER_SIZE - 1, get(out + at, 0, 64), get(out + at, 64, 64));
	free(out);
}

/* lead rx|tx PRIORITY MASK VALUE DESTINATION COUNTER|-: a rule in the kernel's tables. */
static void
lead(char **arguments)
{
	struct mlx5dv_flow_matcher_attr attributes = {
		.type = IBV_FLOW_ATTR_NORMAL,
		.flags = strcmp(arguments[0], "tx") == 0 ? IBV_FLOW_ATTR_FLAGS_EGRESS : 0,
		.priority = number(arguments[1]),
		.match_criteria_enable = 0x1f,
		.match_mask = match_parameters(arguments[2]),
	};
	struct mlx5dv_flow_match_parameters *value = match_parameters(arguments[3]);
	const bool counts = strcmp(arguments[5], "-") != 0;
	struct mlx5dv_flow_action_attr actions[] = {
		{.type = MLX5DV_FLOW_ACTION_DEST_DEVX, .obj = named(arguments[4])->object},
		{.type = MLX5DV_FLOW_ACTION_COUNTERS_DEVX,
		 .obj = counts ? named(arguments[5])->object : NULL},
	};
	struct mlx5dv_flow_matcher *matcher = mlx5dv_create_flow_matcher(rig.context, &attributes);
	uint32_t count = 0;

	require(matcher != NULL, "creating a matcher");
	for (; count < series.count &&
	       mlx5dv_create_flow(matcher, value, 1 + counts, actions) != NULL;
	     count++)
		increment((uint8_t *)value->match_buf, series.offset);
	report("lead", count, count == series.count ? 0 : errno, 0);
	free(attributes.match_mask);
	free(value);
}

const struct verb flow_verbs[] = {
	{"series", 2, start_series},
	{"make", 2, make},
	{"change", 2, change},
	{"free", 1, free_object},
	{"tally", 3, tally},
	{"lead", 6, lead},
	{NULL, 0, NULL},
};
