/* SPDX-License-Identifier: BSD-3-Clause */

/* The file of --record: a line of JSON for each uverbs call, with its firmware command. */

#ifndef MLXSIM_PRELOAD_RECORD_RECORD_H
#define MLXSIM_PRELOAD_RECORD_RECORD_H

#include "preload/uverbs/uverbs.h"

/* Calls uverbs_ioctl(). With --record, also appends a line about the call to the file. */
int recorded_ioctl(struct context *context, struct ib_uverbs_ioctl_hdr *header);

#endif
