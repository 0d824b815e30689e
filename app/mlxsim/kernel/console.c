/* SPDX-License-Identifier: BSD-3-Clause */

/* The guest's console. The launcher keeps its end, to show it if the run fails. */

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernel.h"

#define KEPT 16384

static char text[2 * KEPT];
static size_t used;
static int copy = -1;

void
console_open(const char *path)
{
	if (path == NULL)
		return;
	/* Opening /dev/stderr anew would empty a file to which stderr leads. */
	copy = strcmp(path, "-") == 0 || strcmp(path, "/dev/stderr") == 0
		       ? STDERR_FILENO
		       : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (copy < 0)
		die(EXIT_SETUP, "--console %s: %s; name a file that you can write", path,
		    strerror(errno));
}

bool
console_read(int fd)
{
	char arrived[KEPT];
	const ssize_t length = read(fd, arrived, sizeof(arrived));
	size_t start;

	if (used > KEPT) {
		memmove(text, text + used - KEPT, KEPT);
		used = KEPT;
	}
	start = used;
	for (ssize_t i = 0; i < length; i++)
		if (arrived[i] != '\r')
			text[used++] = arrived[i];
	if (copy >= 0 && !write_all(copy, text + start, used - start)) {
		fprintf(stderr, "mlxsim: --console: %s; the copy stops early\n", strerror(errno));
		copy = -1;
	}
	return length > 0;
}

void
console_show(void)
{
	const char *start = used < KEPT ? NULL : memchr(text, '\n', used);

	if (used == 0 || copy == STDERR_FILENO)
		return;
	start = start == NULL ? text : start + 1;
	fprintf(stderr, "mlxsim: the guest's console%s:\n%.*s%s", used < KEPT ? "" : " ends with",
		(int)(text + used - start), start, text[used - 1] == '\n' ? "" : "\n");
	used = 0;
}
