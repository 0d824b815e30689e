/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Stands between the driver and its allocators, by the linker's --wrap. Queues come from libc's
 * heap here, because a sanitizer sees no bounds inside EAL's.
 */

#ifndef STRESS_ALLOCATIONS_H
#define STRESS_ALLOCATIONS_H

#include <stdbool.h>

/* Fails the nth allocation or memzone from now, counted from 1, or none with 0. */
void allocations_fail(unsigned int nth, bool and_all_later);
/* How many have been made to fail so far. */
unsigned int allocations_failed(void);
long allocations_live_queues(void);

#endif
