/* SPDX-License-Identifier: BSD-3-Clause */

/* The device objects of a Tx queue. */

#include "mlx4.h"

#define BLOCK_SIZE (MX_SEGS_PER_BLOCK * sizeof(struct mx_data_seg))
/* From this size on, the prefetch headroom comes out of the ring instead of doubling it. */
#define LARGE_RING 512u

static int
create_qp(struct mx_port *port, struct mx4_txq_objects *objects)
{
	struct mx4_txq *txq = &objects->queue;
	/* One scatter entry gives one-block slots. A longer WQE takes several. */
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = objects->cq, .recv_cq = objects->cq, .cap.max_send_sge = 1};
	struct mlx4dv_qp out = {.comp_mask = MLX4DV_QP_MASK_UAR_MMAP_OFFSET};
	struct mlx4dv_obj query = {.qp.out = &out};
	struct mlxring_geometry geometry;
	uint32_t wqes = txq->base.size < LARGE_RING ? txq->base.size : txq->base.size / 2;
	int ret = mlxring_sq_geometry(MLXRING_MLX4, wqes, BLOCK_SIZE, &geometry);

	if (ret < 0)
		return ret;
	attr.cap.max_send_wr = geometry.capacity;
	mx4_expect_ring(port, MLXRING_SQ, &txq->base.home);
	ret = mx4_qp_create(port, &attr, IBV_QPS_RTS, &objects->qp);
	if (ret < 0)
		return ret;
	query.qp.in = objects->qp;
	if (mlx4dv_init_obj(&query, MLX4DV_OBJ_QP) != 0 || out.sq.wqe_cnt != geometry.count ||
	    1u << out.sq.wqe_shift != geometry.stride) {
		ibv_destroy_qp(objects->qp);
		return mx4_unexpected(port, "SQ");
	}
	txq->base.segs = RTE_PTR_ADD(out.buf.buf, out.sq.offset);
	txq->base.shape = (struct mx_wqe_shape){
		.max_segs = MX4_MAX_WQE_SEGS,
		.header_segs = 1,
		.inline_offset = sizeof(struct mlx4_wqe_ctrl_seg) +
				 offsetof(struct mlx4_wqe_lso_seg, header),
	};
	txq->base.blocks = geometry.count;
	txq->base.signal_blocks = geometry.count / MX_TX_SIGNALS_PER_LAP;
	txq->base.usable_blocks = geometry.capacity;
	mx_set_doorbell(port, out.sdb, out.uar_mmap_offset);
	txq->doorbell_value = out.doorbell_qpn;
	txq->copies_address = mx4_adapter_of(port)->vf;
	/* The provider marks each block as a WQE to come; any may also be the middle of one. */
	mx4_stamp(&txq->base, -geometry.count, 0);
	return 0;
}

int
mx4_txq_create(struct mx_port *port, struct mx_txq *txq)
{
	struct mx4_txq_objects *objects = (struct mx4_txq_objects *)txq;
	int ret = mx4_cq_create(port, txq->cq.size, &txq->home, NULL, &objects->cq, &txq->cq);

	if (ret < 0)
		return ret;
	ret = create_qp(port, objects);
	if (ret < 0)
		ibv_destroy_cq(objects->cq);
	return ret;
}

int
mx4_txq_destroy(struct mx_port *port, struct mx_txq *txq)
{
	struct mx4_txq_objects *objects = (struct mx4_txq_objects *)txq;

	return mx4_finish_destroy(port, ibv_destroy_qp(objects->qp), objects->cq);
}
