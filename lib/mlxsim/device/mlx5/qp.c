/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The QP on which Linux's mlx5_ib posts UMR WQEs. It is a send queue with the states of a QP. The
 * model has no RDMA transport, and so no QP of another type.
 */

#include "queues.h"

enum {
	QPC_START = 0x18,
	QPC_TYPE = FIELD(0x08, 8),
	QPC_PD = FIELD(0x28, 24),
	QPC_LOG_SQ_SIZE = FIELD(0x51, 4),
	QPC_UAR = FIELD(0x68, 24),
	QPC_USER_INDEX = FIELD(0x88, 24),
	QPC_LOG_PAGE_SIZE = FIELD(0xa3, 5),
	QPC_SEND_CQ = FIELD(0x3e8, 24),
	QPC_RECORD = FIELD(0x500, 64),
	QPC_RQ_TYPE = FIELD(0x565, 3),
	TYPE_UMR = 0xc,
	NO_RQ = 3,
};

struct qp {
	struct sq sq;
	unsigned int steps; /* taken from reset: 1 to INIT, 2 to RTR, 3 to RTS */
};

struct object_class umr_qp_class = {
	.name = "QP",
	.kind = KIND_FIRMWARE,
	.size = sizeof(struct qp),
	.first_number = 0x100,
	.limit = MAX_QPS,
	.release = sq_release,
};

bool
qp_create(struct mailbox *mailbox)
{
	const uint8_t *context = mailbox->in + QPC_START;
	struct sq *sq = (struct sq *)mailbox->object;
	struct wq *wq = &sq->queue.wq;
	const struct ring_place place = {.pages = CONTEXT_MAILBOX_SIZE,
					 .log_page_size = get(context, QPC_LOG_PAGE_SIZE)};

	if (!mailbox->from_bus || !context_is_kernel(mailbox->context) ||
	    get(context, QPC_TYPE) != TYPE_UMR || get(context, QPC_RQ_TYPE) != NO_RQ)
		return mailbox_not_modelled(mailbox, "a QP other than the kernel's for UMR");
	sq->takes_umr = true;
	sq->queue.side = SIDE_TX;
	sq->queue.flushes = true;
	sq->queue.user_index = get(context, QPC_USER_INDEX);
	wq->log_size = get(context, QPC_LOG_SQ_SIZE);
	wq->log_stride = LOG_BLOCK_SIZE;
	wq->ring.length = (size_t)BLOCK_SIZE << wq->log_size;
	wq->agent.queue = &sq->base;
	sq->queue.cq = mailbox_use(mailbox, &cq_class, get(context, QPC_SEND_CQ));
	return sq->queue.cq != NULL && mailbox_ring(mailbox, &wq->ring, &place, ADAPTER_PAGE) &&
	       mailbox_record(mailbox, &wq->dbrec, false, 0, get(context, QPC_RECORD)) &&
	       sq_attach(mailbox, get(context, QPC_UAR));
}

bool
qp_advance(struct mailbox *mailbox)
{
	const unsigned int opcode = get(mailbox->in, IN_OPCODE);
	struct qp *qp = (struct qp *)mailbox->object;
	struct queue *queue = &qp->sq.queue;

	if (opcode != RST2INIT_QP + qp->steps || queue->state != STATE_RESET)
		return mailbox_break(mailbox, RULE_ILLEGAL_STATE, "QP %#x is in another state",
				     queue->base.number);
	if (opcode == RST2INIT_QP) {
		queue->wq.agent.pd =
			mailbox_use(mailbox, &pd_class, get(mailbox->in + QPC_START, QPC_PD));
		if (queue->wq.agent.pd == NULL)
			return false;
	}
	if (opcode == RTR2RTS_QP)
		queue->state = STATE_READY;
	qp->steps++;
	return true;
}

bool
qp_stop(struct mailbox *mailbox)
{
	struct qp *qp = (struct qp *)mailbox->object;
	struct queue *queue = &qp->sq.queue;

	if (get(mailbox->in, IN_OPCODE) == TO_ERR_QP) {
		queue->state = STATE_ERROR;
		return true;
	}
	qp->steps = 0;
	qp->sq.producer = qp->sq.last_dbrec = 0;
	queue_reset(queue);
	return true;
}
