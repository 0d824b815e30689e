/* SPDX-License-Identifier: BSD-3-Clause */

#include "dma.h"

#include <inttypes.h>
#include <string.h>

#include "device/core/rules.h"

static void *
translate(const struct dma_agent *agent, uint32_t key, uint64_t iova, size_t length, bool write)
{
	const struct object *queue = agent->queue;
	struct registration *mr = mr_find(queue->context, key);
	struct window window;
	uint64_t offset, size;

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
	offset = iova - mr->iova;
	size = mr->span.end - mr->span.start;
	if (offset > size || length > size - offset) {
		rule_broken(RULE_DMA_OUT_OF_BOUNDS, queue,
			    "%zu bytes at %#" PRIx64 ", but lkey %#x covers %" PRIu64
			    " at %#" PRIx64,
			    length, iova, key, size, mr->iova);
		return NULL;
	}
	window = (struct window){mr, sim.front_end->dma_address(mr, offset), length};
	return window_reach(&window, queue) ? window.addr : NULL;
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

bool
dma_read(const struct dma_agent *agent, uint32_t key, uint64_t iova, void *to, size_t length)
{
	const void *from = translate(agent, key, iova, length, false);

	if (from == NULL)
		return false;
	memcpy(to, from, length);
	dma_count_read(agent->queue->nic, length);
	return true;
}

bool
dma_write(const struct dma_agent *agent, uint32_t key, uint64_t iova, const void *from,
	  size_t length)
{
	void *to = translate(agent, key, iova, length, true);

	if (to == NULL)
		return false;
	memcpy(to, from, length);
	dma_count_write(agent->queue->nic, length);
	if (sim.watcher != NULL)
		sim.watcher(to, length, false);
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
