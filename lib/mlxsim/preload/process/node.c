/* SPDX-License-Identifier: BSD-3-Clause */

#include "node.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

atomic_uint context_count;

bool
sim_is_watching(void)
{
	return context_count > 0 && !sim_lock_is_held();
}

struct context *
context_find(int fd)
{
	struct context *context;
	struct file_id file;

	LIST_FOREACH(context, &sim.contexts, link)
		if (node_of(context)->fd == fd)
			return context;
	file = file_id_of(fd);
	LIST_FOREACH(context, &sim.contexts, link)
		if (file_id_equals(node_of(context)->file, file))
			return context;
	return NULL;
}

void *
context_map(const struct context *context, size_t node_pages, size_t first, size_t count)
{
	const off_t page = getpagesize();
	void *pages;

	if (ftruncate(node_of(context)->fd, node_pages * page) < 0)
		return NULL;
	pages = mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_SHARED, node_of(context)->fd,
		     first * page);
	return pages != MAP_FAILED ? pages : NULL;
}
