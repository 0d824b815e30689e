/* SPDX-License-Identifier: BSD-3-Clause */

/* QPs and WQs, and what a change of state does to their rings. */

#include "queues.h"

static unsigned int
qp_regions(const struct object *object, struct mlxsim_region *regions)
{
	const struct qp *qp = (const struct qp *)object;
	unsigned int count = 0;

	if (object->class == &mlx4_qp_class)
		regions[count++] = region_of(MLXSIM_SQ, &qp->sq.window);
	if (qp->shared_ring == NULL)
		count += ring_regions(regions + count, MLXSIM_RQ, &qp->rq.window, &qp->dbrec);
	return count;
}

static void
qp_release(struct object *object)
{
	struct qp *qp = (struct qp *)object;

	mlx4_qp_enter(qp, QP_RESET);
	LIST_REMOVE(qp, on_uar);
}

struct object_class mlx4_qp_class = {
	.name = "QP",
	.kind = KIND_QP,
	.size = sizeof(struct qp),
	.first_number = FIRST_QP,
	.limit = MAX_QPS,
	.release = qp_release,
	.regions = qp_regions,
};

/* A new WQ's number lies outside every range, until the kernel gives the WQ one from a range. */
struct object_class mlx4_wq_class = {
	.name = "WQ",
	.kind = KIND_WQ,
	.size = sizeof(struct qp),
	.first_number = QP_NUMBERS,
	.limit = MAX_WQS,
	.regions = qp_regions,
};

struct qp *
mlx4_qp_new(struct context *context)
{
	struct qp *qp = object_create(context, &mlx4_qp_class);
	struct uar *uar = context->family_state;

	if (qp != NULL)
		LIST_INSERT_HEAD(&uar->qps, qp, on_uar);
	return qp;
}

void
mlx4_qp_enter(struct qp *qp, enum qp_state state)
{
	/* Doorbells that were written in the old state must be judged by the old state. */
	if (qp->base.class == &mlx4_qp_class) {
		mlx4_uar_collect(qp->base.context);
		mlx4_sq_watch(qp, true);
	}
	qp->state = state;
	if (state != QP_RESET)
		return;
	if (qp->shared_ring != NULL)
		srq_leave(&qp->shared_ring->srq, &qp->base);
	mlx4_sq_discard(qp);
	qp->failed = qp->base.struck = qp->base.drained = false;
	qp->producer = 0;
	qp->suspicion = (struct suspicion){0};
	qp->flaw_reported = false;
	qp->sq.consumer = qp->rq.consumer = 0;
	qp->sq.stuck = qp->rq.stuck = false;
}
