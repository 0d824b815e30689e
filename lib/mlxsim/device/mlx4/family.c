/* SPDX-License-Identifier: BSD-3-Clause */

/* The mlx4 device's part in a pass. */

#include "family.h"

#include "queues.h"

static void
transmit(struct nic *nic)
{
	struct context *context;
	struct qp *qp;

	LIST_FOREACH(context, &sim.contexts, link)
		if (context->nic == nic && context->ready)
			mlx4_uar_collect(context);
	OBJECT_FOREACH(qp, nic, &mlx4_qp_class)
		mlx4_sq_run(qp);
}

/* ASSUMED: a raw QP on an SRQ announces its last WQE as others do, however it came to ERR. */
static void
announce_last_wqe(struct qp *qp)
{
	if (qp->shared_ring == NULL || qp->base.drained || adapter_state(qp) != QP_ERROR)
		return;
	qp->base.drained = true;
	object_raise(&qp->base, RAISED_LAST_WQE);
}

static void
complete(struct nic *nic)
{
	struct object *object;
	struct qp *qp;

	LIST_FOREACH(object, &nic->objects, link) {
		if (object->class == &mlx4_srq_class)
			srq_complete(&((struct shared_ring *)object)->srq);
		else if (object->class == &mlx4_qp_class || object->class == &mlx4_wq_class)
			mlx4_rq_flush((struct qp *)object);
		else if (object->class == &mlx4_cq_class && sim.config.stepped)
			mlx4_arm_watch((struct cq *)object);
	}
	OBJECT_FOREACH(qp, nic, &mlx4_qp_class)
		announce_last_wqe(qp);
}

/*
 * Every QP has both rings. It counts as a Tx queue once it is in RTS, and as an Rx queue once it
 * has been given buffers.
 */
static bool
is_queue(const struct object *object, enum side side)
{
	const struct qp *qp = (const struct qp *)object;

	if (object->class != &mlx4_qp_class)
		return object->class == &mlx4_wq_class && side == SIDE_RX;
	if (side == SIDE_TX)
		return qp->state == QP_RTS;
	return qp->shared_ring != NULL || qp->rq.consumer > 0 ||
	       (!window_is_stale(&qp->dbrec) && dbrec_read(&qp->dbrec, 0) != 0);
}

static bool
is_ready(const struct object *queue)
{
	const enum qp_state state = adapter_state((const struct qp *)queue);

	return state == QP_RTR || state == QP_RTS;
}

static void
fail_queue(struct object *queue)
{
	((struct qp *)queue)->failed = true;
	object_raise(queue, RAISED_ERROR);
}

const struct family mlx4_family = {
	.transmit = transmit,
	.receive = mlx4_flow_receive,
	.complete = complete,
	.is_queue = is_queue,
	.is_ready = is_ready,
	.fail_queue = fail_queue,
};
