/* SPDX-License-Identifier: BSD-3-Clause */

/* Receive memory pools: rings of WQEs that several RQs share. */

#include <string.h>

#include "queues.h"

static void
rmp_release(struct object *object)
{
	srq_release(&((struct rmp *)object)->srq);
}

static unsigned int
rmp_regions(const struct object *object, struct mlxsim_region *regions)
{
	return srq_regions(&((const struct rmp *)object)->srq, regions);
}

struct object_class rmp_class = {
	.name = "RMP",
	.kind = KIND_FIRMWARE,
	.size = sizeof(struct rmp),
	.first_number = 0xd0000,
	.limit = 1 << LOG_MAX_RMP,
	.release = rmp_release,
	.regions = rmp_regions,
};

bool
rmp_create(struct mailbox *mailbox)
{
	const uint8_t *context = mailbox->in + CONTEXT_START;
	const uint8_t *wq_context = field_at(context, QC_WQ);
	const bool linked = get(wq_context, WQ_TYPE) == WQ_TYPE_LINKED;
	const bool bare = !linked && get(context, RMPC_BASIC_CYCLIC);
	struct rmp *rmp = (struct rmp *)mailbox->object;
	struct wq wq = {0};

	if (get(context, QC_STATE) != STATE_READY)
		return mailbox_break(mailbox, RULE_ILLEGAL_STATE, "a new RMP must be in RDY");
	if (bare && !can_share_rings(mailbox->context->nic->config))
		return mailbox_break(mailbox, RULE_UNADVERTISED, "an RMP's WQEs without a header");
	/* With a header, the smallest WQE would have no room for a buffer. */
	if (!wq_create(mailbox, &wq, wq_context, LOG_MIN_RQ_STRIDE + !bare, LOG_MAX_RQ_STRIDE,
		       false))
		return false;
	memcpy(rmp->settings, context, QC_SIZE);
	rmp->agent = wq.agent;
	rmp->header_size = bare ? 0 : SRQ_LINK_SIZE;
	rmp->srq = (struct srq){
		.ops = &rq_shared_ops,
		.owner = &rmp->base,
		.ring = wq.ring,
		.dbrec = wq.dbrec,
		.log_size = wq.log_size,
		.log_stride = wq.log_stride,
		.linked = linked,
	};
	srq_init(&rmp->srq);
	return true;
}

bool
rmp_query(struct mailbox *mailbox)
{
	const struct rmp *rmp = (const struct rmp *)mailbox->object;
	const struct srq *srq = &rmp->srq;
	uint8_t *context = memcpy(mailbox->out + CONTEXT_START, rmp->settings, QC_SIZE);

	set(context, QC_STATE, srq->stuck ? STATE_ERROR : STATE_READY);
	wq_report(field_at(context, QC_WQ), srq->taken, &srq->dbrec, RECORD_RECEIVE);
	return true;
}
