/* SPDX-License-Identifier: BSD-3-Clause */

/* The device objects of a Tx queue. */

#include <errno.h>

#include <rte_malloc.h>

#include "log.h"
#include "mlx5.h"

static int
create_sq(struct mx_port *port, struct mx5_txq_objects *objects)
{
	const struct mx5_adapter *adapter = mx5_adapter_of(port);
	const struct mx_txq *txq = &objects->queue.base;
	/* Room for every packet to come in a burst of its own. */
	uint32_t wqe_size =
		(mx5_header_segs(adapter->caps.inline_size) + 1) * sizeof(struct mx_data_seg);
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};
	struct mlxring_geometry geometry;
	int ret = mlxring_sq_geometry(MLXRING_MLX5, txq->size, wqe_size, &geometry);

	if (ret < 0)
		return ret;
	mx5_set(in, MX5_OPCODE, MX5_CREATE_SQ);
	mx5_set(in, MX5_QUEUE_CQN, objects->cq.object.number);
	mx5_set(in, MX5_QUEUE_TS_FORMAT, adapter->caps.sq_real_time);
	mx5_set(in, MX5_SQ_FLUSH_IN_ERROR, 1);
	mx5_set(in, MX5_SQ_ALLOW_MPW, mx5_uses_mpw(port));
	mx5_set(in, MX5_SQ_MIN_INLINE_MODE, adapter->caps.vport_inline_mode);
	mx5_set(in, MX5_SQ_TIS_COUNT, 1);
	mx5_set(in, MX5_SQ_TIS, mx5_port(port)->tis.number);
	mx5_set(in, MX5_WQ_UAR_PAGE, adapter->uar->page_id);
	return mx5_wq_create(adapter, "create an SQ", in, &geometry, txq->socket, &objects->sq);
}

static void
describe(struct mx_port *port, struct mx5_txq_objects *objects, struct mx5_signal *signals)
{
	const struct mx5_adapter *adapter = mx5_adapter_of(port);
	const struct mx5_caps *caps = &adapter->caps;
	struct mx5_txq *queue = &objects->queue;
	uint32_t batch = RTE_MIN(MX_TX_BATCH, caps->wqe_segs - MX5_HEADER_SEGS);

	*queue = (struct mx5_txq){
		.base = queue->base,
		.segs = objects->sq.memory.slots.addr,
		.blocks = objects->sq.memory.geometry.count,
		.number = objects->sq.object.number,
		.batch = mx5_uses_mpw(port) ? batch : caps->inline_size == 0,
		.inline_size = caps->inline_size,
		.wqe_segs = caps->wqe_segs,
		.record = (rte_be32_t *)objects->sq.memory.record.addr + MLX5_SND_DBR,
		.doorbell = adapter->uar->reg_addr,
		.cqes = objects->cq.memory.slots.addr,
		.cq_size = objects->cq.memory.geometry.count,
		.cq_record = objects->cq.memory.record.addr,
		.signals = signals,
	};
}

int
mx5_txq_create(struct mx_port *port, struct mx_txq *txq)
{
	struct mx5_txq_objects *objects = (struct mx5_txq_objects *)txq;
	/* Every signal that can be outstanding for either reason, and one error. */
	uint32_t cq_size =
		rte_align32pow2(txq->size / MX_TX_SIGNAL_PACKETS + MX5_SIGNALS_PER_LAP + 1);
	struct mx5_signal *signals =
		rte_calloc_socket("mlxring_signals", cq_size, sizeof(*signals), 0, txq->socket);
	int ret;

	if (signals == NULL)
		return MX_FAIL(ENOMEM, "%s: socket %d is out of memory; give it more",
			       port->data->name, txq->socket);
	ret = mx5_cq_create(mx5_adapter_of(port), cq_size, false, txq->socket, &objects->cq);
	if (ret < 0)
		goto free_signals;
	ret = create_sq(port, objects);
	if (ret < 0)
		goto destroy_cq;
	ret = mx5_make_ready(port->adapter, MX5_MODIFY_SQ, &objects->sq.object);
	if (ret < 0)
		goto destroy_sq;
	describe(port, objects, signals);
	return 0;

destroy_sq:
	mx5_ring_destroy(port->adapter, &objects->sq);
destroy_cq:
	mx5_ring_destroy(port->adapter, &objects->cq);
free_signals:
	rte_free(signals);
	return ret;
}

int
mx5_txq_destroy(struct mx_port *port, struct mx_txq *txq)
{
	struct mx5_txq_objects *objects = (struct mx5_txq_objects *)txq;
	int ret = mx5_ring_destroy(port->adapter, &objects->sq);

	if (ret == 0)
		mx5_ring_destroy(port->adapter, &objects->cq);
	rte_free(objects->queue.signals);
	return ret;
}
