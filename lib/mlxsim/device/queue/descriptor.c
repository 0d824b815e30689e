/* SPDX-License-Identifier: BSD-3-Clause */

#include "descriptor.h"

#include <string.h>

#include "device/core/rules.h"

enum syndrome
scatter(const struct receive_wqe *wqe, const uint8_t *data, size_t length)
{
	const size_t stride = (size_t)1 << wqe->log_stride;

	dma_count_read(wqe->agent->queue->nic, stride);
	for (size_t at = wqe->header_size; at < stride && length > 0; at += SEGMENT_SIZE) {
		uint8_t segment[SEGMENT_SIZE];
		size_t room, part;
		uint32_t key;

		memcpy(segment, wqe->start + at, sizeof(segment));
		key = get(segment, DATA_KEY);
		room = get(segment, DATA_LENGTH);
		part = room < length ? room : length;
		if (key == KEY_END_OF_LIST)
			break;
		if (room == 0) {
			rule_broken(RULE_MALFORMED_WQE, wqe->agent->queue,
				    "WQE %u: a segment of length 0, which means 2 GiB", wqe->id);
			return SYNDROME_OPERATION;
		}
		if (!dma_write(wqe->agent, key, get(segment, DATA_ADDRESS), data, part))
			return SYNDROME_PROTECTION;
		data += part;
		length -= part;
		if (length == 0 &&
		    !dma_end_frame(wqe->agent, key, get(segment, DATA_ADDRESS) + part))
			return SYNDROME_PROTECTION;
	}
	return length == 0 ? SYNDROME_NONE : SYNDROME_LENGTH;
}

bool
producer_is_in_ring(const struct object *queue, uint16_t producer, uint16_t consumer,
		    unsigned int log_size)
{
	if ((uint16_t)(producer - consumer) <= 1U << log_size)
		return true;
	rule_broken(RULE_DOORBELL_BEYOND_RING, queue,
		    "the record says %u, the device is at %u, and the ring holds %u", producer,
		    consumer, 1U << log_size);
	return false;
}
