/* SPDX-License-Identifier: BSD-3-Clause */

/* Raw-packet QPs: their buffer and their states. The checks are those of Linux's mlx4_ib. */

#include <errno.h>
#include <linux/capability.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/mlx4-abi.h>

#include "queues.h"
#include "uverbs/events.h"

static void
qp_release(struct object *object)
{
	mlx4_qp_enter((struct qp *)object, QP_RESET);
}

struct object_class mlx4_qp_class = {
	.name = "QP",
	.uverbs_type = UVERBS_OBJECT_QP,
	.size = sizeof(struct qp),
	.first_number = FIRST_QP,
	.limit = MAX_QPS,
	.release = qp_release,
	.regions = mlx4_qp_regions,
};

unsigned int
mlx4_qp_regions(const struct object *object, struct mlxsim_region *regions)
{
	const struct qp *qp = (const struct qp *)object;
	unsigned int count = 0;

	if (object->class == &mlx4_qp_class)
		regions[count++] = region_of(MLXSIM_SQ, &qp->sq.window);
	if (qp->shared == NULL)
		count += ring_regions(regions + count, MLXSIM_RQ, &qp->rq.window, &qp->record);
	return count;
}

int
mlx4_qp_size_rq(struct qp *qp, uint32_t *wqes, uint32_t *segments)
{
	if (*wqes > MAX_QP_WR || *segments > MAX_SEGMENTS ||
	    (qp->shared != NULL ? *wqes != 0 : *wqes == 0 || *segments == 0))
		return refuse(EINVAL, "a receive queue of %u WQEs with %u segments", *wqes,
			      *segments);
	if (qp->shared != NULL) {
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
mlx4_qp_pin(struct qp *qp, uint64_t buffer, uint64_t record)
{
	const size_t sq_size = (size_t)1 << (qp->sq.log_size + qp->sq.log_stride);
	const size_t rq_size = (size_t)(qp->shared == NULL)
			       << (qp->rq.log_size + qp->rq.log_stride);
	const bool rq_first = qp->rq.log_stride > qp->sq.log_stride;
	struct window all;
	const int ret = window_pin_ring(&all, &qp->base, buffer, sq_size + rq_size);

	if (ret < 0)
		return ret;
	qp->sq.window = (struct window){all.owner, all.addr + (rq_first ? rq_size : 0), sq_size};
	qp->rq.window = (struct window){all.owner, all.addr + (rq_first ? 0 : sq_size), rq_size};
	return rq_size > 0 ? window_pin_record(&qp->record, &qp->base, record, RQ_RECORD_SIZE) : 0;
}

static int
find_parts(const struct request *request, struct qp *qp)
{
	struct object *pd = attr_object(request, UVERBS_ATTR_CREATE_QP_PD_HANDLE, UVERBS_OBJECT_PD);

	qp->agent = (struct dma_agent){&qp->base, pd};
	qp->sq.cq = attr_object(request, UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE, UVERBS_OBJECT_CQ);
	qp->rq.cq = attr_object(request, UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE, UVERBS_OBJECT_CQ);
	qp->shared = attr_object(request, UVERBS_ATTR_CREATE_QP_SRQ_HANDLE, UVERBS_OBJECT_SRQ);
	if (pd == NULL || qp->sq.cq == NULL || qp->rq.cq == NULL ||
	    (qp->shared == NULL && attr_find(request, UVERBS_ATTR_CREATE_QP_SRQ_HANDLE) != NULL))
		return refuse(EINVAL, "a QP with an unknown PD, CQ or SRQ");
	object_use(&qp->base, pd);
	object_use(&qp->base, &qp->sq.cq->base);
	object_use(&qp->base, &qp->rq.cq->base);
	if (qp->shared != NULL)
		object_use(&qp->base, &qp->shared->base);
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
	qp = object_create(request->context, &mlx4_qp_class);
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

void
mlx4_qp_enter(struct qp *qp, enum qp_state state)
{
	if (qp->base.class == &mlx4_qp_class)
		mlx4_sq_settle(qp);
	qp->state = state;
	if (state != QP_RESET)
		return;
	if (qp->shared != NULL)
		srq_leave(&qp->shared->srq, &qp->base);
	mlx4_sq_discard(qp);
	qp->failed = qp->base.struck = qp->base.drained = false;
	qp->producer = 0;
	qp->suspicion = (struct suspicion){0};
	qp->flaw_reported = false;
	qp->sq.consumer = qp->rq.consumer = 0;
	qp->sq.stuck = qp->rq.stuck = false;
}

/* In a bond Linux overrides the port: QPs get the two in turn (mlx4_ib_bond_next_port()). */
unsigned int
mlx4_qp_choose_port(struct nic *nic, unsigned int asked)
{
	return nic->config->bond ? ++nic->bond_turn % nic->config->port_count + 1 : asked;
}

int
mlx4_qp_modify(struct command *command)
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
	/* Only a fault keeps a program from knowing the state. Linux goes by what it last set. */
	ret = qp_read_change(&in, object, object->struck ? qp->state : adapter_state(qp), &change);
	if (ret < 0)
		return ret;
	if (qp->failed && change.state != QP_RESET && change.state != QP_ERROR)
		return refuse(EINVAL, "MODIFY_QP of a QP that the adapter has put in ERR");
	if (change.port != 0) {
		if (qp->state == QP_RESET || !object->nic->config->bond)
			qp->port = mlx4_qp_choose_port(object->nic, change.port);
		/* __mlx4_ib_modify_qp() assigns its tunnel bits to the word that names the SRQ. */
		if (qp->shared != NULL && object->nic->config->vxlan)
			rule_broken(RULE_SRQ_ERASED, object,
				    "in VXLAN offload mode Linux erases a raw QP's SRQ, so it "
				    "receives nothing; look for IBV_RX_HASH_INNER first");
	}
	mlx4_qp_enter(qp, change.state);
	return 0;
}

int
mlx4_qp_query(struct command *command)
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
	if (qp->shared == NULL) {
		reply.max_recv_wr = 1U << qp->rq.log_size;
		reply.max_recv_sge = (1U << qp->rq.log_stride) / SEGMENT_SIZE;
	}
	buffer_write(command->out, &reply, sizeof(reply));
	return 0;
}
