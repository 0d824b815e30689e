/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What looks like a mistake to the device thread may be a post that another thread has not
 * finished. So the mistake is reported only if it lasts.
 */

#ifndef MLXSIM_DEVICE_QUEUE_SUSPICION_H
#define MLXSIM_DEVICE_QUEUE_SUSPICION_H

#include <stdbool.h>

#include "base/util.h"

/*
 * A thread can lose its core in the middle of a post, so wait long. Passes must go by as well as
 * time, or a stop in a debugger would end the wait.
 */
#define PATIENCE_NS UINT64_C(2000000000)
#define PATIENCE_PASSES 500

/* A zeroed struct suspects nothing. The queue that holds the struct counts the passes. */
struct suspicion {
	uint64_t since;
	unsigned int passes;
};

static inline bool
patience_is_over(struct suspicion *suspicion)
{
	if (suspicion->since == 0)
		suspicion->since = now_ns();
	return suspicion->passes > PATIENCE_PASSES && now_ns() - suspicion->since > PATIENCE_NS;
}

#endif
