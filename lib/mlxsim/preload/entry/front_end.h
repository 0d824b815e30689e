/* SPDX-License-Identifier: BSD-3-Clause */

/* The answers of the imitated kernel to the calls of the device. */

#ifndef MLXSIM_PRELOAD_ENTRY_FRONT_END_H
#define MLXSIM_PRELOAD_ENTRY_FRONT_END_H

#include "device/core/front_end.h"

extern const struct front_end preload_front_end;

#endif
