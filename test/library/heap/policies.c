/* SPDX-License-Identifier: BSD-3-Clause */

/* Policies, their variables, and the caller's own allocators. */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_memzone.h>

#include "maps.h"
#include "support/cases.h"
#include "support/leak.h"

static size_t
fallbacks(struct mlxring_heap *heap)
{
	struct mlxring_heap_stats stats;

	CHECK_EQ(mlxring_heap_stats(heap, &stats), 0);
	return stats.fallbacks;
}

/* Prints what a heap without a configuration gives each kind, for pytest to judge. */
CASE(report)
{
	const struct leak_counts baseline = leak_baseline();
	struct mlxring_heap *heap;
	int ret = mlxring_heap_create(NULL, &heap);

	while (strcmp(case_argument, "no-memzones") == 0) {
		static unsigned int serial;
		char name[16];

		snprintf(name, sizeof(name), "filler%u", serial++);
		if (rte_memzone_reserve(name, 64, 0, 0) == NULL)
			break;
	}
	for (int kind = 0; ret == 0 && kind < MLXRING_KINDS; kind++) {
		struct mlxring_buf bufs[2];
		int result = mlxring_alloc_kind(heap, kind, 100000, 32768, 0, &bufs[0]);

		if (result < 0) {
			fprintf(stderr, "got %s error %d\n", mlxring_kind_name(kind), -result);
			continue;
		}
		bufs[1] = take_kind(heap, kind, 64);
		CHECK((uintptr_t)bufs[0].addr % 32768 == 0 && bufs[1].memory == bufs[0].memory);
		CHECK(mapping_of(bufs[0].addr).dont_fork);
		CHECK_EQ(segment_of(heap, &bufs[0]).page_size, mapping_of(bufs[0].addr).page_size);
		fprintf(stderr, "got %s %s %zu %s order %u fallbacks %zu\n",
			mlxring_kind_name(kind), mlxring_memory_name(bufs[0].memory),
			mapping_of(bufs[0].addr).page_size,
			rte_mem_virt2memseg_list(bufs[0].addr) != NULL ? "inside" : "outside",
			segment_of(heap, &bufs[0]).order, fallbacks(heap));
		CHECK(mlxring_free(heap, &bufs[0]) == 0 && mlxring_free(heap, &bufs[1]) == 0);
	}
	if (ret < 0)
		fprintf(stderr, "got heap error %d\n", -ret);
	else
		CHECK_EQ(mlxring_heap_destroy(heap), 0);
	CHECK(case_argument[0] != '\0' || leak_since(&baseline).memzones == 0);
}

CASE(a_rule_wins_over_the_environment)
{
	struct mlxring_heap_config config = {.rules[MLXRING_CQ].policy = MLXRING_POLICY_EAL};
	struct mlxring_heap *heap;

	setenv("MLX_CQ_ALLOC_TYPE", "anon", 1);
	setenv("MLX_RWQ_ALLOC_TYPE", "anon", 1);
	heap = heap_with(config);
	CHECK_EQ(take_kind(heap, MLXRING_CQ, 4096).memory, MLXRING_MEMORY_EAL);
	CHECK_EQ(take_kind(heap, MLXRING_RQ, 4096).memory, MLXRING_MEMORY_ANON);
}

CASE(bad_configurations_are_refused)
{
	static const struct mlxring_rule rules[] = {{.policy = 99},
						    {.min_order = 11},
						    {.max_order = 24},
						    {.min_order = 20, .max_order = 19}};
	struct mlxring_heap *heap = NULL;
	struct mlxring_buf buf;

	for (size_t i = 0; i < RTE_DIM(rules); i++)
		CHECK_EQ(mlxring_heap_create(
				 &(struct mlxring_heap_config){.rules[MLXRING_SQ] = rules[i]},
				 &heap),
			 -EINVAL);
	CHECK(heap == NULL);
	heap = heap_with((struct mlxring_heap_config){0});
	CHECK_EQ(mlxring_alloc_kind(heap, MLXRING_KINDS, 64, 0, 0, &buf), -EINVAL);
	buf = take_kind(heap, MLXRING_CQ, 64);
	buf.memory = 99;
	CHECK_EQ(mlxring_free(heap, &buf), -EINVAL);
	CHECK_EQ(mlxring_free_addr(heap, (char *)buf.addr + 64), -EINVAL);
	CHECK_EQ(mlxring_free_addr(heap, NULL), -EINVAL);
	CHECK_EQ(mlxring_free_addr(heap, buf.addr), 0);
}

static struct {
	int live;
	size_t skew;
	bool empty;
	size_t align;
	enum mlxring_kind kind;
} supplier;

static void *
external_alloc(void *arg __rte_unused, size_t size)
{
	char *memory;

	CHECK(size > 0 && size % MLXRING_PIECE_SIZE == 0);
	if (supplier.empty)
		return NULL;
	memory = aligned_alloc(MLXRING_CHUNK_SIZE, RTE_ALIGN_CEIL(size + 64, MLXRING_CHUNK_SIZE));
	CHECK(memory != NULL);
	supplier.live++;
	return memset(memory + supplier.skew, 0xa5, size);
}

static void
external_free(void *arg __rte_unused, void *addr)
{
	CHECK(addr != NULL && !mapping_of(addr).dont_fork);
	supplier.live--;
	free((char *)addr - supplier.skew);
}

static void *
custom_alloc(void *arg, size_t size, size_t align, enum mlxring_kind kind)
{
	supplier.align = align;
	supplier.kind = kind;
	return kind == MLXRING_RQ ? MLXRING_USE_DEFAULT : external_alloc(arg, size);
}

