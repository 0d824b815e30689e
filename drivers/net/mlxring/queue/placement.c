/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_malloc.h>

#include "placement.h"

void *
mx_queue_alloc(const struct mx_port *port, size_t size, size_t trailer_size, int socket)
{
	size_t total = RTE_CACHE_LINE_ROUNDUP(size) + trailer_size;
	void *queue = rte_zmalloc_socket("mlxring_queue", total, RTE_CACHE_LINE_SIZE, socket);

	if (queue == NULL)
		MX_LOG(ERR,
		       "%s: no %zu bytes for a queue on socket %d; give it memory with "
		       "--socket-mem, or raise --socket-limit",
		       port->data->name, total, socket);
	return queue;
}
