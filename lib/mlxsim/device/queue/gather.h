/* SPDX-License-Identifier: BSD-3-Clause */

/* Collects a frame from the segments of a send WQE, in any family. */

#ifndef MLXSIM_DEVICE_QUEUE_GATHER_H
#define MLXSIM_DEVICE_QUEUE_GATHER_H

#include <inttypes.h>

#include "descriptor.h"
#include "device/core/rules.h"

struct sender {
	const struct dma_agent *agent;
	uint16_t wqe_id; /* the index by which its CQE reports the WQE */
	const uint8_t *wqe;
	size_t size;
	size_t at; /* the next segment */
	uint8_t *frame;
	size_t length; /* of the frame so far */
	size_t room; /* the most that the frame may grow to */
	size_t leading_inline; /* how much of the frame's start came from the WQE */
	bool inlined;
	unsigned int checksums;
	enum syndrome syndrome;
};

static inline size_t
whole_segments(size_t size)
{
	return (size + SEGMENT_SIZE - 1) / SEGMENT_SIZE * SEGMENT_SIZE;
}

/* On failure, the functions and macros below set the sender's syndrome and return false. */
bool sender_fail(struct sender *sender, enum rule rule, enum syndrome syndrome, const char *format,
		 ...) PRINTF(4);
#define MALFORMED(sender, ...) \
	sender_fail(sender, RULE_MALFORMED_WQE, SYNDROME_OPERATION, __VA_ARGS__)
#define BAD_LENGTH(sender, ...) \
	sender_fail(sender, RULE_MALFORMED_WQE, SYNDROME_LENGTH, __VA_ARGS__)
#define UNADVERTISED(sender, ...) \
	sender_fail(sender, RULE_UNADVERTISED, SYNDROME_OPERATION, __VA_ARGS__)

bool sender_has_room(struct sender *sender, size_t length);
/* Takes bytes from the WQE itself, and moves on to the next whole segment. */
bool gather_inline(struct sender *sender, size_t start, size_t length);
/* Takes the next segment, be it inline or a pointer. */
bool gather_segment(struct sender *sender);

#endif
