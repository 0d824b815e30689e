/* SPDX-License-Identifier: BSD-3-Clause */

/* The device objects of a Tx queue, and what it holds after an error. */

#include "mlx5.h"
#include "send.h"
#include "tx/schedule.h"

#define SHORT_RING 512u

/* Inlining saves the adapter a read for each packet. That pays once many cores keep it busy. */
static void
plan_inlining(struct mx_port *port, struct mx5_txq *txq)
{
	const struct mx5_caps *caps = &mx5_adapter_of(port)->caps;
	const struct mx_devargs *args = &port->args;
	const bool inlines =
		port->data->nb_tx_queues >= args->txqs_min_inline && args->txq_inline_max > 0;
	/*
	 * The room in the longest WQE, less its header and one segment for a length and a VLAN tag.
	 */
	const uint16_t most = (caps->wqe_segs - MX5_HEADER_SEGS - 1) * sizeof(struct mx_data_seg);

	txq->base.inlines = inlines;
	txq->inline_send = inlines ? RTE_MIN(args->txq_inline_max, most) : 0;
	txq->inline_mpw = inlines ? RTE_MIN(args->txq_inline_mpw, most) : 0;
	txq->never_inlined =
		RTE_MAX(RTE_MAX(txq->inline_send, txq->inline_mpw) + 1, RTE_ETHER_HDR_LEN);
	txq->base.needs_extras = inlines || !port->limits.multi_packet;
}

/*
 * An SQ has room for a WQE for each descriptor, in case every packet comes in a burst of its own.
 * With scheduling its size is doubled, for a WAIT before each. With inlining it is doubled too, or
 * if it is short quadrupled, so that it needs completions no more often than net_mlx5's.
 */
static void
plan_ring(struct mx_port *port, struct mx5_txq *txq)
{
	const uint32_t send_blocks = mx5_packet_blocks(mx5_port(port)->min_inline);
	const uint32_t most = port->limits.tx_descs * send_blocks;
	const uint32_t reserved =
		RTE_MIN(txq->base.size * send_blocks << (txq->base.schedule.flag != 0), most);
	uint32_t blocks = reserved;

	txq->packet_blocks = reserved / txq->base.size;
	if (txq->inline_send > 0 && reserved < most)
		blocks *= reserved <= SHORT_RING ? 4 : 2;
	txq->base.blocks = blocks;
	/* Inlined packets take no descriptor, and must complete before the room runs out. */
	txq->base.signal_blocks = RTE_MAX(blocks / MX_TX_SIGNALS_PER_LAP,
					  RTE_MIN(reserved, (blocks - reserved) / 8 * 7));
}

static const struct mlx5dv_devx_uar *
doorbell_page(struct mx_port *port)
{
	const struct mlx5dv_devx_uar *own = mx5_port(port)->uncached_uar;

	return own != NULL ? own : mx5_adapter_of(port)->uar;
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
	mx5_set(in, MX5_QUEUE_TS_FORMAT,
		mx5_ts_format(adapter->caps.sq_real_time, txq->schedule.flag != 0));
	/* flush_in_error stays off, so that after an error the counter shows what was sent. */
	mx5_set(in, MX5_SQ_ALLOW_MPW, port->limits.multi_packet);
	mx5_set(in, MX5_SQ_MIN_INLINE_MODE, adapter->caps.vport_inline_mode);
	mx5_set(in, MX5_SQ_ALLOW_SWP, adapter->caps.software_parser);
	mx5_set(in, MX5_SQ_TIS_COUNT, 1);
	mx5_set(in, MX5_SQ_TIS, mx5_port(port)->tis.number);
	mx5_set(in, MX5_WQ_UAR_PAGE, doorbell_page(port)->page_id);
	return mx5_wq_create(adapter, "create an SQ", in, &geometry, &txq->placement, &objects->sq);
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
		if (objects->has_had_rate)
			mx5_name_rate(in, objects->rate);
		return mx5_modify(port->adapter, "make a queue ready", in, sizeof(in),
				  &objects->sq.object);
	}
	if (objects->sq.object.handle == NULL)
		return 0;
	ret = mx5_reset(port->adapter, MX5_QUERY_SQ, MX5_MODIFY_SQ, &objects->sq.object);
	if (ret < 0)
		return ret;
	*objects->queue.record = 0;
	while (mx5_cqe_is_ready(&txq->cq, txq->cq_tail,
				mx5_cqe_op_own(mx5_cqe_at(&txq->cq, txq->cq_tail))))
		txq->cq_tail++;
	return 0;
}

