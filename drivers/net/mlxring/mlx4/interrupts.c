/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Completion events of an Rx CQ. The driver arms the CQ itself, because libmlx4 does not know how
 * far the driver has polled.
 */

#include <rte_io.h>

#include "mlx4.h"

void
mx4_rx_disarm(struct mx_rx_ring *ring)
{
	struct mx4_rx_objects *objects = (struct mx4_rx_objects *)ring;
	struct ibv_cq *cq;
	void *context;

	while (ibv_get_cq_event(objects->channel, &cq, &context) == 0)
		ibv_ack_cq_events(cq, 1);
}

void
mx4_rx_arm(struct mx_port *port __rte_unused, struct mx_rx_ring *ring)
{
	struct mlx4dv_cq cq = {.comp_mask = MLX4DV_CQ_MASK_UAR};
	struct mlx4dv_obj query = {.cq = {((struct mx4_rx_objects *)ring)->cq, &cq}};
	const uint32_t index = ring->tail & MX_CQ_INDEX_MASK;
	uint32_t request;

	/* The request needs arm_sn, which is libmlx4's count of the events read so far. */
	mlx4dv_init_obj(&query, MLX4DV_OBJ_CQ);
	request = (cq.arm_sn & 3) << 28 | MLX4_CQ_DB_REQ_NOT;
	*cq.arm_db = rte_cpu_to_be_32(request | index);
	rte_wmb(); /* The record comes before the doorbell. */
	rte_write64_relaxed(rte_cpu_to_be_64((uint64_t)(request | cq.cqn) << 32 | index),
			    RTE_PTR_ADD(cq.cq_uar, MLX4_CQ_DOORBELL));
}
