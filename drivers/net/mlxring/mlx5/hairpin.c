/* SPDX-License-Identifier: BSD-3-Clause */

/* The RQs and SQs of hairpin queues. */

#include "hairpin.h"

/* net_mlx5 and Linux both allow one packet for each 64 bytes of the buffer. */
#define LOG_STRIDE 6u
#define LOG_MAX_QUEUES 15u

/* The fields for a choice of memory follow net_mlx5, since Linux lists them as reserved. */
enum {
	CAP_FUNCTION = MX5_AT(MX5_REPLY, MX5_FIELD(0x30, 16)),
	CAP_HAIRPIN = MX5_AT(MX5_REPLY, MX5_FIELD(0x3c0, 1)),
	CAP_LOG_MAX_QUEUES = MX5_AT(MX5_REPLY, MX5_FIELD(0x3c3, 5)),
	CAP_LOG_MAX_BYTES = MX5_AT(MX5_REPLY, MX5_FIELD(0x3cb, 5)),
	CAP_LOG_MAX_PACKETS = MX5_AT(MX5_REPLY, MX5_FIELD(0x3d3, 5)),
	CAP_LOG_MIN_BYTES = MX5_AT(MX5_REPLY, MX5_FIELD(0x3e3, 5)),

	/* On the second page */
	CAP_BLOCKS_PER_WQE = MX5_AT(MX5_REPLY, MX5_FIELD(0x163, 5)),
	CAP_HOST_RING = MX5_AT(MX5_REPLY, MX5_FIELD(0x168, 1)),
	CAP_LOCKED_BUFFER = MX5_AT(MX5_REPLY, MX5_FIELD(0x169, 1)),

	/* 1 locks an RQ's buffer, and puts an SQ's ring in host memory. */
	QUEUE_MEMORY = MX5_AT(MX5_CTX, MX5_FIELD(0x15, 3)),
	SQ_PEER = MX5_AT(MX5_CTX, MX5_FIELD(0x68, 24)),
	SQ_PEER_FUNCTION = MX5_AT(MX5_CTX, MX5_FIELD(0x90, 16)),
	RQ_PEER = MX5_AT(MX5_CTX, MX5_FIELD(0xa8, 24)),
	RQ_PEER_FUNCTION = MX5_AT(MX5_CTX, MX5_FIELD(0xd0, 16)),
	WQ_LOG_PACKETS = MX5_AT(MX5_WQ, MX5_FIELD(0x123, 5)),
	WQ_LOG_BYTES = MX5_AT(MX5_WQ, MX5_FIELD(0x12b, 5)),
};

struct mx5_hairpin {
	struct mx_hairpin base;
	struct mx5_ring ring; /* without memory, unless that is in the host */
};

static struct mx5_ring *
ring_of(struct mx_hairpin *queue)
{
	return &((struct mx5_hairpin *)queue)->ring;
}

void
mx5_read_hairpin_caps(struct mx5_adapter *adapter, const rte_be32_t *general,
		      const rte_be32_t *second)
{
	if (!mx5_get(general, CAP_HAIRPIN))
		return;
	adapter->caps.function = mx5_get(general, CAP_FUNCTION);
	adapter->caps.log_hairpin_packets = mx5_get(general, CAP_LOG_MAX_PACKETS);
	adapter->base.limits.hairpin = (struct mx_hairpin_limits){
		.queues = 1u << RTE_MIN(mx5_get(general, CAP_LOG_MAX_QUEUES), LOG_MAX_QUEUES),
		.log_min_bytes = RTE_MAX(mx5_get(general, CAP_LOG_MIN_BYTES), LOG_STRIDE),
		.log_max_bytes = mx5_get(general, CAP_LOG_MAX_BYTES),
		.locks_buffers = mx5_get(second, CAP_LOCKED_BUFFER),
		/*
		 * The memory that net_mlx5 gives such a ring suffices only for WQEs of one block.
		 */
		.has_host_rings =
			mx5_get(second, CAP_HOST_RING) && mx5_get(second, CAP_BLOCKS_PER_WQE) == 1,
	};
}

/* ASSUMED: the ring may lie at an offset in its umem, as that of any other SQ may. */
static int
create_in_host(struct mx_hairpin *queue, rte_be32_t *in)
{
	struct mlxring_geometry geometry;
	const int ret = mlxring_sq_geometry(MLXRING_MLX5, 1u << mx5_get(in, WQ_LOG_PACKETS),
					    MLX5_SEND_WQE_BB, &geometry);

	return ret < 0 ? ret
		       : mx5_wq_create(mx5_adapter_of(queue->port),
				       "create a hairpin SQ in host memory", in, &geometry,
				       &queue->placement, ring_of(queue));
}

static int
create(struct mx_hairpin *queue, bool grants_wish)
{
	const struct mx5_adapter *adapter = mx5_adapter_of(queue->port);
	const struct mx5_port *port = mx5_port(queue->port);
	struct mx5_ring *ring = ring_of(queue);
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};
	int ret;

	mx5_set(in, MX5_OPCODE, queue->sends ? MX5_CREATE_SQ : MX5_CREATE_RQ);
	mx5_set(in, MX5_QUEUE_HAIRPIN, 1);
	mx5_set(in, QUEUE_MEMORY, grants_wish);
	mx5_set(in, WQ_LOG_BYTES, queue->end.log_bytes);
	mx5_set(in, WQ_LOG_PACKETS,
		RTE_MIN(queue->end.log_bytes - LOG_STRIDE, adapter->caps.log_hairpin_packets));
	if (queue->sends) {
		mx5_set(in, MX5_SQ_TIS_COUNT, 1);
		mx5_set(in, MX5_SQ_TIS, port->tis.number);
	} else {
		mx5_set(in, MX5_RQ_COUNTER_SET, port->counters.number);
	}
	if (queue->sends && grants_wish)
		ret = create_in_host(queue, in);
	else
		ret = mx5_create(&adapter->base,
				 queue->sends ? "create a hairpin SQ" : "create a hairpin RQ", in,
				 sizeof(in), &ring->object);
	queue->end.function = adapter->caps.function;
	queue->end.number = ring->object.number;
	return ret;
}

static int
destroy(const struct mx_adapter *adapter, struct mx_hairpin *queue)
{
	return mx5_ring_destroy(adapter, ring_of(queue));
}

static int
make_ready(struct mx_hairpin *queue, const struct mx_hairpin_end *peer)
{
	const struct mx5_object *object = &ring_of(queue)->object;
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};

	mx5_set_transition(in, queue->sends ? MX5_MODIFY_SQ : MX5_MODIFY_RQ, object,
			   MX5_STATE_RESET, MX5_STATE_READY);
	mx5_set(in, queue->sends ? SQ_PEER : RQ_PEER, peer->number);
	mx5_set(in, queue->sends ? SQ_PEER_FUNCTION : RQ_PEER_FUNCTION, peer->function);
	return mx5_modify(queue->port->adapter, "bind a hairpin queue", in, sizeof(in), object);
}

static int
reset(struct mx_hairpin *queue)
{
	return mx5_reset(queue->port->adapter, queue->sends ? MX5_QUERY_SQ : MX5_QUERY_RQ,
			 queue->sends ? MX5_MODIFY_SQ : MX5_MODIFY_RQ, &ring_of(queue)->object);
}

const struct mx_hairpin_ops mx5_hairpin_ops = {
	.size = sizeof(struct mx5_hairpin),
	.create = create,
	.destroy = destroy,
	.make_ready = make_ready,
	.reset = reset,
};
