/* SPDX-License-Identifier: BSD-3-Clause */

/* What Linux would know about the calling process. */

#ifndef MLXSIM_PRELOAD_PROCESS_CALLER_H
#define MLXSIM_PRELOAD_PROCESS_CALLER_H

#include <stdbool.h>
#include <stdint.h>

/* The launcher's user namespace stands for the initial one. 0 means that it is not known. */
void caller_set_initial_namespace(uint64_t id);
bool caller_is_capable(unsigned int capability);

#endif
