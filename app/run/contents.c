/* SPDX-License-Identifier: BSD-3-Clause */

/* Recognises code in a file by its strings, which remain when the symbols are stripped. */

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "run.h"

bool
file_contains(const char *path, const char *text)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	void *bytes = MAP_FAILED;
	struct stat file;
	bool found;

	if (fd < 0)
		return false;
	if (fstat(fd, &file) == 0)
		bytes = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (bytes == MAP_FAILED)
		return false;
	found = memmem(bytes, file.st_size, text, strlen(text)) != NULL;
	munmap(bytes, file.st_size);
	return found;
}

bool
has_eal_inside(const char *path)
{
	/* rte_eal_init() has this error message. So has mlxring-run itself, which is left out. */
	return file_contains(path, "Cannot init plugins") && !file_contains(path, ENV_PID);
}
