/* SPDX-License-Identifier: BSD-3-Clause */

#include "async.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "script.h"

void
print_async_events(struct ibv_context *context, unsigned int limit,
		   unsigned int (*index_of)(const void *queue))
{
	struct ibv_async_event event;

	require(fcntl(context->async_fd, F_SETFL, O_NONBLOCK) == 0, "unblocking the events");
	printf("{\"event\": \"async\", \"queues\": \"");
	for (; limit > 0 && ibv_get_async_event(context, &event) == 0; limit--) {
		/* A link may still be coming up when the program starts. */
		if (event.event_type == IBV_EVENT_PORT_ACTIVE)
			limit++;
		else if (event.event_type == IBV_EVENT_DEVICE_FATAL)
			printf("adapter:%d ", event.event_type);
		else
			printf("%u:%d ", index_of(event.element.qp), event.event_type);
		ibv_ack_async_event(&event);
	}
	require(limit == 0 || errno == EAGAIN, "reading events");
	puts("\"}");
}
