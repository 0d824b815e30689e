/* SPDX-License-Identifier: BSD-3-Clause */

/* Receive queues, and the counter sets that record their drops. */

#include <netinet/in.h>

#include "queues.h"

static void
leave_rmp(struct rq *rq)
{
	if (rq->rmp == NULL)
		return;
	srq_leave(&rq->rmp->srq, &rq->base);
	cq_flush(rq->queue.cq);
}

static void
rq_release(struct object *object)
{
	leave_rmp((struct rq *)object);
}

struct object_class rq_class = {
	.name = "RQ",
	.uverbs_type = MLX5_IB_OBJECT_DEVX_OBJ,
	.size = sizeof(struct rq),
	.first_number = 0x80000,
	.limit = 1 << LOG_MAX_RQ,
	.release = rq_release,
	.regions = queue_regions,
};

struct object_class counter_class = {
	.name = "counter set",
	.uverbs_type = MLX5_IB_OBJECT_DEVX_OBJ,
	.size = sizeof(struct counter),
	.first_number = 1, /* In an RQ, 0 stands for none. */
	.limit = MAX_COUNTERS,
};

bool
counter_query(struct mailbox *mailbox)
{
	struct counter *counter = (struct counter *)mailbox->object;

	set(mailbox->out, COUNTER_OUT_OF_BUFFER, counter->out_of_buffer);
	if (get(mailbox->in, QUERY_COUNTER_CLEAR))
		counter->out_of_buffer = 0;
	return true;
}

bool
rq_create(struct mailbox *mailbox)
{
	static const struct feature absent[] = {
		{RQC_DELAY_DROP, "delay drop"},
		{RQC_SCATTER_FCS, "keeping the FCS"},
		{0},
	};
	const uint8_t *context = mailbox->in + CONTEXT_START;
	const uint32_t counter = get(context, RQC_COUNTER);
	struct rq *rq = (struct rq *)mailbox->object;

	if (!mailbox_avoids(mailbox, context, absent))
		return false;
	if (!get(context, RQC_KEEP_VLAN))
		return mailbox_break(mailbox, RULE_UNADVERTISED, "VLAN stripping (vsd is 0)");
	if (get(context, RQC_MEMORY_TYPE) > MEMORY_RMP)
		return mailbox_break(mailbox, RULE_BAD_COMMAND, "an unknown memory type");
	if (counter != 0) {
		rq->counter = mailbox_use(mailbox, &counter_class, counter);
		if (rq->counter == NULL)
			return false;
	}
	rq->queue.flushes = get(context, RQC_FLUSH_IN_ERROR);
	if (!queue_create(mailbox))
		return false;
	if (get(context, RQC_MEMORY_TYPE) == MEMORY_OWN_RING)
		return queue_create_ring(mailbox, LOG_MIN_RQ_STRIDE, LOG_MAX_RQ_STRIDE);
	rq->rmp = mailbox_use(mailbox, &rmp_class, get(context, RQC_RMP));
	return rq->rmp != NULL;
}

bool
rq_modify(struct mailbox *mailbox)
{
	struct rq *rq = (struct rq *)mailbox->object;

	if (!queue_modify(mailbox))
		return false;
	if (rq->queue.state == STATE_RESET)
		leave_rmp(rq);
	return true;
}

static bool
has_wqe(struct queue *queue)
{
	uint16_t producer;

	if (!queue_reach(queue))
		return false;
	producer = record_read(&queue->wq.record, RECORD_RECEIVE);
	return queue_check_producer(queue, producer) && producer != queue->wq.consumer;
}

static unsigned int
l4_type(const struct packet *packet)
{
	if (packet->l4 == NULL)
		return 0;
	if (packet->ip_protocol == IPPROTO_UDP)
		return L4_UDP;
	if (!packet->tcp_ack)
		return L4_TCP;
	return packet->tcp_data ? L4_TCP_ACK_DATA : L4_TCP_ACK;
}

static void
describe_frame(const struct queue *queue, uint8_t cqe[CQE_SIZE], const struct packet *packet,
	       const struct verdict *verdict)
{
	const bool ipv4 = packet->ip_version == 4;

	queue_begin_cqe(queue, cqe, CQE_RECEIVED, SYNDROME_NONE);
	set(cqe, CQE_LENGTH, packet->length);
	set(cqe, CQE_FLOW_TAG, verdict->flow_tag);
	set(cqe, CQE_HASH, verdict->hash);
	if (verdict->hashed_destination_ip)
		set(cqe, CQE_HASH_IP, ipv4 ? 1 : 2);
	if (verdict->hashed_destination_port)
		set(cqe, CQE_HASH_L4, packet->ip_protocol == IPPROTO_TCP ? 1 : 2);
	if (packet->ip_version != 0)
		set(cqe, CQE_L3_TYPE, ipv4 ? L3_IPV4 : L3_IPV6);
	set(cqe, CQE_L4_TYPE, l4_type(packet));
	set(cqe, CQE_IP_OPTIONS, packet->ip_options);
	set(cqe, CQE_FRAGMENT, packet->fragment);
	set(cqe, CQE_L2_OK, 1);
	set(cqe, CQE_L3_OK, packet->l3_ok);
	set(cqe, CQE_L4_OK, packet->l4_ok);
}

