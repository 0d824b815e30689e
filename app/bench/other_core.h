/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A thread on another core. It steps the model, so that what the device writes is not in the
 * poller's cache, and it sends a pipeline's packets.
 */

#ifndef BENCH_OTHER_CORE_H
#define BENCH_OTHER_CORE_H

#include <semaphore.h>
#include <stdbool.h>

#include <mlxsim.h>

/* Far more than the model needs for a step, for each queue that has a burst of long frames. */
#define PATIENCE_US 300

/* Notes the cores that the process may use. Call it before EAL pins the thread. */
void other_core_init(void);

/* A processor that shares no core with the caller's, or -1 if there is none. */
int other_core_find(void);

/* Takes the semaphore. Spins for that many ticks of the TSC before it sleeps. */
void other_core_await(sem_t *semaphore, uint64_t patience);

/* False if there is no other core. A step is expected to take less than patience_us. */
bool other_core_start(const struct mlxsim_control *model, unsigned int patience_us);

/* Returns when the job is over. The thread is an lcore, with a cache of its own in each pool. */
void other_core_run(void (*job)(void *), void *argument);

/* Runs the model's step() as a job. */
unsigned int other_core_step(void);

void other_core_stop(void);

#endif
