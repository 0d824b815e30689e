/* SPDX-License-Identifier: BSD-3-Clause */

/* The device objects of a Tx queue, and what it holds after an error. */

#include "mlx5.h"
#include "send.h"

#define SHORT_RING 512u

/* Inlining saves the adapter a read for each packet. That pays once many cores keep it busy. */
static void
plan_inlining(const struct mx_port *port, struct mx5_txq *txq)
{
	const struct mx5_caps *caps = &mx5_adapter_of(port)->caps;
	const struct mx_devargs *args = &port->args;
	const bool inlines =
		port->data->nb_tx_queues >= args->txqs_min_inline && args->txq_inline_max > 0;
	/* After the header, a length and a VLAN tag */
	const uint16_t most = (caps->wqe_segs - MX5_HEADER_SEGS - 1) * sizeof(struct mx_data_seg);

	txq->inline_send = inlines ? RTE_MIN(args->txq_inline_max, most) : 0;
	txq->inline_mpw = inlines ? RTE_MIN(args->txq_inline_mpw, most) : 0;
	txq->packet_blocks = mx_blocks_for(mx5_header_segs(caps->inline_size) + 1);
	txq->base.needs_extras = inlines || !port->limits.multi_packet;
}

/*
 * An SQ has room for every packet to come in a burst of its own, and as much again for inlining. A
 * short one gets more, so that it needs completions no more often than net_mlx5's.
 */
static void
plan_ring(const struct mx_port *port, struct mx5_txq *txq)
{
	const uint32_t reserved = txq->base.size * txq->packet_blocks;
	uint32_t blocks = reserved;

	if (txq->inline_send > 0 && txq->base.size < port->limits.tx_descs)
		blocks *= reserved <= SHORT_RING ? 4 : 2;
	txq->base.blocks = blocks;
	/* Inlined packets take no descriptor, and must complete before the room runs out. */
	txq->base.signal_blocks = RTE_MAX(blocks / MX_TX_SIGNALS_PER_LAP,
					  RTE_MIN(reserved, (blocks - reserved) / 8 * 7));
}

static int
create_sq(struct mx_port *port, struct mx5_txq_objects *objects)
{
	const struct mx5_adapter *adapter = mx5_adapter_of(port);
	const struct mx_txq *txq = &objects->queue.base;
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};
	struct mlxring_geometry geometry;
	int ret = mlxring_sq_geometry(MLXRING_MLX5, txq->blocks, MLX5_SEND_WQE_BB, &geometry);

	if (ret < 0)
		return ret;
	mx5_set(in, MX5_OPCODE, MX5_CREATE_SQ);
	mx5_set(in, MX5_QUEUE_CQN, objects->cq.object.number);
	mx5_set(in, MX5_QUEUE_TS_FORMAT, adapter->caps.sq_real_time);
	mx5_set(in, MX5_SQ_FLUSH_IN_ERROR, 1);
	mx5_set(in, MX5_SQ_ALLOW_MPW, port->limits.multi_packet);
	mx5_set(in, MX5_SQ_MIN_INLINE_MODE, adapter->caps.vport_inline_mode);
	mx5_set(in, MX5_SQ_TIS_COUNT, 1);
	mx5_set(in, MX5_SQ_TIS, mx5_port(port)->tis.number);
	mx5_set(in, MX5_WQ_UAR_PAGE, adapter->uar->page_id);
	return mx5_wq_create(adapter, "create an SQ", in, &geometry, &txq->home, &objects->sq);
}

int
mx5_txq_set_ready(struct mx_port *port, struct mx_txq *txq, bool ready)
{
	struct mx5_txq_objects *objects = (struct mx5_txq_objects *)txq;
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};
	int ret;

	if (ready) {
		mx5_set_transition(in, MX5_MODIFY_SQ, &objects->sq.object, MX5_STATE_RESET,
				   MX5_STATE_READY);
		return mx5_modify(port->adapter, "make a queue ready", in, sizeof(in),
				  &objects->sq.object);
	}
	ret = mx5_reset(port->adapter, MX5_QUERY_SQ, MX5_MODIFY_SQ, &objects->sq.object);
	if (ret < 0)
		return ret;
	*objects->queue.record = 0;
	while (mx5_cqe_is_ready(&txq->cq, txq->cq_tail,
				mx5_cqe_op_own(mx5_cqe_at(&txq->cq, txq->cq_tail))))
		txq->cq_tail++;
	return 0;
}

