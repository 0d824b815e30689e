/* SPDX-License-Identifier: BSD-3-Clause */

/* Lends the adapter's flow counters to rules, reads them, and finds the rules that are idle. */

#include <errno.h>
#include <stdlib.h>

#include <rte_cycles.h>

#include "rules.h"

/*
 * With up to this many counters in use, each query asks the adapter. With more, one reading of a
 * bulk answers the first query of each of its counters, for this long.
 */
#define FEW_COUNTERS 64
#define FRESH_MS 100
/* Spent counters are used again once they are this share of the pool, so readings are rare. */
#define SPENT_SHARE 4
/* A hit is dated by the reading that shows it, so a rule ages up to this share of its time late. */
#define TIMEOUT_SHARE 16
/* Aging holds the adapter's lock and EAL's interrupt thread, so it pauses after this many. */
#define MOST_READINGS 256

static void
move(struct mx_counter *counter, struct mx_counter_list *list)
{
	LIST_REMOVE(counter, link);
	LIST_INSERT_HEAD(list, counter, link);
}

static int
read_bulk(struct mx_steering *steering, struct mx_bulk *bulk)
{
	struct mx_counts counts[MX_MAX_BULK];
	const int ret = steering->ops->bulk_read(steering, bulk, counts);

	if (ret < 0)
		return ret;
	bulk->readings++;
	bulk->read_at = rte_get_timer_cycles();
	for (uint32_t i = 0; i < bulk->size; i++) {
		struct mx_counter *counter = &bulk->counters[i];

		if (counts[i].packets != counter->latest.packets)
			counter->last_hit = bulk->read_at;
		counter->latest = counts[i];
	}
	return 0;
}

static int
add_bulk(struct mx_steering *steering)
{
	struct mx_counter_pool *pool = &steering->counters;
	const uint32_t size = steering->port->limits.counter_bulk;
	struct mx_bulk *bulk = calloc(1, sizeof(*bulk) + size * sizeof(*bulk->counters));
	int ret;

	if (bulk == NULL)
		return MX_FAIL(ENOMEM, "out of memory");
	bulk->size = size;
	ret = steering->ops->bulk_create(steering, bulk);
	if (ret < 0) {
		free(bulk);
		return ret;
	}
	for (uint32_t i = size; i-- > 0;) {
		bulk->counters[i].bulk = bulk;
		LIST_INSERT_HEAD(&pool->clean, &bulk->counters[i], link);
	}
	LIST_INSERT_HEAD(&pool->bulks, bulk, link);
	pool->size += size;
	return 0;
}

/* The last counts of a spent counter become the origin for its next rule. */
static int
clean_spent(struct mx_steering *steering)
{
	struct mx_counter_pool *pool = &steering->counters;
	struct mx_counter *counter;

	while ((counter = LIST_FIRST(&pool->spent)) != NULL) {
		const bool is_unread = counter->reading == counter->bulk->readings;
		const int ret = is_unread ? read_bulk(steering, counter->bulk) : 0;

		if (ret < 0)
			return ret;
		counter->origin = counter->latest;
		move(counter, &pool->clean);
		pool->spent_count--;
	}
	return 0;
}

int
mx_counter_get(struct mx_steering *steering, struct mx_counter **taken)
{
	struct mx_counter_pool *pool = &steering->counters;
	struct mx_counter *counter;
	int ret = 0;

	if (LIST_EMPTY(&pool->clean) && pool->spent_count * SPENT_SHARE <= pool->size)
		ret = add_bulk(steering);
	/* The adapter may have no more counters, and then even a few spent ones help. */
	if (LIST_EMPTY(&pool->clean) && pool->spent_count > 0)
		ret = clean_spent(steering);
	counter = LIST_FIRST(&pool->clean);
	if (ret < 0 || counter == NULL)
		return ret;
	LIST_REMOVE(counter, link);
	pool->used_count++;
	counter->users = 1;
	counter->reading = counter->bulk->readings;
	*taken = counter;
	return 0;
}

