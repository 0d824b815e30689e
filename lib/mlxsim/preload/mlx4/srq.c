/* SPDX-License-Identifier: BSD-3-Clause */

/* Creating SRQs. */

#include <errno.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/mlx4-abi.h>

#include "methods.h"
#include "preload/process/pin.h"

static int
build_srq(const struct request *request, struct shared_ring *shared_ring, uint32_t wqes,
	  uint32_t segments)
{
	struct srq *srq = &shared_ring->srq;
	struct mlx4_ib_create_srq in;
	int ret;

	buffer_read(provider_parts(request).provider_in, &in, sizeof(in));
	*srq = (struct srq){
		.ops = &mlx4_shared_ops,
		.owner = &shared_ring->base,
		.log_size = log2_up(wqes + 1),
		.log_stride = log2_up(SRQ_LINK_SIZE + (segments > 0 ? segments : 1) * SEGMENT_SIZE),
		.linked = true,
	};
	srq_init(srq);
	ret = window_pin_ring(&srq->ring, srq->owner, in.buf_addr,
			      (size_t)1 << (srq->log_size + srq->log_stride));
	if (ret < 0)
		return ret;
	return window_pin_dbrec(&srq->dbrec, srq->owner, in.db_addr, RQ_RECORD_SIZE);
}

int
mlx4_srq_create(struct request *request)
{
	struct object *pd =
		attr_object(request, UVERBS_ATTR_CREATE_SRQ_PD_HANDLE, UVERBS_OBJECT_PD);
	const uint32_t segments = attr_number(request, UVERBS_ATTR_CREATE_SRQ_MAX_SGE);
	uint32_t wqes = attr_number(request, UVERBS_ATTR_CREATE_SRQ_MAX_WR);
	struct mlx4_ib_create_srq_resp reply = {0};
	struct shared_ring *shared_ring;
	int ret;

	if (attr_number(request, UVERBS_ATTR_CREATE_SRQ_TYPE) != IB_UVERBS_SRQT_BASIC)
		return refuse(EOPNOTSUPP, "only basic SRQs are modelled");
	if (pd == NULL || wqes > MAX_SRQ_WR || segments > MAX_SRQ_SEGMENTS)
		return refuse(EINVAL, "an SRQ of %u WQEs with %u segments, or with an unknown PD",
			      wqes, segments);
	shared_ring = object_create(request->context, &mlx4_srq_class);
	if (shared_ring == NULL)
		return -ENOMEM;
	object_use(&shared_ring->base, pd);
	shared_ring->agent = (struct dma_agent){.queue = &shared_ring->base, .pd = pd};
	ret = build_srq(request, shared_ring, wqes, segments);
	if (ret < 0) {
		object_destroy(&shared_ring->base);
		return ret;
	}
	wqes = (1U << shared_ring->srq.log_size) - 1;
	reply.srqn = shared_ring->base.number;
	attr_reply_handle(request, UVERBS_ATTR_CREATE_SRQ_HANDLE, shared_ring->base.handle);
	attr_reply(request, UVERBS_ATTR_CREATE_SRQ_RESP_MAX_WR, &wqes, sizeof(wqes));
	attr_reply(request, UVERBS_ATTR_CREATE_SRQ_RESP_MAX_SGE, &segments, sizeof(segments));
	buffer_write(provider_parts(request).provider_out, &reply, sizeof(reply));
	return 0;
}
