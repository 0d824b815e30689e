/* SPDX-License-Identifier: BSD-3-Clause */

/* The device objects of an Rx queue. */

#include "mlx5.h"

static int
create_rq(struct mx_port *port, struct mx5_rxq_objects *objects)
{
	const struct mx5_adapter *adapter = mx5_adapter_of(port);
	const struct mx_rxq *rxq = &objects->queue.base;
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};
	struct mlxring_geometry geometry;
	int ret = mlxring_rq_geometry(MLXRING_MLX5, rxq->size, 1, &geometry);

	if (ret < 0)
		return ret;
	mx5_set(in, MX5_OPCODE, MX5_CREATE_RQ);
	mx5_set(in, MX5_QUEUE_CQN, objects->cq.object.number);
	mx5_set(in, MX5_QUEUE_TS_FORMAT, adapter->caps.rq_real_time);
	mx5_set(in, MX5_RQ_KEEP_VLAN, 1);
	mx5_set(in, MX5_RQ_FLUSH_IN_ERROR, 1);
	mx5_set(in, MX5_RQ_COUNTER_SET, mx5_port(port)->counters.number);
	return mx5_wq_create(adapter, "create an RQ", in, &geometry, rxq->socket, &objects->rq);
}

int
mx5_rxq_create(struct mx_port *port, struct mx_rxq *rxq)
{
	struct mx5_rxq_objects *objects = (struct mx5_rxq_objects *)rxq;
	const struct mx5_adapter *adapter = mx5_adapter_of(port);
	bool compress = port->args.rxq_cqe_comp_en && adapter->caps.compression;
	struct mx5_rxq *queue = &objects->queue;
	int ret;

	/* One CQ slot per WQE: the same index serves both rings, and the CQ cannot overrun. */
	ret = mx5_cq_create(adapter, rxq->size, compress, rxq->socket, &objects->cq);
	if (ret < 0)
		return ret;
	ret = create_rq(port, objects);
	if (ret < 0)
		goto destroy_cq;
	ret = mx5_make_ready(port->adapter, MX5_MODIFY_RQ, &objects->rq.object);
	if (ret < 0)
		goto destroy_rq;
	rxq->wqes = objects->rq.memory.slots.addr;
	rxq->record = (rte_be32_t *)objects->rq.memory.record.addr + MLX5_RCV_DBR;
	queue->cqes = objects->cq.memory.slots.addr;
	queue->cq_record = objects->cq.memory.record.addr;
	queue->classes = mx5_port(port)->classes;
	queue->block.left = 0;
	return 0;

destroy_rq:
	mx5_ring_destroy(port->adapter, &objects->rq);
destroy_cq:
	mx5_ring_destroy(port->adapter, &objects->cq);
	return ret;
}

int
mx5_rxq_destroy(struct mx_port *port, struct mx_rxq *rxq)
{
	struct mx5_rxq_objects *objects = (struct mx5_rxq_objects *)rxq;
	int ret = mx5_ring_destroy(port->adapter, &objects->rq);

	if (ret == 0)
		mx5_ring_destroy(port->adapter, &objects->cq);
	return ret;
}
