/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_PORT_H
#define MX_PORT_H

#include <ethdev_driver.h>

#include "adapter/adapter.h"
#include "family.h"
#include "link.h"
#include "queue/queues.h"
#include "stats/xstats.h"
#include "steering/steering.h"

/* What a secondary process needs of a port, beyond its queues and settings. */
struct mx_shared {
	enum mlxring_family family;
	char adapter_name[IBV_SYSFS_NAME_MAX];
	char firmware[MX_FIRMWARE_SIZE];
	uint16_t domain;
	uint32_t speeds;
	bool private_rings;
	_Atomic bool running;
	_Atomic bool removed;
	_Atomic bool followed; /* a secondary has attached at some time */
	_Atomic uint32_t secondaries; /* that are attached now, or were when they were killed */
	/* The latest answers that are too long for a message. */
	struct mx_stats stats;
	struct rte_eth_xstat xstats[MX_MAX_XSTATS];
};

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
	uint64_t missed; /* its low half is the device's count when that was last read */
	uint64_t missed_origin;
	uint64_t dropped_at_stop; /* packets that had arrived and were not polled */
	struct mx_events events;
	struct mx_xstats xstats;
	struct mx_shared shared;
	struct mx_queues queues;
};

static inline struct mx_port *
mx_port_of(const struct rte_eth_dev *dev)
{
	return dev->data->dev_private;
}

extern const struct eth_dev_ops mx_dev_ops;

#endif
