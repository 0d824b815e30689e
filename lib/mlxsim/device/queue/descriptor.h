/* SPDX-License-Identifier: BSD-3-Clause */

/* What the descriptors of all families have in common: data segments. */

#ifndef MLXSIM_DEVICE_QUEUE_DESCRIPTOR_H
#define MLXSIM_DEVICE_QUEUE_DESCRIPTOR_H

#include "base/bits.h"
#include "base/syndrome.h"
#include "device/memory/dma.h"

enum {
	SEGMENT_SIZE = 16,
	DATA_INLINE = FIELD(0, 1),
	DATA_LENGTH = FIELD(1, 31),
	DATA_KEY = BYTES(4, 4),
	DATA_ADDRESS = BYTES(8, 8),
	DATA_INLINE_START = 4,
	KEY_END_OF_LIST = 0x100,
};

/* A WQE of a queue's own ring, or of a shared one. */
struct receive_wqe {
	const struct dma_agent *agent;
	const uint8_t *start;
	size_t header_size;
	unsigned int log_stride;
	uint16_t id; /* the index by which its CQE reports the WQE */
};

/*
 * Writes a frame into the WQE's buffers. A frame that is too long gets a syndrome but breaks no
 * rule.
 */
enum syndrome scatter(const struct receive_wqe *wqe, const uint8_t *data, size_t length);

/*
 * Whether a doorbell record posts no more WQEs than the ring holds. If not, reports a broken rule.
 */
bool producer_is_in_ring(const struct object *queue, uint16_t producer, uint16_t consumer,
			 unsigned int log_size);

#endif
