/* SPDX-License-Identifier: BSD-3-Clause */

/* The device objects of an Rx queue: a CQ with an RQ, or with an RMP and an RQ for each member. */

#include "mlx5.h"

static void
start_rq_command(struct mx_port *port, const struct mx5_ring *cq, rte_be32_t *in)
{
	mx5_set(in, MX5_OPCODE, MX5_CREATE_RQ);
	mx5_set(in, MX5_QUEUE_CQN, cq->object.number);
	mx5_set(in, MX5_QUEUE_TS_FORMAT, mx5_adapter_of(port)->caps.rq_real_time);
	mx5_set(in, MX5_RQ_KEEP_VLAN, 1);
	mx5_set(in, MX5_RQ_COUNTER_SET, mx5_port(port)->counters.number);
}

static int
create_rq(struct mx_port *port, struct mx5_rxq_objects *objects)
{
	const struct mx_rxq *rxq = &objects->queue.base;
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};
	struct mlxring_geometry geometry;
	int ret = mlxring_rq_geometry(MLXRING_MLX5, rxq->settings.size, 1, &geometry);

	if (ret < 0)
		return ret;
	start_rq_command(port, &objects->cq, in);
	mx5_set(in, MX5_RQ_FLUSH_IN_ERROR, 1);
	ret = mx5_wq_create(mx5_adapter_of(port), "create an RQ", in, &geometry, &rxq->home,
			    &objects->rq);
	if (ret < 0)
		return ret;
	ret = mx5_make_ready(port->adapter, MX5_MODIFY_RQ, &objects->rq.object);
	if (ret < 0)
		mx5_ring_destroy(port->adapter, &objects->rq);
	return ret;
}

static int
create_rmp(struct mx_port *port, struct mx5_rxq_objects *objects)
{
	struct mx_rxq *rxq = &objects->queue.base;
	const struct mlxring_ring *memory = &objects->rq.memory;
	const bool list = rxq->settings.ring == MX_RING_LIST;
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};
	struct mlxring_geometry geometry;
	int ret;

	/* Pinned memory meets no page fault, so the list needs no wait queue. */
	ret = list ? mlxring_srq_geometry(MLXRING_MLX5, rxq->settings.size - 1, 1, 0, &geometry)
		   : mlxring_rq_geometry(MLXRING_MLX5, rxq->settings.size, 1, &geometry);
	if (ret < 0)
		return ret;
	geometry.kind = MLXRING_SRQ;
	mx5_set(in, MX5_OPCODE, MX5_CREATE_RMP);
	mx5_set(in, MX5_QUEUE_STATE, MX5_STATE_READY);
	/* ASSUMED: an Ethernet RQ works on a linked RMP, as an RDMA QP does. */
	mx5_set(in, MX5_RMP_BARE_WQES, !list);
	ret = mx5_wq_create(mx5_adapter_of(port), "create an RMP", in, &geometry, &rxq->home,
			    &objects->rq);
	if (ret < 0 || !list)
		return ret;
	ret = mx_rxq_adopt_list(rxq, &geometry, memory->slots.addr, memory->record.addr);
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
	ret = rxq->settings.ring == MX_RING_PRIVATE ? create_rq(port, objects)
						    : create_rmp(port, objects);
	if (ret < 0) {
		mx5_ring_destroy(port->adapter, &objects->cq);
		return ret;
	}
	rxq->wqes = objects->rq.memory.slots.addr;
	rxq->record = (rte_be32_t *)objects->rq.memory.record.addr + MLX5_RCV_DBR;
	objects->queue.block.left = 0;
	return 0;
}

int
mx5_rxq_destroy(struct mx_port *port, struct mx_rxq *rxq)
{
	struct mx5_rxq_objects *objects = (struct mx5_rxq_objects *)rxq;

	return mx5_queue_destroy(port->adapter, &objects->rq, &objects->cq);
}

int
mx5_member_create(struct mx_port *port, struct mx_rxq *member, uint32_t *tag)
{
	struct mx5_rxq_objects *group = (struct mx5_rxq_objects *)member->group;
	struct mx5_object *rq = &((struct mx5_rxq_objects *)member)->rq.object;
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};
	int ret;

	/* A new index at each start, so that a completion never outlives its member's stop. */
	*tag = ++group->last_user_index & 0xffffff;
	start_rq_command(port, &group->cq, in);
	mx5_set(in, MX5_RQ_MEMORY_TYPE, MX5_MEMORY_RMP);
	mx5_set(in, MX5_RQ_RMPN, group->rq.object.number);
	mx5_set(in, MX5_RQ_USER_INDEX, *tag);
	ret = mx5_create(port->adapter, "create an RQ on an RMP", in, sizeof(in), rq);
	if (ret < 0)
		return ret;
	ret = mx5_make_ready(port->adapter, MX5_MODIFY_RQ, rq);
	if (ret < 0)
		mx5_destroy(port->adapter, rq);
	return ret;
}

void
mx5_member_destroy(struct mx_port *port, struct mx_rxq *member)
{
	/* ASSUMED: the device first completes every WQE that this RQ has taken from the RMP. */
	mx5_destroy(port->adapter, &((struct mx5_rxq_objects *)member)->rq.object);
}
