/* SPDX-License-Identifier: BSD-3-Clause */

/* A context's doorbell and BlueFlame pages: shared memory, which the model polls and clears. */

#include <string.h>
#include <unistd.h>

#include "queues.h"

/*
 * Returns the QP that the doorbell names, or NULL. Unless the doorbell is known to be alone, it may
 * have overwritten others, so it rings every QP of the context.
 */
static struct qp *
ring(struct context *context, uint32_t doorbell, bool alone)
{
	const uint32_t number = get((const uint8_t *)&doorbell, DOORBELL_QP);
	const struct uar *uar = context->family_state;
	struct qp *named = NULL;
	struct qp *qp;

	context->nic->counters.doorbells++;
	LIST_FOREACH(qp, &uar->qps, on_uar) {
		if (qp->base.number == number)
			named = qp;
		if (qp == named || !alone)
			mlx4_sq_doorbell(qp, qp == named);
	}
	if (named == NULL)
		rule_broken_by(RULE_BAD_DOORBELL, context->nic, "no QP %#x uses this UAR", number);
	return named;
}

/* The acquire orders the WQEs after the doorbell. */
static uint32_t
take(uint8_t *at)
{
	uint32_t *word = (uint32_t *)at;

	if (__atomic_load_n(word, __ATOMIC_RELAXED) == 0)
		return 0;
	return __atomic_exchange_n(word, 0, __ATOMIC_ACQUIRE);
}

/* The WQE is in the ring as well, so the model uses the BlueFlame copy only as a doorbell. */
static void
collect_blueflame(struct context *context, uint8_t *half)
{
	const uint32_t doorbell = take(half + CTRL_BLUEFLAME_WORD);
	uint8_t copy[BLUEFLAME_SIZE / 2];
	const struct qp *qp;

	if (doorbell == 0)
		return;
	qp = ring(context, doorbell, false);
	/* With a device thread, the copy may be only half written. */
	if (qp == NULL || !sim.config.stepped)
		return;
	memcpy(copy, half, sizeof(copy));
	memcpy(copy + CTRL_BLUEFLAME_WORD, &doorbell, sizeof(doorbell));
	mlx4_sq_check_blueflame(qp, copy);
}

/*
 * Unless the doorbell is known to be alone, it may have overwritten others. So it counts for every
 * CQ of the context whose arm record has changed.
 */
static void
ring_cqs(struct context *context, const uint32_t doorbell[2], bool alone)
{
	const uint32_t number = get((const uint8_t *)doorbell, ARM_CQ);
	bool found = false;
	struct cq *cq;

	OBJECT_FOREACH(cq, context->nic, &mlx4_cq_class) {
		const bool named = cq->base.number == number;

		if (cq->base.context != context || (alone && !named))
			continue;
		found |= named;
		mlx4_arm_doorbell(cq, named ? doorbell : NULL);
	}
	if (!found)
		rule_broken_by(RULE_BAD_DOORBELL, context->nic, "no CQ %#x uses this UAR", number);
}

static void
collect_arming(struct context *context, bool alone)
{
	const struct uar *uar = context->family_state;
	uint8_t *words = uar->pages + UAR_CQ_DOORBELL;
	uint32_t doorbell[2] = {take(words)};

	if (doorbell[0] == 0)
		return;
	doorbell[1] = take(words + sizeof(doorbell[0]));
	ring_cqs(context, doorbell, alone);
}

void
mlx4_uar_collect(struct context *context)
{
	const struct uar *uar = context->family_state;
	const uint32_t doorbell = take(uar->pages + UAR_SEND_DOORBELL);
	uint8_t *blueflame = uar->pages + getpagesize();

	if (doorbell != 0)
		ring(context, doorbell, false);
	collect_blueflame(context, blueflame);
	collect_blueflame(context, blueflame + BLUEFLAME_SIZE / 2);
	collect_arming(context, false);
}

void
mlx4_uar_collect_one(struct context *context)
{
	const struct uar *uar = context->family_state;
	const uint32_t doorbell = take(uar->pages + UAR_SEND_DOORBELL);

	if (doorbell != 0)
		ring(context, doorbell, true);
	collect_arming(context, true);
}
