/* SPDX-License-Identifier: BSD-3-Clause */

/* The device objects of an Rx queue: a CQ with an RQ, or with an RMP and an RQ for each member. */

#include "mlx5.h"
#include "rx/strides.h"

static void
start_rq_command(struct mx_port *port, struct mx5_rxq_objects *objects, const struct mx5_ring *cq,
		 rte_be32_t *in)
{
	const struct mx_rxq *rxq = &objects->queue.base;
	const uint64_t offloads = rxq->settings.offloads;

	objects->strips_vlan = mx_rxq_strips_vlan(port, rxq);
	mx5_set(in, MX5_OPCODE, MX5_CREATE_RQ);
	mx5_set(in, MX5_QUEUE_CQN, cq->object.number);
	/* Timestamps come from the free-running clock, which is the one that can be read. */
	mx5_set(in, MX5_QUEUE_TS_FORMAT,
		mx5_adapter_of(port)->caps.rq_real_time &&
			(offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) == 0);
	mx5_set(in, MX5_RQ_KEEP_FCS, (offloads & RTE_ETH_RX_OFFLOAD_KEEP_CRC) != 0);
	mx5_set(in, MX5_RQ_KEEP_VLAN, !objects->strips_vlan);
	mx5_set(in, MX5_RQ_COUNTER_SET, mx5_port(port)->counters.number);
}

/* Creates the RQ of a private queue, or the RMP of a group. */
static int
create_ring(struct mx_port *port, struct mx5_rxq_objects *objects)
{
	struct mx_rxq *rxq = &objects->queue.base;
	const struct mlxring_ring *memory = &objects->rq.memory;
	const bool private = rxq->settings.ring == MX_RING_PRIVATE;
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};
	struct mlxring_geometry geometry;
	int ret = mx_rxq_geometry(rxq, &geometry);

	if (ret < 0)
		return ret;
	if (private) {
		start_rq_command(port, objects, &objects->cq, in);
		mx5_set(in, MX5_RQ_FLUSH_IN_ERROR, 1);
	} else {
		geometry.kind = MLXRING_SRQ;
		mx5_set(in, MX5_OPCODE, MX5_CREATE_RMP);
		mx5_set(in, MX5_QUEUE_STATE, MX5_STATE_READY);
		/* ASSUMED: an Ethernet RQ works on a linked RMP, as an RDMA QP does. */
		mx5_set(in, MX5_RMP_BARE_WQES, rxq->settings.ring == MX_RING_CYCLIC);
	}
	if (mx_rxq_is_striding(rxq)) {
		mx5_set(in, MX5_WQ_TYPE, MX5_WQ_CYCLIC_STRIDING);
		mx5_set(in, MX5_WQ_LOG_STRIDES,
			(rxq->settings.log_strides - MX5_BASE_LOG_STRIDES) & 0xf);
		mx5_set(in, MX5_WQ_LOG_STRIDE_SIZE,
			rxq->settings.log_stride_size - MX5_BASE_LOG_STRIDE_SIZE);
	}
	ret = mx5_wq_create(mx5_adapter_of(port), private ? "create an RQ" : "create an RMP", in,
			    &geometry, &rxq->home, &objects->rq);
	if (ret < 0)
		return ret;
	ret = mx_rxq_adopt(rxq, &geometry, memory->slots.addr,
			   (rte_be32_t *)memory->record.addr + MLX5_RCV_DBR);
	if (ret < 0)
		mx5_ring_destroy(port->adapter, &objects->rq);
	return ret;
}

int
mx5_rxq_create(struct mx_port *port, struct mx_rxq *rxq)
{
	struct mx5_rxq_objects *objects = (struct mx5_rxq_objects *)rxq;
	int ret;

	ret = mx5_cq_create(mx5_adapter_of(port), rxq->settings.size, rxq->settings.compress,
			    &rxq->home, &objects->cq, &rxq->cq);
	if (ret < 0)
		return ret;
	objects->queue.block.left = 0;
	if (rxq->settings.interrupts)
		ret = mx5_events_open(port, objects);
	if (ret == 0)
		ret = create_ring(port, objects);
	if (ret < 0) {
		mx5_events_close(objects);
		mx5_ring_destroy(port->adapter, &objects->cq);
	}
	return ret;
}

int
mx5_rxq_destroy(struct mx_port *port, struct mx_rxq *rxq)
{
	struct mx5_rxq_objects *objects = (struct mx5_rxq_objects *)rxq;

	mx5_events_close(objects);
	return mx5_queue_destroy(port->adapter, &objects->rq, &objects->cq);
}

static int
make_ready(struct mx_port *port, struct mx5_rxq_objects *objects, uint32_t from, bool strip)
{
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};
	int ret;

	mx5_set_transition(in, MX5_MODIFY_RQ, &objects->rq.object, from, MX5_STATE_READY);
	if (strip != objects->strips_vlan) {
		mx5_set(in, MX5_MODIFY_MASK, MX5_MODIFY_KEEP_VLAN);
		mx5_set(in, MX5_RQ_KEEP_VLAN, !strip);
	}
	ret = mx5_modify(port->adapter, "make a queue ready", in, sizeof(in), &objects->rq.object);
	if (ret == 0)
		objects->strips_vlan = strip;
	return ret;
}

int
mx5_rxq_strip_vlan(struct mx_port *port, struct mx_rxq *rxq, bool strip)
{
	struct mx5_rxq_objects *objects = (struct mx5_rxq_objects *)rxq;

	return strip == objects->strips_vlan ? 0
					     : make_ready(port, objects, MX5_STATE_READY, strip);
}

