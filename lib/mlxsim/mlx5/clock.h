/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MLXSIM_MLX5_CLOCK_H
#define MLXSIM_MLX5_CLOCK_H

#include "device.h"

#define CLOCK_KHZ 156250

/* Gives a context its clock page. Returns 0 or a negative errno. */
int clock_open(struct context *context);
void clock_close(struct context *context);
/* Reads the clock into the context's page too, so that no CQE is ahead of what the program reads.
 */
uint64_t clock_stamp(const struct context *context);
/* The pages are plain memory, so each pass has to bring them up to date. */
void clock_advance(const struct nic *nic);
/* The bit with which a new context offers the page. Linux clears it with pages above 4 KiB. */
uint32_t clock_offer(const struct nic *nic);

#endif
