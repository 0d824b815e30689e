/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What the firmware commands of SQs, RQs and RMPs share: the ring, its doorbell record, and states.
 */

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "clock.h"
#include "queues.h"

bool
wq_create(struct mailbox *mailbox, struct wq *wq, const uint8_t *context,
	  unsigned int log_min_stride, unsigned int log_max_stride, bool may_stride)
{
	static const struct feature absent[] = {
		{WQ_SIGNATURE, "WQE signatures"},
		{0},
	};
	const unsigned int type = get(context, WQ_TYPE);
	const struct ring_place place = {
		get(context, WQ_RING_IN_UMEM),	get(context, WQ_RING_UMEM),
		get(context, WQ_RING_OFFSET),	CONTEXT_MAILBOX_SIZE,
		get(context, WQ_LOG_PAGE_SIZE), get(context, WQ_PAGE_OFFSET),
	};

	if (!mailbox_lacks_features(mailbox, context, absent))
		return false;
	if (type > WQ_TYPE_STRIDING || (type == WQ_TYPE_LINKED_STRIDING && !may_stride))
		return mailbox_break(mailbox, RULE_UNADVERTISED, "a WQ of type %u", type);
	if (type == WQ_TYPE_STRIDING && !may_stride)
		return mailbox_not_modelled(mailbox, "striding outside an RQ");
	if (get(context, WQ_END_PADDING) > END_PADDING_TO_LINE)
		return mailbox_break(mailbox, RULE_UNADVERTISED, "an unknown mode of end padding");
	wq->log_size = get(context, WQ_LOG_SIZE);
	wq->log_stride = get(context, WQ_LOG_STRIDE);
	if (wq->log_size > LOG_MAX_WQ_SIZE)
		return mailbox_break(mailbox, RULE_UNADVERTISED, "a size above log_max_wq_sz");
	if (wq->log_stride < log_min_stride || wq->log_stride > log_max_stride)
		return mailbox_break(mailbox, RULE_UNADVERTISED, "a stride of %u bytes",
				     1U << wq->log_stride);
	wq->ring.length = (size_t)1 << (wq->log_size + wq->log_stride);
	wq->agent.pads_frames = get(context, WQ_END_PADDING) == END_PADDING_TO_LINE;
	wq->agent.queue = mailbox->object;
	/* The kernel gives no PD to a queue that touches no packet memory. */
	if (get(context, WQ_PD) != 0 || !context_is_kernel(mailbox->context)) {
		wq->agent.pd = mailbox_use(mailbox, &pd_class, get(context, WQ_PD));
		if (wq->agent.pd == NULL)
			return false;
	}
	return mailbox_ring(mailbox, &wq->ring, &place, ADAPTER_PAGE) &&
	       mailbox_record(mailbox, &wq->dbrec, get(context, WQ_RECORD_IN_UMEM),
			      get(context, WQ_RECORD_UMEM), get(context, WQ_RECORD_OFFSET));
}

void
wq_report(uint8_t *context, uint16_t consumer, const struct window *dbrec, unsigned int word)
{
	set(context, WQ_HW_COUNTER, consumer);
	if (dbrec->registration != NULL && !window_is_stale(dbrec))
		set(context, WQ_SW_COUNTER, (uint16_t)dbrec_read(dbrec, word));
}

bool
queue_create(struct mailbox *mailbox, enum side side)
{
	const uint8_t *context = mailbox->in + CONTEXT_START;
	struct queue *queue = (struct queue *)mailbox->object;

	if (get(context, QC_STATE) != STATE_RESET)
		return mailbox_break(mailbox, RULE_ILLEGAL_STATE, "a new queue must be in RST");
	if (!clock_has_format(mailbox, get(context, QC_TIMESTAMP_FORMAT)))
		return false;
	memcpy(queue->settings, context, QC_SIZE);
	queue->side = side;
	queue->user_index = get(context, QC_USER_INDEX);
	queue->cq = mailbox_use(mailbox, &cq_class, get(context, QC_CQ));
	return queue->cq != NULL;
}

bool
queue_create_ring(struct mailbox *mailbox, unsigned int log_min_stride, unsigned int log_max_stride)
{
	const uint8_t *context = field_at(mailbox->in + CONTEXT_START, QC_WQ);
	struct queue *queue = (struct queue *)mailbox->object;

	if (get(context, WQ_TYPE) == WQ_TYPE_LINKED)
		return mailbox_not_modelled(mailbox, "a linked list outside an RMP");
	queue->state_is_cached = mailbox->from_bus && !get(context, WQ_RING_IN_UMEM);
	return wq_create(mailbox, &queue->wq, context, log_min_stride, log_max_stride,
			 queue->side == SIDE_RX);
}

