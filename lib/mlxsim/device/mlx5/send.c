/* SPDX-License-Identifier: BSD-3-Clause */

/* The data path of a send queue: doorbells, fetching WQEs, and completions. */

#include <string.h>

#include "pacing.h"

/* An adapter would not read the doorbell record here, so a stale record breaks no rule. */
uint16_t
sq_peek_dbrec(const struct sq *sq)
{
	const struct window *dbrec = &sq->queue.wq.dbrec;

	return window_is_stale(dbrec) ? sq->last_dbrec : dbrec_read(dbrec, RECORD_SEND);
}

/* Whether the record covers WQEs that no doorbell has announced. */
static bool
is_unrung(const struct sq *sq)
{
	const uint16_t dbrec = sq_peek_dbrec(sq);
	const uint16_t ahead = dbrec - sq->producer;

	return sq->queue.state == STATE_READY && dbrec != sq->last_dbrec && ahead > 0 &&
	       ahead <= 1U << sq->queue.wq.log_size;
}

static void
report_unrung(struct sq *sq)
{
	sq->last_dbrec = sq_peek_dbrec(sq);
	rule_broken(RULE_MISSING_DOORBELL, &sq->base,
		    "the record went from %u to %u, but UAR %#x was not written", sq->producer,
		    sq->last_dbrec, sq->uar->base.number);
}

void
sq_check_rung(struct sq *sq)
{
	if (is_unrung(sq))
		report_unrung(sq);
}

/* Copies a WQE, which may wrap. Returns its blocks, or 0 if its size cannot be right. */
static unsigned int
fetch(const struct sq *sq, uint16_t index, uint8_t wqe[MAX_SEND_WQE_SIZE])
{
	const struct wq *wq = &sq->queue.wq;
	unsigned int segments, blocks;

	memcpy(wqe, wq_entry(wq, index), BLOCK_SIZE);
	segments = get(wqe, CTRL_SEGMENTS);
	blocks = (segments * SEGMENT_SIZE + BLOCK_SIZE - 1) / BLOCK_SIZE;
	if (segments > MAX_SEGMENTS || blocks > (uint16_t)(sq->producer - index))
		return 0;
	for (unsigned int i = 1; i < blocks; i++)
		memcpy(wqe + i * BLOCK_SIZE, wq_entry(wq, index + i), BLOCK_SIZE);
	return blocks;
}

unsigned int
sq_waiting_frames(const struct sq *sq)
{
	uint16_t index = sq->queue.wq.consumer;
	uint8_t wqe[MAX_SEND_WQE_SIZE];
	unsigned int blocks, frames = 0;

	if (window_is_stale(&sq->queue.wq.ring))
		return 0;
	for (; index != sq->producer && (blocks = fetch(sq, index, wqe)) > 0; index += blocks)
		frames += wqe_count_frames(wqe);
	return frames;
}

void
sq_doorbell(struct sq *sq, bool named)
{
	struct queue *queue = &sq->queue;

	if (queue->state == STATE_RESET) {
		if (named)
			rule_broken(RULE_ILLEGAL_STATE, &sq->base, "a doorbell while in RST");
		return;
	}
	if ((!named && sq_peek_dbrec(sq) == sq->last_dbrec) || !queue_reach(queue))
		return;
	sq->last_dbrec = dbrec_read(&queue->wq.dbrec, RECORD_SEND);
	sq->unrung = (struct suspicion){0};
	if (queue_check_producer(queue, sq->last_dbrec))
		sq->producer = sq->last_dbrec;
}

static void
watch_for_missing_doorbell(struct sq *sq)
{
	if (!is_unrung(sq)) {
		sq->unrung = (struct suspicion){0};
		return;
	}
	sq->unrung.passes++;
	if (sim.config.stepped || patience_is_over(&sq->unrung))
		report_unrung(sq);
}

static void
complete(struct sq *sq, const uint8_t *wqe, enum syndrome syndrome)
{
	const unsigned int mode = get(wqe, CTRL_COMPLETION);
	uint8_t cqe[CQE_SIZE];

	sq->unsignalled = 0;
	if (syndrome == SYNDROME_NONE && mode < COMPLETE_ALWAYS) {
		memcpy(&sq->unsignalled, wqe, sizeof(sq->unsignalled));
		return;
	}
	if (sq->queue.state == STATE_ERROR && mode == COMPLETE_FIRST_ERROR)
		return;
	queue_begin_cqe(&sq->queue, cqe, syndrome == SYNDROME_NONE ? CQE_SENT : CQE_SEND_ERROR,
			syndrome);
	set(cqe, CQE_WQE_OPCODE, get(wqe, CTRL_OPCODE));
	/* Only a WQE that has failed can have a wrong index. */
	if (syndrome == SYNDROME_NONE)
		set(cqe, CQE_WQE_COUNTER, get(wqe, CTRL_INDEX));
	sq->base.nic->counters.tx_errors += syndrome != SYNDROME_NONE;
	cq_push(&sq->queue, cqe);
}

/*
 * An adapter runs the BlueFlame copy of a WQE, and the model the one in the ring. Linux tests
 * write-combining with copies that alone ask for a completion, so the model takes that request.
 */
void
sq_blueflame(struct sq *sq, const uint8_t control[SEGMENT_SIZE])
{
	if (sq->queue.state == STATE_READY && sq->unsignalled != 0 &&
	    memcmp(&sq->unsignalled, control, sizeof(sq->unsignalled)) == 0)
		complete(sq, control, SYNDROME_NONE);
}

static void
run_one(struct sq *sq)
{
	struct queue *queue = &sq->queue;
	uint8_t wqe[MAX_SEND_WQE_SIZE];
	const unsigned int blocks = fetch(sq, queue->wq.consumer, wqe);
	const unsigned int segments = get(wqe, CTRL_SEGMENTS);
	enum syndrome syndrome = SYNDROME_OPERATION;

	if (blocks > 0)
		dma_count_read(sq->base.nic, blocks * BLOCK_SIZE);
	sq->sent = 0;
	if (queue->state == STATE_ERROR)
		syndrome = SYNDROME_FLUSHED;
	else if (blocks > 0)
		syndrome = faults_syndrome(&sq->base, SIDE_TX);
	else
		rule_broken(RULE_MALFORMED_WQE, &sq->base,
			    "WQE %u has %u segments, and the record ends at %u", queue->wq.consumer,
			    segments, sq->producer);
	if (syndrome == SYNDROME_NONE)
		syndrome = wqe_execute(sq, wqe, segments * SEGMENT_SIZE);
	if (syndrome != SYNDROME_NONE && blocks > 0)
		sq->base.nic->faults.counters.tx_failed += wqe_count_frames(wqe) - sq->sent;
	complete(sq, wqe, syndrome);
	if (syndrome != SYNDROME_NONE)
		queue->state = STATE_ERROR;
	queue->wq.consumer += blocks > 0 ? blocks : 1;
}

void
sq_run(struct sq *sq)
{
	struct queue *queue = &sq->queue;

	watch_for_missing_doorbell(sq);
	while (queue->wq.consumer != sq->producer &&
	       (queue->state == STATE_READY || queue->flushes) && queue_reach(queue)) {
		if (queue->state == STATE_READY && pacing_holds(sq))
			return;
		run_one(sq);
	}
	sq->throttled = false;
}
