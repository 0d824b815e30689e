/* SPDX-License-Identifier: BSD-3-Clause */

/* Registered slot pages. */

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <mlxring_slots.h>

#include "support/bytes.h"
#include "support/cases.h"
#include "support/rng.h"

#define MAX_LIVE 600
#define STEPS 20000

static struct mlxring_heap *heap;

/* Keys count the registrations, from 1. */
static struct {
	uint32_t registrations;
	int live;
	char *last_page;
	size_t last_size;
	int register_result;
	int deregister_result;
} device;

static int
register_page(void *arg, void *addr, size_t size, uint32_t *key, void **cookie)
{
	CHECK(arg == &device && (uintptr_t)addr % MLXRING_PIECE_SIZE == 0);
	if (device.register_result < 0)
		return device.register_result;
	device.live++;
	device.last_page = addr;
	device.last_size = size;
	*key = ++device.registrations;
	*cookie = &device.live;
	return 0;
}

static int
deregister_page(void *arg, void *cookie)
{
	CHECK(arg == &device && cookie == &device.live);
	device.live -= device.deregister_result == 0;
	return device.deregister_result;
}

static struct mlxring_slots *
open_set(size_t record_size, size_t page_size, bool keep_spare)
{
	const struct mlxring_slots_config config = {.record_size = record_size,
						    .page_size = page_size,
						    .keep_spare = keep_spare,
						    .register_page = register_page,
						    .deregister_page = deregister_page,
						    .arg = &device};
	struct mlxring_slots *slots;

	CHECK_EQ(mlxring_heap_create(NULL, &heap), 0);
	CHECK_EQ(mlxring_slots_create(heap, &config, &slots), 0);
	return slots;
}

static void
close_set(struct mlxring_slots *slots)
{
	CHECK_EQ(mlxring_slots_destroy(slots), 0);
	CHECK_EQ(device.live, 0);
	CHECK_EQ(mlxring_heap_destroy(heap), 0);
}

static struct mlxring_slot
take(struct mlxring_slots *slots)
{
	struct mlxring_slot slot;

	CHECK_EQ(mlxring_slot_alloc(slots, &slot), 0);
	return slot;
}

static size_t
heap_buffers(void)
{
	struct mlxring_heap_stats stats;

	CHECK_EQ(mlxring_heap_stats(heap, &stats), 0);
	return stats.buffers;
}

CASE(slots_refuse_a_bad_configuration)
{
	const struct mlxring_slots_config bad[] = {
		{.record_size = 0},
		{.record_size = 32, .page_size = 1000},
		{.record_size = 4097, .page_size = 4096},
		{.record_size = 32, .socket = -2},
		{.record_size = 32, .register_page = register_page},
		{.record_size = 32, .deregister_page = deregister_page},
	};
	const struct mlxring_slots_config vast = {.record_size = SIZE_MAX};
	struct mlxring_slots *slots = NULL;

	CHECK_EQ(mlxring_heap_create(NULL, &heap), 0);
	for (size_t i = 0; i < RTE_DIM(bad); i++)
		CHECK_EQ(mlxring_slots_create(heap, &bad[i], &slots), -EINVAL);
	CHECK_EQ(mlxring_slots_create(heap, &vast, &slots), -E2BIG);
	CHECK_EQ(mlxring_slots_create(heap, NULL, &slots), -EINVAL);
	CHECK(slots == NULL);
	CHECK_EQ(mlxring_heap_destroy(heap), 0);
}

/* Slots 31 and 63 are the sign bits of the words that a bitmap may use. */
CASE(every_slot_of_a_page_is_reused)
{
	struct mlxring_slots *slots = open_set(32, 0, false);
	struct mlxring_slot live[128];

	for (size_t i = 0; i < RTE_DIM(live); i++)
		live[i] = take(slots);
	for (size_t i = 0; i < RTE_DIM(live); i++) {
		CHECK_EQ(mlxring_slot_free(slots, &live[i]), 0);
		live[i] = take(slots);
		CHECK_EQ(live[i].addr, device.last_page + 32 * i);
		CHECK_EQ(live[i].key, 1);
	}
	CHECK_EQ(mlxring_slots_destroy(slots), -EBUSY);
	for (size_t i = 0; i < RTE_DIM(live); i++)
		CHECK_EQ(mlxring_slot_free(slots, &live[i]), 0);
	close_set(slots);
}

