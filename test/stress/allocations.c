/* SPDX-License-Identifier: BSD-3-Clause */

#include "allocations.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <rte_errno.h>
#include <rte_malloc.h>
#include <rte_memzone.h>

/* Declares real_NAME() and wrap_NAME() under the names that the linker uses. */
#define WRAP(name)                                             \
	__typeof__(name) real_##name __asm__("__real_" #name); \
	__typeof__(name) wrap_##name __asm__("__wrap_" #name)

WRAP(calloc);
WRAP(malloc);
WRAP(rte_free);
WRAP(rte_malloc);
WRAP(rte_malloc_socket);
WRAP(rte_memzone_reserve_bounded);
WRAP(rte_zmalloc);
WRAP(rte_zmalloc_socket);

static _Thread_local unsigned int countdown, failed;
static _Thread_local bool lasting;
static _Atomic long live_queues;

void
allocations_fail(unsigned int nth, bool and_all_later)
{
	countdown = nth;
	lasting = and_all_later;
}

unsigned int
allocations_failed(void)
{
	return failed;
}

long
allocations_live_queues(void)
{
	return live_queues;
}

static bool
fails(void)
{
	if (countdown == 0 || --countdown > 0)
		return false;
	countdown = lasting;
	failed++;
	errno = rte_errno = ENOMEM;
	return true;
}

void *
wrap_calloc(size_t count, size_t size)
{
	return fails() ? NULL : real_calloc(count, size);
}

void *
wrap_malloc(size_t size)
{
	return fails() ? NULL : real_malloc(size);
}

void *
wrap_rte_malloc(const char *type, size_t size, unsigned int align)
{
	return fails() ? NULL : real_rte_malloc(type, size, align);
}

void *
wrap_rte_zmalloc(const char *type, size_t size, unsigned int align)
{
	return fails() ? NULL : real_rte_zmalloc(type, size, align);
}

const struct rte_memzone *
wrap_rte_memzone_reserve_bounded(const char *name, size_t size, int socket, unsigned int flags,
				 unsigned int align, unsigned int bound)
{
	return fails() ? NULL
		       : real_rte_memzone_reserve_bounded(name, size, socket, flags, align, bound);
}

void *
wrap_rte_malloc_socket(const char *type, size_t size, unsigned int align, int socket)
{
	void *block;

	if (fails())
		return NULL;
	/* A port's private data is named after its device, and is freed inside ethdev. */
	if (strncmp(type, "mlxring", strlen("mlxring")) != 0)
		return real_rte_malloc_socket(type, size, align, socket);
	if (posix_memalign(&block, RTE_MAX(align, (unsigned int)RTE_CACHE_LINE_SIZE), size) != 0)
		return NULL;
	live_queues++;
	return block;
}

void *
wrap_rte_zmalloc_socket(const char *type, size_t size, unsigned int align, int socket)
{
	void *block = wrap_rte_malloc_socket(type, size, align, socket);

	return block != NULL ? memset(block, 0, size) : NULL;
}

void
wrap_rte_free(void *block)
{
	if (block == NULL || rte_mem_virt2memseg_list(block) != NULL) {
		real_rte_free(block);
	} else {
		live_queues--;
		free(block);
	}
}
