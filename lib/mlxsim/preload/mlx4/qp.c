/* SPDX-License-Identifier: BSD-3-Clause */

/* Creating, modifying and querying raw-packet QPs, with the checks of Linux's mlx4_ib. */

#include <errno.h>
#include <linux/capability.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/mlx4-abi.h>

#include "methods.h"
#include "preload/process/caller.h"
#include "preload/uverbs/events.h"
#include "preload/uverbs/qp.h"

static int
find_parts(const struct request *request, struct qp *qp)
{
	struct object *pd = attr_object(request, UVERBS_ATTR_CREATE_QP_PD_HANDLE, UVERBS_OBJECT_PD);

	qp->agent = (struct dma_agent){.queue = &qp->base, .pd = pd};
	qp->sq.cq = attr_object(request, UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE, UVERBS_OBJECT_CQ);
	qp->rq.cq = attr_object(request, UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE, UVERBS_OBJECT_CQ);
	qp->shared_ring = attr_object(request, UVERBS_ATTR_CREATE_QP_SRQ_HANDLE, UVERBS_OBJECT_SRQ);
	if (pd == NULL || qp->sq.cq == NULL || qp->rq.cq == NULL ||
	    (qp->shared_ring == NULL &&
	     attr_find(request, UVERBS_ATTR_CREATE_QP_SRQ_HANDLE) != NULL))
		return refuse(EINVAL, "a QP with an unknown PD, CQ or SRQ");
	object_use(&qp->base, pd);
	object_use(&qp->base, &qp->sq.cq->base);
	object_use(&qp->base, &qp->rq.cq->base);
	if (qp->shared_ring != NULL)
		object_use(&qp->base, &qp->shared_ring->base);
	return 0;
}

static int
build(const struct request *request, struct qp *qp, struct ib_uverbs_qp_cap *cap)
{
	const uint32_t flags = attr_number(request, UVERBS_ATTR_CREATE_QP_FLAGS);
	struct mlx4_ib_create_qp in;
	int ret = find_parts(request, qp);

	if (ret < 0)
		return ret;
	buffer_read(provider_parts(request).provider_in, &in, sizeof(in));
	if (flags & IB_UVERBS_QP_CREATE_SCATTER_FCS)
		return refuse(EOPNOTSUPP, "Linux lets only a WQ keep the FCS");
	if ((flags & ~IB_UVERBS_QP_CREATE_SQ_SIG_ALL) || in.inl_recv_sz != 0)
		return refuse(EOPNOTSUPP, "QP flags and inline receive are not modelled");
	if (in.log_sq_bb_count > LOG_MAX_WQES || in.log_sq_stride < LOG_BLOCK_SIZE ||
	    in.log_sq_stride > LOG_MAX_SEND_STRIDE)
		return refuse(EINVAL, "a send queue of 2^%u WQEs of 2^%u bytes", in.log_sq_bb_count,
			      in.log_sq_stride);
	qp->signals_all = flags & IB_UVERBS_QP_CREATE_SQ_SIG_ALL;
	qp->sq.log_size = in.log_sq_bb_count;
	qp->sq.log_stride = in.log_sq_stride;
	ret = mlx4_qp_size_rq(qp, &cap->max_recv_wr, &cap->max_recv_sge);
	return ret < 0 ? ret : mlx4_qp_pin(qp, in.buf_addr, in.db_addr);
}

