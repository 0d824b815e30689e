/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The clock runs at 156,250 kHz, and stamps every CQE but an error. A compressed block has one
 * stamp, which is why net_mlx5 turns compression off for timestamps.
 *
 * ibv_query_rt_values_ex() reads the clock from a mapped page, which lags by up to the device
 * thread's sleep. The sub-option no-clock hides that page, but the rate is still reported.
 */

#ifndef MLXSIM_DEVICE_MLX5_CLOCK_H
#define MLXSIM_DEVICE_MLX5_CLOCK_H

#include "device/core/sim.h"

#define CLOCK_KHZ 156250

/*
 * Returns the time, and writes it to the context's clock page, so that no CQE's timestamp is ahead
 * of the time that the program reads.
 */
uint64_t clock_stamp(const struct context *context);
/* Updates every context's clock page. The pages are plain memory, so each pass has to call this. */
void clock_advance(const struct nic *nic);

#endif
