/* SPDX-License-Identifier: BSD-3-Clause */

/* Receive queues, and the counter sets that record their drops. */

#include <netinet/in.h>
#include <string.h>

#include "queues.h"

struct object_class rq_class = {
	.name = "RQ",
	.uverbs_type = MLX5_IB_OBJECT_DEVX_OBJ,
	.size = sizeof(struct rq),
	.first_number = 0x80000,
	.limit = 1 << LOG_MAX_RQ,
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
		{RQC_MEMORY_TYPE, "a shared receive ring"},
		{0},
	};
	const uint8_t *context = mailbox->in + CONTEXT_START;
	const uint32_t counter = get(context, RQC_COUNTER);
	struct rq *rq = (struct rq *)mailbox->object;

	if (!mailbox_avoids(mailbox, context, absent))
		return false;
	if (!get(context, RQC_KEEP_VLAN))
		return mailbox_break(mailbox, RULE_UNADVERTISED, "VLAN stripping (vsd is 0)");
	if (counter != 0) {
		rq->counter = mailbox_use(mailbox, &counter_class, counter);
		if (rq->counter == NULL)
			return false;
	}
	rq->queue.flushes = get(context, RQC_FLUSH_IN_ERROR);
	return queue_create(mailbox, LOG_MIN_RQ_STRIDE, LOG_MAX_RQ_STRIDE);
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

static enum syndrome
scatter(struct wq *wq, const uint8_t *data, size_t length)
{
	const size_t stride = (size_t)1 << wq->log_stride;
	uint8_t wqe[1 << LOG_MAX_RQ_STRIDE];

	memcpy(wqe, wq_entry(wq, wq->consumer), stride);
	dma_count_read(wq->agent.queue->nic, stride);
	for (const uint8_t *at = wqe; at < wqe + stride && length > 0; at += SEGMENT_SIZE) {
		const uint32_t key = get(at, DATA_KEY);
		const size_t room = get(at, DATA_LENGTH);
		const size_t part = room < length ? room : length;

		if (key == KEY_END_OF_LIST)
			break;
		if (room == 0) {
			rule_broken(RULE_MALFORMED_WQE, wq->agent.queue,
				    "WQE %u: a segment of length 0, which means 2 GiB",
				    wq->consumer);
			return SYNDROME_OPERATION;
		}
		if (!dma_write(&wq->agent, key, get(at, DATA_ADDRESS), data, part))
			return SYNDROME_PROTECTION;
		data += part;
		length -= part;
	}
	return length == 0 ? SYNDROME_NONE : SYNDROME_LENGTH;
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
complete_frame(struct queue *queue, const struct packet *packet, const struct verdict *verdict)
{
	const bool ipv4 = packet->ip_version == 4;
	struct mlxsim_counters *counters = &queue->base.nic->counters;
	uint8_t cqe[CQE_SIZE];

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
	cq_push(queue->cq, cqe);
	queue->wq.consumer++;
	counters->rx_frames++;
	counters->rx_bytes += packet->length;
}

static void
complete_error(struct queue *queue, enum syndrome syndrome)
{
	uint8_t cqe[CQE_SIZE];

	queue_begin_cqe(queue, cqe, CQE_RECEIVE_ERROR, syndrome);
	cq_push(queue->cq, cqe);
	queue->wq.consumer++;
	queue->base.nic->counters.rx_errors++;
}

void
rq_receive(struct rq *rq, const struct packet *packet, const struct verdict *verdict)
{
	struct mlxsim_counters *counters = &rq->base.nic->counters;
	struct queue *queue = &rq->queue;
	enum syndrome syndrome;

	if (queue->state != STATE_READY) {
		counters->rx_no_rule++;
		return;
	}
	if (!has_wqe(queue)) {
		counters->rx_no_buffer++;
		if (rq->counter != NULL)
			rq->counter->out_of_buffer++;
		return;
	}
	syndrome = scatter(&queue->wq, packet->data, packet->length);
	if (syndrome == SYNDROME_NONE) {
		complete_frame(queue, packet, verdict);
		return;
	}
	complete_error(queue, syndrome);
	/* A long frame is the sender's doing. net_mlx5 counts it and expects the queue to go on. */
	if (syndrome != SYNDROME_LENGTH)
		queue->state = STATE_ERROR;
}

void
rq_flush(struct rq *rq)
{
	struct queue *queue = &rq->queue;

	while (queue->state == STATE_ERROR && queue->flushes && has_wqe(queue))
		complete_error(queue, SYNDROME_FLUSHED);
}
