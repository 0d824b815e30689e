/* SPDX-License-Identifier: BSD-3-Clause */

/* Pools whose buffers the CPU cannot touch, and the flag that keeps a buffer from being inlined. */

#include <string.h>

#include <rte_mbuf_dyn.h>

#include "puppet.h"
#include "support/gpu.h"

static struct gpu_block blocks[8];
static unsigned int block_count;

void *
reachable(const void *addr)
{
	for (unsigned int i = 0; i < block_count; i++)
		if (RTE_PTR_DIFF(addr, blocks[i].addr) < blocks[i].size)
			return RTE_PTR_ADD(blocks[i].view, RTE_PTR_DIFF(addr, blocks[i].addr));
	return (void *)addr;
}

/* Answers the block's number. "kind" is peer, dmabuf or heap. */
COMMAND(gpu_alloc)
{
	const char *kind = get_text(request, "kind", "peer");

	RTE_VERIFY(block_count < RTE_DIM(blocks));
	blocks[block_count] = gpu_block_alloc(strcmp(kind, "peer") == 0	    ? GPU_PEER
					      : strcmp(kind, "dmabuf") == 0 ? GPU_DMABUF
									    : GPU_HEAP,
					      get_number(request, "bytes", 4 << 20));
	return json_integer(block_count++);
}

static struct gpu_block *
get_block(const json_t *request)
{
	return &blocks[get_number(request, "block", 0) % RTE_DIM(blocks)];
}

COMMAND(gpu_free)
{
	gpu_block_free(get_block(request));
	return json_integer(0);
}

CALL(gpu_map, gpu_block_map(get_block(request), port))
CALL(gpu_unmap, gpu_block_unmap(get_block(request), port))
CALL(gpu_touch, *(volatile uint8_t *)get_block(request)->addr)

/* Maps "bytes" of a block from its byte "start" on. Each other key replaces the right argument. */
COMMAND(gpu_map_dmabuf)
{
	const struct gpu_block *block = get_block(request);
	const int64_t start = get_number(request, "start", 0);

	return json_integer(gpu_map_dmabuf(port, RTE_PTR_ADD(block->addr, start),
					   get_number(request, "bytes", block->size - start),
					   get_number(request, "fd", block->dmabuf),
					   get_number(request, "offset", start)));
}

/* Fills a block from its byte "start" on with pinned buffers. room excludes the headroom. */
COMMAND(make_gpu_pool)
{
	const struct gpu_block *block = get_block(request);
	const int64_t start = get_number(request, "start", 0);
	const struct rte_pktmbuf_extmem memory = {
		.buf_ptr = RTE_PTR_ADD(block->addr, start),
		.buf_iova = RTE_BAD_IOVA,
		.buf_len = block->size - start,
		.elt_size = RTE_PKTMBUF_HEADROOM +
			    get_number(request, "room", RTE_MBUF_DEFAULT_DATAROOM),
	};
	const struct rte_mempool *pool = rte_pktmbuf_pool_create_extbuf(
		get_text(request, "pool", "gpu"), memory.buf_len / memory.elt_size, 0, 0,
		memory.elt_size, SOCKET_ID_ANY, &memory, 1);

	return json_integer(pool != NULL ? 0 : -rte_errno);
}

/* Sends "frame" from the start of a block, as an external buffer that is in no pool. */
COMMAND(send_from_gpu)
{
	static struct rte_mbuf_ext_shared_info info = {.refcnt = UINT8_MAX};
	const struct gpu_block *block = get_block(request);
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(get_pool(request));

	rte_pktmbuf_attach_extbuf(mbuf, block->addr, RTE_BAD_IOVA, RTE_MBUF_DEFAULT_DATAROOM,
				  &info);
	rte_pktmbuf_append(mbuf,
			   from_hex(json_object_get(request, "frame"), block->view, mbuf->buf_len));
	return json_integer(rte_eth_tx_burst(port, queue, &mbuf, 1));
}

uint64_t
no_inline_flag(void)
{
	static const struct rte_mbuf_dynflag flag = {.name = "mlx5_fine_granularity_inline"};
	const int bit = rte_mbuf_dynflag_register(&flag);

	RTE_VERIFY(bit >= 0);
	return RTE_BIT64(bit);
}

CALL(register_no_inline, no_inline_flag() != 0)