static void
custom_free(void *arg, void *addr, enum mlxring_kind kind)
{
	supplier.kind = kind;
	external_free(arg, addr);
}

static void
check_supplier(struct mlxring_heap *heap, enum mlxring_memory memory)
{
	struct mlxring_buf buf = take_kind(heap, MLXRING_CQ, 5000), untouched = {0};

	CHECK(buf.memory == memory && buf.size == 8192 && supplier.live == 1);
	CHECK_EQ(((uint8_t *)buf.addr)[8191], 0);
	CHECK_EQ(mapping_of(buf.addr).dont_fork, memory == MLXRING_MEMORY_EXTERNAL);
	CHECK_EQ(mlxring_free(heap, &buf), 0);
	CHECK_EQ(mlxring_alloc_kind(heap, MLXRING_CQ, 0, 0, 0, &untouched), -EINVAL);
	supplier.skew = 64;
	CHECK_EQ(mlxring_alloc_kind(heap, MLXRING_CQ, 4096, 0, 0, &untouched), -EFAULT);
	supplier.skew = 0;
	supplier.empty = true;
	CHECK_EQ(mlxring_alloc_kind(heap, MLXRING_CQ, 4096, 0, 0, &untouched), -ENOMEM);
	supplier.empty = false;
	CHECK(supplier.live == 0 && untouched.addr == NULL && untouched.size == 0);
}

CASE(an_external_allocator_has_no_fallback)
{
	struct mlxring_heap_config config = {.external_alloc = external_alloc};
	struct mlxring_heap *heap;

	CHECK_EQ(mlxring_heap_create(&config, &heap), -EINVAL);
	config.external_free = external_free;
	config.rules[MLXRING_CQ].policy = MLXRING_POLICY_ALL;
	heap = heap_with(config);
	/* The heap has its own copy, and frees each buffer the way it came. */
	memset(&config, 0, sizeof(config));
	check_supplier(heap, MLXRING_MEMORY_EXTERNAL);
	CHECK_EQ(mlxring_heap_destroy(heap), 0);
}

CASE(a_custom_allocator_may_decline)
{
	struct mlxring_heap_config config = {.custom_alloc = custom_alloc,
					     .custom_free = custom_free};
	struct mlxring_heap *heap = heap_with(config);
	struct mlxring_buf buf;

	check_supplier(heap, MLXRING_MEMORY_CUSTOM);
	CHECK_EQ(mlxring_alloc_kind(heap, MLXRING_SRQ, 64, 16384, 0, &buf), 0);
	CHECK(supplier.align == 16384 && supplier.kind == MLXRING_SRQ);
	CHECK_EQ(take_kind(heap, MLXRING_RQ, 4096).memory, MLXRING_MEMORY_EAL);
	CHECK(mlxring_free(heap, &buf) == 0 && supplier.kind == MLXRING_SRQ);
	buf = take_kind(heap, MLXRING_DOORBELL, 8);
	CHECK_EQ(take_kind(heap, MLXRING_DOORBELL, 8).addr, (char *)buf.addr + MLXRING_RECORD_SIZE);
	CHECK(supplier.live == 1 && fallbacks(heap) == 0);

	config.external_alloc = external_alloc;
	config.external_free = external_free;
	config.rules[MLXRING_SQ].policy = MLXRING_POLICY_DMABUF;
	heap = heap_with(config);
	CHECK_EQ(take_kind(heap, MLXRING_CQ, 4096).memory, MLXRING_MEMORY_CUSTOM);
	CHECK_EQ(take_kind(heap, MLXRING_RQ, 4096).memory, MLXRING_MEMORY_EXTERNAL);
	CHECK_EQ(mlxring_alloc_kind(heap, MLXRING_SQ, 4096, 0, 0, &buf), -ENOTSUP);
}

static void
list_buffer(void *arg, const struct mlxring_segment_info *segment,
	    const struct mlxring_buf_info *buf)
{
	char *end = strchr(arg, '\0');

	if (buf == NULL)
		sprintf(end, "[%s %u/%u %zu]", mlxring_memory_name(segment->memory),
			segment->used_chunks, segment->chunks, segment->used_bytes);
	else
		sprintf(end, "%s:%s@%zu+%zu ", mlxring_kind_name(buf->kind), buf->owner,
			buf->offset, buf->size);
}

CASE(a_walk_shows_every_buffer)
{
	struct mlxring_heap *heap = heap_with(
		(struct mlxring_heap_config){.rules[MLXRING_SQ].policy = MLXRING_POLICY_ANON});
	struct mlxring_buf cq = take_kind(heap, MLXRING_CQ, 40000), stale;
	char text[512] = "";

	take_kind(heap, MLXRING_SQ, 5000);
	take_kind(heap, MLXRING_DOORBELL, 8);
	stale = take_kind(heap, MLXRING_RQ, 8192);
	CHECK_EQ(mlxring_set_owner(heap, &cq, "a name that is longer than the limit"), 0);
	CHECK_EQ(mlxring_free_addr(heap, stale.addr), 0);
	take_kind(heap, MLXRING_RQ, 4096);
	CHECK_EQ(mlxring_set_owner(heap, &stale, "stale"), -EINVAL);
	CHECK_EQ(mlxring_heap_walk(heap, list_buffer, text), 0);
	puts(text);
	CHECK_EQ(strcmp(text, "[eal 3/63 69696]cq:a name that is longer than the @0+65536 "
			      "doorbell:@65536+64 rq:@69632+4096 [anon 0/0 8192]sq:@0+8192 "),
		 0);
}