CASE(a_slot_is_freed_once)
{
	const struct mlxring_slots_config hookless = {.record_size = 32};
	struct mlxring_slots *slots = open_set(32, 0, false), *other;
	struct mlxring_slot keeper = take(slots), slot = take(slots), stale = slot, foreign;

	CHECK_EQ(mlxring_slot_free(slots, &slot), 0);
	CHECK_EQ(mlxring_slot_free(slots, &slot), -EINVAL);
	CHECK_EQ(mlxring_slot_free(slots, &stale), -EINVAL);
	slot = take(slots);
	CHECK(slot.addr == stale.addr);
	CHECK_EQ(mlxring_slot_free(slots, &stale), -EINVAL);

	CHECK_EQ(mlxring_slots_create(heap, &hookless, &other), 0);
	foreign = take(other);
	CHECK_EQ(mlxring_slot_free(slots, &foreign), -EINVAL);
	CHECK_EQ(mlxring_slot_free(other, &foreign), 0);
	CHECK_EQ(mlxring_slots_destroy(other), 0);

	CHECK_EQ(mlxring_slot_free(slots, &slot), 0);
	CHECK_EQ(mlxring_slot_free(slots, &keeper), 0);
	CHECK_EQ(mlxring_slot_free(slots, &stale), -EINVAL);
	close_set(slots);
}

CASE(failed_registration_leaves_nothing)
{
	struct mlxring_slots *slots = open_set(32, 0, false);
	struct mlxring_slot slot = {0};

	device.register_result = -EPERM;
	CHECK_EQ(mlxring_slot_alloc(slots, &slot), -EPERM);
	CHECK(slot.addr == NULL && heap_buffers() == 0);
	device.register_result = 0;
	slot = take(slots);
	CHECK_EQ(mlxring_slot_free(slots, &slot), 0);
	close_set(slots);
}

CASE(page_that_stays_registered_is_kept)
{
	struct mlxring_slots *slots = open_set(32, 0, false);
	struct mlxring_slot slot = take(slots);

	device.deregister_result = -EIO;
	CHECK_EQ(mlxring_slot_free(slots, &slot), -EIO);
	CHECK(slot.addr == NULL && heap_buffers() == 1);
	slot = take(slots);
	CHECK(slot.addr == device.last_page && slot.key == 1);
	CHECK_EQ(mlxring_slot_free(slots, &slot), -EIO);
	CHECK_EQ(mlxring_slots_destroy(slots), -EIO);
	CHECK_EQ(heap_buffers(), 1);
	device.deregister_result = 0;
	close_set(slots);
}

CASE(spare_page_saves_registrations)
{
	for (int spare = 0; spare <= 1; spare++) {
		struct mlxring_slots *slots = open_set(32, 0, spare);

		device.registrations = 0;
		for (int i = 0; i < 10; i++) {
			struct mlxring_slot slot = take(slots);

			CHECK_EQ(mlxring_slot_free(slots, &slot), 0);
			CHECK_EQ(device.live, spare);
			CHECK_EQ(heap_buffers(), spare);
		}
		CHECK_EQ(device.registrations, spare ? 1 : 10);
		close_set(slots);
	}
}

/* The naive model: an array of pages, oldest first, with a flag for each slot. */
static struct {
	struct model_page {
		char *addr;
		uint32_t key;
		uint32_t used;
		bool taken[MAX_LIVE];
	} pages[MAX_LIVE + 1];
	int count;
	uint32_t keys;
	uint32_t per_page;
	size_t record_size;
	bool keep_spare;
} model;

static void
model_take(const struct mlxring_slot *got)
{
	int at = model.count - 1;
	uint32_t index = 0;

	while (at >= 0 && model.pages[at].used == model.per_page)
		at--;
	if (at < 0) {
		at = model.count++;
		model.pages[at] =
			(struct model_page){.addr = device.last_page, .key = ++model.keys};
	}
	while (model.pages[at].taken[index])
		index++;
	model.pages[at].taken[index] = true;
	model.pages[at].used++;
	CHECK_EQ(got->addr, model.pages[at].addr + index * model.record_size);
	CHECK_EQ(got->key, model.pages[at].key);
	CHECK_EQ(got->index, index);
}

