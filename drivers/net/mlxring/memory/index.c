/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "index.h"

/* The file grows by this many ranges. It is mapped at its largest size, so it never moves. */
#define GROWTH 32u

struct mx_index mx_indexes[RTE_MAX_ETHPORTS][MX_INDEX_KINDS];

static size_t
size_for(size_t count)
{
	return sizeof(struct mx_ranges) + count * sizeof(struct mx_range);
}

static int
map(struct mx_index *index, int fd, int protection)
{
	void *ranges = mmap(NULL, size_for(MX_MAX_RANGES + 1), protection, MAP_SHARED, fd, 0);
	const int ret = ranges == MAP_FAILED ? -errno : 0;

	if (ret < 0)
		close(fd);
	else
		*index = (struct mx_index){ranges, fd};
	return ret;
}

int
mx_index_create(struct mx_index *index)
{
	const int fd = memfd_create("mlxring_keys", MFD_CLOEXEC);
	int ret = fd < 0 ? -errno : map(index, fd, PROT_READ | PROT_WRITE);

	if (ret == 0 && ftruncate(fd, size_for(GROWTH)) < 0)
		ret = -errno;
	if (ret == 0)
		index->ranges->count = 1;
	return ret;
}

int
mx_index_attach(struct mx_index *index, int fd)
{
	return map(index, fd, PROT_READ);
}

void
mx_index_close(struct mx_index *index)
{
	if (index->ranges == NULL)
		return;
	munmap(index->ranges, size_for(MX_MAX_RANGES + 1));
	close(index->fd);
	index->ranges = NULL;
}

static void
begin_change(struct mx_ranges *ranges)
{
	__atomic_store_n(&ranges->version, ranges->version + 1, __ATOMIC_RELAXED);
	__atomic_thread_fence(__ATOMIC_RELEASE); /* The odd version comes before the changes. */
}

/* Sets the count, and brings the best keys up to date from this range on. */
static void
end_change(struct mx_ranges *ranges, uint32_t count, struct mx_range *range)
{
	for (; range < &ranges->at[count]; range++) {
		const struct mx_key *earlier = &range[-1].best;
		const struct mx_key best = mx_key_covers(earlier, range->own.base, range->own.size)
						   ? *earlier
						   : range->own;

		if (best.base == range->best.base && best.size == range->best.size &&
		    best.lkey == range->best.lkey)
			break;
		range->best = best;
	}
	__atomic_store_n(&ranges->count, count, __ATOMIC_RELEASE);
	__atomic_store_n(&ranges->version, ranges->version + 1, __ATOMIC_RELEASE);
}

static void
set_shortcut(struct mx_ranges *ranges, struct mx_key *shortcut, struct mx_key key)
{
	begin_change(ranges);
	*shortcut = key;
	__atomic_store_n(&ranges->version, ranges->version + 1, __ATOMIC_RELEASE);
}

void
mx_index_add_shortcut(struct mx_index *index, const struct rte_mempool *pool, struct mx_key key)
{
	struct mx_key *shortcut = mx_index_shortcut(index, pool);

	if (key.span > shortcut->span)
		set_shortcut(index->ranges, shortcut, key);
}

void
mx_index_remove_shortcut(struct mx_index *index, const struct rte_mempool *pool, struct mx_key key)
{
	struct mx_key *shortcut = mx_index_shortcut(index, pool);

	if (shortcut->base == key.base && shortcut->lkey == key.lkey)
		set_shortcut(index->ranges, shortcut, (struct mx_key){0});
}

int
mx_index_insert(struct mx_index *index, struct mx_key key, void *owner)
{
	struct mx_ranges *ranges = index->ranges;
	struct mx_range *range = mx_index_search(index, key.base) + 1;
	const uint32_t count = ranges->count;

	if (count > MX_MAX_RANGES)
		return -ENOSPC;
	/* The file never shrinks, since a search may be using an older count. */
	if (count % GROWTH == 0 && lseek(index->fd, 0, SEEK_END) == (off_t)size_for(count) &&
	    ftruncate(index->fd, size_for(count + GROWTH)) < 0)
		return -errno;
	begin_change(ranges);
	memmove(range + 1, range, RTE_PTR_DIFF(&ranges->at[count], range));
	*range = (struct mx_range){.own = key, .owner = owner};
	end_change(ranges, count + 1, range);
	return 0;
}

void
mx_index_remove(struct mx_index *index, const struct mx_range *gone)
{
	struct mx_ranges *ranges = index->ranges;
	struct mx_range *range = &ranges->at[gone - ranges->at];

	begin_change(ranges);
	memmove(range, range + 1, RTE_PTR_DIFF(&ranges->at[ranges->count], range + 1));
	end_change(ranges, ranges->count - 1, range);
}
