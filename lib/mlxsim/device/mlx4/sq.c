/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Send queues. They have no producer index: a WQE is valid when its owner bit fits the ring's lap.
 *
 * A doorbell releases every valid WQE. The model checks the ring beyond those WQEs at each step(),
 * and before a QP changes state or is destroyed. The device thread reports what has stayed wrong
 * for 2 s.
 */

#include <string.h>

#include "queues.h"

/* Looking ahead takes cache lines from the sending thread, so the device thread does it seldom. */
#define PASSES_PER_LOOK 64

enum flaw {
	FLAW_NONE,
	FLAW_UNRUNG,
	FLAW_STALE,
};

/* The acquire orders the rest of a WQE after its owner bit. */
static uint32_t
first_word(const uint8_t *block)
{
	return __atomic_load_n((const uint32_t *)block, __ATOMIC_ACQUIRE);
}

static bool
is_valid(const struct ring *sq, uint32_t index)
{
	const uint32_t word = first_word(ring_entry(sq, index));

	return get((const uint8_t *)&word, CTRL_OWNER) == (index >> sq->log_size & 1);
}

static unsigned int
strides_of(const struct ring *sq, const uint8_t *wqe)
{
	const unsigned int size = get(wqe, CTRL_SEGMENTS) * SEGMENT_SIZE;

	return size == 0 ? 1 : ((size - 1) >> sq->log_stride) + 1;
}

static bool
reach(struct qp *qp)
{
	qp->sq.stuck = qp->sq.stuck || !window_reach(&qp->sq.window, &qp->base);
	qp->failed |= qp->sq.stuck;
	return !qp->sq.stuck;
}

/*
 * Moves the producer past every valid WQE, and checks the headroom. libmlx4, net_mlx4 and Linux all
 * leave free what the adapter may prefetch, and one WQE more.
 */
static void
announce(struct qp *qp)
{
	const struct ring *sq = &qp->sq;
	const uint32_t headroom = (PREFETCH_SIZE >> sq->log_stride) + 1;
	const uint32_t size = 1U << sq->log_size;

	while (qp->producer - sq->consumer < size && is_valid(sq, qp->producer))
		qp->producer += strides_of(sq, ring_entry(sq, qp->producer));
	qp->suspicion = (struct suspicion){0};
	qp->flaw_reported = false;
	if (qp->producer - sq->consumer + headroom > size)
		rule_broken(RULE_NO_HEADROOM, &qp->base,
			    "%u of %u entries are posted, but %u must stay free for prefetch",
			    qp->producer - sq->consumer, size, headroom);
}

static bool
is_live(const struct qp *qp)
{
	return (qp->state == QP_RTS || qp->state == QP_ERROR) && !qp->sq.stuck;
}

/*
 * An adapter reads only the ring of the QP that a doorbell names, so another QP's stale ring breaks
 * no rule.
 */
void
mlx4_sq_doorbell(struct qp *qp, bool named)
{
	if (named && qp->state < QP_RTS)
		rule_broken(RULE_ILLEGAL_STATE, &qp->base, "a doorbell while in %s",
			    qp_state_name(qp->state));
	if (!is_live(qp) || !(named ? reach(qp) : !window_is_stale(&qp->sq.window)))
		return;
	if (is_valid(&qp->sq, qp->producer))
		announce(qp);
}

/* Copies a WQE, which may wrap. */
static size_t
fetch(const struct ring *sq, uint32_t index, uint8_t wqe[MAX_SEND_WQE_SIZE])
{
	const uint8_t *first = ring_entry(sq, index);
	const size_t start = first - sq->window.addr;
	const size_t size = get(first, CTRL_SEGMENTS) * SEGMENT_SIZE;
	size_t at = 0;

	do {
		memcpy(wqe + at, sq->window.addr + (start + at) % sq->window.length, BLOCK_SIZE);
		at += BLOCK_SIZE;
	} while (at < size);
	return at;
}

/* An adapter may send from the BlueFlame copy or from the ring, so the two must be equal. */
void
mlx4_sq_check_blueflame(const struct qp *qp, const uint8_t *copy)
{
	const unsigned int index = get(copy, CTRL_BLUEFLAME_INDEX);
	const size_t size = get(copy, CTRL_SEGMENTS) * SEGMENT_SIZE;
	uint8_t wqe[MAX_SEND_WQE_SIZE];

	if (!is_live(qp))
		return;
	if (size > BLUEFLAME_SIZE / 2 || fetch(&qp->sq, index, wqe) < size ||
	    memcmp(copy, wqe, size) != 0)
		rule_broken(RULE_BAD_DOORBELL, &qp->base,
			    "the BlueFlame page does not hold a copy of WQE %u", index);
}

