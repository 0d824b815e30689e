/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_PORT_H
#define MX_PORT_H

#include <ethdev_driver.h>

#include "adapter.h"
#include "family.h"
#include "steer.h"

/* An ethdev's private data. A family's own port starts with this. */
struct mx_port {
	struct rte_eth_dev_data *data;
	struct mx_adapter *adapter;
	const struct mx_family *family;
	struct mx_devargs args;
	unsigned int number; /* on the adapter, from 1 */
	unsigned int ifindex;
	struct mx_rss rss;
	LIST_HEAD(, mx_filter) filters;
	bool steering; /* the filters are in force */
	uint32_t missed_seen; /* the device's count when it was last read */
	uint64_t missed;
};

static inline struct mx_port *
mx_port_of(const struct rte_eth_dev *dev)
{
	return dev->data->dev_private;
}

/* Allocates a queue, followed on the next cache line by this many mbuf pointers. */
void *mx_queue_alloc(const struct mx_port *port, size_t size, uint32_t mbufs, int socket);

extern const struct eth_dev_ops mx_dev_ops;

#endif
