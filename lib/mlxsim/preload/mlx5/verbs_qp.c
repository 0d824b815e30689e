/* SPDX-License-Identifier: BSD-3-Clause */

/* Raw-packet QPs: a TIS and an SQ, an RQ and a TIR, or both. For RSS, only a TIR. */

#include <errno.h>
#include <linux/capability.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/mlx5-abi.h>
#include <string.h>

#include "composite.h"
#include "methods.h"
#include "preload/process/caller.h"
#include "preload/uverbs/events.h"
#include "preload/uverbs/qp.h"

/* Scatter to CQE concerns other transports, yet libmlx5 asks for it on every QP. */
#define PROVIDER_FLAGS (MLX5_QP_FLAG_SCATTER_CQE | MLX5_QP_FLAG_UAR_PAGE_INDEX | TIR_FLAGS)
#define TIR_FLAGS (MLX5_QP_FLAG_TUNNEL_OFFLOADS | MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_UC)
#define CORE_FLAGS                                                          \
	(IB_UVERBS_QP_CREATE_SQ_SIG_ALL | IB_UVERBS_QP_CREATE_SCATTER_FCS | \
	 IB_UVERBS_QP_CREATE_CVLAN_STRIPPING)

#define HASH_IPV4 (MLX5_RX_HASH_SRC_IPV4 | MLX5_RX_HASH_DST_IPV4)
#define HASH_IPV6 (MLX5_RX_HASH_SRC_IPV6 | MLX5_RX_HASH_DST_IPV6)
#define HASH_TCP (MLX5_RX_HASH_SRC_PORT_TCP | MLX5_RX_HASH_DST_PORT_TCP)
#define HASH_UDP (MLX5_RX_HASH_SRC_PORT_UDP | MLX5_RX_HASH_DST_PORT_UDP)
#define HASH_ESP MLX5_RX_HASH_IPSEC_SPI

struct qp {
	struct composite composite;
	enum qp_state state;
	uint32_t flags;
	struct ib_uverbs_qp_cap cap;
	/* Any of these may be NULL. */
	struct object *tis;
	struct queue *sq;
	struct queue *rq;
	struct object *tir;
	bool uses_loopback;
};

static void
qp_release(struct object *object)
{
	object->nic->loopback_users -= ((struct qp *)object)->uses_loopback;
	composite_release(object);
}

static struct object_class qp_class = {
	.name = "QP",
	.kind = KIND_QP,
	.size = sizeof(struct qp),
	.first_number = 1,
	.limit = MAX_QPS,
	.release = qp_release,
};

struct object *
qp_tir(const struct object *qp)
{
	return ((const struct qp *)qp)->tir;
}

/* Linux has one transport domain for each context. One for each QP is simpler; see loopback.c. */
static int
add_tis(struct qp *qp)
{
	uint8_t in[TIS_MAILBOX_SIZE] = {0};
	int ret = add_part(&qp->composite, ALLOC_TRANSPORT_DOMAIN, in, HEADER_SIZE, NULL);

	if (ret < 0)
		return ret;
	set(in + CONTEXT_START, TISC_DOMAIN, last_part(&qp->composite)->number);
	return add_part(&qp->composite, CREATE_TIS, in, sizeof(in), NULL);
}

static int
add_send_side(struct qp *qp, const struct object *pd, const struct composite *cq,
	      const struct mlx5_ib_create_qp *asked)
{
	struct user_ring ring = {asked->sq_buf_addr, asked->db_addr, 0, LOG_BLOCK_SIZE, NULL};
	uint8_t in[CONTEXT_MAILBOX_SIZE] = {0};
	uint8_t *context = in + CONTEXT_START;
	int ret = size_ring(&ring, asked->sq_wqe_count);

	if (ret == 0)
		ret = add_tis(qp);
	if (ret < 0)
		return ret;
	qp->tis = last_part(&qp->composite);
	set(context, SQC_FLUSH_IN_ERROR, 1);
	set(context, QC_TIMESTAMP_FORMAT, verbs_stamp_format(pd->nic));
	set(context, SQC_SOFTWARE_PARSER, pd->nic->config->swp);
	set(context, SQC_TIS_COUNT, 1);
	set(context, SQC_TIS, qp->tis->number);
	set(context, QC_USER_INDEX, asked->uidx);
	set(context, QC_CQ, last_part(cq)->number);
	set(field_at(context, QC_WQ), WQ_UAR, asked->bfreg_index);
	describe_wq(context, pd, WQ_TYPE_CYCLIC, &ring);
	ret = add_part(&qp->composite, CREATE_SQ, in, sizeof(in), &ring);
	if (ret == 0)
		qp->sq = (struct queue *)last_part(&qp->composite);
	return ret;
}

