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

static unsigned int
mini_format(const uint8_t *context)
{
	return get(context, CQC_MINI_FORMAT_EXT) << field_width(CQC_MINI_FORMAT) |
	       get(context, CQC_MINI_FORMAT);
}

static bool
check_entries(struct mailbox *mailbox, const uint8_t *context)
{
	const struct nic_config *config = mailbox->context->nic->config;
	const unsigned int format = mini_format(context), size = get(context, CQC_ENTRY_SIZE);
	const unsigned int layout = get(context, CQC_COMPRESSION_LAYOUT);
	const bool compresses = get(context, CQC_COMPRESSION);

	if (format > MINI_FORMAT_HEADERS ||
	    ((format == MINI_FORMAT_TAG || format == MINI_FORMAT_HEADERS) &&
	     !has_later_compression(config)))
		return mailbox_break(mailbox, RULE_UNADVERTISED, "mini CQEs of format %u", format);
	if (compresses && !config->compression)
		return mailbox_break(mailbox, RULE_UNADVERTISED, "CQE compression");
	if (layout > (has_enhanced_compression(config) ? LAYOUT_ENHANCED : 0))
		return mailbox_break(mailbox, RULE_UNADVERTISED, "compression layout %u", layout);
	if (layout != 0 && !compresses)
		return mailbox_not_modelled(mailbox, "the enhanced layout without compression");
	if (size > (can_pad_cqes(config) ? ENTRY_128_PADDED : ENTRY_128))
		return mailbox_break(mailbox, RULE_UNADVERTISED, "CQEs of size %u", size);
	if (size != 0 && compresses && !has_later_compression(config))
		return mailbox_break(mailbox, RULE_UNADVERTISED, "compressing CQEs of 128 bytes");
	return true;
}

static bool
check_features(struct mailbox *mailbox, const uint8_t *context)
{
	if (get(context, CQC_LOG_SIZE) > LOG_MAX_CQ_SIZE)
		return mailbox_break(mailbox, RULE_UNADVERTISED, "a size above log_max_cq_sz");
	if (!sim.front_end->has_event_queue(mailbox->context->nic, get(context, CQC_EQN)))
		return mailbox_break(mailbox, RULE_BAD_COMMAND, "the EQ is not one from QUERY_EQN");
	if (get(context, CQC_COLLAPSED))
		return mailbox_not_modelled(mailbox, "a collapsed CQ");
	return check_entries(mailbox, context);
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
	cq->enhanced = get(context, CQC_COMPRESSION_LAYOUT) == LAYOUT_ENHANCED;
	cq->mini_format = mini_format(context);
	cq->pads = get(context, CQC_ENTRY_SIZE) == ENTRY_128_PADDED;
	cq->eq = get(context, CQC_EQN);
	cq->period = get(context, CQC_PERIOD);
	cq->count = get(context, CQC_COUNT);
	cq->ignores_overrun = get(context, CQC_IGNORE_OVERRUN);
	cq->log_stride = LOG_CQE_SIZE + (get(context, CQC_ENTRY_SIZE) != 0);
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
