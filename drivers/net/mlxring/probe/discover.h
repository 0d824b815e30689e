/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds the adapter port that devargs select, through libibverbs and sysfs. */

#ifndef MX_DISCOVER_H
#define MX_DISCOVER_H

#include "device/adapter.h"

/* devices is a list from ibv_get_device_list(), or NULL if there is none. */
int mx_discover(const char *vdev, const struct mx_devargs *args, struct ibv_device **devices,
		struct mx_location *location);

/*
 * Finds the verbs device of the function at this PCI address, or with NULL of the sub-function of
 * this name. mx_discover_function() logs an error if there is none; mx_find_function() is silent.
 */
bool mx_find_function(const char *name, const char *pci, struct ibv_device **devices,
		      struct mx_location *location);
int mx_discover_function(const char *name, const char *pci, struct ibv_device **devices,
			 struct mx_location *location);

/* Ports count from 1. */
bool mx_has_port(const struct ibv_device *device, unsigned int port);
/* Moves a location to a port of its device, and finds that port's interface. */
int mx_select_port(const char *name, unsigned int port, struct mx_location *location);

#endif
