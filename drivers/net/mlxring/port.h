/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_PORT_H
#define MX_PORT_H

#include <ethdev_driver.h>

#include "adapter.h"
#include "family.h"
#include "queues.h"
#include "steer.h"

/* An ethdev's private data. A family's own port starts with this. */
struct mx_port {
	struct rte_eth_dev_data *data;
	struct mx_adapter *adapter;
	LIST_ENTRY(mx_port) link;
	const struct mx_family *family;
	struct mx_devargs args;
	unsigned int number; /* on the adapter, from 1 */
	unsigned int ifindex;
	struct mx_limits limits;
	struct mx_rss rss;
	struct mx_steering steering;
	uint32_t missed_seen; /* the device's count when it was last read */
	uint64_t missed;
	struct mx_queues queues;
};

static inline struct mx_port *
mx_port_of(const struct rte_eth_dev *dev)
{
	return dev->data->dev_private;
}

/* Allocates a queue of this size, and tail_size more bytes at mx_queue_tail(). */
void *mx_queue_alloc(const struct mx_port *port, size_t size, size_t tail_size, int socket);

static inline void *
mx_queue_tail(void *queue, size_t size)
{
	return RTE_PTR_ADD(queue, RTE_CACHE_LINE_ROUNDUP(size));
}

extern const struct eth_dev_ops mx_dev_ops;

#endif
