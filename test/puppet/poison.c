/* SPDX-License-Identifier: BSD-3-Clause */

/* Shows writes to the buffers of a pool that nobody uses. */

#include <string.h>

#include "puppet.h"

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
	const uint8_t *bytes = mbuf->buf_addr;

	if (bytes[0] != POISON || memcmp(bytes, bytes + 1, mbuf->buf_len - 1) != 0)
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