/* ASSUMED: a WAIT ends once the SQ's clock is past its time by less than half of this mask. */
static rte_be64_t
wait_mask(const struct mx_clock *clock)
{
	const uint64_t second = (uint64_t)clock->khz * MS_PER_S + clock->gap;

	return rte_cpu_to_be_64(rte_align64pow2(MX_WAIT_CYCLE_SECONDS * second) - 1);
}

static void
describe(struct mx_port *port, struct mx5_txq_objects *objects)
{
	const bool uncached =
		mx5_port(port)->uncached_uar != NULL || mx5_adapter_of(port)->uar_is_uncached;
	const struct mlx5dv_devx_uar *page = doorbell_page(port);
	const struct mx5_caps *caps = &mx5_adapter_of(port)->caps;
	struct mx5_txq *queue = &objects->queue;

	queue->base.segs = objects->sq.memory.slots.addr;
	queue->base.usable_blocks = objects->sq.memory.geometry.capacity;
	queue->number = objects->sq.object.number << 8;
	queue->batch = port->limits.multi_packet
			       ? RTE_MIN(MX_TX_BATCH, caps->wqe_segs - MX5_HEADER_SEGS)
			       : 0;
	queue->base.shape = (struct mx_wqe_shape){
		.max_segs = caps->wqe_segs,
		.header_segs = MX5_HEADER_SEGS,
		.inline_offset = offsetof(struct mx5_wqe_header, inline_start),
		.min_inline = mx5_port(port)->min_inline,
		.inserts_vlan = caps->wqe_vlan_insert,
	};
	queue->record = (rte_be32_t *)objects->sq.memory.record.addr + MLX5_SND_DBR;
	queue->wait_mask = wait_mask(&port->limits.clock);
	queue->flushes_lazily = !uncached && port->args.sq_db_nc == MX_DOORBELL_LAZY;
	queue->always_flushes = !uncached && !queue->flushes_lazily;
	queue->rung_packets = queue->base.stats.total.packets;
	mx_set_doorbell(port, page->reg_addr, page->mmap_off);
}

int
mx5_txq_create(struct mx_port *port, struct mx_txq *txq)
{
	struct mx5_txq_objects *objects = (struct mx5_txq_objects *)txq;
	int ret;

	plan_inlining(port, &objects->queue);
	plan_ring(port, &objects->queue);
	objects->has_had_rate = txq->mbps != 0;
	ret = mx5_cq_create(mx5_adapter_of(port), txq->cq.size, NULL, &txq->placement, &objects->cq,
			    &txq->cq);
	if (ret < 0)
		return ret;
	ret = create_sq(port, objects);
	if (ret < 0)
		goto destroy_cq;
	ret = mx5_rate_alloc(port, txq->mbps, &objects->rate);
	if (ret == 0)
		ret = mx5_txq_set_ready(port, txq, true);
	if (ret < 0)
		goto destroy_sq;
	describe(port, objects);
	mx5_watch_queue(mx5_port(port), &objects->sq.object);
	return 0;

destroy_sq:
	mx5_ring_destroy(port->adapter, &objects->sq);
	mx5_rate_free(port, &objects->rate);
destroy_cq:
	mx5_ring_destroy(port->adapter, &objects->cq);
	return ret;
}

