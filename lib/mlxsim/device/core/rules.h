/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Reports on stderr: each device rule that a program breaks and, with MLXSIM_TRACE, each refusal.
 *
 * The manual's page "mlxsim" says what breaks each rule. In the data path, the effects are these:
 * - dma-out-of-bounds, wrong-key and stale-registration give a local protection error. If a ring or
 *   a doorbell record is stale, the queue stops instead.
 * - unadvertised-capability, swp-not-allowed and bad-swp-offset give a local QP operation error,
 *   and malformed-wqe gives that or a length error.
 * - doorbell-beyond-ring stops the queue, cq-overrun the CQ, and bad-link and wqe-in-use the shared
 *   ring.
 * - After missing-doorbell, nothing is sent.
 *
 * After an error CQE the queue is in ERR. A reset sets the queue's WQE counter to 0, while its CQ
 * goes on.
 */

#ifndef MLXSIM_DEVICE_CORE_RULES_H
#define MLXSIM_DEVICE_CORE_RULES_H

#include <inttypes.h>
#include <stdarg.h>

#include "setup/config.h"

struct nic;
struct object;

enum rule {
	RULE_DMA_OUT_OF_BOUNDS,
	RULE_WRONG_KEY,
	RULE_STALE_REGISTRATION,
	RULE_MISSING_DOORBELL,
	RULE_BAD_DOORBELL,
	RULE_DOORBELL_BEYOND_RING,
	RULE_CQ_OVERRUN,
	RULE_ILLEGAL_STATE,
	RULE_MISALIGNED,
	RULE_UNADVERTISED,
	RULE_OBJECT_IN_USE,
	RULE_MALFORMED_WQE,
	RULE_BAD_COMMAND,
	RULE_BAD_LINK,
	RULE_WQE_IN_USE,
	RULE_NO_HEADROOM,
	RULE_STALE_WQE,
	RULE_SRQ_ERASED,
	RULE_SWP_NOT_ALLOWED,
	RULE_BAD_SWP_OFFSET,
	RULE_EARLY_POST,
	RULE_ABSENT_FIELD,
	RULE_STEERING_LOOP,
	RULE_CPU_ACCESS,
	RULE_COUNT,
};

void rule_broken(enum rule rule, const struct object *object, const char *format, ...) PRINTF(3);
void rule_broken_by(enum rule rule, const struct nic *nic, const char *format, ...) PRINTF(3);
void rule_vbroken(enum rule rule, const char *subject, const char *format, va_list args);

/* Traces why a request failed without breaking a rule. Returns -error. */
int refuse(int error, const char *format, ...) PRINTF(2);

#endif
