/* SPDX-License-Identifier: BSD-3-Clause */

/* Tries each kind of memory that a policy allows, and says what failed and what would help. */

#include <errno.h>
#include <stdio.h>

#include <rte_bitops.h>
#include <rte_errno.h>

#include "first_fit.h"
#include "log.h"
#include "policy.h"

static void
describe(const struct request *failed, int error, char *text, size_t size)
{
	char where[32] = "any socket";

	if (failed->socket != SOCKET_ID_ANY)
		snprintf(where, sizeof(where), "socket %d", failed->socket);
	snprintf(text, size,
		 "cannot reserve %zu KiB of ring memory on %s (%s memory for %zu bytes of %s: %s)",
		 failed->segment_size / 1024, where, mlxring_memory_name(failed->memory),
		 failed->size, mlxring_kind_name(failed->kind), rte_strerror(-error));
}

static const char *
remedy(enum mlxring_memory memory, int error)
{
	switch (memory) {
	case MLXRING_MEMORY_ANON:
		return "free some memory, or raise vm.max_map_count";
	case MLXRING_MEMORY_EXTERNAL:
	case MLXRING_MEMORY_CUSTOM:
		return error == -EFAULT ? "the allocator must return aligned memory"
					: "check the allocator";
	case MLXRING_MEMORY_DMABUF:
		return error == -ENOTSUP
			       ? "this device cannot register a dma-buf: choose another policy"
			       : "choose another policy, or get access to ";
	default:
		break;
	}
	if (error == -ENOTSUP)
		return "EAL has no hugepages: drop --no-huge, or choose prefer_huge or eal";
	if (error == -ENOSPC)
		return "EAL's memzone table is full: free some memzones or mempools";
	if (error == -EINVAL)
		return "name a socket that exists";
	return "reserve more hugepages, or raise -m, --socket-mem or --socket-limit";
}

static void
log_failure(const struct mlxring_heap_config *config, const struct request *failed, int error)
{
	bool names_heap = failed->memory == MLXRING_MEMORY_DMABUF && error != -ENOTSUP;
	char text[256];

	describe(failed, error, text, sizeof(text));
	LOG(ERR, "%s; %s%s", text, remedy(failed->memory, error),
	    names_heap ? config->dma_heap : "");
}

/* Counts a fallback and logs the first of each sort. failed and error describe the first choice. */
static void
note_fallback(struct mlxring_heap *heap, const struct request *failed, int error,
	      enum mlxring_memory got)
{
	const uint64_t bit = RTE_BIT64(failed->kind * (MLXRING_MEMORY_DMABUF + 1) + got);
	char text[256];

	heap->stats.fallbacks++;
	if (heap->fallbacks_logged & bit)
		return;
	heap->fallbacks_logged |= bit;
	describe(failed, error, text, sizeof(text));
	LOG(NOTICE, "%s; using %s memory instead", text, mlxring_memory_name(got));
}

int
take_by_policy(struct mlxring_heap *heap, struct request request, struct place *place)
{
	enum mlxring_memory choices[MAX_CHOICES];
	const unsigned int count = policy_choices(&heap->config, request.kind, choices);
	struct request first_failed = request;
	int first_error = 0, ret = -EINVAL;

	for (unsigned int i = 0; i < count; i++) {
		request.memory = choices[i];
		ret = area_take(heap, &request, place);
		if (ret == 0 && first_error < 0)
			note_fallback(heap, &first_failed, first_error, request.memory);
		/* A failed registration hook has logged why, and would refuse other memory too. */
		if (ret == 0 || request.hook_failed)
			return ret;
		if (request.memory == MLXRING_MEMORY_CUSTOM) {
			if (ret != -EAGAIN)
				break;
		} else if (first_error == 0) {
			first_failed = request;
			first_error = ret;
		}
	}
	log_failure(&heap->config, &request, ret);
	return ret;
}
