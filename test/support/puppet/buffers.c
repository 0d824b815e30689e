/* SPDX-License-Identifier: BSD-3-Clause */

/* External buffers with a callback, and what becomes of them and their mbufs. */

#include <rte_malloc.h>

#include "puppet.h"

#define BUFFER_SIZE 2048
/* So much that EAL takes pages for it and gives them back, which every process must hear of. */
#define LARGE_SIZE (16 << 20)

static _Atomic unsigned int freed;

static void
free_buffer(void *addr, void *info)
{
	rte_free(addr);
	free(info);
	freed++;
}

/* Sends "frame" from "count" buffers, whose shared infos are private to this process. */
COMMAND(send_buffers)
{
	int sent = 0;

	for (int64_t left = get_number(request, "count", 1); left > 0; left--) {
		struct rte_mbuf_ext_shared_info *info = malloc(sizeof(*info));
		struct rte_mbuf *mbuf = rte_pktmbuf_alloc(get_pool(request));
		void *buffer = rte_malloc(NULL, BUFFER_SIZE, 0);

		RTE_VERIFY(info != NULL && mbuf != NULL && buffer != NULL);
		*info = (struct rte_mbuf_ext_shared_info){free_buffer, info, 1};
		rte_pktmbuf_attach_extbuf(mbuf, buffer, RTE_BAD_IOVA, BUFFER_SIZE, info);
		rte_pktmbuf_append(
			mbuf, from_hex(json_object_get(request, "frame"), buffer, BUFFER_SIZE));
		sent += rte_eth_tx_burst(port, queue, &mbuf, 1);
	}
	return json_integer(sent);
}

CALL(buffers_freed, freed)

static int
on_destroy(uint16_t port __rte_unused, enum rte_eth_event_type event __rte_unused, void *memory,
	   void *result __rte_unused)
{
	free_buffer(memory, NULL);
	return 0;
}

CALL(free_on_destroy, rte_eth_dev_callback_register(port, RTE_ETH_EVENT_DESTROY, on_destroy,
						    rte_malloc(NULL, LARGE_SIZE, 0)))

static void
count_dirty(struct rte_mempool *pool __rte_unused, void *count, void *object,
	    unsigned int index __rte_unused)
{
	struct rte_mbuf *mbuf = object;

	*(int *)count += mbuf->buf_addr != rte_mbuf_to_baddr(mbuf) || mbuf->nb_segs != 1;
}

/* The mbufs of a pool that have a foreign buffer, or are part of a chain. */
COMMAND(dirty_mbufs)
{
	int count = 0;

	rte_mempool_obj_iter(get_pool(request), count_dirty, &count);
	return json_integer(count);
}
