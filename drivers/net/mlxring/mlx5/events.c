/* SPDX-License-Identifier: BSD-3-Clause */

/* DevX event channels: for the completions of an Rx CQ, and for queues that fail without one. */

#include <errno.h>

#include <rte_io.h>

#include "mlx5.h"

/* The index of the arming word in a CQ's doorbell record, after the consumer index. */
#define ARM_RECORD 1

enum event {
	EVENT_COMPLETION = 0x00,
	EVENT_WQ_CATASTROPHIC = 0x05,
};

/* Creates the channel if it is NULL. Returns 0 or a positive errno. */
static int
subscribe(struct ibv_context *context, struct mlx5dv_devx_event_channel **channel,
	  const struct mx5_object *object, uint16_t event)
{
	if (*channel == NULL)
		*channel = mlx5dv_devx_create_event_channel(
			context, MLX5DV_DEVX_CREATE_EVENT_CHANNEL_FLAGS_OMIT_EV_DATA);
	if (*channel == NULL)
		return errno;
	return mlx5dv_devx_subscribe_devx_event(*channel, object->handle, sizeof(event), &event, 0);
}

void
mx5_watch_queue(struct mx5_port *port, const struct mx5_object *queue)
{
	const int error =
		subscribe(port->base.adapter->context, &port->errors, queue, EVENT_WQ_CATASTROPHIC);

	if (error == 0)
		port->base.error_fd = port->errors->fd;
	else if (!port->unwatched)
		mx_warn_unwatched(&port->base, error);
	port->unwatched |= error != 0;
}

int
mx5_events_open(struct mx_port *port, struct mx5_rx_objects *objects)
{
	objects->events = 0;
	errno = subscribe(port->adapter->context, &objects->channel, &objects->cq.object,
			  EVENT_COMPLETION);
	if (errno != 0)
		return mx_verbs_failed(port->adapter->name, "subscribe to a CQ's events");
	objects->ring.base.event_fd = objects->channel->fd;
	return 0;
}

void
mx5_events_close(struct mx5_rx_objects *objects)
{
	if (objects->channel != NULL)
		mlx5dv_devx_destroy_event_channel(objects->channel);
	objects->channel = NULL;
}

void
mx5_rx_disarm(struct mx_rx_ring *ring)
{
	struct mx5_rx_objects *objects = (struct mx5_rx_objects *)ring;
	struct mlx5dv_devx_async_event_hdr event;

	while (mlx5dv_devx_get_event(objects->channel, &event, sizeof(event)) > 0)
		objects->events++;
}

void
mx5_rx_arm(struct mx_port *port, struct mx_rx_ring *ring)
{
	const struct mx5_rx_objects *objects = (struct mx5_rx_objects *)ring;
	const uint32_t request =
		(objects->events & 3) << 28 | MLX5_CQ_DB_REQ_NOT | (ring->tail & MX_CQ_INDEX_MASK);

	ring->cq.record[ARM_RECORD] = rte_cpu_to_be_32(request);
	rte_wmb(); /* The record comes before the doorbell, which may be write-combining. */
	rte_write64_relaxed(rte_cpu_to_be_64((uint64_t)request << 32 | objects->cq.object.number),
			    RTE_PTR_ADD(mx5_adapter_of(port)->uar->base_addr, MLX5_CQ_DOORBELL));
	rte_wmb(); /* Push the doorbell out of the write-combining buffer. */
}
