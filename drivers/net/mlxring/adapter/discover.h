/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds the adapter port that devargs select, through libibverbs and sysfs. */

#ifndef MX_DISCOVER_H
#define MX_DISCOVER_H

#include "devargs.h"

struct mx_location {
	struct ibv_device *device; /* belongs to the list that was searched */
	const struct mx_family *family;
	char pci[PCI_PRI_STR_SIZE]; /* empty for a sub-function */
	int numa_node;
	unsigned int port;
	char iface[IF_NAMESIZE];
	bool bonded; /* the card offloads a Linux bond of its ports */
};

/* devices is a list from ibv_get_device_list(), or NULL if there is none. */
int mx_discover(const char *vdev, const struct mx_devargs *args, struct ibv_device **devices,
		struct mx_location *location);

/* Reads a file in the sysfs folder of the device's PCI function. */
int mx_device_number(const struct ibv_device *device, const char *name, int absent);

#endif
