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
	EXIT_SIGNAL = 128,
};

/* options.c */
/* Also puts the options in the environment, for the library. Returns the command. */
char **parse_options(struct config *config, int argc, char **argv);
/* Prints what became of each --fault. */
void report_faults(void);

#endif
