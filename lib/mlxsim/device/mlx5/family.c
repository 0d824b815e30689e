/* SPDX-License-Identifier: BSD-3-Clause */

/* The mlx5 device's part in a pass. */

#include "family.h"

#include "clock.h"
#include "flow.h"
#include "hairpin.h"
#include "lro.h"

static void
transmit(struct nic *nic)
{
	struct uar *uar;
	struct sq *sq;

	OBJECT_FOREACH(uar, nic, &uar_class)
		uar_collect(uar);
	OBJECT_FOREACH(sq, nic, &sq_class) {
		nic->sender = &sq->base;
		(sq->queue.hairpin != NULL ? hairpin_send : sq_run)(sq);
	}
	nic->sender = NULL;
	OBJECT_FOREACH(sq, nic, &umr_qp_class)
		sq_run(sq);
}

/*
 * ASSUMED: an RQ on an RMP announces its last WQE as a QP on an SRQ does, however it came to ERR.
 */
static void
announce_last_wqe(struct rq *rq)
{
	if (rq->rmp == NULL || rq->base.drained || rq->queue.state != STATE_ERROR)
		return;
	rq->base.drained = true;
	object_raise(&rq->base, RAISED_LAST_WQE);
}

static void
complete(struct nic *nic)
{
	struct rmp *rmp;
	struct rq *rq;

	OBJECT_FOREACH(rq, nic, &rq_class)
		lro_expire(rq);
	OBJECT_FOREACH(rmp, nic, &rmp_class)
		srq_complete(&rmp->srq);
	OBJECT_FOREACH(rq, nic, &rq_class) {
		if (rq->queue.hairpin != NULL)
			continue;
		rq_flush(rq);
		cq_flush(rq->queue.cq);
		announce_last_wqe(rq);
	}
	clock_advance(nic);
}

/* Faults spare hairpin queues, since no source tells of one that has failed. */
static bool
is_queue(const struct object *object, enum side side)
{
	return object->class == (side == SIDE_RX ? &rq_class : &sq_class) &&
	       !context_is_kernel(object->context) &&
	       ((const struct queue *)object)->hairpin == NULL;
}

static bool
is_ready(const struct object *queue)
{
	return ((const struct queue *)queue)->state == STATE_READY;
}

const struct family mlx5_family = {
	.transmit = transmit,
	.receive = flow_receive,
	.steer_sent = flow_transmit,
	.complete = complete,
	.is_queue = is_queue,
	.is_ready = is_ready,
	.fail_queue = queue_fail,
};