/* At the largest stride, libmlx4's size field overflows and it stamps nothing. */
static bool
lacks_stamp(const struct ring *sq, uint32_t index, size_t offset)
{
	const uint32_t word = first_word(ring_entry(sq, index) + offset);

	return sq->log_stride < LOG_MAX_SEND_STRIDE &&
	       get((const uint8_t *)&word, BLOCK_STAMP) != STAMP;
}

/*
 * Looks at what the prefetcher may read. Where a WQE could start, the owner bit must be wrong; any
 * other block must be stamped, or a later WQE could be sent with its old contents.
 */
static enum flaw
look_ahead(const struct qp *qp, size_t *distance)
{
	const struct ring *sq = &qp->sq;

	if (!is_live(qp) || window_is_stale(&sq->window))
		return FLAW_NONE;
	for (*distance = 0; *distance < PREFETCH_SIZE; *distance += BLOCK_SIZE) {
		const uint32_t index = qp->producer + (*distance >> sq->log_stride);
		const size_t offset = *distance & ((1U << sq->log_stride) - 1);

		if (offset == 0 ? is_valid(sq, index) : lacks_stamp(sq, index, offset))
			return *distance == 0 ? FLAW_UNRUNG : FLAW_STALE;
	}
	return FLAW_NONE;
}

/*
 * The program is at rest while it calls step() or a verb. At other times, a flaw counts only if it
 * lasts.
 */
void
mlx4_sq_watch(struct qp *qp, bool at_rest)
{
	struct suspicion *suspicion = &qp->suspicion;
	enum flaw flaw;
	size_t distance;

	if (qp->flaw_reported || (!at_rest && ++suspicion->passes % PASSES_PER_LOOK != 0))
		return;
	flaw = look_ahead(qp, &distance);
	if (flaw == FLAW_NONE)
		*suspicion = (struct suspicion){0};
	if (flaw == FLAW_NONE || (!at_rest && !patience_is_over(suspicion)))
		return;
	qp->flaw_reported = true;
	if (flaw == FLAW_UNRUNG)
		rule_broken(RULE_MISSING_DOORBELL, &qp->base,
			    "WQE %u is valid, but no doorbell has followed it",
			    (uint16_t)qp->producer);
	else
		rule_broken(
			RULE_STALE_WQE, &qp->base,
			"the block %zu bytes after the last WQE, before %u, could pass for valid",
			distance, (uint16_t)qp->producer);
}

static bool
has_frame(const uint8_t *wqe)
{
	return get(wqe, CTRL_OPCODE) != OPCODE_NOP;
}

void
mlx4_sq_discard(const struct qp *qp)
{
	const struct ring *sq = &qp->sq;

	for (uint32_t index = sq->consumer;
	     (int32_t)(qp->producer - index) > 0 && !window_is_stale(&sq->window);
	     index += strides_of(sq, ring_entry(sq, index)))
		qp->base.nic->faults.counters.tx_discarded += has_frame(ring_entry(sq, index));
}

static void
run_one(struct qp *qp)
{
	uint8_t wqe[MAX_SEND_WQE_SIZE];
	enum syndrome syndrome = SYNDROME_FLUSHED;
	struct ring *sq = &qp->sq;
	uint8_t cqe[CQE_SIZE];

	dma_count_read(qp->base.nic, fetch(sq, sq->consumer, wqe));
	if (adapter_state(qp) == QP_RTS)
		syndrome = faults_syndrome(&qp->base, SIDE_TX);
	if (syndrome == SYNDROME_NONE)
		syndrome = mlx4_wqe_execute(qp, wqe);
	if (syndrome != SYNDROME_NONE)
		qp->base.nic->faults.counters.tx_failed += has_frame(wqe);
	if (syndrome != SYNDROME_NONE || get(wqe, CTRL_COMPLETION) == COMPLETE_ALWAYS) {
		mlx4_cqe_begin(cqe, qp, get(wqe, CTRL_OPCODE), syndrome);
		set(cqe, CQE_IS_SEND, 1);
		set(cqe, CQE_WQE_INDEX, sq->consumer);
		mlx4_cq_push(sq->cq, cqe);
	}
	/* ASSUMED: a send error stops the whole QP. */
	qp->failed |= syndrome != SYNDROME_NONE;
	qp->base.nic->counters.tx_errors += syndrome != SYNDROME_NONE;
	sq->consumer += strides_of(sq, wqe);
}

void
mlx4_sq_run(struct qp *qp)
{
	mlx4_sq_watch(qp, sim.config.stepped);
	while ((int32_t)(qp->producer - qp->sq.consumer) > 0 && reach(qp))
		run_one(qp);
}
