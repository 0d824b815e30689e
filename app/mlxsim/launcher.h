/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What the launcher's files share. The launcher passes its settings to the model in the
 * environment.
 */

#ifndef MLXSIM_LAUNCHER_H
#define MLXSIM_LAUNCHER_H

#include "setup/shared.h"

enum {
	EXIT_USAGE = 2,
	EXIT_RULE_BROKEN = 70,
	EXIT_SETUP = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
	EXIT_SIGNAL = 128,
};

/* launcher.c */
_Noreturn void die(int status, const char *format, ...) PRINTF(2);
/* Sets an environment variable to first and second, joined. Either may be NULL or empty. */
void export_joined(const char *name, const char *first, const char *separator, const char *second);
void export_value(const char *name, const char *value);

/* options.c */
/* Also puts the options in the environment, for the library. Returns the command. */
char **parse_options(struct config *config, int argc, char **argv);
/* Prints what became of each --fault. */
void report_faults(void);

#endif
