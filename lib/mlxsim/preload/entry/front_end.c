/* SPDX-License-Identifier: BSD-3-Clause */

#include "front_end.h"

#include "device/mlx5/caps.h"
#include "preload/netdev/addresses.h"
#include "preload/netdev/netdev.h"
#include "preload/process/pin.h"
#include "preload/uverbs/events.h"

static bool
has_event_queue(const struct nic *nic, uint32_t number)
{
	(void)nic;
	return number - FIRST_EQN < COMPLETION_VECTORS;
}

static void
pass_event_on(struct object *object, enum object_event event)
{
	if (event == RAISED_COMPLETION)
		notifier_fire(&listeners_of(object)->notifier);
	ib_of(object->context)->event(object, event);
}

static void
forget(struct object *object)
{
	if (context_is_kernel(object->context))
		return;
	ib_of(object->context)->put_object(object);
	memory_unpin(object);
	events_unbind(object);
}

const struct front_end preload_front_end = {
	.dma_address = memory_dma_address,
	.has_event_queue = has_event_queue,
	.event = pass_event_on,
	.forget = forget,
	.poll = events_poll,
	.remove_adapter = events_remove_adapter,
	.set_plugged = netdev_set_plugged,
	.read_port = netdev_read_port,
	.read_address = netdev_read_address,
	.has_address = netdev_has_address,
};
