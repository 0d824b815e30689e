/* SPDX-License-Identifier: BSD-3-Clause */

/* The driver's own flow tables, with their matchers and entries. Each goes with its last user. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "steering.h"

/* Groups too high for levels of their own share the last ones, and jump with "ignore levels". */
static uint8_t
level_of(const struct mx_steering *steering, bool egress, uint32_t group)
{
	const uint32_t levels = mx5_adapter_of(steering->port)->caps.tables[egress].levels;

	return MX5_FIRST_LEVEL +
	       RTE_MIN(group, (levels - MX5_FIRST_LEVEL) / MX5_LEVELS_PER_GROUP - 1) *
		       MX5_LEVELS_PER_GROUP;
}

int
mx5_table_get(struct mx_steering *steering, bool egress, uint32_t group, struct mx5_table **found)
{
	struct mx_lookup *index = &mx5_port(steering->port)->tables;
	const uint32_t hash = mx_hash_step(egress, (uint64_t)group << 1);
	struct mx5_table *table;
	int ret;

	MX_LOOKUP_FOREACH(table, index, hash)
		if (table->group == group && table->egress == egress)
			break;
	if (table == NULL) {
		table = malloc(sizeof(*table));
		if (table == NULL)
			return MX_FAIL(ENOMEM, "out of memory");
		*table = (struct mx5_table){.group = group,
					    .egress = egress,
					    .level = level_of(steering, egress, group)};
		ret = mx5_table_create(steering, table);
		if (ret < 0) {
			free(table);
			return ret;
		}
		mx_lookup_add(index, &table->node, hash);
	}
	table->users++;
	*found = table;
	return 0;
}

void
mx5_table_put(struct mx_steering *steering, struct mx5_table *table)
{
	if (--table->users > 0)
		return;
	mx5_table_destroy(steering, table);
	mx_lookup_remove(&mx5_port(steering->port)->tables, &table->node);
	free(table);
}

static int
find_matcher(struct mx_steering *steering, const struct rte_flow *flow, const struct mx5_part *part,
	     struct mx5_matcher **found)
{
	struct mx_lookup *index = &mx5_port(steering->port)->matchers;
	const struct mx_rule *rule = &flow->rule;
	const struct mx_match_fields *mask = &part->mask.fields;
	const uint64_t order = MX5_ORDER(rule->priority, flow->seniority, part->breadth);
	const uint32_t hash = mx_fields_hash(mx_hash_step(0, order) + rule->group, mask);
	struct mx5_matcher *matcher;
	struct mx5_table *table;
	int ret;

	MX_LOOKUP_FOREACH(matcher, index, hash)
		if (matcher->order == order && matcher->table->group == rule->group &&
		    matcher->table->egress == rule->egress &&
		    memcmp(&matcher->mask, mask, sizeof(*mask)) == 0)
			break;
	if (matcher == NULL) {
		matcher = malloc(sizeof(*matcher));
		if (matcher == NULL)
			return MX_FAIL(ENOMEM, "out of memory");
		ret = mx5_table_get(steering, rule->egress, rule->group, &table);
		if (ret < 0) {
			free(matcher);
			return ret;
		}
		*matcher = (struct mx5_matcher){.table = table, .order = order, .mask = *mask};
		mx_lookup_add(index, &matcher->node, hash);
	}
	*found = matcher;
	return 0;
}

static void
free_if_empty(struct mx_steering *steering, struct mx5_matcher *matcher)
{
	struct mx5_span *span, *next;

	if (matcher->count > 0)
		return;
	for (span = LIST_FIRST(&matcher->spans); span != NULL; span = next) {
		next = LIST_NEXT(span, sibling);
		mx5_span_destroy(steering, matcher->table->body, span);
	}
	mx5_table_put(steering, matcher->table);
	mx_lookup_remove(&mx5_port(steering->port)->matchers, &matcher->node);
	free(matcher);
}

static int
place(struct mx_steering *steering, struct mx5_matcher *matcher, struct mx5_entry *entry,
      const struct mx_match_fields *value)
{
	struct mx5_span *span;
	int ret = mx5_span_with_room(steering, matcher, &span);

	if (ret < 0)
		return ret;
	entry->span = span;
	entry->index =
		span->free_count > 0 ? span->free[span->free_count - 1] : span->first + span->used;
	ret = mx5_entry_write(steering, entry, value, matcher->table->body, span, entry->index,
			      &entry->handle);
	if (ret < 0)
		return ret;
	if (span->free_count > 0)
		span->free_count--;
	else
		span->used++;
	LIST_INSERT_HEAD(&matcher->entries, entry, link);
	matcher->count++;
	matcher->table->count++;
	return 0;
}

int
mx5_entry_add(struct mx_steering *steering, struct mx5_flow *flow, unsigned int class)
{
	struct mx5_matcher *matcher;
	struct mx5_entry *entry;
	struct mx5_part part;
	int ret;

	if (flow->in_table[class] != NULL)
		return 0;
	mx5_encode(&flow->base, class, &part);
	ret = find_matcher(steering, &flow->base, &part, &matcher);
	if (ret < 0)
		return ret;
	entry = malloc(sizeof(*entry));
	if (entry == NULL) {
		ret = MX_FAIL(ENOMEM, "out of memory");
	} else {
		*entry = (struct mx5_entry){.flow = flow, .class = class};
		ret = place(steering, matcher, entry, &part.value.fields);
	}
	if (ret == 0) {
		flow->in_table[class] = entry;
		return 0;
	}
	free(entry);
	free_if_empty(steering, matcher);
	return ret;
}

int
mx5_entry_remove(struct mx_steering *steering, struct mx5_flow *flow, unsigned int class)
{
	struct mx5_entry *entry = flow->in_table[class];
	struct mx5_span *span = entry->span;
	struct mx5_matcher *matcher = span->matcher;
	const int ret = mx_remove(steering, &mx5_devx_object, entry->handle);

	if (ret < 0)
		return ret;
	span->free[span->free_count++] = entry->index;
	LIST_REMOVE(entry, link);
	free(entry);
	flow->in_table[class] = NULL;
	matcher->count--;
	matcher->table->count--;
	free_if_empty(steering, matcher);
	return 0;
}
