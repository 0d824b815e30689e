/* SPDX-License-Identifier: BSD-3-Clause */

/* The firmware commands of completion queues. */

#include "device/queue/completion.h"
#include "queues.h"

static unsigned int
cq_regions(const struct object *object, struct mlxsim_region *regions)
{
	const struct cq *cq = (const struct cq *)object;

	return ring_regions(regions, MLXSIM_CQ, &cq->ring, &cq->dbrec);
}

static void
cq_release(struct object *object)
{
	struct cq *cq = (struct cq *)object;

	if (cq->uar != NULL) {
		uar_collect(cq->uar);
		LIST_REMOVE(cq, on_uar);
	}
	completions_forget(object);
}

struct object_class cq_class = {
	.name = "CQ",
	.kind = KIND_FIRMWARE,
	.size = sizeof(struct cq),
	.first_number = 0x60000,
	.limit = 1 << LOG_MAX_CQ,
	.release = cq_release,
	.regions = cq_regions,
};

static bool
check_features(struct mailbox *mailbox, const uint8_t *context)
{
	static const struct feature absent[] = {
		{CQC_COMPRESSION_LAYOUT, "enhanced CQE compression"},
		{CQC_MINI_FORMAT_EXT, "mini CQEs in an extended format"},
		{0},
	};
	const unsigned int format = get(context, CQC_MINI_FORMAT);

	if (format > MINI_FORMAT_CHECKSUM && format != MINI_FORMAT_INDEX)
		return mailbox_break(mailbox, RULE_UNADVERTISED, "mini CQEs of format %u", format);
	if (get(context, CQC_COMPRESSION) && !mailbox->context->nic->config->compression)
		return mailbox_break(mailbox, RULE_UNADVERTISED, "CQE compression");
	if (get(context, CQC_LOG_SIZE) > LOG_MAX_CQ_SIZE)
		return mailbox_break(mailbox, RULE_UNADVERTISED, "a size above log_max_cq_sz");
	if (!sim.front_end->has_event_queue(mailbox->context->nic, get(context, CQC_EQN)))
		return mailbox_break(mailbox, RULE_BAD_COMMAND, "the EQ is not one from QUERY_EQN");
	if (get(context, CQC_ENTRY_SIZE) > !get(context, CQC_COMPRESSION))
		return mailbox_break(mailbox, RULE_UNADVERTISED,
				     "padding or compressing CQEs of 128 bytes");
	if (get(context, CQC_COLLAPSED))
		return mailbox_not_modelled(mailbox, "a collapsed CQ");
	return mailbox_lacks_features(mailbox, context, absent);
}

/*
 * Since DPDK 25.07, net_mlx5 packs its Tx CQs, so CQs that are smaller than a page may share a
 * page.
 */
static size_t
ring_alignment(const struct cq *cq)
{
	return cq->ring.length < ADAPTER_PAGE ? cq->ring.length : ADAPTER_PAGE;
}

bool
cq_create(struct mailbox *mailbox)
{
	const uint8_t *context = mailbox->in + HEADER_SIZE;
	struct cq *cq = (struct cq *)mailbox->object;
	const struct ring_place place = {
		get(mailbox->in, CREATE_CQ_RING_IN_UMEM), get(mailbox->in, CREATE_CQ_RING_UMEM),
		get(mailbox->in, CREATE_CQ_RING_OFFSET),  CONTEXT_MAILBOX_SIZE,
		get(context, CQC_LOG_PAGE_SIZE),	  get(context, CQC_PAGE_OFFSET),
	};
	struct uar *uar;

	if (!check_features(mailbox, context))
		return false;
	cq->log_size = get(context, CQC_LOG_SIZE);
	cq->compresses = get(context, CQC_COMPRESSION);
	cq->mini_format = get(context, CQC_MINI_FORMAT);
	cq->eq = get(context, CQC_EQN);
	cq->period = get(context, CQC_PERIOD);
	cq->count = get(context, CQC_COUNT);
	cq->ignores_overrun = get(context, CQC_IGNORE_OVERRUN);
	cq->log_stride = LOG_CQE_SIZE + get(context, CQC_ENTRY_SIZE);
	cq->ring.length = (size_t)1 << (cq->log_size + cq->log_stride);
	uar = mailbox_use(mailbox, &uar_class, get(context, CQC_UAR));
	if (uar == NULL || !mailbox_ring(mailbox, &cq->ring, &place, ring_alignment(cq)) ||
	    !mailbox_record(mailbox, &cq->dbrec, get(context, CQC_RECORD_IN_UMEM),
			    get(context, CQC_RECORD_UMEM), get(context, CQC_RECORD_OFFSET)))
		return false;
	if (!cq->ring.registration->writable)
		return mailbox_break(mailbox, RULE_WRONG_KEY,
				     "the ring's umem does not allow writing");
	cq->uar = uar;
	LIST_INSERT_HEAD(&uar->cqs, cq, on_uar);
	arm_init(cq);
	return true;
}

bool
cq_modify(struct mailbox *mailbox)
{
	const uint8_t *context = mailbox->in + HEADER_SIZE;
	const uint32_t mask = get(mailbox->in, MODIFY_CQ_MASK);
	struct cq *cq = (struct cq *)mailbox->object;

	if (get(mailbox->in, IN_OP_MOD) != 0 || (mask & ~(MODIFY_CQ_PERIOD | MODIFY_CQ_COUNT)))
		return mailbox_break(mailbox, RULE_UNADVERTISED, "changing more than moderation");
	if (mask & MODIFY_CQ_PERIOD)
		cq->period = get(context, CQC_PERIOD);
	if (mask & MODIFY_CQ_COUNT)
		cq->count = get(context, CQC_COUNT);
	return true;
}

bool
cq_query(struct mailbox *mailbox)
{
	const struct cq *cq = (const struct cq *)mailbox->object;
	uint8_t *context = mailbox->out + HEADER_SIZE;

	set(context, CQC_STATUS, cq->dead ? CQ_STATUS_OVERFLOW : 0);
	set(context, CQC_IGNORE_OVERRUN, cq->ignores_overrun);
	set(context, CQC_COMPRESSION, cq->compresses);
	set(context, CQC_LOG_SIZE, cq->log_size);
	set(context, CQC_PERIOD, cq->period);
	set(context, CQC_COUNT, cq->count);
	set(context, CQC_PRODUCER, cq->producer);
	return true;
}
