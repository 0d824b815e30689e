/* SPDX-License-Identifier: BSD-3-Clause */

/* Faults that make a uverbs call fail. */

#ifndef MLXSIM_PRELOAD_UVERBS_FAILURE_H
#define MLXSIM_PRELOAD_UVERBS_FAILURE_H

#include "uverbs.h"

/* Calls the method's handler, unless a fault fails the call. */
int faults_run_command(struct request *request, const struct method *method);

#endif