void
mx_counter_start_aging(struct mx_steering *steering, struct mx_counter *counter, uint32_t timeout,
		       void *context)
{
	counter->timeout = timeout;
	counter->context = context;
	counter->last_hit = rte_get_timer_cycles();
	LIST_INSERT_HEAD(&steering->counters.aging, counter, link);
}

void
mx_counter_stop_aging(struct mx_steering *steering, struct mx_counter *counter)
{
	if (counter->timeout == 0)
		return;
	LIST_REMOVE(counter, link);
	steering->counters.aged_count -= counter->is_aged;
	counter->timeout = 0;
	counter->is_aged = false;
}

void
mx_counter_put(struct mx_steering *steering, struct mx_counter *counter)
{
	if (counter == NULL || --counter->users > 0)
		return;
	counter->reading = counter->bulk->readings;
	LIST_INSERT_HEAD(&steering->counters.spent, counter, link);
	steering->counters.spent_count++;
	steering->counters.used_count--;
}

int
mx_counter_read(struct mx_steering *steering, struct mx_counter *counter, bool reset,
		struct mx_counts *counts)
{
	struct mx_bulk *bulk = counter->bulk;
	const uint64_t fresh = rte_get_timer_hz() / MS_PER_S * FRESH_MS;

	if (steering->counters.used_count <= FEW_COUNTERS || counter->reading == bulk->readings ||
	    rte_get_timer_cycles() - bulk->read_at > fresh) {
		const int ret = read_bulk(steering, bulk);

		if (ret < 0)
			return ret;
	}
	counter->reading = bulk->readings;
	counts->packets = counter->latest.packets - counter->origin.packets;
	counts->bytes = counter->latest.bytes - counter->origin.bytes;
	if (reset)
		counter->origin = counter->latest;
	return 0;
}

/* A rule never ages on an old reading, so a failed command only delays it. */
bool
mx_counters_age(struct mx_steering *steering)
{
	struct mx_counter_pool *pool = &steering->counters;
	const uint64_t now = pool->round_start ?: rte_get_timer_cycles(), hz = rte_get_timer_hz();
	const uint32_t before = pool->aged_count;
	struct mx_counter *counter, *next;
	unsigned int readings = 0;

	pool->round_start = 0;
	for (counter = LIST_FIRST(&pool->aging); counter != NULL; counter = next) {
		const uint64_t timeout = counter->timeout * hz;
		struct mx_bulk *bulk = counter->bulk;

		next = LIST_NEXT(counter, link);
		if (bulk->read_at < now && (counter->last_hit + timeout <= now ||
					    bulk->read_at + timeout / TIMEOUT_SHARE <= now)) {
			if (readings++ == MOST_READINGS)
				pool->round_start = now;
			if (pool->round_start != 0 || read_bulk(steering, bulk) < 0)
				break;
		}
		if (counter->last_hit + timeout > now)
			continue;
		counter->is_aged = true;
		move(counter, &pool->aged);
		pool->aged_count++;
	}
	return pool->aged_count > before;
}

int
mx_counter_share(struct mx_steering *steering, struct mx_counter **counter)
{
	const int ret = mx_counter_get(steering, counter);

	if (ret == 0)
		mx_lookup_add(&steering->counters.shared, &(*counter)->node,
			      mx_hash_address(*counter));
	return ret;
}

void
mx_counter_unshare(struct mx_steering *steering, struct mx_counter *counter)
{
	mx_lookup_remove(&steering->counters.shared, &counter->node);
	mx_counter_put(steering, counter);
}

void
mx_counters_close(struct mx_steering *steering)
{
	struct mx_bulk *bulk;

	while ((bulk = LIST_FIRST(&steering->counters.bulks)) != NULL) {
		mx_dispose(steering, steering->ops->handle_kind, bulk->handle);
		LIST_REMOVE(bulk, link);
		free(bulk);
	}
	free(steering->counters.shared.buckets);
}
