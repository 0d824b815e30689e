/* SPDX-License-Identifier: BSD-3-Clause */

/* The device objects of an Rx queue: a CQ with an RQ, or with an RMP and an RQ for each member. */

#include "mlx5.h"
#include "rx/strides.h"

static void
start_rq_command(struct mx_port *port, const struct mx5_rx_objects *objects,
		 const struct mx5_rq *rq, rte_be32_t *in)
{
	const uint64_t offloads = objects->ring.base.settings.offloads;

	mx5_set(in, MX5_OPCODE, MX5_CREATE_RQ);
	mx5_set(in, MX5_QUEUE_CQN, objects->cq.object.number);
	mx5_set(in, MX5_QUEUE_TS_FORMAT,
		mx5_ts_format(mx5_adapter_of(port)->caps.rq_real_time,
			      (offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) != 0));
	mx5_set(in, MX5_RQ_KEEP_FCS, (offloads & RTE_ETH_RX_OFFLOAD_KEEP_CRC) != 0);
	mx5_set(in, MX5_RQ_KEEP_VLAN, !rq->strips_vlan);
	mx5_set(in, MX5_RQ_COUNTER_SET, mx5_port(port)->counters.number);
}

/* Creates the RQ of a private queue, or the RMP of a group. */
static int
create_ring(struct mx_port *port, struct mx5_rx_objects *objects)
{
	struct mx_rx_ring *ring = &objects->ring.base;
	const struct mlxring_ring *memory = &objects->rq.ring.memory;
	const bool private = ring->settings.kind == MX_RING_PRIVATE;
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};
	struct mlxring_geometry geometry;
	int ret = mx_ring_geometry(ring, &geometry);

	if (ret < 0)
		return ret;
	if (private) {
		start_rq_command(port, objects, &objects->rq, in);
		mx5_set(in, MX5_RQ_FLUSH_IN_ERROR, 1);
	} else {
		geometry.kind = MLXRING_SRQ;
		mx5_set(in, MX5_OPCODE, MX5_CREATE_RMP);
		mx5_set(in, MX5_QUEUE_STATE, MX5_STATE_READY);
		/* ASSUMED: an Ethernet RQ works on a linked RMP, as an RDMA QP does. */
		mx5_set(in, MX5_RMP_BARE_WQES, ring->settings.kind == MX_RING_CYCLIC);
	}
	mx5_set(in, MX5_WQ_PAD_TO_LINE, ring->settings.pads);
	if (mx_rx_is_striding(&ring->settings)) {
		mx5_set(in, MX5_WQ_TYPE, MX5_WQ_CYCLIC_STRIDING);
		mx5_set(in, MX5_WQ_LOG_STRIDES,
			(ring->settings.log_strides - MX5_BASE_LOG_STRIDES) & 0xf);
		mx5_set(in, MX5_WQ_LOG_STRIDE_SIZE,
			ring->settings.log_stride_size - MX5_BASE_LOG_STRIDE_SIZE);
	}
	ret = mx5_wq_create(mx5_adapter_of(port), private ? "create an RQ" : "create an RMP", in,
			    &geometry, &ring->placement, &objects->rq.ring);
	if (ret < 0)
		return ret;
	ret = mx_ring_adopt(ring, &geometry, memory->slots.addr,
			    (rte_be32_t *)memory->record.addr + MLX5_RCV_DBR);
	if (ret < 0)
		mx5_ring_destroy(port->adapter, &objects->rq.ring);
	return ret;
}

