/* SPDX-License-Identifier: BSD-3-Clause */

#include "places.h"

#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rte_errno.h>
#include <rte_malloc.h>

#define SMALL_PAGE 4096UL
#define BUFFER_SIZE 2048

/* Only every other page has a buffer, so a driver cannot join neighbours into one range. */
#define SPACING (2 * SMALL_PAGE)

#define HEAP_NAME "small_pages"
/* Both processes need the heap at one address. EAL and the kernel use nothing near this one. */
#define HEAP_ADDRESS ((void *)0x300000000000)

#define POOL_OPS "bench_stack"

struct place {
	struct rte_mempool *pool;
	char *buffer; /* NULL if the place is the pool */
	struct rte_mbuf_ext_shared_info shared_info;
};

struct places {
	int heap_file;
	size_t heap_size; /* 0 without a heap of small pages */
	struct place items[];
};

/*
 * A pool's cache takes a megabyte and its ring a memzone, of which EAL has too few for thousands of
 * pools. These pools have neither: they are stacks for one thread, about as cheap as a cache.
 */
struct stack {
	unsigned int count;
	void *objects[];
};

static void *
require(void *created, const char *what)
{
	if (created == NULL)
		errx(EXIT_FAILURE, "cannot create %s: %s; try a smaller --scale", what,
		     rte_strerror(rte_errno));
	return created;
}

static int
stack_create(struct rte_mempool *pool)
{
	pool->pool_data = rte_zmalloc(NULL, sizeof(struct stack) + pool->size * sizeof(void *), 0);
	return pool->pool_data != NULL ? 0 : -ENOMEM;
}

static int
stack_put(struct rte_mempool *pool, void *const *objects, unsigned int count)
{
	struct stack *stack = pool->pool_data;

	for (unsigned int i = 0; i < count; i++)
		stack->objects[stack->count++] = objects[i];
	return 0;
}

static int
stack_get(struct rte_mempool *pool, void **objects, unsigned int count)
{
	struct stack *stack = pool->pool_data;

	if (count > stack->count)
		return -ENOENT;
	for (unsigned int i = 0; i < count; i++)
		objects[i] = stack->objects[--stack->count];
	return 0;
}

static unsigned int
stack_count(const struct rte_mempool *pool)
{
	return ((const struct stack *)pool->pool_data)->count;
}

static const struct rte_mempool_ops stack_ops = {
	.name = POOL_OPS,
	.alloc = stack_create,
	.enqueue = stack_put,
	.dequeue = stack_get,
	.get_count = stack_count,
};

RTE_MEMPOOL_REGISTER_OPS(stack_ops)

static struct rte_mempool *
create_pool(unsigned int index, unsigned int size)
{
	const unsigned int mbuf_size = sizeof(struct rte_mbuf) + RTE_MBUF_DEFAULT_BUF_SIZE;
	const size_t bytes = (size_t)size * rte_mempool_calc_obj_size(mbuf_size, 0, NULL);
	char *memory = require(rte_malloc(NULL, bytes, 0), "a pool's memory");
	char name[RTE_MEMPOOL_NAMESIZE];
	struct rte_mempool *pool;

	snprintf(name, sizeof(name), "place%u", index);
	pool = require(rte_mempool_create_empty(name, size, mbuf_size, 0,
						sizeof(struct rte_pktmbuf_pool_private),
						SOCKET_ID_ANY, 0),
		       "a pool");
	rte_pktmbuf_pool_init(pool, NULL);
	if (rte_mempool_set_ops_byname(pool, POOL_OPS, NULL) < 0 ||
	    rte_mempool_populate_iova(pool, memory, (uintptr_t)memory, bytes, NULL, NULL) < 0)
		errx(EXIT_FAILURE, "cannot fill pool %u", index);
	rte_mempool_obj_iter(pool, rte_pktmbuf_init, NULL);
	return pool;
}

static void
map_heap(const struct places *places)
{
	if (mmap(HEAP_ADDRESS, places->heap_size, PROT_READ | PROT_WRITE, MAP_SHARED,
		 places->heap_file, 0) != HEAP_ADDRESS)
		errx(EXIT_FAILURE, "cannot map the small pages at %p", HEAP_ADDRESS);
}

/* Returns the heap's socket id. */
static int
create_heap(struct places *places, size_t size)
{
	/* net_mlx5 allocates its record of a region, with a bit for each page, in the same heap. */
	places->heap_size = size + 64 * SMALL_PAGE;
	places->heap_file = memfd_create(HEAP_NAME, 0);
	if (places->heap_file < 0 || ftruncate(places->heap_file, places->heap_size) != 0)
		err(EXIT_FAILURE, "cannot create the small pages");
	map_heap(places);
	if (rte_malloc_heap_create(HEAP_NAME) < 0 ||
	    rte_malloc_heap_memory_add(HEAP_NAME, HEAP_ADDRESS, places->heap_size, NULL, 0,
				       SMALL_PAGE) < 0)
		errx(EXIT_FAILURE, "cannot create a heap: %s", rte_strerror(rte_errno));
	return rte_malloc_heap_get_socket(HEAP_NAME);
}

static void
create_buffers(struct places *places, unsigned int count, unsigned int mbufs, bool own_heap)
{
	const int socket = own_heap ? create_heap(places, count * SPACING) : SOCKET_ID_ANY;
	char *pages = require(rte_malloc_socket(NULL, count * SPACING, SMALL_PAGE, socket),
			      "the buffers");
	struct rte_mempool *pool = create_pool(0, mbufs);

	for (unsigned int i = 0; i < count; i++) {
		/* The offsets differ, or all frames would compete for the same cache sets. */
		const size_t offset = (size_t)i * RTE_CACHE_LINE_SIZE % (SMALL_PAGE - BUFFER_SIZE);

		/* The place keeps one reference, so nothing ever frees the buffer. */
		places->items[i] = (struct place){
			.pool = pool,
			.buffer = pages + i * SPACING + offset,
			.shared_info.refcnt = 1,
		};
	}
}

struct places *
places_create(const struct bench_case *bench_case, bool for_secondary)
{
	const unsigned int count = bench_case->places;
	struct places *places = require(
		rte_zmalloc(NULL, sizeof(*places) + count * sizeof(struct place), 0), "the places");
	/* Each side's Tx ring can be full, and a burst on its way to it. */
	const unsigned int in_flight = SIDES * (bench_case->descriptors + bench_case->burst);

	if (bench_case->external)
		create_buffers(places, count, in_flight, for_secondary);
	else
		for (unsigned int i = 0; i < count; i++)
			places->items[i].pool = create_pool(i, in_flight / count + MAX_BURST / 2);
	return places;
}

void
places_attach(const struct places *places)
{
	if (places->heap_size == 0)
		return;
	map_heap(places);
	if (rte_malloc_heap_memory_attach(HEAP_NAME, HEAP_ADDRESS, places->heap_size) < 0)
		errx(EXIT_FAILURE, "cannot attach to the heap: %s", rte_strerror(rte_errno));
}

struct rte_mbuf *
places_take(struct places *places, unsigned int index)
{
	struct place *place = &places->items[index];
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(place->pool);

	if (mbuf == NULL)
		errx(EXIT_FAILURE, "a driver holds all mbufs of %s", place->pool->name);
	if (place->buffer != NULL) {
		rte_mbuf_ext_refcnt_update(&place->shared_info, 1);
		rte_pktmbuf_attach_extbuf(mbuf, place->buffer, (uintptr_t)place->buffer,
					  BUFFER_SIZE, &place->shared_info);
	}
	return mbuf;
}
