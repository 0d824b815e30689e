/* SPDX-License-Identifier: BSD-3-Clause */

/* Receive work queues, and the ranges from which their numbers come. */

#include <errno.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/mlx4-abi.h>

#include "methods.h"
#include "preload/uverbs/wq.h"

/* Destroying one of a range's WQs closes the range. */
void
mlx4_wq_put(const struct object *object)
{
	struct mlx4_context *own = object->context->family_state;

	if (object->number >= own->range_start && object->number < own->range_end)
		own->range_next = own->range_end;
}

static bool
range_is_free(const struct nic *nic, uint32_t start, uint32_t size)
{
	const struct context *context;
	const struct qp *wq;

	OBJECT_FOREACH(wq, nic, &mlx4_wq_class)
		if (wq->base.number - start < size)
			return false;
	LIST_FOREACH(context, &sim.contexts, link) {
		const struct mlx4_context *own = context->family_state;

		if (context->nic == nic && context->ready && own->range_next < own->range_end &&
		    own->range_next < start + size && start < own->range_end)
			return false;
	}
	return true;
}

/* Opens the lowest free range, as Linux's bitmap would. A range is aligned to its size. */
static int
open_range(struct context *context, uint32_t size)
{
	struct mlx4_context *own = context->family_state;

	for (uint32_t start = FIRST_WQ; start < FIRST_WQ + MAX_WQS; start += size) {
		if (!range_is_free(context->nic, start, size))
			continue;
		own->range_start = own->range_next = start;
		own->range_end = start + size;
		return 0;
	}
	return refuse(ENOMEM, "no range of %u WQ numbers is free", size);
}

static int
take_number(struct qp *wq, unsigned int log_range_size)
{
	struct mlx4_context *own = wq->base.context->family_state;
	int ret = 0;

	if (own->range_next == own->range_end)
		ret = open_range(wq->base.context, 1U << log_range_size);
	else if (log_range_size != 0)
		ret = refuse(EINVAL, "a new range of WQ numbers while the last is still open");
	if (ret == 0)
		object_renumber(&wq->base, own->range_next++);
	return ret;
}

static int
build(const struct request *request, struct qp *wq, uint32_t *wqes, uint32_t *segments)
{
	struct object *pd = attr_object(request, UVERBS_ATTR_CREATE_WQ_PD_HANDLE, UVERBS_OBJECT_PD);
	const uint64_t flags = attr_number(request, UVERBS_ATTR_CREATE_WQ_FLAGS);
	struct mlx4_ib_create_wq in;
	int ret;

	buffer_read(provider_parts(request).provider_in, &in, sizeof(in));
	wq->rq.cq = attr_object(request, UVERBS_ATTR_CREATE_WQ_CQ_HANDLE, UVERBS_OBJECT_CQ);
	if (pd == NULL || wq->rq.cq == NULL)
		return refuse(EINVAL, "a WQ with an unknown PD or CQ");
	if (flags & ~(uint64_t)IB_UVERBS_WQ_FLAGS_SCATTER_FCS)
		return refuse(EOPNOTSUPP, "a WQ with flags other than SCATTER_FCS");
	/* mlx4_ib_create_wq() asks for the capability whatever the flags are. */
	if (!wq->base.nic->config->keep_fcs)
		return refuse(EOPNOTSUPP, "a WQ on an adapter that cannot keep the FCS");
	if (in.log_range_size > LOG_MAX_TABLE_SIZE)
		return refuse(EOPNOTSUPP, "a range of 2^%u WQ numbers", in.log_range_size);
	object_use(&wq->base, pd);
	object_use(&wq->base, &wq->rq.cq->base);
	wq->agent = (struct dma_agent){.queue = &wq->base, .pd = pd};
	wq->keeps_fcs = flags != 0;
	wq->sq.log_stride = LOG_BLOCK_SIZE; /* The buffer has a send queue of one block. */
	ret = mlx4_qp_size_rq(wq, wqes, segments);
	if (ret == 0)
		ret = mlx4_qp_pin(wq, in.buf_addr, in.db_addr);
	return ret < 0 ? ret : take_number(wq, in.log_range_size);
}

int
mlx4_wq_create(struct request *request)
{
	uint32_t wqes = attr_number(request, UVERBS_ATTR_CREATE_WQ_MAX_WR);
	uint32_t segments = attr_number(request, UVERBS_ATTR_CREATE_WQ_MAX_SGE);
	struct qp *wq = object_create(request->context, &mlx4_wq_class);
	int ret;

	if (wq == NULL)
		return -ENOMEM;
	ret = build(request, wq, &wqes, &segments);
	if (ret < 0) {
		object_destroy(&wq->base);
		return ret;
	}
	attr_reply_handle(request, UVERBS_ATTR_CREATE_WQ_HANDLE, wq->base.handle);
	attr_reply(request, UVERBS_ATTR_CREATE_WQ_RESP_MAX_WR, &wqes, sizeof(wqes));
	attr_reply(request, UVERBS_ATTR_CREATE_WQ_RESP_MAX_SGE, &segments, sizeof(segments));
	attr_reply(request, UVERBS_ATTR_CREATE_WQ_RESP_WQ_NUM, &wq->base.number,
		   sizeof(wq->base.number));
	return 0;
}

/*
 * Like Linux's _mlx4_ib_modify_wq(), which assumes that a WQ on its way to RTR starts from RESET.
 */
static int
tell_adapter(struct qp *wq, unsigned int wq_state)
{
	static const enum qp_state states[] = {
		[WQ_RESET] = QP_RESET, [WQ_READY] = QP_RTR, [WQ_ERROR] = QP_ERROR};
	const enum qp_state state = states[wq_state];

	if (state == QP_RTR && wq->state == QP_ERROR) {
		rule_broken(
			RULE_ILLEGAL_STATE, &wq->base,
			"the adapter is still in ERR: it saw no reset, as no RSS QP used the WQ");
		return -EINVAL;
	}
	mlx4_qp_enter(wq, state);
	return 0;
}

int
mlx4_wq_modify(struct verbs_command *command)
{
	struct ib_uverbs_ex_modify_wq in;
	struct qp *wq = wq_read_command(command, &in);
	struct wq_change change;
	int ret;

	if (wq == NULL)
		return -EINVAL;
	if (in.attr_mask & ~(WQ_ATTRIBUTE_STATE | WQ_ATTRIBUTE_PRESENT_STATE))
		return refuse(EOPNOTSUPP, "MODIFY_WQ of more than the state");
	ret = wq_read_change(&in, wq->wq_state, &change);
	if (ret < 0)
		return ret;
	if ((change.from == WQ_ERROR && change.to == WQ_READY) ||
	    (change.from == WQ_RESET && change.to == WQ_ERROR)) {
		rule_broken(RULE_ILLEGAL_STATE, &wq->base, "a change from %s",
			    change.to == WQ_READY ? "ERR to RDY" : "RESET to ERR");
		return -EINVAL;
	}
	ret = wq->rss_users > 0 ? tell_adapter(wq, change.to) : 0;
	if (ret == 0)
		wq->wq_state = change.to;
	return ret;
}

int
mlx4_wq_attach(struct qp *wq, unsigned int port)
{
	int ret = 0;

	if (wq->rss_users > 0 && wq->port != port)
		return refuse(EINVAL, "WQ %#x serves another port", wq->base.number);
	wq->port = port;
	if (wq->rss_users == 0 && wq->wq_state == WQ_READY)
		ret = tell_adapter(wq, WQ_READY);
	wq->rss_users += ret == 0;
	return ret;
}
