/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The guest's console. If the run fails, the launcher shows the first report of a bug there, since
 * later ones may only follow from it. Without such a report it shows the last lines.
 */

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernel.h"

#define KEPT 16384
#define LINES_BEFORE 30
#define LINES_OF_REPORT 100

static char text[3 * KEPT + 1];
static size_t used;
static const char *report;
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

static void
keep(const char *arrived, size_t length)
{
	static const char *const openings[] = {"[ cut here ]", "BUG: ", "general protection fault",
					       "Oops: ", "Kernel panic"};
	const char *first = NULL;

	if (report == NULL && used > KEPT) {
		memmove(text, text + used - KEPT, KEPT);
		used = KEPT;
	}
	if (length > sizeof(text) - 1 - used)
		length = sizeof(text) - 1 - used;
	memcpy(text + used, arrived, length);
	used += length;
	text[used] = '\0';
	for (size_t i = 0; report == NULL && i < sizeof(openings) / sizeof(openings[0]); i++) {
		const char *found = strstr(text, openings[i]);

		if (found != NULL && (first == NULL || found < first))
			first = found;
	}
	if (first != NULL)
		report = first;
}

bool
console_read(int fd)
{
	char arrived[KEPT];
	const ssize_t received = read(fd, arrived, sizeof(arrived));
	size_t length = 0;

	for (ssize_t i = 0; i < received; i++)
		if (arrived[i] != '\r' && arrived[i] != '\0')
			arrived[length++] = arrived[i];
	keep(arrived, length);
	if (copy >= 0 && !write_all(copy, arrived, length)) {
		fprintf(stderr, "mlxsim: --console: %s; the copy stops early\n", strerror(errno));
		copy = -1;
	}
	return received > 0;
}

void
console_show(void)
{
	const char *start = report != NULL ? report : text + used;
	const char *end = start;

	if (used == 0 || copy == STDERR_FILENO)
		return;
	for (unsigned int lines = 0; start > text; start--)
		if (start[-1] == '\n' && ++lines > LINES_BEFORE)
			break;
	for (unsigned int lines = 0; *end != '\0' && lines < LINES_OF_REPORT; end++)
		lines += *end == '\n';
	fprintf(stderr, "mlxsim: from the guest's console (--console FILE gets all of it):\n%.*s%s",
		(int)(end - start), start, end[-1] == '\n' ? "" : "\n");
	used = 0;
}
