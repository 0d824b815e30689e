/* SPDX-License-Identifier: BSD-3-Clause */

#include "dma.h"

#include <inttypes.h>
#include <string.h>

#include "device/core/rules.h"

/* Returns the MR if its key allows the access, or NULL. */
static struct registration *
admit(const struct dma_agent *agent, uint32_t key, uint64_t iova, size_t length, bool write)
{
	const struct object *queue = agent->queue;
	struct registration *mr = mr_find(queue->context, key);

	if (mr == NULL) {
		rule_broken(RULE_WRONG_KEY, queue, "no MR has lkey %#x", key);
		return NULL;
	}
	if (mr->pd != agent->pd || (write && !mr->writable)) {
		rule_broken(RULE_WRONG_KEY, queue, "lkey %#x %s", key,
			    mr->pd != agent->pd ? "belongs to another PD"
						: "does not allow writing");
		return NULL;
	}
	if (iova - mr->iova > mr->size || length > mr->size - (iova - mr->iova)) {
		rule_broken(RULE_DMA_OUT_OF_BOUNDS, queue,
			    "%zu bytes at %#" PRIx64 ", but lkey %#x covers %" PRIu64
			    " at %#" PRIx64,
			    length, iova, key, mr->size, mr->iova);
		return NULL;
	}
	return mr;
}

static bool
transfer(const struct dma_agent *agent, uint32_t key, uint64_t iova, void *bytes, size_t length,
	 bool write)
{
	struct registration *mr = admit(agent, key, iova, length, write);
	struct window window;
	uint64_t offset;

	if (mr == NULL)
		return false;
	offset = iova - mr->iova + mr->umem_offset;
	if (mr->umem != NULL)
		mr = mr->umem;
	if (mr->pages.addresses != NULL) {
		if (pages_copy(&mr->pages, offset, bytes, length, write))
			return true;
		rule_broken(RULE_DMA_OUT_OF_BOUNDS, agent->queue,
			    "with lkey %#x, %zu bytes at %#" PRIx64 " are not memory", key, length,
			    iova);
		return false;
	}
	window = (struct window){mr, sim.front_end->dma_address(mr, offset), length};
	if (!window_reach(&window, agent->queue))
		return false;
	memcpy(write ? window.addr : bytes, write ? bytes : window.addr, length);
	if (write && sim.watcher != NULL)
		sim.watcher(window.addr, length, false);
	return true;
}

void
dma_count_read(struct nic *nic, size_t length)
{
	nic->counters.dma_reads++;
	nic->counters.dma_read_bytes += length;
}

void
dma_count_write(struct nic *nic, size_t length)
{
	nic->counters.dma_writes++;
	nic->counters.dma_write_bytes += length;
}

static bool
is_null(const struct dma_agent *agent, uint32_t key)
{
	return key == NULL_KEY && has_null_key(agent->queue->nic->config);
}

bool
dma_read(const struct dma_agent *agent, uint32_t key, uint64_t iova, void *to, size_t length)
{
	if (is_null(agent, key)) {
		memset(to, 0, length);
		return true;
	}
	if (!transfer(agent, key, iova, to, length, false))
		return false;
	dma_count_read(agent->queue->nic, length);
	return true;
}

bool
dma_write(const struct dma_agent *agent, uint32_t key, uint64_t iova, const void *from,
	  size_t length)
{
	if (is_null(agent, key))
		return true;
	if (!transfer(agent, key, iova, (void *)from, length, true))
		return false;
	dma_count_write(agent->queue->nic, length);
	return true;
}

/*
 * ASSUMED: padding fills a line of 64 bytes even where the WQE's buffer ends sooner, and has no
 * particular value. No source says either, so the model does what would harm a program most.
 */
bool
dma_end_frame(const struct dma_agent *agent, uint32_t key, uint64_t end)
{
	uint8_t padding[64];
	const size_t length = -end % sizeof(padding);

	return !agent->pads_frames || length == 0 ||
	       dma_write(agent, key, end, memset(padding, 0xdd, length), length);
}
