/* SPDX-License-Identifier: BSD-3-Clause */

/* What a bus driver calls. */

#ifndef MX_PROBE_PORT_H
#define MX_PROBE_PORT_H

#include <dev_driver.h>

int mx_port_probe(struct rte_device *device, const char *devargs);
int mx_port_remove(struct rte_device *device);
/* For rte_dev_dma_map() and its reverse, which want -1 and rte_errno for a failure. */
int mx_port_map(struct rte_device *device, void *addr, size_t size, bool map);

#endif
