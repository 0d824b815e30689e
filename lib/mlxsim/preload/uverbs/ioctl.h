/* SPDX-License-Identifier: BSD-3-Clause */

/* The entry of every uverbs call. */

#ifndef MLXSIM_PRELOAD_UVERBS_IOCTL_H
#define MLXSIM_PRELOAD_UVERBS_IOCTL_H

#include "uverbs.h"

/* Finds the method and runs it. Needs the model's lock. Returns 0 or a negative errno. */
int uverbs_ioctl(struct context *context, struct ib_uverbs_ioctl_hdr *header);

#endif