int
mx5_rxq_set_ready(struct mx_port *port, struct mx_rxq *rxq, bool ready)
{
	struct mx5_rxq_objects *objects = (struct mx5_rxq_objects *)rxq;
	int ret;

	if (!ready && objects->rq.object.handle == NULL)
		return 0;
	if (!ready)
		return mx5_reset(port->adapter, MX5_QUERY_RQ, MX5_MODIFY_RQ, &objects->rq.object);
	/* Shipping drivers change the stripping only of a queue that is ready. */
	ret = make_ready(port, objects, MX5_STATE_RESET, objects->strips_vlan);
	if (ret < 0)
		return ret;
	ret = mx5_rxq_strip_vlan(port, rxq, mx_rxq_strips_vlan(port, rxq));
	if (ret < 0)
		mx5_reset(port->adapter, MX5_QUERY_RQ, MX5_MODIFY_RQ, &objects->rq.object);
	return ret;
}

/* ASSUMED: the producer counter counts a compressed block's packets, as the consumer's does. */
int
mx5_rx_produced(struct mx_port *port, struct mx_rxq *rxq)
{
	return mx5_read_field(port->adapter, MX5_QUERY_CQ,
			      &((struct mx5_rxq_objects *)rxq)->cq.object, MX5_CQ_PRODUCER);
}

/* Whether a completion, or each packet of the block that it heads, stands for such a frame. */
static bool
is_frame(const struct mx5_cqe *cqe, rte_be32_t tag)
{
	return mx5_cqe_syndrome(cqe) != MX_SYNDROME_FLUSH &&
	       (tag == MX_NO_TAG || (cqe->user_index & RTE_BE32(0xffffff)) == tag);
}

static bool
is_filler(const struct mx_rxq *rxq, rte_be32_t byte_count)
{
	return mx_rxq_is_striding(rxq) && (byte_count & RTE_BE32(MX5_FILLER)) != 0;
}

/* Adds n packets of a block, from entry next of the array minis on. */
static void
add_block(const struct mx_rxq *rxq, const struct mx5_mini_cqe *minis, uint32_t next, uint32_t n,
	  bool wanted, struct mx_waiting *waiting)
{
	for (; n > 0; n--, next++, waiting->completions++) {
		if (next == MX5_MINI_CQES) {
			minis = (const void *)mx5_cqe_at(&rxq->cq,
							 rxq->tail + waiting->completions);
			next = 0;
		}
		waiting->frames += wanted && !is_filler(rxq, minis[next].byte_count);
	}
}

struct mx_waiting
mx5_rx_waiting(const struct mx_rxq *rxq, rte_be32_t tag)
{
	const struct mx5_block *block = &((const struct mx5_rxq *)rxq)->block;
	const uint32_t most = mx_rxq_posted(rxq, rxq->settings.ring);
	struct mx_waiting waiting = {0};

	add_block(rxq, block->minis, block->next, RTE_MIN(block->left, most),
		  is_frame(&block->title, tag), &waiting);
	while (waiting.completions < most) {
		const uint32_t index = rxq->tail + waiting.completions;
		const struct mx5_cqe *cqe = mx5_cqe_at(&rxq->cq, index);
		const uint8_t op_own = mx5_cqe_op_own(cqe);

		if (!mx5_cqe_is_ready(&rxq->cq, index, op_own))
			break;
		rte_io_rmb(); /* The other fields are valid only once op_own says so. */
		if ((op_own & MX5_CQE_FORMAT_MASK) == MX5_CQE_COMPRESSED) {
			const uint32_t packets = RTE_MAX(rte_be_to_cpu_32(cqe->byte_count), 1u);

			add_block(rxq, (const void *)mx5_cqe_at(&rxq->cq, index + 1), 0,
				  RTE_MIN(packets, most - waiting.completions), is_frame(cqe, tag),
				  &waiting);
		} else {
			waiting.frames += is_frame(cqe, tag) && !is_filler(rxq, cqe->byte_count);
			waiting.completions++;
		}
	}
	return waiting;
}

void
mx5_rx_discard(struct mx_rxq *rxq, uint32_t n)
{
	mx5_clear_slots(rxq, n);
	((struct mx5_rxq *)rxq)->block.left = 0;
}

int
mx5_member_create(struct mx_port *port, struct mx_rxq *member, uint32_t *tag)
{
	struct mx5_rxq_objects *group = (struct mx5_rxq_objects *)member->group;
	struct mx5_rxq_objects *objects = (struct mx5_rxq_objects *)member;
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};
	int ret;

	/* A new index at each start, so that a completion never outlives its member's stop. */
	*tag = ++group->last_user_index & 0xffffff;
	start_rq_command(port, objects, &group->cq, in);
	mx5_set(in, MX5_RQ_MEMORY_TYPE, MX5_MEMORY_RMP);
	mx5_set(in, MX5_RQ_RMPN, group->rq.object.number);
	mx5_set(in, MX5_RQ_USER_INDEX, *tag);
	ret = mx5_create(port->adapter, "create an RQ on an RMP", in, sizeof(in),
			 &objects->rq.object);
	if (ret == 0)
		mx5_watch_queue(mx5_port(port), &objects->rq.object);
	return ret;
}

int
mx5_member_is_in_error(struct mx_port *port, struct mx_rxq *member)
{
	const struct mx5_object *rq = &((struct mx5_rxq_objects *)member)->rq.object;
	const int state = mx5_read_field(port->adapter, MX5_QUERY_RQ, rq, MX5_QUEUE_STATE);

	return state < 0 ? state : state == MX5_STATE_ERROR;
}

int
mx5_member_destroy(struct mx_port *port, struct mx_rxq *member)
{
	/* ASSUMED: the device first completes every WQE that this RQ has taken from the RMP. */
	return mx5_destroy(port->adapter, &((struct mx5_rxq_objects *)member)->rq.object);
}
