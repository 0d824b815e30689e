/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rte_memory.h>

#include "fork_guard.h"

static LIST_HEAD(, fork_guard) guards;
static pthread_mutex_t guards_lock = PTHREAD_MUTEX_INITIALIZER;

static int
protect_pages(struct fork_guard *guard, uintptr_t addr, size_t size, size_t page_size)
{
	guard->start = RTE_ALIGN_FLOOR(addr, page_size);
	guard->end = RTE_ALIGN_CEIL(addr + size, page_size);
	if (madvise((void *)guard->start, guard->end - guard->start, MADV_DONTFORK) < 0)
		return -errno;
	guard->page_size = page_size;
	LIST_INSERT_HEAD(&guards, guard, link);
	return 0;
}

int
fork_protect(struct fork_guard *guard, void *addr, size_t size, size_t page_size)
{
	/* madvise() refuses part of a hugepage, so an unknown page size is found by trying each. */
	const size_t sizes[] = {getpagesize(), RTE_PGSIZE_2M, RTE_PGSIZE_1G};
	int ret = -EINVAL;

	pthread_mutex_lock(&guards_lock);
	if (page_size != 0)
		ret = protect_pages(guard, (uintptr_t)addr, size, page_size);
	for (size_t i = 0; page_size == 0 && ret == -EINVAL && i < RTE_DIM(sizes); i++)
		ret = protect_pages(guard, (uintptr_t)addr, size, sizes[i]);
	pthread_mutex_unlock(&guards_lock);
	return ret;
}

/* Another guard may cover only part of the page: the kernel accepts that if the page is marked. */
static bool
is_guarded(uintptr_t page, size_t size)
{
	const struct fork_guard *guard;

	LIST_FOREACH(guard, &guards, link)
		if (guard->start < page + size && page < guard->end)
			return true;
	return false;
}

void
fork_release(struct fork_guard *guard)
{
	uintptr_t start = guard->start, end = guard->end;

	if (guard->page_size == 0)
		return;
	pthread_mutex_lock(&guards_lock);
	LIST_REMOVE(guard, link);
	if (is_guarded(start, guard->page_size))
		start += guard->page_size;
	if (is_guarded(end - guard->page_size, guard->page_size))
		end -= guard->page_size;
	if (start < end)
		madvise((void *)start, end - start, MADV_DOFORK);
	guard->page_size = 0;
	pthread_mutex_unlock(&guards_lock);
}
