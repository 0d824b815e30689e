/* SPDX-License-Identifier: BSD-3-Clause */

/* Slot pages: equal records in registered pages. */

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include <rte_common.h>
#include <rte_errno.h>
#include <rte_memory.h>

#include "bitmap.h"
#include "log.h"
#include "mlxring_slots.h"
#include "vacancy_tree.h"

struct page {
	struct vacancy vacancy; /* first, so that a node is its page */
	struct mlxring_buf memory;
	void *cookie;
	uint32_t key;
	uint32_t used;
	uint64_t *tickets; /* for each slot; 0 while it is free */
	uint64_t map[];
};

struct mlxring_slots {
	pthread_mutex_t lock;
	struct mlxring_heap *heap;
	struct mlxring_slots_config config;
	struct vacancy *vacant; /* the pages with room, newest first */
	void *pages_by_address; /* for tsearch() */
	int64_t ranks;
	size_t empty_pages;
	struct mlxring_slots_stats stats;
};

static int
compare_pages(const void *a, const void *b)
{
	const uintptr_t left = (uintptr_t)((const struct page *)a)->memory.addr;
	const uintptr_t right = (uintptr_t)((const struct page *)b)->memory.addr;

	return (left > right) - (left < right);
}

static int
register_page(const struct mlxring_slots_config *config, struct page *page)
{
	int ret;

	if (config->register_page == NULL)
		return 0;
	ret = config->register_page(config->arg, page->memory.addr, config->page_size, &page->key,
				    &page->cookie);
	if (ret < 0)
		LOG(ERR, "cannot register a slot page of %zu bytes: %s", config->page_size,
		    rte_strerror(-ret));
	return ret;
}

static int
add_page(struct mlxring_slots *slots, struct page **added)
{
	const size_t count = slots->stats.records_per_page, words = BITMAP_WORDS(count);
	struct page *page = calloc(1, sizeof(*page) + (words + count) * sizeof(uint64_t));
	int ret;

	if (page == NULL)
		return -ENOMEM;
	ret = mlxring_alloc(slots->heap, slots->config.page_size, MLXRING_PIECE_SIZE,
			    slots->config.socket, &page->memory);
	if (ret < 0)
		goto free_page;
	if (tsearch(page, &slots->pages_by_address, compare_pages) == NULL) {
		ret = -ENOMEM;
		goto free_memory;
	}
	/* Registering comes last, because undoing it can fail. */
	ret = register_page(&slots->config, page);
	if (ret < 0)
		goto forget_page;
	mlxring_set_owner(slots->heap, &page->memory, "slot page");
	page->tickets = &page->map[words];
	page->vacancy.rank = -++slots->ranks;
	slots->stats.pages++;
	slots->empty_pages++;
	*added = page;
	return 0;

forget_page:
	tdelete(page, &slots->pages_by_address, compare_pages);
free_memory:
	mlxring_free(slots->heap, &page->memory);
free_page:
	free(page);
	return ret;
}

static int
drop_page(struct mlxring_slots *slots, struct page *page)
{
	const struct mlxring_slots_config *config = &slots->config;
	int ret = config->deregister_page != NULL
			  ? config->deregister_page(config->arg, page->cookie)
			  : 0;

	if (ret < 0) {
		LOG(ERR, "cannot deregister a slot page: %s; it stays for reuse",
		    rte_strerror(-ret));
		return ret;
	}
	vacancy_set(&slots->vacant, &page->vacancy, 0);
	tdelete(page, &slots->pages_by_address, compare_pages);
	slots->stats.pages--;
	slots->empty_pages--;
	ret = mlxring_free(slots->heap, &page->memory);
	free(page);
	return ret;
}

/* A ticket of 0 frees the slot. */
static void
mark(struct mlxring_slots *slots, struct page *page, uint32_t index, uint64_t ticket)
{
	const int change = ticket != 0 ? 1 : -1;

	bitmap_mark(page->map, index, 1, ticket != 0);
	page->tickets[index] = ticket;
	slots->empty_pages -= page->used == 0;
	page->used += change;
	slots->empty_pages += page->used == 0;
	slots->stats.records += change;
	vacancy_set(&slots->vacant, &page->vacancy, page->used < slots->stats.records_per_page);
}

static struct mlxring_slot
hand_out(struct mlxring_slots *slots, struct page *page)
{
	/* Shared by all sets, so that one set's handle is never valid in another. */
	static uint64_t last_ticket;
	const uint32_t index = bitmap_first_fit(page->map, slots->stats.records_per_page, 1);

	mark(slots, page, index, __atomic_add_fetch(&last_ticket, 1, __ATOMIC_RELAXED));
	return (struct mlxring_slot){
		.addr = RTE_PTR_ADD(page->memory.addr, index * slots->config.record_size),
		.key = page->key,
		.index = index,
		.ticket = page->tickets[index],
	};
}