static void
describe(struct mx_port *port, struct mx5_txq_objects *objects)
{
	const struct mx5_adapter *adapter = mx5_adapter_of(port);
	const struct mx5_caps *caps = &adapter->caps;
	struct mx5_txq *queue = &objects->queue;

	queue->base.segs = objects->sq.memory.slots.addr;
	queue->base.usable_blocks = objects->sq.memory.geometry.capacity;
	queue->number = objects->sq.object.number;
	queue->batch = port->limits.multi_packet
			       ? RTE_MIN(MX_TX_BATCH, caps->wqe_segs - MX5_HEADER_SEGS)
			       : 0;
	queue->base.shape = (struct mx_wqe_shape){
		.max_segs = caps->wqe_segs,
		.header_segs = MX5_HEADER_SEGS,
		.inline_offset = offsetof(struct mx5_wqe_header, inline_start),
		.min_inline = caps->inline_size,
		.inserts_vlan = caps->wqe_vlan_insert,
	};
	queue->record = (rte_be32_t *)objects->sq.memory.record.addr + MLX5_SND_DBR;
	mx_set_doorbell(port, adapter->uar->reg_addr, adapter->uar->mmap_off);
}

int
mx5_txq_create(struct mx_port *port, struct mx_txq *txq)
{
	struct mx5_txq_objects *objects = (struct mx5_txq_objects *)txq;
	int ret;

	plan_inlining(port, &objects->queue);
	plan_ring(port, &objects->queue);
	ret = mx5_cq_create(mx5_adapter_of(port), txq->cq.size, false, &txq->home, &objects->cq,
			    &txq->cq);
	if (ret < 0)
		return ret;
	ret = create_sq(port, objects);
	if (ret < 0)
		goto destroy_cq;
	ret = mx5_txq_set_ready(port, txq, true);
	if (ret < 0)
		goto destroy_sq;
	describe(port, objects);
	return 0;

destroy_sq:
	mx5_ring_destroy(port->adapter, &objects->sq);
destroy_cq:
	mx5_ring_destroy(port->adapter, &objects->cq);
	return ret;
}

int
mx5_txq_destroy(struct mx_port *port, struct mx_txq *txq)
{
	struct mx5_txq_objects *objects = (struct mx5_txq_objects *)txq;

	return mx5_queue_destroy(port->adapter, &objects->sq, &objects->cq);
}

uint32_t
mx5_tx_read_wqe(const struct mx_txq *txq, uint32_t block, uint32_t *packets)
{
	const struct mx5_wqe_header *header =
		(const struct mx5_wqe_header *)mx_txq_block(txq, block);
	const uint8_t opcode = rte_be_to_cpu_32(header->index_opcode),
		      segs = rte_be_to_cpu_32(header->queue_size);

	*packets = opcode == MLX5_OPCODE_SEND || opcode == MLX5_OPCODE_TSO;
	for (uint32_t i = MX5_HEADER_SEGS; opcode == MX5_OPCODE_ENHANCED_MPW && i < segs;
	     ++*packets) {
		const uint32_t count = rte_be_to_cpu_32(
			mx_txq_block(txq, block + i / MX_SEGS_PER_BLOCK)[i % MX_SEGS_PER_BLOCK]
				.byte_count);

		i += (count & MLX5_INLINE_SEG) != 0 ? mx_segs_for(sizeof(count) + (uint16_t)count)
						    : 1;
	}
	return RTE_MAX(mx_blocks_for(segs), 1u);
}

void
mx5_tx_fail(struct mx_txq *txq, uint32_t index)
{
	const struct mx5_cqe *cqe = mx5_cqe_at(&txq->cq, index);
	uint16_t block = rte_be_to_cpu_16(cqe->wqe_counter);

	/* Unsignalled WQEs are flushed in silence, so any since the last completion may be lost. */
	if (cqe->syndrome == MX_SYNDROME_FLUSH)
		block = (index != txq->cq_tail ? mx_txq_finished(txq, index) : txq->tail).blocks;
	mx_txq_fail(txq, cqe->syndrome, block);
}
