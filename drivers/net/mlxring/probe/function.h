/* SPDX-License-Identifier: BSD-3-Clause */

/* A PCI function or a sub-function, probed in place of the stock driver. */

#ifndef MX_PROBE_FUNCTION_H
#define MX_PROBE_FUNCTION_H

#include "port.h"

/* Whether the user wants the ports to report the stock driver's name. */
MX_FOR_FRONT_END bool mx_wants_stock_name(void);

/*
 * Gives the device the ports that the stock driver would. pci is its address, or NULL for a
 * sub-function. stock names the driver that comes next, or is NULL if none is loaded. Returns 0, a
 * negative errno, or MX_PASS_ON.
 */
MX_FOR_FRONT_END int mx_function_probe(struct rte_device *device, const char *pci,
				       const char *stock);
MX_FOR_FRONT_END int mx_function_remove(struct rte_device *device);

/* What makes a bus try its next driver. */
#define MX_PASS_ON 1

#endif
