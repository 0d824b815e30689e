/* SPDX-License-Identifier: BSD-3-Clause */

/* The file of --record: a line of JSON for each uverbs call, with its firmware command. */

#ifndef MLXSIM_PRELOAD_RECORD_RECORD_H
#define MLXSIM_PRELOAD_RECORD_RECORD_H

#include "preload/uverbs/uverbs.h"

/* uverbs_ioctl(), and its line if there is a file. */
int recorded_ioctl(struct context *context, struct ib_uverbs_ioctl_hdr *header);

#endif
