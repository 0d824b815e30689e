/* SPDX-License-Identifier: BSD-3-Clause */

/* The firmware commands of receive queues, and of the counter sets that record their drops. */

#include "hairpin.h"
#include "lro.h"

static void
leave_rmp(struct rq *rq)
{
	if (rq->rmp == NULL)
		return;
	srq_leave(&rq->rmp->srq, &rq->base);
	cq_flush(rq->queue.cq);
}

static void
rq_release(struct object *object)
{
	lro_abort((struct rq *)object);
	leave_rmp((struct rq *)object);
	hairpin_release((struct queue *)object);
}

struct object_class rq_class = {
	.name = "RQ",
	.kind = KIND_FIRMWARE,
	.size = sizeof(struct rq),
	.first_number = 0x80000,
	.limit = 1 << LOG_MAX_RQ,
	.release = rq_release,
	.regions = queue_regions,
};

struct object_class counter_class = {
	.name = "counter set",
	.kind = KIND_FIRMWARE,
	.size = sizeof(struct counter),
	.first_number = 1, /* In an RQ, 0 stands for none. */
	.limit = MAX_COUNTERS,
};

bool
counter_query(struct mailbox *mailbox)
{
	struct counter *counter = (struct counter *)mailbox->object;

	set(mailbox->out, COUNTER_OUT_OF_BUFFER, counter->out_of_buffer);
	if (get(mailbox->in, QUERY_COUNTER_CLEAR))
		counter->out_of_buffer = 0;
	return true;
}

static bool
create_ring(struct mailbox *mailbox, struct rq *rq)
{
	const uint8_t *context = field_at(mailbox->in + CONTEXT_START, QC_WQ);

	if (get(context, WQ_TYPE) != WQ_TYPE_STRIDING &&
	    get(context, WQ_TYPE) != WQ_TYPE_LINKED_STRIDING)
		return queue_create_ring(mailbox, LOG_MIN_RQ_STRIDE, LOG_MAX_RQ_STRIDE);
	return strides_create(mailbox, &rq->strides, context) &&
	       queue_create_ring(mailbox, LOG_STRIDING_WQE_SIZE, LOG_MAX_RQ_STRIDE);
}

bool
rq_create(struct mailbox *mailbox)
{
	static const struct feature absent[] = {
		{RQC_DELAY_DROP, "delay drop"},
		{0},
	};
	const uint8_t *context = mailbox->in + CONTEXT_START;
	const uint32_t counter = get(context, RQC_COUNTER);
	struct rq *rq = (struct rq *)mailbox->object;

	if (!mailbox_lacks_features(mailbox, context, absent))
		return false;
	if (get(context, RQC_MEMORY_TYPE) > MEMORY_RMP)
		return mailbox_break(mailbox, RULE_BAD_COMMAND, "an unknown memory type");
	if (counter != 0) {
		rq->counter = mailbox_use(mailbox, &counter_class, counter);
		if (rq->counter == NULL)
			return false;
	}
	if (get(context, QC_HAIRPIN))
		return hairpin_create(mailbox, SIDE_RX);
	rq->queue.flushes = get(context, RQC_FLUSH_IN_ERROR);
	if (!queue_create(mailbox, SIDE_RX))
		return false;
	if (get(context, RQC_MEMORY_TYPE) == MEMORY_OWN_RING)
		return create_ring(mailbox, rq);
	if (!can_share_rings(mailbox->context->nic->config))
		return mailbox_break(mailbox, RULE_UNADVERTISED, "an RQ on an RMP");
	rq->rmp = mailbox_use(mailbox, &rmp_class, get(context, RQC_RMP));
	return rq->rmp != NULL;
}

/* Linux, net_mlx5 and rdma-core all clear an RQ's record before it goes from reset to ready. */
static bool
check_start(struct mailbox *mailbox, const struct rq *rq)
{
	const struct window *dbrec = &rq->queue.wq.dbrec;
	uint16_t posted;

	if (rq->rmp != NULL || rq->queue.state != STATE_RESET ||
	    get(mailbox->in + CONTEXT_START, QC_STATE) != STATE_READY || window_is_stale(dbrec))
		return true;
	posted = dbrec_read(dbrec, RECORD_RECEIVE);
	return posted == 0 ||
	       mailbox_break(
		       mailbox, RULE_EARLY_POST,
		       "RQ %#x cannot go from RST to RDY while its doorbell record is %u, not 0",
		       rq->base.number, posted);
}

bool
rq_modify(struct mailbox *mailbox)
{
	const uint8_t *context = mailbox->in + CONTEXT_START;
	const uint64_t mask = get(mailbox->in, IN_MODIFY_MASK);
	const uint64_t allowed = MODIFY_RQ_KEEP_VLAN | MODIFY_RQ_SCATTER_FCS | MODIFY_RQ_COUNTER;
	struct rq *rq = (struct rq *)mailbox->object;
	const uint32_t number = mask & MODIFY_RQ_COUNTER ? get(context, RQC_COUNTER) : 0;
	struct counter *counter = object_by_number(mailbox->context, &counter_class, number);

	if (number != 0 && counter == NULL)
		return mailbox_use(mailbox, &counter_class, number);
	if (rq->queue.hairpin != NULL
		    ? !hairpin_modify(mailbox, allowed)
		    : !check_start(mailbox, rq) || !queue_modify(mailbox, allowed))
		return false;
	if (mask & MODIFY_RQ_COUNTER) {
		object_drop_use(&rq->base, (struct object *)rq->counter);
		rq->counter = counter != NULL ? mailbox_use(mailbox, &counter_class, number) : NULL;
		set(rq->queue.settings, RQC_COUNTER, number);
	}
	if (mask & MODIFY_RQ_KEEP_VLAN)
		set(rq->queue.settings, RQC_KEEP_VLAN, get(context, RQC_KEEP_VLAN));
	if (mask & MODIFY_RQ_SCATTER_FCS)
		set(rq->queue.settings, RQC_SCATTER_FCS, get(context, RQC_SCATTER_FCS));
	if (rq->queue.state == STATE_RESET) {
		rq->strides.used = rq->strides.wqe = 0;
		lro_abort(rq);
		leave_rmp(rq);
	}
	return true;
}