/* Scatters a frame. Its CQE gets the WQE's name, or is replaced by one for the error. */
static void
fill(struct queue *queue, const struct receive_wqe *wqe, const uint8_t *data, size_t length,
     uint8_t cqe[CQE_SIZE])
{
	const enum syndrome syndrome =
		queue->state == STATE_READY ? scatter(wqe, data, length) : SYNDROME_FLUSHED;

	if (syndrome != SYNDROME_NONE)
		queue_begin_cqe(queue, cqe, CQE_RECEIVE_ERROR, syndrome);
	set(cqe, CQE_WQE_COUNTER, wqe->name);
	/* A long frame is the sender's doing. net_mlx5 counts it and expects the queue to go on. */
	if (syndrome != SYNDROME_NONE && syndrome != SYNDROME_LENGTH)
		queue->state = STATE_ERROR;
}

static void
complete(const struct queue *queue, const uint8_t cqe[CQE_SIZE])
{
	struct mlxsim_counters *counters = &queue->base.nic->counters;

	if (get(cqe, CQE_OPCODE) == CQE_RECEIVED) {
		counters->rx_frames++;
		counters->rx_bytes += get(cqe, CQE_LENGTH);
	} else {
		counters->rx_errors++;
	}
	cq_push(queue, cqe);
}

static void
scatter_shared(struct srq_frame *frame, const uint8_t *start, uint16_t name)
{
	struct rq *rq = (struct rq *)frame->member;
	const struct rmp *rmp = rq->rmp;
	const struct receive_wqe wqe = {&rmp->agent, start, rmp->header_size, rmp->srq.log_stride,
					name};

	fill(&rq->queue, &wqe, frame->data, frame->length, frame->cqe);
}

static void
complete_shared(const struct srq_frame *frame)
{
	complete((const struct queue *)frame->member, frame->cqe);
}

const struct srq_ops rq_shared_ops = {scatter_shared, complete_shared};

/* These two return false if there is no WQE. */
static bool
receive_shared(struct rq *rq, const struct packet *packet, const struct verdict *verdict)
{
	struct srq_frame frame = {&rq->base, packet->data, packet->length, {0}};

	describe_frame(&rq->queue, frame.cqe, packet, verdict);
	return srq_receive(&rq->rmp->srq, &frame);
}

static bool
receive_own(struct queue *queue, const struct packet *packet, const struct verdict *verdict)
{
	struct wq *wq = &queue->wq;
	const struct receive_wqe wqe = {&wq->agent, wq_entry(wq, wq->consumer), 0, wq->log_stride,
					wq->consumer};
	uint8_t cqe[CQE_SIZE];

	if (!has_wqe(queue))
		return false;
	describe_frame(queue, cqe, packet, verdict);
	fill(queue, &wqe, packet->data, packet->length, cqe);
	complete(queue, cqe);
	wq->consumer++;
	return true;
}

void
rq_receive(struct rq *rq, const struct packet *packet, const struct verdict *verdict)
{
	struct mlxsim_counters *counters = &rq->base.nic->counters;

	if (rq->queue.state != STATE_READY) {
		counters->rx_no_rule++;
		return;
	}
	if (rq->rmp != NULL ? receive_shared(rq, packet, verdict)
			    : receive_own(&rq->queue, packet, verdict))
		return;
	counters->rx_no_buffer++;
	if (rq->counter != NULL)
		rq->counter->out_of_buffer++;
}

/* An RMP's WQEs belong to no member, so a member in error leaves them to the others. */
void
rq_flush(struct rq *rq)
{
	struct queue *queue = &rq->queue;
	uint8_t cqe[CQE_SIZE];

	while (queue->state == STATE_ERROR && queue->flushes && rq->rmp == NULL && has_wqe(queue)) {
		queue_begin_cqe(queue, cqe, CQE_RECEIVE_ERROR, SYNDROME_FLUSHED);
		complete(queue, cqe);
		queue->wq.consumer++;
	}
}
