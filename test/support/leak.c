/* SPDX-License-Identifier: BSD-3-Clause */

#include "leak.h"

#include <dirent.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <rte_ethdev.h>
#include <rte_malloc.h>

#include "model.h"

static void
count_zone(const struct rte_memzone *zone __rte_unused, void *count)
{
	++*(long *)count;
}

static long
heap_bytes(void)
{
	struct rte_malloc_socket_stats stats;
	long bytes = 0;

	for (unsigned int i = 0; i < rte_socket_count(); i++)
		if (rte_malloc_get_socket_stats(rte_socket_id_by_idx(i), &stats) == 0)
			bytes += stats.heap_allocsz_bytes;
	return bytes;
}

/* EAL's interrupt thread replaces its epoll descriptor whenever a callback comes or goes. */
static bool
is_fleeting(DIR *folder, const char *name)
{
	char target[32] = "";

	return readlinkat(dirfd(folder), name, target, sizeof(target) - 1) < 0 ||
	       strcmp(target, "anon_inode:[eventpoll]") == 0;
}

/* EAL holds a descriptor for each page of its heap; heap_bytes() accounts for those. */
static long
file_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	const struct dirent *entry;
	struct statfs fs;
	long count = 0;

	RTE_VERIFY(folder != NULL);
	while ((entry = readdir(folder)) != NULL) {
		if (entry->d_name[0] == '.' || is_fleeting(folder, entry->d_name))
			continue;
		if (fstatfs(strtol(entry->d_name, NULL, 10), &fs) != 0 ||
		    fs.f_type != HUGETLBFS_MAGIC)
			count++;
	}
	closedir(folder);
	return count;
}

static struct leak_counts
count_all(void)
{
	struct leak_counts counts = {
		.heap_bytes = heap_bytes(),
		.file_descriptors = file_descriptors(),
		.device_objects = model_get() != NULL ? model_get()->objects() : 0,
	};

	rte_memzone_walk(count_zone, &counts.memzones);
	return counts;
}

struct leak_counts
leak_baseline(void)
{
	uint64_t owner;

	/* ethdev reserves its own memzone on first use and keeps it. Make that happen now. */
	RTE_VERIFY(rte_eth_dev_owner_new(&owner) == 0);
	return count_all();
}

struct leak_counts
leak_since(const struct leak_counts *baseline)
{
	struct leak_counts counts = count_all();

	counts.memzones -= baseline->memzones;
	counts.heap_bytes -= baseline->heap_bytes;
	counts.file_descriptors -= baseline->file_descriptors;
	counts.device_objects -= baseline->device_objects;
	return counts;
}

static int
compare_pointers(const void *a, const void *b)
{
	const uintptr_t left = (uintptr_t)(*(void *const *)a);
	const uintptr_t right = (uintptr_t)(*(void *const *)b);

	return (left > right) - (left < right);
}

/* rte_mempool_avail_count() would let a double free hide a leak. */
struct pool_audit
leak_audit_pool(struct rte_mempool *pool)
{
	const unsigned int limit = 2 * pool->size;
	struct pool_audit audit = {.missing = pool->size};
	void **objects = calloc(limit, sizeof(*objects));
	unsigned int count = 0;

	RTE_VERIFY(objects != NULL);
	while (count < limit && rte_mempool_get(pool, &objects[count]) == 0)
		count++;
	qsort(objects, count, sizeof(*objects), compare_pointers);
	for (unsigned int i = 0; i < count; i++) {
		const struct rte_mbuf *mbuf = objects[i];

		if (i > 0 && objects[i] == objects[i - 1]) {
			audit.duplicated++;
			continue;
		}
		audit.missing--;
		if (rte_mbuf_refcnt_read(mbuf) != 1 || mbuf->next != NULL || mbuf->nb_segs != 1)
			audit.dirty++;
		rte_mempool_put(pool, objects[i]);
	}
	free(objects);
	return audit;
}
