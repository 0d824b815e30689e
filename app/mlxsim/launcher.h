/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What the launcher's files share. The launcher passes its settings to the model in the
 * environment.
 */

#ifndef MLXSIM_LAUNCHER_H
#define MLXSIM_LAUNCHER_H

#include "launch.h"
#include "setup/shared.h"

enum {
	EXIT_RULE_BROKEN = 70,
};

/* What the command line says beyond the model's configuration. An absent option is NULL. */
struct options {
	char **command;
	const char *kernel;
	const char *console;
	const char *boot_args;
};

/* options.c */
/* Also puts the model's options in the environment, for the library. */
struct options parse_options(struct config *config, int argc, char **argv);
/* Prints what became of each --fault. */
void report_faults(void);

#endif
