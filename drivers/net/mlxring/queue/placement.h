/* SPDX-License-Identifier: BSD-3-Clause */

/* Where a queue lies in memory. */

#ifndef MX_QUEUE_PLACEMENT_H
#define MX_QUEUE_PLACEMENT_H

#include "device/port.h"

/* The socket for a queue's rings, and the name under which they are listed. */
struct mx_placement {
	int socket;
	char owner[MLXRING_OWNER_SIZE];
};

/* Allocates a zeroed struct of this size, and trailer_size more bytes at mx_queue_trailer(). */
void *mx_queue_alloc(const struct mx_port *port, size_t size, size_t trailer_size, int socket);

static inline void *
mx_queue_trailer(void *queue, size_t size)
{
	return RTE_PTR_ADD(queue, RTE_CACHE_LINE_ROUNDUP(size));
}

#endif
