/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Page sizes, sockets, contiguity and fork protection. External EAL heaps stand in for sockets and
 * for 1 GiB pages, and their IOVA tables for scattered physical memory.
 */

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <rte_eal.h>
#include <rte_malloc.h>

#include "maps.h"
#include "support/cases.h"

#define SEGMENT_SIZE ((size_t)MLXRING_SEGMENT_CHUNKS * MLXRING_CHUNK_SIZE)

/* Adds a socket whose pages are contiguous in runs of this many bytes. */
static int
add_socket(size_t size, size_t page_size, size_t run)
{
	static unsigned int serial;
	static rte_iova_t iovas[4096];
	char *memory = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	char name[16];

	CHECK(memory != MAP_FAILED && size / page_size <= RTE_DIM(iovas));
	for (size_t i = 0; i < size / page_size; i++)
		iovas[i] = i * page_size + i * page_size / run * run;
	snprintf(name, sizeof(name), "socket%u", serial++);
	CHECK_EQ(rte_malloc_heap_create(name), 0);
	CHECK_EQ(rte_malloc_heap_memory_add(name, RTE_PTR_ALIGN_CEIL(memory, size), size, iovas,
					    size / page_size, page_size),
		 0);
	return rte_malloc_heap_get_socket(name);
}

static struct mlxring_buf
take_on(struct mlxring_heap *heap, size_t size, int socket)
{
	struct mlxring_buf buf;

	CHECK_EQ(mlxring_alloc(heap, size, 0, socket, &buf), 0);
	return buf;
}

CASE(each_socket_has_its_own_segments)
{
	const int sockets[] = {0, add_socket(1 << 23, 1 << 21, 1 << 21),
			       add_socket(1 << 23, 1 << 21, 1 << 21)};
	struct mlxring_heap *heap = heap_with((struct mlxring_heap_config){0});
	struct mlxring_heap_stats stats;
	struct mlxring_buf buf;

	for (size_t size = 64; size <= 65536; size *= 4) {
		for (size_t i = 0; i < RTE_DIM(sockets); i++) {
			buf = take_on(heap, size, sockets[i]);
			CHECK_EQ(rte_mem_virt2memseg_list(buf.addr)->socket_id, sockets[i]);
			CHECK_EQ(segment_of(heap, &buf).socket, sockets[i]);
		}
		take_on(heap, size, SOCKET_ID_ANY);
	}
	CHECK_EQ(mlxring_heap_stats(heap, &stats), 0);
	CHECK_EQ(stats.segments, RTE_DIM(sockets));
	/* A full socket does not spill onto another. */
	CHECK_EQ(mlxring_alloc(heap, 1 << 23, 0, sockets[1], &buf), -ENOMEM);
}

CASE(a_gigabyte_page_holds_512_segments)
{
	const int socket = add_socket(RTE_PGSIZE_1G, RTE_PGSIZE_1G, RTE_PGSIZE_1G);
	struct mlxring_heap *heap = heap_with(
		(struct mlxring_heap_config){.rules[MLXRING_OTHER].policy = MLXRING_POLICY_HUGE});
	static struct mlxring_buf bufs[512];
	struct mlxring_buf extra;
	char *page;

	/* Over half a segment, so that each takes one. */
	for (size_t i = 0; i < RTE_DIM(bufs); i++)
		bufs[i] = take_on(heap, 32 * MLXRING_CHUNK_SIZE, socket);
	CHECK_EQ(mlxring_alloc(heap, SEGMENT_SIZE, 0, socket, &extra), -ENOMEM);
	CHECK_EQ(segment_of(heap, &bufs[0]).page_size, RTE_PGSIZE_1G);
	page = RTE_PTR_ALIGN_FLOOR(bufs[0].addr, RTE_PGSIZE_1G);
	/* The page stays protected for as long as any segment is in it. */
	for (size_t i = 0; i < RTE_DIM(bufs); i++) {
		CHECK(i % 64 != 63 || (mapping_of(page).dont_fork &&
				       mapping_of(page + RTE_PGSIZE_1G - 1).dont_fork));
		CHECK_EQ(mlxring_free(heap, &bufs[i]), 0);
	}
	CHECK(!mapping_of(page).dont_fork);
}

