/* SPDX-License-Identifier: BSD-3-Clause */

/* Starting the model in a process, and opening and closing its device nodes. */

#ifndef MLXSIM_PRELOAD_ENTRY_LIFECYCLE_H
#define MLXSIM_PRELOAD_ENTRY_LIFECYCLE_H

#include "device/core/sim.h"

/* Reads the configuration, once. Other libraries' constructors can call in before ours has run. */
void sim_init(void);

/* Both take the model's lock themselves. They return the descriptor or 0, or a negative errno. */
int context_open(struct nic *nic, int flags);
int context_close(int fd);

/* How many objects were still there when their contexts closed. Needs the model's lock. */
unsigned int contexts_reaped(void);

#endif
