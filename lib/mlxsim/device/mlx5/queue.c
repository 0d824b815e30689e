/* SPDX-License-Identifier: BSD-3-Clause */

/* What the data paths of SQs and RQs share: reading the ring safely, failing, and completing. */

#include <string.h>

#include "queues.h"

void
queue_fail(struct object *queue)
{
	((struct queue *)queue)->state = STATE_ERROR;
	object_raise(queue, RAISED_ERROR);
}

bool
queue_mark_stuck(struct queue *queue)
{
	if (queue->state != STATE_ERROR)
		queue_fail(&queue->base);
	queue->stuck = true;
	return false;
}

bool
queue_reach(struct queue *queue)
{
	if (queue->stuck)
		return false;
	if (window_reach(&queue->wq.ring, &queue->base) &&
	    window_reach(&queue->wq.dbrec, &queue->base))
		return true;
	return queue_mark_stuck(queue);
}

bool
queue_check_producer(struct queue *queue, uint16_t producer)
{
	const struct wq *wq = &queue->wq;

	return producer_is_in_ring(&queue->base, producer, wq->consumer, wq->log_size) ||
	       queue_mark_stuck(queue);
}

void
queue_begin_cqe(const struct queue *queue, uint8_t cqe[CQE_SIZE], unsigned int opcode,
		enum syndrome syndrome)
{
	memset(cqe, 0, CQE_SIZE);
	set(cqe, CQE_OPCODE, opcode);
	set(cqe, CQE_SYNDROME, syndrome);
	set(cqe, CQE_USER_INDEX, queue->user_index);
	set(cqe, CQE_QUEUE, queue->base.number);
	set(cqe, CQE_WQE_COUNTER, queue->wq.consumer);
}

bool
rq_has_wqe(struct queue *queue)
{
	uint16_t producer;

	if (!queue_reach(queue))
		return false;
	producer = dbrec_read(&queue->wq.dbrec, RECORD_RECEIVE);
	return queue_check_producer(queue, producer) && producer != queue->wq.consumer;
}

void
rq_complete(const struct queue *queue, const uint8_t cqe[CQE_SIZE])
{
	struct mlxsim_counters *counters = &queue->base.nic->counters;

	if (get(cqe, CQE_OPCODE) != CQE_RECEIVED) {
		counters->rx_errors++;
	} else if (!get(cqe, CQE_FILLER)) {
		counters->rx_frames += cqe_frames(cqe);
		counters->rx_bytes += get(cqe, CQE_FRAME_LENGTH);
	}
	cq_push(queue, cqe);
}