static const char *
state_name(unsigned int state)
{
	switch (state) {
	case STATE_RESET:
		return "RST";
	case STATE_READY:
		return "RDY";
	case STATE_ERROR:
		return "ERR";
	default:
		return "an unknown state";
	}
}

/*
 * Linux takes the SQ of every raw-packet QP from RST to RST, as the QP goes to INIT.
 *
 * ASSUMED: such a QP can go to ERR from INIT, RTR and ERR, as verbs allows. Linux passes that on
 * as it is. No driver does so through DevX, so there it stays illegal.
 */
static bool
is_legal(const struct queue *queue, unsigned int from, unsigned int to)
{
	const bool of_verbs = queue->state_is_cached || queue->base.composite != NULL;
	const enum side side = queue->side;

	switch (to) {
	case STATE_RESET:
		return from != STATE_RESET || side == SIDE_TX;
	case STATE_READY:
		return from != STATE_ERROR;
	case STATE_ERROR:
		return from == STATE_READY ||
		       (of_verbs && (from == STATE_ERROR || side == SIDE_TX));
	default:
		return false;
	}
}

/* A reset restarts the ring at WQE 0. The CQ is another object, and keeps its index. */
void
queue_reset(struct queue *queue)
{
	queue->state = STATE_RESET;
	queue->wq.consumer = 0;
	queue->stuck = false;
	queue->base.struck = queue->base.drained = false;
}

bool
queue_modify(struct mailbox *mailbox, uint64_t allowed_mask)
{
	struct queue *queue = (struct queue *)mailbox->object;
	const unsigned int from = get(mailbox->in, IN_PRESENT_STATE);
	const unsigned int to = get(mailbox->in + CONTEXT_START, QC_STATE);
	const uint64_t unknown = get(mailbox->in, IN_MODIFY_MASK) & ~allowed_mask;
	const bool is_misled = queue->cq != NULL && queue->cq->base.misleading;

	if (unknown != 0)
		return mailbox_break(mailbox, RULE_UNADVERTISED,
				     "changing what mask %#" PRIx64 " selects", unknown);
	/*
	 * After a fault, the program cannot know the state, so a wrong one breaks no rule. Nor is a
	 * program to blame for the states that Linux gives for its verbs queues.
	 */
	if (from != queue->state ? queue->base.struck || is_misled || queue->state_is_cached
				 : queue->state_is_cached && !is_legal(queue, from, to)) {
		refuse(EREMOTEIO, "%s: queue %#x is in %s", mailbox->name, queue->base.number,
		       state_name(queue->state));
		mailbox->status = STATUS_BAD_STATE;
		return false;
	}
	if (from != queue->state)
		return mailbox_break(mailbox, RULE_ILLEGAL_STATE, "queue %#x is in %s, not %s",
				     queue->base.number, state_name(queue->state),
				     state_name(from));
	if (!is_legal(queue, from, to))
		return mailbox_break(mailbox, RULE_ILLEGAL_STATE,
				     "queue %#x cannot go from %s to %s", queue->base.number,
				     state_name(from), state_name(to));
	queue->state = to;
	if (to == STATE_RESET)
		queue_reset(queue);
	return true;
}

bool
queue_query(struct mailbox *mailbox)
{
	const struct queue *queue = (const struct queue *)mailbox->object;
	const struct wq *wq = &queue->wq;
	const unsigned int word = queue->side == SIDE_TX ? RECORD_SEND : RECORD_RECEIVE;
	uint8_t *context = memcpy(mailbox->out + CONTEXT_START, queue->settings, QC_SIZE);

	set(context, QC_STATE, queue->state);
	wq_report(field_at(context, QC_WQ), wq->consumer, &wq->dbrec, word);
	return true;
}

unsigned int
queue_regions(const struct object *object, struct mlxsim_region *regions)
{
	const struct queue *queue = (const struct queue *)object;
	const enum mlxsim_region_kind kind = queue->side == SIDE_TX ? MLXSIM_SQ : MLXSIM_RQ;
	const struct wq *wq = &queue->wq;

	if (wq->ring.registration == NULL)
		return 0;
	return ring_regions(regions, kind, &wq->ring, &wq->dbrec);
}
