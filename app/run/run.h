/* SPDX-License-Identifier: BSD-3-Clause */

/* What the files of mlxring-run and of its preloaded shim share. */

#ifndef RUN_H
#define RUN_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "launch.h"

#define FRONT_END "librte_net_mlxring_pci.so"
/* The front end's folder in the build tree, relative to both the program and the shim. */
#define FRONT_END_BUILT "../../drivers/net/mlxring"

/* The front end reads these two. */
#define ENV_STOCK_NAME "MLXRING_STOCK_NAME"
#define ENV_STRICT "MLXRING_STRICT"
/* The id of the process that runs COMMAND, by which the shim tells COMMAND from its children. */
#define ENV_PID "MLXRING_RUN_PID"

#define STATIC_DPDK                                                                              \
	"%s has DPDK linked in statically, so it cannot load a driver; link it with the shared " \
	"DPDK " DPDK_RELEASE ", or link librte_net_mlxring_pci.a into it and run it directly"

static inline bool
is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value != NULL && strcmp(value, "1") == 0;
}

/* contents.c */
/* A file that cannot be read contains nothing. */
bool file_contains(const char *path, const char *text);
bool has_eal_inside(const char *path);

/* inspect.c */
/* Ends the program, with the reason, if the command is one that the shim cannot enter or serve. */
void inspect_command(char **command);

/* sudo.c */
bool is_sudo(const char *word);
/* Returns sudo's command line, with this program and its options put in front of sudo's command. */
char **move_behind_sudo(char **command);

#endif
