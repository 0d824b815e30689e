/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Lays out a table. The entry with the lowest index wins, so spans must lie in the order of their
 * matchers, and gaps between them leave room for more. If a new span finds no gap in its place,
 * the table gets a new body with a fresh layout, which takes over in one step.
 */

#include <errno.h>
#include <stdlib.h>

#include "steering.h"

/* Linux's fs_ft_pool.c says that the firmware has room for 16 tables of the one size, and 256 of
 * the other. */
#define LARGE_BODY (1u << 20)
#define SMALL_BODY (1u << 16)
#define LARGE_BODIES 4 /* for each port */
#define FIRST_SPAN 16u
/* The adapter searches each span by itself, so a matcher's spans grow fast and stay few. */
#define SPAN_GROWTH 3
/* A new body has this many indexes for each entry, where the adapter allows. */
#define HEADROOM 8
/* A span that continues a series of priorities leaves this share of its gap behind it. */
#define SLACK_SHARE 256

static const struct mx5_table_caps *
caps_of(const struct mx_steering *steering, const struct mx5_table *table)
{
	return &mx5_adapter_of(steering->port)->caps.tables[table->egress];
}

static void
begin_command(rte_be32_t *in, unsigned int opcode, const struct mx5_table *table)
{
	mx5_set(in, MX5_OPCODE, opcode);
	mx5_set(in, MX5_TABLE_TYPE, table->egress);
}

static int
create_body(struct mx_steering *steering, const struct mx5_table *table, uint32_t size,
	    struct mx5_body **made)
{
	const struct mx5_table_caps *caps = caps_of(steering, table);
	struct mx5_body *body = calloc(1, sizeof(*body));
	rte_be32_t in[MX5_TABLE_WORDS] = {0};
	int ret;

	if (body == NULL)
		return MX_FAIL(ENOMEM, "out of memory");
	TAILQ_INIT(&body->spans);
	body->size = RTE_MIN(size, RTE_BIT32(caps->log_max_size));
	begin_command(in, MX5_CREATE_FLOW_TABLE, table);
	mx5_set(in, MX5_TABLE_LEVEL, table->level + 1);
	mx5_set(in, MX5_TABLE_LOG_SIZE, rte_log2_u32(body->size));
	mx5_set(in, MX5_TABLE_DECAPS, caps->decaps);
	mx5_set(in, MX5_TABLE_REFORMATS, caps->reformats);
	ret = mx5_create(steering->port->adapter, "create a flow table", in, sizeof(in),
			 &body->object);
	if (ret < 0)
		free(body);
	else
		*made = body;
	return ret;
}

/* Creates the door, or turns it to another body. */
static int
write_door(struct mx_steering *steering, struct mx5_table *table, const struct mx5_body *body)
{
	const struct mx_adapter *adapter = steering->port->adapter;
	rte_be32_t in[MX5_TABLE_WORDS] = {0};

	begin_command(in,
		      table->door.handle == NULL ? MX5_CREATE_FLOW_TABLE : MX5_MODIFY_FLOW_TABLE,
		      table);
	mx5_set(in, MX5_TABLE_FORWARDS_MISSES, 1);
	mx5_set(in, MX5_TABLE_MISS_ID, body->object.number);
	if (table->door.handle == NULL) {
		mx5_set(in, MX5_TABLE_LEVEL, table->level);
		return mx5_create(adapter, "create a flow table", in, sizeof(in), &table->door);
	}
	mx5_set(in, MX5_TABLE_ID, table->door.number);
	mx5_set(in, MX5_MODIFY_TABLE_MISS, 1);
	return mx5_modify(adapter, "change a flow table", in, sizeof(in), &table->door);
}

void
mx5_span_destroy(struct mx_steering *steering, struct mx5_body *body, struct mx5_span *span)
{
	mx5_dispose(steering, &span->object);
	TAILQ_REMOVE(&body->spans, span, link);
	LIST_REMOVE(span, sibling);
	free(span);
}

/* Destroys a body that no door leads to. Any entries in it are the twins. */
static void
destroy_body(struct mx_steering *steering, struct mx5_body *body)
{
	struct mx5_span *span, *next;
	struct mx5_entry *entry;

	for (span = TAILQ_FIRST(&body->spans); span != NULL; span = next) {
		next = TAILQ_NEXT(span, link);
		LIST_FOREACH(entry, &span->matcher->entries, link) {
			mx_dispose(steering, &mx5_devx_object, entry->twin);
			entry->twin = NULL;
		}
		mx5_span_destroy(steering, body, span);
	}
	mx5_dispose(steering, &body->object);
	free(body);
}

