/* SPDX-License-Identifier: BSD-3-Clause */

#include "fds.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

struct file_id
file_id_of(int fd)
{
	struct stat status;

	/* The model interposes fstat(), but not fstatat(). */
	if (fd < 0 || fstatat(fd, "", &status, AT_EMPTY_PATH) < 0)
		return (struct file_id){0};
	return (struct file_id){status.st_dev, status.st_ino};
}

int
file_find_fd(struct file_id file, int except)
{
	DIR *folder = opendir("/proc/thread-self/fd");
	const struct dirent *entry;
	int found = -1;

	if (folder == NULL)
		return -1;
	while (found < 0 && (entry = readdir(folder)) != NULL) {
		char *end;
		const int fd = (int)strtol(entry->d_name, &end, 10);

		if (*end == '\0' && fd != except && file_id_equals(file_id_of(fd), file))
			found = fd;
	}
	closedir(folder);
	return found;
}
