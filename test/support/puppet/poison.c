/* SPDX-License-Identifier: BSD-3-Clause */

/* Shows writes to the buffers of a pool that nobody uses. */

#include <string.h>

#include "puppet.h"
#include "support/bytes.h"

#define POISON 0xa5

static void
poison_one(struct rte_mempool *pool __rte_unused, void *arg __rte_unused, void *object,
	   unsigned int index __rte_unused)
{
	const struct rte_mbuf *mbuf = object;

	memset(mbuf->buf_addr, POISON, mbuf->buf_len);
}

static void
count_if_written(struct rte_mempool *pool __rte_unused, void *count, void *object,
		 unsigned int index __rte_unused)
{
	const struct rte_mbuf *mbuf = object;

	if (!is_filled(mbuf->buf_addr, 0, mbuf->buf_len, POISON))
		++*(unsigned int *)count;
}

CALL(poison, rte_mempool_obj_iter(get_pool(request), poison_one, NULL))

/* How many buffers have changed since they were poisoned. */
COMMAND(written_mbufs)
{
	unsigned int count = 0;

	rte_mempool_obj_iter(get_pool(request), count_if_written, &count);
	return json_integer(count);
}
