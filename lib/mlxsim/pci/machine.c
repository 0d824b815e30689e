/* SPDX-License-Identifier: BSD-3-Clause */

#include "machine.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_ALLOCATED (UINT64_C(2) << 30)
#define STATM_DATA 6 /* the column of private writable pages */

/* So few lines always fit in the socket, and QEMU's answers too. */
#define MAX_UNANSWERED 64

static struct {
	uint8_t *start;
	struct stat file;
} ram;

static struct region {
	uint64_t address, size, offset;
} regions[MAX_REGIONS];
static unsigned int region_count;

static int qtest;
static unsigned int unanswered;

/* The whole file is mapped once, so that a ring stays where it is when the map changes. */
static int
map_ram(int fd)
{
	void *start;

	if (fstat(fd, &ram.file) < 0)
		return -errno;
	start = mmap(NULL, ram.file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (start == MAP_FAILED)
		return -errno;
	ram.start = start;
	return 0;
}

int
machine_map(const struct memory_map *map, const int *fds, unsigned int count)
{
	const int ret = count > 0 && ram.start == NULL ? map_ram(fds[0]) : 0;
	const uint64_t total = ram.file.st_size;

	if (ret < 0)
		return ret;
	for (region_count = 0; region_count < count; region_count++) {
		const unsigned int i = region_count;
		struct stat file;

		if (fstat(fds[i], &file) < 0 || file.st_ino != ram.file.st_ino ||
		    map->offsets[i] > total || map->sizes[i] > total - map->offsets[i])
			return -EINVAL;
		regions[i] = (struct region){map->addresses[i], map->sizes[i], map->offsets[i]};
	}
	return 0;
}

uint8_t *
machine_memory(uint64_t address, size_t length)
{
	for (const struct region *region = regions; region < regions + region_count; region++) {
		const uint64_t at = address - region->address;

		if (at < region->size && length <= region->size - at)
			return ram.start + region->offset + at;
	}
	return NULL;
}

/* Firmware would ask the guest for pages. The model uses the host's, which must not run out. */
bool
machine_is_full(void)
{
	static int statm = -1;
	static uint64_t first;
	char text[128] = "", *rest = text;
	uint64_t pages = 0;

	if (statm < 0)
		statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
	if (pread(statm, text, sizeof(text) - 1, 0) < 0)
		return false;
	for (unsigned int column = 0; column < STATM_DATA; column++)
		pages = strtoull(rest, &rest, 10);
	if (first == 0)
		first = pages;
	return pages > first + MAX_ALLOCATED / getpagesize();
}

void
machine_connect(int fd)
{
	qtest = fd;
}

/* QEMU reads qtest only while no vCPU waits for a function, so waiting here would be a deadlock. */
bool
machine_write(uint64_t address, uint32_t value)
{
	char line[48];
	int length;

	if (unanswered == MAX_UNANSWERED)
		return false;
	length = snprintf(line, sizeof(line), "writel %#" PRIx64 " %#x\n", address, value);
	if (send(qtest, line, length, MSG_DONTWAIT | MSG_NOSIGNAL) != length)
		return false;
	unanswered++;
	return true;
}

bool
machine_read_answers(void)
{
	char answers[1024];
	const ssize_t length = recv(qtest, answers, sizeof(answers), MSG_DONTWAIT);

	for (ssize_t i = 0; i < length; i++)
		unanswered -= answers[i] == '\n' && unanswered > 0;
	return length > 0 || (length < 0 && errno == EAGAIN);
}
