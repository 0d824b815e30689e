/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Lays out a table. The entry with the lowest index wins, so spans must lie in the order of their
 * matchers, and gaps between them leave room for more. If a new span finds no gap in its place,
 * the table gets a new body with a fresh layout, which takes over in one step.
 */

#include <errno.h>
#include <search.h>
#include <stdlib.h>

#include "steering.h"

#define FIRST_SPAN 16u
/* The adapter searches each span by itself, so a matcher's spans grow fast and stay few. */
#define SPAN_GROWTH 3
/* A new body has this many indexes for each entry and for each span, where the adapter allows. */
#define HEADROOM 8
#define SPAN_HEADROOM 32
/* A matcher's first span takes no more than this share of a gap. */
#define FIRST_SHARE 8
/* A span stays this share of its gap away from other priorities, or less if there are many. */
#define SLACK_SHARE 64
#define END_DISTANCE ((double)MX5_ORDER(16384, 0, 0))

/*
 * By Linux's fs_ft_pool.c, the firmware has tables of these sizes, and room for 2^24 entries in
 * those of each size. The kernel and other ports need some too, so only a port's first tables
 * start large.
 */
static const struct {
	uint32_t size;
	uint32_t first_tables; /* a table starts this large if the port has fewer */
} pools[] = {{1 << 7, UINT32_MAX}, {1 << 16, 32}, {1 << 20, 4}, {1 << MX5_LOG_MAX_BODY, 0}};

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

/* With less to spare, nearly every new rule would need a new body. */
static bool
holds(uint32_t size, const struct mx5_table *table)
{
	return table->count <= size - size / HEADROOM;
}

static int
write_body(struct mx_steering *steering, const struct mx5_table *table, uint32_t size,
	   struct mx5_body *body)
{
	const struct mx5_table_caps *caps = caps_of(steering, table);
	rte_be32_t in[MX5_TABLE_WORDS] = {0};

	body->size = RTE_MIN(size, RTE_BIT32(caps->log_max_size));
	begin_command(in, MX5_CREATE_FLOW_TABLE, table);
	mx5_set(in, MX5_TABLE_LEVEL, table->level + 1);
	mx5_set(in, MX5_TABLE_LOG_SIZE, rte_log2_u32(body->size));
	mx5_set(in, MX5_TABLE_DECAPS, caps->decaps);
	mx5_set(in, MX5_TABLE_REFORMATS, caps->reformats);
	return mx5_create(steering->port->adapter, "create a flow table", in, sizeof(in),
			  &body->object);
}

/* If the firmware refuses a table of this pool, a smaller one may do. */
static int
create_body(struct mx_steering *steering, const struct mx5_table *table, unsigned int pool,
	    struct mx5_body **made)
{
	struct mx5_body *body = calloc(1, sizeof(*body));
	int ret;

