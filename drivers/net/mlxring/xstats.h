/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The adapter's memory totals as xstats. They are gauges, so there is no reset operation, and
 * ethdev then resets the basic statistics.
 */

#ifndef MX_XSTATS_H
#define MX_XSTATS_H

#include <ethdev_driver.h>

int mx_xstats_get(struct rte_eth_dev *dev, struct rte_eth_xstat *xstats, unsigned int room);
int mx_xstats_names(struct rte_eth_dev *dev, struct rte_eth_xstat_name *names, unsigned int room);

#endif