/* Linux keeps local loopback on while any QP's TIR admits its own frames. */
static int
add_tir(struct qp *qp, uint8_t in[CONTEXT_MAILBOX_SIZE], uint32_t flags)
{
	const bool loops = flags & MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_UC;
	int ret;

	set(in + CONTEXT_START, TIRC_TUNNELS, !!(flags & MLX5_QP_FLAG_TUNNEL_OFFLOADS));
	set(in + CONTEXT_START, TIRC_OWN_UNICAST, loops);
	ret = add_part(&qp->composite, CREATE_TIR, in, CONTEXT_MAILBOX_SIZE, NULL);
	if (ret < 0)
		return ret;
	qp->tir = last_part(&qp->composite);
	qp->uses_loopback = loops;
	qp->tir->nic->loopback_users += loops;
	return 0;
}

static int
add_receive_side(struct qp *qp, const struct object *pd, const struct composite *cq,
		 const struct mlx5_ib_create_qp *asked)
{
	struct user_ring ring = {asked->buf_addr, asked->db_addr, 0, asked->rq_wqe_shift, NULL};
	uint8_t in[CONTEXT_MAILBOX_SIZE] = {0};
	const uint32_t offloads =
		(qp->flags & IB_UVERBS_QP_CREATE_SCATTER_FCS ? IB_UVERBS_WQ_FLAGS_SCATTER_FCS : 0) |
		(qp->flags & IB_UVERBS_QP_CREATE_CVLAN_STRIPPING
			 ? IB_UVERBS_WQ_FLAGS_CVLAN_STRIPPING
			 : 0);
	int ret = size_ring(&ring, asked->rq_wqe_count);

	if (ret == 0)
		ret = add_rq(&qp->composite, pd, cq, asked->uidx, &ring, offloads);
	if (ret < 0)
		return ret;
	qp->rq = (struct queue *)last_part(&qp->composite);
	set(in + CONTEXT_START, TIRC_RQ, qp->rq->base.number);
	return add_tir(qp, in, asked->flags);
}

/* Linux accepts a raw QP on an SRQ but gives it no RQ (create_raw_packet_qp() in qp.c). */
static int
add_queues(struct qp *qp, const struct request *request, const struct object *pd)
{
	struct composite *send_cq =
		attr_object(request, UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE, UVERBS_OBJECT_CQ);
	struct composite *receive_cq =
		attr_object(request, UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE, UVERBS_OBJECT_CQ);
	struct object *srq =
		attr_object(request, UVERBS_ATTR_CREATE_QP_SRQ_HANDLE, UVERBS_OBJECT_SRQ);
	struct mlx5_ib_create_qp asked;
	int ret = 0;

	buffer_read(provider_parts(request).provider_in, &asked, sizeof(asked));
	if (asked.flags & ~PROVIDER_FLAGS)
		return refuse(EOPNOTSUPP, "a QP with mlx5 flags %#x is not modelled", asked.flags);
	if (send_cq == NULL || receive_cq == NULL)
		return refuse(EINVAL, "a QP with an unknown CQ");
	object_use(&qp->composite.base, &send_cq->base);
	object_use(&qp->composite.base, &receive_cq->base);
	if (srq != NULL) {
		object_use(&qp->composite.base, srq);
		asked.rq_wqe_count = qp->cap.max_recv_wr = qp->cap.max_recv_sge = 0;
	}
	if (asked.sq_wqe_count == 0 && asked.rq_wqe_count == 0)
		return refuse(EINVAL,
			      "a raw-packet QP with neither a send nor its own receive queue");
	if (asked.sq_wqe_count > 0)
		ret = add_send_side(qp, pd, send_cq, &asked);
	if (ret == 0 && asked.rq_wqe_count > 0)
		ret = add_receive_side(qp, pd, receive_cq, &asked);
	return ret;
}