	if (body == NULL)
		return MX_FAIL(ENOMEM, "out of memory");
	TAILQ_INIT(&body->spans);
	do
		ret = write_body(steering, table, pools[pool].size, body);
	while (ret < 0 && pool-- > 0 && holds(pools[pool].size, table));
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

static int
by_index(const void *a, const void *b)
{
	const struct mx5_span *one = a, *other = b;

	return (one->first > other->first) - (one->first < other->first);
}

void
mx5_span_destroy(struct mx_steering *steering, struct mx5_body *body, struct mx5_span *span)
{
	tdelete(span, &body->tree, by_index);
	body->span_count--;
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
		/* The entries that have twins come first, and the matcher's first span ends all. */
		LIST_FOREACH(entry, &span->matcher->entries, link) {
			if (entry->twin == NULL)
				break;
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
	unsigned int pool = 0;
	int ret;

	while (mx5_port(steering->port)->tables.count < pools[pool + 1].first_tables)
		pool++;
	ret = create_body(steering, table, pool, &table->body);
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
	if (tsearch(span, &body->tree, by_index) == NULL)
		ret = MX_FAIL(ENOMEM, "out of memory");
	else
		ret = mx5_create(steering->port->adapter, "create a flow group", in, sizeof(in),
				 &span->object);
	if (ret < 0) {
		tdelete(span, &body->tree, by_index);
		free(span);
		return ret;
	}
	if (range.next != NULL)
		TAILQ_INSERT_BEFORE(range.next, span, link);
	else
		TAILQ_INSERT_TAIL(&body->spans, span, link);
	LIST_INSERT_HEAD(&matcher->spans, span, sibling);
	body->span_count++;
	return 0;
}

struct search {
	uint64_t order;
	struct mx5_span **found;
};

/* Steers tfind() to where the order begins, and notes the last span on the way that has it. */
static int
towards_order(const void *key, const void *node)
{
	const struct search *search = key;
	struct mx5_span *span = (struct mx5_span *)(uintptr_t)node;

	if (span->matcher->order < search->order)
		return 1;
	*search->found = span;
	return -1;
}

static const struct mx5_span *
span_before(struct mx5_body *body, const struct mx5_span *next)
{
	return next != NULL ? TAILQ_PREV(next, mx5_spans, link)
			    : TAILQ_LAST(&body->spans, mx5_spans);
}

/* The gap before all spans that have this order or a later one. Its size may be 0. */
static struct range
gap_before(struct mx5_body *body, uint64_t order)
{
	struct range gap = {0};
	const struct mx5_span *last;

	tfind(&(struct search){order, &gap.next}, &body->tree, towards_order);
	last = span_before(body, gap.next);
	gap.first = last != NULL ? last->first + last->size : 0;
	gap.size = (gap.next != NULL ? gap.next->first : body->size) - gap.first;
	return gap;
}

/*
 * Chooses the part of a gap for a matcher's new span. Nothing can ever come between spans of one
 * order, so those touch. Between other orders, the span lies as its order does between theirs.
 * At either end of the body, it leaves room as if for a neighbour some priorities away.
 */
static struct range
choose_range(struct mx5_body *body, const struct mx5_matcher *matcher, struct range gap)
{
	const struct mx5_span *last = span_before(body, gap.next), *next = gap.next;
	const uint64_t order = matcher->order;
	const uint32_t size = matcher->count == 0
				      ? RTE_MIN(FIRST_SPAN, gap.size / FIRST_SHARE + 1)
				      : RTE_MIN(RTE_MAX(FIRST_SPAN, matcher->count * SPAN_GROWTH),
						(gap.size + 1) / 2);
	const uint32_t spare = gap.size - size;
	const uint32_t slack = spare / (SLACK_SHARE + 2 * body->span_count);
	const double below = last != NULL ? (double)(order - last->matcher->order) : END_DISTANCE;
	const double above = next != NULL ? (double)(next->matcher->order - order) : END_DISTANCE;
	uint32_t skip = below == 0 ? 0 : spare;

	if (below != 0 && above != 0)
		skip = slack + (uint32_t)((spare - 2 * slack) * below / (below + above));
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
 * Up to half of the spare indexes go into the spans, at most doubling each. Of the rest, one half
 * makes even gaps between them, and the other the gap where a span of this order is about to come.
 */
static int
copy_table(struct mx_steering *steering, const struct mx5_table *table, struct mx5_body *body,
	   uint64_t order)
{
	const uint64_t spare = body->size - table->count;
	const uint64_t growth = RTE_MIN(spare / 2, (uint64_t)table->count);
	uint32_t first = 0, bonus = (spare - growth) / 2;
	const uint32_t gap = bonus / (table->body->span_count + 1);
	const struct mx5_span *old;
	int ret = 0;

	for (old = TAILQ_FIRST(&table->body->spans); ret == 0 && old != NULL;
	     old = TAILQ_NEXT(old, link)) {
		struct mx5_matcher *matcher = old->matcher;
		const uint64_t count = matcher->count;
		const uint32_t size = count + growth * count / table->count;

		/* Each matcher is copied where its oldest span is. */
		if (LIST_NEXT(old, sibling) != NULL || count == 0)
			continue;
		first += gap;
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
	const uint32_t wanted = table->count * HEADROOM + table->body->span_count * SPAN_HEADROOM;
	struct mx5_body *body;
	unsigned int pool = 0;
	int ret;

	while (pool + 1 < RTE_DIM(pools) && pools[pool].size < RTE_MAX(wanted, table->body->size))
		pool++;
	if (!holds(RTE_BIT32(caps_of(steering, table)->log_max_size), table))
		return MX_FAIL(ENOSPC, "%s: group %u is full with %u entries; use another group",
			       steering->port->data->name, table->group, table->count);
	ret = create_body(steering, table, pool, &body);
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
		struct range before, after, gap;

		LIST_FOREACH(*found, &matcher->spans, sibling)
			if ((*found)->free_count > 0 || (*found)->used < (*found)->size)
				return 0;
		before = gap_before(table->body, matcher->order);
		after = gap_before(table->body, matcher->order + 1);
		gap = before.size > after.size ? before : after;
		ret = gap.size == 0 ? replace_body(steering, table, matcher->order)
				    : create_span(steering, table->body, matcher,
						  choose_range(table->body, matcher, gap));
	}
	return ret;
}
