/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A pass of the device, and the thread that makes passes. In step mode there is no thread.
 *
 * The thread spins for 100 us after work, and then sleeps for up to about 1 ms at a time. A
 * secondary DPDK process opens no adapter: it rings the primary's doorbell pages, and the primary's
 * thread does the work.
 */

#ifndef MLXSIM_DEVICE_ENGINE_ENGINE_H
#define MLXSIM_DEVICE_ENGINE_ENGINE_H

#include <stdint.h>

/* Lets every adapter send and receive what is due. Returns the number of frames moved. */
unsigned int engine_pass(void);

void engine_init(void);
/* The caller of these two must not hold the model's lock. */
int engine_start(void);
void engine_stop(void);

#endif
