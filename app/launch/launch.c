/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch.h"

void
die(int status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fputs(TOOL ": ", stderr);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	va_end(args);
	exit(status);
}

void
export_joined(const char *name, const char *first, const char *separator, const char *second)
{
	char *value;

	if (first == NULL || second == NULL || *first == '\0' || *second == '\0')
		separator = "";
	if (asprintf(&value, "%s%s%s", first ? first : "", separator, second ? second : "") < 0 ||
	    setenv(name, value, 1) < 0)
		die(EXIT_SETUP, "cannot set %s: %s", name, strerror(errno));
	free(value);
}

void
export_value(const char *name, const char *value)
{
	export_joined(name, value, "", NULL);
}

char *
own_path(void)
{
	char *path = realpath("/proc/self/exe", NULL);

	if (path == NULL)
		die(EXIT_SETUP, "cannot read /proc/self/exe: %s; mount /proc", strerror(errno));
	return path;
}

char *
find_library(const char *built, const char *installed, const char *name)
{
	const char *const places[] = {built, installed};
	char *folder = own_path();
	char path[2 * PATH_MAX];

	*strrchr(folder, '/') = '\0';
	for (size_t i = 0; i < sizeof(places) / sizeof(places[0]); i++) {
		char *library;

		snprintf(path, sizeof(path), "%s/%s/%s", folder, places[i], name);
		library = realpath(path, NULL);
		if (library != NULL) {
			free(folder);
			return library;
		}
	}
	die(EXIT_SETUP, "no %s in %s/%s or %s; build or install the whole project", name, folder,
	    built, installed);
}

void
preload(const char *built, const char *installed, const char *name)
{
	char *library = find_library(built, installed, name);

	if (strpbrk(library, " :") != NULL)
		die(EXIT_SETUP, "LD_PRELOAD cannot name %s; use a path without space or colon",
		    library);
	/* A sanitizer's run-time library insists on being first in the list. */
	export_joined("LD_PRELOAD", getenv("LD_PRELOAD"), ":", library);
	free(library);
}

int
execute(char **command)
{
	int error;

	execvp(command[0], command);
	error = errno;
	fprintf(stderr, TOOL ": cannot run %s: %s\n", command[0], strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

pid_t
fork_child(int last_signal)
{
	const pid_t parent = getpid();
	const pid_t child = fork();

	if (child < 0)
		die(EXIT_SETUP, "cannot fork: %s", strerror(errno));
	if (child == 0 && (prctl(PR_SET_PDEATHSIG, last_signal) < 0 || getppid() != parent))
		_exit(EXIT_SETUP);
	return child;
}

int
shell_status(int status)
{
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL + WTERMSIG(status);
}
