/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The striding RQ: a WQE has a row of strides, of which each frame takes a run. The WQEs are used
 * in turn or, as mlx5e has them, linked through their headers.
 *
 * A WQE has a header, and buffers of at least 16 KiB in all, whose lengths must add up to that of
 * its strides. Most software gives one buffer, and VPP one for each stride. A frame takes the next
 * whole strides, starting 2 bytes in with two_byte_shift_en. Its CQE has the WQE's number, the
 * first stride's index, and the count of strides above the length.
 *
 * If a frame does not fit the rest of the WQE, a filler CQE first uses that rest up. A frame that
 * does not fit a whole WQE gets a length error, and the queue goes on.
 */

#include <string.h>
#include <sys/param.h>

#include "queues.h"

bool
strides_create(struct mailbox *mailbox, struct strides *strides, const uint8_t *context)
{
	/* The field has a sign (fw_map in Linux's mlx5/qp.c). */
	const int count = (int)(get(context, WQ_LOG_STRIDE_COUNT) ^ 8) - 8 + LOG_BASE_STRIDE_COUNT;
	const unsigned int log_size = get(context, WQ_LOG_STRIDE_BYTES) + LOG_MIN_STRIDE_BYTES;

	if (count < (int)log_min_stride_count(mailbox->context->nic->config))
		return mailbox_break(mailbox, RULE_UNADVERTISED, "a WQE of %u strides",
				     1U << count);
	if (count + log_size < LOG_MIN_STRIDING_BUFFER)
		return mailbox_break(mailbox, RULE_UNADVERTISED, "a striding WQE for %u bytes",
				     1U << (count + log_size));
	strides->linked = get(context, WQ_TYPE) == WQ_TYPE_LINKED_STRIDING;
	strides->count = 1U << count;
	strides->log_size = log_size;
	strides->shift = get(context, WQ_TWO_BYTE_SHIFT) ? 2 : 0;
	return true;
}

static void
leave_wqe(struct rq *rq)
{
	struct strides *strides = &rq->strides;
	struct wq *wq = &rq->queue.wq;

	strides->used = 0;
	wq->consumer++;
	strides->wqe = strides->linked ? get(wq_entry(wq, strides->wqe), WQE_NEXT) : wq->consumer;
	if (strides->linked && strides->wqe >> wq->log_size != 0) {
		rule_broken(RULE_BAD_LINK, &rq->base, "a link to WQE %u, in a ring of %u",
			    strides->wqe, 1U << wq->log_size);
		queue_mark_stuck(&rq->queue);
	}
}

/* Adds the strides that a CQE uses up to the CQE, and delivers it. */
static void
consume(struct rq *rq, uint8_t cqe[CQE_SIZE], uint32_t count)
{
	struct strides *strides = &rq->strides;

	set(cqe, CQE_WQE_ID, strides->wqe);
	set(cqe, CQE_STRIDE_INDEX, strides->used);
	set(cqe, CQE_STRIDES, count);
	strides->used += count;
	if (strides->used == strides->count)
		leave_wqe(rq);
	rq_complete(&rq->queue, cqe);
}

/* ASSUMED: an error uses up the rest of its WQE. */
void
strides_fail(struct rq *rq, enum syndrome syndrome)
{
	uint8_t cqe[CQE_SIZE];

	queue_begin_cqe(&rq->queue, cqe, CQE_RECEIVE_ERROR, syndrome);
	if (syndrome != SYNDROME_LENGTH)
		rq->queue.state = STATE_ERROR;
	consume(rq, cqe, rq->strides.count - rq->strides.used);
}

/* net_mlx5's vector code knows a filler by its length of 0, and its scalar code by the flag. */
static void
write_filler(struct rq *rq, const struct srq_frame *frame)
{
	uint8_t cqe[CQE_SIZE];

	memcpy(cqe, frame->cqe, CQE_SIZE);
	set(cqe, CQE_LENGTH, 0);
	set(cqe, CQE_FILLER, 1);
	consume(rq, cqe, rq->strides.count - rq->strides.used);
}

/* The device reads a WQE once, for its first frame, and does not see later changes to the WQE. */
static bool
fetch(struct rq *rq)
{
	const struct wq *wq = &rq->queue.wq;
	struct strides *strides = &rq->strides;
	const uint64_t needed = (uint64_t)strides->count << strides->log_size;
	const size_t size = ((size_t)1 << wq->log_stride) - SRQ_LINK_SIZE;
	uint64_t length = 0;

	dma_count_read(rq->base.nic, (size_t)1 << wq->log_stride);
	memcpy(strides->segments, wq_entry(wq, strides->wqe) + SRQ_LINK_SIZE, size);
	for (const uint8_t *segment = strides->segments;
	     segment < strides->segments + size && length < needed &&
	     get(segment, DATA_LENGTH) != 0 && get(segment, DATA_KEY) != KEY_END_OF_LIST;
	     segment += SEGMENT_SIZE)
		length += get(segment, DATA_LENGTH);
	if (length == needed)
		return true;
	rule_broken(RULE_MALFORMED_WQE, &rq->base,
		    "WQE %u: a buffer of %u bytes for %u strides of %u", strides->wqe,
		    (unsigned int)length, strides->count, 1U << strides->log_size);
	return false;
}

/* Writes a frame at this offset into the fetched buffers, which have room for it. */
static bool
write_frame(const struct rq *rq, const struct srq_frame *frame, uint64_t offset)
{
	const struct dma_agent *agent = &rq->queue.wq.agent;
	const uint8_t *segment = rq->strides.segments;

	for (; offset >= get(segment, DATA_LENGTH); segment += SEGMENT_SIZE)
		offset -= get(segment, DATA_LENGTH);
	for (size_t done = 0;; segment += SEGMENT_SIZE, offset = 0) {
		const uint32_t key = get(segment, DATA_KEY);
		const uint64_t start = get(segment, DATA_ADDRESS) + offset;
		const size_t part = MIN(frame->length - done, get(segment, DATA_LENGTH) - offset);

		if (!dma_write(agent, key, start, frame->data + done, part))
			return false;
		done += part;
		if (done == frame->length)
			return dma_end_frame(agent, key, start + part);
	}
}

static enum syndrome
place(struct rq *rq, const struct srq_frame *frame, uint32_t count)
{
	const struct strides *strides = &rq->strides;
	const uint64_t offset = ((uint64_t)strides->used << strides->log_size) + strides->shift;

	if (strides->used == 0 && !fetch(rq))
		return SYNDROME_OPERATION;
	if (count > strides->count)
		return SYNDROME_LENGTH;
	return write_frame(rq, frame, offset) ? SYNDROME_NONE : SYNDROME_PROTECTION;
}

bool
strides_receive(struct rq *rq, struct srq_frame *frame)
{
	const struct strides *strides = &rq->strides;
	const uint32_t count = ((frame->length + strides->shift - 1) >> strides->log_size) + 1;
	enum syndrome syndrome;

	if (!rq_has_wqe(&rq->queue))
		return false;
	if (count <= strides->count && count > strides->count - strides->used) {
		write_filler(rq, frame);
		if (!rq_has_wqe(&rq->queue))
			return false;
	}
	syndrome = faults_syndrome(&rq->base, SIDE_RX);
	if (syndrome == SYNDROME_NONE)
		syndrome = place(rq, frame, count);
	if (syndrome == SYNDROME_NONE) {
		consume(rq, frame->cqe, count);
	} else {
		rq->base.nic->faults.counters.rx_failed += cqe_frames(frame->cqe);
		strides_fail(rq, syndrome);
	}
	return true;
}
