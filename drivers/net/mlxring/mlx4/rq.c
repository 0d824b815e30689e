/* SPDX-License-Identifier: BSD-3-Clause */

/* The device objects of an Rx queue. */

#include <errno.h>

#include "log.h"
#include "mlx4.h"

static int
create_wq(struct mx_port *port, struct mx4_rxq_objects *objects)
{
	struct mx_rxq *rxq = &objects->queue;
	struct ibv_wq_init_attr attr = {
		.wq_type = IBV_WQT_RQ,
		.max_wr = rxq->settings.size,
		.max_sge = 1,
		.pd = port->adapter->pd,
		.cq = objects->cq,
	};
	struct ibv_wq_attr ready = {.attr_mask = IBV_WQ_ATTR_STATE, .wq_state = IBV_WQS_RDY};
	/* A table's WQs need consecutive numbers. The first reserves them for those that follow. */
	uint8_t log_range = rxq->index == 0 ? rte_log2_u32(port->rss.table_size) : 0;
	struct mlx4dv_rwq out = {0};
	struct mlx4dv_obj query = {.rwq.out = &out};
	int ret = 0;

	mlx4dv_set_context_attr(port->adapter->context, MLX4DV_SET_CTX_ATTR_LOG_WQS_RANGE_SZ,
				&log_range);
	mx4_expect_ring(port, MLXRING_RQ, &rxq->home);
	objects->wq = ibv_create_wq(port->adapter->context, &attr);
	if (objects->wq == NULL)
		return mx4_create_failed(port, "a WQ");
	query.rwq.in = objects->wq;
	errno = ibv_modify_wq(objects->wq, &ready);
	if (errno != 0)
		ret = mx_verbs_failed(port->adapter->name, "make a WQ ready");
	else if (mlx4dv_init_obj(&query, MLX4DV_OBJ_RWQ) != 0 ||
		 out.rq.wqe_cnt != rxq->settings.size ||
		 1u << out.rq.wqe_shift != sizeof(*rxq->wqes))
		ret = mx4_unexpected(port, "WQ");
	if (ret < 0) {
		ibv_destroy_wq(objects->wq);
		return ret;
	}
	rxq->wqes = RTE_PTR_ADD(out.buf.buf, out.rq.offset);
	rxq->record = out.rdb;
	return 0;
}

static int
create_srq(struct mx_port *port, struct mx4_rxq_objects *objects)
{
	struct mx_rxq *rxq = &objects->queue;
	struct ibv_srq_init_attr attr = {.attr = {.max_wr = rxq->settings.size - 1, .max_sge = 1}};
	struct mlx4dv_srq out = {0};
	struct mlx4dv_obj query = {.srq.out = &out};
	struct mlxring_geometry geometry;
	int ret = mlxring_srq_geometry(MLXRING_MLX4, attr.attr.max_wr, 1, 0, &geometry);

	if (ret < 0)
		return ret;
	mx4_expect_ring(port, MLXRING_SRQ, &rxq->home);
	objects->srq = ibv_create_srq(port->adapter->pd, &attr);
	if (objects->srq == NULL)
		return mx4_create_failed(port, "an SRQ");
	query.srq.in = objects->srq;
	if (mlx4dv_init_obj(&query, MLX4DV_OBJ_SRQ) != 0 ||
	    1u << out.wqe_shift != geometry.stride || out.head != 0 ||
	    (uint32_t)out.tail != geometry.count - 1)
		ret = mx4_unexpected(port, "SRQ");
	else
		ret = mx_rxq_adopt_list(rxq, &geometry, out.buf.buf, out.db);
	if (ret < 0)
		ibv_destroy_srq(objects->srq);
	return ret;
}

int
mx4_rxq_create(struct mx_port *port, struct mx_rxq *rxq)
{
	struct mx4_rxq_objects *objects = (struct mx4_rxq_objects *)rxq;
	int ret = mx4_cq_create(port, rxq->settings.size, &rxq->home, &objects->cq, &rxq->cq);

	if (ret < 0)
		return ret;
	ret = rxq->settings.ring == MX_RING_PRIVATE ? create_wq(port, objects)
						    : create_srq(port, objects);
	if (ret < 0)
		ibv_destroy_cq(objects->cq);
	return ret;
}

int
mx4_rxq_destroy(struct mx_port *port, struct mx_rxq *rxq)
{
	struct mx4_rxq_objects *objects = (struct mx4_rxq_objects *)rxq;
	int error = rxq->settings.ring == MX_RING_PRIVATE ? ibv_destroy_wq(objects->wq)
							  : ibv_destroy_srq(objects->srq);

	return mx4_finish_destroy(port, error, objects->cq);
}

int
mx4_member_create(struct mx_port *port, struct mx_rxq *member, uint32_t *tag)
{
	const struct mx4_rxq_objects *group = (struct mx4_rxq_objects *)member->group;
	struct mx4_rxq_objects *objects = (struct mx4_rxq_objects *)member;
	/* ASSUMED: ConnectX-3 firmware lets a raw QP receive through an SRQ. */
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = group->cq, .recv_cq = group->cq, .srq = group->srq};
	int ret;

	/* It has an SQ, which stays unused. */
	mx4_expect_ring(port, MLXRING_SQ, &member->home);
	ret = mx4_qp_create(port, &attr, IBV_QPS_RTR, &objects->qp);
	if (ret == 0)
		*tag = objects->qp->qp_num;
	return ret;
}

void
mx4_member_destroy(struct mx_port *port, struct mx_rxq *member)
{
	errno = ibv_destroy_qp(((struct mx4_rxq_objects *)member)->qp);
	if (errno != 0)
		mx_verbs_failed(port->adapter->name, "destroy a QP");
}
