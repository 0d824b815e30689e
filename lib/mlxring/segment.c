/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <sys/mman.h>

#include "poison.h"
#include "segment.h"

#define PAGE_CHUNKS (RTE_PGSIZE_2M / MLXRING_CHUNK_SIZE)

static size_t
segment_size(const struct mlxring_heap_config *config, enum mlxring_memory memory, size_t size)
{
	size_t chunks = size / MLXRING_CHUNK_SIZE;

	if (!memory_is_shared(memory))
		return size;
	if (config->segment_chunks != 0)
		return RTE_ALIGN_MUL_CEIL(chunks, config->segment_chunks) * MLXRING_CHUNK_SIZE;
	/* Whole hugepages, less one chunk for EAL's header, which would cost another page. */
	return (RTE_ALIGN_CEIL(chunks + 1, PAGE_CHUNKS) - 1) * MLXRING_CHUNK_SIZE;
}

static int
protect(struct segment *segment)
{
	/* As in rdma-core, custom memory is its supplier's concern. */
	if (segment->memory == MLXRING_MEMORY_CUSTOM)
		return 0;
	/* The library's own mappings need no guard, since munmap() ends the protection. */
	if (segment->memory == MLXRING_MEMORY_ANON || segment->memory == MLXRING_MEMORY_DMABUF)
		return madvise(segment->addr, segment->size, MADV_DONTFORK) < 0 ? -errno : 0;
	return fork_protect(&segment->guard, segment->addr, segment->size, segment->page_size);
}

static int
announce(const struct mlxring_heap_config *config, struct segment *segment)
{
	if (segment->memory == MLXRING_MEMORY_DMABUF)
		return config->register_dmabuf(config->arg, segment->dmabuf, segment->size,
					       &segment->cookie);
	if (config->register_segment == NULL)
		return 0;
	return config->register_segment(config->arg, segment->addr, segment->size,
					&segment->cookie);
}

int
segment_reserve(const struct mlxring_heap_config *config, struct request *request, size_t size,
		struct segment *segment)
{
	static uint64_t ids;
	int ret;

	*segment = (struct segment){
		.memory = request->memory,
		.kind = request->kind,
		.size = segment_size(config, request->memory, size),
		.socket = request->socket,
	};
	request->segment_size = segment->size;
	/* A memzone is named after the id, which another process of this EAL may have used. */
	do {
		segment->id = __atomic_fetch_add(&ids, 1, __ATOMIC_RELAXED);
		ret = source_get(config, request, segment);
	} while (ret == -EEXIST);
	if (ret < 0)
		return ret;
	ret = protect(segment);
	if (ret == 0) {
		ret = announce(config, segment);
		request->hook_failed = ret < 0;
	}
	if (ret < 0) {
		fork_release(&segment->guard);
		source_put(config, segment);
		return ret;
	}
	POISON(segment->addr, segment->size);
	return 0;
}

int
segment_release(const struct mlxring_heap_config *config, struct segment *segment)
{
	if (config->deregister_segment != NULL) {
		int ret = config->deregister_segment(config->arg, segment->cookie);

		if (ret < 0)
			return ret;
	}
	UNPOISON(segment->addr, segment->size);
	fork_release(&segment->guard);
	source_put(config, segment);
	return 0;
}