int
mx5_rx_create(struct mx_port *port, struct mx_rx_ring *ring, bool strip)
{
	struct mx5_rx_objects *objects = (struct mx5_rx_objects *)ring;
	int ret;

	ret = mx5_cq_create(mx5_adapter_of(port), ring->settings.size, &ring->settings,
			    &ring->placement, &objects->cq, &ring->cq);
	if (ret < 0)
		return ret;
	ring->validity = ring->settings.enhanced ? offsetof(struct mx5_cqe, lap)
						 : offsetof(struct mx5_cqe, op_own);
	objects->rq.strips_vlan = strip;
	if (ring->settings.interrupts)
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
mx5_rx_destroy(struct mx_port *port, struct mx_rx_ring *ring)
{
	struct mx5_rx_objects *objects = (struct mx5_rx_objects *)ring;

	mx5_events_close(objects);
	return mx5_queue_destroy(port->adapter, &objects->rq.ring, &objects->cq);
}

static int
make_ready(struct mx_port *port, struct mx5_rq *rq, uint32_t from, bool strip)
{
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};
	int ret;

	mx5_set_transition(in, MX5_MODIFY_RQ, &rq->ring.object, from, MX5_STATE_READY);
	if (strip != rq->strips_vlan) {
		mx5_set(in, MX5_MODIFY_MASK, MX5_MODIFY_KEEP_VLAN);
		mx5_set(in, MX5_RQ_KEEP_VLAN, !strip);
	}
	ret = mx5_modify(port->adapter, "make a queue ready", in, sizeof(in), &rq->ring.object);
	if (ret == 0)
		rq->strips_vlan = strip;
	return ret;
}

int
mx5_rx_strip_vlan(struct mx_port *port, struct mx_rx_ring *ring, struct mx_member *member,
		  bool strip)
{
	struct mx5_rq *rq = mx5_rq_of(ring, member);

	return strip == rq->strips_vlan ? 0 : make_ready(port, rq, MX5_STATE_READY, strip);
}

int
mx5_rx_set_ready(struct mx_port *port, struct mx_rx_ring *ring, struct mx_member *member,
		 bool ready)
{
	struct mx5_rq *rq = mx5_rq_of(ring, member);

	if (ready)
		return make_ready(port, rq, MX5_STATE_RESET, rq->strips_vlan);
	if (rq->ring.object.handle == NULL)
		return 0;
	return mx5_reset(port->adapter, MX5_QUERY_RQ, MX5_MODIFY_RQ, &rq->ring.object);
}

/* ASSUMED: the producer counter counts a compressed block's packets, as the consumer's does. */
int
mx5_rx_produced(struct mx_port *port, struct mx_rx_ring *ring)
{
	return mx5_read_field(port->adapter, MX5_QUERY_CQ,
			      &((struct mx5_rx_objects *)ring)->cq.object, MX5_CQ_PRODUCER);
}

int
mx5_member_create(struct mx_port *port, struct mx_member *member, bool strip, uint32_t *id)
{
	struct mx5_rx_objects *shared = (struct mx5_rx_objects *)member->ring;
	struct mx5_rq *rq = mx5_rq_of(member->ring, member);
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};
	int ret;

	/* Each start takes a new id, so that completions from before a stop are never delivered. */
	*id = ++shared->last_user_index & 0xffffff;
	rq->strips_vlan = strip;
	start_rq_command(port, shared, rq, in);
	mx5_set(in, MX5_RQ_MEMORY_TYPE, MX5_MEMORY_RMP);
	mx5_set(in, MX5_RQ_RMPN, shared->rq.ring.object.number);
	mx5_set(in, MX5_RQ_USER_INDEX, *id);
	ret = mx5_create(port->adapter, "create an RQ on an RMP", in, sizeof(in), &rq->ring.object);
	if (ret == 0)
		mx5_watch_queue(mx5_port(port), &rq->ring.object);
	return ret;
}

int
mx5_member_is_in_error(struct mx_port *port, struct mx_member *member)
{
	const struct mx5_object *rq = &((struct mx5_member *)member)->rq.ring.object;
	const int state = mx5_read_field(port->adapter, MX5_QUERY_RQ, rq, MX5_QUEUE_STATE);

	return state < 0 ? state : state == MX5_STATE_ERROR;
}

int
mx5_member_destroy(struct mx_port *port, struct mx_member *member)
{
	/* ASSUMED: the device first completes every WQE that this RQ has taken from the RMP. */
	return mx5_destroy(port->adapter, &((struct mx5_member *)member)->rq.ring.object);
}
