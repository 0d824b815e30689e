/* SPDX-License-Identifier: BSD-3-Clause */

/* Extended statistics: the adapter's memory totals, which are gauges, then the port's counters. */

#ifndef MX_XSTATS_H
#define MX_XSTATS_H

#include <ethdev_driver.h>

#define MX_MAX_XSTATS 64

struct mx_port;

struct mx_xstats {
	uint64_t offered; /* a bit for each counter that this port has */
	uint64_t origins[MX_MAX_XSTATS];
};

/* Finds out which counters there are, and starts them at 0. */
void mx_xstats_init(struct mx_port *port);
int mx_xstats_get(struct rte_eth_dev *dev, struct rte_eth_xstat *xstats, unsigned int room);
int mx_xstats_reset(struct rte_eth_dev *dev);
/* Reads only what every process shares. */
int mx_xstats_names(struct rte_eth_dev *dev, struct rte_eth_xstat_name *names, unsigned int room);

#endif
