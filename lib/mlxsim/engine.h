/* SPDX-License-Identifier: BSD-3-Clause */

/* The device thread. In step mode there is none. */

#ifndef MLXSIM_ENGINE_H
#define MLXSIM_ENGINE_H

#include <stdint.h>

void engine_init(void);
/* Both need the model's lock free. */
int engine_start(void);
void engine_stop(void);

uint64_t now_ns(void);

#endif
