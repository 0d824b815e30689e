/* SPDX-License-Identifier: BSD-3-Clause */

/* What mlxsim and mlxring-run share: both run a command with a library preloaded. */

#ifndef LAUNCH_H
#define LAUNCH_H

#include <sys/types.h>

enum {
	EXIT_USAGE = 2,
	EXIT_SETUP = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
	EXIT_SIGNAL = 128,
};

_Noreturn void die(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Sets an environment variable to first and second, joined. Either may be NULL or empty. */
void export_joined(const char *name, const char *first, const char *separator, const char *second);
void export_value(const char *name, const char *value);

/* Returns the absolute path of this program, which the caller frees. */
char *own_path(void);
/*
 * Returns the absolute path of a library, which the caller frees. The two folders are relative to
 * this program: built holds the library in the build tree, and installed after installation.
 */
char *find_library(const char *built, const char *installed, const char *name);
/* Finds a library in the same way, and adds it to the end of LD_PRELOAD. */
void preload(const char *built, const char *installed, const char *name);

/* Replaces this process by the command. If that fails, says why and returns the exit status. */
int execute(char **command);
/* fork() for a child that gets this signal if its parent ends first. */
pid_t fork_child(int last_signal);
/* Turns a status from wait() into the one that a shell would give. */
int shell_status(int status);

#endif