int
mlx4_qp_create(struct request *request)
{
	struct ib_uverbs_qp_cap cap;
	struct qp *qp;
	int ret;

	if (attr_number(request, UVERBS_ATTR_CREATE_QP_TYPE) != IB_UVERBS_QPT_RAW_PACKET)
		return refuse(EOPNOTSUPP, "only raw-packet QPs are modelled");
	if (!caller_is_capable(CAP_NET_RAW))
		return refuse(EPERM, "a raw-packet QP without CAP_NET_RAW");
	if (attr_find(request, UVERBS_ATTR_CREATE_QP_IND_TABLE_HANDLE) != NULL)
		return mlx4_rss_create(request);
	/* As Linux, skip the numbers with which BlueFlame would insert a VLAN tag. */
	while (mlx4_qp_class.issued & QP_VLAN_BITS)
		mlx4_qp_class.issued++;
	qp = mlx4_qp_new(request->context);
	if (qp == NULL)
		return -ENOMEM;
	buffer_read(attr_input(request, UVERBS_ATTR_CREATE_QP_CAP), &cap, sizeof(cap));
	ret = events_bind(&qp->base, request, UVERBS_ATTR_CREATE_QP_USER_HANDLE,
			  UVERBS_ATTR_CREATE_QP_EVENT_FD);
	if (ret == 0)
		ret = build(request, qp, &cap);
	if (ret < 0) {
		object_destroy(&qp->base);
		return ret;
	}
	attr_reply_handle(request, UVERBS_ATTR_CREATE_QP_HANDLE, qp->base.handle);
	attr_reply(request, UVERBS_ATTR_CREATE_QP_RESP_CAP, &cap, sizeof(cap));
	attr_reply(request, UVERBS_ATTR_CREATE_QP_RESP_QP_NUM, &qp->base.number,
		   sizeof(qp->base.number));
	return 0;
}

int
mlx4_qp_modify(struct verbs_command *command)
{
	struct ib_uverbs_modify_qp in;
	struct qp_change change;
	struct object *object;
	struct qp *qp;
	int ret;

	buffer_read(command->in, &in, sizeof(in));
	object = object_by_handle(command->context, UVERBS_OBJECT_QP, in.qp_handle);
	if (object == NULL)
		return refuse(EINVAL, "MODIFY_QP of an unknown QP");
	if (object->class == &mlx4_rss_class)
		return mlx4_rss_modify(object, &in);
	qp = (struct qp *)object;
	/*
	 * After a fault, the program cannot know the adapter's state, so judge by the state that
	 * Linux set.
	 */
	ret = qp_read_change(&in, object, object->struck ? qp->state : adapter_state(qp), &change);
	if (ret < 0)
		return ret;
	if (qp->failed && change.state != QP_RESET && change.state != QP_ERROR)
		return refuse(EINVAL, "MODIFY_QP of a QP that the adapter has put in ERR");
	if (change.port != 0) {
		if (qp->state == QP_RESET || !object->nic->config->bond)
			qp->port = mlx4_qp_choose_port(object->nic, change.port);
		/* __mlx4_ib_modify_qp() assigns its tunnel bits to the word that names the SRQ. */
		if (qp->shared_ring != NULL && object->nic->config->vxlan)
			rule_broken(RULE_SRQ_ERASED, object,
				    "in VXLAN offload mode Linux erases a raw QP's SRQ, so it "
				    "receives nothing; look for IBV_RX_HASH_INNER first");
	}
	mlx4_qp_enter(qp, change.state);
	return 0;
}

int
mlx4_qp_query(struct verbs_command *command)
{
	struct ib_uverbs_query_qp_resp reply = {0};
	struct ib_uverbs_query_qp in;
	const struct qp *qp;

	buffer_read(command->in, &in, sizeof(in));
	qp = object_by_handle(command->context, UVERBS_OBJECT_QP, in.qp_handle);
	if (qp == NULL || qp->base.class != &mlx4_qp_class)
		return refuse(qp == NULL ? EINVAL : EOPNOTSUPP, "QUERY_QP of no plain QP");
	reply.qp_state = reply.cur_qp_state = adapter_state(qp);
	reply.port_num = qp->port;
	reply.sq_sig_all = qp->signals_all;
	if (qp->shared_ring == NULL) {
		reply.max_recv_wr = 1U << qp->rq.log_size;
		reply.max_recv_sge = (1U << qp->rq.log_stride) / SEGMENT_SIZE;
	}
	buffer_write(command->out, &reply, sizeof(reply));
	return 0;
}
