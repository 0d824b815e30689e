/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MLXSIM_DEVICE_MLX5_CLOCK_H
#define MLXSIM_DEVICE_MLX5_CLOCK_H

#include "device/core/sim.h"

#define CLOCK_KHZ 156250

/* Reads the clock into the context's page too, so that no CQE is ahead of what the program reads.
 */
uint64_t clock_stamp(const struct context *context);
/* The pages are plain memory, so each pass has to bring them up to date. */
void clock_advance(const struct nic *nic);

#endif
