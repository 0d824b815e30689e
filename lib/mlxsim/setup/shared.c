/* SPDX-License-Identifier: BSD-3-Clause */

#include "shared.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static struct shared own;
struct shared *shared = &own;

int
shared_map(const char *root, bool create)
{
	char path[PATH_MAX];
	void *memory = MAP_FAILED;
	int fd, error;

	snprintf(path, sizeof(path), "%s/state", root);
	fd = open(path, O_RDWR | O_CLOEXEC | (create ? O_CREAT | O_EXCL : 0), 0600);
	if (fd < 0)
		return -errno;
	error = create ? posix_fallocate(fd, 0, sizeof(*shared)) : 0;
	if (error == 0) {
		memory = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		error = errno;
	}
	close(fd);
	if (memory == MAP_FAILED)
		return -error;
	shared = memory;
	return 0;
}
