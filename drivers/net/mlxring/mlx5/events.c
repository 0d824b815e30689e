/* SPDX-License-Identifier: BSD-3-Clause */

/* Completion events of an Rx CQ, through a DevX event channel. */

#include <errno.h>

#include <rte_io.h>

#include "log.h"
#include "mlx5.h"

/* The word of the CQ's record after the consumer index */
#define ARM_RECORD 1

int
mx5_events_open(struct mx_port *port, struct mx5_rxq_objects *objects)
{
	uint16_t completion = 0;

	objects->events = 0;
	objects->channel = mlx5dv_devx_create_event_channel(
		port->adapter->context, MLX5DV_DEVX_CREATE_EVENT_CHANNEL_FLAGS_OMIT_EV_DATA);
	if (objects->channel == NULL)
		return mx_verbs_failed(port->adapter->name, "create an event channel");
	objects->queue.base.event_fd = objects->channel->fd;
	errno = mlx5dv_devx_subscribe_devx_event(objects->channel, objects->cq.object.handle,
						 sizeof(completion), &completion, 0);
	return errno != 0 ? mx_verbs_failed(port->adapter->name, "subscribe to a CQ's events") : 0;
}

void
mx5_events_close(struct mx5_rxq_objects *objects)
{
	if (objects->channel != NULL)
		mlx5dv_devx_destroy_event_channel(objects->channel);
	objects->channel = NULL;
}

void
mx5_rxq_disarm(struct mx_rxq *rxq)
{
	struct mx5_rxq_objects *objects = (struct mx5_rxq_objects *)rxq;
	struct mlx5dv_devx_async_event_hdr event;

	while (mlx5dv_devx_get_event(objects->channel, &event, sizeof(event)) > 0)
		objects->events++;
}

void
mx5_rxq_arm(struct mx_port *port, struct mx_rxq *rxq)
{
	const struct mx5_rxq_objects *objects = (struct mx5_rxq_objects *)rxq;
	const uint32_t request =
		(objects->events & 3) << 28 | MLX5_CQ_DB_REQ_NOT | (rxq->tail & 0xffffff);

	rxq->cq.record[ARM_RECORD] = rte_cpu_to_be_32(request);
	rte_wmb(); /* The record comes before the doorbell, which may be write-combining. */
	rte_write64_relaxed(rte_cpu_to_be_64((uint64_t)request << 32 | objects->cq.object.number),
			    RTE_PTR_ADD(mx5_adapter_of(port)->uar->base_addr, MLX5_CQ_DOORBELL));
	rte_wmb(); /* Push the doorbell out of the write-combining buffer. */
}
