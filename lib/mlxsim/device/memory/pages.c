/* SPDX-License-Identifier: BSD-3-Clause */

#include "pages.h"

#include <string.h>
#include <sys/mman.h>

/* Returns the place of a byte, or NULL. Shortens *length to what lies in the same page. */
static uint8_t *
reach(const struct page_list *list, uint64_t at, size_t *length)
{
	const uint64_t size = UINT64_C(1) << list->log_size;
	uint64_t address;

	if (__builtin_add_overflow(at, list->offset, &at) || at >> list->log_size >= list->count)
		return NULL;
	if (*length > size - at % size)
		*length = size - at % size;
	if (__builtin_add_overflow(list->addresses[at >> list->log_size] & -BUS_PAGE, at % size,
				   &address))
		return NULL;
	return sim.front_end->bus_memory(address, *length);
}

bool
pages_copy(const struct page_list *list, uint64_t at, void *bytes, size_t length, bool write)
{
	for (size_t done = 0, part; done < length; done += part) {
		uint8_t *own = (uint8_t *)bytes + done;
		uint8_t *memory;

		part = length - done;
		memory = reach(list, at + done, &part);
		if (memory == NULL)
			return false;
		memcpy(write ? memory : own, write ? own : memory, part);
	}
	return true;
}

/* Returns how many bytes from "at" on follow each other in the model's own address space. */
static size_t
measure_run(const struct page_list *list, uint64_t at, size_t length, uint8_t **start)
{
	size_t run = length;

	*start = reach(list, at, &run);
	if (*start == NULL)
		return 0;
	for (size_t part; run < length; run += part) {
		part = length - run;
		if (reach(list, at + run, &part) != *start + run)
			break;
	}
	return run;
}

uint8_t *
pages_map(const struct page_list *list, uint64_t at, size_t length, bool *mapped)
{
	uint8_t *start, *area;
	size_t run = measure_run(list, at, length, &start);
	const size_t lead = (uintptr_t)start % BUS_PAGE;

	if (run == 0 || run == length)
		return start;
	area = mmap(NULL, lead + length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (area == MAP_FAILED)
		return NULL;
	for (size_t done = 0; done < length; done += run) {
		const size_t before = done == 0 ? lead : 0;

		/* With an old size of 0, mremap() maps the pages of a shared mapping again. */
		run = measure_run(list, at + done, length - done, &start);
		if (run == 0 ||
		    mremap(start - before, 0, before + run, MREMAP_MAYMOVE | MREMAP_FIXED,
			   area + (lead + done - before)) == MAP_FAILED) {
			munmap(area, lead + length);
			return NULL;
		}
	}
	*mapped = true;
	return area + lead;
}

void
pages_unmap(uint8_t *addr, size_t length)
{
	const size_t lead = (uintptr_t)addr % BUS_PAGE;

	munmap(addr - lead, lead + length);
}
