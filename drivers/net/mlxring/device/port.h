/* SPDX-License-Identifier: BSD-3-Clause */

/* A port's identity. Its queues and its steering belong to higher layers. */

#ifndef MX_DEVICE_PORT_H
#define MX_DEVICE_PORT_H

#include <sys/types.h>

#include <ethdev_driver.h>

#include "adapter.h"
#include "base/link_modes.h"

/* What can be wrong with the time at which a packet is to be sent. */
enum mx_mistiming {
	MX_TIME_PAST,
	MX_TIME_FUTURE, /* too far away */
	MX_TIME_ORDER, /* before that of the queue's previous packet */
	MX_MISTIMINGS,
};

/*
 * What a secondary process needs to know of a port. It cannot read struct mx_adapter, which is in
 * the primary's private memory.
 */
struct mx_port_shared {
	char adapter_name[IBV_SYSFS_NAME_MAX];
	char firmware[MX_FIRMWARE_SIZE];
	uint16_t domain;
	struct mx_link_modes modes;
	/* The mmap() offset of the send doorbell's page, and the doorbell's offset in that page. */
	off_t doorbell_page;
	size_t doorbell_offset;
	/* The rings may lie outside EAL's memory, where a secondary cannot reach them. */
	bool private_rings;
	_Atomic bool running;
	_Atomic bool removed;
	_Atomic bool followed; /* a secondary has attached at some time */
	_Atomic uint32_t secondaries; /* attached now; a killed one stays counted */
	uint64_t mistimed[MX_MISTIMINGS]; /* packets, which bursts count with atomic additions */
};

/* This is the first member of each family's port struct. */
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
	struct mx_port_shared shared;
};

/* Queues work without error events, so a failure to subscribe to them is only a warning. */
static inline void
mx_warn_unwatched(const struct mx_port *port, int error)
{
	MX_LOG(WARNING,
	       "%s: cannot watch its queues for errors: %s; if one falls silent, stop and start it",
	       port->data->name, rte_strerror(error));
}

#endif