static int
add_rss(struct qp *qp, const struct request *request, const struct composite *table)
{
	const struct rqt *rqt = (const struct rqt *)last_part(table);
	uint8_t in[CONTEXT_MAILBOX_SIZE] = {0};
	uint8_t *context = in + CONTEXT_START;
	struct mlx5_ib_create_qp_rss asked;
	uint8_t *selector;
	uint64_t fields;
	bool inner;

	buffer_read(provider_parts(request).provider_in, &asked, sizeof(asked));
	inner = asked.rx_hash_fields_mask & MLX5_RX_HASH_INNER;
	fields = asked.rx_hash_fields_mask & ~(uint64_t)MLX5_RX_HASH_INNER;
	if (inner && !(asked.flags & MLX5_QP_FLAG_TUNNEL_OFFLOADS))
		return refuse(EOPNOTSUPP, "a hash of inner headers without tunnel offload");
	if ((asked.flags & ~TIR_FLAGS) || asked.rx_hash_function != MLX5_RX_HASH_FUNC_TOEPLITZ ||
	    (fields & ~(uint64_t)(HASH_IPV4 | HASH_IPV6 | HASH_TCP | HASH_UDP | HASH_ESP)))
		return refuse(EOPNOTSUPP,
			      "only a Toeplitz hash of addresses, ports and the SPI is modelled");
	if (asked.rx_key_len != TOEPLITZ_KEY_SIZE || (fields == 0 && !inner && rqt->size > 1) ||
	    ((fields & HASH_IPV4) && (fields & HASH_IPV6)) ||
	    !!(fields & HASH_TCP) + !!(fields & HASH_UDP) + !!(fields & HASH_ESP) > 1)
		return refuse(EINVAL, "a hash key of %u bytes, with fields %#x", asked.rx_key_len,
			      (unsigned int)fields);
	set(context, TIRC_INDIRECT, 1);
	set(context, TIRC_RQT, last_part(table)->number);
	set(context, TIRC_HASH_FUNCTION, HASH_TOEPLITZ);
	selector = field_at(context, inner ? TIRC_INNER_SELECTOR : TIRC_OUTER_SELECTOR);
	set(selector, SELECT_IPV6, (fields & HASH_IPV6) != 0);
	set(selector, SELECT_UDP, (fields & HASH_UDP) != 0);
	/*
	 * Verbs has a source bit and then a destination bit for each protocol, as a TIR has for
	 * each layer.
	 */
	set(selector, SELECT_FIELDS,
	    ((fields & HASH_IPV4) / MLX5_RX_HASH_SRC_IPV4 |
	     (fields & HASH_IPV6) / MLX5_RX_HASH_SRC_IPV6) *
			    HASH_SOURCE_IP |
		    ((fields & HASH_TCP) / MLX5_RX_HASH_SRC_PORT_TCP |
		     (fields & HASH_UDP) / MLX5_RX_HASH_SRC_PORT_UDP) *
			    HASH_SOURCE_PORT |
		    (fields & HASH_ESP ? HASH_SPI : 0));
	memcpy(field_at(context, TIRC_KEY), asked.rx_hash_key, TOEPLITZ_KEY_SIZE);
	return add_tir(qp, in, asked.flags);
}

/* Only a DevX context learns the numbers of the parts. */
static void
reply_created(const struct qp *qp, const struct request *request)
{
	const struct queue *named = qp->sq != NULL ? qp->sq : qp->rq;
	const uint32_t number = named != NULL ? named->base.number : 0;
	struct mlx5_ib_create_qp_resp reply = {0};

	if (node_of(request->context)->devx && qp->sq != NULL) {
		reply.comp_mask |=
			MLX5_IB_CREATE_QP_RESP_MASK_TISN | MLX5_IB_CREATE_QP_RESP_MASK_SQN;
		reply.tisn = qp->tis->number;
		reply.sqn = qp->sq->base.number;
	}
	if (node_of(request->context)->devx && qp->rq != NULL) {
		reply.comp_mask |= MLX5_IB_CREATE_QP_RESP_MASK_RQN;
		reply.rqn = qp->rq->base.number;
	}
	if (node_of(request->context)->devx && qp->tir != NULL) {
		reply.comp_mask |= MLX5_IB_CREATE_QP_RESP_MASK_TIRN;
		reply.tirn = qp->tir->number;
	}
	buffer_write(provider_parts(request).provider_out, &reply, sizeof(reply));
	attr_reply(request, UVERBS_ATTR_CREATE_QP_RESP_CAP, &qp->cap, sizeof(qp->cap));
	attr_reply(request, UVERBS_ATTR_CREATE_QP_RESP_QP_NUM, &number, sizeof(number));
}

