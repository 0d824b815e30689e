/* SPDX-License-Identifier: BSD-3-Clause */

/* Sizing and pinning the rings of a QP or a WQ, as Linux's mlx4_ib does. */

#include <errno.h>

#include "methods.h"
#include "preload/process/pin.h"

int
mlx4_qp_size_rq(struct qp *qp, uint32_t *wqes, uint32_t *segments)
{
	if (*wqes > MAX_QP_WR || *segments > MAX_SEGMENTS ||
	    (qp->shared_ring != NULL ? *wqes != 0 : *wqes == 0 || *segments == 0))
		return refuse(EINVAL, "a receive queue of %u WQEs with %u segments", *wqes,
			      *segments);
	if (qp->shared_ring != NULL) {
		*segments = 0;
		return 0;
	}
	qp->rq.log_size = log2_up(*wqes);
	qp->rq.log_stride = log2_up(*segments * SEGMENT_SIZE);
	*wqes = 1U << qp->rq.log_size;
	*segments = (1U << qp->rq.log_stride) / SEGMENT_SIZE;
	return 0;
}

/* Both rings share one buffer. The RQ comes first only if its stride is the larger. */
int
mlx4_qp_pin(struct qp *qp, uint64_t buffer, uint64_t dbrec)
{
	const size_t sq_size = (size_t)1 << (qp->sq.log_size + qp->sq.log_stride);
	const size_t rq_size = (size_t)(qp->shared_ring == NULL)
			       << (qp->rq.log_size + qp->rq.log_stride);
	const bool rq_first = qp->rq.log_stride > qp->sq.log_stride;
	struct window all;
	const int ret = window_pin_ring(&all, &qp->base, buffer, sq_size + rq_size);

	if (ret < 0)
		return ret;
	qp->sq.window =
		(struct window){all.registration, all.addr + (rq_first ? rq_size : 0), sq_size};
	qp->rq.window =
		(struct window){all.registration, all.addr + (rq_first ? 0 : sq_size), rq_size};
	return rq_size > 0 ? window_pin_dbrec(&qp->dbrec, &qp->base, dbrec, RQ_RECORD_SIZE) : 0;
}
