/* SPDX-License-Identifier: BSD-3-Clause */

/* A flaw that the device thread sees may be a post that another thread has yet to finish. */

#ifndef MLXSIM_DEVICE_QUEUE_SUSPICION_H
#define MLXSIM_DEVICE_QUEUE_SUSPICION_H

#include <stdbool.h>

#include "base/util.h"

/* A thread can lose its core in the middle of a post. Passes count too, for a debugger's sake. */
#define PATIENCE_NS UINT64_C(2000000000)
#define PATIENCE_PASSES 500

/* Zeroed, it suspects nothing. Its owner counts the passes. */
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