static rte_iova_t
iova_of(const char *addr)
{
	const struct rte_memseg *page = rte_mem_virt2memseg(addr, NULL);

	return page->iova + (addr - (char *)page->addr);
}

static int
order_for(size_t size, unsigned int min_order, unsigned int max_order, int socket)
{
	const struct mlxring_rule rule = {MLXRING_POLICY_CONTIG, min_order, max_order};
	struct mlxring_heap *heap =
		heap_with((struct mlxring_heap_config){.rules[MLXRING_OTHER] = rule});
	struct mlxring_buf buf;
	int ret = mlxring_alloc(heap, size, 0, socket, &buf);

	if (ret == 0) {
		size_t block = (size_t)1 << segment_of(heap, &buf).order;

		for (size_t at = 0; at < buf.size; at += 4096)
			CHECK_EQ(iova_of((char *)buf.addr + at),
				 iova_of((char *)buf.addr + at / block * block) + at % block);
		ret = rte_log2_u64(block);
		CHECK_EQ(mlxring_free(heap, &buf), 0);
	}
	CHECK_EQ(mlxring_heap_destroy(heap), 0);
	return ret;
}

CASE(the_order_falls_from_max_to_min)
{
	const int scattered = add_socket(1 << 24, 4096, 1 << 16),
		  whole = add_socket(1 << 26, 1 << 21, 1 << 26);

	CHECK_EQ(order_for(64, 0, 0, whole), 12);
	CHECK_EQ(order_for(64, 15, 0, whole), 15);
	CHECK_EQ(order_for(300000, 0, 0, whole), 19);
	CHECK_EQ(order_for(300000, 0, 14, whole), 14);
	CHECK_EQ(order_for(20 << 20, 0, 0, whole), 23);
	CHECK_EQ(order_for(300000, 0, 0, scattered), 16);
	CHECK_EQ(order_for(300000, 17, 0, scattered), -ENOMEM);
	CHECK_EQ(order_for((size_t)4 << 30, 0, 0, whole), -E2BIG);
}

static bool
child_has(void *addr)
{
	pid_t child = fork();
	int status;

	if (child == 0)
		_exit(mapping_of(addr).exists);
	CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
	return WEXITSTATUS(status) == 1;
}

static void *
from_eal(void *arg __rte_unused, size_t size)
{
	return rte_malloc(NULL, size, MLXRING_PIECE_SIZE);
}

static void
to_eal(void *arg __rte_unused, void *addr)
{
	rte_free(addr);
}

CASE(fork_protection_is_paired)
{
	const struct mlxring_heap_config configs[] = {
		{0},
		{.rules[MLXRING_CQ].policy = MLXRING_POLICY_CONTIG},
		{.external_alloc = from_eal, .external_free = to_eal},
	};

	for (size_t i = 0; i < RTE_DIM(configs); i++) {
		struct mlxring_heap *heap = heap_with(configs[i]);
		struct mlxring_buf first = take_kind(heap, MLXRING_CQ, 4096),
				   second = take_kind(heap, MLXRING_CQ, 4096);
		void *addrs[] = {first.addr, second.addr};

		CHECK(!child_has(addrs[0]) && !child_has(addrs[1]));
		CHECK_EQ(mlxring_free(heap, &first), 0);
		CHECK(!child_has(addrs[1]));
		CHECK_EQ(mlxring_free(heap, &second), 0);
		/*
		 * Some kernels refuse to take the mark off a hugepage, and it lasts until EAL
		 * unmaps the page. Only a whole segment is sure to have had that page to itself.
		 */
		if (i == 0 || !rte_eal_has_hugepages())
			CHECK(child_has(addrs[0]) && child_has(addrs[1]));
	}
}
