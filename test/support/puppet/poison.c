/* SPDX-License-Identifier: BSD-3-Clause */

/* Shows writes to the buffers of a pool that nobody uses, and old bytes of the stack in an SQ. */

#include <stdlib.h>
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

__rte_noinline void
poison_stack(void)
{
	volatile uint8_t below[1 << 14];

	for (size_t i = 0; i < sizeof(below); i++)
		below[i] = POISON;
}

/* How many 32-bit words of all SQs hold the poison. */
COMMAND(poisoned_sq_words)
{
	unsigned int count, words = 0;
	struct mlxsim_region *regions = model_regions(&count);

	for (const struct mlxsim_region *each = regions; each < regions + count; each++)
		for (size_t at = 0; each->kind == MLXSIM_SQ && at < each->length; at += 4)
			words += is_filled(RTE_PTR_ADD(each->addr, at), 0, 4, POISON);
	free(regions);
	return json_integer(words);
}

CALL(poison, rte_mempool_obj_iter(get_pool(request), poison_one, NULL))

/* How many buffers have changed since they were poisoned. */
COMMAND(written_mbufs)
{
	unsigned int count = 0;

	rte_mempool_obj_iter(get_pool(request), count_if_written, &count);
	return json_integer(count);
}
