/* SPDX-License-Identifier: BSD-3-Clause */

/* What every bus does alike: from a device to its ethdev ports, and back. */

#ifndef MX_PROBE_PORT_H
#define MX_PROBE_PORT_H

#include <dev_driver.h>

#include "device/adapter.h"

/*
 * Exported for librte_net_mlxring_pci, which is built with this library. Programs must not call it.
 */
#define MX_FOR_FRONT_END __attribute__((visibility("default")))

void mx_log_version(const char *name);
/* In the primary process. Returns the port's id, or a negative errno. */
int mx_port_create(struct rte_device *device, const char *name, const struct mx_devargs *args,
		   const struct mx_location *location);

/* Closes the device's ports, running or not. */
int mx_device_remove(struct rte_device *device);
/* For rte_dev_dma_map() and rte_dev_dma_unmap(). On failure, returns -1 and sets rte_errno. */
MX_FOR_FRONT_END int mx_device_map(struct rte_device *device, void *addr, size_t size, bool map);

#endif