int
mx5_txq_destroy(struct mx_port *port, struct mx_txq *txq)
{
	struct mx5_txq_objects *objects = (struct mx5_txq_objects *)txq;
	const int ret = mx5_queue_destroy(port->adapter, &objects->sq, &objects->cq);

	if (objects->sq.object.handle == NULL)
		mx5_rate_free(port, &objects->rate);
	return ret;
}

int
mx5_txq_is_in_error(struct mx_port *port, struct mx_txq *txq)
{
	const struct mx5_object *sq = &((struct mx5_txq_objects *)txq)->sq.object;
	const int state = mx5_read_field(port->adapter, MX5_QUERY_SQ, sq, MX5_QUEUE_STATE);

	return state < 0 ? state : state == MX5_STATE_ERROR;
}

/*
 * ASSUMED: an SQ in error keeps its counter at the first WQE that it has not sent.
 * ASSUMED: neither a WAIT nor a rate limit delays the step to that state.
 */
void
mx5_txq_halt(struct mx_port *port, struct mx_txq *txq)
{
	const struct mx5_object *sq = &((struct mx5_txq_objects *)txq)->sq.object;
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};
	int ret = mx5_txq_is_in_error(port, txq);

	mx5_set_transition(in, MX5_MODIFY_SQ, sq, MX5_STATE_READY, MX5_STATE_ERROR);
	if (ret == 0)
		ret = mx5_modify(port->adapter, "halt a queue", in, sizeof(in), sq);
	if (ret >= 0)
		ret = mx5_read_field(port->adapter, MX5_QUERY_SQ, sq, MX5_WQ_HW_COUNTER);
	if (ret >= 0)
		mx_txq_sent_up_to(txq, ret, UINT16_MAX);
}

uint32_t
mx5_tx_read_wqe(const struct mx_txq *txq, uint32_t block, struct mx_counters *lost)
{
	const struct mx5_wqe_header *header =
		(const struct mx5_wqe_header *)mx_txq_block(txq, block);
	const uint8_t opcode = rte_be_to_cpu_32(header->index_opcode),
		      segs = rte_be_to_cpu_32(header->queue_size);
	const uint16_t inline_size = rte_be_to_cpu_16(header->inline_size);

	if (opcode == MX5_OPCODE_ENHANCED_MPW) {
		for (uint32_t i = MX5_HEADER_SEGS; i < segs;) {
			const uint32_t count = mx_txq_byte_count(txq, block, i);

			mx_tx_lose(lost, 0, (uint16_t)count, 0);
			i += (count & MLX5_INLINE_SEG) != 0
				     ? mx_segs_for(sizeof(count) + (uint16_t)count)
				     : 1;
		}
	} else if (opcode != MLX5_OPCODE_NOP && opcode != MX5_OPCODE_WAIT) {
		const bool inserts = inline_size == MX5_INSERT_VLAN;
		uint32_t payload = 0;

		for (uint32_t i = mx5_header_segs(inserts ? 0 : inline_size); i < segs; i++)
			payload += mx_txq_byte_count(txq, block, i);
		mx_tx_lose(lost, inserts ? RTE_VLAN_HLEN : inline_size, payload,
			   rte_be_to_cpu_16(header->mss));
	}
	return RTE_MAX(mx_blocks_for(segs), 1u);
}

void
mx5_tx_fail(struct mx_txq *txq, uint32_t index)
{
	const struct mx5_cqe *cqe = mx5_cqe_at(&txq->cq, index);
	const uint16_t block = rte_be_to_cpu_16(cqe->wqe_counter);

	/* A flush skips WQEs that asked for no completion, so earlier WQEs may be lost too. */
	if (cqe->syndrome == MX_SYNDROME_FLUSH)
		mx_txq_not_sent(txq, block, txq->blocks - 1);
	else
		mx_txq_sent_up_to(txq, block, txq->blocks - 1);
	mx_txq_fail(txq, cqe->syndrome);
}
