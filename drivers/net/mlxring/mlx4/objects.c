/* SPDX-License-Identifier: BSD-3-Clause */

/* The CQs and QPs that queues and steering are made of. */

#include <errno.h>

#include "mlx4.h"

/*
 * Checks that a new CQ reads as empty. libmlx4 only zeroes the entries, and relies on the CQ's
 * creation to mark them as the device's.
 */
static bool
is_empty(const struct mx_cq *cq)
{
	uint8_t status;

	for (uint32_t i = 0; i < cq->size; i++)
		if (mx4_cqe_poll(cq, i, &status))
			return false;
	return true;
}

int
mx4_cq_create(struct mx_port *port, uint32_t slots, const struct mx_placement *placement,
	      struct ibv_comp_channel *channel, struct ibv_cq **cq, struct mx_cq *view)
{
	struct mlx4dv_cq out = {0};
	struct mlx4dv_obj query = {.cq.out = &out};

	mx4_expect_ring(port, MLXRING_CQ, placement);
	/* The provider adds one entry before it rounds up. */
	*cq = ibv_create_cq(port->adapter->context, slots - 1, NULL, channel, 0);
	if (*cq == NULL)
		return mx4_create_failed(port, "a CQ");
	query.cq.in = *cq;
	if (mlx4dv_init_obj(&query, MLX4DV_OBJ_CQ) == 0 && out.cqe_cnt == slots) {
		/* A 64-byte entry has its fields in the second half, and any other at its start. */
		*view = (struct mx_cq){
			.cqes = RTE_PTR_ADD(out.buf.buf,
					    out.cqe_size == 64 ? sizeof(struct mlx4_cqe) : 0),
			.record = out.set_ci_db,
			.size = slots,
			.stride = out.cqe_size,
		};
		if (is_empty(view))
			return 0;
	}
	ibv_destroy_cq(*cq);
	return mx4_unexpected(port, "CQ");
}

int
mx4_unexpected(const struct mx_port *port, const char *ring)
{
	return MX_FAIL(EPROTO,
		       "%s: a new %s is not laid out as expected; report this, with the versions "
		       "of rdma-core and the kernel",
		       port->adapter->name, ring);
}

int
mx4_qp_advance(struct mx_port *port, struct ibv_qp *qp, enum ibv_qp_state state)
{
	struct ibv_qp_attr step = {.qp_state = IBV_QPS_RESET, .port_num = port->number};

	/* An earlier, failed call may have reached INIT, and Linux refuses to repeat that step. */
	if (qp->state == IBV_QPS_INIT)
		step.qp_state = IBV_QPS_INIT;
	errno = 0;
	while (errno == 0 && step.qp_state++ != state)
		errno = ibv_modify_qp(qp, &step,
				      IBV_QP_STATE |
					      (step.qp_state == IBV_QPS_INIT ? IBV_QP_PORT : 0));
	return errno != 0 ? mx_verbs_failed(port->adapter->name, "make a QP ready") : 0;
}

int
mx4_qp_reset(struct mx_port *port, struct ibv_qp *qp)
{
	errno = ibv_modify_qp(qp, &(struct ibv_qp_attr){.qp_state = IBV_QPS_RESET}, IBV_QP_STATE);
	return errno != 0 ? mx_verbs_failed(port->adapter->name, "reset a queue") : 0;
}

int
mx4_qp_create(struct mx_port *port, struct ibv_qp_init_attr_ex *attr, enum ibv_qp_state state,
	      struct ibv_qp **qp)
{
	int ret;

	attr->qp_type = IBV_QPT_RAW_PACKET;
	attr->comp_mask |= IBV_QP_INIT_ATTR_PD;
	attr->pd = port->adapter->pd;
	*qp = ibv_create_qp_ex(port->adapter->context, attr);
	if (*qp == NULL)
		return mx4_create_failed(port, "a raw QP");
	ret = mx4_qp_advance(port, *qp, state);
	if (ret < 0) {
		ibv_destroy_qp(*qp);
		*qp = NULL;
	}
	return ret;
}

int
mx4_qp_flush(struct mx_port *port, struct ibv_qp *qp)
{
	errno = ibv_modify_qp(qp, &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR}, IBV_QP_STATE);
	return errno != 0 ? mx_verbs_failed(port->adapter->name, "flush a queue") : 0;
}
