/* SPDX-License-Identifier: BSD-3-Clause */

/* Packet memory: pools that come and go, and an area that the ports map and unmap. */

#include <sys/mman.h>
#include <unistd.h>

#include <rte_dev.h>
#include <rte_errno.h>
#include <rte_malloc.h>

#include "support/gpu.h"
#include "support/leak.h"
#include "walk.h"

#define POOL_SIZE 3072u
/* Enough to fill every ring, and for one burst beside. */
#define RESERVE 1800u
#define PINNED_BYTES ((size_t)POOL_SIZE * RTE_MBUF_DEFAULT_BUF_SIZE)
#define PIECES 4096u
/* The buffers of POOL_MAPPED, and then the pieces for external buffers. */
#define AREA_BYTES (PINNED_BYTES + (size_t)PIECES * PIECE)

static const struct {
	const char *name;
	uint16_t room;
	unsigned int cache;
} kinds[POOLS] = {
	[POOL_PLAIN] = {"plain", PIECE, 32},  [POOL_JUMBO] = {"jumbo", 4096, 0},
	[POOL_PINNED] = {"pinned", PIECE, 0}, [POOL_MAPPED] = {"mapped", PIECE, 0},
	[POOL_SMALL] = {"small", 512, 0},     [POOL_TX] = {"tx", PIECE, 0},
	[POOL_GPU] = {"gpu", PIECE, 0},
};

static char *area, *pinned_buffers;
static struct gpu_block gpu;

bool
pool_is_pinned(enum pool pool)
{
	return pool == POOL_PINNED || pool == POOL_MAPPED || (pool == POOL_GPU && walk.has_gpu);
}

static void
create(enum pool pool)
{
	const uint16_t size = kinds[pool].room + RTE_PKTMBUF_HEADROOM;
	const struct rte_pktmbuf_extmem memory = {
		.buf_ptr = pool == POOL_MAPPED ? area
			   : pool == POOL_GPU  ? gpu.addr
					       : pinned_buffers,
		.buf_iova = RTE_BAD_IOVA,
		.buf_len = PINNED_BYTES,
		.elt_size = size,
	};

	if (pool_is_pinned(pool))
		walk.pools[pool] = rte_pktmbuf_pool_create_extbuf(
			kinds[pool].name, POOL_SIZE, 0, 0, size, rte_socket_id(), &memory, 1);
	else
		walk.pools[pool] = rte_pktmbuf_pool_create(
			kinds[pool].name, POOL_SIZE, kinds[pool].cache, 0, size, rte_socket_id());
	EXPECT(walk.pools[pool] != NULL, "no pool %s: %s", kinds[pool].name,
	       rte_strerror(rte_errno));
}

void
pools_open(void)
{
	area = mmap(NULL, AREA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pinned_buffers = rte_malloc(NULL, PINNED_BYTES, 0);
	CHECK(area != MAP_FAILED && pinned_buffers != NULL);
	CHECK_EQ(rte_extmem_register(area, AREA_BYTES, NULL, 0, getpagesize()), 0);
	gpu = gpu_block_alloc(GPU_PEER, PINNED_BYTES);
	for (enum pool pool = 0; pool < POOLS; pool++)
		create(pool);
}

void
pools_close(void)
{
	for (enum pool pool = 0; pool < POOLS; pool++) {
		const struct pool_audit audit = leak_audit_pool(walk.pools[pool]);

		EXPECT(audit.missing == 0 && audit.duplicated == 0 && audit.dirty == 0,
		       "pool %s lacks %ld mbufs, has %ld twice, and %ld are dirty",
		       kinds[pool].name, audit.missing, audit.duplicated, audit.dirty);
		rte_mempool_free(walk.pools[pool]);
	}
	gpu_block_free(&gpu);
	rte_free(pinned_buffers);
	CHECK_EQ(rte_extmem_unregister(area, AREA_BYTES), 0);
}

enum pool
pool_of(const struct rte_mbuf *mbuf)
{
	enum pool pool = 0;

	while (pool < POOLS && walk.pools[pool] != mbuf->pool)
		pool++;
	return pool;
}

bool
pool_can_spare(enum pool pool)
{
	return rte_mempool_avail_count(walk.pools[pool]) >
	       (pool == POOL_TX ? RESERVE / 2 : RESERVE);
}

/* Far fewer pieces than there are can be waiting to leave. */
void *
mapped_piece(void)
{
	static unsigned int next;

	return area + PINNED_BYTES + (size_t)(next++ % PIECES) * PIECE;
}

static bool
is_in_use(enum pool pool)
{
	FOR_EACH_PORT(port) {
		for (unsigned int i = 0; i < QUEUES; i++) {
			const struct rxq *rxq = &port->rxqs[i];

			if (rxq->set_up && (rxq->setup.pool == pool ||
					    (rxq->setup.split != 0 && pool == POOL_SMALL)))
				return true;
			/* The secondary frees its own mbufs, at a time of its own. */
			if (port->txqs[i].running && port->txqs[i].user == SECONDARY)
				return true;
		}
	}
	return __atomic_load_n(&errand->external_buffers[SECONDARY], __ATOMIC_ACQUIRE) > 0;
}

/* Tx queues may still hold the pool's mbufs, or clones of them, and some have not left yet. */
void
step_renew_pool(struct port *port __rte_unused)
{
	const enum pool pool = roll(0, POOLS - 1);

	if (is_in_use(pool))
		return;
	kept_free_all();
	call_begin(ANY_BUT_DESTROYS, "pool %s is freed and made again", kinds[pool].name);
	rte_mempool_free(walk.pools[pool]);
	call_end(0, false);
	create(pool);
	tally("pools freed");
}

/*
 * Memory that has been unmapped stays registered only until its last receiver stops. Packets in it
 * must have left by then.
 */
void
area_prepare_for_stop(const struct port *port)
{
	bool receives = false;

	for (unsigned int i = 0; i < QUEUES; i++)
		receives |= port->rxqs[i].ring != NULL && port->rxqs[i].setup.pool == POOL_MAPPED;
	if (receives && !port->has_mapped && !neighbour(port)->has_mapped && !walk.stalled)
		cable_step();
}

void
step_map_or_unmap(struct port *port)
{
	const bool map = !port->has_mapped;

	/* An application unmaps only what has left. Queues may go on receiving into the area. */
	if (!map)
		cable_step();
	call_begin(ANY_COMMAND, "rte_dev_dma_%s(%c)", map ? "map" : "unmap", port->name);
	if (call_end((map ? rte_dev_dma_map : rte_dev_dma_unmap)(port->info.device, area,
								 (uintptr_t)area, AREA_BYTES) == 0
			     ? 0
			     : -rte_errno,
		     false))
		port->has_mapped = map;
}
