/* SPDX-License-Identifier: BSD-3-Clause */

/* A port's identity. Its queues and its steering belong to higher layers. */

#ifndef MX_DEVICE_PORT_H
#define MX_DEVICE_PORT_H

#include <sys/types.h>

#include <ethdev_driver.h>

#include "adapter.h"

/* What a secondary process needs to know of a port. It cannot read the adapter. */
struct mx_shared {
	char adapter_name[IBV_SYSFS_NAME_MAX];
	char firmware[MX_FIRMWARE_SIZE];
	uint16_t domain;
	uint32_t speeds;
	/* Where the send doorbell of a started port lies in the verbs device's file */
	off_t doorbell_page;
	size_t doorbell_offset;
	bool private_rings;
	_Atomic bool running;
	_Atomic bool removed;
	_Atomic bool followed; /* a secondary has attached at some time */
	_Atomic uint32_t secondaries; /* that are attached now, or were when they were killed */
};

/* A family's own port starts with this. */
struct mx_port {
	struct rte_eth_dev_data *data;
	struct mx_adapter *adapter;
	LIST_ENTRY(mx_port) link;
	enum mlxring_family family;
	struct mx_devargs args;
	unsigned int number; /* on the adapter, from 1 */
	unsigned int ifindex;
	struct mx_limits limits;
	/* Readable when a queue has failed without a completion. -1 until the family has one. */
	int error_fd;
	struct mx_shared shared;
};

/* Queues work without their error events, so a failure to get those is only a warning. */
static inline void
mx_warn_unwatched(const struct mx_port *port, int error)
{
	MX_LOG(WARNING,
	       "%s: cannot watch its queues for errors: %s; if one falls silent, stop and start it",
	       port->data->name, rte_strerror(error));
}

#endif
