/* SPDX-License-Identifier: BSD-3-Clause */

/* A start looks at every pool, while other threads may free some. */

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <rte_malloc.h>
#include <rte_tailq.h>

#include "support/fixture.h"

#define PATIENCE_US 50000
#define BUFFERS 8

static struct rte_mempool *doomed;
static pthread_t freer;
static bool has_freer;

static void *
free_pool(void *pool)
{
	rte_mempool_free(pool);
	return NULL;
}

/* Takes the place of DPDK's, which the driver calls while it looks at a pinned pool. */
uint32_t
rte_mempool_obj_iter(struct rte_mempool *pool, rte_mempool_obj_cb_t *visit, void *arg)
{
	__typeof__(rte_mempool_obj_iter) *const real = dlsym(RTLD_NEXT, __func__);

	if (doomed != NULL && !has_freer) {
		const struct rte_tailq_entry_head *pools =
			&rte_eal_tailq_lookup("RTE_MEMPOOL")->tailq_head;

		has_freer = true;
		CHECK_EQ(pthread_create(&freer, NULL, free_pool, doomed), 0);
		usleep(PATIENCE_US);
		CHECK(TAILQ_LAST(pools, rte_tailq_entry_head)->data == doomed);
	}
	return real(pool, visit, arg);
}

CASE(a_pool_is_not_freed_while_a_start_looks_at_the_pools)
{
	const struct fixture fixture = fixture_probe(0, "", new_pool(512));
	const size_t size = (size_t)BUFFERS * RTE_MBUF_DEFAULT_BUF_SIZE;
	const struct rte_pktmbuf_extmem memory = {rte_malloc(NULL, size, 0), RTE_BAD_IOVA, size,
						  RTE_MBUF_DEFAULT_BUF_SIZE};
	struct rte_mempool *pinned = rte_pktmbuf_pool_create_extbuf(
		"pinned", BUFFERS, 0, 0, memory.elt_size, SOCKET_ID_ANY, &memory, 1);

	CHECK(pinned != NULL);
	doomed = new_pool(BUFFERS);
	fixture_run(&fixture);
	CHECK(has_freer);
	CHECK_EQ(pthread_join(freer, NULL), 0);
	circulate(&fixture, fixture.config.pool, 1);
	rte_mempool_free(pinned);
	rte_free(memory.buf_ptr);
	fixture_finish(&fixture);
}