int
mlxring_slot_alloc(struct mlxring_slots *slots, struct mlxring_slot *slot)
{
	struct page *page;
	int ret;

	if (slots == NULL || slot == NULL)
		return -EINVAL;
	pthread_mutex_lock(&slots->lock);
	page = (struct page *)vacancy_first(slots->vacant, 1);
	ret = page != NULL ? 0 : add_page(slots, &page);
	if (ret >= 0)
		*slot = hand_out(slots, page);
	pthread_mutex_unlock(&slots->lock);
	if (ret >= 0)
		memset(slot->addr, 0, slots->config.record_size);
	return ret;
}

/* The handle may be stale, so its address is only looked up, and never dereferenced. */
static struct page *
find_live(struct mlxring_slots *slots, const struct mlxring_slot *slot)
{
	const struct page key = {
		.memory.addr = RTE_PTR_SUB(slot->addr, slot->index * slots->config.record_size)};
	struct page **page = tfind(&key, &slots->pages_by_address, compare_pages);

	if (page == NULL || slot->index >= slots->stats.records_per_page || slot->ticket == 0)
		return NULL;
	return (*page)->tickets[slot->index] == slot->ticket ? *page : NULL;
}

int
mlxring_slot_free(struct mlxring_slots *slots, struct mlxring_slot *slot)
{
	struct page *page;
	int ret = -EINVAL;

	if (slots == NULL || slot == NULL)
		return -EINVAL;
	pthread_mutex_lock(&slots->lock);
	page = find_live(slots, slot);
	if (page != NULL) {
		const bool spare = slots->config.keep_spare && slots->empty_pages == 0;

		mark(slots, page, slot->index, 0);
		*slot = (struct mlxring_slot){0};
		ret = page->used > 0 || spare ? 0 : drop_page(slots, page);
	}
	pthread_mutex_unlock(&slots->lock);
	return ret;
}

int
mlxring_slots_stats(struct mlxring_slots *slots, struct mlxring_slots_stats *stats)
{
	if (slots == NULL || stats == NULL)
		return -EINVAL;
	pthread_mutex_lock(&slots->lock);
	*stats = slots->stats;
	pthread_mutex_unlock(&slots->lock);
	return 0;
}

static int
check_config(const struct mlxring_slots_config *config)
{
	if (config->record_size > MLXRING_MAX_SIZE || config->page_size > MLXRING_MAX_SIZE) {
		LOG(ERR, "a slot page or its record is too large; give at most %zu bytes",
		    MLXRING_MAX_SIZE);
		return -E2BIG;
	}
	if (config->record_size == 0 || config->page_size % MLXRING_PIECE_SIZE != 0 ||
	    (config->page_size != 0 && config->page_size < config->record_size)) {
		LOG(ERR,
		    "records of %zu bytes do not suit slot pages of %zu; give a record of 1 byte "
		    "or more, and a page of 0 or of a multiple of %u that holds it",
		    config->record_size, config->page_size, MLXRING_PIECE_SIZE);
		return -EINVAL;
	}
	if ((config->register_page == NULL) != (config->deregister_page == NULL)) {
		LOG(ERR, "slot pages lack register_page or deregister_page; set both or neither");
		return -EINVAL;
	}
	if (config->socket < SOCKET_ID_ANY) {
		LOG(ERR, "slot pages cannot be on socket %d; name one, or give SOCKET_ID_ANY",
		    config->socket);
		return -EINVAL;
	}
	return 0;
}

int
mlxring_slots_create(struct mlxring_heap *heap, const struct mlxring_slots_config *config,
		     struct mlxring_slots **slots)
{
	struct mlxring_slots *created;
	int ret;

	if (heap == NULL || config == NULL || slots == NULL)
		return -EINVAL;
	ret = check_config(config);
	if (ret < 0)
		return ret;
	created = calloc(1, sizeof(*created));
	if (created == NULL)
		return -ENOMEM;
	pthread_mutex_init(&created->lock, NULL);
	created->heap = heap;
	created->config = *config;
	if (config->page_size == 0)
		created->config.page_size = RTE_ALIGN_CEIL(config->record_size, MLXRING_PIECE_SIZE);
	created->stats.records_per_page = created->config.page_size / config->record_size;
	*slots = created;
	return 0;
}

int
mlxring_slots_destroy(struct mlxring_slots *slots)
{
	int ret;

	if (slots == NULL)
		return -EINVAL;
	pthread_mutex_lock(&slots->lock);
	ret = slots->stats.records > 0 ? -EBUSY : 0;
	/* What is left is the spare, and pages whose deregistration failed before. */
	while (ret == 0 && slots->stats.pages > 0)
		ret = drop_page(slots, (struct page *)vacancy_first(slots->vacant, 1));
	pthread_mutex_unlock(&slots->lock);
	if (ret < 0)
		return ret;
	pthread_mutex_destroy(&slots->lock);
	free(slots);
	return 0;
}
