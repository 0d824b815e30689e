/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Faults that make a uverbs call fail.
 *
 * Only calls that the model implements are chances. A registration is an MR or a umem. A fault with
 * the key "errno" leaves a mailbox untouched.
 */

#ifndef MLXSIM_PRELOAD_UVERBS_FAILURE_H
#define MLXSIM_PRELOAD_UVERBS_FAILURE_H

#include "uverbs.h"

/* Calls the method's handler, unless a fault fails the call. */
int faults_run_command(struct request *request, const struct method *method);

#endif
