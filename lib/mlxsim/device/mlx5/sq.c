/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The firmware commands of send queues.
 *
 * An SQ in ERR sends nothing more. MODIFY_SQ takes a ready SQ there at once, also during a stall,
 * as Linux does for a raw-packet QP. QUERY_SQ then gives hw_counter: the next 64-byte block that
 * the adapter would run, counted from the last reset, modulo 65,536.
 * - Without flush_in_error_en, hw_counter stays at the first WQE that was not sent, or behind a WQE
 *   that failed. A failed WQE's frames count in tx_failed, and the waiting ones in tx_discarded at
 *   the reset or destroy.
 * - With flush_in_error_en, hw_counter moves past each flushed WQE, and so no longer tells what was
 *   sent. The frames count in tx_failed. A flush waits for the next pass and for the end of a
 *   stall. It gives a CQE for every WQE but those that ask for one only on the first error.
 *
 * ASSUMED: all of this about hw_counter. mlx5_ifc.h and mlx5_prm.h give only its name and its 32
 * bits, and Linux, net_mlx5 and rdma-core never read it. An adapter may count WQEs that it has
 * fetched but not yet sent, and may finish a frame that is under way when the SQ goes to ERR.
 */

#include <string.h>

#include "hairpin.h"
#include "pacing.h"

/*
 * Call this before an SQ changes state or is destroyed: earlier doorbells must be judged by the old
 * state.
 */
static void
settle(struct sq *sq)
{
	uar_collect(sq->uar);
	sq_check_rung(sq);
}

void
sq_release(struct object *object)
{
	struct sq *sq = (struct sq *)object;

	hairpin_release(&sq->queue);
	if (sq->uar == NULL)
		return;
	settle(sq);
	LIST_REMOVE(sq, on_uar);
	object->nic->faults.counters.tx_discarded += sq_waiting_frames(sq);
}

struct object_class sq_class = {
	.name = "SQ",
	.kind = KIND_FIRMWARE,
	.size = sizeof(struct sq),
	.first_number = 0x70000,
	.limit = 1 << LOG_MAX_SQ,
	.release = sq_release,
	.regions = queue_regions,
};

bool
sq_attach(struct mailbox *mailbox, uint32_t uar)
{
	struct sq *sq = (struct sq *)mailbox->object;

	sq->uar = mailbox_use(mailbox, &uar_class, uar);
	if (sq->uar == NULL)
		return false;
	LIST_INSERT_HEAD(&sq->uar->sqs, sq, on_uar);
	return true;
}

bool
sq_create(struct mailbox *mailbox)
{
	const struct nic_config *config = mailbox->context->nic->config;
	const uint8_t *context = mailbox->in + CONTEXT_START;
	struct sq *sq = (struct sq *)mailbox->object;

	if (get(context, SQC_RATE_LIMIT) != 0 &&
	    !rate_is_usable(mailbox, get(context, SQC_RATE_LIMIT)))
		return false;
	if (get(context, SQC_MULTI_PACKET) && !config->empw)
		return mailbox_break(mailbox, RULE_UNADVERTISED, "multi-packet send");
	if (get(context, SQC_SOFTWARE_PARSER) && !config->swp)
		return mailbox_break(mailbox, RULE_UNADVERTISED, "the software parser");
	sq->has_tis = get(context, SQC_TIS_COUNT) != 0;
	sq->takes_umr = get(context, SQC_UMR);
	if (sq->takes_umr && !context_is_kernel(mailbox->context))
		return mailbox_not_modelled(mailbox, "UMR on a program's SQ");
	/* The kernel has SQs that send no frames. */
	if (get(context, SQC_TIS_COUNT) != (sq->has_tis || !context_is_kernel(mailbox->context)))
		return mailbox_break(mailbox, RULE_BAD_COMMAND, "an SQ needs exactly one TIS");
	if (get(context, SQC_INLINE_MODE) > INLINE_MODE_L2)
		return mailbox_not_modelled(mailbox, "an inline mode above L2");
	if (sq->has_tis && !mailbox_use(mailbox, &tis_class, get(context, SQC_TIS)))
		return false;
	if (get(context, QC_HAIRPIN))
		return hairpin_create(mailbox, SIDE_TX);
	if (!queue_create(mailbox, SIDE_TX) ||
	    !queue_create_ring(mailbox, LOG_BLOCK_SIZE, LOG_BLOCK_SIZE))
		return false;
	sq->queue.flushes = get(context, SQC_FLUSH_IN_ERROR);
	sq->needs_inline_l2 = config->inline_l2 || get(context, SQC_INLINE_MODE) == INLINE_MODE_L2;
	return sq_attach(mailbox, get(field_at(context, QC_WQ), WQ_UAR));
}

bool
sq_modify(struct mailbox *mailbox)
{
	struct sq *sq = (struct sq *)mailbox->object;
	const struct window *dbrec = &sq->queue.wq.dbrec;
	const bool was_reset = sq->queue.state == STATE_RESET;
	const bool sets_rate = get(mailbox->in, IN_MODIFY_MASK) & MODIFY_SQ_RATE_LIMIT;
	const unsigned int rate = get(mailbox->in + CONTEXT_START, SQC_RATE_LIMIT);
	unsigned int waiting;

	if (sq->queue.hairpin != NULL)
		return hairpin_modify(mailbox, 0);
	settle(sq);
	waiting = sq_waiting_frames(sq);
	/* Linux's drivers change the rate only with a step to RDY. */
	if (sets_rate && get(mailbox->in + CONTEXT_START, QC_STATE) != STATE_READY)
		return mailbox_break(mailbox, RULE_ILLEGAL_STATE,
				     "a rate for an SQ that is not RDY");
	if ((sets_rate && !rate_is_usable(mailbox, rate)) ||
	    !queue_modify(mailbox, MODIFY_SQ_RATE_LIMIT))
		return false;
	if (sets_rate) {
		set(sq->queue.settings, SQC_RATE_LIMIT, rate);
		sq->due_ns = 0;
		sq->throttled = false;
	}
	if (was_reset)
		sq->last_dbrec = sq_peek_dbrec(sq);
	if (sq->queue.state != STATE_RESET)
		return true;
	sq->base.nic->faults.counters.tx_discarded += waiting;
	sq->producer = 0;
	/*
	 * An adapter reads the doorbell record only after a doorbell, so drivers leave the old
	 * count in it. The model clears the record, because it needs each post to change it: when
	 * another SQ's doorbell overwrites this SQ's, the change is the only sign of the post.
	 */
	if (sq->uar->page != NULL && !window_is_stale(dbrec))
		memset(dbrec->addr + RECORD_SEND, 0, sizeof(uint32_t));
	return true;
}