int
verbs_create_qp(struct request *request)
{
	struct object *pd = attr_object(request, UVERBS_ATTR_CREATE_QP_PD_HANDLE, UVERBS_OBJECT_PD);
	const struct composite *table = attr_object(request, UVERBS_ATTR_CREATE_QP_IND_TABLE_HANDLE,
						    UVERBS_OBJECT_RWQ_IND_TBL);
	const uint32_t flags = attr_number(request, UVERBS_ATTR_CREATE_QP_FLAGS);
	struct qp *qp;
	int ret;

	if (attr_number(request, UVERBS_ATTR_CREATE_QP_TYPE) != IB_UVERBS_QPT_RAW_PACKET ||
	    (flags & ~CORE_FLAGS))
		return refuse(EOPNOTSUPP,
			      "a QP other than raw-packet, or with flags %#x, is not modelled",
			      flags);
	if (!caller_is_capable(CAP_NET_RAW))
		return refuse(EPERM, "a raw-packet QP without CAP_NET_RAW");
	if (pd == NULL)
		return refuse(EINVAL, "a QP with an unknown PD");
	qp = object_create(request->context, &qp_class);
	if (qp == NULL)
		return -ENOMEM;
	object_use(&qp->composite.base, pd);
	qp->flags = flags;
	buffer_read(attr_input(request, UVERBS_ATTR_CREATE_QP_CAP), &qp->cap, sizeof(qp->cap));
	ret = events_bind(&qp->composite.base, request, UVERBS_ATTR_CREATE_QP_USER_HANDLE,
			  UVERBS_ATTR_CREATE_QP_EVENT_FD);
	if (ret == 0)
		ret = table != NULL ? add_rss(qp, request, table) : add_queues(qp, request, pd);
	if (ret == 0)
		reply_created(qp, request);
	return composite_finish(&qp->composite, request, UVERBS_ATTR_CREATE_QP_HANDLE, ret);
}

/* Brings an SQ or RQ to a state. */
static int
drive(struct queue *queue, enum queue_state to)
{
	if (queue == NULL || queue->state == to)
		return 0;
	return change_queue_state(queue, queue->state, to);
}

/* The RQ is ready from INIT on. libmlx5 keeps its record at 0 until RTR. */
static int
enter(struct qp *qp, enum qp_state state)
{
	const enum queue_state both = state == QP_RESET ? STATE_RESET : STATE_ERROR;
	int ret;

	switch (state) {
	case QP_INIT:
		return drive(qp->rq, STATE_READY);
	case QP_RTR:
		return 0;
	case QP_RTS:
		return drive(qp->sq, STATE_READY);
	default:
		ret = drive(qp->rq, both);
		return ret < 0 ? ret : drive(qp->sq, both);
	}
}

static bool
has_failed(const struct queue *queue)
{
	return queue != NULL && queue->state == STATE_ERROR;
}

int
verbs_modify_qp(struct verbs_command *command)
{
	struct ib_uverbs_modify_qp in;
	struct qp_change change;
	struct qp *qp;
	int ret;

	buffer_read(command->in, &in, sizeof(in));
	qp = object_by_handle(command->context, UVERBS_OBJECT_QP, in.qp_handle);
	if (qp == NULL)
		return refuse(EINVAL, "MODIFY_QP of an unknown QP");
	ret = qp_read_change(&in, &qp->composite.base, qp->state, &change);
	if (ret == 0)
		ret = enter(qp, change.state);
	if (ret == 0)
		qp->state = change.state;
	return ret;
}

/* Linux derives the state from those of the SQ and the RQ (sqrq_state_to_qp_state() in qp.c). */
int
verbs_query_qp(struct verbs_command *command)
{
	struct ib_uverbs_query_qp_resp reply = {.port_num = 1};
	struct ib_uverbs_query_qp in;
	const struct qp *qp;

	buffer_read(command->in, &in, sizeof(in));
	qp = object_by_handle(command->context, UVERBS_OBJECT_QP, in.qp_handle);
	if (qp == NULL)
		return refuse(EINVAL, "QUERY_QP of an unknown QP");
	reply.qp_state = has_failed(qp->sq) && qp->rq != NULL ? QP_SQE : qp->state;
	if (has_failed(qp->rq))
		reply.qp_state = QP_ERROR;
	reply.cur_qp_state = reply.qp_state;
	if (qp->rq != NULL) {
		reply.max_recv_wr = 1U << qp->rq->wq.log_size;
		reply.max_recv_sge = (1U << qp->rq->wq.log_stride) / SEGMENT_SIZE;
	}
	buffer_write(command->out, &reply, sizeof(reply));
	return 0;
}
