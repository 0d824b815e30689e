/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Loopback mode. The adapter turns a function's frames for its own addresses around only while
 * Linux has "local loopback" on. Linux turns that on for a verbs QP that admits its own frames, but
 * does not look at the TIRs of DevX. So, like net_mlx5, a port in this mode keeps such a QP. The QP
 * stays in reset, and the adapter never touches its rings.
 */

#include "mlx5.h"

static int
create_qp(struct mx5_port *port)
{
	const struct mx_adapter *adapter = port->base.adapter;
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = port->loopback.cq,
		.recv_cq = port->loopback.cq,
		.cap.max_recv_wr = 1,
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = adapter->pd,
	};
	struct mlx5dv_qp_init_attr flags = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS,
		.create_flags = MLX5DV_QP_CREATE_TIR_ALLOW_SELF_LOOPBACK_UC,
	};

	port->loopback.qp = mlx5dv_create_qp(adapter->context, &attr, &flags);
	return port->loopback.qp != NULL ? 0 : mx_verbs_failed(adapter->name, "turn loopback on");
}

static int
destroy(struct mx5_port *port)
{
	const int ret =
		MX_DESTROY(&port->base, ibv_destroy_qp, port->loopback.qp, "the QP for loopback");

	if (ret < 0)
		return ret;
	return MX_DESTROY(&port->base, ibv_destroy_cq, port->loopback.cq, "the CQ for loopback");
}

int
mx5_loop_back(struct mx_port *base, bool on)
{
	struct mx5_port *port = mx5_port(base);
	int ret = destroy(port);

	if (ret < 0 || !on)
		return ret;
	port->loopback.cq = ibv_create_cq(base->adapter->context, 1, NULL, NULL, 0);
	if (port->loopback.cq == NULL)
		return mx_verbs_failed(base->adapter->name, "create the CQ for loopback");
	ret = create_qp(port);
	if (ret < 0)
		destroy(port);
	return ret;
}