int
mx5_table_create(struct mx_steering *steering, struct mx5_table *table)
{
	const bool is_early = mx5_port(steering->port)->tables.count < LARGE_BODIES;
	int ret = create_body(steering, table, is_early ? LARGE_BODY : SMALL_BODY, &table->body);

	if (ret < 0)
		return ret;
	ret = write_door(steering, table, table->body);
	if (ret < 0)
		destroy_body(steering, table->body);
	return ret;
}

void
mx5_table_destroy(struct mx_steering *steering, struct mx5_table *table)
{
	mx5_dispose(steering, &table->door);
	destroy_body(steering, table->body);
}

/* A range of indexes, and the span after it, which is NULL at the end of the body. */
struct range {
	uint32_t first;
	uint32_t size;
	struct mx5_span *next;
};

static int
create_span(struct mx_steering *steering, struct mx5_body *body, struct mx5_matcher *matcher,
	    struct range range)
{
	struct mx5_span *span = malloc(sizeof(*span) + range.size * sizeof(*span->free));
	rte_be32_t in[MX5_GROUP_WORDS] = {0};
	int ret;

	if (span == NULL)
		return MX_FAIL(ENOMEM, "out of memory");
	*span = (struct mx5_span){.matcher = matcher, .first = range.first, .size = range.size};
	begin_command(in, MX5_CREATE_FLOW_GROUP, matcher->table);
	mx5_set(in, MX5_TABLE_ID, body->object.number);
	mx5_set(in, MX5_GROUP_FIRST_INDEX, range.first);
	mx5_set(in, MX5_GROUP_LAST_INDEX, range.first + range.size - 1);
	mx5_set(in, MX5_GROUP_SECTIONS, mx5_sections(&matcher->mask));
	mx5_set_bytes(in, MX5_GROUP_MASK, &matcher->mask, sizeof(matcher->mask));
	ret = mx5_create(steering->port->adapter, "create a flow group", in, sizeof(in),
			 &span->object);
	if (ret < 0) {
		free(span);
		return ret;
	}
	if (range.next != NULL)
		TAILQ_INSERT_BEFORE(range.next, span, link);
	else
		TAILQ_INSERT_TAIL(&body->spans, span, link);
	LIST_INSERT_HEAD(&matcher->spans, span, sibling);
	body->newest = range.first;
	return 0;
}

/* The widest gap in which a span of this order may lie. Its size is 0 if there is none. */
static struct range
widest_gap(const struct mx5_body *body, uint64_t order)
{
	struct range widest = {0};
	uint32_t first = 0;

	for (struct mx5_span *next = TAILQ_FIRST(&body->spans);; next = TAILQ_NEXT(next, link)) {
		const uint32_t end = next != NULL ? next->first : body->size;

		if ((next == NULL || next->matcher->order >= order) && end - first > widest.size)
			widest = (struct range){first, end - first, next};
		if (next == NULL || next->matcher->order > order)
			return widest;
		first = next->first + next->size;
	}
}

/*
 * Chooses the part of a gap for a matcher's new span. Nothing can ever come between spans of one
 * order, so those touch. Applications often count priorities up or down, so a span keeps near its
 * neighbour if that was placed last. Otherwise it takes the middle.
 */
static struct range
choose_range(struct mx5_body *body, const struct mx5_matcher *matcher, struct range gap)
{
	const struct mx5_span *next = gap.next;
	const struct mx5_span *last = next != NULL ? TAILQ_PREV(next, mx5_spans, link)
						   : TAILQ_LAST(&body->spans, mx5_spans);
	const uint32_t wanted = RTE_MAX(FIRST_SPAN, matcher->count * SPAN_GROWTH);
	const uint32_t size = RTE_MIN(wanted, (gap.size + 1) / 2), spare = gap.size - size;
	uint32_t skip = spare / 2;

	if (last != NULL && last->matcher->order == matcher->order)
		skip = 0;
	else if (next != NULL && next->matcher->order == matcher->order)
		skip = spare;
	else if (last != NULL && last->first == body->newest)
		skip = spare / SLACK_SHARE;
	else if (next != NULL && next->first == body->newest)
		skip = spare - spare / SLACK_SHARE;
	return (struct range){gap.first + skip, size, gap.next};
}