/* Returns what the library must. */
static int
model_free(const struct mlxring_slot *slot)
{
	int at = 0, empty = 0;

	for (int i = 0; i < model.count; i++) {
		empty += model.pages[i].used == 0;
		if (model.pages[i].key == slot->key)
			at = i;
	}
	model.pages[at].taken[slot->index] = false;
	if (--model.pages[at].used > 0 || (model.keep_spare && empty == 0))
		return 0;
	if (device.deregister_result == 0)
		memmove(&model.pages[at], &model.pages[at + 1],
			(--model.count - at) * sizeof(model.pages[0]));
	return device.deregister_result;
}

static void
run_against_model(uint64_t *rng, size_t record_size, size_t page_size, bool keep_spare)
{
	const size_t real_page_size = page_size ? page_size : (record_size + 4095) / 4096 * 4096;
	struct mlxring_slots *slots = open_set(record_size, page_size, keep_spare);
	struct mlxring_slot live[MAX_LIVE];
	struct mlxring_slots_stats stats;
	uint32_t count = 0;

	model.count = 0;
	model.per_page = real_page_size / record_size;
	model.record_size = record_size;
	model.keep_spare = keep_spare;
	for (int step = 0; step < STEPS || count > 0; step++) {
		/* Tides, so that pages fill up and drain. */
		const uint32_t odds = step >= STEPS ? 0 : step / 2000 % 2 ? 3 : 7;

		device.deregister_result = rng_range(rng, 0, 49) == 0 ? -EIO : 0;
		if (count < MAX_LIVE && rng_range(rng, 0, 9) < odds) {
			live[count] = take(slots);
			model_take(&live[count]);
			CHECK_EQ(device.last_size, real_page_size);
			CHECK(is_filled(live[count].addr, 0, record_size, 0));
			memset(live[count].addr, (uint8_t)(live[count].index | 0x80), record_size);
			count++;
		} else if (count > 0) {
			struct mlxring_slot *slot = &live[rng_range(rng, 0, count - 1)];
			const int expected = model_free(slot);

			CHECK(is_filled(slot->addr, 0, record_size, slot->index | 0x80));
			CHECK_EQ(mlxring_slot_free(slots, slot), expected);
			*slot = live[--count];
		}
		CHECK_EQ(mlxring_slots_stats(slots, &stats), 0);
		CHECK(stats.records == count && stats.records_per_page == model.per_page);
		CHECK_EQ(stats.pages, model.count);
		CHECK_EQ(device.live, model.count);
		CHECK_EQ(heap_buffers(), model.count);
	}
	device.deregister_result = 0;
	close_set(slots);
}

/* The argument is the seed. */
CASE(random_slots)
{
	const size_t sizes[][2] = {{1, 0},    {32, 0},	 {63, 0},     {64, 0},
				   {4096, 0}, {5000, 0}, {100, 12288}};
	uint64_t rng = strtoull(case_argument, NULL, 10);

	for (size_t i = 0; i < RTE_DIM(sizes); i++)
		run_against_model(&rng, sizes[i][0], sizes[i][1], rng_next(&rng) % 2);
	run_against_model(&rng, rng_range(&rng, 8, 2000), 0, false);
	run_against_model(&rng, rng_range(&rng, 8, 2000), 0, true);
}

static void *
churn(void *slots)
{
	static uint8_t marks;
	const uint8_t mark = __atomic_add_fetch(&marks, 1, __ATOMIC_RELAXED);
	struct mlxring_slot live[64] = {0};
	uint64_t rng = mark;

	for (size_t step = 0; step < STEPS + RTE_DIM(live); step++) {
		struct mlxring_slot *slot =
			&live[step < STEPS ? rng_next(&rng) % RTE_DIM(live) : step - STEPS];

		if (slot->addr != NULL) {
			CHECK(is_filled(slot->addr, 0, 1000, mark));
			CHECK_EQ(mlxring_slot_free(slots, slot), 0);
		} else if (step < STEPS) {
			*slot = take(slots);
			CHECK(is_filled(slot->addr, 0, 1000, 0));
			memset(slot->addr, mark, 1000);
		}
	}
	return NULL;
}

CASE(threads_get_disjoint_slots)
{
	struct mlxring_slots *slots = open_set(1000, 0, false);
	pthread_t threads[4];

	for (size_t i = 0; i < RTE_DIM(threads); i++)
		CHECK_EQ(pthread_create(&threads[i], NULL, churn, slots), 0);
	for (size_t i = 0; i < RTE_DIM(threads); i++)
		CHECK_EQ(pthread_join(threads[i], NULL), 0);
	close_set(slots);
}
