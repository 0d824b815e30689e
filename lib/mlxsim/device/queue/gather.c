/* SPDX-License-Identifier: BSD-3-Clause */

#include "gather.h"

#include <stdio.h>
#include <string.h>

bool
sender_fail(struct sender *sender, enum rule rule, enum syndrome syndrome, const char *format, ...)
{
	char detail[128];
	va_list args;

	va_start(args, format);
	vsnprintf(detail, sizeof(detail), format, args);
	va_end(args);
	rule_broken(rule, sender->agent->queue, "WQE %u: %s", sender->wqe_id, detail);
	sender->syndrome = syndrome;
	return false;
}

bool
sender_has_room(struct sender *sender, size_t length)
{
	return length <= sender->room - sender->length ||
	       BAD_LENGTH(sender, "a frame of more than %zu bytes", sender->room);
}

bool
gather_inline(struct sender *sender, size_t start, size_t length)
{
	if (length > sender->size - start)
		return MALFORMED(sender, "%zu inline bytes run past its end", length);
	if (!sender_has_room(sender, length))
		return false;
	memcpy(sender->frame + sender->length, sender->wqe + start, length);
	if (sender->leading_inline == sender->length)
		sender->leading_inline += length;
	sender->length += length;
	sender->inlined |= length > 0;
	sender->at = whole_segments(start + length);
	return true;
}

bool
gather_segment(struct sender *sender)
{
	const uint8_t *segment = sender->wqe + sender->at;
	const size_t length = get(segment, DATA_LENGTH);

	if (get(segment, DATA_INLINE))
		return gather_inline(sender, sender->at + DATA_INLINE_START, length);
	if (length == 0)
		return BAD_LENGTH(sender, "a segment of length 0, which means 2 GiB");
	if (!sender_has_room(sender, length))
		return false;
	if (!dma_read(sender->agent, get(segment, DATA_KEY), get(segment, DATA_ADDRESS),
		      sender->frame + sender->length, length)) {
		sender->syndrome = SYNDROME_PROTECTION;
		return false;
	}
	sender->length += length;
	sender->at += SEGMENT_SIZE;
	return true;
}
