/* SPDX-License-Identifier: BSD-3-Clause */

#include "maps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/cases.h"

struct mapping
mapping_of(const void *addr)
{
	FILE *smaps = fopen("/proc/self/smaps", "re");
	struct mapping mapping = {0};
	char line[512], *rest;

	CHECK(smaps != NULL);
	while (fgets(line, sizeof(line), smaps) != NULL) {
		uintptr_t start = strtoul(line, &rest, 16);

		if (*rest == '-')
			mapping.exists = (uintptr_t)addr >= start &&
					 (uintptr_t)addr < strtoul(rest + 1, NULL, 16);
		if (mapping.exists && strncmp(line, "KernelPageSize:", 15) == 0)
			mapping.page_size = strtoul(line + 15, NULL, 10) * 1024;
		if (mapping.exists && strncmp(line, "VmFlags:", 8) == 0) {
			mapping.dont_fork = strstr(line, " dc") != NULL;
			break;
		}
	}
	fclose(smaps);
	return mapping;
}

static void
match(void *arg, const struct mlxring_segment_info *segment, const struct mlxring_buf_info *buf)
{
	struct mlxring_segment_info *found = arg;

	if (buf == NULL && segment->addr == found->addr) {
		*found = *segment;
		found->memzone = NULL;
	}
}

struct mlxring_segment_info
segment_of(struct mlxring_heap *heap, const struct mlxring_buf *buf)
{
	struct mlxring_segment_info found = {.addr = (char *)buf->addr - buf->offset};

	CHECK_EQ(mlxring_heap_walk(heap, match, &found), 0);
	CHECK(found.size >= buf->offset + buf->size && found.memory == buf->memory);
	return found;
}

struct mlxring_heap *
heap_with(struct mlxring_heap_config config)
{
	struct mlxring_heap *heap;

	CHECK_EQ(mlxring_heap_create(&config, &heap), 0);
	return heap;
}

struct mlxring_buf
take_kind(struct mlxring_heap *heap, enum mlxring_kind kind, size_t size)
{
	struct mlxring_buf buf;

	CHECK_EQ(mlxring_alloc_kind(heap, kind, size, 0, 0, &buf), 0);
	return buf;
}