/* Gives a matcher one span in a new body, and each of its entries a twin there. */
static int
copy_matcher(struct mx_steering *steering, struct mx5_body *body, struct mx5_matcher *matcher,
	     struct range range)
{
	int ret = create_span(steering, body, matcher, range);
	struct mx5_span *span = LIST_FIRST(&matcher->spans);
	struct mx5_entry *entry;
	struct mx5_part part;

	for (entry = LIST_FIRST(&matcher->entries); ret == 0 && entry != NULL;
	     entry = LIST_NEXT(entry, link)) {
		mx5_encode(&entry->flow->base, entry->class, &part);
		ret = mx5_entry_write(steering, entry, &part.value.fields, body, span,
				      span->first + span->used++, &entry->twin);
	}
	return ret;
}

/*
 * Half of the spare indexes go into the spans, a quarter into even gaps between them, and a
 * quarter into the gap where a span of this order is about to come.
 */
static int
copy_table(struct mx_steering *steering, const struct mx5_table *table, struct mx5_body *body,
	   uint64_t order)
{
	const uint64_t spare = body->size - table->count;
	uint32_t first = 0, gaps = 1, bonus = spare / 4;
	const struct mx5_span *old;
	int ret = 0;

	TAILQ_FOREACH(old, &table->body->spans, link)
		gaps++;
	for (old = TAILQ_FIRST(&table->body->spans); ret == 0 && old != NULL;
	     old = TAILQ_NEXT(old, link)) {
		struct mx5_matcher *matcher = old->matcher;
		const uint64_t count = matcher->count;
		const uint32_t size = count + RTE_MIN(count, spare / 2 * count / table->count);

		/* Each matcher is copied where its oldest span is. */
		if (LIST_NEXT(old, sibling) != NULL || count == 0)
			continue;
		first += spare / 4 / gaps;
		if (matcher->order > order) {
			first += bonus;
			bonus = 0;
		}
		ret = copy_matcher(steering, body, matcher, (struct range){first, size, NULL});
		first += size;
	}
	return ret;
}

/* Swaps each entry with its twin in the new body, and returns the old body. */
static struct mx5_body *
adopt(struct mx5_table *table, struct mx5_body *body)
{
	struct mx5_body *old = table->body;
	struct mx5_span *span;
	struct mx5_entry *entry;

	TAILQ_FOREACH(span, &body->spans, link) {
		uint32_t index = span->first;

		LIST_FOREACH(entry, &span->matcher->entries, link) {
			RTE_SWAP(entry->handle, entry->twin);
			entry->span = span;
			entry->index = index++;
		}
	}
	table->body = body;
	return old;
}

static int
replace_body(struct mx_steering *steering, struct mx5_table *table, uint64_t order)
{
	const uint32_t most = RTE_BIT32(caps_of(steering, table)->log_max_size);
	const uint32_t wanted = rte_align32pow2(RTE_MIN(table->count * HEADROOM, most));
	struct mx5_body *body;
	int ret;

	/* With less to spare, nearly every new rule would need a new body. */
	if (table->count > most - most / HEADROOM)
		return MX_FAIL(ENOSPC, "%s: group %u is full with %u entries; use another group",
			       steering->port->data->name, table->group, table->count);
	ret = create_body(steering, table, RTE_MAX(wanted, table->body->size), &body);
	if (ret < 0)
		return ret;
	ret = copy_table(steering, table, body, order);
	if (ret == 0)
		ret = write_door(steering, table, body);
	destroy_body(steering, ret == 0 ? adopt(table, body) : body);
	return ret;
}

int
mx5_span_with_room(struct mx_steering *steering, struct mx5_matcher *matcher,
		   struct mx5_span **found)
{
	struct mx5_table *table = matcher->table;
	int ret = 0;

	/* A new body has a gap for the matcher, and a new span has room, so this ends. */
	while (ret == 0) {
		struct range gap;

		LIST_FOREACH(*found, &matcher->spans, sibling)
			if ((*found)->free_count > 0 || (*found)->used < (*found)->size)
				return 0;
		gap = widest_gap(table->body, matcher->order);
		ret = gap.size == 0 ? replace_body(steering, table, matcher->order)
				    : create_span(steering, table->body, matcher,
						  choose_range(table->body, matcher, gap));
	}
	return ret;
}
