/* SPDX-License-Identifier: BSD-3-Clause */

#include "capture.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "shared.h"

#define MAGIC_NANOSECONDS 0xa1b23c4d
#define LINK_ETHERNET 1

struct file_header {
	uint32_t magic;
	uint16_t major, minor;
	uint32_t reserved[2];
	uint32_t max_length;
	uint32_t link_type;
};

struct pcap_entry {
	uint32_t seconds, nanoseconds;
	uint32_t stored, length;
};

static int appender = -1;

/* A short write sets no errno, but on a regular file it means that the disk is full. */
static int
check_write(ssize_t written, size_t length)
{
	if (written < 0)
		return -errno;
	return (size_t)written == length ? 0 : -ENOSPC;
}

int
capture_create(const char *path)
{
	const struct file_header header = {MAGIC_NANOSECONDS, 2, 4, {0}, UINT16_MAX, LINK_ETHERNET};
	const int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	struct stat status;
	int ret = -ESPIPE;

	if (fd < 0)
		return -errno;
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		ret = check_write(write(fd, &header, sizeof(header)), sizeof(header));
	if (ret == 0)
		return fd;
	close(fd);
	return ret;
}

int
capture_finish(int fd)
{
	const off_t size = lseek(fd, 0, SEEK_END);
	off_t whole = sizeof(struct file_header);
	FILE *file = fdopen(fd, "r");
	int ret = shared->capture_error;
	struct pcap_entry entry;

	if (file == NULL)
		return -errno;
	while (fseeko(file, whole, SEEK_SET) == 0 && fread(&entry, sizeof(entry), 1, file) == 1 &&
	       whole + (off_t)sizeof(entry) + entry.stored <= size)
		whole += sizeof(entry) + entry.stored;
	if (whole < size && ftruncate(fd, whole) < 0 && ret == 0)
		ret = -errno;
	fclose(file);
	return ret;
}

void
capture_frame(const char *path, const uint8_t *frame, size_t length)
{
	struct pcap_entry entry = {.stored = length, .length = length};
	const struct iovec parts[] = {{&entry, sizeof(entry)}, {(void *)frame, length}};
	struct timespec now;
	int ret;

	if (shared->capture_error != 0)
		return;
	clock_gettime(CLOCK_REALTIME, &now);
	entry.seconds = now.tv_sec;
	entry.nanoseconds = now.tv_nsec;
	if (appender < 0)
		appender = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	ret = check_write(appender < 0 ? -1 : writev(appender, parts, 2), sizeof(entry) + length);
	if (ret < 0)
		shared->capture_error = ret;
}

void
capture_close(void)
{
	if (appender >= 0)
		close(appender);
	appender = -1;
}
