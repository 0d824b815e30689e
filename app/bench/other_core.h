/* SPDX-License-Identifier: BSD-3-Clause */

/* Steps the model on another core, so that what the device writes is not in the poller's cache. */

#ifndef BENCH_OTHER_CORE_H
#define BENCH_OTHER_CORE_H

#include <stdbool.h>

#include <mlxsim.h>

/* Notes the cores that the process may use. Call it before EAL pins the thread. */
void other_core_init(void);

/* False if there is no other core. A step is expected to take less than patience_us. */
bool other_core_start(const struct mlxsim_control *model, unsigned int patience_us);

/* As the model's step(): it returns when the step is over. */
unsigned int other_core_step(void);

void other_core_stop(void);

#endif
