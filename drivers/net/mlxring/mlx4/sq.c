/* SPDX-License-Identifier: BSD-3-Clause */

/* The device objects of a Tx queue, and what it holds after an error. */

#include <rte_cycles.h>

#include "mlx4.h"
#include "send.h"

#define FLUSH_POLLS 100
#define FLUSH_POLL_US 100

#define BLOCK_SIZE (MX_SEGS_PER_BLOCK * sizeof(struct mx_data_seg))
/*
 * An SQ needs spare blocks for the device's prefetch. A small SQ doubles in size to get them. From
 * this size on, they are taken from the descriptors that the application asked for.
 */
#define LARGE_RING 512u

static int
create_qp(struct mx_port *port, struct mx4_txq_objects *objects,
	  const struct mlxring_geometry *geometry)
{
	struct mx4_txq *txq = &objects->queue;
	/* One scatter entry gives one-block slots. A longer WQE takes several. */
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = objects->cq, .recv_cq = objects->cq, .cap.max_send_sge = 1};
	struct mlx4dv_qp out = {.comp_mask = MLX4DV_QP_MASK_UAR_MMAP_OFFSET};
	struct mlx4dv_obj query = {.qp.out = &out};
	int ret;

	attr.cap.max_send_wr = geometry->capacity;
	mx4_expect_ring(port, MLXRING_SQ, &txq->base.placement);
	ret = mx4_qp_create(port, &attr, IBV_QPS_RTS, &objects->qp);
	if (ret < 0)
		return ret;
	query.qp.in = objects->qp;
	if (mlx4dv_init_obj(&query, MLX4DV_OBJ_QP) != 0 || out.sq.wqe_cnt != geometry->count ||
	    1u << out.sq.wqe_shift != geometry->stride) {
		ibv_destroy_qp(objects->qp);
		return mx4_unexpected(port, "SQ");
	}
	txq->base.segs = RTE_PTR_ADD(out.buf.buf, out.sq.offset);
	txq->base.shape = (struct mx_wqe_shape){
		.max_segs = MX4_MAX_WQE_SEGS,
		.header_segs = 1,
		.inline_offset = sizeof(struct mlx4_wqe_ctrl_seg) +
				 offsetof(struct mlx4_wqe_lso_seg, header),
		.padded_to = MX4_MIN_FRAME,
		/* With SR-IOV the e-switch forwards by that copy. */
		.copies_address = mx4_adapter_of(port)->loops_back,
	};
	txq->base.blocks = geometry->count;
	txq->base.signal_blocks = geometry->count / MX_TX_SIGNALS_PER_LAP;
	txq->base.usable_blocks = geometry->capacity;
	mx_set_doorbell(port, out.sdb, out.uar_mmap_offset);
	txq->doorbell_value = out.doorbell_qpn;
	/*
	 * libmlx4 marks each block as the start of a future WQE. Here any block can also be the
	 * middle of a WQE, so every block gets the stamp that suits both.
	 */
	mx4_stamp(&txq->base, -geometry->count, 0);
	return 0;
}

int
mx4_txq_create(struct mx_port *port, struct mx_txq *txq)
{
	struct mx4_txq_objects *objects = (struct mx4_txq_objects *)txq;
	struct mlxring_geometry geometry;
	int ret = mlxring_sq_geometry(MLXRING_MLX4,
				      txq->size < LARGE_RING ? txq->size : txq->size / 2,
				      BLOCK_SIZE, &geometry);

	/* After an error every WQE gets a completion, whether it asked for one or not. */
	if (ret == 0)
		ret = mx4_cq_create(port, geometry.count, &txq->placement, NULL, &objects->cq,
				    &txq->cq);
	if (ret < 0)
		return ret;
	ret = create_qp(port, objects, &geometry);
	if (ret < 0)
		ibv_destroy_cq(objects->cq);
	return ret;
}

int
mx4_txq_set_ready(struct mx_port *port, struct mx_txq *txq, bool ready)
{
	struct ibv_qp *qp = ((struct mx4_txq_objects *)txq)->qp;
	uint8_t status;
	int ret;

	if (qp == NULL)
		return 0;
	ret = ready ? mx4_qp_advance(port, qp, IBV_QPS_RTS) : mx4_qp_reset(port, qp);

	if (ret == 0 && ready)
		mx4_stamp(txq, -txq->blocks, 0);
	while (ret == 0 && !ready && mx4_cqe_poll(&txq->cq, txq->cq_tail, &status))
		txq->cq_tail++;
	return ret;
}

int
mx4_txq_destroy(struct mx_port *port, struct mx_txq *txq)
{
	struct mx4_txq_objects *objects = (struct mx4_txq_objects *)txq;

	const int ret = MX_DESTROY(port, ibv_destroy_qp, objects->qp, "a queue");

	return ret < 0 ? ret : MX_DESTROY(port, ibv_destroy_cq, objects->cq, "a queue");
}

/* Every flushed WQE gets a completion, so the first such completion shows where sending ended. */
void
mx4_txq_halt(struct mx_port *port, struct mx_txq *txq)
{
	if (mx4_qp_flush(port, ((struct mx4_txq_objects *)txq)->qp) < 0)
		return;
	for (int polls = 0; polls < FLUSH_POLLS && !txq->end_known; polls++) {
		rte_delay_us_sleep(FLUSH_POLL_US);
		mx4_poll_cq(txq);
	}
}

uint32_t
mx4_tx_read_wqe(const struct mx_txq *txq, uint32_t block, struct mx_counters *lost)
{
	struct mx_data_seg *wqe = mx_txq_block(txq, block);
	const struct mlx4_wqe_ctrl_seg *control = (const struct mlx4_wqe_ctrl_seg *)wqe;
	const uint8_t opcode = rte_be_to_cpu_32(control->owner_opcode) & MLX4_CQE_OPCODE_MASK;
	/* In place of a length, a TSO segment has the MSS and the size of the header. */
	const uint32_t first = mx_txq_byte_count(txq, block, 1);
	const uint32_t tso = opcode == MLX4_OPCODE_LSO ? first : 0, header = (uint16_t)tso;
	uint32_t payload = 0;

	for (uint32_t i = tso != 0 ? mx_segs_for(txq->shape.inline_offset + header) : 1;
	     i < control->fence_size; i++)
		payload += mx_txq_byte_count(txq, block, i);
	if (opcode == MLX4_OPCODE_SEND && (first & MLX4_INLINE_SEG) != 0)
		payload = *mx4_unpadded_length(wqe);
	if (opcode != MLX4_OPCODE_NOP)
		mx_tx_lose(lost, header, payload, tso >> 16);
	return RTE_MAX(mx_blocks_for(control->fence_size), 1u);
}
